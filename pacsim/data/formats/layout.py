"""Where a grid of cells begins, and whether its first row is a header. Judged from the first rows."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pacsim.data import cells, words
from pacsim.data.table import NoRows
from pacsim.messages import InputError, counted, listing
from pacsim.options.data import Expects

HEAD_ROWS = 1000
_VOTING_COLUMNS = 300
_ENOUGH_ROWS = 3  # to tell what is usual in a column
_FAR = 3  # times the range of a column
_PLAIN_VOTES = 3  # names over numbers, from which a row is plainly a header
_ANY_RESULTS = Expects("numbers")

Row = list[str]


class AmbiguousHeader(InputError):
    """The first row could be either names or data."""


@dataclass(frozen=True)
class Hints:
    """What the options say about a file."""

    header: bool | None = None
    names: tuple[str, ...] = ()  # columns that were asked for
    expects: Expects = _ANY_RESULTS
    zero_one: bool = False  # its results are all 0 or 1
    one_column: bool = False  # it is likely a list, whose cells may hold spaces
    transpose: bool = False
    required: tuple[str, ...] = ()  # those of them that the file must have
    only: tuple[str, ...] = ()  # if the file has all of these, no columns but they and `names` are needed
    records: str | None = None
    values: tuple[str, ...] = ()  # what --value names
    examples: Sequence[str] = ()  # what --examples lists
    keeps_tries: bool = False  # whether a log's several tries of an example are wanted as they are
    # From a glob to the name and content of a file that fits it, in the same folder.
    beside: Callable[[str], tuple[str, bytes] | None] = lambda pattern: None
    progress: Callable[[float], None] = lambda fraction: None


class Layout(NamedTuple):
    names: Row | None
    first_row: int  # the first row of data
    width: int
    notes: list[str]


def most_common(counts: Sequence[int]) -> int:
    return Counter(reversed(counts)).most_common(1)[0][0]  # a tie goes to the later rows


def _length(row: Row) -> int:
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell), 0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def first_full_row(rows: list[Row]) -> int:
    """The first that is shaped like most rows, which a title is not."""
    raw, length, filled = (most_common([measure(row) for row in rows]) for measure in (len, _length, _filled))
    for i, row in enumerate(rows):
        n_filled = _filled(row) if row[0] else _filled(row) + 1  # a header leaves the cell above an index blank
        if (len(row) == raw or _length(row) == length) and n_filled > filled / 2:
            return i
    return 0


def find_layout(name: str, head: list[Row], hints: Hints) -> Layout:
    at = [i for i, row in enumerate(head) if any(row)]
    rows = [head[i] for i in at]
    if not rows:
        raise NoRows(f"{name} is empty.")
    raw, length = (most_common([measure(row) for row in rows]) for measure in (len, _length))
    top = first_full_row(rows)
    while top + 2 < len(rows) and _is_plainly_header(rows[top + 1], rows[top + 2 :]):
        top += 1  # a title as wide as the table
    names: Row | None = None
    if top and _heads_row_names(rows[top - 1], rows[top:], hints):
        names, titles = ["", *rows[top - 1]], top - 1
    elif _has_header(name, rows[top], rows[top + 1 :], hints):
        names = [rows[top][0].removeprefix("# "), *rows[top][1:]]
        titles = top
        top = top + 1
    else:
        # A ragged first row is data with a fault, which is reported below or by its cell; it is no title.
        while top and _votes(rows[top - 1], rows[top:]).favour_data:
            top -= 1
        titles = top
        if top and (hints.header is None and _filled(rows[top - 1]) > 1) and _is_near_header(rows[top - 1], raw):
            raise InputError(
                f"{name}, line {at[top - 1] + 1} has {_length(rows[top - 1])} cells, but the rows below have "
                f"{length}. If it is the header, mend it; if it is a title, pass --no-header."
            )
    if top == len(rows):
        raise NoRows(f"{name} has a header but no rows of data.")
    width = max(raw, len(names or ()))
    for i, row in zip(at[top:], rows[top:]):
        if _length(row) > width:
            raise InputError(f"{name}, line {i + 1} has {_length(row)} cells, but the table has {width} columns.")
    notes = [f"{counted(titles, 'title line')} skipped"] if titles else []
    if names is None:
        notes.append("no header")
    width = max(width, *map(len, rows[top:]))
    return Layout(names and names + [""] * (width - len(names)), at[top], width, notes)


def _is_near_header(row: Row, width: int) -> bool:
    return abs(_length(row) - width) <= 1 and not any(" " in cell for cell in row) and row[0][:1] != "#"


class _Votes(NamedTuple):
    header: int  # columns whose first cell is unlike the cells below
    data: int  # columns whose first cell is like them
    text_over_numbers: int  # the header votes that a rare category cannot explain

    @property
    def favour_data(self) -> bool:
        return self.data > self.header and not self.text_over_numbers


def _votes(first: Row, body: list[Row]) -> _Votes:
    header = data = text_over_numbers = 0
    for i, cell in enumerate(first[:_VOTING_COLUMNS]):
        below = Counter(row[i].casefold() for row in body if i < len(row))
        present = sum(count for text, count in below.items() if text not in words.MISSING)
        numeric = sum(count for text, count in below.items() if cells.is_value(text))
        if cell.casefold() in words.MISSING or not present:
            data += bool(cell) and below[cell.casefold()] > 0
            continue
        is_mostly_numbers = 2 * numeric > present
        mostly_repeats = 2 * len(below) <= present
        strays = 1 if is_mostly_numbers and not cells.is_value(cell) else 0  # a name may turn up once more
        if below[cell.casefold()] > strays:
            data += 1
        elif is_mostly_numbers:
            is_like = cells.is_value(cell) and (not cell.isalpha() or any(map(str.isalpha, below)))
            data += is_like
            header += not is_like
            text_over_numbers += not is_like
        elif mostly_repeats or words.names_an_id(cell):
            header += 1
    return _Votes(header, data, text_over_numbers)


def _is_plainly_header(row: Row, body: list[Row]) -> bool:
    votes = _votes(row, body)
    return votes.text_over_numbers >= _PLAIN_VOTES and not votes.data and len(set(row)) >= _filled(row)


def _heads_row_names(row: Row, body: list[Row], hints: Hints) -> bool:
    """R's write.table leaves the column of row names out of the header."""
    if hints.header is False or len(row) != len(body[0]) - 1 or not all(row):
        return False
    return _is_index(body) and _votes(body[0], body[1:]).favour_data and not _votes(["", *row], body).favour_data


