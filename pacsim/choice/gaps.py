"""Multiple comparisons with the best, after Edwards and Hsu (1983).

Only the comparisons with the truly best model must all be right. Which model that is, is unknown, so every one that
could be is tried in its place.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import bdtr

from pacsim.arrays import Bools, Floats, Ints, slices
from pacsim.choice.sample import Sample

# Shares of α. Among many models the upper limits get less than is left, since they are only approximate.
_LEAST_LOWER_SHARE = 0.05
_MOST_UPPER_SHARE = 0.6
_BLOCK_CELLS = 2**21


class Gaps(NamedTuple):
    """For each model: whether it may be the truly best, and limits for its risk less the least of the others'."""

    is_tied: Bools
    low: Floats
    high: Floats


class Pairs(NamedTuple):
    """Of one model's losses less those of a candidate for the best: their mean, and sums of powers about it."""

    behind: Floats
    squares: Floats
    cubes: Floats


class _Levels(NamedTuple):
    """The chance of error that one comparison is allowed."""

    tie: float
    upper: float
    lower: float


def _levels(count: int, alpha: float) -> _Levels:
    """With ties at α/k, a lone winner among k equal models has chance at most α. Two models get α/2 on each side."""
    each = alpha / (count - 1)
    tie = alpha / count
    return _Levels(tie, min(tie, each * _MOST_UPPER_SHARE), max(each / count, each * _LEAST_LOWER_SHARE))


def gaps_to_the_best(sample: Sample, alpha: float) -> Gaps:
    """For two models or more."""
    count = sample.n_models
    levels = _levels(count, alpha)
    candidates = np.flatnonzero(~_is_beaten(sample, _best_against_all(sample), levels.tie))
    is_tied = np.zeros(count, bool)
    low = np.full(count, np.inf)
    high = np.full(count, -np.inf)
    for part in slices(len(candidates), count, _BLOCK_CELLS):
        tested = candidates[part]
        pairs = against(sample, tested)
        stays = ~_is_beaten(sample, pairs, levels.tie).any(axis=1)
        tested = tested[stays]
        is_tied[tested] = True
        pairs = Pairs(*(values[stays] for values in pairs))
        most = _upper_limits(sample, pairs, levels.upper)
        least = np.maximum(pairs.behind - sample.margins(pairs.squares, levels.lower, -pairs.cubes), 0)
        # If one of these is the best, its own gap is the negative of the runner-up's.
        diagonal = np.arange(len(tested)), tested
        most[diagonal] = least[diagonal] = np.inf
        most[diagonal], least[diagonal] = -least.min(axis=1), -most.min(axis=1)
        low = np.minimum(low, least.min(axis=0, initial=np.inf))
        high = np.maximum(high, most.max(axis=0, initial=-np.inf))
    return Gaps(is_tied, low + 0.0, high + 0.0)


def excess_bound(sample: Sample, alpha: float) -> float:
    """At least the upper limit that `gaps_to_the_best` gives the table's best, without comparing all pairs."""
    levels = _levels(sample.n_models, alpha)
    pairs = _best_against_all(sample)
    is_candidate = ~_is_beaten(sample, pairs, levels.tie)
    is_candidate[sample.best] = False
    return float(_upper_limits(sample, pairs, levels.upper)[is_candidate].max(initial=0))


def _best_against_all(sample: Sample) -> Pairs:
    return Pairs(-sample.gaps, sample.squares, -sample.moments.cubes)


def against(sample: Sample, leading: Ints) -> Pairs:
    """[one of these candidates, any model]."""
    order = np.r_[leading, np.setdiff1d(np.arange(sample.n_models), leading)]
    back = np.argsort(order)
    products = sample.products(order, len(leading))[:, back]
    squares = np.maximum(sample.squares[leading, None] + sample.squares - 2 * products, 0)
    cubes = sample.paired_cubes(order, len(leading))[:, back] if sample.allows_for_skew else np.zeros_like(squares)
    return Pairs(sample.gaps - sample.gaps[leading, None], squares, cubes)


def _upper_limits(sample: Sample, pairs: Pairs, alpha: float) -> Floats:
    """For candidates that are not beaten. The limits are above 0, or they would contradict the test."""
    limits = pairs.behind + sample.margins(pairs.squares, alpha, pairs.cubes)
    return np.minimum(np.maximum(limits, sample.step / 2), sample.scale.width)


def _is_beaten(sample: Sample, pairs: Pairs, alpha: float) -> Bools:
    """Whether a one-sided test shows that the candidate is in truth behind. On 0/1 results it is McNemar's, exact."""
    if not sample.is_pass_fail:
        # Of the margin's step, a test needs only the half that corrects for continuity.
        return pairs.behind + sample.margins(pairs.squares, alpha, pairs.cubes) < sample.step / 2
    lead = np.round(-pairs.behind * sample.n_rows)
    apart = np.round(pairs.squares + pairs.behind**2 * sample.n_rows)  # the rows on which the two differ
    is_beaten = lead > 0
    is_beaten[is_beaten] = bdtr((apart - lead)[is_beaten] / 2, apart[is_beaten].astype(int), 0.5) <= alpha
    return is_beaten
