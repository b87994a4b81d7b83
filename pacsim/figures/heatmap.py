"""The kind `heatmap`: each quantity over m and ε, on one colour scale."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from pacsim.arrays import Floats
from pacsim.figures.axis import power_label, set_x_axis
from pacsim.figures.kind import Canvas, Kind
from pacsim.figures.looks import axis_label
from pacsim.figures.selection import Panel
from pacsim.messages import InputError
from pacsim.output.wording import Wording
from pacsim.quantities.catalogue import TRUTHS

_CONTOUR = 0.05
_VACUOUS = "white"
_USUAL_FLOOR = -5  # log10. Colours are spent above it, unless most cells lie below


def _panels(panel: Panel, wording: Wording) -> list[Panel]:
    panels = []
    means = [name for name, truth in TRUTHS.items() if not truth.is_probability]
    rows = panel.rows[
        ~panel.rows["quantity"].isin(means) & ~panel.rows["bound_on"].isin(means)
    ]  # the scale is one of probabilities
    for (quantity, learner, variant, on), of_series in rows.groupby(
        ["quantity", "learner", "variant", "bound_on"], sort=False
    ):
        name = wording.legend(quantity, learner)
        if learner and wording.names_learners and not on:
            name += f", {wording.truth(quantity)}"
        panels.append(Panel("; ".join(filter(None, [panel.title, variant, name])), of_series))
    return panels


def _edges(centres: Floats, is_log: bool) -> Floats:
    at = np.log(centres) if is_log else centres
    half = np.diff(at) / 2 if len(at) > 1 else np.array([abs(at[0]) / 10 or 0.5])
    edges = np.r_[at[0] - half[0], at[:-1] + half[: len(at) - 1], at[-1] + half[-1]]
    return np.exp(edges) if is_log else edges


def _lowest(canvas: Canvas) -> float:
    logs = pd.concat([panel.rows for panel in canvas.panels])
    logs = logs[np.isfinite(logs["log10_value"])]
    measured = logs[logs["method"] != "formula"]
    values = (measured if len(measured) else logs)["log10_value"]
    return min(-1.0, max(values.min(), min(values.median(), _USUAL_FLOOR)))


def _draw(ax: Axes, panel: Panel, canvas: Canvas) -> None:
    if canvas.x == "eps":
        raise InputError("a heatmap has ε on its y axis. Choose another --x.")
    rows = panel.rows.sort_values("method", key=lambda method: method != "exact").drop_duplicates(["x", "eps"])
    logs = rows.pivot(index="eps", columns="x", values="log10_value")
    x = logs.columns.to_numpy()
    eps = logs.index.to_numpy()
    values = logs.to_numpy()
    set_x_axis(ax, x, axis_label(canvas.x), canvas.options.logx, None)
    x_edges = _edges(x, ax.get_xscale() == "log")
    eps_edges = _edges(eps, False)
    if (values == -np.inf).any():  # these cells are left open, and the hatching behind shows through
        ax.add_patch(
            Rectangle((0, 0), 1, 1, transform=ax.transAxes, facecolor="0.8", hatch="xxxx", linewidth=0, zorder=0)
        )
        canvas.footnotes["no hit, or exactly 0"] = Patch(facecolor="0.8", hatch="xxxx")
    if (values > 0).any():
        canvas.footnotes["above 1: vacuous"] = Patch(facecolor=_VACUOUS, edgecolor="0.5", linewidth=0.4)
    low = _lowest(canvas)
    colours = colormaps["viridis"].with_extremes(over=_VACUOUS)
    mesh = ax.pcolormesh(
        x_edges, eps_edges, np.ma.masked_invalid(values), cmap=colours, vmin=low, vmax=0, rasterized=True
    )
    filled, level = np.maximum(values, low - 1), np.log10(_CONTOUR)
    if min(values.shape) > 1 and np.nanmin(filled) < level < np.nanmax(filled):
        ax.contour(x, eps, filled, [level], colors="black", linestyles="-").set_path_effects(
            [withStroke(linewidth=2.5, foreground="white")]
        )
        canvas.legend[f"probability {_CONTOUR:g}"] = Line2D([], [], color="black")
    ax.set_xlim(*map(float, canvas.options.xlim or x_edges[[0, -1]]))
    ax.set_ylim(*map(float, canvas.options.ylim or eps_edges[[0, -1]]))
    ax.set_ylabel(axis_label("eps"))
    if panel is canvas.panels[-1]:
        ticks = MaxNLocator(6, integer=True, steps=[1, 2, 5, 10])
        ax.figure.colorbar(
            mesh,
            ax=canvas.axes,
            ticks=ticks,
            format=FuncFormatter(power_label),
            extend="min",
            label="probability",
            aspect=30,
        )


HEATMAP = Kind(_draw, _panels, "a probability", axes=("eps",))
