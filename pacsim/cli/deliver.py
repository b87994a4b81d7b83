"""Computing tables and figures, and sending them where -o says."""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pacsim.api.outputs import check_report_path, check_table_path, is_figure, write_report, write_table
from pacsim.api.table import table
from pacsim.cli.console import say
from pacsim.cli.progress import progress_meter
from pacsim.data.paths import input_files
from pacsim.files import check_output
from pacsim.messages import InputError, log
from pacsim.options.data import DataOptions
from pacsim.options.figure import NameOptions
from pacsim.output.reports.report import Report
from pacsim.output.results import csv_bytes, progress_path
from pacsim.output.schema import has_violation
from pacsim.problems.weighing import inputs_of
from pacsim.status import FAILED_CHECK
lazy from pacsim.figures.style import save


def deliver_table(
    compute: Callable[..., pd.DataFrame],
    problems: Any,
    options: Mapping[str, Any],
    output: str | Path | None,
    quiet: bool,
) -> None:
    path = None if output in (None, "-") else Path(str(output))
    started = time.time()
    names = NameOptions.parse(options)
    options = {key: value for key, value in options.items() if key not in NameOptions.declared()}
    if names != NameOptions() and (not path or path.suffix.lower() == ".csv"):
        raise InputError("--rename and --mathtext are for a LaTeX table or a figure, as in -o table.tex.")
    if path:
        check_table_path(path, inputs_of(options))
        if options["witness"] and Path(options["witness"]).resolve() == path.resolve():
            raise InputError(f"-o and --witness both name {path}. Give each its own file.")
    with progress_meter(quiet) as progress:
        frame = compute(problems, progress=progress, checkpoint=path and progress_path(path), **options)
        if path:
            write_table(frame, path, started, ["pacsim", *sys.argv[1:]], names)
    if path:
        progress_path(path).unlink(missing_ok=True)
        log.info(f"Wrote {path}.")
    if output == "-":
        sys.stdout.buffer.write(csv_bytes(frame))
    elif not path or is_figure(path):  # which does not hold the numbers
        say(table(frame))
    if options["check"] and has_violation(frame):
        sys.exit(FAILED_CHECK)


def deliver_report(
    compute: Callable[..., Report],
    problem: str,
    options: Mapping[str, Any],
    path: Path | None,
    as_json: bool,
    quiet: bool,
) -> None:
    if path:
        reading = DataOptions.parse(options)
        check_report_path(path, input_files(reading))
        if path.suffix.lower() == ".csv" and any(
            path.resolve().is_relative_to(given.resolve()) for given in reading.data
        ):
            raise InputError(
                f"the output {path} lies among the results, and would be read next time. Put it elsewhere."
            )
    with progress_meter(quiet) as progress:
        report = compute(problem, progress=progress, **options)
        if path:
            write_report(report, path)
    if path:
        log.info(f"Wrote {path}.")
    say(json.dumps(report.to_dict(), indent=2) if as_json else str(report))
    sys.exit(report.exit_status)


def deliver_figure(
    draw: Callable[[], Any], path: Path, inputs: list[Path], endings: Sequence[str], quiet: bool
) -> None:
    check_output(path, inputs, endings)
    with progress_meter(quiet):
        save(draw(), path)
    log.info(f"Wrote {path}.")
