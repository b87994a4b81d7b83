"""The decorators that compile kernels, and their cache on disk."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps

from pacsim.files import write_atomically
from pacsim.messages import InputError, log
from pacsim.version import source_digest

# Without the runtime (_nrt) there is no reference counting in the loops, and less to compile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# A kernel holds its callees from other files, so an edit to any of them outdates it.
_VERSIONS = source_digest(Path(__file__).parent), numba.__version__, sys.version


class _Cache(NullCache):
    """One file to a compiled signature, with a checksum. Whatever goes wrong, the kernel is just compiled.

    Numba's own cache has an index, which a full disk or two first runs at once can spoil for every later run.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.codec = None
        self.source = Path(function.__code__.co_filename)  # which may lie outside this folder
        with suppress(RuntimeError):  # no folder is writable
            self.codec = CompileResultCacheImpl(function)

    def _path(self, signature: Any, codegen: Any) -> Path:
        assert self.codec is not None
        key = hashlib.sha256(
            repr((_VERSIONS, self.source.read_bytes(), signature, codegen.magic_tuple())).encode()
        ).hexdigest()[:24]
        return Path(self.codec.locator.get_cache_path(), f"{self.name}.{key}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Unlike Numba's own, it does not load the compiler's registries, which takes a tenth of a second."""
        if self.codec:
            path = self._path(signature, context.codegen())
            with suppress(OSError):
                content = path.read_bytes()
                checksum = content[:32]
                compiled = content[32:]
                if checksum == _checksum(path, compiled):
                    return self.codec.rebuild(context, pickle.loads(compiled))
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.codec and self.codec.check_cachable(result):
            path = self._path(signature, result.codegen)
            compiled = dumps(self.codec.reduce(result))
            with suppress(OSError):
                write_atomically(path, _checksum(path, compiled) + compiled)


class _LinkedLibrary(JITCodeLibrary):
    """For a helper, which is optimised as part of each kernel. Numba would also optimise it alone, to machine code."""

    # Numba stores a function's environment in its machine code, of which a helper has none.
    codegen = property(lambda self: SimpleNamespace(set_env=lambda *_: None))

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _LinkedLibrary(target.codegen(), "helper"), *rest)


def _checksum(path: Path, compiled: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + compiled).digest()


@cache
def _announce() -> None:
    log.info("Compiling the kernels that this job needs. That takes a few seconds; they are then cached.")


def _refuse_to_interpret(*arguments: Any) -> NoReturn:
    raise InputError("NUMBA_DISABLE_JIT is set, and pacsim's kernels run only compiled. Unset it.")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    if numba.config.DISABLE_JIT:
        return _refuse_to_interpret
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call, into its callers."""
    if numba.config.DISABLE_JIT:
        return _refuse_to_interpret
    return numba.njit(forceinline=True, no_cpython_wrapper=True, pipeline_class=_HelperCompiler, **_OPTIONS)(function)