def _counts_columns(row: Row) -> bool:
    """Whether it runs 0, 1, 2, ... or 1, 2, 3, ..., as unnamed columns are saved; an index may come first."""
    texts = row[: _length(row)] if cells.is_value(row[0]) else row[1 : _length(row)]
    return any(texts and texts == [str(start + i) for i in range(len(texts))] for start in (0, 1))


def _has_header(name: str, first: Row, body: list[Row], hints: Hints) -> bool:
    if hints.header is not None:
        return hints.header
    if {cell.casefold() for cell in first} & {text.casefold() for text in hints.names if not text.isdigit()}:
        return True
    if any(map(words.PROVIDER_AND_PROMPT.fullmatch, first)) and any(map(_has_verdict, body)):
        return True
    if not body:
        values = list(filter(cells.is_value, first))
        return all(len(cell) == 1 and cell.isalpha() for cell in values) and 2 * len(values) < len(first)  # as n or y
    votes = _votes(first, body)
    if words.names_an_id(first[0]) and not votes.data:
        return True
    if _counts_columns(first):
        is_index = words.names_an_id(first[0]) and _is_index(body)
        is_new = first[_length(first) - 1] not in {cells.class_key(cell) for row in body for cell in row}
        has_fractions = any(cells.number(cell) % 1 > 0 for row in body for cell in row)
        is_long = _length(first) > 2
        if is_index or (is_long and (hints.zero_one or is_new or has_fractions)):
            return True
        is_ambiguous = cells.is_value(first[0]) and (is_long or first[0] == "0") and _length(first) > 1
        if not is_ambiguous and not votes.header and votes.data:
            return False
    elif votes.header > votes.data or (first[0] and words.names_an_id(first[0]) and votes.header):
        return True
    elif votes.favour_data and (first[0] or not _is_index(body)):
        is_odd = _has_odd_name(first, body), _has_odd_numbers(first, body)
        if all(is_odd) or not any(is_odd):
            return all(is_odd)
    raise AmbiguousHeader(
        f"cannot tell whether the first row of {name} ({listing(first)}) is a header or data. "
        "Say which with --header or --no-header."
    )


def _has_verdict(row: Row) -> bool:
    return any(cell.lstrip("[")[:4].upper() in ("PASS", "FAIL") for cell in row)


def _is_index(body: list[Row]) -> bool:
    return len({row[0] for row in body}) == len(body)


def _has_odd_name(first: Row, body: list[Row]) -> bool:
    """A word above ids that all have a number in them, as `prompt` above q1, q2, ..."""

    def has_digit(text: str) -> bool:
        return any(map(str.isdigit, text))

    is_numbered = all(has_digit(row[0]) and not cells.is_value(row[0]) for row in body)
    return len(body) >= _ENOUGH_ROWS and is_numbered and not has_digit(first[0])


def _has_odd_numbers(first: Row, body: list[Row]) -> bool:
    """Different numbers that are all unlike the numbers below, as the steps of checkpoints above their losses."""
    tops = {i: top for i, cell in enumerate(first[:_VOTING_COLUMNS]) if not math.isnan(top := cells.number(cell))}
    if len(body) < _ENOUGH_ROWS or not 1 < len(set(tops.values())) == len(tops):
        return False
    for i, top in tops.items():
        below = [x for row in body if i < len(row) and not math.isnan(x := cells.number(row[i]))] or [top]
        low, high = min(below), max(below)
        is_far = max(low - top, top - high) > _FAR * (high - low)
        is_alone_whole = top % 1 == 0 and top > high and all(x % 1 for x in below)
        if not (is_far or is_alone_whole):
            return False
    return True
