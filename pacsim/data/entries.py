"""What one file adds to a joined table: which of its columns name examples, name hypotheses and hold results."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pacsim.arrays import Ints
from pacsim.data import advice, checksum, words
from pacsim.data.checksum import Tally
from pacsim.data.column import Column
from pacsim.data.examples import add_unlisted, read_examples
from pacsim.data.ids import id_columns, is_named_id, is_plain_index
from pacsim.data.metrics import metric_of, only_variant, value_column
from pacsim.data.origin import Origin
from pacsim.data.positive import Verdicts
from pacsim.data.table import Table
from pacsim.messages import InputError, Question, listing
from pacsim.options.data import DataOptions, Expects


@dataclass(frozen=True, eq=False)
class Entries:
    """Only these are kept of a file."""

    name: str
    path: Path
    origin: Origin
    lines: Ints
    ids: Ints | None  # each row's, numbered alike in all files
    id_name: str
    has_plain_index: bool  # whether the ids only count the rows
    other_ids: list[str]  # the names of other columns that could be the ids
    hypotheses: Column | None  # in a long table, each row's
    results: list[Column]  # one, unless the file has a column to a hypothesis
    roles: dict[str, Column]  # what it says of the examples: their label, weight, ...
    variant: str  # such as the filter, where a log has one and the user has not named it
    witnesses: dict[str, tuple[Ints, Ints]]  # by name: examples, and the fingerprint of each
    tallies: list[Tally]
    notes: list[str]


class Collector:
    """Takes the entries of one file after another."""

    def __init__(self, options: DataOptions, expects: Expects) -> None:
        self.options, self.expects = options, expects
        self.id_numbers: dict[str, int] = {}
        self.files: list[Entries] = []
        self.first_id = ""
        self.column_names: set[str] = set()  # and positions: what --ignore may name besides a hypothesis
        self.verdicts = Verdicts(options.positive) if options.gives_verdicts(expects) else None
        self.examples: list[str] | None = None
        self.digests: list[str] = []
        if options.examples:
            listed, self.digests = read_examples(options.examples, options.id)
            self.examples = list(dict.fromkeys(listed))

    def add(self, table: Table, path: Path) -> None:
        self.digests += table.digests
        self.column_names.update(column.title for column in table.columns)
        if not (table.origin or self.options.long):
            self.column_names.update(str(column.position) for column in table.columns)
        origin = table.origin or (Origin() if self.options.long else _model_of(table))
        other_ids = [] if table.origin or self.options.long else id_columns(table)
        ids, hypotheses, results = self._columns(table, other_ids)
        for names in filter(None, [ids, hypotheses]):
            table.require(names, ~names.is_blank(), "a name")
        variant = "" if self.options.long else only_variant(table, origin, results[0], self.options)
        if self.verdicts:
            for column in results:
                self.verdicts.convert(table, column)
        tallies = self._tallies(table, origin, ids, results[0]) if len(results) == 1 else []
        numbers = ids.numbered_as_ids(self.id_numbers) if ids else None
        self.files.append(
            Entries(
                name=table.name,
                path=path,
                origin=origin,
                lines=table.lines,
                ids=numbers,
                id_name=ids.title if ids else "",
                has_plain_index=ids is not None and "id" not in table.roles and is_plain_index(ids),
                other_ids=[
                    other.title for other in other_ids if other is not ids and other.name and other.never_repeats
                ],
                hypotheses=hypotheses,
                results=results,
                roles={role: column for role, column in table.roles.items() if role != "id"},
                variant=variant,
                witnesses={} if self.options.id or self.options.long else _witnesses(table, origin, numbers),
                tallies=tallies,
                notes=table.notes,
            )
        )

    def _columns(self, table: Table, likely_ids: list[Column]) -> tuple[Column | None, Column | None, list[Column]]:
        """Those of the ids, the hypotheses and the results."""
        options, origin = self.options, table.origin
        if options.long:
            if len(options.long) != 3 or len(set(options.long)) != 3:
                raise InputError("--long takes three different columns: EXAMPLE,HYPOTHESIS,VALUE.")
            example, hypothesis = (table.find_names(name, "--long") for name in options.long[:2])
            return example, hypothesis, [table.find(options.long[2], "--long")]
        if origin:
            hypotheses = table.find(origin.hypothesis, "its hypotheses") if origin.hypothesis else None
            metric = metric_of(table, origin, options.value, self.expects)
            return table.roles.get("id") or table.find(origin.id, "its examples"), hypotheses, [metric]
        table.taken.update(column for column in likely_ids if is_plain_index(column))
        # The same as in the first file, if it can be.
        ids = next(iter([column for column in likely_ids if column.title == self.first_id] or likely_ids), None)
        if ids and not is_plain_index(ids):
            self.first_id = self.first_id or ids.title
        return ids, None, [value_column(table, options.value)] if options.value else self._result_columns(table, ids)

    def _result_columns(self, table: Table, ids: Column | None) -> list[Column]:
        table.taken.update([ids] if ids else [])
        if self.verdicts:
            self.verdicts.convert_likely(table)
        free = table.free
        if len(free) > 1:
            free = [column for column in free if column in table.kept or not self._is_no_result(column)] or free
        if not free:
            raise InputError(f"{table.name} has no column of results left. Name it with --value.")
        earlier = {column.title for file in self.files for column in file.results}
        is_wide = len(free) > 1 or any(len(file.results) > 1 for file in self.files[:1])
        if is_wide and not self.options.columns and earlier & {column.title for column in free}:
            every = {column.title: column for column in [*self.files[0].results, *free]}
            value = advice.likely_value(list(every.values()), self.expects)
            is_likely = value is not None and words.direction_of(value.name) == self.expects.higher_is_better
            raise Question(
                f"these files each have several columns ({listing(every)}).",
                "If each file is one model, name its result with --value. If the columns are the models, name them "
                "with --columns.",
                ["--value", value.title] if value and is_likely and self.expects.holds != "classes" else [],
            )
        return free

    def _is_no_result(self, column: Column) -> bool:
        return (self.expects.holds != "classes" and bool(np.isnan(column.results()).all())) or is_named_id(column)

    def _tallies(self, table: Table, origin: Origin, ids: Column | None, results: Column) -> list[Tally]:
        """Examples that the file leaves out are added first."""
        selects = {name.casefold() for figure in table.figures for name in (*figure.rows, *origin.variants)}
        tested = {test.column.casefold() for test in self.options.rows if table.named(test.column)}
        changes = ["--rows"] if tested - selects else []
        changes += ["--positive"] if self.verdicts else []
        tallies = [] if self.expects.holds == "classes" else checksum.tallies(table, ids, results)
        if changes and tallies:
            table.notes.append(f"not checked against the tool's figures, since {changes[0]} changes them")
            tallies = []
        unlisted = tallies[0].unlisted() if len(tallies) == 1 else origin.unlisted
        if unlisted is not None and ids and self.examples:
            add_unlisted(table, ids, results, self.examples, unlisted)
            return checksum.tallies(table, ids, results)
        if origin.unlisted is not None:
            raise InputError(
                f"{table.name} names the instances that were resolved, and not all that there are. "
                "Pass --examples FILE, with the id of every instance in the benchmark, one to a line."
            )
        return tallies


def _witnesses(table: Table, origin: Origin, ids: Ints | None) -> dict[str, tuple[Ints, Ints]]:
    found = {}
    for name in origin.witnesses:
        for column in table.named(name):
            is_known = ~column.is_blank()
            if ids is not None and is_known.any():
                found[name] = ids[is_known], column.fingerprints()[is_known]
    return found


def _model_of(table: Table) -> Origin:
    """A column such as `model` that says the same in every row."""
    for column in table.free:
        if words.whole(column.name) in words.MODELS and column.n_texts == 1 and np.isnan(column.results()[0]):
            table.taken.add(column)
            return Origin(model=column.text(0))
    return Origin()
