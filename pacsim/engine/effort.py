"""How many trials to run: a fixed number, or as many as a precision takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools
from pacsim.engine.job import Estimates, Job
from pacsim.engine.runner import Stage

_FIRST_ROUND = 1024
_ROUND_TRIALS = (100_000, 30_000, 10_000, 3000, 1000, 300, 100, 30, 10)


def round_trials(most: float) -> int:
    """A round number of trials, for a default that has to be lowered."""
    return next((trials for trials in _ROUND_TRIALS if trials <= most), _ROUND_TRIALS[-1])


@dataclass(frozen=True)
class Effort:
    trials: int  # the cap, if there is a precision
    precision: float | None
    alpha: float
    thresholds: tuple[float, ...] = ()  # if given, all that matters of a cell is which side of these logs it lies on
    is_default: bool = False  # then what is slow may get fewer trials

    def is_settled(self, estimates: Estimates) -> Bools:
        is_settled = estimates.half_width <= (self.precision or 0)
        if self.thresholds:
            is_settled |= np.all([(estimates.low > log) | (estimates.high <= log) for log in self.thresholds], 0)
        return is_settled

    @property
    def likely_trials(self) -> int:
        """For judging what preparation is worth: with a precision, what an event of chance 0.1 takes."""
        return int(min(self.trials, 80 / max(self.precision, 1e-9) ** 2)) if self.precision else self.trials

    @property
    def rounds(self) -> list[int]:
        """The trial counts at which sampling may stop."""
        if self.precision is None:
            return [self.trials]
        return [_FIRST_ROUND << k for k in range(64) if _FIRST_ROUND << k < self.trials] + [self.trials]


class Finished(NamedTuple):
    job: Job
    trials: int
    estimates: Estimates
    at_level: Callable[[float], Estimates]  # the same trials, with limits for another α


def _estimate(job: Job, tally: np.ndarray, trials: int, n_rounds: int, alpha: float) -> Estimates:
    return job.estimate(tally, trials, alpha / (1 if job.holds_at_all_counts else n_rounds))


def finish[Payload](stage: Stage[Payload], jobs: Sequence[Job[Payload]], effort: Effort) -> list[Finished]:
    """Run each job until all of its cells are precise enough, or to the cap.

    The rounds are fixed beforehand and share α equally, so the interval holds wherever sampling stops.
    """
    finished: dict[Job, Finished] = {}
    for trials in effort.rounds:
        running = [job for job in jobs if job not in finished]
        for job, (done, tally) in zip(running, stage.advance(running, trials)):
            if done > trials:  # a resumed run, which had already gone on from this round
                continue
            at_level = partial(_estimate, job, tally, trials, len(effort.rounds))
            estimates = at_level(effort.alpha)
            if trials == effort.trials or effort.is_settled(estimates).all():
                finished[job] = Finished(job, trials, estimates, at_level)
    return [finished[job] for job in jobs]
