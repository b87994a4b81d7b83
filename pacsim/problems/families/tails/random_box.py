"""The tail of ERM's failure with random ties, for boxes in the plane. A line is a plane of height 1.

Failure is the sum over bad boxes h of (1 − L(h))^m E[1 / survivors, given that h survives]. Some boxes between h and
the target survive with it. These *sure survivors* give each term a ceiling:

- An edge that lies outside the target can move back to it.
- One that lies inside can move out to it too, unless the box sticks out across that edge and would take in a corner.
  It then moves up to the first negative in the corner, its *blocker*. A near blocker is rare, but leaves few survivors,
  so it is placed on purpose.

The bad boxes are cut into *regions*, in each of which the ceilings can be added up and drawn from. Regions are halved
where their sum is largest, to bring it down.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import log_sum
from pacsim.problems.families.tails.random_box_kernel import (
    APART,
    MOST_BLOCKERS,
    NO_EDGE,
    NO_POSITIVE,
    OVERLAPPING,
    Grid,
    Regions,
    Work,
    errors_of,
    fill_shares,
    harmonic_weight,
    n_halves,
)
from pacsim.problems.family import EventUnion

_MOST_REGIONS = 12_000
_MOST_HALVINGS = 200
_LOG_LEADING = math.log(8)  # regions within this factor of the largest are halved together
# A trial yields a small share, and seldom just 0 or 1, so even a ceiling of 10 beats counting.
_LOG_USEFUL = math.log(10)
_NANOSECONDS = 500  # for a trial
_NANOSECONDS_TO_A_DRAW = 40  # without a positive, where the whole sample matters

_IS_HIGH = np.array(list(product([False, True], repeat=4)))  # [vertex, coordinate]


def random_box_tail(grid: Grid) -> EventUnion:
    def regions_at(m: int) -> Regions:
        return _partition(grid, 2 ** (m + MOST_BLOCKERS).bit_length())  # sizes within a factor of two share them

    def log_total(sizes: Ints) -> Floats:
        totals = [
            log_sum(_log_ceilings(grid, regions_at(m), m)) if m > MOST_BLOCKERS else np.inf for m in sizes.tolist()
        ]
        return np.array(totals)

    def shares(keys: Words, sizes: Ints) -> Floats:
        x = np.empty((len(sizes), len(keys)))
        for m, at_size in zip(sizes.tolist(), x):
            logs = _log_ceilings(grid, regions_at(m), m)
            up_to = np.exp(logs - logs.max()).cumsum()
            fill_shares(grid, regions_at(m), up_to / up_to[-1], m, keys, Work.empty(), at_size)
        return x.T

    def nanoseconds(sizes: Ints) -> float:
        no_positive = np.exp(-sizes * max(grid.width * grid.height - grid.least, 0) / grid.n_points)
        return float((_NANOSECONDS + _NANOSECONDS_TO_A_DRAW * no_positive * sizes).sum())

    return EventUnion(log_total, shares, nanoseconds, _LOG_USEFUL)


def _log_ceilings(grid: Grid, regions: Regions, m: int) -> Floats:
    fewest = regions.fewest_errors
    with np.errstate(divide="ignore"):
        along = np.where(regions.steep_edge == NO_EDGE, 1, _steps(grid, fewest, regions.slope, m))
    log_counts = np.log(regions.clear + m * regions.blocked).sum(axis=1) + np.log(along)
    return log_counts + m * np.log1p(-fewest / grid.n_points)


def _steps(grid: Grid, fewest_errors: Floats, slope: Floats, m: int) -> Floats:
    """The sum of a geometric series that lies above the terms along a steep edge."""
    return -1 / np.expm1(-(m - MOST_BLOCKERS) * np.abs(slope) / (grid.n_points - fewest_errors))


@lru_cache(maxsize=32)
def _partition(grid: Grid, m: int) -> Regions:
    sides = grid.width, grid.width, grid.height, grid.height
    # An edge lies outside the target, or inside it if that is more than one cell wide.
    ranges = [[(1 - side, -1.0), (0.0, room)] if side > 1 else [(0.0, room)] for side, room in zip(sides, grid.rooms)]
    overlapping = _halved(grid, m, OVERLAPPING, np.array(list(product(*ranges))))

    # A box that is apart from the target survives only without a positive. That event alone may be ceiling enough.
    target = grid.width * grid.height
    zeros = np.zeros((1, 4))
    rest = Regions(
        kind=np.array([NO_POSITIVE]),
        fewest_errors=np.array([target]),
        steep_edge=np.array([NO_EDGE]),
        slope=np.zeros(1),
        low=zeros,
        high=zeros,
        is_slack=zeros > 0,
        clear=zeros + 1,
        blocked=zeros,
    )
    if target < grid.least:
        x = grid.width + grid.rooms[0] + grid.rooms[1]
        y = grid.height + grid.rooms[2] + grid.rooms[3]
        apart = _halved(grid, m, APART, np.array([[(1, x), (0, x - 1), (1, y), (0, y - 1)]]))
        rest = min(rest, apart, key=lambda regions: float(log_sum(_log_ceilings(grid, regions, m))))
    if target == grid.n_points:  # every example is positive
        return overlapping
    return Regions(*map(np.concatenate, zip(overlapping, rest)))


def _halved(grid: Grid, m: int, kind: int, ranges: Floats) -> Regions:
    """`ranges` is [region, coordinate, low or high]."""
    regions, widest = _described(grid, m, kind, ranges[:, :, 0], ranges[:, :, 1])
    for _ in range(_MOST_HALVINGS):
        logs = np.where(widest == NO_EDGE, -np.inf, _log_ceilings(grid, regions, m))
        is_cut = logs > logs.max(initial=-np.inf) - _LOG_LEADING
        if len(logs) > _MOST_REGIONS or not is_cut.any():
            break
        low = regions.low[is_cut]
        high = regions.high[is_cut]
        is_halved = np.arange(4) == widest[is_cut, None]
        middle = np.floor((low + high) / 2)
        lows = np.r_[low, np.where(is_halved, middle + 1, low)]
        highs = np.r_[np.where(is_halved, middle, high), high]
        halves, their_widest = _described(grid, m, kind, lows, highs)
        regions = Regions(*(np.concatenate([old[~is_cut], new]) for old, new in zip(regions, halves)))
        widest = np.r_[widest[~is_cut], their_widest]
    return regions


def _described(grid: Grid, m: int, kind: int, low: Floats, high: Floats) -> tuple[Regions, Ints]:
    """Those that hold a bad box; and for each, the coordinate in which errors vary most."""
    vertices = np.where(_IS_HIGH, high[:, None], low[:, None])
    errors = np.asarray(errors_of(kind, tuple(vertices.T), grid.width, grid.height)).T  # [region, vertex]
    fewest = np.maximum(errors.min(axis=1), grid.least)
    inward = np.maximum(-high, 0)
    has_boxes = (inward[:, :2].sum(axis=1) < grid.width) & (inward[:, 2:].sum(axis=1) < grid.height)
    is_kept = has_boxes & (errors.max(axis=1) >= grid.least) & (fewest < grid.n_points)
    low, high, errors, fewest = (values[is_kept] for values in (low, high, errors, fewest))

    rises = np.stack([errors[:, is_high] - errors[:, ~is_high] for is_high in _IS_HIGH.T], axis=1)
    variation = np.abs(rises).max(axis=2)
    widest = np.where(variation.any(axis=1), variation.argmax(axis=1), NO_EDGE)
    counts = high - low + 1
    slopes = (rises.min(axis=2).clip(min=0) + rises.max(axis=2).clip(max=0)) / np.maximum(counts - 1, 1)

    # A slack edge adds at most `clear` + m × `blocked` for one shift, and `all_clear` + … for all of its shifts.
    near = np.minimum(np.abs(low), np.abs(high))
    sticks_out = np.maximum(high, 0).reshape(-1, 2, 2).sum(axis=2)[:, [1, 1, 0, 0]]
    blocked = (high < 0) * sticks_out / (grid.n_points - fewest[:, None]) * _harmonic_sum(0 * near, np.abs(low))
    is_slack = (kind == OVERLAPPING) & (m * blocked < 1)
    blocked *= is_slack
    clear = np.where(is_slack, 1 / (near + 1), 1)
    all_clear = np.where(is_slack, _harmonic_sum(near, counts), counts)

    with np.errstate(divide="ignore"):
        savings = (all_clear + m * blocked * counts) / (clear + m * blocked) / _steps(grid, fewest[:, None], slopes, m)
    steep_edge = np.where(savings.max(axis=1) > 1, savings.argmax(axis=1), NO_EDGE)
    is_steep = np.arange(4) == steep_edge[:, None]
    clear = np.where(is_steep, clear, all_clear)
    if kind == APART:
        clear[:, ::2] /= n_halves(low[:, ::2])
    slope = slopes[np.arange(len(low)), steep_edge]
    blocked *= np.where(is_steep, 1, counts)
    return Regions(np.full(len(low), kind), fewest, steep_edge, slope, low, high, is_slack, clear, blocked), widest


def _harmonic_sum(least: Floats, count: Floats) -> Floats:
    """At least Σ 1/(number + 1) over so many whole numbers, as the kernel draws them."""
    return np.log1p(count / (least + 1)) * harmonic_weight(least)
