"""Joining results by example, from a long table or from many files, into a table with a column to a hypothesis."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pacsim.arrays import Bools, Ints
from pacsim.data.column import Column, Vocabulary
from pacsim.data.entries import Entries
from pacsim.data.gaps import about_gaps
from pacsim.data.origin import Direction
from pacsim.data.table import Provenance, Table
from pacsim.messages import InputError, Question, counted, listing
from pacsim.options.data import DataOptions
from pacsim.rounding import to_digits


class Part(NamedTuple):
    """One hypothesis's results in one file."""

    file: Entries
    rows: Ints
    examples: Ints
    results: Column


class Join:
    def __init__(
        self, name: str, files: list[Entries], models: list[str], id_texts: list[str], options: DataOptions
    ) -> None:
        self.name = name
        self.files = files
        self.options = options
        self.notes = list(dict.fromkeys(note for file in files for note in file.notes))
        self.examples, self.example_names = self._number_examples(id_texts)
        self.parts: dict[str, list[Part]] = defaultdict(list)
        has_one_each = all(len(file.results) == 1 for file in files)
        for file, model, examples in zip(files, models, self.examples):
            for hypothesis, part in _parts(file, model if has_one_each else None, examples):
                self.parts[hypothesis].append(part)
        self.measures = list(dict.fromkeys(file.results[0].title for file in files)) if has_one_each else []

    def _number_examples(self, id_texts: list[str]) -> tuple[list[Ints], list[str]]:
        """Each file's examples as numbers, and their names. Different tasks hold different examples."""
        named = [file for file in self.files if file.ids is not None and not file.has_plain_index]
        usable = [file for file in self.files if not file.has_plain_index or _is_among(file, named)]
        ids = [file.ids for file in usable if file.ids is not None]
        self.has_ids = bool(ids)
        if len(ids) < len(self.files):
            return self._by_order(ids, id_texts)
        self.notes.append(f"paired by {listing(dict.fromkeys(file.id_name for file in self.files))}")
        tasks = [file.origin.task for file in self.files]
        if len(set(tasks) - {""}) < 2:
            return ids, id_texts
        names = list(dict.fromkeys(tasks))
        self.notes.append(f"{counted(len(names), 'task')} joined as further examples: {listing(names)}")
        keys = [codes + np.int64(names.index(task) * len(id_texts)) for codes, task in zip(ids, tasks)]
        numbers, used = pd.factorize(np.concatenate(keys))
        texts = [f"{names[key // len(id_texts)]}/{id_texts[key % len(id_texts)]}" for key in used.tolist()]
        return np.split(numbers, np.cumsum([len(codes) for codes in ids[:-1]])), texts

    def _by_order(self, ids: list[Ints], id_texts: list[str]) -> tuple[list[Ints], list[str]]:
        lengths = {len(file.lines): file.name for file in self.files}
        if len(lengths) > 1 or not all(np.array_equal(codes, ids[0]) for codes in ids):
            bare = next(file.name for file in self.files if file.ids is None or file.has_plain_index)
            cause = listing(f"{name} has {n:,} rows" for n, name in lengths.items())
            raise InputError(
                f"{bare} has no ids, and its rows cannot be paired by order: "
                f"{cause if len(lengths) > 1 else 'the other files differ in theirs'}. Name the ids with --id."
            )
        (n_rows,) = lengths
        if len(self.files) > 1:
            self.notes.append("paired by order, for want of ids")
        names = [id_texts[number] for number in ids[0]] if ids else [str(row + 1) for row in range(n_rows)]
        return [np.arange(n_rows)] * len(self.files), names

    def choose(self, names: Sequence[str]) -> None:
        self.parts = {name: self.parts[name] for name in names}

    def table(self, every: list[str] | None) -> Table:
        """`every` is what --examples lists."""
        scratch = np.empty(len(self.example_names), np.int64)
        results = {name: self._one_each(name, parts, scratch) for name, parts in self.parts.items()}
        is_common = self._common(results, every)
        columns = []
        for position, (name, (examples, column)) in enumerate(results.items(), 1):
            scratch[examples] = np.arange(len(examples))
            source = listing(dict.fromkeys(part.file.name for part in self.parts[name]), 2)
            columns.append(replace(column.select(scratch[is_common]), name=name, position=position, source=source))
        table = Table(self.name, columns, np.arange(1, is_common.sum() + 1), self.notes, is_joined=True)
        names = Vocabulary(np.array(self.example_names, object))
        table.give_role("id", Column("id", 0, names, np.flatnonzero(is_common)))
        for role in self.files[0].roles:
            table.give_role(role, self._per_example(role).select(is_common))
        table.measures, table.has_ids = self.measures, self.has_ids
        origins = [part.file.origin for its_parts in self.parts.values() for part in its_parts]
        table.provenance = Provenance(
            tasks=tuple(dict.fromkeys(origin.task for origin in origins if origin.task)),
            metrics=tuple(self.measures),
            has_splits=any(origin.has_splits for origin in origins),
        )
        if self.measures:
            table.notes.append(f"results taken from {listing(self.measures)}")
        table.directions = self.directions
        return table

    @property
    def directions(self) -> list[Direction]:
        return list(dict.fromkeys(self._directions()))

    def _directions(self) -> Iterator[Direction]:
        for part in (part for its_parts in self.parts.values() for part in its_parts):
            if direction := part.file.origin.directions.get(part.results.title):
                yield direction
            elif part.results.has_verdicts():  # which averaging would hide
                yield Direction(True, "the results say which pass")

    def _one_each(self, name: str, parts: list[Part], scratch: Ints) -> tuple[Ints, Column]:
        """A hypothesis's examples, each once, and its results on them."""
        examples = np.concatenate([part.examples for part in parts])
        column = Column.concatenate([part.results for part in parts])
        order = np.arange(len(examples))
        scratch[examples] = order
        is_repeated = scratch[examples] != order
        if not is_repeated.any():
            return examples, column
        word = parts[0].file.origin.repeats
        if not word and not self.options.repeats:
            first = int(is_repeated.argmax())
            places = [(part.file.name, line) for part in parts for line in part.file.lines[part.rows]]
            (file, line) = places[first]
            (other_file, other_line) = places[scratch[examples[first]]]
            raise InputError(
                f"{file}, line {line} and {'' if other_file == file else other_file + ', '}line {other_line} both hold "
                f"{name!r} on example {self.example_names[examples[first]]!r}. Average them with --repeats mean, "
                "choose one with --rows, or name the example by two columns, as in --id A+B. If a column names the "
                "model, use --long."
            )
        if (note := f"{word or 'repeats'} of one example averaged") not in self.notes:
            self.notes.append(note)
        return self.averaged(name, examples, column)

    def averaged(self, name: str, examples: Ints, column: Column) -> tuple[Ints, Column]:
        values, is_present = column.results(), ~column.is_missing()
        if len(strays := np.flatnonzero(is_present & ~np.isfinite(values))):
            raise InputError(
                f"{name!r} has {column.text(strays[0])[:40]!r} on example {self.example_names[examples[strays[0]]]!r}, "
                "which cannot be averaged. Expected a number, or choose one try with --rows."
            )
        codes, distinct = pd.factorize(examples[is_present])
        means = np.bincount(codes, values[is_present]) / np.bincount(codes)
        averaged = Column.of_floats(name, 0, to_digits(means, np.abs(means)))
        averaged.averages_zero_one = bool(column.is_zero_one()[is_present].all())
        return distinct, averaged

    def _common(self, results: dict[str, tuple[Ints, Column]], every: list[str] | None) -> Bools:
        """The examples that every hypothesis has."""
        counts = np.zeros(len(self.example_names), int)
        is_listed = np.zeros(len(self.example_names), bool)
        for examples, _ in results.values():
            counts[examples] += 1
        chosen = {part.file for parts in self.parts.values() for part in parts}
        for file, examples in zip(self.files, self.examples):
            if file.hypotheses is None and file in chosen:
                is_listed[examples] = True
        is_common, is_listed = counts == len(results), is_listed | (counts > 0)
        absent: list[str] = []
        if every is not None:
            is_wanted = self._among(every, is_listed)
            is_common, is_listed = is_common & is_wanted, is_wanted
            absent = sorted(set(every) - set(self.example_names))
        n_examples = int(is_listed.sum()) + len(absent)
        n_common = int(is_common.sum())
        if empty := [name for name, (examples, _) in results.items() if not len(examples)]:
            finding = f"{self.name} has no result at all for {empty[0]!r}."
            raise Question(finding, "Leave it out with --ignore.", ["--ignore", empty[0]] if len(results) > 1 else [])
        if not n_common or (n_common < n_examples and not self.options.common):
            example = int(np.argmax(is_listed & ~is_common))
            name = next(
                (name for name, (examples, _) in results.items() if example not in examples), next(iter(results))
            )
            example_name = absent[0] if absent else self.example_names[example]
            finding = f"{self.name} has no result for {name!r} on example {example_name!r}."
            if counts.max() == 1 < len(results) and len(self.files) > 1:
                raise self._about_ids(finding)
            missing = {name: n_examples - int(is_listed[examples].sum()) for name, (examples, _) in results.items()}
            raise about_gaps(finding, missing, n_examples, n_common)
        if n_common < n_examples:
            self.notes.append(f"{counted(n_examples - n_common, 'example')} dropped for gaps")
        return is_common

    def _among(self, every: list[str], is_listed: Bools) -> Bools:
        wanted = set(every)
        is_wanted = np.array([name in wanted for name in self.example_names])
        if n_others := int((is_listed & ~is_wanted).sum()):
            others = f"{counted(n_others, 'example')} that --examples does not list"
            if not self.options.common or not is_wanted.any():
                raise InputError(
                    f"{self.name} has {others}, such as {self.example_names[np.argmax(is_listed & ~is_wanted)]!r}. "
                    "It may be the wrong list. To keep only the examples in it, pass --common."
                )
            self.notes.append(f"{others} dropped")
        return is_wanted

    def _about_ids(self, finding: str) -> Question:
        other_ids = self.files[0].other_ids
        return Question(
            f"{finding} No two hypotheses share an example, so the ids differ, or the tasks do.",
            "Name the right ids with --id" + (f": {listing(other_ids)} could be." if other_ids else "."),
            ["--id", other_ids[0]] if other_ids else [],
        )

    def _per_example(self, role: str) -> Column:
        """A label or a weight describes an example, so each of the example's rows must say the same."""
        examples = np.concatenate(self.examples)
        column = Column.concatenate([file.roles[role] for file in self.files])
        row_of = np.zeros(len(self.example_names), int)
        row_of[examples] = np.arange(len(examples))
        classes = column.classes[1]
        if len(rows := np.flatnonzero(classes != classes[row_of[examples]])):
            example = examples[rows[0]]
            raise InputError(
                f"{self.name}, {column.mention} is both {column.text(rows[0])!r} and {column.text(row_of[example])!r} "
                f"for example {self.example_names[example]!r}. Expected the same in all of the example's rows."
            )
        return column.select(row_of)


def _is_among(file: Entries, named: list[Entries]) -> bool:
    """A count of the rows serves as ids only beside the same numbers, which may be in another order."""
    if not named or file.ids is None or named[0].ids is None:
        return False
    return np.array_equal(np.sort(file.ids), np.sort(named[0].ids))


def _parts(file: Entries, model: str | None, examples: Ints) -> Iterator[tuple[str, Part]]:
    """Blank results are left out: they are gaps, unless another row fills them."""
    for column in file.results:
        rows = np.flatnonzero(~column.is_blank())
        if file.hypotheses is None:
            yield model or column.title, Part(file, rows, examples[rows], column.select(rows))
            continue
        names: dict[str, int] = {}
        numbers = file.hypotheses.numbered(names)[rows].astype(np.min_scalar_type(len(names)))  # for a radix sort
        ends = np.bincount(numbers, minlength=len(names)).cumsum()
        for name, its_rows in zip(names, np.split(rows[np.argsort(numbers, kind="stable")], ends[:-1])):
            yield name, Part(file, its_rows, examples[its_rows], column.select(its_rows))
