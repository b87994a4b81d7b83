"""ERM's failure without sampling, where few kinds of example or few hypotheses make that cheap.

The pick depends only on how often each kind of example is drawn. So failure is a sum over those counts; or, where
losses are whole steps, over the hypotheses' totals, whose distribution a Fourier transform gives. Each size takes the
cheaper.
"""

import math
from fractions import Fraction

import numpy as np
lazy from scipy.fft import irfftn, next_fast_len, rfftn
lazy from scipy.special import gammaln

from pacsim.arrays import Floats, Ints, distinct_rows
from pacsim.formulas.curves import Curve, log_sum
from pacsim.kernels.totals import fill_shares, sum_over_counts
from pacsim.learners.merged import MergedClass
from pacsim.messages import ReachError
from pacsim.methods.route import ComputedRoute
from pacsim.quantities.failure import is_failure_of_sums
from pacsim.quantities.quantity import Series

MAX_CELLS = 2**24  # hypotheses × points
MAX_EXACT_M = 10**6
MAX_NANOSECONDS = 2e10  # as counted below, which does not depend on the machine
MAX_LATTICE = 2**23  # vectors of totals, for one size

_CALL_NANOSECONDS = 1e8  # compiled code does not see Ctrl-C
_ALWAYS_ENUMERATED = 1e6  # nanoseconds
_NANOSECONDS_TO_A_VECTOR = 150
_MOST_LATTICE_COLUMNS = 8
_FINEST_STEP = 10**4  # parts of 1
_LOG_OUTSIDE = 45  # a window misses a chance of at most twice e^−45
_LOG_BLURRED = math.log(1e-6)  # a sum this far below its bound has lost too many digits to the transform


class CountSumRoute(ComputedRoute):
    name = "count_sum"

    def __init__(self, n_sharing: int = 1) -> None:
        """So many curves share one budget."""
        self.budget = MAX_NANOSECONDS / n_sharing

    def applies(self, series: Series) -> bool:
        return is_failure_of_sums(series) and series.setting.replacement

    def curve(self, series: Series, e: int, n_sizes: int) -> Curve:
        problem = series.setting.problem
        if problem.n_hypotheses * problem.n_points > MAX_CELLS:
            raise ReachError("the table is too large")
        return _ExactFailure(series, e, self.budget)


class _ExactFailure:
    def __init__(self, series: Series, e: int, budget: float) -> None:
        assert series.rule is not None
        self.rates = series.rule.rates(series.setting)
        self.e = e
        self.merged = merged = MergedClass(self.rates.summing)
        if not merged.resolves_eps:
            raise ReachError("some losses are so large that rounding could decide a pick")
        self.n_good = merged.n_good(e)
        losses = merged.dense()
        kinds, kind_of = distinct_rows(losses - losses[:, :1])  # what all hypotheses share decides nothing
        self.losses = losses[kinds]
        self.probability = np.bincount(kind_of, merged.table.probability)
        self.steps = _in_whole_steps(self.losses - self.losses[:, :1])
        self.nanoseconds_each = 30 + self.losses.size / 2 + 2 * merged.n_columns
        self.parts = [] if self.steps is None else self._shares(*self.steps)
        self.budget = budget
        self.spent = 0.0

    def __call__(self, sizes: Ints) -> Floats:
        if self.n_good == self.merged.n_columns:
            return np.full(len(sizes), -np.inf)
        for m in sizes[::-1].tolist():
            self._spend(min(self._enumeration_cost(m), self._lattice_cost(m)), m)
        return np.minimum([self._at(m) for m in sizes.tolist()], 0.0)

    def _spend(self, nanoseconds: float, m: int) -> None:
        self.spent += nanoseconds
        if self.spent > self.budget or m > MAX_EXACT_M:
            raise ReachError(
                f"{self.merged.n_columns:,} different hypotheses on {len(self.losses):,} different rows "
                f"are past its budget at m = {m:,}"
            )

    def _at(self, m: int) -> float:
        if self._enumeration_cost(m) > max(self._lattice_cost(m), _ALWAYS_ENUMERATED):
            shares, bounds = np.array([part.log_share(m) for part in self.parts]).reshape(-1, 2).T
            if (total := float(log_sum(shares))) >= log_sum(bounds) + _LOG_BLURRED:
                return total
            self._spend(self._enumeration_cost(m), m)
        return self._by_enumeration(m)

    def _enumeration_cost(self, m: int) -> float:
        n = len(self.losses)
        log_ways = math.lgamma(m + n) - math.lgamma(m + 1) - math.lgamma(n)
        return math.exp(min(log_ways, 100)) * self.nanoseconds_each

    def _by_enumeration(self, m: int) -> float:
        """Over how often each kind of example is drawn."""
        times = np.arange(m + 1)
        counts = np.zeros(len(self.losses), np.int64)
        log_factors = np.log(self.probability)[:, None] * times - gammaln(times + 1)
        totals = np.empty(self.merged.n_columns)
        most = int(_CALL_NANOSECONDS / self.nanoseconds_each) + 1
        counts[0] = m
        log_total = -np.inf
        is_done = False
        while not is_done:
            part, is_done = sum_over_counts(
                self.merged.table, self.losses, log_factors, self.n_good, counts, totals, most
            )
            log_total = np.logaddexp(log_total, part)
        return log_total + float(gammaln(m + 1))

    def _lattice_cost(self, m: int) -> float:
        sizes = [math.prod(part.window(m)[1].tolist()) for part in self.parts]
        if self.steps is None or max(sizes, default=0) > MAX_LATTICE or m == 0:
            return math.inf
        return _NANOSECONDS_TO_A_VECTOR * (sum(sizes) + 1000)

    def _shares(self, steps: Ints, step: float) -> list[_Share]:
        tilts = self.rates.tilts(self.merged, self.e)
        parts = []
        for f in np.flatnonzero(np.isfinite(tilts.rates)):
            of_tilt = slice(*tilts.starts[f : f + 2])
            lambdas = np.zeros(steps.shape[1])
            lambdas[tilts.competitors[of_tilt]] = tilts.lambdas[of_tilt] * step
            h = int(tilts.failing[f])
            parts.append(_Share(self, h, steps - steps[:, [h]], lambdas))
        return parts


