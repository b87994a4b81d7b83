"""`show`: one sample, drawn with the target and what survives it."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacsim.api.problem import Problem
from pacsim.api.public import AX, Number, Numbers, public
from pacsim.figures.paper_figure import handed_over
from pacsim.figures.shown_sample import draw_sample
from pacsim.options import COMMANDS
from pacsim.options.data import DataOptions
from pacsim.options.figure import PageOptions
from pacsim.options.study import ShowOptions
from pacsim.problems.build import build
from pacsim.theory.shown_sample import find_sample


@public(*COMMANDS["show"], ax=AX)
def show(
    problem: str | Problem,
    *,
    eps: Number | None = None,
    m: Numbers | None = None,
    sample: str | None = None,
    seed: int | None = None,
    dist: str | None = None,
    style: str | None = None,
    width: Number | None = None,
    height: Number | None = None,
    title: str | None = None,
    legend: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a misleading sample or an ordinary one. Several sizes get a panel each, or in a GIF a frame each.

    Parameters
    ----------
    problem
        thresholds, intervals or rectangles, with any parameters.
    {options}

    Examples
    --------
    >>> pacsim.show("rectangles", eps=0.1, m=30).savefig("sample.pdf")
    >>> pacsim.show("intervals", sample="ordinary", m=[3, 10, 30]).savefig("shrinking.gif")
    """
    return handed_over(draw_show(problem, locals(), ax), ax)


def draw_show(problem: Any, given: Mapping[str, Any], ax: Axes | None = None) -> Figure:
    page, options = PageOptions.parse(given), ShowOptions.parse(given)
    return draw_sample(find_sample(build(problem, DataOptions(), options.dist), options), page, ax)
