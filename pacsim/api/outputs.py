"""Writing a table of results, or a report, in the form that a file's ending names."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pacsim.files import check_output, write_atomically
from pacsim.options.figure import FIGURE_ENDINGS, PlotOptions, TableOutputOptions
from pacsim.output.reports.report import WRITERS, Report
from pacsim.output.results import progress_path, record_path, write_results
lazy from pacsim.api.plot import draw
lazy from pacsim.figures.style import save


def is_figure(path: Path) -> bool:
    return path.suffix.lower() in FIGURE_ENDINGS


def check_table_path(path: Path, inputs: Sequence[Path]) -> None:
    check_output(path, inputs, (".csv", ".tex", *FIGURE_ENDINGS))
    for beside in record_path(path), progress_path(path):
        check_output(beside, inputs)


def write_table(
    frame: pd.DataFrame,
    path: Path,
    started: float,
    command: list[str],
    looks: TableOutputOptions,
    is_strict: bool = True,
) -> None:
    """Unless it is strict, a name that the table lacks is passed over."""
    if is_figure(path):
        options = PlotOptions(style=looks.style, rename=looks.rename, mathtext=looks.mathtext)
        save(draw(frame, options, None, is_strict), path)
    else:
        write_results(frame, path, started, command, looks, is_strict)


def check_report_path(path: Path, inputs: Sequence[Path]) -> None:
    check_output(path, inputs, (*WRITERS, *FIGURE_ENDINGS))


def write_report(report: Report, path: Path) -> None:
    if is_figure(path):
        save(draw(report, PlotOptions(), None), path)
    else:
        write_atomically(path, WRITERS[path.suffix.lower()](report))
