"""The results that a race has so far. Any may be missing or come twice, so they are a list and not a table."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.data import runs
from pacsim.data.direction import refuse_wrong_direction
from pacsim.data.entries import Collector, Entries
from pacsim.data.ids import is_plain_index
from pacsim.data.join import Join, Part
from pacsim.data.log_tasks import OtherTask
from pacsim.data.names import model_names
from pacsim.data.origin import EmptyLog, Origin
from pacsim.data.paths import data_files
from pacsim.data.source import files_in, hints_of, prepared, refuse_mixed_logs
from pacsim.data.table import NoRows, Table
from pacsim.messages import InputError, Progress
from pacsim.options.data import DataOptions, Expects

MODEL = "model"  # these two head the pairs that a race asks for
EXAMPLE = "example"

_ROUND = re.compile(r"[_.](round|job|batch|part)?[_-]?\d+$")


class Reported(NamedTuple):
    """One model's results in one file."""

    file: str
    model: str
    examples: Ints  # positions in `SoFar.examples`
    results: Floats


class SoFar(NamedTuple):
    reported: list[Reported]
    examples: list[str]
    task: str  # if all are of one. Otherwise it is part of each example's name


def read_so_far(options: DataOptions, expects: Expects, models: Collection[str], progress: Progress | None) -> SoFar:
    paths = data_files(options, may_be_none=True)
    options = replace(options, examples=None, columns=tuple(models))  # an example that is not listed has no result yet
    hints = hints_of(options, expects)
    hints = replace(hints, names=(*hints.names, MODEL, EXAMPLE))
    collector = Collector(options, expects)
    for file in files_in(paths, options, progress):
        try:
            table = file.read(hints)
            table.name = file.name
            collector.add(_answering_pairs(prepared(table, options, expects), options), file.path)
        except NoRows, EmptyLog, OtherTask:
            continue
    if not collector.files:
        return SoFar([], [], "")
    ids = list(collector.id_numbers)
    files = runs.with_tasks(collector.files, ids)
    refuse_mixed_logs(files, options)
    for entries in files:
        if entries.ids is None or entries.has_plain_index:
            raise InputError(
                f"cannot tell which example each result in {entries.name} is of. Give it the columns {MODEL}, "
                f"{EXAMPLE} and the result, or name its columns with --id or --long."
            )
    join = Join(options.given()["data"], files, list(_models(files, models)), ids, options)
    if not collector.verdicts:
        _check_direction(join, expects)
    reported = [_reported(join, model, part, expects) for model, parts in join.parts.items() for part in parts]
    tasks = {entries.origin.task for entries in files}
    return SoFar(reported, join.example_names, tasks.pop() if len(tasks) == 1 else "")


def _answering_pairs(table: Table, options: DataOptions) -> Table:
    """A file that adds a result to each pair, as it was asked for, needs no option."""
    if table.origin and table.origin.unlisted is not None:
        raise InputError(
            f"{table.name} lists only what was resolved, so a race cannot tell a failure from a missing result. "
            f"Give it a table with the columns {MODEL}, {EXAMPLE} and the result."
        )
    examples = table.named(options.id) if options.id else table.named(EXAMPLE) or table.named("id")
    if not (table.origin or options.long) and table.named(MODEL) and examples:
        rest = [column for column in table.free if column not in (*examples, *table.named(MODEL))]
        metrics = tuple(column.title for column in rest if not is_plain_index(column))
        table.origin = Origin(id=examples[0].title, hypothesis=MODEL, metrics=metrics)
        table.keep_rows(~examples[0].is_blank() | ~np.all([column.is_blank() for column in rest], axis=0))  # a cut line
    return table


def _models(files: list[Entries], racing: Collection[str]) -> Iterator[str]:
    """Of files that hold one each. What tells their paths apart changes as files are added, so it comes last."""
    telling = model_names([file.path for file in files], [file.origin for file in files], merges_runs=True)
    mentioned = [set(filter(racing.__contains__, _mentions(file))) for file in files]
    in_all = set.intersection(*mentioned)
    for file, names, name in zip(files, mentioned, telling):
        names = names - in_all or names
        if len(names) > 1 and file.hypotheses is None and len(file.results) == 1:
            raise InputError(
                f"{file.name} could be of {' or of '.join(map(repr, sorted(names)))}. Let only one model's name "
                "stand in its path."
            )
        yield names.pop() if names else name


def _mentions(file: Entries) -> Iterator[str]:
    yield file.origin.model
    yield file.results[0].title
    for part in (*file.path.parent.parts, file.path.stem):
        yield part
        yield part.replace("__", "/")  # as tools write org/model in a path
        yield _ROUND.sub("", part)


def _check_direction(join: Join, expects: Expects) -> None:
    table = Table(join.name, [], np.zeros(0), measures=join.measures, directions=join.directions)
    table.confirmed = join.options.keep
    columns = [column for file in join.files for column in file.results]
    if expects.is_zero_one:
        instead = "errors" if expects.higher_is_better else "correct"
    else:
        instead = "losses" if expects.higher_is_better else "scores"
    refuse_wrong_direction(table, columns, bool(expects.higher_is_better), instead)


def _reported(join: Join, model: str, part: Part, expects: Expects) -> Reported:
    column = part.results
    is_present = ~column.is_missing()
    is_valid = column.is_zero_one() if expects.is_zero_one else np.isfinite(column.results())
    if len(faults := np.flatnonzero(is_present & ~is_valid)):
        expected = "0 or 1, true or false, or pass or fail. For other numbers, use scores or losses"
        raise InputError(
            f"{part.file.name}, line {part.file.lines[part.rows[faults[0]]]} has {column.text(faults[0])[:40]!r} for "
            f"{model!r}. Expected {expected if expects.is_zero_one else 'a number'}."
        )
    if part.file.origin.repeats or join.options.repeats:
        examples, column = join.averaged(model, part.examples, column)
        return Reported(part.file.name, model, examples, column.results())
    return Reported(part.file.name, model, part.examples[is_present], column.results()[is_present])
