"""A result CSV, and the record of its origin that goes beside it."""

import json
import platform
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from pacsim.files import write_atomically
from pacsim.options.figure import NameOptions
from pacsim.output.latex import as_latex
from pacsim.output.schema import with_whole_counts
from pacsim.version import __version__

_LIBRARIES = ("numpy", "numba", "pandas", "scipy", "joblib")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    return with_whole_counts(frame).to_csv(index=False, lineterminator="\n").encode(errors="backslashreplace")


def record_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def progress_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.progress")


def write_results(
    frame: pd.DataFrame, path: Path, started: float, command: list[str], names: NameOptions, is_strict: bool = True
) -> None:
    if path.suffix.lower() == ".tex":
        write_atomically(path, as_latex(frame, names, is_strict).encode())
        return
    versions = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    record = {
        "command": command,
        "versions": {"pacsim": __version__, "python": platform.python_version(), **versions},
        "data_sha256": frame.attrs.get("sha256", {}),
        "routes": frame.attrs.get("routes", {}),
        "started": datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        "seconds": round(time.time() - started, 3),
    }
    write_atomically(path, csv_bytes(frame))
    write_atomically(record_path(path), json.dumps(record, indent=2).encode() + b"\n")
