"""What a tool's reader is given and what it returns."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pacsim.data.formats.layout import Hints
from pacsim.data.formats.records import Record, from_records
from pacsim.data.origin import TASK, Figure, Origin
from pacsim.data.table import Table

# Settings end up in models' names, and so in papers.
_SECRET = re.compile(r"(?i)key|secret|password|auth|credential|header|url|token(?!s|izer)")


class Log(NamedTuple):
    origin: Origin
    records: Iterable[Record]
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()
    shares: Sequence[str] = ()  # the metrics that sum up several results of 0 or 1

    def table(self, name: str, hints: Hints) -> Table:
        origin = self.origin
        # With a field that is misspelt, all are kept, so that the message can list them.
        also = [origin.hypothesis, *origin.metrics, *origin.variants, *origin.witnesses, *hints.names]
        also += [column for figure in self.figures for column in figure.rows]
        required = [field for field in hints.required if not (origin.task and field == TASK)]
        table = from_records(name, self.records, (origin.id, *required), also)
        table.origin = origin
        table.figures = [_checked(figure) for figure in self.figures]
        table.notes += self.notes
        for column in table.columns:
            column.averages_zero_one = column.name in self.shares
        return table


# Its arguments are the file's path, its first record or its only document, and all of its records.
JsonReader = Callable[[Path, Record, Iterable[Record], Hints], Log | None]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def settings_of(*groups: Any) -> dict[str, str]:
    """The keys of several mappings, with their values as text. Of two that share a key, the first counts."""
    found: dict[str, str] = {}
    for group in groups:
        if isinstance(group, Mapping):
            for key, value in group.items():
                if value is not None and not _SECRET.search(key):
                    found.setdefault(key, value if type(value) is str else json.dumps(value, sort_keys=True))
    return found


def settings_in(text: str) -> dict[str, str]:
    """From `a=1,b=2`."""
    return dict(re.findall(r"([^,=]+)=([^,]*)", text))


def _checked(figure: Figure) -> Figure:
    """A log may hold anything where a count or a name should be."""
    count = figure.n_examples if type(figure.n_examples) is int and figure.n_examples < 2**63 else None
    return figure._replace(n_examples=count, rows={name: str(text) for name, text in figure.rows.items()})
