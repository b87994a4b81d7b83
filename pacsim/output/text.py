"""Numbers, names and tables as plain text, and users' text made safe for markup."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from pacsim.options.study import WORST_CASE

Column = tuple[str, Sequence[str]]  # its heading, and its cells

PLAIN_ERM = "erm:ties=random"

_WIDTH = 100
_LONG_NUMBER = re.compile(r"(?<==)(\d{8})\d{24,}(\d{8})(?=,|$)")  # such as a target among 2^900 hypotheses
_LATEX = {c: f"\\{c}" for c in "#$%&_{}"} | {c: f"{{{c}}}" for c in "[]*-"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$", "–": "--"}
_SIGNS = {"−": "-", "≤": r"\le", "≥": r"\ge", "±": r"\pm", "∧": r"\wedge", "¬": r"\neg", "→": r"\to", "²": "^2"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
GREEK = dict(zip(_GREEK.split(), "αβγδεζηθικλμνξπρστφχψω"))
_SIGNS |= {letter: f"\\{name}" for name, letter in GREEK.items()}
_LATEX |= {sign: f"${command}$" for sign, command in _SIGNS.items()}  # pdfLaTeX does not take them as they are


def from_log10(log10: float, digits: int = 3, rounding: Any = round) -> str:
    """A number that may be far too small for a float. Pass floor or ceil to round a limit outward."""
    if not math.isfinite(log10):
        return "0" if log10 < 0 else "inf"
    exponent = math.floor(log10)
    whole = rounding(round(10 ** (log10 - exponent + digits - 1), 6))
    if whole >= 10**digits:
        whole, exponent = whole // 10, exponent + 1
    if -3 <= exponent < 6:
        return f"{whole * 10.0 ** (exponent - digits + 1):,.{max(0, digits - 1 - exponent)}f}"
    return f"{whole / 10 ** (digits - 1):.{digits - 1}f}e{exponent}"


def signed(number: float, outward: int = 0) -> str:
    """For a mean that may be negative. A limit is rounded down for −1, and up for 1."""
    if math.isinf(number):
        return str(number)
    direction = outward if number > 0 else -outward
    rounding = {-1: math.floor, 0: round, 1: math.ceil}[direction]
    return ("-" if number < 0 else "") + from_log10(math.log10(abs(number)) if number else -math.inf, 3, rounding)


def limit_texts(row: Any) -> tuple[str, str]:
    if row.ci_low < 0:
        return signed(row.ci_low, -1), signed(row.ci_high, 1)
    return from_log10(row.log10_ci_low, 3, math.floor), from_log10(row.log10_ci_high, 3, math.ceil)


def count_text(count: float) -> str:
    return f"{count:,.0f}" if count < 2**53 else from_log10(math.log10(count), 4)


def printable(text: str) -> str:
    """Control characters in a name must not reach the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def latex(text: str) -> str:
    return "".join(_LATEX.get(c, c) for c in printable(text))


def markdown(text: str) -> str:
    """As a code span, in which GitHub makes no link, mention or formula."""
    text = printable(text).replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def spreadsheet(text: str) -> str:
    """A spreadsheet would take text that starts so for a formula, unless it is a plain number."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not text.removeprefix("-").isdecimal()
    return f"'{text}" if is_formula else text


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.15g}%"


def short_learner(label: str) -> str:
    return label.replace(",ties=random", "").replace(":ties=random", "")


def noise_text(pos: float, neg: float) -> str:
    return f"{pos:g}" if pos == neg else f"pos={pos:g},neg={neg:g}"


def target_text(labelled_by: str) -> str:
    """Without the mark that keeps a spreadsheet from taking it for a formula."""
    bare = labelled_by.removeprefix("'")
    return f"target {bare if spreadsheet(bare) == labelled_by else labelled_by}"


def setting_text(row: Mapping[str, Any]) -> str:
    """The problem, and whatever else is not at its default."""
    parts = [_LONG_NUMBER.sub(r"\1…\2", row["problem"])]
    if row["labelled_by"]:
        parts.append(
            "the hardest target found" if row["labelled_by"] == WORST_CASE else target_text(row["labelled_by"])
        )
    if row["distribution"] == WORST_CASE:
        parts.append("the hardest D found")
    elif row["distribution"] not in ("uniform", "built-in", ""):
        parts.append(f"D = {row['distribution']}")
    if row["test_distribution"]:
        parts.append(f"tested on {row['test_distribution']}")
    if row["noise_pos"] + row["noise_neg"] > 0:
        parts.append(f"noise {noise_text(row['noise_pos'], row['noise_neg'])}")
    if row["risk"] not in ("mean", ""):
        parts.append(f"risk {row['risk']}")
    if row["sampling"] == "subset":
        parts.append("without replacement")
    return "; ".join(filter(None, parts))


def fits(table: str) -> bool:
    return max(map(len, table.splitlines())) <= _WIDTH


def stacked(first: Column, groups: Sequence[Sequence[Column]], left: int = 0) -> str:
    """As many tables as it takes to fit the width. Each starts with `first`, and keeps a group of columns together."""
    tables = [[first]]
    for group in groups:
        if len(tables[-1]) > 1 and not fits(aligned([*tables[-1], *group])):
            tables.append([first])
        tables[-1] += group
    return "\n\n".join(aligned(columns, min(left, 1) if i else left) for i, columns in enumerate(tables))


def aligned(columns: Sequence[Column], left: int = 0) -> str:
    """A table from headed columns; the first `left` of them are aligned left."""
    padded = []
    for i, (heading, texts) in enumerate(columns):
        width = max(map(len, [heading, *texts]))
        padded.append([text.ljust(width) if i < left else text.rjust(width) for text in (heading, "-" * width, *texts)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded))
