"""Writing what `choose`, `compare` and `race` return."""

from collections.abc import Sequence
from pathlib import Path

from pacsim.files import check_output, write_atomically
from pacsim.output.reports.report import WRITERS, Report
lazy from pacsim.api.plot import plot
lazy from pacsim.figures.style import save

_FIGURES = (".pdf", ".svg", ".png")


def check_report_path(path: Path, inputs: Sequence[Path]) -> None:
    check_output(path, inputs, (*WRITERS, *_FIGURES))


def write_report(report: Report, path: Path) -> None:
    if writer := WRITERS.get(path.suffix.lower()):
        write_atomically(path, writer(report))
        return
    save(plot(report), path)
