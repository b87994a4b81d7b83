"""Intervals on a line. A sample leaves a gap on either side of each of the target's ends."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_powers, log_sum
from pacsim.formulas.expansion import expansion
from pacsim.formulas.missed import Polynomial, minus, plus, times
from pacsim.formulas.runs import Run, log_right, sums_of_two
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import next_unit
from pacsim.kernels.gaps import next_gap, one_of
from pacsim.problems.bitsets import prefixes
from pacsim.problems.classifiers import HI, LO, PROBLEMS, classifiers, require, size, span, spans, with_empty_set
from pacsim.problems.definition import Definition
from pacsim.problems.families.line import Line, LineFamily, line_nanoseconds, line_picks
from pacsim.problems.families.tails.random_box import random_box_tail
from pacsim.problems.families.tails.random_box_kernel import Grid
from pacsim.problems.families.tails.tightest_box import tightest_tail
from pacsim.problems.family import RANDOM, TIGHTEST, WORST, EventUnion, Picks, Question
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.noise import Noise

_MOST_EXACT_ERRORS = 6000  # the closed form's work grows with their square

# The groups of events that cover a misleading sample. In the first four, the two ends have long gaps that add up; bit 0
# is set if the left one's lies inside the target, and bit 1 for the right one. In the rest the target is missed, and so
# is a window of negatives on the left, on the right, or none.
_LEFT_WINDOW = 4
_RIGHT_WINDOW = 5
_NO_WINDOW = 6


@dataclass(frozen=True, eq=False)
class Intervals(LineFamily):
    n: int
    lo: int
    hi: int

    grows_with = "n"
    is_vc_dimension_exact = True
    vc_dimension = 2
    n_edges = 2

    @property
    def size(self) -> int:
        return self.n * (self.n + 1) // 2 + 1

    @property
    def n_points(self) -> int:
        return self.n

    @property
    def target_name(self) -> str:
        return f"[{self.lo}, {self.hi}]"

    @property
    def lengths(self) -> tuple[int, int, int]:
        """Of the negatives on the left, those on the right, and the target."""
        return self.lo, self.n - 1 - self.hi, self.hi - self.lo + 1

    def build(self) -> TabulatedClass:
        first, last = np.triu_indices(self.n)

        def name_of(h: int) -> str:
            return f"[{first[h - 1]}, {last[h - 1]}]" if h else "empty"

        return classifiers(with_empty_set(spans(prefixes(self.n))), span(self.n, self.lo, self.hi), name_of)

    def runs(self) -> list[Run]:
        left, right, width = self.lengths
        runs = [
            Run(width, width),
            Run(2, width - 1, 1, 1),
            *sums_of_two(0, left + 1, right + 1),
        ]  # empty, inside, around
        for side in left, right:
            runs += [Run(width + 1, width + side, side, -1), *sums_of_two(1, width - 1, side + 1)]  # apart, shifted
        return runs

    @property
    def n_positives(self) -> int:
        return self.lengths[2]

    def line(self, noise: Noise) -> Line:
        return Line.of(self.n, self.lo, self.hi + 1, False, noise)

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        if question.noise.is_present:
            return line_nanoseconds(sizes)
        no_positive = np.exp(log_powers(log_right(self.lengths[2], self.n), sizes))
        return float((100 + 30 * no_positive * sizes).sum())

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        if question.noise.is_present:
            return line_picks(self.line(question.noise), question.pick, keys, sizes)
        errors = np.empty((len(keys), len(sizes)))
        lengths = np.array(self.lengths, float)
        _fill_errors(lengths, question.pick, keys, sizes, np.empty(1, np.uint64), np.zeros(4), np.empty(4), errors)
        return Picks(errors)

    def exact(self, question: Question, e: int) -> Curve | None:
        least = self.most_good_errors(question.eps[e]) + 1
        if question.pick == TIGHTEST:
            return _tightest_failure(self.n_positives, least, self.n)
        if question.pick != WORST or max(least, self.n * (self.lengths[2] < least)) > _MOST_EXACT_ERRORS:
            return None
        return _misleading(self.lengths[:2], self.lengths[2], least)

    def event_union(self, question: Question, e: int) -> EventUnion | None:
        least = self.most_good_errors(question.eps[e]) + 1
        if question.pick == TIGHTEST:
            return tightest_tail(self.n_positives, 1, self.n, least)
        if question.pick == RANDOM:
            left, right, width = map(float, self.lengths)
            return random_box_tail(Grid(width, 1.0, (left, right, 0.0, 0.0), float(self.n), float(least)))
        return self._misleading_tail(float(least))

    def _misleading_tail(self, least: float) -> EventUnion:
        lengths = np.array(self.lengths, float)

        def log_total(sizes: Ints) -> Floats:
            return log_sum(_events(lengths, least, sizes).log_chances)

        def shares(keys: Words, sizes: Ints) -> Floats:
            events = _events(lengths, least, sizes)
            x = np.empty((len(keys), len(sizes)))
            _fill_shares(
                lengths, least, events, log_total(sizes), keys, sizes, np.empty(1, np.uint64), *np.empty((2, 4)), x
            )
            return x

        return EventUnion(log_total, shares)


class _Events(NamedTuple):
    """Minimal sets are too many, so they are rounded down to slots of about n/m points. One row to a size."""

    step: Floats  # a slot's length
    first_slot: Floats  # by group, like the rest
    n_slots: Floats
    log_chances: Floats  # of all the group's events together


def _events(lengths: Floats, least: float, sizes: Ints) -> _Events:
    (*sides, width) = lengths
    n = lengths.sum()
    step = np.clip(np.floor((n - least) / sizes), 1, least)
    first, count, mass = np.zeros((3, len(sizes), _NO_WINDOW + 1))
    mass[:] = (least + 1 - step)[:, None]
    for group in range(_LEFT_WINDOW):
        left, right = (width - 1 if group >> end & 1 else sides[end] for end in (0, 1))
        if (width - 1 if group == 3 else left + right) >= least:
            first[:, group] = np.maximum(np.ceil((mass[:, group] - right) / step), 0)
            count[:, group] = np.maximum(np.floor(min(left, least) / step) - first[:, group] + 1, 0)
    run = least - width  # of negatives, that a bad hypothesis beside the target needs
    for group, side in zip((_LEFT_WINDOW, _RIGHT_WINDOW), sides):
        count[:, group] = np.where((run >= step) & (side >= run), np.floor((side - (run + 1 - step)) / step) + 1, 0)
    count[:, _NO_WINDOW] = (run < step) & (max(sides) >= run)
    mass[:, _NO_WINDOW] = width
    with np.errstate(divide="ignore"):
        return _Events(step, first, count, np.log(count) + sizes[:, None] * np.log1p(-mass / n))


@helper
def _draw_gaps(
    lengths: Floats, m: int, state: Words, forced: Floats, window: tuple[int, float, float], gaps: Floats
) -> tuple[bool, float, int]:
    """Fill in the gaps: outside the left end and the right, then inside them. Each is at least as long as is forced.

    Also returns whether a positive was drawn, and the length and draws left. The window's length is taken out of the
    line, and the caller puts it back.
    """
    length = lengths[0] + lengths[1] + lengths[2] - window[2]
    inner = lengths[2] - forced[2] - forced[3]
    gaps[2], length, n_draws = next_gap(state, length - forced[0] - forced[1] - forced[2] - forced[3], m, inner)
    has_positive = n_draws < m
    gaps[3], length, n_draws = next_gap(state, length, n_draws, inner - gaps[2])
    for side in range(2):
        most = lengths[side] - forced[side] - (window[2] if window[0] == side else 0)
        gaps[side], length, n_draws = next_gap(state, length, n_draws, most)
    for i in range(4):
        gaps[i] += forced[i]
    return has_positive, length, n_draws


@helper
def _in_run(state: Words, length: float) -> tuple[float, float]:
    """A uniform interval among that many points: where it starts, and where it stops."""
    a = one_of(state, length + 1)
    b = one_of(state, length)
    return (a, b + 1) if b >= a else (b, a)


@kernel
def _fill_errors(
    lengths: Floats, pick: int, keys: Words, sizes: Ints, state: Words, forced: Floats, gaps: Floats, errors: Floats
) -> None:
    width = lengths[2]
    for t in range(len(keys)):
        for j in range(len(sizes)):
            state[0] = keys[t]
            has_positive, length, n_draws = _draw_gaps(lengths, sizes[j], state, forced, (-1, 0.0, 0.0), gaps)
            a = np.floor(gaps[0])
            d = np.floor(gaps[1])
            b = np.floor(gaps[2])
            c = np.floor(gaps[3])
            if pick == TIGHTEST:
                errors[t, j] = b + c if has_positive else width
            elif has_positive and pick == WORST:
                errors[t, j] = max(a, b) + max(c, d)
            elif has_positive:
                errors[t, j] = abs(one_of(state, a + b + 1) - a) + abs(one_of(state, c + d + 1) - d)
            else:  # any interval within a run of undrawn points survives, and so does the empty set
                middle = a + width + d
                longest = max(a, d)
                chosen = -1.0
                n_survivors = middle * (middle + 1) / 2
                for side in range(2):
                    depth = gaps[side]
                    while depth < lengths[side]:
                        gap, length, n_left = next_gap(state, length, n_draws, lengths[side] - depth)
                        after = lengths[side] if n_left == n_draws else depth + gap
                        run = max(np.floor(after) - np.floor(depth) - 1, 0.0)
                        depth = after
                        n_draws = n_left
                        longest = max(longest, run)
                        n_survivors = n_survivors + run * (run + 1) / 2
                        chosen = run if next_unit(state) * n_survivors < run * (run + 1) / 2 else chosen
                start, stop = _in_run(state, middle if chosen < 0 else chosen)
                overlap = max(min(stop, a + width) - max(start, a), 0.0) if chosen < 0 else 0.0
                if pick == WORST:
                    errors[t, j] = max(width + longest, a + d)
                else:
                    is_empty = next_unit(state) * (n_survivors + 1) < 1
                    errors[t, j] = width if is_empty else width + stop - start - 2 * overlap


@helper
def _first_window(
    lengths: Floats,
    gaps: Floats,
    window: tuple[int, float, float],
    run: float,
    state: Words,
    length: float,
    n_draws: int,
) -> tuple[int, float]:
    """The side and the start of the first run of so many undrawn negatives; −1 if there is none."""
    for side in range(2):
        extra = window[2] if window[0] == side else 0.0
        start = 0.0
        depth = gaps[side]
        while True:
            stop = np.floor(depth) + (extra if np.floor(depth) >= window[1] else 0.0)
            if stop - start >= run:
                return side, start
            if depth >= lengths[side] - extra:
                break
            gap, length, n_left = next_gap(state, length, n_draws, lengths[side] - extra - depth)
            start = stop + 1
            depth = lengths[side] - extra if n_left == n_draws else depth + gap
            n_draws = n_left
    return -1, 0.0


@kernel
def _fill_shares(
    lengths: Floats,
    least: float,
    events: _Events,
    log_totals: Floats,
    keys: Words,
    sizes: Ints,
    state: Words,
    forced: Floats,
    gaps: Floats,
    x: Floats,
) -> None:
    """Each misleading sample belongs to one of the events that it lies in. A trial counts if that is the forced one."""
    width = lengths[2]
    run = least - lengths[2]
    for t in range(len(keys)):
        for j in range(len(sizes)):
            state[0] = keys[t]
            step = events.step[j]
            group = 0
            luck = next_unit(state)
            mass = least + 1 - step
            for later in range(_NO_WINDOW + 1):
                if luck > 0 and events.n_slots[j, later]:
                    group = later
                    luck = luck - math.exp(events.log_chances[j, later] - log_totals[j])
            slot = events.first_slot[j, group] + one_of(state, events.n_slots[j, group])
            window = (-1, 0.0, 0.0)
            forced[0] = forced[1] = forced[2] = forced[3] = 0.0
            if group < _LEFT_WINDOW:
                forced[2 * (group & 1)] = min(slot * step, mass)
                forced[1 + (group & 2)] = max(mass - slot * step, 0.0)
            else:
                forced[2] = width
                window = (group - _LEFT_WINDOW, slot * step, mass - width) if group < _NO_WINDOW else window
            has_positive, length, n_draws = _draw_gaps(lengths, sizes[j], state, forced, window, gaps)
            if not has_positive:
                side, start = _first_window(lengths, gaps, window, run, state, length, n_draws)
                if side >= 0:
                    x[t, j] = group == _NO_WINDOW or (side == window[0] and np.ceil(start / step) == slot)
                    continue
            widest_group = 0
            for end in range(2):
                widest_group |= (has_positive and np.floor(gaps[2 + end]) > np.floor(gaps[end])) << end
            left = np.floor(gaps[2 * (widest_group & 1)])
            right = np.floor(gaps[1 + (widest_group & 2)])
            x[t, j] = widest_group == group and left + right >= least and np.floor(min(left, least) / step) == slot


def _tightest_failure(width: int, least: int, n: int) -> Curve:
    """The positives fit within width − least points. Of the ways to place those, neighbours share all but one."""
    if least >= width:
        return expansion({width: int(least == width)}, n)
    return expansion({least: least + 1, least + 1: -least}, n)


def _misleading(sides: tuple[int, int], width: int, s: int) -> Curve:
    """D^m(M), where a bad hypothesis makes at least s errors."""

    def gaps_within(left: int, right: int) -> Polynomial:
        """A positive point is seen, and no survivor errs on more than that many points at each end."""
        missed = [{min(k, width): 1} for k in (left + 1, right + 1, left + right + 2)]
        inside = minus(plus({0: 1}, missed[2]), plus(missed[0], missed[1]))
        return times(inside, *({0: 1, gap + 1: -1} for gap, side in zip((left, right), sides) if gap < side))

    # The left end errs on exactly i points at worst, and the right end on fewer than s − i.
    safe = plus(*(minus(gaps_within(i, s - 1 - i), gaps_within(i - 1, s - 1 - i) if i else {}) for i in range(s)))
    if width < s:  # the empty set is not bad, so a sample without a positive point may be safe too
        safe = plus(safe, times({width: 1}, _safe_negatives(sides, s - width, s)))
    return expansion(minus({0: 1}, safe), sum(sides) + width)


def _safe_negatives(sides: tuple[int, int], run: int, s: int) -> Polynomial:
    """No `run` neighbouring negatives are all missed, and the two gaps beside the target total less than s."""
    no_run: list[Polynomial] = [{0: 1}] * run + [{0: 1, run: -1}]
    while len(no_run) <= max(sides):
        no_run.append(minus(no_run[-1], times(no_run[-run - 1], {run: 1, run + 1: -1})))

    @cache
    def gap_at_least(side: int, gap: int) -> Polynomial:
        if gap >= run or gap > side:
            return {}
        exactly = {gap: 1} if gap == side else times({gap: 1, gap + 1: -1}, no_run[side - gap - 1])
        return plus(exactly, gap_at_least(side, gap + 1))

    for gap in reversed(range(run)):  # fill the cache from the far end, to keep the recursion shallow
        for side in sides:
            gap_at_least(side, gap)
    left, right = sides
    too_wide = (
        times(minus(gap_at_least(left, gap), gap_at_least(left, gap + 1)), gap_at_least(right, s - gap))
        for gap in range(run)
    )
    return minus(times(no_run[left], no_run[right]), plus(*too_wide))


@PROBLEMS.add("intervals", n=size(100), lo=LO, hi=HI)
def _intervals(n: int, lo: int, hi: int) -> Definition:
    """The empty set, then a ≤ x ≤ b by a and then b. Target: lo ≤ x ≤ hi."""
    require(lo <= hi < n, f"intervals needs lo ≤ hi < n, but has lo={lo}, hi={hi} and n={n}")
    return Intervals(n, lo, hi).definition()
