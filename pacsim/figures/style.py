"""Sizes, fonts and file formats. Figures are drawn at their printed size, and need no LaTeX."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.mathtext import MathTextParser

from pacsim.files import write_atomically
from pacsim.messages import InputError
from pacsim.options.figure import Style

TRUE_TYPE: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42}  # venues reject the default, Type 3


def applied(style: Style, ax: Axes | None = None) -> AbstractContextManager[None]:
    """Matplotlib's defaults with ours on top. On a user's own axes, the user's fonts stay."""
    size = style.font_size if ax is None else matplotlib.rcParams["font.size"]
    lines: dict[Any, Any] = {
        "lines.linewidth": size / 8,
        "lines.markersize": size / 2.6,
        "lines.markeredgewidth": size / 13,
    }
    if ax is not None:
        return matplotlib.rc_context(lines)
    ours = {
        "font.family": ["STIXGeneral", "DejaVu Sans"] if style.serif else ["DejaVu Sans", "STIXGeneral"],
        "mathtext.fontset": "stix" if style.serif else "dejavusans",
        "font.size": size,
        "axes.titlesize": size,
        "figure.titlesize": size + 1,
        "legend.fontsize": size - 1,
        "xtick.labelsize": size - 1,
        "ytick.labelsize": size - 1,
        "axes.linewidth": size / 16,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.handlelength": 2.6,
        "legend.columnspacing": 1.4,
        "legend.labelspacing": 0.3,
        "hatch.linewidth": 0.4,
        "savefig.dpi": 200,
        "svg.hashsalt": "pacsim",
    }
    return matplotlib.style.context(["default", ours | lines | TRUE_TYPE])


def save(figure: Any, path: Path) -> None:
    write_atomically(path, figure.render(path.suffix[1:].lower()))


def literal(text: str) -> str:
    """Users' text, safe beside our own maths."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).replace("$", r"\$")


def check_maths(text: str) -> None:
    """Matplotlib would find the fault only when the figure is saved."""
    for line in text.split("\n"):
        try:
            if re.search(r"(?<!\\)\$", line):
                MathTextParser("path").parse(line)
        except ValueError as error:
            raise InputError(f"--mathtext cannot typeset {line!r}: {str(error).strip().splitlines()[-1]}.") from None
