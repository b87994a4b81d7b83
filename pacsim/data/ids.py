"""Finding the column that names a table's examples."""

import numpy as np

from pacsim.data import cells, words
from pacsim.data.column import Column
from pacsim.data.table import Table

_MOST_TRIES = 10  # of one example. A number that repeats more often is likelier to name a group


def is_named_id(column: Column) -> bool:
    """A name alone is not enough: a model called `id` still has repeating 0/1 results."""
    if column.name is None or not words.names_an_id(column.name):
        return False
    if column.never_repeats:
        return not cells.is_fraction(column.numbers()).any()
    return column.name.casefold() in ("id", "idx", "index") and column.n_texts > max(2, column.n_rows / 10)


def is_text_id(column: Column) -> bool:
    """Texts that never repeat, and that were not meant as numbers."""
    if np.isnan(column.results()).mean() <= 0.5 or not column.never_repeats:
        return False
    return not all(cells.looks_numeric(text) for text in column.vocabulary.texts(column.codes) if text)


def is_plain_index(column: Column) -> bool:
    """A nameless count of the rows, as pandas and R write. It says no more than the order does."""
    is_nameless = words.whole(column.name).partition("_")[0] in ("", "unnamed")
    return is_nameless and (column.counts_rows() or (column.n_rows < 3 and column.text(0) in ("0", "1")))


def id_columns(table: Table) -> list[Column]:
    """The columns that could name the examples, likeliest first."""
    if "id" in table.roles:
        return [table.roles["id"]]
    free = table.free
    if len(table.columns) < 2 or not free:
        return []

    def is_first_and_distinct(column: Column) -> bool:
        return (
            column is free[0]
            and len(free) > 1
            and column.n_rows > 2
            and column.never_repeats
            and not cells.is_fraction(column.numbers()).any()
        )

    def names_examples(column: Column) -> bool:
        is_text = bool(np.isnan(column.results()).all())
        if column.name is None or not words.names_an_id(column.name):
            return False
        may_be_tries = words.parts(column.name)[-1] == "id" and column.n_texts > max(2, column.n_rows / _MOST_TRIES)
        return is_text or is_named_id(column) or (may_be_tries and bool(cells.is_whole(column.numbers()).all()))

    named = [column for column in free if names_examples(column) and words.whole(column.name) not in words.MODELS]
    found = named + [column for column in free if column not in named and is_first_and_distinct(column)]
    return sorted(found, key=lambda column: (is_plain_index(column), not column.never_repeats))


def naming_column(table: Table) -> Column | None:
    """Of a table whose columns have their roles: the one by which a person would know an example."""
    distinct = (column for column in table.aside if column.never_repeats)
    return table.roles.get("id") or max(distinct, key=is_named_id, default=None)
