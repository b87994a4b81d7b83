"""What a route that samples is given, and what comes of its work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pacsim.arrays import Floats
from pacsim.engine.effort import Effort, finish
from pacsim.engine.job import Cells, Estimates, Job, stream_key
from pacsim.engine.runner import Runner, Stage
from pacsim.quantities.quantity import Series, Truth


class Measurement(NamedTuple):
    """Some cells of one series, obtained one way."""

    method: str
    cells: Cells
    estimates: Estimates
    trials: int | None = None
    at_level: Callable[[float], Estimates] | None = None  # if it was sampled: with limits for another α

    @classmethod
    def certain(cls, method: str, cells: Cells, logs: Floats) -> Measurement:
        return cls(method, cells, Estimates(logs, logs, logs))

    @classmethod
    def zeros(cls, cells: Cells) -> list[Measurement]:
        return [cls.certain("exact", cells, np.full(cells.n_cells, -np.inf))] if cells.n_cells else []


@dataclass(frozen=True)
class Task:
    """A series that is being sampled. Its payloads are built once, and go when the task does."""

    series: Series[Truth]
    seed: int
    runner: Runner
    purpose: str = ""  # trials for one purpose are independent of all others
    is_pilot: bool = False  # then its trials only guide a choice, and are discarded
    payloads: dict[Any, Any] = field(default_factory=dict)

    @property
    def direct_stream(self) -> np.uint64:
        """All routes of direct sampling, and all learners, draw from it."""
        return stream_key(self.seed, f"{'pilot' if self.is_pilot else 'direct'} {self.purpose}")

    def payload[Payload](self, build: Callable[[Series[Truth]], Payload]) -> Payload:
        if build not in self.payloads:
            self.payloads[build] = build(self.series)
        return self.payloads[build]

    def stage[Payload](self, payload: Payload) -> Stage[Payload]:
        return self.runner.stage(f"{self.purpose} {self.series.label}".strip(), payload)

    def finish[Payload](self, payload: Payload, jobs: Sequence[Job[Payload]], effort: Effort) -> list[Measurement]:
        finished = finish(self.stage(payload), jobs, effort)
        return [
            Measurement(done.job.method, done.job.cells, done.estimates, done.trials, done.at_level)
            for done in finished
        ]
