"""Running jobs in chunks, on this machine or on a cluster, and adding up their tallies."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
lazy from joblib import Parallel, delayed

from pacsim.engine.job import Job
from pacsim.engine.ledger import Entry, Ledger
from pacsim.messages import Progress
from pacsim.plugins import users_traceback

type Chunk[Payload] = tuple[Job[Payload], int, int]  # first trial, number of trials

_FAILED_CHUNK = "pacsim_chunk"
_NOT_WORTH_THREADS = 30e6  # nanoseconds; joblib looks for results only every 10 ms


class Workers(Protocol):
    def tallies[Payload](self, payload: Payload, chunks: Iterable[Chunk[Payload]], cost: float) -> Iterator[np.ndarray]:
        """Each chunk's tally, in the order given."""


def tally_elsewhere[Payload](job: Job[Payload], payload: Payload, first: int, count: int) -> np.ndarray:
    """On a worker. An error in users' code takes its chunk back with it."""
    try:
        return job.tally(payload, first, count)
    except Exception as error:
        if users_traceback(error):
            setattr(error, _FAILED_CHUNK, (job, first, count))
        raise


def _repeating_errors(tallies: Iterable[np.ndarray], payload: object) -> Iterator[np.ndarray]:
    """Code that is sent to a process loses its file's name. So its error is raised again here, where it has one."""
    try:
        yield from tallies
        return
    except Exception as error:
        if not hasattr(error, _FAILED_CHUNK):
            raise
        remote = error
    job, first, count = getattr(remote, _FAILED_CHUNK)
    job.tally(payload, first, count)
    raise remote


class Local:
    """Kernels release the GIL, so threads share one payload. One that `holds_gil` goes to processes."""

    def __init__(self, count: int | None) -> None:
        self.count = min(count, 4 * (os.cpu_count() or 1)) if count else -1

    def tallies[Payload](self, payload: Payload, chunks: Iterable[Chunk[Payload]], cost: float) -> Iterator[np.ndarray]:
        if self.count == 1 or cost < _NOT_WORTH_THREADS:
            yield from (job.tally(payload, first, count) for job, first, count in chunks)
            return
        backend = "loky" if getattr(payload, "holds_gil", False) else "threading"
        parallel = Parallel(self.count, backend=backend, return_as="generator", max_nbytes=None)
        yield from parallel(delayed(tally_elsewhere)(job, payload, first, count) for job, first, count in chunks)


@dataclass(frozen=True)
class Runner:
    workers: Workers
    ledger: Ledger
    progress: Progress | None = None

    def stage[Payload](self, label: str, payload: Payload) -> Stage[Payload]:
        return Stage(self, next(self.ledger.stage_numbers), label, payload)


@dataclass(frozen=True)
class Stage[Payload]:
    """Some jobs on one payload."""

    runner: Runner
    number: int
    label: str
    payload: Payload

    def advance(self, jobs: Sequence[Job[Payload]], trials: int) -> list[Entry]:
        """Bring each job to at least `trials`, and return its count and tally.

        Chunks depend on the job alone, and are added in order, so that even sums of floats come out the same
        on any number of workers and after any interruption.
        """
        ledger = self.runner.ledger
        keys = {job: f"{self.number} {job.name}" for job in jobs}
        done = {job: ledger[keys[job]][0] for job in jobs}

        def chunks() -> Iterator[Chunk[Payload]]:
            for job in jobs:
                for first in range(done[job], trials, job.chunk):
                    yield job, first, min(job.chunk, trials - first)

        left = sum(job.cost * max(0, trials - done[job]) for job in jobs)
        total = sum(job.cost * trials for job in jobs)
        tallies = self.runner.workers.tallies(self.payload, chunks(), left) if left else ()
        for tally, (job, _, count) in zip(_repeating_errors(tallies, self.payload), chunks()):
            ledger.add(keys[job], count, tally)
            left -= job.cost * count
            if self.runner.progress:
                self.runner.progress(self.label, 1 - left / total)
        return [ledger[keys[job]] for job in jobs]
