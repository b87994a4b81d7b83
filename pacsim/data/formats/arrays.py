"""Formats that NumPy and pandas read: npy and Parquet; and a DataFrame itself."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from pacsim.data.column import Column
from pacsim.data.formats.grid import turned
from pacsim.data.formats.layout import Hints
from pacsim.data.formats.limits import MAX_CELLS, check_cells
from pacsim.data.table import NoRows, Table
from pacsim.messages import InputError


def from_data_frame(name: str, frame: pd.DataFrame) -> Table:
    """An index of texts holds the ids. It goes last, so that it shifts no column's position."""
    table = _every_row(name, frame, list(frame.columns))
    if frame.index.nlevels == 1 and frame.index.dtype.kind == "O":
        ids = Column.from_series(str(frame.index.name or "index"), frame.shape[1] + 1, frame.index.to_series())
        table.columns.append(ids)
        table.taken.add(ids)
        table.aside.append(ids)
    return table


def _every_row(name: str, frame: pd.DataFrame, names: list[object] | None) -> Table:
    """In an array, an empty row or column is missing results, not decoration."""
    if frame.empty:
        raise NoRows(f"{name} has no rows of data.")
    columns = [
        Column.from_series(None if names is None else str(names[i]).strip(), i + 1, series)
        for i, (_, series) in enumerate(frame.items())
    ]
    return Table(name, columns, np.arange(1, len(frame) + 1))


def read_npy(path: Path, raw: bytes, hints: Hints) -> Table:
    try:
        array = np.load(io.BytesIO(raw), allow_pickle=False)
    except MemoryError:
        raise InputError(f"{path.name} claims a shape that is too large to hold. Save it again.") from None
    if array.ndim not in (1, 2):
        raise InputError(f"{path.name} has shape {array.shape}. Expected one row per example.")
    frame = pd.DataFrame((array.T if hints.transpose else array).astype(array.dtype.newbyteorder("="), copy=False))
    return _every_row(path.name, frame, list(array.dtype.names or ()) or None)


def read_parquet(path: Path, raw: bytes, hints: Hints) -> Table:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(io.BytesIO(raw))
    check_cells(path.name, metadata.num_rows, metadata.num_columns, MAX_CELLS)
    frame = pd.read_parquet(io.BytesIO(raw))
    if frame.index.names[0] or frame.index.dtype.kind != "i":
        frame = frame.reset_index()
    table = from_data_frame(path.name, frame)
    return turned(table, hints) if hints.transpose else table
