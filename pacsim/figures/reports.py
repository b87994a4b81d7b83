"""The figures of `choose`, `compare` and a replayed race. Each has a row to a model."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacsim.arrays import Bools, Floats
from pacsim.figures.colours import BLUE, DASHED, VERMILION
from pacsim.figures.layout import Page
from pacsim.figures.style import applied, literal
from pacsim.messages import InputError, counted
from pacsim.options.figure import PageOptions
from pacsim.output.reports.choice import GAP_TITLE, Choice
from pacsim.output.reports.choice_sentences import terms_of
from pacsim.output.reports.comparison import Comparison
from pacsim.output.reports.replay import Replay
from pacsim.output.reports.report import Report
from pacsim.output.reports.terms import Terms
from pacsim.output.text import percent

_LINE = 1.35  # a model's height, in font sizes
_MARGIN_LINES = 4
_LETTERS_TO_AN_INCH = 55  # of a name, times the font's size: names take under half of the width
_MOST_NAMED = 50  # rows
_GREY = "0.45"


class _Group(NamedTuple):
    label: str
    is_member: Bools
    colour: str
    face: str


def draw_report(report: Report, options: PageOptions, ax: Axes | None) -> Figure:
    with applied(options.style, ax):
        if isinstance(report, Choice):
            return _draw_choice(report, options, ax)
        if isinstance(report, Comparison):
            return _draw_comparison(report, options, ax)
        if isinstance(report, Replay):
            return _draw_replay(report, options, ax)
    raise InputError("a race that is under way has no figure. A replay has one.")


def _draw_choice(choice: Choice, options: PageOptions, ax: Axes | None) -> Figure:
    if len(choice.models) < 2:
        raise InputError("the figure compares models, and there is only one. Write the report to a .md file.")
    models = choice.shown_models()
    names = [model["name"] for model in models]
    terms = terms_of(choice)
    risks = np.array([model["risk"] for model in models])
    gaps = risks - np.where(np.arange(len(models)) == 0, risks[1], risks[0])
    limits = np.array([[model["gap_low"], model["gap_high"]] for model in models], float)
    is_tied = np.isin(names, choice.tied)
    page = _page_of_names(names, options, ax)
    groups = [_Group("could be the best", is_tied, BLUE, BLUE), _Group("worse", ~is_tied, _GREY, "white")]
    legend = _draw_intervals(page.axes[0], gaps, limits, groups, terms, choice.eps)
    page.axes[0].set_xlabel(f"{terms.measure} {terms.titled(GAP_TITLE)}")
    which = f"The leading {len(models)} of {len(choice.models):,}" if len(models) < len(choice.models) else "All"
    page.set_titles(f"{which} models, with joint {percent(choice.confidence)} intervals", [""])
    page.set_legend(legend)
    return page.figure


def _draw_comparison(comparison: Comparison, options: PageOptions, ax: Axes | None) -> Figure:
    candidates = sorted(comparison.candidates, key=lambda candidate: candidate["low"])[:_MOST_NAMED][::-1]
    terms = comparison.terms()
    verdicts = np.array([candidate["verdict"] for candidate in candidates])
    groups = [
        _Group("pass", verdicts == "pass", BLUE, BLUE),
        _Group("undecided", verdicts == "undecided", _GREY, "white"),
        _Group("fail", verdicts == "fail", VERMILION, VERMILION),
    ]
    differences = np.array([candidate["difference"] for candidate in candidates])
    limits = np.array([[candidate["low"], candidate["high"]] for candidate in candidates])
    page = _page_of_names([candidate["name"] for candidate in candidates], options, ax)
    legend = _draw_intervals(page.axes[0], differences, limits, groups, terms, -comparison.eps)
    page.axes[0].set_xlabel(
        terms.titled(f"gain in {terms.measure}" if terms.is_reversed else f"fall in {terms.measure}")
    )
    title = f"Against {literal(comparison.baseline)}, with joint {percent(comparison.confidence)} intervals"
    if len(candidates) < len(comparison.candidates):
        title += f": the lowest {len(candidates)} of {len(comparison.candidates):,}"
    page.set_titles(title, [""])
    page.set_legend(legend)
    return page.figure


def _draw_replay(replay: Replay, options: PageOptions, ax: Axes | None) -> Figure:
    examples = [model["examples"] for model in replay.models]
    legend: dict[str, Any] = {}
    label = "examples taken, on average"
    if len(examples) <= _MOST_NAMED:
        page = _page_of_names([model["name"] for model in replay.models], options, ax)
        legend[label] = page.axes[0].barh(range(len(examples)), examples, 0.7, color=BLUE)
    else:
        page = Page(options, 1, ax)
        edges = np.arange(len(examples) + 1) + 0.5
        legend[label] = page.axes[0].stairs(examples, edges, orientation="horizontal", fill=True, color=BLUE)
        page.axes[0].set(ylim=(edges[-1], edges[0]), ylabel=f"model, ranked by {replay.measure}")
    legend["the whole table"] = page.axes[0].axvline(replay.n_examples, color=VERMILION, linestyle=DASHED)
    page.axes[0].set_xlabel("examples")
    title = f"A race takes {replay.share:.0%} of the table's evaluations ({counted(replay.trials, 'replay')})"
    page.set_titles(title, [""])
    page.set_legend(legend)
    return page.figure


def _page_of_names(names: list[str], options: PageOptions, ax: Axes | None) -> Page:
    size = options.style.font_size
    page = Page(options, 1, ax, aspect=(len(names) + _MARGIN_LINES) * _LINE * size / 72 / options.inches)
    letters = int(_LETTERS_TO_AN_INCH * options.inches / size)
    page.axes[0].set_yticks(range(len(names)), [literal(_shortened(name, letters)) for name in names])
    page.axes[0].set_ylim(len(names) - 0.4, -0.6)
    return page


def _draw_intervals(
    ax: Axes, values: Floats, limits: Floats, groups: list[_Group], terms: Terms, threshold: float
) -> dict[str, Any]:
    """Returns the legend's entries."""
    ax.axvline(0, color="0.5", linewidth=0.6)
    legend = {}
    for label, is_member, colour, face in groups:
        if len(rows := np.flatnonzero(is_member)):
            low, high = terms.scale * limits[rows].T
            ax.hlines(rows, low, high, colour)
            (legend[label],) = ax.plot(terms.scale * values[rows], rows, "o", color=colour, mfc=face, label=label)
    label = f"{terms.tolerance(abs(threshold))} behind"
    legend[label] = ax.axvline(terms.scale * threshold, color=VERMILION, linestyle=DASHED, label=label)
    return legend


def _shortened(name: str, letters: int) -> str:
    """In the middle, since names often differ at either end."""
    name = " ".join(name.split())
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[len(name) - letters // 2 :]}"
