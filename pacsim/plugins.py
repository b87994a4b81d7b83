"""Users' own code: the file that `--plugin` names, and what happens when such code raises or changes."""

import hashlib
import pickle
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4
lazy from importlib.metadata import distributions

lazy import cloudpickle

from pacsim.messages import InputError

NAMES: dict[str, Any] = {}  # what the plug-ins of the running command define

_OWN_FOLDER = Path(__file__).parent
_TRACEBACK = "pacsim_traceback"


@contextmanager
def loaded(paths: Sequence[Path]) -> Iterator[None]:
    search_path = sys.path.copy()
    try:
        for path in paths:
            NAMES.update(_run(path))
        yield
    finally:
        NAMES.clear()
        sys.path[:] = search_path


def _run(path: Path) -> dict[str, Any]:
    """The module is not left importable, so that its functions travel to workers by value."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plug-in {path}: {error.strerror}. Check the path.") from None
    module = sys.modules["pacsim_plugin"] = ModuleType("pacsim_plugin")
    module.__file__ = str(path)
    sys.path.append(str(path.resolve().parent))  # for the files beside it
    try:
        with users_code(f"the plug-in {path}"):
            exec(compile(source, str(path), "exec"), vars(module))
    finally:
        del sys.modules["pacsim_plugin"]
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


@contextmanager
def users_code(where: str) -> Iterator[None]:
    """An exception stays what it is, and keeps its traceback as text, which survives the way back from a worker."""
    try:
        yield
    except MemoryError:  # the machine's trouble, and no fault in the code
        raise
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        frames = [frame for frame in report.stack if _OWN_FOLDER not in Path(frame.filename).parents]
        report.stack = traceback.StackSummary.from_list(frames)
        setattr(error, _TRACEBACK, f"{''.join(report.format())}That is in {where}.")
        error.add_note(f"That is in {where}.")
        raise


def users_traceback(error: BaseException) -> str | None:
    return getattr(error, _TRACEBACK, None)


def checked_name(name: object) -> str:
    """For a user's learner or bound. It starts a cell of the CSV, where a spreadsheet looks for formulas."""
    text = " ".join(str(name).split())
    if not text or text[0] in "=+-@":
        raise InputError(f"a name must not be empty, nor start with =, +, - or @, unlike {name!r}.")
    return text


def code_digest(code: object) -> str:
    """Changes with the code, with what it refers to, with any loaded file of the user's, and with any library."""
    try:
        digest = hashlib.sha256(cloudpickle.dumps(code))
    except pickle.PicklingError, TypeError:
        return uuid4().hex
    installed = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    files = {
        Path(file)
        for module in sys.modules.copy().values()
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
    }
    for file in sorted(files):
        if not any(folder in file.parents for folder in installed):
            with suppress(OSError):
                digest.update(file.read_bytes())
    digest.update(repr(sorted(f"{one.name} {one.version}" for one in distributions())).encode())
    return digest.hexdigest()
