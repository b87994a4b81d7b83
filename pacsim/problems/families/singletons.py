"""Single points. A hypothesis survives until its point is drawn, so this is the coupon collector's problem."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_powers
from pacsim.formulas.expansion import expansion
from pacsim.formulas.missed import coupons
from pacsim.formulas.runs import Run, log_right
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, next_unit, poisson
from pacsim.kernels.gaps import one_of
from pacsim.problems.classifiers import PROBLEMS, classifiers, place, require, single_points
from pacsim.problems.definition import Definition
from pacsim.problems.family import RANDOM, TIGHTEST, WORST, Family, Picks, Question
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import integer

_MOST_POINTS = 10**9
_DIGITS = 40  # of a uniform number
_PAST_ANY_SIZE = 2e9


@dataclass(frozen=True, eq=False)
class Singletons(Family):
    n: int
    target: int | None

    grows_with = "n"
    is_vc_dimension_exact = True
    vc_dimension = 1
    n_edges = 1
    has_few_minimal_sets = False

    @property
    def size(self) -> int:
        return self.n + 1

    @property
    def n_points(self) -> int:
        return self.n

    @property
    def target_name(self) -> str:
        return "empty" if self.target is None else f"{{{self.target}}}"

    @property
    def n_positives(self) -> int:
        return int(self.target is not None)

    def build(self) -> TabulatedClass:
        target = np.arange(self.n) == self.target
        return classifiers(single_points(self.n, self.n), target, lambda h: f"{{{h - 1}}}" if h else "empty")

    def runs(self) -> list[Run]:
        return [Run(1, 1, self.n)] if self.target is None else [Run(1, 1), Run(2, 2, self.n - 1)][: self.n]

    def can_pick(self, question: Question) -> bool:
        return not question.noise.is_present

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        return 2500.0 + 5 * len(sizes)

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        times = np.empty((3, len(keys), 1))
        _fill_times(self.n, self.target is not None, question.pick, keys, np.empty(1, np.uint64), times)
        target_seen, rivals_seen, is_empty_ahead = times
        if self.target is None:
            return Picks((sizes < rivals_seen).astype(float))
        return Picks(np.where(sizes < target_seen, np.where(sizes < rivals_seen, 2.0, is_empty_ahead), 0.0))

    def exact(self, question: Question, e: int) -> Curve | None:
        if question.pick == TIGHTEST:  # it is empty until the target is drawn
            return expansion({1: int(self.n_positives > self.most_good_errors(question.eps[e]))}, self.n)
        if question.pick != WORST:
            return None
        if self.target is None:
            return coupons(self.n, Fraction(1, self.n))
        # The target is missed; and if the empty set is not bad, so is some other point.
        needs_another = question.eps[e] * self.n >= 1
        another = coupons(self.n - 1, Fraction(1, self.n - 1)) if needs_another else np.zeros_like
        return lambda sizes: log_powers(log_right(1, self.n), sizes) + another(sizes)


@helper
def _draws_to_collect(state: Words, count: int, n_points: int) -> float:
    """How many draws it takes to see `count` given points, in a time that depends on neither number.

    Let each point arrive at rate 1. The last is first seen at the largest of `count` exponential times, and all
    arrivals but the first sights are Poisson. The other first sights are exponential times below the last, whose
    binary digits are independent, so that their sum takes one binomial to a digit.
    """
    if not count:
        return 0.0
    last = -math.log(-math.expm1(math.log(next_unit(state)) / count))
    exposure = (n_points - 1) * last
    worth = last
    for _ in range(_DIGITS):
        worth /= 2
        exposure -= worth * binomial(state, count - 1, 1 / (1 + math.exp(worth)))
    return count + poisson(state, exposure) if exposure < _PAST_ANY_SIZE else np.inf


@kernel
def _fill_times(n: int, has_target: bool, pick: int, keys: Words, state: Words, times: Floats) -> None:
    """Put the hypotheses in the order of the tie rule. A wrong point is picked until all before the first right or
    empty one have been seen. Writes when the target is seen, when those are, and whether the empty set then wins."""
    for t in range(len(keys)):
        state[0] = keys[t]
        target_seen = np.floor(math.log(next_unit(state)) / math.log1p(-1 / n)) + 1
        n_ahead = (n - has_target) * (pick == WORST)
        is_empty_ahead = True
        if pick == RANDOM:
            n_ahead = int(one_of(state, n + 1))
            empty = int(one_of(state, n))
            is_empty_ahead = has_target and empty < n_ahead
            n_ahead = empty if is_empty_ahead else n_ahead
        times[0, t, 0] = target_seen
        times[2, t, 0] = is_empty_ahead
        times[1, t, 0] = _draws_to_collect(state, n_ahead, n - has_target)


@PROBLEMS.add("singletons", n=integer(10, 1, _MOST_POINTS), target=place(None))
def _singletons(n: int, target: int | None) -> Definition:
    """The empty set, then each single point. Target: the empty set, or with target=, that point."""
    require(target is None or target < n, f"target in singletons must be below n = {n}, not {target}")
    return Singletons(n, target).definition()
