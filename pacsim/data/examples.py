"""`--examples`: every example's id, for files that list only some."""

from pathlib import Path

import numpy as np

from pacsim.data import words
from pacsim.data.column import Column
from pacsim.data.files import read_side_table
from pacsim.data.formats.layout import Hints
from pacsim.data.ids import id_columns
from pacsim.data.table import Table
from pacsim.messages import InputError, counted, listing

_HEADINGS = (*sorted(words.EXAMPLES), "name", "problem")


def read_examples(path: Path, id_name: str | None) -> tuple[list[str], list[str]]:
    """The ids, with any repeats, and the file's digest."""
    names = (id_name, *id_name.split("+")) if id_name else ()
    table = read_side_table(path, Hints(names=(*names, *_HEADINGS), one_column=True))
    if len(table.columns) == 1:
        column = table.columns[0]
    elif id_name and (table.named(id_name) or all(map(table.named, id_name.split("+")))):
        column = table.find_names(id_name, "--id")
    elif (found := id_columns(table)) and found[0].name is not None:
        column = found[0]
    else:
        titles = listing(column.name or column.text(0) for column in table.columns)
        raise InputError(
            f"cannot tell which column of {table.name} ({titles}) holds the ids. Save that one alone, with quotes "
            "around any id that holds a comma."
        )
    number_of: dict[str, int] = {}
    numbers = column.select(~column.is_blank()).numbered_as_ids(number_of)
    ids = np.array(list(number_of), object)[numbers].tolist()
    if len(table.columns) == 1 and column.name and column.name not in names and any(map(str.isdigit, column.name)):
        ids.insert(0, column.name)  # as q1 above 2 and 3, which is no heading
    return ids, table.digests


def add_unlisted(table: Table, ids: Column, results: Column, examples: list[str], result: float) -> None:
    listed: dict[str, int] = {}
    ids.numbered_as_ids(listed)
    if unlisted := [name for name in examples if name not in listed]:
        table.add_rows(len(unlisted), {ids: unlisted, results: [float(result)] * len(unlisted)})
        table.notes.append(f"{table.name}: {counted(len(unlisted), 'example')} not listed, and counted as {result:g}")
