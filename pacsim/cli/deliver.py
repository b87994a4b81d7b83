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
from pacsim.options.figure import TableOutputOptions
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
    outputs: list[str] | None,
    quiet: bool,
) -> None:
    # Figures come last, so that one that cannot be drawn loses no table.
    paths = sorted((Path(output) for output in outputs or [] if output != "-"), key=is_figure)
    started = time.time()
    looks = TableOutputOptions.parse(options)
    options = {key: value for key, value in options.items() if key not in TableOutputOptions.declared()}
    if (looks.rename or looks.mathtext) and all(path.suffix.lower() == ".csv" for path in paths):
        raise InputError("--rename and --mathtext are for a LaTeX table or a figure, as in -o table.tex.")
    if looks.style != TableOutputOptions().style and not any(map(is_figure, paths)):
        raise InputError("--style is for a figure, as in -o figure.pdf.")
    inputs = inputs_of(options) if paths else []
    for path in paths:
        check_table_path(path, inputs)
        if options["witness"] and Path(options["witness"]).resolve() == path.resolve():
            raise InputError(f"-o and --witness both name {path}. Give each its own file.")
    checkpoint = progress_path(paths[0]) if paths else None
    with progress_meter(quiet) as progress:
        frame = compute(problems, progress=progress, checkpoint=checkpoint, **options)
        for path in paths:
            write_table(frame, path, started, ["pacsim", *sys.argv[1:]], looks)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    _say_written(paths)
    if "-" in (outputs or []):
        sys.stdout.buffer.write(csv_bytes(frame))
    elif all(map(is_figure, paths)):  # then no file holds the numbers
        say(table(frame))
    if options["check"] and has_violation(frame):
        sys.exit(FAILED_CHECK)


def deliver_report(
    compute: Callable[..., Report],
    problem: str,
    options: Mapping[str, Any],
    outputs: list[Path] | None,
    as_json: bool,
    quiet: bool,
) -> None:
    paths = sorted(outputs or [], key=is_figure)
    if paths:
        _check_report_paths(paths, DataOptions.parse(options))
    with progress_meter(quiet) as progress:
        report = compute(problem, progress=progress, **options)
        for path in paths:
            write_report(report, path)
    _say_written(paths)
    say(json.dumps(report.to_dict(), indent=2) if as_json else str(report))
    sys.exit(report.exit_status)


def _check_report_paths(paths: list[Path], reading: DataOptions) -> None:
    inputs = input_files(reading)
    for path in paths:
        check_report_path(path, inputs)
        is_among_results = any(path.resolve().is_relative_to(given.resolve()) for given in reading.data)
        if is_among_results and path.suffix.lower() == ".csv":
            raise InputError(
                f"the output {path} lies among the results, and would be read next time. Put it elsewhere."
            )


def deliver_figure(
    draw: Callable[[], Any], paths: list[Path], inputs: list[Path], endings: Sequence[str], quiet: bool
) -> None:
    for path in paths:
        check_output(path, inputs, endings)
    with progress_meter(quiet):
        figure = draw()
        for path in paths:
            save(figure, path)
    _say_written(paths)


def _say_written(paths: list[Path]) -> None:
    if paths:
        log.info(f"Wrote {', '.join(map(str, paths))}.")
