"""`plot`: from result tables to a figure."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacsim.api.public import AX, Names, Number, Numbers, Renames, public
from pacsim.figures import curves, heatmap, sample_size, slack
from pacsim.figures.certificates import draw_certificates
from pacsim.figures.kind import Canvas, Kind
from pacsim.figures.layout import Page
from pacsim.figures.looks import Palette
from pacsim.figures.paper_figure import handed_over
from pacsim.figures.reports import draw_report
from pacsim.figures.selection import default_x, filtered, resolve, split, with_parameters, with_x, with_x_divided
from pacsim.figures.style import applied, check_maths, literal
from pacsim.figures.witness import draw_witnesses
from pacsim.messages import InputError, unknown
from pacsim.options import COMMANDS
from pacsim.options.figure import PageOptions, PlotOptions
from pacsim.output.reports.report import Report
from pacsim.output.schema import is_of_certificates, is_sample_size, is_witness
from pacsim.output.stored import Results, gathered
from pacsim.output.wording import Wording

KINDS: dict[str, Kind] = {
    "bound": curves.BOUND,
    "slack": slack.SLACK,
    "heatmap": heatmap.HEATMAP,
    "sample-size": sample_size.SAMPLE_SIZE,
    "learners": curves.BY_LEARNER,
}


@public(*COMMANDS["plot"], ax=AX)
def plot(
    frame: Results | Report,
    kind: str | None = None,
    *,
    x: str | None = None,
    logx: bool | None = None,
    logy: bool | None = None,
    xlim: Numbers | None = None,
    ylim: Numbers | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    where: Names | None = None,
    panel: Names | None = None,
    style: str | None = None,
    width: Number | None = None,
    height: Number | None = None,
    title: str | None = None,
    legend: str | None = None,
    rename: Renames | None = None,
    mathtext: bool | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the results of `run`, `sample_size`, `certify`, `choose`, `compare` or a replayed `race`.

    Parameters
    ----------
    frame
        A result table, the path of its CSV, or a list of either; or what `choose`, `compare` or a replay returns.
    {options}

    Examples
    --------
    >>> frame = pacsim.run("thresholds", eps=0.1, m="10:100:10")
    >>> pacsim.plot(frame, style="icml", where="quantity=failure|union").savefig("thresholds.pdf")
    """
    return handed_over(draw_results(frame, locals(), ax), ax)


def draw_results(frame: Results | Report, given: Mapping[str, Any], ax: Axes | None = None) -> Figure:
    return draw(frame, PlotOptions.parse(given), ax)


def draw(frame: Results | Report, options: PlotOptions, ax: Axes | None, is_strict: bool = True) -> Figure:
    """Unless it is strict, a new name for something that the table lacks is passed over."""
    if isinstance(frame, Report):
        for name in PlotOptions.declared().keys() - PageOptions.declared().keys():
            if getattr(options, name) != getattr(PlotOptions(), name):
                raise InputError(f"the figure of a report takes no {name}.")
        return draw_report(frame, options, ax)
    every_row = gathered(frame)
    if is_witness(every_row):
        return draw_witnesses(filtered(every_row, options.where), options, ax)
    rows = filtered(with_parameters(every_row), options.where)
    wording = Wording(rows, options, literal, every_row if is_strict else None)
    for text in options.title, options.xlabel, options.ylabel, *wording.renamed.values(), *rows["quantity"].unique():
        check_maths(wording.own(text or ""))
    if is_of_certificates(rows):
        for name in rows["certificate"].unique():
            check_maths(wording.certificate(name))
        return draw_certificates(rows, options, wording, ax)
    name = options.kind or ("sample-size" if is_sample_size(rows) else "bound")
    chosen = kind_named(name)
    if chosen.of_sample_sizes != is_sample_size(rows):
        command = "sample-size" if chosen.of_sample_sizes else "run"
        raise InputError(f"a figure of kind {name} is drawn from the output of pacsim {command}, and this is not one.")
    if chosen.prepare:
        rows = chosen.prepare(rows)
    asked = options.x or default_x(rows, ["delta", "eps"] if is_sample_size(rows) else ["m"])
    above, _, below = asked.partition("/")
    x = resolve(rows, above.strip())
    if chosen.of_sample_sizes and x == "m":
        raise InputError("in a sample-size figure m is the answer. Choose another --x, such as eps or delta.")
    rows = with_x(rows, x)
    if below:
        rows = with_x_divided(rows, resolve(rows, below.strip()))
    shared, settings = split(rows, [x, *chosen.axes], options.panel, wording)
    panels = [part for setting in settings for part in chosen.panels(setting, wording)]
    if not panels:
        raise InputError(f"a figure of kind {name} needs {chosen.needs}, which this table lacks.")
    with applied(options.style, ax):
        page = Page(options, len(panels), ax)
        canvas = Canvas(
            options,
            asked if below else x,
            wording,
            Palette(pd.concat([part.rows for part in panels]), wording),
            panels,
            page.axes,
        )
        for own_ax, part in zip(page.axes, panels):
            chosen.draw(own_ax, part, canvas)
            for axis, label in (own_ax.xaxis, options.xlabel), (own_ax.yaxis, options.ylabel):
                if label is not None:
                    axis.set_label_text(wording.own(label))
        page.set_titles(shared, [part.title for part in panels], options.title and wording.own(options.title))
        page.set_legend(canvas.legend | canvas.footnotes)
    return page.figure


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise unknown("kind", name, KINDS)
    return KINDS[name]
