"""The figure of `show`: a sample, the target, and what survives. Several sizes are panels, or frames of a GIF."""

import io
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator
from PIL import Image

from pacsim.figures.colours import BLUE, VERMILION
from pacsim.figures.layout import Page
from pacsim.figures.style import applied
from pacsim.messages import counted
from pacsim.options.figure import PageOptions
from pacsim.theory.shown_sample import Box, ShownSample, Stage, disputed, pieces_of

_WRONG = "#F3C29B"
_DISPUTED = "#D9D9D9"
_OUTLINE: dict[str, Any] = {"fill": False, "linewidth": 1.4, "clip_on": False}
_FRAME_MILLISECONDS = 900


def draw_sample(sample: ShownSample, options: PageOptions, ax: Axes | None) -> Figure:
    figure = _draw_stages(sample, sample.stages, options, ax)
    if ax is None:
        figure.animation = partial(_gif, sample, options)
    return figure


def _gif(sample: ShownSample, options: PageOptions) -> bytes:
    pictures = (_draw_stages(sample, [stage], options, None).render("png") for stage in sample.stages)
    first, *rest = (Image.open(io.BytesIO(picture)).convert("RGB") for picture in pictures)
    buffer = io.BytesIO()
    later = [frame.resize(first.size) for frame in rest]
    first.save(buffer, "GIF", save_all=True, append_images=later, duration=_FRAME_MILLISECONDS, loop=0)
    return buffer.getvalue()


def _draw_stages(sample: ShownSample, stages: list[Stage], options: PageOptions, ax: Axes | None) -> Any:
    is_line = sample.points.shape[1] == 1
    with applied(options.style, ax):
        if is_line:
            page = Page(options, len(stages), ax, aspect=0.22 if len(stages) == 1 else 0.11, n_columns=1)
        else:
            page = Page(options, len(stages), ax, aspect=0.6 if options.inches > 4 and len(stages) == 1 else 0.95)
        legend: dict[str, Any] = {}
        for panel, stage in zip(page.axes, stages):
            legend |= _draw_stage(panel, sample, stage, marker_size=5 if is_line or len(stages) == 1 else 3)
        if is_line:
            page.axes[-1].set_xlabel("$x$")
        kind = "A misleading" if sample.is_forced else "An ordinary"
        page.set_titles(f"{kind} sample for {sample.family}, at ε = {sample.eps:g}", list(map(_title, stages)))
        page.set_legend(legend)
    return page.figure


def _title(stage: Stage) -> str:
    if stage.n_survivors is None:
        return f"$m$ = {stage.m:,}"
    return f"$m$ = {stage.m:,}\n{counted(stage.n_survivors, 'survivor')}, {stage.n_bad:,} bad"


def _draw_stage(ax: Axes, sample: ShownSample, stage: Stage, marker_size: float) -> dict[str, Any]:
    """Returns the legend's entries."""
    is_line = sample.points.shape[1] == 1
    legend: dict[str, Any] = {"target": _patch(ax, sample.target, 0.1 if is_line else 0, edgecolor=BLUE, **_OUTLINE)}
    if stage.survivor is not None:
        name = f"bad survivor $h$, $L(h)$ = {stage.risk:.3g}" if sample.is_forced else "worst survivor"
        name += " (empty)" if sample.is_forced and not stage.survivor else ""
        inset = 0.22 if is_line else 0.12
        legend[name] = _patch(ax, stage.survivor, inset, edgecolor=VERMILION, linestyle="--", **_OUTLINE)
    if sample.is_forced:
        for piece, is_wrong in pieces_of(sample.n, sample.target, stage.survivor or []):
            if is_wrong:
                _patch(ax, piece, 0, color=_WRONG, linewidth=0, zorder=0, antialiased=False, gid="wrong")
        legend["where $h$ errs"] = Patch(color=_WRONG)
    if not sample.is_forced or len(sample.stages) > 1:
        edges, is_disputed = disputed(sample, stage.m)
        x_edges, y_edges = [*edges, np.arange(2.0)][:2]
        shaded = np.ma.masked_equal(np.atleast_2d(is_disputed.T), False)
        ax.pcolormesh(
            x_edges - 0.5, y_edges - 0.5, shaded, cmap=ListedColormap([_DISPUTED]), zorder=-1, rasterized=True
        )
        legend["where survivors disagree"] = Patch(color=_DISPUTED)

    points = sample.points[: stage.m]
    is_positive = sample.is_positive[: stage.m]
    x = points[:, 0]
    y = np.zeros(len(points)) if is_line else points[:, 1]
    for label, face, has_label in ("positive", "black", is_positive), ("negative", "white", ~is_positive):
        (legend[f"{label} example"],) = ax.plot(
            x[has_label], y[has_label], "o", color="black", mfc=face, ms=marker_size, label=label
        )
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    limits = (-0.5, float(sample.n) - 0.5)
    if is_line:
        ax.set(xlim=limits, ylim=(-0.5, 0.5), yticks=[])
        ax.spines["left"].set_visible(False)
    else:
        ax.set(xlim=limits, ylim=limits, aspect="equal")
    return legend


def _patch(ax: Axes, box: Box, inset: float, **look: Any) -> Rectangle:
    """Drawn a little inside its cells, so that two outlines do not hide each other."""
    patch = Rectangle((0, 0), 0, 0, **look)
    if box:
        (left, right), (bottom, top) = np.array([*box, (0, 0)][:2], float)
        sideways = inset if len(box) > 1 else 0
        patch.set_bounds(
            left - 0.5 + sideways, bottom - 0.5 + inset, right - left + 1 - 2 * sideways, top - bottom + 1 - 2 * inset
        )
        ax.add_patch(patch)
    return patch
