"""Thresholds and intervals on a whole sample, sorted along the line. The time grows with m, and not with the class.

A *cut* lies before a point, or at the line's end. An interval is two cuts, and a threshold is one cut and the end. The
m draws part the cuts into m + 1 *stretches*, within which the sample cannot tell them apart.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import next_unit
from pacsim.kernels.draws import TIE_BREAKS, side_key, unit, word_at
from pacsim.kernels.gaps import one_of
from pacsim.problems.family import RANDOM, WORST, Family, Picks, Question
from pacsim.spec.noise import Noise
from pacsim.spec.numbers import held_size

_SORT_DRAW = 20.0  # nanoseconds
_PASS_DRAW = 6.0
_PICK = 60.0


class Line(NamedTuple):
    n: float
    start: float  # the target's two cuts
    stop: float
    is_ray: bool  # whether hypotheses go on to the end
    pos: float  # the flip rates
    neg: float

    @classmethod
    def of(cls, n: int, start: int, stop: int, is_ray: bool, noise: Noise) -> Line:
        return cls(float(n), float(start), float(stop), is_ray, float(noise.pos), float(noise.neg))


class _Sample(NamedTuple):
    """Sorted by point."""

    points: Floats
    tags: Ints  # twice the draw's number, plus 1 if its label is positive
    buckets: Ints  # room for sorting, and afterwards for the stretches' levels

    @classmethod
    def up_to(cls, sizes: Ints) -> _Sample:
        room = held_size(sizes) + 1
        return cls(np.empty(room), np.empty(room, np.int32), np.empty(room + 1, np.int32))


@dataclass(frozen=True, eq=False)
class LineFamily(Family):
    @abstractmethod
    def line(self, noise: Noise) -> Line: ...

    def can_pick(self, question: Question) -> bool:
        """Picks of equal risk differ in their noisy risk if the flip rates do, and only a table's order parts them."""
        return question.pick == RANDOM or question.noise.is_symmetric or question.needs != "sample risk"

    def can_deviate(self, noise: Noise) -> bool:
        return True

    def deviations(self, noise: Noise, keys: Words, sizes: Ints) -> Floats:
        deviations = np.empty((len(keys), len(sizes)))
        _fill_deviations(self.line(noise), keys, sizes, _Sample.up_to(sizes), deviations)
        return deviations

    def deviation_nanoseconds(self, sizes: Ints) -> float:
        return line_nanoseconds(sizes)


def line_nanoseconds(sizes: Ints) -> float:
    return _SORT_DRAW * float(sizes[-1]) + _PASS_DRAW * float(sizes.sum()) + _PICK * len(sizes)


def line_picks(line: Line, pick: int, keys: Words, sizes: Ints) -> Picks:
    found = np.empty((3, len(keys), len(sizes)))
    _fill_picks(line, pick, keys, sizes, _Sample.up_to(sizes), np.empty(1, np.uint64), np.empty(4), found)
    missed, extra, mistakes = found
    width = line.stop - line.start
    flipped = width * line.pos + (line.n - width) * line.neg
    noisy_risks = (flipped + missed * (1 - 2 * line.pos) + extra * (1 - 2 * line.neg)) / line.n
    return Picks(missed + extra, mistakes / np.maximum(sizes, 1), noisy_risks)


@helper
def _draw_sorted(line: Line, key: np.uint64, m: int, sample: _Sample) -> None:
    """Into as many buckets as draws, and then by insertion, which has little left to do."""
    points, tags, buckets = sample
    for i in range(m + 2):
        buckets[i] = 0
    for i in range(m):
        buckets[int(unit(word_at(key, 2 * i)) * m) + 1] += 1
    for i in range(m):
        buckets[i + 1] += buckets[i]
    for i in range(m):
        where = unit(word_at(key, 2 * i))
        point = np.floor(where * line.n)
        is_inside = (line.start <= point) & (point < line.stop)
        is_flipped = unit(word_at(key, 2 * i + 1)) < (line.pos if is_inside else line.neg)
        place = buckets[int(where * m)]
        buckets[int(where * m)] += 1
        points[place] = point
        tags[place] = 2 * i + (is_inside != is_flipped)
    for i in range(1, m):
        point = points[i]
        tag = tags[i]
        place = i
        while place and points[place - 1] > point:
            points[place] = points[place - 1]
            tags[place] = tags[place - 1]
            place -= 1
        points[place] = point
        tags[place] = tag


@helper
def _keep_first(line: Line, sample: _Sample, n_held: int, m: int) -> int:
    """Shrink the sample to its first m draws, and put the line's end after them. Returns their positive labels."""
    place = np.uint64(0)
    n_positive = 0
    for i in range(n_held):
        tag = sample.tags[i]
        is_kept = tag < 2 * m
        sample.points[place] = sample.points[i]
        sample.tags[place] = tag
        place += np.uint64(is_kept)
        n_positive += tag & is_kept
    sample.points[m] = line.n
    sample.tags[m] = 0
    return n_positive


@helper
def _errors(line: Line, a: float, b: float) -> tuple[float, float]:
    """The positives that the interval misses, and the negatives that it holds."""
    if b <= line.start or a >= line.stop:
        return line.stop - line.start, b - a
    return max(a - line.start, 0.0) + max(line.stop - b, 0.0), max(line.start - a, 0.0) + max(b - line.stop, 0.0)


@helper
def _stretch(sample: _Sample, i: int) -> tuple[float, float]:
    """Its first cut and its last. Between two draws of one point, the first is the greater."""
    return sample.points[i - 1] + 1 if i else 0.0, sample.points[i]


