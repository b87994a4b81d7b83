"""A table from a whole grid of texts: a sheet of a workbook, or a file that has to be transposed."""

from dataclasses import replace
from itertools import zip_longest

from pacsim.data import cells, words
from pacsim.data.column import Column
from pacsim.data.formats.layout import HEAD_ROWS, Hints, Row, find_layout, first_full_row
from pacsim.data.formats.limits import check_cells
from pacsim.data.table import NoRows, Table


def from_grid(name: str, rows: list[Row], hints: Hints) -> Table:
    check_cells(name, len(rows), max(map(len, rows), default=0))
    if hints.transpose:
        return _transposed(name, [row for row in rows if any(row)], hints)
    layout = find_layout(name, rows[:HEAD_ROWS], hints)
    names = layout.names or []
    columns = [
        Column.from_list((names[i] if i < len(names) else "") if names else None, i + 1, list(texts))
        for i, texts in enumerate(zip_longest(*rows[layout.first_row :], fillvalue=""))
    ]
    table = Table.from_columns(name, columns, layout.first_row + 1)
    table.notes[:0] = layout.notes
    return table


def _transposed(name: str, rows: list[Row], hints: Hints) -> Table:
    """The file's header becomes a column of ids, and its column of names becomes the header."""
    if not rows:
        raise NoRows(f"{name} is empty.")
    titles = first_full_row(rows)
    while titles and sum(map(cells.is_value, rows[titles - 1])) > 1:  # a ragged row of results is no title
        titles -= 1
    rows = rows[titles + bool(hints.header) :]
    if not rows:
        raise NoRows(f"{name} has a header but no rows of data.")
    flipped = [list(row) for row in zip_longest(*rows, fillvalue="")]
    if words.whole(flipped[0][0]) in words.MODELS:  # it headed the names, and would now head the ids
        flipped[0][0] = "id"
    has_names = None if hints.header is None else not all(map(cells.is_value, flipped[0]))
    if has_names is False and len(rows) > 2 and flipped[0] == list(map(str, range(len(rows)))):
        has_names = True
    table = from_grid(f"{name} (transposed)", flipped, replace(hints, transpose=False, header=has_names))
    table.notes = ["transposed"]
    return table


def turned(table: Table, hints: Hints) -> Table:
    """For `--transpose` on a format whose columns have names of their own."""
    texts = [column.vocabulary.texts(column.codes) for column in table.columns]
    rows = [[column.name or "" for column in table.columns], *map(list, zip(*texts))]
    return from_grid(table.name, rows, replace(hints, header=True))
