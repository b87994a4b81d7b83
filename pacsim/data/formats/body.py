"""The rows of a delimited file, through pandas's parser."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd

from pacsim.data import cells
from pacsim.data.column import Column
from pacsim.data.formats.layout import Hints, Row

_THREADS = 2
_PIECE_BYTES = 2**22
_LEAST_PIECE_ROWS = 20_000  # each column of a piece has a fixed cost
_JUDGED_ROWS = 50
_MANY_DECIMALS = 20


def parse_body(body: bytes, delimiter: str, head: list[Row], width: int, used: list[int], hints: Hints) -> list[Column]:
    """The `used` columns, unnamed. `head` holds the first rows. A ParserError counts lines from 2.

    Categories are the cheapest form for most columns; floats, for those of many different decimals.
    """
    judged = [row for row in head if len(row) == width][:_JUDGED_ROWS]
    kinds = {i: "float64" if _has_many_decimals({row[i] for row in judged}) else "category" for i in used}
    decimal = "," if delimiter == ";" and any("," in cell for row in head for cell in row) else "."

    def parse(size: int, kinds: dict[int, str]) -> list[Column]:
        pieces, parsed = list(_pieces(body, size)), []
        with ThreadPoolExecutor(_THREADS) as pool:  # the parser releases the GIL
            for columns in pool.map(lambda piece: _parse_piece(piece, delimiter, decimal, width, kinds), pieces):
                parsed.append(columns)
                hints.progress(len(parsed) / len(pieces))
        return [Column.concatenate(parts) for parts in zip(*parsed)]

    size = max(_PIECE_BYTES, _LEAST_PIECE_ROWS * sum(len(cell) + 1 for cell in head[0]))
    try:
        return parse(size, kinds)
    except pd.errors.ParserError:  # read whole, a fault gets its true line, and no cut falls inside quotes
        size = len(body)
    except ValueError:  # a stray cell among floats: as text, it can be shown in its place
        pass
    return parse(size, dict.fromkeys(used, "category"))


def _has_many_decimals(texts: set[str]) -> bool:
    return len(texts) > _MANY_DECIMALS and any(cells.number(text) % 1 > 0 for text in texts)


def _pieces(body: bytes, size: int) -> Iterator[memoryview]:
    """Whole lines. Pandas's own chunks cut a long row short at their edges."""
    start, has_quotes = 0, b'"' in body
    while start < len(body):
        end = body.find(b"\n", start + size) + 1 or len(body)
        quotes = body.count(b'"', start, end) if has_quotes else 0
        while quotes % 2 and end < len(body):
            later = body.find(b"\n", end) + 1 or len(body)
            quotes, end = quotes + body.count(b'"', end, later), later
        yield memoryview(body)[start:end]
        start = end


def _parse_piece(piece: memoryview, delimiter: str, decimal: str, width: int, kinds: dict[int, str]) -> list[Column]:
    # A row of our own goes first. It fixes the width, and its letters stop pandas reading the name 3.10 as 3.1.
    lead = delimiter.join("0" if kinds.get(i) == "float64" else "x" for i in range(width))
    frame = pd.read_csv(
        io.BytesIO(f"{lead}\n".encode() + piece),
        sep=r"\s+" if delimiter == " " else delimiter,
        header=None,
        dtype={i: kinds.get(i, "S1") for i in range(width)},  # `usecols` would let a long row pass
        keep_default_na=False,
        na_values={i: [""] for i, kind in kinds.items() if kind == "float64"},
        skip_blank_lines=False,
        skipinitialspace=True,
        decimal=decimal,
        low_memory=False,
    )
    columns = [Column.from_series(None, i + 1, series) for i, series in frame.items() if i in kinds]
    return [replace(column, codes=column.codes[1:]) for column in columns]
