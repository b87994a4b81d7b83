"""Drawing how often each item comes up in n draws, in a time that need not grow with n.

Few draws are made one by one, from an alias table. Many are split by binomials: so many fall on the first item, so many
of the rest on the second, and so on. The generator here has a `state`, since the number of its uses is not known ahead.
"""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.compiler import helper
from pacsim.kernels.draws import GAMMA, fill_alias, mix, unit

_LEAST_REJECTED_MEAN = 10  # Hörmann's method holds from here on
_ARRIVALS_AT_ONCE = 0.875  # of the mean
_NEAR_THE_MODE = 24  # so many factors cost less than the gamma function
_DRAWS_TO_A_BINOMIAL = 12  # so many single draws cost as much as one binomial


class Urns(NamedTuple):
    """Several distributions, each over a run of neighbouring items."""

    rest: Floats  # the chance of this item or a later one of its run
    kept: Floats  # with `alias`, as `fill_alias` leaves them
    alias: Ints
    items: Ints  # room for a few draws
    counts: Ints  # how often each item has come up; whoever reads a count clears it
    state: Words  # of the generator, in one word

    @classmethod
    def empty(cls, n_items: int) -> Urns:
        alias, items, counts = (np.zeros(shape, np.int32) for shape in [(n_items, 2), 256, n_items])
        return cls(np.empty(n_items), np.empty(n_items), alias, items, counts, np.zeros(1, np.uint64))


@helper
def next_unit(state: Words) -> float:
    state[0] += GAMMA
    return unit(mix(state[0]))


@helper
def first_reaching(up_to: Floats, n_filled: int, level: float) -> int:
    """The first of some ascending numbers that is not below the level, or else the last."""
    place = 0
    n_left = n_filled
    while n_left > 1:
        half = n_left >> 1
        place += half * (up_to[place + half - 1] < level)  # without a branch, which could not be predicted
        n_left -= half
    return place


@helper
def _by_inversion(state: Words, n: int, p: float) -> int:
    odds = p / (1 - p)
    first = math.exp(n * math.log1p(-p))
    left = next_unit(state)
    chance = first
    k = 0
    while left > chance:
        left = left - chance
        k = k + 1
        chance *= odds * (n - k + 1) / k
        if not chance > 0:  # rounding has left a sliver past the end
            left = next_unit(state)
            chance = first
            k = 0
    return k


@helper
def _against_mode(n: int, p: float, k: float, mode: float) -> float:
    """The binomial chance of k, over that of the mode."""
    if abs(k - mode) > _NEAR_THE_MODE:
        log_ratio = math.lgamma(mode + 1) + math.lgamma(n - mode + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        return math.exp(log_ratio + (k - mode) * math.log(p / (1 - p)))
    rises = 1.0
    falls = 1.0
    for i in range(int(min(k, mode)), int(max(k, mode))):
        rises = rises * ((n - i) * p)
        falls = falls * ((i + 1) * (1 - p))
    return rises / falls if k > mode else falls / rises


@helper
def _by_rejection(state: Words, n: int, p: float) -> int:
    """BTRS, from Hörmann, "The generation of binomial random variates" (1993), in the paper's letters."""
    spread = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u = next_unit(state) - 0.5
        v = next_unit(state)
        us = 0.5 - abs(u)
        k = np.floor((2 * a / us + b) * u + n * p + 0.5)
        if k < 0 or k > n:
            continue
        if us >= 0.07 and v <= 0.92 - 4.2 / b:
            return int(k)
        mode = np.floor((n + 1) * p)
        alpha = (2.83 + 5.1 / b) * spread
        if v * alpha / (a / (us * us) + b) <= _against_mode(n, p, k, mode):
            return int(k)


@helper
def binomial(state: Words, n: int, p: float) -> int:
    rarer = min(p, 1 - p)
    k = _by_inversion(state, n, rarer) if n * rarer < _LEAST_REJECTED_MEAN else _by_rejection(state, n, rarer)
    return k if p <= 0.5 else n - k


@helper
def _gamma(state: Words, shape: int) -> float:
    """By Marsaglia and Tsang's method (2000), in the paper's letters."""
    d = shape - 1 / 3
    while True:
        x = math.sqrt(-2 * math.log(next_unit(state))) * math.cos(2 * math.pi * next_unit(state))
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(next_unit(state)) < x * x / 2 + d * (1 - v + math.log(v)):
            return d * v


@helper
def poisson(state: Words, mean: float) -> int:
    """The arrivals of a process of rate 1. Most are passed at once, since the time of the k-th is a gamma variable."""
    count = 0
    while mean > _LEAST_REJECTED_MEAN:
        k = int(_ARRIVALS_AT_ONCE * mean)
        arrival = _gamma(state, k)
        if arrival >= mean:  # those before it are uniform up to there
            return count + binomial(state, k - 1, mean / arrival)
        count = count + k
        mean = mean - arrival
    while mean > 0:
        mean += math.log(next_unit(state))
        count += mean > 0
    return count


@helper
def prepare_urn(urns: Urns, start: int, stop: int) -> None:
    """Make a distribution of the weights that have been written into `rest`."""
    rest = urns.rest
    total = 0.0
    for i in range(stop - 1, start - 1, -1):
        urns.kept[i] = rest[i]
        total = total + rest[i]
        rest[i] = total
    for i in range(start, stop):
        rest[i] = rest[i] / total
        urns.kept[i] = urns.kept[i] / total * (stop - start)
    fill_alias(urns.kept, urns.alias, start, stop)


@helper
def draw_counts(urns: Urns, n: int, start: int, stop: int, drawn: Ints, n_drawn: int) -> int:
    """Count n draws from one run. The items that came up are added to `drawn`, whose new length is returned."""
    rest = urns.rest
    counts = urns.counts
    items = urns.items
    size = stop - start
    counter = urns.state[0]
    if size > 1 and n < _DRAWS_TO_A_BINOMIAL * size:
        for first in range(0, n, len(items)):
            count = min(len(items), n - first)
            for i in range(count):  # in a loop of its own, so that no draw waits for the one before to be counted
                counter += GAMMA
                place = unit(mix(counter)) * size
                slot = np.uint64(start + int(place))
                items[i] = urns.alias[slot, np.uint64(place - np.floor(place) < urns.kept[slot])]
            for i in range(count):
                item = np.uint64(items[i])
                drawn[np.uint64(n_drawn)] = item
                n_drawn += counts[item] == 0
                counts[item] += 1
        urns.state[0] = counter
        return n_drawn
    for i in range(start, stop):
        later = binomial(urns.state, n, rest[i + 1] / rest[i]) if n and i + 1 < stop else 0
        drawn[n_drawn] = i
        counts[i] = n - later
        n_drawn += n > later
        n = later
    return n_drawn
