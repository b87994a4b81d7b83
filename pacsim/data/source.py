"""From the data options to one table, with a row to an example and the named columns in their roles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pacsim.data import checksum, log_tasks, runs, words
from pacsim.data.advice import written
from pacsim.data.column import Column
from pacsim.data.entries import Collector, Entries
from pacsim.data.files import File, open_path
from pacsim.data.formats import workbooks
from pacsim.data.formats.layout import Hints
from pacsim.data.ids import is_named_id
from pacsim.data.join import Join
from pacsim.data.names import model_names
from pacsim.data.origin import EmptyLog
from pacsim.data.paths import data_files, short_names
from pacsim.data.positive import Verdicts
from pacsim.data.table import Table
from pacsim.data.tools import promptfoo, search
from pacsim.messages import InputError, Progress, Question, listing, unknown
from pacsim.options.data import DataOptions, Expects, RowTest
from pacsim.options.option import flag_of


def read_source(options: DataOptions, expects: Expects, progress: Progress | None = None) -> Table:
    paths = data_files(options)
    try:
        table = _read_files(paths, options, expects, progress)
    except InputError as error:
        if len(paths) == 1 and paths[0].suffix.lower() in workbooks.ENDINGS and not options.sheet:
            _ask_for_a_sheet(paths[0], error)
        raise
    table.provenance = table.provenance._replace(files=short_names(paths))
    return table


def _ask_for_a_sheet(path: Path, error: InputError) -> None:
    """Its sheets were read as models, and some may be summaries or notes."""
    titles = [file.path.stem for file in open_path(path)]
    if len(titles) > 1:
        mend = f"If only one of the sheets ({listing(titles)}) holds results, name it with --sheet."
        if isinstance(error, Question):
            raise Question(error.finding, f"{error.mends} {mend}", error.options, error.problem) from None
        raise InputError(f"{error} {mend}") from None


def hints_of(options: DataOptions, expects: Expects) -> Hints:
    return Hints(
        options.header,
        options.column_names,
        expects=expects,
        zero_one=expects.is_zero_one and not (options.long or options.gives_verdicts(expects)),
        transpose=options.transpose,
        required=options.required_columns,
        only=options.required_columns if options.long or (options.id and options.value) else (),
        records=options.records,
        values=(options.value,) if options.value else (),
        keeps_tries=bool(options.repeats),
    )


def files_in(paths: list[Path], options: DataOptions, progress: Progress | None) -> Iterator[File]:
    """Each reports how far all the reading has come."""
    label = f"reading {options.given().get('data')}"

    def read(file: File, start: float, share: float, hints: Hints) -> Table:
        def report(fraction: float) -> None:
            if progress:
                progress(label, start + share * fraction)

        table = file.read(replace(hints, progress=report))
        report(1)
        return table

    for i, path in enumerate(paths):
        files = open_path(path, options.sheet)
        share = 1 / len(paths) / len(files)
        for j, file in enumerate(files):
            yield file._replace(read=partial(read, file, i / len(paths) + j * share, share))


def _read_files(paths: list[Path], options: DataOptions, expects: Expects, progress: Progress | None) -> Table:
    hints = hints_of(options, expects)
    files = files_in(paths, options, progress)
    head = list(islice(files, 2 if len(paths) == 1 else 0))
    if len(head) == 1:
        return from_table(head[0].read(hints), options, expects, head[0].path)
    if expects.holds == "features":
        found = listing([file.name for file in head] or paths, 3)
        raise InputError(f"features are read from one file, or one --sheet, and there are several: {found}.")
    collector = Collector(options, expects)
    empty = []
    other_tasks: list[str] = []
    hints = replace(hints, examples=collector.examples or ())
    for file in chain(head, files):
        try:
            table = file.read(hints)
            table.name = file.name
            collector.add(prepared(table, options, expects), file.path)
        except EmptyLog as log:
            empty.append(log)
            continue
        except log_tasks.OtherTask as other:
            other_tasks += other.tasks
            continue
        first = collector.files[0]
        if not hints.only and first.ids is not None and not first.has_plain_index and len(first.results) == 1:
            # The other files are likely of the same make, and their text need not be kept.
            only = first.id_name, first.results[0].title
            hints = replace(hints, only=only, names=(*hints.names, *sorted(words.MODELS)))
    if other_tasks and not collector.files:
        raise log_tasks.OtherTask(other_tasks)
    return _joined(options.given()["data"], collector, empty)


def from_table(table: Table, options: DataOptions, expects: Expects, path: Path | None = None) -> Table:
    """For one file, or a DataFrame."""
    table = prepared(table, options, expects)
    if table.origin and expects.holds == "features":
        tool = table.origin.tool or "several models"
        raise InputError(f"{table.name} holds the results of {tool}, not features. Use correct or scores.")
    has_repeats = "id" in table.roles and not table.roles["id"].never_repeats
    asks_to_join = options.long or options.value or options.repeats or options.examples
    has_own_figure = bool(table.figures) and sum(words.says_right(column.name) for column in table.free) == 1
    if table.origin or asks_to_join or ((has_repeats or has_own_figure) and expects.holds != "features"):
        collector = Collector(options, expects)
        collector.add(table, path or Path(table.name))
        return _joined(table.name, collector, [])
    _choose_columns(table, options, [])
    if options.gives_verdicts(expects):
        verdicts = Verdicts(options.positive)
        verdicts.convert_likely(table)
        table.notes.append(verdicts.note())
    return table


def prepared(table: Table, options: DataOptions, expects: Expects) -> Table:
    """With its rows chosen, and its columns in the roles that options give them."""
    if search.is_search(table):
        table = search.as_records(table)
    elif not table.origin and (tests := promptfoo.from_table(table, hints_of(options, expects))):
        table = replace(tests, digests=table.digests)
    if table.origin and table.origin.tool:
        if options.transpose or options.header is not None:
            flag = "--transpose" if options.transpose else "--header or --no-header"
            raise InputError(f"{table.name} is from {table.origin.tool}, whose layout is known. Leave {flag} out.")
        table.notes.insert(0, f"from {table.origin.tool}")
    _choose_rows(table, log_tasks.tests_of_columns(table, options.rows))
    for role, reference in options.roles.items():
        if role == "id":
            table.give_role(role, table.find_names(reference, flag_of(role)))
        elif not log_tasks.means_own_task(table, reference):
            table.give_role(role, table.find(reference, flag_of(role)))
    for reference in table.split(options.ignore):
        if not (table.origin or options.long):
            table.taken.update(table.named(reference))
    table.kept.update(column for reference in table.split(options.keep) for column in table.named(reference))
    return table


def _choose_rows(table: Table, tests: Sequence[RowTest]) -> None:
    """Values that one column must equal are alternatives. All other tests must hold together."""
    wanted: dict[tuple[Column, bool], set[str]] = {}
    for test in tests:
        column = table.find(test.column, "--rows")
        values = [test.value, *test.value.split("|")]
        wanted.setdefault((column, test.is_equal), set()).update(map(column.key_of, values))
    for (column, is_equal), keys in wanted.items():
        classes, codes = column.classes
        is_kept = np.array([key in keys for key in column.keys])[codes] == is_equal
        if not is_kept.any():
            raise InputError(f"--rows leaves nothing of {table.name}, whose {column.mention} holds {listing(classes)}.")
        table.notes.append(f"rows chosen by {column.title}")
        table.keep_rows(is_kept)
        if is_equal:
            table.taken.add(column)


def _joined(name: str, collector: Collector, empty: list[EmptyLog]) -> Table:
    options, id_texts = collector.options, list(collector.id_numbers)
    files, notes = runs.without_retried(collector.files, empty)
    files = log_tasks.with_task_roles(runs.with_tasks(files, id_texts), options)
    refuse_mixed_logs(files, options)
    models = model_names([file.path for file in files], [file.origin for file in files], bool(options.repeats))
    join = Join(name, files, models, id_texts, options)
    # Hypotheses are chosen first, so that one that is left out makes no gaps.
    names = Table(
        name, [Column.of_floats(title, i + 1, np.zeros(0)) for i, title in enumerate(join.parts)], np.zeros(0)
    )
    _choose_columns(names, options, [*collector.column_names])
    if not names.free:
        raise InputError(f"--ignore leaves no hypothesis of {name}.")
    join.choose([column.title for column in names.free])
    notes += checksum.check(_tallies(join), names.confirmed)
    if collector.verdicts:
        notes.append(collector.verdicts.note())
    table = join.table(collector.examples)
    table.notes += names.notes + notes
    table.digests, table.confirmed = collector.digests, names.confirmed
    kept = {column.title for column in names.kept}
    table.kept.update(column for column in table.columns if column.title in kept)
    return table


def _tallies(join: Join) -> list[checksum.Tally]:
    """Those of the hypotheses that were chosen."""
    found, by_run = [], defaultdict(list)
    for file in dict.fromkeys(part.file for parts in join.parts.values() for part in parts):
        for tally in file.tallies:
            hypothesis = tally.figure.rows.get(file.origin.hypothesis)
            if tally.figure.tasks:
                by_run[file.path.parent, file.origin.run].append((file.origin.task, tally))
            elif hypothesis is None or hypothesis in join.parts:
                found.append(tally)
    return found + [tally for of_run in by_run.values() for tally in checksum.pooled(of_run)]


def refuse_mixed_logs(files: list[Entries], options: DataOptions) -> None:
    logs = [file for file in files if file.origin.tool]
    metrics = {file.results[0].title: file.name for file in logs}
    if len(metrics) > 1 and not options.value:
        found = listing(f"{metric} in {name}" for metric, name in metrics.items())
        value = ["--value", ",".join(metrics)]
        mend = f"To count them as one, pass {written(value)}."
        raise Question(f"the logs have different metrics: {found}.", mend, value)
    by_task: dict[str, Entries] = {}
    for file in logs:
        first = by_task.setdefault(file.origin.task, file)
        if first.variant != file.variant:
            raise InputError(
                f"{first.name} has {first.variant or 'no filter'}, but {file.name} has {file.variant or 'none'}. "
                "To compare them all the same, name both with --rows, as in 'filter=a|b'."
            )


def _choose_columns(table: Table, options: DataOptions, elsewhere: Sequence[str]) -> None:
    """Apply --ignore, --keep and --columns. The first two may also name a column that is `elsewhere`, in a file."""
    skipped = {name.casefold() for name in elsewhere} - {column.title.casefold() for column in table.columns}

    def found(references: Sequence[str], flag: str) -> list[Column]:
        references = [text for text in references if text.strip().casefold() not in skipped]
        parts = [part for part in table.split(references) if part.strip().casefold() not in skipped]
        return [table.find(part, flag) for part in parts]

    if ignored := found(options.ignore, "--ignore"):
        table.taken.update(ignored)
        table.notes.append(f"ignored: {listing(column.title for column in ignored)}")
    kept = found(options.keep, "--keep")
    table.kept.update(kept)
    table.confirmed = (*options.keep, *table.split(options.keep), *(column.title for column in kept))
    chosen: set[Column] = set()
    for pattern in table.split(options.columns):
        matches = table.matching(pattern)
        if not matches:
            raise unknown(f"column of {table.name} for --columns,", pattern, (column.title for column in table.columns))
        chosen.update(matches)
    if chosen:
        table.taken.update(column for column in table.columns if column not in chosen)
        table.kept.update(column for column in chosen if not (column.n_rows and is_named_id(column)))
