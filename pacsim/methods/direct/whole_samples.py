"""Direct sampling of any truth: draw whole samples, run the learner on each, and note what the truth asks for.

One growing sample serves every size and every ε. The other routes of this folder are short cuts past this one.
"""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from pacsim.arrays import Floats, Ints, Words, slices
from pacsim.engine.effort import Effort
from pacsim.engine.intervals import bounded_mean
from pacsim.engine.job import Cells, Estimates, Job, cells_name
from pacsim.engine.quantiles import quantile_bins
from pacsim.engine.samples import Sampler, Samples, trial_keys
from pacsim.kernels.outcomes import tally_bands
from pacsim.learners.outcome import Learn, Outcome
from pacsim.learners.rule import FittingRule, PickingRule
from pacsim.learners.search import table_nanoseconds
from pacsim.learners.transforms import LossTransform
from pacsim.learners.window import Window, Windows
from pacsim.messages import InputError
from pacsim.methods.route import SampledRoute, Work
from pacsim.methods.task import Task
from pacsim.problems.bands import ROUNDING
from pacsim.quantities.quantity import Chance, Mean, Quantile, Series, Truth
from pacsim.spec.numbers import held_size

MAX_QUANTILE_SIZES = 1000  # each has thousands of bins

_BATCH_BYTES = 2**22
_MOST_TRIALS = 4096
_BATCH_NANOSECONDS = 1e8  # compiled code does not see Ctrl-C
_PYTHON_NANOSECONDS = 1e7
_BIN_NANOSECONDS = 20


class WholeSamplesRoute(SampledRoute):
    name = "whole_samples"

    def applies(self, series: Series) -> bool:
        return isinstance(series.quantity, Truth) and series.setting.problem.hypotheses.has_table

    def cost(self, task: Task, cells: Cells) -> float:
        if task.series.quantity.sees_windows and task.series.setting.problem.has_small_table:
            return task.payload(Observer.of).cost(np.unique(cells.m))[0]  # which may have a faster way
        return table_nanoseconds(
            task.series.setting.problem.n_hypotheses, _counts_bits(task.series), np.unique(cells.m)
        )

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work:
        observer = task.payload(Observer.of)
        return Work(observer, [whole_sample_job(observer, cells, task.direct_stream)])


def _counts_bits(series: Series[Truth]) -> bool:
    """Whether losses are added up as bits, which is faster than as floats."""
    if not series.setting.problem.is_binary:
        return False
    if series.rule is None:
        return not series.quantity.sees_windows
    return isinstance(series.rule, PickingRule) and series.rule.counts_mistakes


@dataclass(frozen=True, eq=False)
class Observer:
    """All that it takes to draw samples and to note something of each. It is the payload of this route."""

    sampler: Sampler | None  # none for a learner that needs only each trial's seed
    observation: Chance | Mean | Quantile
    learn: Learn | None  # for a truth of a learner
    windows: Windows | None
    n_eps: int
    cost: Callable[[Ints], tuple[float, int]]  # of a trial at those sizes: nanoseconds, and bytes
    holds_gil: bool = False

    @classmethod
    def of(cls, series: Series[Truth]) -> Observer:
        setting = series.setting
        rule = series.rule
        count = setting.problem.n_hypotheses
        observation = series.quantity.observation(series)
        cost: Callable[[Ints], tuple[float, int]]
        if isinstance(observation, Chance) and observation.cost:
            return cls(
                Sampler.of(setting), observation, None, None, 1, observation.cost, bool(rule and rule.is_users_code)
            )
        if isinstance(rule, FittingRule):
            cost = partial(_fitting_cost, rule)
        else:
            cost = partial(_table_cost, count, _counts_bits(series), rule.cost if isinstance(rule, PickingRule) else 1)
            if isinstance(observation, Chance) and observation.nanoseconds:
                cost = partial(_cheaper_cost, cost, observation.nanoseconds)
        return cls(
            Sampler.of(setting),
            observation,
            learn=rule.prepare(setting, series.quantity.needs == "sample risk") if rule else None,
            windows=Windows(setting, np.arange(count), LossTransform()) if series.quantity.sees_windows else None,
            n_eps=len(setting.eps),
            cost=cost,
            holds_gil=rule is not None and rule.is_users_code,
        )

    def __getstate__(self) -> dict[str, object]:
        """Workers plan nothing, and `cost` may refer to the whole problem."""
        return vars(self) | {"cost": None}

    def draw(self, keys: Words, sizes: Ints) -> Samples:
        return self.sampler.draw(keys, sizes) if self.sampler else Samples(keys, np.empty((len(keys), 0)), sizes)


def _fitting_cost(fitting: FittingRule, sizes: Ints) -> tuple[float, int]:
    return sum(map(fitting.nanoseconds, sizes.tolist())), 4 * held_size(sizes) + 8 * len(sizes)


def _cheaper_cost(
    usual: Callable[[Ints], tuple[float, int]], nanoseconds: Callable[[Ints], float], sizes: Ints
) -> tuple[float, int]:
    return min(usual(sizes), (nanoseconds(sizes), 4 * held_size(sizes) + 8 * len(sizes)))


def _table_cost(n_hypotheses: int, counts_bits: bool, factor: float, sizes: Ints) -> tuple[float, int]:
    return factor * table_nanoseconds(n_hypotheses, counts_bits, sizes), 4 * held_size(sizes) + 24 * len(sizes)


@dataclass(frozen=True, eq=False)
class ObservedTrials:
    observer: Observer
    samples: Samples

    @property
    def outcome(self) -> Outcome:
        assert self.observer.learn is not None
        return self.observer.learn(self.samples)

    def windows(self) -> Iterator[Window]:
        assert self.observer.windows is not None
        return self.observer.windows.over(self.samples)


