"""The tightest box around the positives, in any number of axes: what it misses, and the tail of its failure.

Given K positives the axes are independent, and the box fails if the product of its *spans* is at most a share ρ of the
target's. A share Q of the target holds all K with chance Q^K, which is at most ρ^K (Q/ρ)^θ for any θ up to K. So K is
drawn with the weight ρ^K, and each span with the weight span^θ. The last span is summed over. Samples with fewer than θ
positives are an event of their own, and θ is chosen to make the sum of the two ceilings least.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy.special import rel_entr

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import log_sum
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, first_reaching, next_unit
from pacsim.kernels.draws import FORCED, side_key
from pacsim.kernels.gaps import next_gap, one_of
from pacsim.problems.family import EventUnion

_BIN_RATIO = 1.02
_FINEST_BIN = 1e-12  # of the target's side
_N_TILTS = 40
_MOST_PRODUCTS = 200_000  # that are tried in the search for the least bad box


class Target(NamedTuple):
    width: float
    d: int
    n_points: float  # of the grid


class _Proposal(NamedTuple):
    """For one sample size."""

    log_total: float
    theta: int
    few_share: float  # of the ceiling, for fewer than θ positives
    few_chance: float  # of a positive there
    chance: float  # of a positive otherwise, given that the least bad box's errors are missed
    usual: float  # about so many positives then
    # More positives are likelier to hit a box's faces, so a share of the trials draws more of them.
    tilt: float
    tilted_share: float
    # By bins of the points that a span misses:
    starts: Floats
    counts: Floats
    up_to: Floats
    log_tops: Floats  # the greatest weight in each
    log_last_top: float  # the same for the last axis


def missed_by_tightest(target: Target, keys: Words, sizes: Ints) -> Floats:
    """[trial, size]."""
    errors = np.empty((len(keys), len(sizes)))
    _fill_errors(target, keys, sizes, np.empty(1, np.uint64), errors)
    return errors


def tightest_nanoseconds(d: int, sizes: Ints) -> float:
    return (80.0 + 50 * d) * len(sizes)


def tightest_tail(width: int, d: int, n_points: int, least: int) -> EventUnion:
    """A bad box misses at least `least` points, and the target has as many."""
    target = Target(float(width), d, float(n_points))

    def at(m: int) -> tuple[float, _Proposal]:
        fewest = float(_fewest_bad_errors(width, d, least))
        return fewest, _proposal(target, fewest, m)

    def shares(keys: Words, sizes: Ints) -> Floats:
        x = np.empty((len(sizes), len(keys)))
        for m, at_size in zip(sizes.tolist(), x):
            _fill_shares(target, *at(m), m, keys, np.empty(1, np.uint64), at_size)
        return x.T

    def log_total(sizes: Ints) -> Floats:
        return np.array([at(m)[1].log_total for m in sizes.tolist()])

    return EventUnion(log_total, shares, lambda sizes: 2 * tightest_nanoseconds(d, sizes))


@lru_cache(maxsize=256)
def _fewest_bad_errors(width: int, d: int, least: int) -> int:
    """On a coarse grid, no box may miss just `least` points. Where boxes are too many to list, some nearly does."""
    whole = width**d
    most = whole - least
    best = 0
    good = {whole}
    n_tried = 0
    for _ in range(d):
        firsts = {volume: most // (volume // width) for volume in good}  # the longest span that makes it bad
        best = max(best, *(volume // width * span for volume, span in firsts.items()))
        n_tried += sum(width - span for span in firsts.values())
        if n_tried > _MOST_PRODUCTS:
            return least
        good = {volume // width * span for volume, first in firsts.items() for span in range(first + 1, width + 1)}
    return whole - best


def hit_chance(n_positives: float, span: float) -> float:
    """That some positive lies in a given layer of the span. It also takes arrays."""
    return -np.expm1(n_positives * np.log1p(-1 / span))


_hit_chance = helper(hit_chance)


@lru_cache(maxsize=16)
def _bins(width: float) -> tuple[Floats, Floats]:
    """Of the points that a span misses: each bin's first number, and how many it has. They are fine at both ends."""
    finest = max(1.0, _FINEST_BIN * width)
    steps = np.floor(np.geomspace(finest, width, math.ceil(math.log(width / finest, _BIN_RATIO)) + 1))
    edges = np.unique(np.r_[0, steps, width - steps, width].clip(0, width))
    return edges[:-1], np.diff(edges)


