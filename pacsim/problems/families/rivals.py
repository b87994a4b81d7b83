"""One hypothesis, and many that are all equally far behind it. A sample leaves the best rival's mistakes."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
lazy from scipy.stats import binom

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_sum, pointwise
from pacsim.formulas.runs import log_right
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, first_reaching, next_unit
from pacsim.kernels.draws import word_at
from pacsim.messages import ReachError
from pacsim.problems.classifiers import PROBLEMS, bit_columns, require
from pacsim.problems.definition import Definition
from pacsim.problems.distribution import Deferred, Distribution
from pacsim.problems.family import BEST, RANDOM, TIGHTEST, WORST, Family, Picks, Question
from pacsim.problems.losses import BinaryLosses
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import integer, probability
from pacsim.spec.noise import Noise
from pacsim.spec.numbers import MAX_SEARCHED_M

_MOST_RIVALS = 10**5
_LOG_NEGLIGIBLE = 45.0  # of the tail that a binomial's table leaves out, which is little even for 10^5 rivals
_WEIGH_POINT = 4000  # nanoseconds to give a point its weight, and to make the tables that sampling needs
_FIRST_ORDER = 1e-8  # below this, failure is the sum of each rival's chance


@dataclass(frozen=True, eq=False)
class Rivals(Family):
    """As a table, a point says who errs: bit h of its number is set if hypothesis h does."""

    count: int
    risk: Fraction
    gap: Fraction
    shared: Fraction

    grows_with = "count"
    target_name = "h0"
    has_labels = False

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

    @property
    def build_nanoseconds(self) -> float:
        return _WEIGH_POINT * self.n_points

    def distribution(self) -> Distribution:
        return Deferred("built-in", self.n_points, self._weights)

    def _weights(self) -> Distribution:
        best_risk = self.risk
        other = self.risk + self.gap
        n_rivals = self.count - 1
        chances = [
            (1 - self.shared) * (best_risk if errs else 1 - best_risk) * other**k * (1 - other) ** (n_rivals - k)
            for k in range(self.count)
            for errs in (False, True)
        ]
        for kind, chance in (
            (0, 1 - other),
            (-2, self.gap),
            (-1, best_risk),
        ):  # nobody errs, all the rivals do, or everybody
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
        return self._nanoseconds(sizes)

    def _nanoseconds(self, sizes: Ints) -> float:
        if self.shared:  # then each trial needs a table of its own
            return float((300 + 6 * np.sqrt(sizes)).sum())
        return 100.0 * len(sizes)

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        errors, sample_risks = np.empty((2, len(keys), len(sizes)))
        chances = float(self.risk), float(self.gap), float(self.shared)
        tables = np.empty((2, _table_length(sizes)))
        state = np.empty(1, np.uint64)
        _fill_picks(self.count - 1, *chances, question.pick, keys, sizes, state, tables, errors, sample_risks)
        return Picks(errors, sample_risks)

    def may_deviate_by(self, eps: Fraction) -> bool:
        risks = [self.risk, self.risk + self.gap][: self.count]
        return any(risk > eps or 0 < risk < 1 - eps for risk in risks)

    def can_deviate(self, noise: Noise) -> bool:
        return not noise.is_present

    def deviations(self, noise: Noise, keys: Words, sizes: Ints) -> Floats:
        deviations = np.empty((len(keys), len(sizes)))
        chances = float(self.risk), float(self.gap), float(self.shared)
        tables = np.empty((2, 2, _table_length(sizes)))
        work = np.empty(1, np.uint64), tables, np.empty((2, 2), np.int64)
        _fill_deviations(self.count - 1, *chances, keys, sizes, *work, deviations)
        return deviations

    def deviation_nanoseconds(self, sizes: Ints) -> float:
        return 2 * self._nanoseconds(sizes)

    def exact_deviation(self, eps: Fraction) -> Curve | None:
        if self.shared:
            return None

        def at(m: int) -> Floats:
            logs = np.array([_log_deviates(m, risk, eps) for risk in (self.risk, self.risk + self.gap)])
            counts = np.array([1, self.count - 1])
            with np.errstate(divide="ignore"):
                first_order = log_sum(logs + np.log(counts))
                if first_order < math.log(_FIRST_ORDER) - math.log(self.count):
                    return first_order
                return np.log(-np.expm1(np.log1p(-np.exp(logs[counts > 0])) @ counts[counts > 0]))

        return pointwise(at)

    def exact(self, question: Question, e: int) -> Curve | None:
        return None if self.shared else pointwise(partial(self._failure, question.pick))

    def _failure(self, pick: int, m: int) -> Floats:
        """Summed over the best hypothesis's mistakes."""
        of_best, at = (_log_binomial(m, risk) for risk in (self.risk, self.risk + self.gap))
        up_to = np.minimum(np.logaddexp.accumulate(at), 0)
        n_rivals = self.count - 1
        below = np.r_[-np.inf, up_to[:-1]]
        tie = {RANDOM: -math.log(2), WORST: 0.0, BEST: -np.inf}[pick]
        with np.errstate(divide="ignore", invalid="ignore"):
            wins = n_rivals * np.log1p(-np.exp(up_to if pick == WORST else below))
            if pick == RANDOM:
                tied = np.minimum(np.exp(at) / -np.expm1(below), 1).clip(1e-300)  # of a rival that is not ahead
                wins += np.log(-np.expm1(self.count * np.log1p(-tied)) / (self.count * tied))
            fails = np.log(-np.expm1(np.minimum(np.nan_to_num(wins, nan=-np.inf), 0)))
        first_order = math.log(n_rivals) + np.logaddexp(below, at + tie)
        return np.minimum(log_sum(of_best + np.where(first_order < math.log(_FIRST_ORDER), first_order, fails)), 0)


