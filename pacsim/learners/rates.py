"""How fast each failing hypothesis's chance of winning falls with m: it is at most exp(m × its rate).

docs/bounds.md has the proofs. The λ that gives a rate also gives the tilt under which that win is sampled.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, slices
from pacsim.formulas.curves import Curve, counted_power_sum, fall, power_sum
from pacsim.kernels.rates import SolverSpace, Tilts, fill_rates, mark_outranked
from pacsim.learners.merged import MergedClass, Summing
from pacsim.learners.search import TOLERANCE
from pacsim.messages import BudgetError
from pacsim.problems import bitsets

MOST_COMPETITORS = 512
RATE_SUM_NANOSECONDS = 3e10  # as the solver counts them, which does not depend on the machine

_TILT_NANOSECONDS = 2e9
_CALL_NANOSECONDS = 1e8  # compiled code does not see Ctrl-C
_MOST_GAPS = 2**24  # competitors × kinds
_LOG_RATE_SUM_SLACK = np.log(1.01)
_LOG_TILT_SLACK = np.log(1.1)
_LOG_WORTH_TILTING = np.log(0.3)
_ENDLESS = 800.0  # a λ that stands for infinity: exp(−λ) is 0


class _Solved(NamedTuple):
    """For some columns. Their competitors follow each other in the last two arrays."""

    rates: Floats
    is_least: Bools  # whether the rate is known to be the least over all λ
    n_competitors: Ints
    competitors: Ints
    lambdas: Floats

    @classmethod
    def joined(cls, parts: list[_Solved]) -> _Solved:
        return cls(*map(np.concatenate, zip(*parts)))


class _Solver:
    """Against the columns from `start` to `stop`."""

    def __init__(self, merged: MergedClass, start: int, stop: int) -> None:
        self.table = merged.table
        self.start = start
        self.stop = stop
        self.spent = 0
        n_kinds = merged.n_kinds
        self.room = room = max(1, min(stop - start, MOST_COMPETITORS, _MOST_GAPS // n_kinds))
        self.work = SolverSpace(
            kinds=np.arange(n_kinds, dtype=np.int32),
            log_probability=np.log(merged.table.probability),
            tilted=np.empty(n_kinds),
            h_losses=np.empty(n_kinds),
            spare=np.empty(n_kinds),
            good_means=np.zeros(stop + 64),
            gaps=np.empty((room, n_kinds)),
            mean_gaps=np.empty(room),
            gap_sizes=np.empty(room),
            step=np.empty(room),
            moved=np.empty(room),
            hessian=np.empty((room, room)),
            system=np.empty((room, room)),
        )
        self.batch = 1

    def solve_some(self, columns: Ints) -> _Solved:
        """The first few of them: as many as fit one call."""
        columns = columns[: self.batch]
        competitors = np.zeros((len(columns), self.room), np.int64)
        lambdas = np.zeros((len(columns), self.room))
        rates = np.empty(len(columns))
        is_least = np.empty(len(columns), bool)
        spent = fill_rates(self.table, self.work, self.start, self.stop, columns, competitors, lambdas, rates, is_least)
        self.spent += spent
        if spent < _CALL_NANOSECONDS / 2 and competitors.size < _MOST_GAPS // 16:
            self.batch *= 2
        counts = (lambdas > 0) & np.isfinite(rates)[:, None]
        return _Solved(rates, is_least, counts.sum(axis=1), competitors[counts], lambdas[counts])


class Rates:
    """Holds nothing as large as a `MergedClass`, which is built again where it is needed."""

    def __init__(self, summing: Summing) -> None:
        self.summing = summing
        self.setting = summing.setting
        self._pairs: dict[int, tuple[Floats, Floats]] = {}

    @cached_property
    def _means(self) -> Floats:
        return self.summing.means()

    def _is_failing(self, e: int) -> Bools:
        return self.setting.table.excess_bands > e

    def _leader(self, e: int) -> int:
        """The good hypothesis that does best in training: h*, unless another is clearly ahead of it."""
        best = self.setting.table.risks.first_best
        means = np.where(self._is_failing(e), np.inf, self._means)
        return best if means[best] <= means.min() + TOLERANCE * abs(means.min()) else int(means.argmin())

    def gap_sum(self, e: int) -> Curve:
        """For losses in [0, 1]."""
        if chances := self._pair_chances(e):
            a, b, counts = chances
            return counted_power_sum(-((a - b) ** 2) / 2, counts)
        gaps = self._means[self._is_failing(e)] - self._means[self.setting.table.risks.first_best]
        allowance = 0 if self.summing.counts_mistakes else 2 * TOLERANCE
        return power_sum(-(np.maximum(gaps - allowance, 0) ** 2) / 2)

    def _pair_chances(self, e: int) -> tuple[Floats, Floats, Floats] | None:
        """From a family's structure: that only a failing hypothesis seems to err, that only h* does; and how many."""
        family = self.setting.family
        noise = self.setting.noise
        if family is None or not noise.is_symmetric or self.setting.problem.has_small_table:
            return None
        a, b, counts = family.pair_chances(self.setting.eps[e])
        return a + float(noise.pos) * (b - a), b + float(noise.pos) * (a - b), counts

    def pair_sum(self, e: int) -> Curve:
        if chances := self._pair_chances(e):
            a, b, counts = chances
            with np.errstate(divide="ignore"):
                return counted_power_sum(np.log1p(-((np.sqrt(a) - np.sqrt(b)) ** 2)), counts)
        return power_sum(self._against(self.setting.table.risks.first_best)[0][self._is_failing(e)])

    def leader_sum(self, e: int) -> Curve:
        """Like `pair_sum`, but it also falls where h* is not the best in training."""
        if self._pair_chances(e):
            return self.pair_sum(e)
        return power_sum(self._against(self._leader(e))[0][self._is_failing(e)])

    def _against(self, competitor: int, merged: MergedClass | None = None) -> tuple[Floats, Floats]:
        """Each hypothesis's rate and λ against one competitor."""
        if competitor not in self._pairs:
            if self.summing.counts_mistakes:
                self._pairs[competitor] = self._in_closed_form(competitor)
            else:
                self._pairs[competitor] = self._by_solving(competitor, merged or MergedClass(self.summing))
        return self._pairs[competitor]

    def _in_closed_form(self, competitor: int) -> tuple[Floats, Floats]:
        """With a and b the chances that only h errs and that only the competitor does: 1 − (√a − √b)²."""
        problem = self.setting.problem
        flips = self.setting.flip_rates
        sets = problem.losses.table
        p = problem.distribution.probability
        is_wrong = bitsets.unpack(sets[competitor], problem.n_points)
        seen_right = p * np.where(is_wrong, flips, 1 - flips)
        seen_wrong = p * np.where(is_wrong, 1 - flips, flips)
        rates, lambdas = np.empty((2, len(sets)))
        for part in slices(len(sets), sets.shape[1]):
            differ = sets[part] ^ sets[competitor]
            a = bitsets.masses(differ, seen_right)
            b = bitsets.masses(differ, seen_wrong)
            fall_each = np.where(a > b, np.sqrt(a) - np.sqrt(b), 0) ** 2
            is_steep = fall_each > 0.5  # then what is left is summed, so that it does not cancel
            agree = bitsets.masses(differ[is_steep] ^ bitsets.pack(np.ones(len(p), bool)), p)
            with np.errstate(divide="ignore", invalid="ignore"):
                rates[part] = np.log1p(-fall_each)
                rates[part][is_steep] = np.log(agree + 2 * np.sqrt(a[is_steep]) * np.sqrt(b[is_steep]))
                lambdas[part] = np.where(a > b, np.minimum((np.log(a) - np.log(b)) / 2, _ENDLESS), 0)
        return rates, np.where(np.isfinite(rates), lambdas, 0)

    def _by_solving(self, competitor: int, merged: MergedClass) -> tuple[Floats, Floats]:
        column = int(merged.column_of[competitor])
        done = 0
        solver = _Solver(merged, column, column + 1)
        everyone = np.arange(merged.n_columns)
        rates, lambdas = np.zeros((2, merged.n_columns))
        while done < merged.n_columns:
            solved = solver.solve_some(everyone[done:])
            rates[done : done + len(solved.rates)] = solved.rates
            lambdas[done + np.flatnonzero(solved.n_competitors)] = solved.lambdas
            done += len(solved.rates)
        return rates[merged.column_of], lambdas[merged.column_of]

    def _slowest_first(self, merged: MergedClass, e: int, competitor: int) -> tuple[Ints, Floats, Floats]:
        """The failing columns, with their rates and λ against one competitor."""
        failing = np.arange(merged.n_good(e), merged.n_columns)
        rates, lambdas = (values[merged.hypotheses[failing]] for values in self._against(competitor, merged))
        order = np.argsort(-rates, kind="stable")
        return failing[order], rates[order], lambdas[order]

    def rate_sum(self, e: int) -> Curve:
        """A term that has not been solved for keeps its value from `pair_sum`, as long as those add at most 1%."""
        if self._pair_chances(e) and self.setting.census.n_failing(e) == self.setting.problem.n_hypotheses - 1:
            return self.pair_sum(e)  # h* is the only good one
        merged = MergedClass(self.summing)
        failing, rates, _ = self._slowest_first(merged, e, self.setting.table.risks.first_best)
        solver = _Solver(merged, 0, merged.n_good(e))
        is_least = np.zeros(len(rates), bool)
        done = 0
        while done < len(failing) and solver.spent < RATE_SUM_NANOSECONDS:
            solved = solver.solve_some(failing[done:])
            newly_solved = slice(done, done + len(solved.rates))
            done = newly_solved.stop
            rates[newly_solved] = np.minimum(rates[newly_solved], solved.rates)
            is_least[newly_solved] = solved.is_least
        copies = merged.table.copies[failing]
        upper = counted_power_sum(rates, copies)
        lower = counted_power_sum(rates[is_least], copies[is_least])

        def curve(sizes: Ints) -> Floats:
            logs = upper(sizes)
            if not is_least.all() and (is_loose := (logs > lower(sizes) + _LOG_RATE_SUM_SLACK) & (sizes > 0)).any():
                raise BudgetError(
                    f"at m = {sizes[is_loose][0]:,}, rate_sum needs more than the {is_least.sum():,} terms that its "
                    f"budget allows, of {len(rates):,}. Use pair_sum, or a larger --m."
                )
            return logs

        return curve

    def tilts(self, merged: MergedClass, e: int) -> Tilts:
        """The leading hypotheses are tilted against all the good ones, and the rest against one."""
        leader = self._leader(e)
        n_good = merged.n_good(e)
        failing, rates, lambdas = self._slowest_first(merged, e, leader)
        solver = _Solver(merged, 0, n_good)
        parts = []
        done = 0
        while solver.spent < _TILT_NANOSECONDS / len(self.setting.eps) and _rest_matters(rates, done):
            solved = solver.solve_some(failing[done:])
            parts.append(solved)
            newly_solved = slice(done, done + len(solved.rates))
            done = newly_solved.stop
            rates[newly_solved] = solved.rates
            if self.summing.ties in ("best", "first"):  # one that can only tie may then never be picked
                is_outranked = np.empty(len(solved.rates), bool)
                mark_outranked(merged.table, n_good, failing[newly_solved], is_outranked)
                rates[newly_solved][is_outranked] = -np.inf
        is_tilted = lambdas[done:] > 0
        competitors = np.full(is_tilted.sum(), merged.column_of[leader])
        rest = _Solved(rates[done:], is_tilted, is_tilted.astype(int), competitors, lambdas[done:][is_tilted])
        every = _Solved.joined([*parts, rest])
        return Tilts(n_good, failing, rates, np.r_[0, every.n_competitors.cumsum()], every.competitors, every.lambdas)


def _rest_matters(rates: Floats, n_solved: int) -> bool:
    """Whether the terms that are not solved for add much to the sum, from the size at which it gets small."""
    if n_solved == len(rates) or rates[n_solved] == -np.inf:
        return False
    if rates[n_solved] >= rates[:n_solved].max(initial=-np.inf):
        return True
    every = power_sum(rates)
    size = np.array([fall(every, _LOG_WORTH_TILTING)])
    return bool(every(size)[0] > power_sum(rates[:n_solved])(size)[0] + _LOG_TILT_SLACK)
