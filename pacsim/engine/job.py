"""The unit of Monte Carlo work: some cells that one stream of trials estimates together."""

import hashlib
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.engine.intervals import bounded_mean, clopper_pearson

CELL_BASE = 2**32  # above any m

_CHUNK_NANOSECONDS = 20e6


class Cells(NamedTuple):
    """A cell is one ε and one m. These are some cells, side by side."""

    e: Ints  # the position of ε among the setting's values
    m: Ints

    @classmethod
    def at_one_eps(cls, e: int, sizes: Ints) -> Cells:
        return cls(np.full(len(sizes), e), sizes)

    @property
    def n_cells(self) -> int:
        return len(self.m)

    @property
    def numbers(self) -> Ints:
        """Each cell as one number, so that they sort by ε and then by m."""
        return self.e * CELL_BASE + self.m

    def where(self, is_chosen: Bools) -> Cells:
        return Cells(self.e[is_chosen], self.m[is_chosen])

    def sizes_by_eps(self) -> dict[int, Ints]:
        """The ascending sizes at each position of ε."""
        return {e: np.sort(self.m[self.e == e]) for e in np.unique(self.e).tolist()}


class Estimates(NamedTuple):
    """One entry to a cell. Chances are held as natural logarithms, and means as they are."""

    value: Floats
    low: Floats
    high: Floats
    in_logs: bool = True
    least_scale: Floats | float = 0.0  # a mean below this need only be as precise as this would be

    @property
    def half_width(self) -> Floats:
        """As a fraction of the value; infinite where that is 0."""
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            if self.in_logs:
                width = (np.exp(self.high - self.value) - np.exp(self.low - self.value)) / 2
            else:
                width = (self.high - self.low) / (2 * np.maximum(np.abs(self.value), self.least_scale))
        return np.where(np.isnan(width), np.inf, width)


class Job[Payload](ABC):
    """Tallies merge by addition. What is large is kept apart, as the payload, so that a cluster is sent it once."""

    method = "direct"
    holds_at_all_counts = False  # whether its interval may be looked at repeatedly without spending α

    name: str  # with the run's settings, fixes everything that the tally depends on
    cells: Cells
    cost: float  # a rough guess at the nanoseconds per trial, which never depends on the machine
    batch: int  # trials that are cheapest run together

    @abstractmethod
    def tally(self, payload: Payload, first_trial: int, n_trials: int) -> np.ndarray: ...

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        """Unless a job says otherwise, its tally counts hits."""
        return proportions(tally, trials, alpha)

    @property
    def chunk(self) -> int:
        batches = int(_CHUNK_NANOSECONDS / (self.cost * self.batch))
        return self.batch * max(1, batches)


def stream_key(seed: int, purpose: str) -> np.uint64:
    """Streams with different purposes are independent."""
    return np.uint64(int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8], "little"))


def cells_name(cells: Cells) -> str:
    return hashlib.sha256(np.stack(cells).astype("<i8").tobytes()).hexdigest()[:16]


def proportions(hits: Ints, trials: float, alpha: float) -> Estimates:
    counts, at = np.unique(hits, return_inverse=True)  # beta quantiles are slow, and long grids repeat their counts
    with np.errstate(divide="ignore"):
        return Estimates(*np.log([counts / trials, *clopper_pearson(counts, trials, alpha)])[:, at])


def unit_means(moments: Floats, trials: float, alpha: float) -> Floats:
    """The mean and its two limits, from the sums of x and of x², for x in [0, 1]."""
    mean, mean_square = np.minimum(moments / trials, 1)
    return np.array([mean, *bounded_mean(mean, mean_square, trials, alpha)])
