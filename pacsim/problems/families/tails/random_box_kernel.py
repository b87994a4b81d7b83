"""One trial for the tail of a random consistent box: draw a bad box, spare it, and find the chance that it is picked.

A box is given by the *shifts* of its four edges, outward from the target's: left, right, bottom and top. Cells are
counted from the target's first. All are floats, since a line may be longer than any integer.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, Words
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, first_reaching, next_unit
from pacsim.kernels.draws import FORCED, side_key
from pacsim.kernels.gaps import next_gap, one_of

# The kinds of region. One of boxes *apart* from the target has other coordinates: length and start, on each axis.
OVERLAPPING, APART, NO_POSITIVE = range(3)
NO_EDGE = -1
MOST_BLOCKERS = 2  # an edge on each axis, or both on one

_NEGLIGIBLE = 1e-15
_SURELY_KEPT = 0.1  # trials that can yield less are dropped at random, and those that remain are weighted up
_Box = tuple[float, float, float, float]


class Grid(NamedTuple):
    width: float  # of the target
    height: float
    rooms: _Box  # between each of its edges and the wall
    n_points: float
    least: float  # errors of a bad box


class Regions(NamedTuple):
    """Each is a range of each coordinate, with the way to draw from it."""

    kind: Ints
    fewest_errors: Floats  # of a bad box
    steep_edge: Ints  # along which errors surely grow, or NO_EDGE
    slope: Floats  # at least so many errors to a step. It is negative if they grow downward
    # [region, coordinate]:
    low: Floats
    high: Floats
    is_slack: Bools  # whether the sure survivors vary in that edge
    clear: Floats  # an edge's factor in the ceiling is clear + m × blocked
    blocked: Floats


class Work(NamedTuple):
    """Room for one trial."""

    box: Floats
    widened: Floats  # the box with its inward edges moved out as far as no negative stops them
    tried: Floats
    sure: Floats  # [least or greatest, edge]: the shifts of the sure survivors
    free: Floats  # the same, for what the examples beside the tightest box leave
    patches: Floats  # rectangles of negatives: x, y, width, height and count. The corners, and then each edge's blocker
    state: Words
    patch_state: Words

    @classmethod
    def empty(cls) -> Work:
        box, widened, tried = np.zeros((3, 4))
        sure, free = np.zeros((2, 2, 4))
        state, patch_state = np.zeros((2, 1), np.uint64)
        return cls(box, widened, tried, sure, free, np.zeros((8, 5)), state, patch_state)


def errors_of(kind: int, box: _Box, width: float, height: float) -> float:
    """Linear in each coordinate, within a region. It also takes arrays."""
    in_x = np.maximum(-box[0], 0) + np.maximum(-box[1], 0)
    in_y = np.maximum(-box[2], 0) + np.maximum(-box[3], 0)
    out_x = np.maximum(box[0], 0) + np.maximum(box[1], 0)
    out_y = np.maximum(box[2], 0) + np.maximum(box[3], 0)
    overlapping = in_x * height + (width - in_x) * (in_y + out_y) + out_x * (height - in_y + out_y)
    return (kind == OVERLAPPING) * overlapping + (kind != OVERLAPPING) * (width * height + box[0] * box[2])


def n_halves(length: Any) -> Any:
    """The ways to put one edge in each half of a length."""
    return np.ceil(length / 2) * (np.floor(length / 2) + 1)


def harmonic_weight(shift: Any) -> Any:
    """1/(shift + 1), over the chance that a log-uniform draw gives that shift. It falls from 1.44 to 1."""
    return 1 / ((shift + 1) * np.log1p(1 / (shift + 1)))


_errors_of = helper(errors_of)
_n_halves = helper(n_halves)
_harmonic_weight = helper(harmonic_weight)


@helper
def _errors(kind: int, box: Floats, grid: Grid) -> float:
    return _errors_of(kind, (box[0], box[1], box[2], box[3]), grid.width, grid.height)


@helper
def _side(grid: Grid, axis: int) -> float:
    return grid.height if axis else grid.width


@helper
def _overlap(grid: Grid, box: Floats, axis: int) -> float:
    return max(_side(grid, axis) + min(box[2 * axis], 0.0) + min(box[2 * axis + 1], 0.0), 0.0)


@helper
def _holds(grid: Grid, box: Floats, x: float, y: float) -> bool:
    return (-box[0] <= x) & (x < grid.width + box[1]) & (-box[2] <= y) & (y < grid.height + box[3])


@helper
def _sticks_out(box: Floats, edge: int) -> float:
    """How far the box reaches beyond the target, across that edge's axis."""
    across = 2 - 2 * (edge // 2)
    return max(box[across], 0.0) + max(box[across + 1], 0.0)


@helper
def _log_uniform(state: Words, least: float, count: float) -> tuple[float, float]:
    """One of so many whole numbers, about in proportion to 1/(number + 1); and the share that corrects for "about"."""
    number = np.floor((least + 1) * (1 + count / (least + 1)) ** next_unit(state)) - 1
    return number, _harmonic_weight(number) / _harmonic_weight(least)


@helper
def _draw_bad_box(grid: Grid, regions: Regions, r: int, m: int, work: Work) -> tuple[float, float]:
    """Returns its errors, and its share of the ceiling so far. It also decides which edges have a blocker."""
    box = work.box
    kind = regions.kind[r]
    steep = regions.steep_edge[r]
    share = 1.0
    for edge in range(4):
        low = regions.low[r, edge]
        high = regions.high[r, edge]
        blocked = m * regions.blocked[r, edge]
        is_blocked = next_unit(work.state) * (regions.clear[r, edge] + blocked) < blocked
        work.patches[4 + edge, 4] = is_blocked
        if regions.is_slack[r, edge] and edge != steep and not is_blocked:
            shift, correction = _log_uniform(work.state, min(abs(low), abs(high)), high - low + 1)
            share *= correction
            box[edge] = -shift if high < 0 else shift
        else:
            box[edge] = low + one_of(work.state, high - low + 1)
    if steep == NO_EDGE:
        errors = _errors(kind, box, grid)
        return errors, share * (errors >= grid.least)

    # Go to the first bad box along the steep edge, and a geometric distance beyond.
    low = regions.low[r, steep]
    high = regions.high[r, steep]
    is_rising = regions.slope[r] > 0
    box[steep] = high if is_rising else low
    most = _errors(kind, box, grid)
    box[steep] = low if is_rising else high
    errors = _errors(kind, box, grid)
    slope = (most - errors) / (high - low)
    decay = (m - MOST_BLOCKERS) * abs(regions.slope[r]) / (grid.n_points - regions.fewest_errors[r])
    beyond = np.floor(-math.log(next_unit(work.state)) / decay)
    steps = max(np.ceil((grid.least - errors) / slope), 0.0) + beyond
    box[steep] += steps if is_rising else -steps
    if regions.is_slack[r, steep] and not work.patches[4 + steep, 4]:
        share *= (min(abs(low), abs(high)) + 1) / (abs(box[steep]) + 1)
    return errors + slope * steps, share * math.exp(decay * beyond) * (steps <= high - low)


@helper
def _widen(grid: Grid, regions: Regions, r: int, m: int, work: Work) -> tuple[float, float, int]:
    """Set the sure survivors of a box that overlaps the target, and place the blockers.

    Returns what that does to its share, the further area that must hold no example, and the draws that are left.
    """
    box = work.box
    share = 1.0 if _overlap(grid, box, 0) * _overlap(grid, box, 1) > 0 else 0.0
    area = 0.0
    n_left = m
    for edge in range(4):
        breadth = _sticks_out(box, edge)
        steps = max(-box[edge], 0.0) if regions.is_slack[r, edge] else 0.0
        if work.patches[4 + edge, 4]:
            steps, correction = _log_uniform(work.state, 0.0, -regions.low[r, edge])
            share *= correction * (steps < -box[edge]) * breadth / _sticks_out(regions.high[r], edge) * n_left / m
            n_left -= 1
            axis = edge // 2
            first = 2 - 2 * axis
            across = one_of(work.state, breadth) - max(box[first], 0.0)
            layer = box[edge] + steps
            blocker = work.patches[4 + edge]
            blocker[axis] = _side(grid, axis) + layer if edge & 1 else -layer - 1
            blocker[1 - axis] = across + (across >= 0) * _side(grid, 1 - axis)
            blocker[2] = blocker[3] = 1
        area += steps * breadth
        work.widened[edge] = box[edge] + steps
        work.sure[0, edge] = min(box[edge], 0.0)
        work.sure[1, edge] = work.widened[edge]
    return share, area, n_left


@helper
def _place_apart(grid: Grid, regions: Regions, r: int, work: Work) -> float:
    """Turn lengths and starts into shifts. The sure survivors have an edge in each half. Returns the share."""
    box = work.box
    share = 1.0
    for axis in range(2):
        first = 2 * axis
        length = box[first]
        box[first] = grid.rooms[first] - box[first + 1]
        box[first + 1] = length - box[first] - _side(grid, axis)
        share *= _n_halves(regions.low[r, first]) / _n_halves(length) * (box[first + 1] <= grid.rooms[first + 1])
        work.sure[0, first] = box[first] - np.ceil(length / 2) + 1
        work.sure[0, first + 1] = box[first + 1] - np.floor(length / 2)
    for edge in range(4):
        work.sure[1, edge] = work.widened[edge] = box[edge]
    return share if _overlap(grid, box, 0) * _overlap(grid, box, 1) == 0 else 0.0


@helper
def _draw_positives(grid: Grid, area: float, n_draws: int, work: Work) -> tuple[int, float]:
    """Among draws in the area that is not forced to be empty. Returns their number, and a ceiling on the pick's chance.

    A sure survivor still survives if its edges move in as far as the positives allow.
    """
    inside = _overlap(grid, work.box, 0) * _overlap(grid, work.box, 1)
    n_positives = binomial(work.state, n_draws, min(inside / area, 1.0))
    ceiling = 1.0
    for axis in range(2 if n_positives else 0):
        length = _overlap(grid, work.box, axis)
        n_left = n_positives
        for edge in range(2 * axis, 2 * axis + 2):
            gap, length, n_left = next_gap(work.state, length, n_left, length)
            work.free[0, edge] = work.sure[0, edge] - np.floor(gap)
            n_sure = work.sure[1, edge] - work.sure[0, edge] + 1
            ceiling *= n_sure / (n_sure + np.floor(gap))
    return n_positives, ceiling


@helper
def _draw_negatives(grid: Grid, area: float, n_draws: int, n_positives: int, work: Work) -> float:
    """Returns the number of boxes from which the pick is to be drawn."""
    box = work.widened
    free = work.free
    patches = work.patches
    n_boxes = 1.0
    if n_positives == 0:  # then the one patch is the whole grid
        for axis in range(2):
            length = _side(grid, axis) + grid.rooms[2 * axis] + grid.rooms[2 * axis + 1]
            patches[0, axis] = -grid.rooms[2 * axis]
            patches[0, 2 + axis] = length
            n_boxes *= length * (length + 1) / 2
        for corner in range(4):
            patches[corner, 4] = 0 if corner else n_draws
        return n_boxes + 1  # with the empty set

    area -= _overlap(grid, work.box, 0) * _overlap(grid, work.box, 1)
    n_left = n_draws - n_positives
    for edge in range(4):
        across = 1 - edge // 2
        breadth = max(_side(grid, across) + free[0, 2 * across] + free[0, 2 * across + 1], 1.0)
        start = max(box[edge], 0.0)
        gap, area, n_left = next_gap(work.state, area, n_left, breadth * (grid.rooms[edge] - start))
        free[1, edge] = start + np.floor(gap / breadth)
        n_boxes *= free[1, edge] - free[0, edge] + 1
    for corner in range(4):
        x = corner & 1
        y = 2 + (corner >> 1)
        patches[corner, 0] = grid.width + free[0, x] if x else -free[1, x]
        patches[corner, 1] = grid.height + free[0, y] if y == 3 else -free[1, y]
        patches[corner, 2] = free[1, x] - free[0, x]
        patches[corner, 3] = free[1, y] - free[0, y]
        in_target = free[0, x] * free[0, y]
        in_box = (box[x] - free[0, x]) * (box[y] - free[0, y])
        in_both = (min(box[x], 0.0) - free[0, x]) * (min(box[y], 0.0) - free[0, y])
        open_area = patches[corner, 2] * patches[corner, 3] - in_target - in_box + in_both
        count = binomial(work.state, n_left, min(open_area / area, 1.0)) if open_area > 0 else 0
        patches[corner, 4] = count
        n_left -= count
        area -= open_area
    return n_boxes


@helper
def _count_held(grid: Grid, work: Work, key: np.uint64, most: float) -> int:
    """The negatives in the tried box. They are drawn anew from one key each time, so they need no memory."""
    patches = work.patches
    work.patch_state[0] = key
    count = 0
    for patch in range(len(patches)):
        n_left = patches[patch, 4]
        while n_left > 0:
            x = patches[patch, 0] + one_of(work.patch_state, patches[patch, 2])
            y = patches[patch, 1] + one_of(work.patch_state, patches[patch, 3])
            is_positive = (x >= 0) & (x < grid.width) & (y >= 0) & (y < grid.height)
            if patch >= 4 or not (is_positive | _holds(grid, work.widened, x, y)):
                n_left -= 1
                count += _holds(grid, work.tried, x, y)
                if count >= most:
                    return count
    return count


@helper
def _try_box(grid: Grid, has_positive: bool, free: Floats, state: Words, tried: Floats) -> None:
    for axis in range(2):
        first = 2 * axis
        if has_positive:
            for edge in range(first, first + 2):
                tried[edge] = free[0, edge] + one_of(state, free[1, edge] - free[0, edge] + 1)
        else:
            length = _side(grid, axis) + grid.rooms[first] + grid.rooms[first + 1]
            a = one_of(state, length + 1)
            b = one_of(state, length)
            tried[first] = grid.rooms[first] - min(a, b)
            tried[first + 1] = (b + 1 if b >= a else a) - grid.rooms[first] - _side(grid, axis)


@helper
def _chance_of_pick(
    grid: Grid, is_forced: bool, has_positive: bool, n_boxes: float, key: np.uint64, work: Work
) -> float:
    """That the pick is a sure survivor; or if no box was forced, that it is bad and apart from the target.

    Boxes are tried until one survives, which is then a uniform pick. A small chance of a sure survivor is added up at
    each try, rather than left to luck, and those are then left out of the tries.
    """
    tried = work.tried
    n_sure = 1.0 if is_forced else 0.0
    for edge in range(4):
        n_sure *= work.sure[1, edge] - work.sure[0, edge] + 1
    sure_chance = n_sure / n_boxes if 2 * n_sure < n_boxes else 0.0
    chance = 0.0
    unsettled = 1.0
    while unsettled > _NEGLIGIBLE:
        is_empty = not has_positive and next_unit(work.state) * n_boxes < 1
        _try_box(grid, has_positive, work.free, work.state, tried)
        is_sure = is_forced and not is_empty
        for edge in range(4):
            is_sure &= work.sure[0, edge] <= tried[edge] <= work.sure[1, edge]
        if is_sure and sure_chance > 0:
            continue
        if is_sure:
            return 1.0
        chance += unsettled * sure_chance
        unsettled *= 1 - sure_chance
        if is_empty or _count_held(grid, work, key, 1.0) == 0:
            if is_forced:
                break
            area = 0.0 if is_empty else (grid.width + tried[0] + tried[1]) * (grid.height + tried[2] + tried[3])
            is_apart = is_empty or _overlap(grid, tried, 0) * _overlap(grid, tried, 1) == 0
            return 1.0 if is_apart and grid.width * grid.height + area >= grid.least else 0.0
    return chance


@kernel
def fill_shares(grid: Grid, regions: Regions, up_to: Floats, m: int, keys: Words, work: Work, x: Floats) -> None:
    """`up_to` holds the running sum of the regions' shares of the ceiling."""
    for t in range(len(keys)):
        x[t] = 0.0
        work.state[0] = keys[t]
        r = first_reaching(up_to, len(up_to), next_unit(work.state))
        kind = regions.kind[r]
        fewest = regions.fewest_errors[r]
        empty_area, share = _draw_bad_box(grid, regions, r, m, work)
        n_draws = m
        if kind == OVERLAPPING:
            factor, further, n_draws = _widen(grid, regions, r, m, work)
            share *= factor
            empty_area += further
        elif kind == APART:
            share *= _place_apart(grid, regions, r, work)
        else:
            share = 1.0
            for edge in range(4):  # a box that holds nothing
                work.box[edge] = work.widened[edge] = -grid.n_points
        if not share > 0:
            continue
        share *= math.exp(n_draws * math.log1p((fewest - empty_area) / (grid.n_points - fewest)))
        luck = next_unit(work.state) * _SURELY_KEPT
        if not share > luck:
            continue
        area = grid.n_points - empty_area
        n_positives, ceiling = _draw_positives(grid, area, n_draws, work)
        if not share * ceiling > luck:
            continue
        share /= min(share * ceiling / _SURELY_KEPT, 1.0)

        has_positive = n_positives > 0
        n_boxes = _draw_negatives(grid, area, n_draws, n_positives, work)
        key = side_key(keys[t], FORCED)
        for edge in range(4):
            if work.patches[4 + edge, 4]:  # any negative of the blocker's layer could have been the one that was placed
                for other in range(4):
                    work.tried[other] = work.widened[other] + (other == edge)
                share /= max(_count_held(grid, work, key, np.inf), 1)
        x[t] = min(share * _chance_of_pick(grid, kind != NO_POSITIVE, has_positive, n_boxes, key, work), 1.0)
