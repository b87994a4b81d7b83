"""One hypothesis, and many that are all equally far behind it. A sample leaves the best rival's mistakes."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_sum, pointwise
from pacsim.formulas.runs import log_right
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, next_unit
from pacsim.kernels.draws import word_at
from pacsim.messages import ReachError
from pacsim.problems.classifiers import PROBLEMS, bit_columns, require
from pacsim.problems.definition import Definition
from pacsim.problems.distribution import Deferred, Distribution
from pacsim.problems.family import BEST, RANDOM, TIGHTEST, WORST, Family, Picks, Question
from pacsim.problems.losses import BinaryLosses
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import integer, probability
from pacsim.spec.numbers import MAX_SEARCHED_M

_MOST_RIVALS = 10**5
_LOG_NEGLIGIBLE = 30.0  # of the binomial tail that a search skips, against the chance that it looks for
_FIRST_ORDER = 1e-8  # below this, failure is the sum of each rival's chance


@dataclass(frozen=True, eq=False)
class Rivals(Family):
    """As a table, a point says who errs: bit h of its number is set if hypothesis h does."""

    count: int
    risk: Fraction
    gap: Fraction
    shared: Fraction

    grows_with, target_name, has_labels = "count", "h0", False

    @property
    def size(self) -> int:
        return self.count

    @property
    def n_points(self) -> int:
        return 2**self.count

    @property
    def best_risk(self) -> Fraction:
        return self.risk

    @property
    def unit(self) -> Fraction:
        return self.gap

    def distribution(self) -> Distribution:
        return Deferred("built-in", self.n_points, self._weights)

    def _weights(self) -> Distribution:
        own, other, n_rivals = self.risk, self.risk + self.gap, self.count - 1
        chances = [
            (1 - self.shared) * (own if errs else 1 - own) * other**k * (1 - other) ** (n_rivals - k)
            for k in range(self.count)
            for errs in (False, True)
        ]
        for kind, chance in (0, 1 - other), (-2, self.gap), (-1, own):  # nobody errs, all the rivals do, or everybody
            chances[kind] += self.shared * chance
        points = np.arange(self.n_points)
        return Distribution.from_fractions("built-in", chances, 2 * np.bitwise_count(points >> 1) + (points & 1))

    def build(self) -> TabulatedClass:
        return TabulatedClass(BinaryLosses(bit_columns(self.count), self.n_points))

    def count_above(self, eps: Fraction) -> int:
        return (self.risk > eps) + (self.count - 1) * (self.risk + self.gap > eps)

    def risks_above(self, eps: Fraction) -> tuple[Floats, Floats]:
        bad = [
            (risk, count)
            for risk, count in ((self.risk + self.gap, self.count - 1), (self.risk, 1))
            if risk > eps and count
        ]
        return np.array([log_right(*risk.as_integer_ratio()) for risk, _ in bad]), np.array([n for _, n in bad], float)

    def pair_chances(self, eps: Fraction) -> tuple[Floats, Floats, Floats]:
        only_best = (1 - self.shared) * self.risk * (1 - self.risk - self.gap)
        a, b, counts = np.array([[only_best + self.gap], [only_best], [self.count - 1]], float)[
            :, : int(self.gap > eps)
        ]
        return a, b, counts

    def can_pick(self, question: Question) -> bool:
        return not question.noise.is_present and question.pick != TIGHTEST

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        return float((300 + 6 * np.sqrt(sizes)).sum())

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        errors, sample_risks = np.empty((2, len(keys), len(sizes)))
        chances = float(self.risk), float(self.gap), float(self.shared)
        _fill_picks(self.count - 1, *chances, question.pick, keys, sizes, np.empty(1, np.uint64), errors, sample_risks)
        return Picks(errors, sample_risks)

    def exact(self, question: Question, e: int) -> Curve | None:
        return None if self.shared else pointwise(partial(self._failure, question.pick))

    def _failure(self, pick: int, m: int) -> Floats:
        """Summed over the best hypothesis's mistakes."""
        from scipy.stats import binom

        if m > MAX_SEARCHED_M:
            raise ReachError(f"it is summed only up to m = {MAX_SEARCHED_M:,}")
        own, at = (binom.logpmf(np.arange(m + 1), m, float(p)) for p in (self.risk, self.risk + self.gap))
        up_to, n_rivals = np.minimum(np.logaddexp.accumulate(at), 0), self.count - 1
        below = np.r_[-np.inf, up_to[:-1]]
        tie = {RANDOM: -math.log(2), WORST: 0.0, BEST: -np.inf}[pick]
        with np.errstate(divide="ignore", invalid="ignore"):
            wins = n_rivals * np.log1p(-np.exp(up_to if pick == WORST else below))
            if pick == RANDOM:
                tied = np.minimum(np.exp(at) / -np.expm1(below), 1).clip(1e-300)  # of a rival that is not ahead
                wins += np.log(-np.expm1(self.count * np.log1p(-tied)) / (self.count * tied))
            fails = np.log(-np.expm1(np.minimum(np.nan_to_num(wins, nan=-np.inf), 0)))
        first_order = math.log(n_rivals) + np.logaddexp(below, at + tie)
        return np.minimum(log_sum(own + np.where(first_order < math.log(_FIRST_ORDER), first_order, fails)), 0)