@lru_cache(maxsize=1024)
def _proposal(target: Target, fewest: float, m: int) -> _Proposal:
    width, d, n_points = target
    whole = width**d
    volume = whole / n_points
    chance = (whole - fewest) / max(n_points - fewest, 1)
    usual = m * chance + 2 * d
    tilt = 2 * d / usual
    log_tilted = m * math.log1p(chance * math.expm1(tilt)) - tilt * usual

    thetas = np.unique(np.geomspace(1, min(usual, m + 1), _N_TILTS).round())
    few_chances = np.minimum((thetas - 1) / m, volume)
    log_few = -m * (rel_entr(few_chances, volume) + rel_entr(1 - few_chances, 1 - volume))  # Chernoff's bound

    starts, counts = _bins(width)
    lasts = starts + counts - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        hits = hit_chance(usual, np.maximum(width - lasts, 1))  # type: ignore[arg-type]
        log_weights = thetas[:, None] * np.log1p(-starts / width)
        log_tops = log_weights + np.log1p(lasts) + 2 * np.log(hits)
        log_last_tops = (log_weights + np.log1p(lasts * hits)).max(axis=1)
        log_sums = log_sum(log_tops + np.log(counts))
        log_many = m * np.log1p(-fewest / n_points) - thetas * np.log1p(-fewest / whole)
    log_many += np.logaddexp(0, log_tilted) + (d - 1) * log_sums + log_last_tops
    if fewest == whole:  # only the empty set is bad
        log_many[:] = -np.inf
    log_totals = np.logaddexp(log_few, log_many)
    best = int(log_totals.argmin())
    return _Proposal(
        log_total=float(log_totals[best]),
        theta=int(thetas[best]),
        few_share=1.0 if log_many[best] == -np.inf else math.exp(log_few[best] - log_totals[best]),
        few_chance=float(few_chances[best]),
        chance=chance,
        usual=usual,
        tilt=tilt,
        tilted_share=math.exp(log_tilted - np.logaddexp(0, log_tilted)),
        starts=starts,
        counts=counts,
        up_to=(np.exp(log_tops[best] - log_sums[best]) * counts).cumsum(),
        log_tops=log_tops[best].copy(),
        log_last_top=float(log_last_tops[best]),
    )


@helper
def _missed(target: Target, n_positives: int, state: Words) -> float:
    whole = 1.0  # these two are over the axes so far
    missed = 0.0
    for _ in range(target.d):
        low, length, n_left = next_gap(state, target.width, n_positives, target.width)
        short = np.floor(low) + np.floor(next_gap(state, length, n_left, length)[0])
        missed = missed * target.width + (whole - missed) * short
        whole = whole * target.width
    return missed


@kernel
def _fill_errors(target: Target, keys: Words, sizes: Ints, state: Words, errors: Floats) -> None:
    volume = min(target.width**target.d / target.n_points, 1.0)
    for t in range(len(keys)):
        for j in range(len(sizes)):
            state[0] = side_key(keys[t], FORCED)
            n_positives = binomial(state, sizes[j], volume)
            state[0] = keys[t]
            errors[t, j] = _missed(target, n_positives, state)


@helper
def _log_both_ends(n_positives: int, span: float) -> float:
    """Of the chance that positives within a span lie in its first layer and in its last."""
    if span <= 1:
        return 0.0
    if n_positives < 2:
        return -math.inf
    hit = _hit_chance(n_positives, span)
    lacking = _hit_chance(n_positives, (span - 1) ** 2) * (1 - hit) ** 2  # for the two events' shunning each other
    return 2 * math.log(hit) + math.log1p(-lacking / hit / hit)


@helper
def _share_with_few(target: Target, fewest: float, proposal: _Proposal, m: int, state: Words) -> float:
    n_positives = binomial(state, m, proposal.few_chance)
    if n_positives >= proposal.theta or (n_positives and _missed(target, n_positives, state) < fewest):
        return 0.0
    volume = target.width**target.d / target.n_points
    if proposal.few_chance >= volume:
        return 1.0
    odds_ratio = proposal.few_chance * (1 - volume) / ((1 - proposal.few_chance) * volume)
    return odds_ratio ** (proposal.theta - 1 - n_positives)


@helper
def _share_with_many(target: Target, fewest: float, proposal: _Proposal, m: int, state: Words) -> float:
    width = target.width
    chance = proposal.chance
    if next_unit(state) < proposal.tilted_share:
        chance = chance / (chance + (1 - chance) * math.exp(-proposal.tilt))
    n_positives = binomial(state, m, chance)
    if n_positives < proposal.theta:
        return 0.0
    log_share = (proposal.theta - n_positives) * math.log1p(-fewest / width**target.d) - proposal.log_last_top
    log_share -= math.log1p(math.exp(proposal.tilt * (n_positives - proposal.usual)))
    whole = 1.0
    missed = 0.0
    for _ in range(target.d - 1):
        place = first_reaching(proposal.up_to, len(proposal.up_to), next_unit(state))
        short = proposal.starts[place] + one_of(state, proposal.counts[place])
        log_share += n_positives * math.log1p(-short / width) + math.log1p(short) - proposal.log_tops[place]
        log_share += _log_both_ends(n_positives, width - short)
        missed = missed * width + (whole - missed) * short
        whole = whole * width
    short = max(np.ceil((fewest - missed * width) / (whole - missed)), 0.0)
    if not short < width:
        return 0.0
    log_share += n_positives * math.log1p(-short / width) + math.log1p(short * _hit_chance(n_positives, width - short))
    return min(math.exp(log_share), 1.0)


@kernel
def _fill_shares(
    target: Target, fewest: float, proposal: _Proposal, m: int, keys: Words, state: Words, x: Floats
) -> None:
    for t in range(len(keys)):
        state[0] = keys[t]
        if next_unit(state) < proposal.few_share:
            x[t] = _share_with_few(target, fewest, proposal, m, state)
        else:
            x[t] = _share_with_many(target, fewest, proposal, m, state)
