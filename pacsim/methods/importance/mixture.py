"""What Karp–Luby and tilting share.

The event is covered by one event to a hypothesis h, of chance at most base_h^m, and those terms sum to μ. A trial
draws h in proportion to its term, and then a sample that favours h. It yields a number in [0, 1] whose mean is the
event's chance over μ.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.engine.job import Cells, Estimates, Job, cells_name, stream_key, unit_means
from pacsim.engine.samples import trial_keys
from pacsim.formulas.curves import log_powers, power_sum
from pacsim.kernels.draws import FORCED, fill_units
from pacsim.methods.route import Work
from pacsim.methods.task import Measurement, Task

_MOST_SHARED = 2048  # sizes


class MixtureJob[Payload](Job[Payload]):
    """Neighbouring sizes at one ε. h is drawn as for the smallest, and reweighted for the others."""

    method = "importance"
    holds_at_all_counts = True

    def __init__(self, mixture: Mixture, e: int, sizes: Ints, ceiling: Floats, seed: int, purpose: str) -> None:
        self.e = e
        self.sizes = sizes
        self.ceiling = ceiling
        self.cells = Cells.at_one_eps(e, sizes)
        self.top = float(mixture.log_bases(e).max())
        self.name = f"{purpose} {cells_name(self.cells)}"
        self.stream = stream_key(seed, self.name)

    def draw_hypotheses(self, log_bases: Floats, first_trial: int, n_trials: int) -> tuple[Words, Ints]:
        """The trials' keys, and the position of each one's hypothesis among the bases."""
        with np.errstate(invalid="ignore"):
            cumulative = np.exp(log_powers(log_bases - self.top, int(self.sizes[0]))).cumsum()
        keys = trial_keys(self.stream, first_trial, n_trials)
        units = np.empty((n_trials, 1))
        fill_units(keys, FORCED, 0, units)
        return keys, np.searchsorted(cumulative, units[:, 0] * cumulative[-1])

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        log_range = self.ceiling[0] + log_powers(self.top, self.sizes - self.sizes[0])
        limit = np.minimum(self.ceiling, 0)
        with np.errstate(divide="ignore"):
            value, low, high = np.minimum(np.log(unit_means(tally, trials, alpha)) + log_range, limit)
        return Estimates(value, low, high)


class Mixture(ABC):
    payload: object
    most_widening: float  # of an estimator's range, through sharing its samples with smaller sizes
    most_growth = np.inf  # from the smallest size that shares a sample to the largest

    @abstractmethod
    def log_bases(self, e: int) -> Floats: ...

    @abstractmethod
    def job(self, e: int, sizes: Ints, ceiling: Floats, seed: int, purpose: str) -> MixtureJob: ...

    def log_ceiling(self, e: int, sizes: Ints) -> Floats:
        """ln μ: no estimate can exceed it."""
        return power_sum(self.log_bases(e))(sizes)

    def log_ceilings(self, cells: Cells) -> Floats:
        ceilings = np.empty(cells.n_cells)
        for e in np.unique(cells.e).tolist():
            ceilings[cells.e == e] = self.log_ceiling(e, cells.m[cells.e == e])
        return ceilings

    def work(self, task: Task, cells: Cells) -> Work:
        is_zero = self.log_ceilings(cells) == -np.inf
        jobs = list(self.jobs(cells.where(~is_zero), task.seed, f"importance {task.purpose}"))
        return Work(self.payload, jobs, Measurement.zeros(cells.where(is_zero)))

    def jobs(self, cells: Cells, seed: int, purpose: str) -> Iterator[MixtureJob]:
        """For cells at which μ is not 0. Neighbouring sizes share a job, and so its samples."""
        for e, sizes in cells.sizes_by_eps().items():
            ceiling = self.log_ceiling(e, sizes)
            # How far μ has fallen behind its largest term: sharing widens the range by the difference.
            lag = log_powers(float(self.log_bases(e).max()), sizes) - ceiling
            start = 0
            while start < len(sizes):
                stop = start + self._n_sharing(sizes[start : start + _MOST_SHARED], lag[start : start + _MOST_SHARED])
                yield self.job(e, sizes[start:stop], ceiling[start:stop], seed, purpose)
                start = stop

    def _n_sharing(self, sizes: Ints, lag: Floats) -> int:
        """How many of the first sizes can share their samples."""
        if sizes[0] == 0:
            return 1
        is_near = (lag <= lag[0] + np.log(self.most_widening)) & (sizes <= self.most_growth * sizes[0])
        return len(sizes) if is_near.all() else int(is_near.argmin())
