"""Thresholds on a line. A sample leaves two gaps, one on each side of the target."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_powers, log_sum, pointwise
from pacsim.formulas.expansion import expansion
from pacsim.formulas.runs import Run, log_right, sum_rule
from pacsim.kernels.compiler import kernel
from pacsim.kernels.counts import next_unit
from pacsim.kernels.draws import TIE_BREAKS, side_key, word_at
from pacsim.kernels.gaps import next_gap, one_of
from pacsim.problems.bitsets import prefixes
from pacsim.problems.classifiers import PROBLEMS, classifiers, place, require, size, span
from pacsim.problems.definition import Definition
from pacsim.problems.families.line import Line, LineFamily, line_nanoseconds, line_picks
from pacsim.problems.family import RANDOM, TIGHTEST, WORST, EventUnion, Picks, Question
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.noise import Noise

_STEP = 25.0  # nanoseconds for a noisy walk to pass one draw


@dataclass(frozen=True, eq=False)
class Thresholds(LineFamily):
    n: int
    target: int

    grows_with = "n"
    is_vc_dimension_exact = True
    vc_dimension = 1
    n_edges = 1

    @property
    def size(self) -> int:
        return self.n + 1

    @property
    def n_points(self) -> int:
        return self.n

    @property
    def target_name(self) -> str:
        return f"x ≥ {self.target}"

    @property
    def sides(self) -> tuple[int, int]:
        """The negative points, and the positive ones."""
        return self.target, self.n - self.target

    def build(self) -> TabulatedClass:
        sets = prefixes(self.n)
        sets ^= sets[self.n].copy()
        return classifiers(sets, span(self.n, self.target, self.n), "x ≥ {}".format)

    def runs(self) -> list[Run]:
        return [Run(1, side) for side in self.sides]

    @property
    def n_positives(self) -> int:
        return self.sides[1]

    def line(self, noise: Noise) -> Line:
        return Line.of(self.n, self.target, self.n, True, noise)

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        if _needs_whole_sample(question):
            return line_nanoseconds(sizes)
        if not question.noise.is_present:
            return 50.0 * len(sizes)
        steps = sum(2 / max(1 - 2 * float(rate), 1e-9) ** 2 for rate in question.noise)
        return _STEP * float(np.minimum(sizes, steps).sum() + len(sizes))

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        if _needs_whole_sample(question):
            return line_picks(self.line(question.noise), question.pick, keys, sizes)
        errors = np.empty((len(keys), len(sizes)))
        state = np.empty(2, np.uint64)
        sides = np.array(self.sides, float)
        if question.noise.is_present:
            rates = np.array([question.noise.neg, question.noise.pos], float)
            _fill_noisy_errors(sides, rates, question.pick, keys, sizes, state, errors)
        else:
            _fill_errors(sides, question.pick, keys, sizes, state, errors)
        return Picks(errors)

    def exact(self, question: Question, e: int) -> Curve | None:
        least = self.most_good_errors(question.eps[e]) + 1  # errors of a bad hypothesis
        if question.pick == RANDOM:
            return self._random_failure(least)
        n_sides = sum(side >= least for side in self.sides[question.pick == TIGHTEST :])
        return expansion({least: n_sides, 2 * least: -int(n_sides == 2)}, self.n)

    def _random_failure(self, least: int) -> Curve:
        """Gaps a and b have the chance Δ²F(a + b), with F(w) = (1 − w/n)^m and one Δ less for each that fills its side.

        The pick is then uniform among a + b + 1 survivors. For one side at a time, the sum over a is in closed form.
        """
        terms = [
            term for near, other in (self.sides, self.sides[::-1]) for term in _gap_terms(near, other, least, self.n)
        ]
        return pointwise(lambda m: log_sum(np.concatenate([term(m) for term in terms])))

    def event_union(self, question: Question, e: int) -> EventUnion | None:
        least = self.most_good_errors(question.eps[e]) + 1
        n_sides = sum(side >= least for side in self.sides)
        rest = float(max(self.n - least, 0))
        if question.pick == TIGHTEST:
            return super().event_union(question, e)

        def log_total(sizes: Ints) -> Floats:
            logs = math.log(n_sides) + log_powers(log_right(least, self.n), sizes)
            if question.pick == RANDOM:
                logs -= np.log(-np.expm1(-sizes / max(rest, 1))) + math.log(least + 1)
            return logs

        def shares(keys: Words, sizes: Ints) -> Floats:
            x = np.empty((len(keys), len(sizes)))
            sides = np.array(self.sides, float)
            _fill_shares(sides, float(least), question.pick, keys, sizes, np.empty(1, np.uint64), x)
            return x

        return EventUnion(log_total, shares)


def _needs_whole_sample(question: Question) -> bool:
    """A walk outward from the target finds the pick, but does not count its mistakes."""
    return question.noise.is_present and question.needs == "sample risk"


def _gap_terms(near: int, other: int, least: int, n: int) -> Iterator[Callable[[int], Floats]]:
    """The logarithms of the terms in which the pick lies on the side `near`, for each stretch of w = a + b."""
    if near < least:
        return

    def term(first: int, last: int, n_differences: int, log_bad: Callable[[Floats], Floats]) -> Callable[[int], Floats]:
        """The number of bad survivors comes as a logarithm, since it grows with n², which may be past any float."""
        offsets, weights = sum_rule(last - first + 1, n)
        rest = float(n - first) - offsets
        widths = float(first) + offsets
        with np.errstate(divide="ignore", invalid="ignore"):
            bases = log_right(first, n) + np.log1p(-offsets / float(max(n - first, 1)))
            factors = np.log(weights) + log_bad(offsets) - np.log(widths + 1)
        return lambda m: factors + log_powers(bases, m) + _log_difference(rest, m, n_differences)

    # Neither gap fills its side: a runs from max(least, w − other + 1) to min(w, near − 1).
    cuts = sorted({least, near + other - 1, *(w for w in (near, least + other) if least < w < near + other - 1)})
    if other and near > least:
        for first, stop in pairwise(cuts):

            def log_bad(offsets: Floats, first: int = first) -> Floats:
                moves_low = first >= least + other
                moves_high = first < near
                low = max(least, first - other + 1)
                high = min(first, near - 1)
                count = float(high - low + 1) + (moves_high - moves_low) * offsets
                mean = (float(low + high - 2 * least + 2) + (moves_high + moves_low) * offsets) / 2
                return np.log(count) + np.log(mean)

            yield term(first, stop - 1, 2, log_bad)
    yield term(near, near + other - 1, 1, lambda offsets: np.full(len(offsets), math.log(near - least + 1)))
    yield term(least + other, near + other - 1, 1, np.log1p)
    yield term(n, n, 0, lambda offsets: np.log(offsets + float(near - least + 1)))


def _log_difference(rest: Floats, m: int, order: int) -> Floats:
    """ln of the chance that `order` given points, among the `rest` that can be drawn, are all drawn."""
    if not order or m < order:
        return np.full(len(rest), -np.inf if order else 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        missed = m * np.log1p(-1 / rest)
        if order == 1:
            return np.log(-np.expm1(missed))
        # 1 − 2 (1 − x)^m + (1 − 2x)^m = (1 − (1 − x)^m)² − (1 − x)^2m (1 − (1 − (x / (1 − x))²)^m)
        hit = -np.expm1(missed)
        lacking = -np.expm1(m * np.log1p(-np.minimum((rest - 1) ** -2.0, 1))) * np.exp(2 * missed)
        return 2 * np.log(hit) + np.log1p(-np.where(rest < 1e100, lacking / hit / hit, 1 / m))


@kernel
def _fill_errors(sides: Floats, pick: int, keys: Words, sizes: Ints, state: Words, errors: Floats) -> None:
    for t in range(len(keys)):
        for j in range(len(sizes)):
            state[0] = keys[t]
            left, length, n_draws = next_gap(state, sides[0] + sides[1], sizes[j], sides[0])
            left = np.floor(left)
            right = np.floor(next_gap(state, length, n_draws, sides[1])[0])
            if pick == RANDOM:
                errors[t, j] = abs(one_of(state, left + right + 1) - left)
            else:
                errors[t, j] = max(left, right) if pick == WORST else right


@kernel
def _fill_shares(sides: Floats, least: float, pick: int, keys: Words, sizes: Ints, state: Words, x: Floats) -> None:
    """Force a bad hypothesis to survive: one of the least bad, or for a random pick, one at a geometric depth."""
    n = sides[0] + sides[1]
    for t in range(len(keys)):
        for j in range(len(sizes)):
            state[0] = keys[t]
            m = sizes[j]
            side = int(sides[0] < least or (next_unit(state) < 0.5 and sides[1] >= least))
            decay = m / max(n - least, 1)
            past = 0.0
            if pick == RANDOM:
                past = np.floor(-math.log(next_unit(state)) / decay)
            if past > sides[side] - least or least + past >= n:
                x[t, j] = 0.0
                continue
            near_gap, length, n_draws = next_gap(state, n - least - past, m, sides[side] - least - past)
            other = np.floor(next_gap(state, length, n_draws, sides[1 - side])[0])
            if pick == RANDOM:
                ratio = math.exp(m * math.log1p(-past / (n - least)) + decay * past)
                x[t, j] = ratio * (least + 1) / (least + past + np.floor(near_gap) + other + 1)
            else:
                x[t, j] = 0.5 if other >= least else 1.0


@kernel
def _fill_noisy_errors(
    sides: Floats, rates: Floats, pick: int, keys: Words, sizes: Ints, state: Words, errors: Floats
) -> None:
    """Walk outward from the target. Each draw that is passed costs a mistake, or saves one if its label was flipped.

    From k mistakes behind, the walk ever comes back with chance (rate / (1 − rate))^k. Given that it does, it steps as
    if the two rates were swapped. So one random number ends a side, and no hopeless stretch is walked.
    """
    for t in range(len(keys)):
        for j in range(len(sizes)):
            length = sides[0] + sides[1]  # that has not been walked
            n_draws = sizes[j]  # in that length
            fewest = 1  # mistakes, less the target's
            n_tied = 0.0
            start = 0.0  # the pick is among `width` depths from `start` on
            width = 1.0
            for side in range(2):
                state[0] = word_at(keys[t], side)
                rate = rates[side]
                mistakes = 0
                depth = 0.0
                first = float(side)  # the least depth that has not been counted. The target is on side 0
                is_returning = False
                while True:
                    if mistakes <= fewest:
                        is_returning = False
                    elif not is_returning and rate < 0.5:
                        if next_unit(state) > (rate / (1 - rate)) ** (mistakes - fewest):
                            break
                        is_returning = True

                    gap, length, n_left = next_gap(state, length, n_draws, sides[side] - depth)
                    is_end = n_left == n_draws
                    n_draws = n_left
                    depth += gap
                    count = (sides[side] if is_end else np.floor(depth)) - first + 1  # thresholds in this gap
                    if count > 0 and mistakes <= fewest:
                        is_ahead = mistakes < fewest
                        fewest = mistakes
                        n_tied = count if is_ahead else n_tied + count
                        if pick == RANDOM:
                            is_ahead |= next_unit(state) * n_tied < count
                        elif pick == WORST:
                            is_ahead |= first + count > start + width
                        else:
                            is_ahead |= first < start
                        if is_ahead:
                            start = first
                            width = count
                    if is_end:
                        break

                    is_flipped = next_unit(state) < (1 - rate if is_returning else rate)
                    mistakes += -1 if is_flipped else 1
                    first = np.floor(depth) + 1
            state[0] = side_key(keys[t], TIE_BREAKS)
            if pick == RANDOM:
                errors[t, j] = start + one_of(state, width)
            elif pick == WORST:
                errors[t, j] = start + width - 1
            else:
                errors[t, j] = start


@PROBLEMS.add("thresholds", n=size(100), target=place(lambda p: p["n"] // 2))
def _thresholds(n: int, target: int) -> Definition:
    """x ≥ t for t = 0..n. Target: x ≥ target."""
    require(target <= n, f"target in thresholds must be at most n = {n}, not {target}")
    return Thresholds(n, target).definition()