def batch_size(n_fitting: int, nanoseconds: float, holds_gil: bool) -> int:
    """How many trials to take at once, if so many fit the memory and each takes so long."""
    patience = _PYTHON_NANOSECONDS if holds_gil else _BATCH_NANOSECONDS
    return max(1, min(n_fitting, _MOST_TRIALS, int(patience / nanoseconds)))


class WholeSampleJob(Job[Observer]):
    def __init__(self, observer: Observer, cells: Cells, stream: np.uint64) -> None:
        self.cells = cells
        self.stream = stream
        self.sizes, self.columns = np.unique(cells.m, return_inverse=True)
        self.name = f"whole samples {stream} {cells_name(cells)}"
        self.cost, n_bytes = observer.cost(self.sizes)
        self.batch = batch_size(_BATCH_BYTES // n_bytes, self.cost, observer.holds_gil)

    @abstractmethod
    def tally_batch(self, trials: ObservedTrials) -> np.ndarray: ...

    def means(self, tally: np.ndarray, trials: int) -> Floats:
        """The values alone, as they are, which is much quicker than `estimate`."""
        return tally / trials

    def tally(self, payload: Observer, first_trial: int, n_trials: int) -> np.ndarray:
        keys = trial_keys(self.stream, first_trial, n_trials)
        batches = (payload.draw(keys[part], self.sizes) for part in slices(n_trials, 1, self.batch))
        return sum((self.tally_batch(ObservedTrials(payload, samples)) for samples in batches), np.zeros(1, int))


class _ChanceJob(WholeSampleJob):
    def tally_batch(self, trials: ObservedTrials) -> np.ndarray:
        """For each cell, the trials whose band is past the cell's ε."""
        chance = trials.observer.observation
        assert isinstance(chance, Chance)
        bands = chance.band(trials).astype(np.uint8, copy=False)
        counts = np.zeros((trials.observer.n_eps + 1, len(self.sizes)), np.int64)
        tally_bands(bands, counts)
        return len(bands) - counts.cumsum(axis=0)[self.cells.e, self.columns]


class _MeanJob(WholeSampleJob):
    holds_at_all_counts = True

    def __init__(self, observer: Observer, cells: Cells, stream: np.uint64, mean: Mean) -> None:
        super().__init__(observer, cells, stream)
        self.low = mean.low
        self.width = mean.high - mean.low or 1.0

    def tally_batch(self, trials: ObservedTrials) -> np.ndarray:
        mean = trials.observer.observation
        assert isinstance(mean, Mean)
        x = (mean.values(trials) - self.low) / self.width
        sums = [x.sum(axis=0), (x * x).sum(axis=0)]
        if mean.is_assumed:
            sums += [(x < 0).sum(axis=0), (x > 1).sum(axis=0)]
        return np.stack(sums)[:, self.columns]

    def means(self, tally: np.ndarray, trials: int) -> Floats:
        return self.low + self.width * tally[0] / trials

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        mean, square = tally[:2] / trials
        value, low, high = self.low + self.width * np.array([mean, *bounded_mean(mean, square, trials, alpha)])
        if len(tally) > 2:  # each limit rests on its own end of the range
            low = np.where(tally[2], -np.inf, low)
            high = np.where(tally[3], np.inf, high)
        return Estimates(value, low, high, in_logs=False)


class _QuantileJob(WholeSampleJob):
    """It tallies the number and the sum of the values, by size and bin. A last bin is for those past all edges."""

    def __init__(self, observer: Observer, cells: Cells, stream: np.uint64, quantile: Quantile) -> None:
        super().__init__(observer, cells, stream)
        if len(self.sizes) > MAX_QUANTILE_SIZES:
            raise InputError(f"a quantile is sampled at up to {MAX_QUANTILE_SIZES:,} sizes. Use coarser steps in --m.")
        self.delta = quantile.delta
        self.upper_ends = np.r_[quantile.edges, quantile.most, quantile.most].clip(max=quantile.most)
        self.lower_ends = self.upper_ends if quantile.is_exact else np.r_[0, quantile.edges]
        self.cost += _BIN_NANOSECONDS * len(self.sizes) * (1 + len(quantile.edges) / self.batch)

    def tally_batch(self, trials: ObservedTrials) -> np.ndarray:
        quantile = trials.observer.observation
        assert isinstance(quantile, Quantile)
        values = np.maximum(quantile.values(trials), 0)
        n_bins = len(quantile.edges) + 1
        tolerant_edges = quantile.edges + ROUNDING * (quantile.edges[-1] if quantile.is_exact else quantile.edges)
        places = (np.searchsorted(tolerant_edges, values) + n_bins * np.arange(len(self.sizes))).ravel()
        sums = [np.bincount(places, weights, n_bins * len(self.sizes)) for weights in (None, values.ravel())]
        return np.stack(sums).reshape(2, len(self.sizes), n_bins)

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        counts, sums = tally
        middle, low, high = quantile_bins(counts, int(trials), self.delta, alpha)
        every = np.arange(len(self.sizes))
        in_bin = (sums[every, middle] / counts[every, middle]).clip(self.lower_ends[middle], self.upper_ends[middle])
        value, low, high = np.array([in_bin, self.lower_ends[low], self.upper_ends[high]])[:, self.columns]
        return Estimates(value, low, high, in_logs=False, least_scale=sys.float_info.min)


def whole_sample_job(observer: Observer, cells: Cells, stream: np.uint64) -> WholeSampleJob:
    if isinstance(observer.observation, Quantile):
        return _QuantileJob(observer, cells, stream, observer.observation)
    if isinstance(observer.observation, Mean):
        return _MeanJob(observer, cells, stream, observer.observation)
    return _ChanceJob(observer, cells, stream)
