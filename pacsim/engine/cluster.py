"""The same chunks on a Dask cluster."""

import logging
import pickle
import socket
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from typing import Any

import numpy as np

from pacsim.engine.job import Job
from pacsim.engine.runner import Chunk, tally_elsewhere
from pacsim.messages import InputError, log
from pacsim.plugins import users_traceback
from pacsim.version import source_digest

_CONNECT_SECONDS = 5
_BUSY_SECONDS = 120  # for a scheduler that is there, but slow to answer
_LOOK_EVERY_SECONDS = 3
_WORKER_SECONDS = 600  # a batch queue may take a while to start the first one
_CHUNKS_PER_THREAD = 8  # on their way at once, to hide the time that each spends travelling
_DASK_LOGGERS = ("distributed", "distributed.client")

_own_digest = cache(source_digest)


class ClusterError(OSError):
    """The cluster could not do the work."""


def _tally[Payload](digest: str, job: Job[Payload], payload: Payload, first_trial: int, n_trials: int) -> np.ndarray:
    if digest != _own_digest():
        raise InputError("a worker runs another version of pacsim. Install the same one on every machine.")
    return tally_elsewhere(job, payload, first_trial, n_trials)


def _knock(address: str) -> None:
    """Raises OSError if nothing listens there. The system answers for a scheduler, however busy that is."""
    from distributed.comm import get_address_host_port, parse_address

    if parse_address(address)[0] in ("tcp", "tls"):
        socket.create_connection(get_address_host_port(address), _CONNECT_SECONDS).close()


def _connect(address: str) -> Any:
    from distributed import Client

    deadline = time.monotonic() + _CONNECT_SECONDS
    while True:
        try:
            _knock(address)
        except ConnectionRefusedError:  # it may be starting
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        else:
            return Client(address, timeout=_BUSY_SECONDS, set_as_default=False)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed  # noqa: F401
        except ImportError:
            raise InputError("--scheduler needs the extra `cluster`: pip install '.[cluster]'.") from None
        self.address = address
        # Dask would log tracebacks beside our one message.
        self.log_levels = {logger: logger.level for logger in map(logging.getLogger, _DASK_LOGGERS)}
        for logger in self.log_levels:
            logger.setLevel(logging.CRITICAL)
        try:
            self.client = _connect(address)
        except (OSError, ValueError, TypeError, AssertionError) as error:
            self._restore_logs()
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({error}). Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from None
        self.payload: Any = None
        self.sent: Any = None

    def tallies[Payload](self, payload: Payload, chunks: Iterable[Chunk[Payload]], cost: float) -> Iterator[np.ndarray]:
        try:
            yield from self._in_order(self._remote(payload), chunks)
        except InputError, ClusterError:
            raise
        except (Exception, CancelledError) as error:  # whatever a worker raised, or Dask in its place
            if users_traceback(error):
                raise
            raise ClusterError(self._explain(error)) from error

    def _remote(self, payload: Any) -> Any:
        """The payload as a task's result: a worker fetches it once, and if all holders die it is made again."""
        if payload is not self.payload:
            import cloudpickle  # a learner's score may be a closure

            with warnings.catch_warnings(action="ignore"):  # Dask frowns on a large task
                self.sent = self.client.submit(pickle.loads, cloudpickle.dumps(payload), pure=False)
            self.payload = payload
        return self.sent

    def _in_order[Payload](self, remote: Any, chunks: Iterable[Chunk[Payload]]) -> Iterator[np.ndarray]:
        pending: deque[Any] = deque()
        room = 0
        looked_at = -np.inf
        for job, first, count in chunks:
            if time.monotonic() - looked_at > _LOOK_EVERY_SECONDS:  # workers come and go
                room = _CHUNKS_PER_THREAD * self._count_threads()
                looked_at = time.monotonic()
            pending.append(self.client.submit(_tally, _own_digest(), job, remote, first, count, pure=False))
            while len(pending) >= room:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _count_threads(self) -> int:
        """Waits until there are some."""
        started = time.monotonic()
        has_said = False
        if self.client.status != "running":  # Dask would wait for the scheduler as for a busy one
            _knock(self.address)
        while not (count := sum(self.client.nthreads().values())):
            waited = time.monotonic() - started
            if waited > _WORKER_SECONDS:
                raise ClusterError(f"the scheduler at {self.address} had no worker for {_WORKER_SECONDS} s. Start one.")
            if waited > _LOOK_EVERY_SECONDS and not has_said:
                log.warning(
                    f"The scheduler at {self.address} has no worker. Waiting up to {_WORKER_SECONDS} s for one."
                )
                has_said = True
            time.sleep(0.1)
        return count

    def _result(self, future: Any) -> np.ndarray:
        while not future.done():
            try:
                return future.result(_LOOK_EVERY_SECONDS)
            except TimeoutError:
                self._count_threads()
        return future.result()

    def _explain(self, error: BaseException) -> str:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")
        # A scheduler that is being killed may close its connections a moment before its port.
        if type(error).__name__ == "CommClosedError" or not self._is_connected():
            return f"lost the Dask scheduler at {self.address} ({cause}). Start it again, and repeat the command."
        return (
            f"a task failed on the cluster at {self.address} ({cause}). "
            "The scheduler and every worker need this version of pacsim, and enough memory for the problem."
        )

    def _is_connected(self) -> bool:
        try:
            _knock(self.address)
        except OSError:
            return False
        return self.client.status == "running"

    def close(self) -> None:
        try:
            self.client.close(_CONNECT_SECONDS)
        except OSError:  # the scheduler has gone, which has been reported
            pass
        finally:
            self._restore_logs()

    def _restore_logs(self) -> None:
        for logger, level in self.log_levels.items():
            logger.setLevel(level)
