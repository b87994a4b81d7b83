"""Each candidate against a baseline: limits for its true gain, a p-value, and how many examples a verdict takes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import ndtri, ndtri_exp

from pacsim.arrays import Floats, Ints
from pacsim.choice.gaffke import log_chance_below_zero
from pacsim.choice.gaps import against
from pacsim.choice.sample import Sample
from pacsim.formulas.curves import crossing

_POWER = 0.8
_LEAST_LOG_P = -690.0  # near the least float
_PRECISION = 1e-8  # of a limit, as a share of the scale


class Gain(NamedTuple):
    """The baseline's risk less a candidate's."""

    model: int
    value: float
    low: float
    high: float
    p_value: float
    variance: float  # on one example
    surprise: float  # what one unit that has not been seen could add to the sum of all examples' gains


class _Side(ABC):
    """Evidence that a gain is above some value. For evidence that it is below, everything is negated."""

    @abstractmethod
    def limit(self, alpha: float) -> float: ...

    @abstractmethod
    def p_value(self) -> float:
        """Of "the gain is at most 0"."""


def chance_to_a_limit(sample: Sample, alpha: float) -> float:
    """With which all candidates' limits hold together, except with chance α."""
    return alpha / 2 / (sample.n_models - 1)


def gains(sample: Sample, baseline: int, alpha: float) -> Iterator[Gain]:
    """Each limit fails with chance α."""
    pairs = against(sample, np.array([baseline]))
    is_bounded = math.isfinite(sample.scale.width) and not sample.has_splits
    unit_masses = _unit_masses(sample)
    for model in range(sample.n_models):
        if model == baseline:
            continue
        value = -float(pairs.behind[0, model]) + 0.0
        squares = float(pairs.squares[0, model])
        below: _Side
        above: _Side
        if is_bounded:
            below = _Bounded(sample, unit_masses, model, baseline)
            above = _Bounded(sample, unit_masses, baseline, model)
            surprise = sample.scale.width * float(unit_masses.max())
        else:
            below = _Student(sample, value, squares, float(pairs.cubes[0, model]))
            above = _Student(sample, -value, squares, -float(pairs.cubes[0, model]))
            surprise = sample.surprise
        p_value = min(2 * (below if value > 0 else above).p_value(), 1.0)
        variance = (squares + surprise**2) / sample.n_rows  # a small table may show no difference at all
        yield Gain(model, value, below.limit(alpha), -above.limit(alpha), p_value, variance, surprise)


def _unit_masses(sample: Sample) -> Floats:
    """For each task, the weight of the whole unit that one of its rows lies in, on average."""
    tasks = sample.tasks
    if tasks is None:
        return np.array([sample.sizes[sample.unit_of_row].mean()])
    masses = np.bincount(sample.unit_of_row, tasks.weights[tasks.of_row])
    return np.bincount(tasks.of_row, masses[sample.unit_of_row]) / tasks.counts


class _Bounded(_Side):
    """By Gaffke's test, which allows for rare losses as large as the scale permits."""

    def __init__(self, sample: Sample, unit_masses: Floats, gainer: int, other: int) -> None:
        totals = sample.totals.dense(np.array([other, gainer]))
        self.width = sample.scale.width
        self.value = float(sample.gaps[other] - sample.gaps[gainer])
        task_gains = sample.tasks.risks[:, other] - sample.tasks.risks[:, gainer] if sample.tasks else self.value
        # The imagined unit loses all that it can, in the task where that does the most harm.
        harms = unit_masses * (self.width + task_gains)
        mass = unit_masses[harms.argmax()]
        self.totals = np.r_[totals[:, 0] - totals[:, 1], mass * self.value - harms.max()]
        self.sizes = np.r_[sample.sizes, mass]

    def _log_p(self, gain: float) -> float:
        return max(log_chance_below_zero(self.totals - self.sizes * gain), _LEAST_LOG_P)

    def limit(self, alpha: float) -> float:
        def excess(gain: float) -> float:
            """In standard deviations, in which it is nearly a straight line."""
            return float(ndtri_exp(min(self._log_p(gain), -_PRECISION)) - ndtri(alpha))

        if excess(self.value) <= 0:
            return self.value
        step = (
            self.width
            * np.linalg.norm((self.totals - self.sizes * self.value) / self.width)
            / self.sizes.sum()
            * (1 - ndtri(alpha))
        )
        low = max(self.value - step, -self.width)
        while excess(low) > 0:
            if low == -self.width:
                return low
            low = max(2 * low - self.value - _PRECISION * self.width, -self.width)
        return brentq(excess, low, self.value, xtol=_PRECISION * self.width)

    def p_value(self) -> float:
        return math.exp(self._log_p(0.0))


class _Student(_Side):
    """By the margins of `choose`, where nothing bounds the results."""

    def __init__(self, sample: Sample, value: float, squares: float, cubes: float) -> None:
        self.sample = sample
        self.value = value
        self.squares = np.array([squares])
        self.cubes = np.array([cubes])

    def limit(self, alpha: float) -> float:
        margin = float(self.sample.margins(self.squares, alpha, self.cubes)[0])
        return max(self.value - margin, -self.sample.scale.width)

    def p_value(self) -> float:
        least = math.exp(_LEAST_LOG_P / 3)  # Student's quantiles overflow further out
        if self.limit(0.5) <= 0:
            return 0.5
        if self.limit(least) > 0:
            return least
        return math.exp(brentq(lambda log: self.limit(math.exp(log)), math.log(least), math.log(0.5)))


def size_to_clear(distance: float, gain: Gain, alpha: float) -> int | None:
    """The examples with which a limit at α mostly stays within `distance` of the true gain. None if astronomical."""
    z = -ndtri(alpha)

    def distance_needed(sizes: Ints) -> Floats:
        m = np.maximum(sizes, 1e-9)
        margin = z * np.sqrt(m * gain.variance + (z * gain.surprise) ** 2 / 2) + gain.surprise
        return (margin + ndtri(_POWER) * np.sqrt(m * gain.variance)) / m

    return crossing(distance_needed, distance)