@helper
def _consider(
    line: Line, pick: int, starts: tuple[float, float], stops: tuple[float, float], state: Words, chosen: Floats
) -> None:
    """The tied intervals from one stretch to another, or within one.

    `chosen` holds the pick's two kinds of error, and the number of intervals that have been considered.
    """
    n_starts = starts[1] - starts[0] + 1
    n_stops = stops[1] - stops[0] + 1
    is_within = starts[1] == stops[1] and not line.is_ray
    count = n_starts * (n_starts - 1) / 2 if is_within else n_starts * n_stops
    if count <= 0:
        return
    is_first = chosen[2] == 0
    chosen[2] += count
    if pick == RANDOM:
        if next_unit(state) * chosen[2] <= count:
            a = starts[0] + one_of(state, n_starts)
            b = stops[0] + one_of(state, n_stops - is_within)
            b += is_within and b >= a
            chosen[0], chosen[1] = _errors(line, min(a, b), max(a, b))
        return
    turns = 0.0, line.start, line.stop, line.n  # errors are linear in a cut between these
    for i in range(16):
        a = min(max(turns[i >> 2], starts[0]), starts[1])
        b = min(max(turns[i & 3], stops[0]), stops[1])
        missed, extra = _errors(line, a, b)
        change = missed + extra - chosen[0] - chosen[1]
        if a <= b and (is_first or (change > 0 if pick == WORST else change < 0)):
            chosen[0] = missed
            chosen[1] = extra
            is_first = False


@helper
def _pick_interval(line: Line, pick: int, sample: _Sample, m: int, state: Words, chosen: Floats) -> int:
    """The *level* of a stretch is the positive labels before it less the negative ones. ERM takes the greatest rise.

    Returns that rise, which is the mistakes that it saves over the empty set.
    """
    points, tags, levels = sample
    level = 0
    lowest = 0
    best = 0
    before = -1.0
    for i in range(m + 1):
        has_cuts = points[i] > before
        before = points[i]
        levels[i] = level if has_cuts else 2 * m + 1  # which is no stretch's
        lowest = min(lowest, levels[i])
        rise = level - lowest if has_cuts else 0
        best = rise if line.is_ray else max(best, rise)
        level += 2 * (tags[i] & 1) - 1
    chosen[0] = line.stop - line.start
    chosen[1] = 0.0
    chosen[2] = best == 0 and not line.is_ray  # the empty set
    lowest = 1
    first = 0  # these two are of the stretches so far that lie lowest
    last = 0
    for j in range(m + 1):
        first = j if levels[j] < lowest else first
        last = j if levels[j] <= lowest else last
        lowest = min(lowest, levels[j])
        if levels[j] - lowest == best and (j == m or not line.is_ray):
            stops = (line.n, line.n) if line.is_ray else _stretch(sample, j)
            for i in range(first, last + 1):
                if levels[i] == lowest:
                    _consider(line, pick, _stretch(sample, i), stops, state, chosen)
    return best


@kernel
def _fill_picks(
    line: Line, pick: int, keys: Words, sizes: Ints, sample: _Sample, state: Words, chosen: Floats, found: Floats
) -> None:
    for t in range(len(keys)):
        n_held = sizes[-1]
        _draw_sorted(line, keys[t], n_held, sample)
        for j in range(len(sizes) - 1, -1, -1):
            n_positive = _keep_first(line, sample, n_held, sizes[j])
            n_held = sizes[j]
            state[0] = side_key(keys[t], TIE_BREAKS)
            found[2, t, j] = n_positive - _pick_interval(line, pick, sample, n_held, state, chosen)
            found[0, t, j] = chosen[0]
            found[1, t, j] = chosen[1]


@helper
def _largest_deviation(line: Line, sample: _Sample, m: int, n_positive: int) -> float:
    """An interval's deviation is the empty set's, plus the change between its cuts of a *walk*.

    That is the sample's share of negative labels before a cut less that of positive ones, and less what is expected. It
    is linear between the draws and the target's cuts, so only those are visited.
    """
    weight = 1 / max(m, 1)
    turns = line.start, line.stop, line.n
    sampled = 0
    expected = 0.0  # at the start of this part of the line
    part_start = 0.0
    cut = 0.0
    lowest = highest = rise = fall = walk = 0.0
    i = 0
    for part in range(3):
        drift = (2 * line.pos - 1 if part == 1 else 1 - 2 * line.neg) / line.n
        while True:
            stop = min(sample.points[i], turns[part])
            if stop >= cut:
                first = sampled * weight - expected - drift * (cut - part_start)
                walk = sampled * weight - expected - drift * (stop - part_start)
                lowest = min(lowest, first)
                highest = max(highest, first)
                rise = max(rise, max(first, walk) - lowest)
                fall = min(fall, min(first, walk) - highest)
                lowest = min(lowest, walk)
                highest = max(highest, walk)
            if sample.points[i] >= turns[part]:
                break
            cut = stop + 1
            sampled += 1 - 2 * (sample.tags[i] & 1)
            i += 1
        expected += drift * (turns[part] - part_start)
        part_start = cut = turns[part]
    if line.is_ray:
        rise = walk - lowest
        fall = walk - highest
    width = line.stop - line.start
    of_empty = n_positive * weight - (width * (1 - line.pos) + (line.n - width) * line.neg) / line.n
    return max(abs(of_empty + rise), abs(of_empty + fall))


@kernel
def _fill_deviations(line: Line, keys: Words, sizes: Ints, sample: _Sample, deviations: Floats) -> None:
    for t in range(len(keys)):
        n_held = sizes[-1]
        _draw_sorted(line, keys[t], n_held, sample)
        for j in range(len(sizes) - 1, -1, -1):
            n_positive = _keep_first(line, sample, n_held, sizes[j])
            n_held = sizes[j]
            deviations[t, j] = _largest_deviation(line, sample, n_held, n_positive)
