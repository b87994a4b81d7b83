"""A column, held as a vocabulary of distinct cells and a code for each row, so that each text is read once."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pacsim.arrays import Bools, Floats, Ints
from pacsim.data import cells, words

MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


@dataclass(eq=False)
class Vocabulary:
    """Columns that are cut from one column share its vocabulary."""

    cells: np.ndarray  # stripped texts, or floats with NaN for a blank
    comma_is_decimal: bool = False  # whether 1,234 is known not to be a thousand

    @property
    def is_floats(self) -> bool:
        return self.cells.dtype != object

    def texts(self, codes: Ints | slice = slice(None)) -> list[str]:
        found = self.cells[codes].tolist()
        if not self.is_floats:
            return found
        return ["" if x != x else str(int(x)) if x.is_integer() else repr(x) for x in found]

    @cached_property
    def numbers(self) -> Floats:
        if self.is_floats:
            return self.cells
        numbers = cells.numbers(self.cells.tolist())
        commas = {i: text for i, text in enumerate(self.cells.tolist()) if "," in text}
        if not commas:
            return numbers
        grouped = {i: text for i, text in commas.items() if _THOUSANDS.fullmatch(text)}
        decimals = [text for i, text in commas.items() if not np.isnan(numbers[i])]
        may_be_thousands = not self.comma_is_decimal and all(map(MAYBE_THOUSANDS.fullmatch, decimals))
        if may_be_thousands and not all(map(MAYBE_THOUSANDS.fullmatch, grouped.values())):  # as beside 1,234,567
            numbers[list(grouped)] = [float(text.replace(",", "")) for text in grouped.values()]
        elif decimals and (may_be_thousands or any("." in text for text in self.cells[~np.isnan(numbers)])):
            numbers[list(commas)] = np.nan
        return numbers

    @cached_property
    def values(self) -> Floats:
        return self._with_words(self.numbers, words.TRUTH)

    @cached_property
    def results(self) -> Floats:
        return self._with_words(self.values, words.VERDICTS)

    def _with_words(self, numbers: Floats, meanings: dict[str, float]) -> Floats:
        if self.is_floats or not (is_word := np.isnan(numbers)).any():
            return numbers
        found = numbers.copy()
        found[is_word] = [meanings.get(text.casefold(), np.nan) for text in self.cells[is_word]]
        return found

    @cached_property
    def is_blank(self) -> Bools:
        return np.isnan(self.cells) if self.is_floats else self.cells == ""

    @cached_property
    def is_missing(self) -> Bools:
        return (
            self.is_blank
            if self.is_floats
            else np.array([text.casefold() in words.MISSING for text in self.cells.tolist()])
        )


@dataclass(eq=False)
class Column:
    name: str | None  # None in a table without a header
    position: int  # from 1
    vocabulary: Vocabulary
    codes: Ints
    source: str = ""  # the file that it came from, if that is not the table's
    is_nominal: bool = False  # whether its numbers only name classes
    is_literal: bool = False  # whether each spelling is a class of its own
    averages_zero_one: bool = False  # whether its cells are means of results that were all 0 or 1

    @classmethod
    def of_floats(cls, name: str | None, position: int, floats: Floats) -> Column:
        return cls(name, position, Vocabulary(floats), np.arange(len(floats), dtype=np.int32))

    @classmethod
    def from_series(cls, name: str | None, position: int, series: pd.Series) -> Column:
        if series.dtype == np.float64:
            return cls.of_floats(name, position, series.to_numpy())
        if isinstance(series.dtype, pd.CategoricalDtype):
            codes, distinct = series.array.codes, series.array.categories
        elif series.dtype == object:
            return cls.from_list(name, position, series.to_numpy(object, na_value=None, copy=True).tolist())
        else:
            codes, distinct = pd.factorize(series)
        # A missing cell has code -1, and so reads as the blank at the end.
        texts = [str(value).strip() for value in distinct.to_numpy()] + [""]
        return cls(name, position, Vocabulary(np.array(texts, object)), codes)

    @classmethod
    def from_list(cls, name: str | None, position: int, values: list[Any]) -> Column:
        """From Python's values, as JSON gives them. None is blank."""
        kinds = set(map(type, values))
        if kinds <= {float, type(None)}:
            return cls.of_floats(name, position, np.array(values, float))
        if len(kinds & {int, float, bool}) > 1:  # as keys, 1, 1.0 and True would be one
            values = [str(value) if type(value) in (int, bool) else value for value in values]
        try:
            code_of = dict.fromkeys(values, 0)
        except TypeError:  # lists or mappings
            values = list(map(_scalar, values))
            code_of = dict.fromkeys(values, 0)
        codes = np.arange(len(values), dtype=np.int32)
        if len(code_of) < len(values):
            code_of.update(zip(code_of, range(len(code_of))))
            codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
        if kinds <= {str, int}:
            texts = list(map(str.strip, map(str, code_of)))
        else:
            texts = ["" if value is None or value != value else str(value).strip() for value in code_of]
        return cls(name, position, Vocabulary(np.array(texts, object)), codes)

    @classmethod
    def combined(cls, columns: Sequence[Column]) -> Column:
        """The names that several columns make together, joined by plus signs. Blank where any is."""
        if len(columns) == 1:
            return columns[0]
        codes, parts = np.zeros(columns[0].n_rows, np.int64), []
        for column in columns:
            number_of: dict[str, int] = {}
            numbers = column.numbered_as_ids(number_of)
            codes = pd.factorize(codes * len(number_of) + numbers)[0]
            parts.append((np.array(list(number_of), object), numbers))
        rows = np.unique(codes, return_index=True)[1]
        names = list(zip(*(texts[part_codes[rows]] for texts, part_codes in parts)))
        join = "+".join if len(set(map("+".join, names))) == len(names) else json.dumps
        texts = np.array([join(name) if all(name) else "" for name in names], object)
        return cls("+".join(column.title for column in columns), 0, Vocabulary(texts), codes)

    @classmethod
    def concatenate(cls, columns: Sequence[Column]) -> Column:
        whole = cls._concatenated(columns)
        if any(column.averages_zero_one for column in columns):
            whole.averages_zero_one = all(column.is_zero_one().all() for column in columns)
        return whole

    @classmethod
    def _concatenated(cls, columns: Sequence[Column]) -> Column:
        first = columns[0]
        if all(column.vocabulary is first.vocabulary for column in columns):
            return replace(first, codes=np.concatenate([column.codes for column in columns]))
        if any(len(column.vocabulary.cells) > 2 * column.n_rows for column in columns):
            columns = [column._compacted() for column in columns]
        if all(column.vocabulary.is_floats for column in columns):
            return cls.of_floats(first.name, first.position, np.concatenate([column.numbers() for column in columns]))
        code_of: dict[str, int] = {}
        codes = np.concatenate([_numbered(column.vocabulary.texts(), code_of)[column.codes] for column in columns])
        codes = codes.astype(np.min_scalar_type(len(code_of)))
        comma_is_decimal = all(column.vocabulary.comma_is_decimal for column in columns)
        return cls(first.name, first.position, Vocabulary(np.array(list(code_of), object), comma_is_decimal), codes)

    def _compacted(self) -> Column:
        """With a vocabulary of its own, which has only its cells."""
        codes, used = pd.factorize(self.codes)
        return replace(self, vocabulary=replace(self.vocabulary, cells=self.vocabulary.cells[used]), codes=codes)

    def select(self, rows: Ints | Bools) -> Column:
        return replace(self, codes=self.codes[rows])

    def keep(self, rows: Ints | Bools) -> None:
        """Like `select`, in place, so that the column keeps its role."""
        self._change(self.vocabulary, self.codes[rows])

    def become(self, floats: Floats) -> None:
        self._change(Vocabulary(floats), np.arange(len(floats)))

    def extend(self, values: list[Any]) -> None:
        whole = Column.concatenate([self, Column.from_list(None, 0, values)])
        self._change(whole.vocabulary, whole.codes)

    def _change(self, vocabulary: Vocabulary, codes: Ints) -> None:
        self.vocabulary, self.codes = vocabulary, codes
        for outdated in "classes", "keys", "n_texts":
            vars(self).pop(outdated, None)

    @property
    def n_rows(self) -> int:
        return len(self.codes)

    @property
    def title(self) -> str:
        return self.name or f"column {self.position}"

    @property
    def mention(self) -> str:
        return f"column {self.name!r}" if self.name else self.title

    @property
    def reference(self) -> str:
        """How an option can name it, without quotes."""
        return self.name if self.name and re.fullmatch(r"[\w.@/-]+", self.name) else str(self.position)

    def text(self, row: int) -> str:
        return self.vocabulary.texts(self.codes[[row]])[0]

    def texts(self) -> list[str]:
        return self.vocabulary.texts(self.codes)

    def fingerprints(self) -> Ints:
        """For comparing texts without keeping them. They differ from process to process."""
        texts = self.vocabulary.texts()
        return np.fromiter(map(hash, texts), np.int64, len(texts))[self.codes]

    def numbers(self) -> Floats:
        """NaN where a cell is not a number, or its comma is ambiguous."""
        return self.vocabulary.numbers[self.codes]

    def values(self) -> Floats:
        """Like `numbers`, with true as 1 and false as 0."""
        return self.vocabulary.values[self.codes]

    def results(self) -> Floats:
        """Like `values`, with pass as 1 and fail as 0."""
        return self.vocabulary.results[self.codes]

    def is_zero_one(self) -> Bools:
        """Or a mean of such results."""
        values = self.results()
        return (values == 0) | (values == 1) | self.averages_zero_one

    def has_verdicts(self) -> bool:
        is_verdict = np.isnan(self.vocabulary.values) & ~np.isnan(self.vocabulary.results)
        return bool(is_verdict.any() and is_verdict[self.codes].any())

    def is_blank(self) -> Bools:
        return self.vocabulary.is_blank.take(self.codes)

    def is_missing(self) -> Bools:
        """Blank, or a marker such as NA."""
        return self.vocabulary.is_missing[self.codes]

    def _distinct(self) -> tuple[list[str], Ints]:
        """The texts that rows have, in order of appearance, and each row's. A text may be listed twice."""
        if self.vocabulary.is_floats:
            codes, floats = pd.factorize(self.numbers(), use_na_sentinel=False)
            return Vocabulary(floats).texts(), codes
        codes, used = pd.factorize(self.codes)
        return self.vocabulary.texts(used), codes

    def numbered(self, number_of: dict[str, int]) -> Ints:
        """Each row's text as a number from `number_of`, to which new texts are added. Names are matched like this."""
        texts, codes = self._distinct()
        return _numbered(texts, number_of)[codes]

    def numbered_as_ids(self, number_of: dict[str, int]) -> Ints:
        """Like `numbered`, and 101.0 is 101: pandas writes whole numbers so once a column has had a gap."""
        texts, codes = self._distinct()
        texts = [text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text for text in texts]
        return _numbered(texts, number_of)[codes]

    @cached_property
    def classes(self) -> tuple[list[str], Ints]:
        """The distinct classes in order of appearance, as `cells.class_key` spells them, and each row's."""
        texts, codes = self._distinct()
        number_of: dict[str, int] = {}
        numbers = _numbered(texts if self.is_literal else list(map(cells.class_key, texts)), number_of)
        return list(number_of), numbers.astype(np.min_scalar_type(len(number_of)))[codes]

    def key_of(self, text: str) -> str:
        """How `keys` would spell it."""
        return text.strip() if self.is_literal else cells.label_key(text)

    @cached_property
    def keys(self) -> list[str]:
        """The classes, with true as 1 and false as 0."""
        return list(map(self.key_of, self.classes[0]))

    @cached_property
    def n_texts(self) -> int:
        return len(set(self._distinct()[0]))

    @property
    def never_repeats(self) -> bool:
        return self.n_texts == self.n_rows

    def counts_rows(self) -> bool:
        """Whether it runs 0, 1, 2, ... or the like, as an index does."""
        numbers = self.numbers()
        return len(numbers) > 2 and numbers[0].is_integer() and bool((np.diff(numbers) == 1).all())


def _numbered(texts: list[str], number_of: dict[str, int]) -> Ints:
    return np.array([number_of.setdefault(text, len(number_of)) for text in texts], np.int32)


def _scalar(value: Any) -> Any:
    """A list of one stands for its member. Any other list or mapping is just text."""
    if isinstance(value, list | np.ndarray) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, skipkeys=True)
    return str(value) if isinstance(value, set | np.ndarray) else value
