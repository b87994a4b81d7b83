"""The kind `slack`: the factors by which the bound is too large, stacked on a log axis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pacsim.figures.axis import LogAxis, around, set_x_axis
from pacsim.figures.kind import Canvas, Kind
from pacsim.figures.looks import axis_label
from pacsim.figures.selection import Panel
from pacsim.figures.style import literal
from pacsim.messages import listing, log
from pacsim.output.slack import NEEDS, factors, times, with_worst_folded_in
from pacsim.output.wording import Wording, symbol
from pacsim.quantities.catalogue import BOUNDS, TRUTHS

# Neighbours differ in lightness and in hatching.
_FILLS: dict[str, dict[str, Any]] = {
    "loose": {"facecolor": "#DDDDDD", "hatch": ""},
    "easy": {"facecolor": "#8CCFBA", "hatch": "////"},
    "union": {"facecolor": "#DDDDDD", "hatch": ""},
    "risk_sum": {"facecolor": "#8CCFBA", "hatch": "////"},
    "minimal_sum": {"facecolor": "#F2DCE8", "hatch": "...."},
    "misleading": {"facecolor": "#0072B2", "hatch": ""},
    "gap_sum": {"facecolor": "#DDDDDD", "hatch": ""},
    "pair_sum": {"facecolor": "#8CCFBA", "hatch": "////"},
    "rate_sum": {"facecolor": "#0072B2", "hatch": ""},
    "failure": {"facecolor": "#F3C29B", "hatch": "\\\\\\\\"},
}


def _panels(panel: Panel, wording: Wording) -> list[Panel]:
    panels = []
    for variant, rows in panel.rows.groupby("variant", sort=False):
        found = factors(rows, "x")
        for one in found:
            name = wording.spec("learner", one.learner) if len(found) > 1 else ""
            panels.append(Panel("; ".join(filter(None, [panel.title, variant, name])), one.rows))
    return panels


def _draw(ax: Axes, panel: Panel, canvas: Canvas) -> None:
    (found,) = factors(panel.rows, "x")
    if len(left_out := np.setdiff1d(panel.rows["x"], found.logs.index)):
        places = f"{symbol(canvas.x)} = {listing(f'{x:,.12g}' for x in left_out)}"
        log.warning(f"Left out {places}: a factor is unknown where there was no hit, or a value is 0.")
    steps = found.logs.iloc[:, ::-1]  # from the truth upward
    tops = steps.cumsum(axis=1)
    axis = LogAxis(ax, 0, max(tops.max().max(), 0.1), canvas.options.ylim or None, from_low=True)
    x = steps.index.to_numpy()
    edges, repeat = (x, 1) if len(x) > 1 else (around(x[0]), 2)
    for step in reversed(steps.columns):
        low, high = (axis.place(y).repeat(repeat) for y in (tops[step] - steps[step], tops[step]))
        name = found.steps[step].name
        canvas.legend[name] = ax.fill_between(
            edges, low, high, edgecolor="0.25", linewidth=0.4, label=name, **_FILLS[step]
        )
    set_x_axis(ax, x, axis_label(canvas.x), canvas.options.logx, canvas.options.xlim)
    ax.margins(x=0)
    bound = BOUNDS[found.bound].legend if found.bound in BOUNDS else literal(found.bound)
    truth = TRUTHS[found.truth].legend
    if found.learner:
        whose = "ERM's" if found.learner.startswith("erm") else "the"
        truth = f"{whose} {found.truth.replace('_', ' ')}"
    ax.set_ylabel(f"{bound} over {truth}")
    _label_last(ax, axis, steps.iloc[-1])


def _label_last(ax: Axes, axis: LogAxis, last: pd.Series) -> None:
    """Write each factor beside the right edge, moved apart where the layers are thin."""
    middles = ((last.cumsum() - last / 2 - axis.low) / (axis.high - axis.low)).to_numpy()
    gaps = 0.085 * np.arange(len(last))
    heights = np.minimum(np.maximum.accumulate(np.maximum(middles - gaps, 0.02)), 0.98 - gaps[-1]) + gaps
    for log10, middle, height in zip(last, np.clip(middles, 0, 1), heights):
        leader = {"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0, "shrinkB": 0, "relpos": (0, 0.5)}
        ax.annotate(
            times(log10), (1, middle), (1.04, height), "axes fraction", arrowprops=leader, va="center", size="small"
        )


SLACK = Kind(_draw, _panels, NEEDS, prepare=with_worst_folded_in)
