"""From one file's bytes to a table, by the file's ending."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pacsim.data.formats.arff import read_arff
from pacsim.data.formats.arrays import read_npy, read_parquet
from pacsim.data.formats.json_files import read_inspect_archive, read_json
from pacsim.data.formats.layout import Hints
from pacsim.data.formats.libsvm import looks_like_libsvm, read_libsvm
from pacsim.data.formats.text import read_delimited
from pacsim.data.table import Table
from pacsim.data.tools.trec_eval import looks_like_trec_eval, read_trec_eval
from pacsim.messages import InputError

Reader = Callable[[Path, bytes, Hints], Table]

READERS: dict[str, Reader] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".jsonlines"), read_json),
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), read_libsvm),
    ".eval": read_inspect_archive,
    ".arff": read_arff,
    ".npy": read_npy,
    ".parquet": read_parquet,
}


def parse(path: Path, raw: bytes, hints: Hints) -> Table:
    read = _reader_of(path, raw)
    if hints.records and read is not read_json:
        raise InputError(f"--records is for JSON, and {path.name} is not that. Leave it out.")
    if read is None:
        return read_delimited(path.name, raw, hints)
    if hints.transpose and read in (read_libsvm, read_arff):
        raise InputError(f"{path.name} has one row per example, as its format demands. Leave --transpose out.")
    with reading(path.name):
        return read(path, raw, hints)


def _reader_of(path: Path, raw: bytes) -> Reader | None:
    """None for delimited text."""
    read = READERS.get(path.suffix.lower())
    if read in (None, read_inspect_archive) and looks_like_trec_eval(raw):  # which is often saved as run.eval
        return read_trec_eval
    return read or (read_libsvm if looks_like_libsvm(raw) else None)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns whatever goes wrong into a message."""
    try:
        yield
    except ImportError:
        raise InputError(f"reading {name} needs the extra `formats`: pip install '.[formats]'.") from None
    except InputError, MemoryError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file, and a log may lack any field
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or "it ends too soon"
        raise InputError(f"cannot read {name}: {cause}. It is damaged, or not what its name says.") from None
