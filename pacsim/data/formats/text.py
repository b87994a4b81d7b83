"""Delimited text: CSV, TSV, and columns separated by spaces."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import islice, zip_longest

import pandas as pd
lazy from bs4.dammit import UnicodeDammit

from pacsim.data.column import Column
from pacsim.data.formats.body import parse_body
from pacsim.data.formats.grid import from_grid
from pacsim.data.formats.layout import HEAD_ROWS, Hints, Layout, Row, find_layout, most_common
from pacsim.data.formats.limits import MAX_CELLS, check_cells
from pacsim.data.table import Table
from pacsim.messages import InputError

_DELIMITERS = "\t;|, "  # in order of preference: a file of semicolons may be full of decimal commas
# In a table this wide and this short, what pandas spends on each column outweighs its speed.
_WIDE = 1000
_FEW_ROWS = 500
_HEAD_BYTES = 2**19
_LEAST_HEAD_LINES = 30
_DELIMITER_LINES = 200
_OTHER_THAN_SPACES = re.compile(r"[;|]|(?<!\d),|,(?!\d)")
_LONGEST_CELL = 2**30  # a cell may hold a whole prompt


def decode(name: str, raw: bytes) -> str:
    # Latin-1 takes any bytes, so no detector that happens to be installed is ever asked.
    text = UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{name} is not text that pacsim can read. Save it as CSV in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parse_head(lines: Iterable[bytes], delimiter: str, most: int | None = HEAD_ROWS) -> tuple[list[Row], list[int]]:
    """The rows, and the number of lines before each."""
    texts = (line.decode().replace("\t", " ").strip() if delimiter == " " else line.decode() for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows, starts = [], [0]
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        for row in islice(reader, most):
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num)
    finally:
        csv.field_size_limit(usual_limit)  # it is the whole process's
    return rows, starts


def _choose_delimiter(lines: list[bytes], hints: Hints) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def shape(delimiter: str) -> tuple[float, int]:
        """The share of rows that have the usual width, and that width."""
        widths = [len(row) for row in _parse_head(lines, delimiter)[0] if any(row)] or [1]
        width = most_common(widths)
        return widths.count(width) / len(widths) if width > 1 else 0, width

    shapes = {delimiter: shape(delimiter) for delimiter in _DELIMITERS}
    last = next((line.decode().strip() for line in reversed(lines) if line.strip()), "")
    has_others = _OTHER_THAN_SPACES.search(re.sub(r'"[^"]*"', "", last))
    mixes_tabs = "\t" in last and not (shapes[" "][0] == 1 and shapes[" "][1] > shapes["\t"][1])
    if hints.one_column or has_others or mixes_tabs:
        del shapes[" "]
    return max(shapes, key=lambda delimiter: shapes[delimiter][0])


def read_delimited(name: str, raw: bytes, hints: Hints) -> Table:
    encoded = decode(name, raw).encode()
    stream = io.BytesIO(encoded)
    lines = list(islice(stream, _LEAST_HEAD_LINES)) + stream.readlines(_HEAD_BYTES)
    delimiter = _choose_delimiter(lines[:_DELIMITER_LINES], hints)
    if hints.transpose:
        return from_grid(name, _parse_head([*lines, *stream], delimiter, None)[0], hints)
    head, starts = _parse_head(lines, delimiter)
    layout = find_layout(name, head, hints)
    skipped = starts[layout.first_row]
    stream.seek(sum(map(len, lines[:skipped])))
    if layout.width > _WIDE and encoded.count(b"\n") < _FEW_ROWS:
        columns = _few_rows(name, _parse_head(stream, delimiter, None)[0], layout.width, skipped)
    else:
        used = _used_columns(layout, hints) if delimiter != " " else list(range(layout.width))
        if len(encoded) * layout.width > MAX_CELLS:  # short rows are padded
            check_cells(name, encoded.count(b"\n"), layout.width, MAX_CELLS)
        try:
            columns = parse_body(stream.read(), delimiter, head[layout.first_row :], layout.width, used, hints)
        except pd.errors.ParserError as error:
            cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) - 1 + skipped), str(error).split("error: ")[-1])
            raise InputError(f"{name} is not a regular table: {cause.strip()}. Mend that row.") from None
    for column in columns:
        column.name = layout.names[column.position - 1] if layout.names else None
        column.vocabulary.comma_is_decimal = delimiter == ";"
    table = Table.from_columns(name, columns, skipped + 1)
    table.notes[:0] = layout.notes
    if delimiter == " ":
        for column in table.columns:  # a gap would have shifted the cells after it
            table.require(column, ~column.is_blank(), "as many cells as in the other rows")
    return table


def _few_rows(name: str, rows: list[Row], width: int, skipped: int) -> list[Column]:
    for line, row in enumerate(rows, skipped + 1):
        if any(row[width:]):
            raise InputError(f"{name}, line {line} has {len(row)} cells, but the table has {width} columns.")
    columns = islice(zip_longest(*rows, [""] * width, fillvalue=""), width)
    return [Column.from_list(None, i + 1, list(texts)) for i, texts in enumerate(columns)]


def _used_columns(layout: Layout, hints: Hints) -> list[int]:
    names = [name.casefold() for name in layout.names or ()]
    only, asked = ({name.casefold() for name in group} for group in (hints.only, hints.names))
    if not only or not only <= set(names) or any(map(str.isdigit, asked)):
        return list(range(layout.width))
    return [i for i, name in enumerate(names) if name in only or name in asked]