class _Share:
    """One failing hypothesis's share of failure, from the distribution of how far each other one is behind it.

    That is a power of a Fourier transform, which is precise only near its peak. The tilt moves the peak to where h
    wins.
    """

    def __init__(self, whole: _ExactFailure, h: int, behind: Ints, lambdas: Floats) -> None:
        self.table = whole.merged.table._replace(scale=0.0)
        self.n_good = whole.n_good
        self.h = h
        self.behind = behind
        self.lambdas = lambdas
        logs = np.log(whole.probability) + (behind * lambdas).sum(axis=1)
        self.rate = float(log_sum(logs))
        self.tilted = np.exp(logs - self.rate)
        self.mean = np.einsum("x,xh->h", self.tilted, behind)
        self.variance = np.einsum("x,xh->h", self.tilted, (behind - self.mean) ** 2)

    def window(self, m: int) -> tuple[Ints, Ints]:
        """The least total of each, and how many follow. Bernstein's inequality says how few lie outside."""
        least = self.behind.min(axis=0)
        most = self.behind.max(axis=0)
        third = _LOG_OUTSIDE * (most - least) / 3
        reach = third + np.sqrt(third**2 + 2 * _LOG_OUTSIDE * m * self.variance)
        low = np.maximum(m * least, np.floor(m * self.mean - reach)).astype(int)
        return low, np.minimum(m * most, np.ceil(m * self.mean + reach)).astype(int) - low + 1

    def log_share(self, m: int) -> tuple[float, float]:
        """The share, and the bound on it."""
        low, lengths = self.window(m)
        shape = [next_fast_len(n, real=True) for n in lengths.tolist()]
        one_draw = np.zeros(shape)
        np.add.at(one_draw, tuple((self.behind % shape).T), self.tilted)
        spectrum = rfftn(one_draw) / one_draw.sum()
        chances = irfftn(spectrum**m, shape)
        # h has no share where a good one is ahead of it.
        start = np.where(np.arange(len(low)) < self.n_good, np.maximum(low, 0), low)
        totals = np.indices(np.maximum(low + lengths - start, 0)).reshape(len(low), -1).T + start
        shares = np.empty(len(totals))
        fill_shares(self.table, totals.astype(float, order="C"), self.n_good, self.h, shares)
        shares *= np.exp(-(totals * self.lambdas).sum(axis=1)) * chances[tuple((totals % shape).T)]
        return (math.log(shares.sum()) if shares.sum() > 0 else -np.inf) + m * self.rate, m * self.rate


def _in_whole_steps(differences: Floats) -> tuple[Ints, float] | None:
    """As whole multiples of one step, if they are that and are few."""
    values = np.unique(np.abs(differences))
    if differences.shape[1] > _MOST_LATTICE_COLUMNS or len(values) > _FINEST_STEP or not 0 < values[-1] < MAX_LATTICE:
        return None
    parts = math.lcm(*(Fraction(value).limit_denominator(_FINEST_STEP).denominator for value in values.tolist()))
    if parts > _FINEST_STEP or not np.allclose(
        values * parts, np.round(values * parts), rtol=1e-13, atol=1e-15 * parts
    ):
        return None
    steps = np.round(differences * parts).astype(int)
    common = int(np.gcd.reduce(steps, axis=None))
    return (steps // common, common / parts) if common else None