def _log_binomial(m: int, risk: Fraction) -> Floats:
    """Of each number of mistakes."""
    if m > MAX_SEARCHED_M:
        raise ReachError(f"it is summed only up to m = {MAX_SEARCHED_M:,}")
    return binom.logpmf(np.arange(m + 1), m, float(risk))


def _log_deviates(m: int, risk: Fraction, eps: Fraction) -> float:
    """Of the chance that one hypothesis's sample risk is more than ε from its risk. An empty sample's is 0."""
    mistakes = np.arange(m + 1)
    is_far = (mistakes < math.ceil(max(m, 1) * (risk - eps))) | (mistakes > math.floor(m * (risk + eps)))
    return min(float(log_sum(_log_binomial(m, risk)[is_far])), 0.0)


def _table_length(sizes: Ints) -> int:
    """By Bernstein's inequality, this spans all but a negligible tail on each side."""
    return int(2 * _LOG_NEGLIGIBLE + math.sqrt(2 * _LOG_NEGLIGIBLE * sizes[-1]))


@helper
def _draw_shared(
    key: np.uint64, m: int, risk: float, gap: float, shared: float, state: Words
) -> tuple[int, int, int, int]:
    """The examples on which each hypothesis errs on its own, and the best one's mistakes on them.

    Of the other examples: the mistakes that all make, and those that all make but the best.
    """
    state[0] = word_at(key, 0)
    n_alone = m
    common = 0
    handicap = 0
    if shared:
        n_alone = binomial(state, m, 1 - shared)
        common = binomial(state, m - n_alone, risk)
        if risk < 1:
            handicap = binomial(state, m - n_alone - common, min(gap / (1 - risk), 1.0))
    state[0] = word_at(key, 1)
    return n_alone, binomial(state, n_alone, risk), common, handicap


@helper
def _start_table(n: int, p: float, at: Floats, up_to: Floats) -> int:
    """Begin a table of a binomial's chances, and of their sums, past a negligible tail. Returns its first count."""
    third = _LOG_NEGLIGIBLE / 3
    first = max(0, int(n * p - third - math.sqrt(third * third + 2 * _LOG_NEGLIGIBLE * n * p * (1 - p))))  # Bernstein
    log_ways = math.lgamma(n + 1) - math.lgamma(first + 1) - math.lgamma(n - first + 1)
    at[0] = math.exp(log_ways + first * math.log(p) + (n - first) * math.log1p(-p))
    up_to[0] = at[0]
    return first


