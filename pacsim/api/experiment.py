"""`experiment`: check every step of a file, and then make its outputs."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pacsim.api.certify import prepare_certify
from pacsim.api.choose import choose
from pacsim.api.compare import compare
from pacsim.api.experiment_file import Step, read_steps
from pacsim.api.outputs import check_report_path, check_table_path, write_report, write_table
from pacsim.api.plot import draw_results, kind_named
from pacsim.api.public import PROGRESS, File, public
from pacsim.api.race import race
from pacsim.api.run import prepare_run
from pacsim.api.sample_size import prepare_sample_size
from pacsim.api.show import draw_show
from pacsim.figures.style import save
from pacsim.files import check_output
from pacsim.messages import InputError, Progress
from pacsim.options import COMMANDS
from pacsim.options.figure import FIGURE_ENDINGS, SAMPLE_ENDINGS, PlotOptions, TableOutputOptions
from pacsim.options.option import flag_of, one_or_more
from pacsim.options.study import ExperimentOptions
from pacsim.output.reports.report import Report
from pacsim.output.results import progress_path
from pacsim.output.schema import has_violation
from pacsim.problems.weighing import inputs_of
from pacsim.status import FAILED_CHECK, SUCCESS
from pacsim.study.sweep import expand

_PREPARE = {"run": prepare_run, "sample_size": prepare_sample_size, "certify": prepare_certify}
_REPORTS: dict[str, Callable[..., Report]] = {"choose": choose, "compare": compare, "race": race}

Action = Callable[[], None]  # makes a step that has been checked


@public(*COMMANDS["experiment"], progress=PROGRESS)
def experiment(
    file: File | Sequence[File],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    check: bool | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Make the tables and figures that experiment files describe. The options replace a file's own.

    Parameters
    ----------
    file
        The path of a TOML file, or a list of them to make in order.
    {options}

    Returns
    -------
    The paths that were written.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("e.toml").write_text('[[run]]\\nproblem = "thresholds"\\nm = 10\\noutput = "r.csv"')
    >>> [path.name for path in pacsim.experiment("e.toml")]
    ['r.csv']
    """
    return make_experiments(file, locals(), progress).outputs


class Made(NamedTuple):
    outputs: list[Path]
    exit_status: int


def make_experiments(file: File | Sequence[File], given: Mapping[str, Any], progress: Progress | None) -> Made:
    files = list(dict.fromkeys(map(Path, one_or_more(file, "file"))))
    overrides = {key: given[key] for key in ExperimentOptions.declared() if given[key] is not None}
    command = ["pacsim", "experiment", *map(str, files)]
    for key, value in overrides.items():
        command += [flag_of(key)] if value is True else [flag_of(key), str(value)]
    steps = [read_steps(path) for path in files]
    outputs = _checked_outputs(files, [step for group in steps for step in group])
    statuses: set[int] = set()
    for of_file in steps:
        _make(of_file, partial(_table, overrides, progress, command, statuses), partial(_report, progress, statuses))
    for output in outputs:  # kept until now, so that a resumed experiment passes quickly over its finished steps
        progress_path(output).unlink(missing_ok=True)
    return Made(outputs, min(statuses - {SUCCESS}, default=SUCCESS))  # a failure outweighs an open question


def _checked_outputs(files: list[Path], steps: list[Step]) -> list[Path]:
    """No step may write over what any step of any file reads, or over what another has written."""
    inputs, makers = list(files), dict[Path, Step]()
    for step in steps:
        with _naming(step):
            inputs += inputs_of(step.options)
    for step in steps:
        with _naming(step):
            tables = step.options.get("input", [])
            for table in tables:
                if not table.exists() and table.resolve() not in makers:
                    raise InputError(f"there is no {table}, and no step makes it before this one. Check the name.")
            for output in step.files:
                if step.makes_table:
                    check_table_path(output, inputs)
                elif step.command in _REPORTS:
                    check_report_path(output, inputs)
                else:
                    check_output(output, inputs + tables, SAMPLE_ENDINGS if step.command == "show" else FIGURE_ENDINGS)
                if earlier := makers.get(output.resolve()):
                    raise InputError(f"{output} is written twice, first by {earlier.place}. Give each its own name.")
                makers[output.resolve()] = step
    return [output for step in steps for output in step.files]


def _make(steps: list[Step], table: Callable[[Step], Action], report: Callable[[Step], Action]) -> None:
    """Every step is checked before the first is made."""
    actions = []
    for step in steps:
        with _naming(step):
            if step.makes_table:
                actions.append(table(step))
            else:
                actions.append(report(step) if step.command in _REPORTS else _figure(step))
    for step, action in zip(steps, actions):
        with _naming(step):
            action()


@contextmanager
def _naming(step: Step) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{step.place}: {error}") from None


def _table(
    overrides: dict[str, Any], progress: Progress | None, command: list[str], statuses: set[int], step: Step
) -> Action:
    options = expand(step.options) | overrides
    looks = TableOutputOptions.parse(step.options)
    study = _PREPARE[step.command](options | {"progress": progress})

    def make() -> None:
        started = time.time()
        frame = study.carry_out(progress, progress_path(step.outputs[0]))
        for output in step.outputs:
            write_table(frame, output, started, command, looks, is_strict=False)  # a file's names serve all its steps
        if options.get("check") and has_violation(frame):
            statuses.add(FAILED_CHECK)

    return make


def _report(progress: Progress | None, statuses: set[int], step: Step) -> Action:
    options = dict(step.options)
    report = _REPORTS[step.command](options.pop("problem", None), progress=progress, **options)
    statuses.add(report.exit_status)

    def make() -> None:
        for output in step.outputs:
            write_report(report, output)

    return make


def _figure(step: Step) -> Action:
    options = dict(step.options)
    tables = options.pop("input", [])
    if step.command == "show":
        shown = draw_show(options.pop("problem", None), options)
    elif (kind := PlotOptions.parse(options).kind) and kind != "certificates":
        kind_named(kind)

    def make() -> None:
        figure = shown if step.command == "show" else draw_results(tables, options)
        for output in step.outputs:
            save(figure, output)

    return make