@helper
def _least_binomial(state: Words, count: int, n: int, p: float) -> tuple[int, float]:
    """The least of `count` binomials, by inversion. Also the chance that one which is not less equals it."""
    level = -math.expm1(math.log(next_unit(state)) / count)
    if p == 0 or p == 1 or n == 0:
        return int(n * p), 1.0
    depth = _LOG_NEGLIGIBLE - math.log(level)
    x = max(0, int(n * p - depth / 3 - math.sqrt(depth * depth / 9 + 2 * depth * n * p * (1 - p))))  # by Bernstein
    ways = math.lgamma(n + 1) - math.lgamma(x + 1) - math.lgamma(n - x + 1)
    at, below, odds = math.exp(ways + x * math.log(p) + (n - x) * math.log1p(-p)), 0.0, p / (1 - p)
    while below + at < level and x < n:
        below, at, x = below + at, at * (odds * (n - x) / (x + 1)), x + 1
    return x, min(at / (1 - below), 1.0)


@kernel
def _fill_picks(
    n_rivals: int,
    risk: float,
    gap: float,
    shared: float,
    pick: int,
    keys: Words,
    sizes: Ints,
    state: Words,
    errors: Floats,
    sample_risks: Floats,
) -> None:
    for t in range(len(keys)):
        for j in range(len(sizes)):
            m, state[0] = sizes[j], word_at(keys[t], 0)
            n_alone = binomial(state, m, 1 - shared)
            common = binomial(state, m - n_alone, risk)
            handicap = binomial(state, m - n_alone - common, min(gap / (1 - risk), 1.0)) if risk < 1 else 0
            state[0] = word_at(keys[t], 1)
            own, state[0] = binomial(state, n_alone, risk), word_at(keys[t], 2)
            rival, tied = _least_binomial(state, n_rivals, n_alone, min(risk + gap, 1.0))
            rival = rival + handicap if n_rivals else own + 1
            is_lost = rival < own or (rival == own and pick == WORST)
            if rival == own and pick == RANDOM:  # E[1 / (1 + the rivals that tie)], given that one does
                log_none, some = math.log1p(-tied), -math.expm1(n_rivals * math.log1p(-tied))
                wins = -math.expm1((n_rivals + 1) * log_none) / ((n_rivals + 1) * tied) - (1 - some)
                is_lost = next_unit(state) * some > wins
            errors[t, j], sample_risks[t, j] = is_lost, (common + min(own, rival)) / max(m, 1)


@PROBLEMS.add(
    "rivals",
    count=integer(10, 1, _MOST_RIVALS),
    risk=probability("0.2"),
    gap=probability("0.02"),
    shared=probability(0),
)
def _rivals(count: int, risk: Fraction, gap: Fraction, shared: Fraction) -> Definition:
    """One hypothesis of that risk, and others `gap` worse. They err together on a fraction `shared` of examples."""
    require(risk + gap <= 1, f"rivals needs risk + gap ≤ 1, but it is {float(risk + gap):g}")
    return Rivals(count, risk, gap, shared).definition()
