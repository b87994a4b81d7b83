"""A table that has been read, and from which columns are taken for their roles."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.data import cells
from pacsim.data.column import Column
from pacsim.data.origin import Direction, Figure, Origin
from pacsim.messages import InputError, counted, listing, unknown

_SHOWN_LETTERS = 40


class NoRows(InputError):
    """A file without results. Only a race can start from one."""


class Provenance(NamedTuple):
    """What a table's results are of, as far as their source says."""

    files: tuple[str, ...] = ()  # from the folder that holds them all
    tasks: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    has_splits: bool = False  # whether the rows are cross-validation splits


@dataclass(eq=False)
class Table:
    name: str
    columns: list[Column]
    lines: Ints  # where each row stands in the file, from 1
    notes: list[str] = field(default_factory=list)  # on how it was read
    origin: Origin | None = None
    figures: list[Figure] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)  # of the files that were read for it
    roles: dict[str, Column] = field(default_factory=dict)  # by the name of the option: id, label, weight, ...
    taken: set[Column] = field(default_factory=set)  # all that are no hypothesis or feature
    kept: set[Column] = field(default_factory=set)  # those that the user says are
    aside: list[Column] = field(default_factory=list)  # those that were judged to be ids or remarks
    confirmed: tuple[str, ...] = ()  # the names that --keep gave
    measures: list[str] = field(default_factory=list)  # what the results are called, where the columns are not
    provenance: Provenance = field(default_factory=Provenance)
    directions: list[Direction] = field(default_factory=list)  # as its files say
    has_ids: bool = True  # false where files were joined by order
    is_joined: bool = False  # then rows are known by their id, and not by their line

    @classmethod
    def from_columns(cls, name: str, columns: list[Column], first_line: int = 1) -> Table:
        """Without its empty rows, its copies of the header, and its empty columns that have no name."""
        columns = [column for column in columns if column.name or not column.is_blank().all()]
        is_empty = np.ones(columns[0].n_rows if columns else 0, bool)
        for column in columns:
            if is_empty.any():
                is_empty &= column.is_blank()
        table = cls(name, columns, first_line + np.arange(len(is_empty)))
        is_header = _repeats_header(columns, len(is_empty))
        if is_header.any():
            table.notes.append(f"{counted(int(is_header.sum()), 'copy', 'copies')} of the header skipped")
        table.keep_rows(~is_empty & ~is_header)
        return table

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet."""
        return [column for column in self.columns if column not in self.taken]

    def is_sure(self, column: Column) -> bool:
        """Whether it is known to be a hypothesis, as each model of a long table is."""
        return bool(self.measures) or column in self.kept

    def keep_rows(self, is_kept: Bools) -> None:
        if not is_kept.any():
            raise NoRows(f"{self.name} has no rows of data.")
        if not is_kept.all():
            self.lines = self.lines[is_kept]
            for column in {*self.columns, *self.roles.values()}:
                column.keep(is_kept)

    def add_rows(self, count: int, filled: Mapping[Column, list[Any]]) -> None:
        """Blank in all but the `filled` columns."""
        self.lines = np.r_[self.lines, self.lines[-1] + 1 + np.arange(count)]
        for column in {*self.columns, *self.roles.values(), *filled}:
            column.extend(filled.get(column, [None] * count))

    @cached_property
    def _index(self) -> dict[tuple[int, str], list[Column]]:
        """By name, by name in any letter case, and by position."""
        index = defaultdict(list)
        for column in self.columns:
            if column.name is not None:
                index[0, column.name].append(column)
                index[1, column.name.casefold()].append(column)
            index[2, str(column.position)].append(column)
        return dict(index)

    def named(self, reference: str) -> list[Column]:
        text, index = reference.strip(), self._index
        return index.get((0, text)) or index.get((1, text.casefold())) or index.get((2, text), [])

    def find(self, reference: str, flag: str) -> Column:
        """By name, in any letter case, or else by position from 1."""
        found = self.named(reference)
        if not found:
            valid = [column.name or str(column.position) for column in self.columns]
            raise unknown(f"column of {self.name} for {flag},", reference, valid)
        if len(found) > 1:
            positions = listing(column.position for column in found)
            raise InputError(f"{self.name} has several columns named {reference!r}: give {flag} one of {positions}.")
        return found[0]

    def find_names(self, reference: str, flag: str) -> Column:
        """Like `find`, and A+B stands for two columns together."""
        parts = [reference] if self.named(reference) else reference.split("+")
        columns = [self.find(part, flag) for part in parts]
        self.taken.update(columns)
        return Column.combined(columns)

    def split(self, references: Iterable[str]) -> list[str]:
        """Each reference may be a comma-separated list, unless a column has that very name."""
        return [part for text in references for part in ([text] if self.named(text) else text.split(","))]

    def matching(self, pattern: str) -> list[Column]:
        """The columns of that name, or else those that a glob such as `gpt*` fits."""
        glob = pattern.strip().casefold()
        return self.named(pattern) or [column for column in self.columns if fnmatchcase(column.title.casefold(), glob)]

    def give_role(self, role: str, column: Column) -> None:
        self.roles[role] = column
        self.taken.add(column)

    def place(self, row: int) -> str:
        if self.is_joined:
            return f"example {self.roles['id'].text(row)!r}"
        line = self.lines[row]
        return f"row {row + 1}" if line == row + 1 else f"row {row + 1} (line {line})"

    def require(self, column: Column, valid: Bools, expected: str) -> None:
        """Stop at the column's first cell that is not valid, naming its place."""
        if not valid.all():
            raise InputError(f"{self.fault(column, int(np.argmin(valid)))}. Expected {expected}.")

    def fault(self, column: Column, row: int) -> str:
        """Where a cell is, and what it holds."""
        text = column.text(row)
        found = f"holds {text[:_SHOWN_LETTERS]!r}" if text else "is blank"
        if np.isnan(column.numbers()[row]) and not np.isnan(cells.number(text)):
            found += ", where the comma may mark decimals or thousands"
        return f"{column.source or self.name}, {self.place(row)}, {column.mention} {found}"

    def weights(self, column: Column) -> Floats:
        weights = column.numbers()
        self.require(column, np.isfinite(weights) & (weights >= 0), "a weight: a number, at least 0")
        return weights


def _repeats_header(columns: list[Column], n_rows: int) -> Bools:
    """As where files were put end to end. A header of one name, or of numbers alone, could be a row of data."""
    named = [column for column in columns if column.name]
    is_header = np.full(n_rows, len(named) > 1 and not all(cells.is_value(column.title) for column in named))
    for column in named:
        if column.vocabulary.is_floats or not is_header.any():
            return np.zeros(n_rows, bool)
        is_header &= (column.vocabulary.cells == column.name)[column.codes]
    return is_header