@helper
def _grow_table(n: int, p: float, first: int, n_filled: int, level: float, at: Floats, up_to: Floats) -> int:
    """Until its sums reach the level. Returns its length."""
    odds = p / (1 - p)
    while up_to[n_filled - 1] < level and first + n_filled <= n and n_filled < len(at):
        count = first + n_filled
        at[n_filled] = at[n_filled - 1] * (odds * (n - count + 1) / count)
        up_to[n_filled] = up_to[n_filled - 1] + at[n_filled]
        n_filled += 1
    return n_filled


@helper
def _loses_random_tie(state: Words, n_rivals: int, tied: float) -> bool:
    """Given that some rival ties, as each does with chance `tied`. It wins with chance E[1 / (1 + those that do)]."""
    log_none = math.log1p(-tied)
    some = -math.expm1(n_rivals * log_none)
    wins = -math.expm1((n_rivals + 1) * log_none) / ((n_rivals + 1) * tied) - (1 - some)
    return next_unit(state) * some > wins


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
    tables: Floats,
    errors: Floats,
    sample_risks: Floats,
) -> None:
    """The fewest mistakes among the rivals is drawn by inversion, from a table that serves all trials of a size."""
    at = tables[0]
    up_to = tables[1]
    rival_risk = min(risk + gap, 1.0)
    n_tabulated = -1  # the draws that the table is for
    first = 0
    n_filled = 0
    for j in range(len(sizes)):
        m = sizes[j]
        for t in range(len(keys)):
            n_alone, best, common, handicap = _draw_shared(keys[t], m, risk, gap, shared, state)
            state[0] = word_at(keys[t], 2)
            level = -math.expm1(math.log(next_unit(state)) / n_rivals)
            rival = int(n_alone * rival_risk)
            tied = 1.0  # the chance that a rival which has no fewer mistakes has just so many
            if n_alone and 0 < rival_risk < 1:
                if n_alone != n_tabulated:
                    first = _start_table(n_alone, rival_risk, at, up_to)
                    n_filled = 1
                    n_tabulated = n_alone
                n_filled = _grow_table(n_alone, rival_risk, first, n_filled, level, at, up_to)
                place = first_reaching(up_to, n_filled, level)
                rival = first + place
                tied = min(at[place] / (1 - up_to[place] + at[place]), 1.0)
            rival = rival + handicap if n_rivals else best + 1

            is_lost = rival < best or (rival == best and pick == WORST)
            if rival == best and pick == RANDOM:
                is_lost = _loses_random_tie(state, n_rivals, tied)
            errors[t, j] = is_lost
            sample_risks[t, j] = (common + min(best, rival)) / max(m, 1)


@kernel
def _fill_deviations(
    n_rivals: int,
    risk: float,
    gap: float,
    shared: float,
    keys: Words,
    sizes: Ints,
    state: Words,
    tables: Floats,
    extents: Ints,
    deviations: Floats,
) -> None:
    """The rivals' fewest mistakes, and their fewest right answers, come from the least and the greatest of n uniforms.

    Each of those two ends has a table, with its first count and its length in `extents`.
    """
    rival_risk = min(risk + gap, 1.0)
    n_tabulated = -1
    for j in range(len(sizes)):
        m = sizes[j]
        for t in range(len(keys)):
            n_alone, best, common, handicap = _draw_shared(keys[t], m, risk, gap, shared, state)
            largest = abs((common + best) / max(m, 1) - risk)
            state[0] = word_at(keys[t], 2)
            level = 0.0
            for end in range(min(n_rivals, 2)):
                level = -(1 - level) * math.expm1(math.log(next_unit(state)) / (n_rivals - end))
                p = 1 - rival_risk if end else rival_risk
                count = int(n_alone * p)
                if n_alone and 0 < p < 1:
                    at = tables[end, 0]
                    up_to = tables[end, 1]
                    if n_alone != n_tabulated:
                        extents[end, 0] = _start_table(n_alone, p, at, up_to)
                        extents[end, 1] = 1
                    extents[end, 1] = _grow_table(n_alone, p, extents[end, 0], extents[end, 1], level, at, up_to)
                    count = extents[end, 0] + first_reaching(up_to, extents[end, 1], level)
                mistakes = common + handicap + (n_alone - count if end else count)
                largest = max(largest, abs(mistakes / max(m, 1) - rival_risk))
            n_tabulated = n_alone
            deviations[t, j] = largest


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
