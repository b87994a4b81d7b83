"""D^m(M), the chance of a misleading sample, and the bounds on it. docs/bounds.md has their sources."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.formulas.curves import Curve, counted_power_sum, fall, log_powers, log_sum, pointwise, power_sum
from pacsim.messages import TooLargeError
from pacsim.quantities.quantity import Bound, Chance, Gauge, Horizon, Series, Trials, Truth
lazy from pacsim.engine.job import Cells
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems.setting import Setting


class Misleading(Truth):
    name = "misleading"
    heading = "D^m(M): some hypothesis with L(h) > ε makes no mistake"
    phrase = "the chance of a misleading sample"
    legend = r"$\mathcal{D}^m(M)$"
    needs = "band"
    has_gauge = True

    def obstacle(self, setting: Setting, rule: Rule | None) -> str | None:
        if not setting.is_plain:
            return "it is defined only without --noise, --risk and a test distribution other than D"
        return None if setting.problem.is_binary else "it is defined only for 0/1 losses"

    def is_default(self, setting: Setting, for_sample_size: bool) -> bool:
        return setting.is_realizable or not for_sample_size

    def observation(self, series: Series) -> Chance:
        from pacsim.learners.search import MistakeSearch  # which loads Numba

        setting = series.setting
        bands = setting.table.bands
        search = MistakeSearch(setting, np.argsort(bands, kind="stable")[::-1], "first")

        def band(trials: Trials) -> Ints:
            worst = search(trials.samples)
            return np.where(worst.score == 0, bands[worst.pick], 0)

        return Chance(band)

    def gauge(self, series: Series) -> Callable[[Trials], Gauge]:
        """The risk of the worst survivor, and −∞ if there is none."""
        from pacsim.learners.search import SurvivorSearch

        setting = series.setting
        risks = setting.table.risks.values
        search = SurvivorSearch(setting, np.argsort(-risks, kind="stable"), "first")

        def gauge(trials: Trials) -> Gauge:
            worst = search(trials.samples)
            picks = worst.pick[:, 0]
            values = np.where(worst.score[:, 0] == 0, risks[picks], -np.inf)
            return Gauge(values, lambda some: setting.problem.losses.dense(picks[some]).T, picks)

        return gauge

    def survivor_rule(self, series: Series) -> str:
        return "worst"

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        return no_bad_survivor(series.setting, cells)

    def horizon(self, series: Series, e: int, log_delta: float) -> Horizon:
        return Horizon(fall(known_bound(series, e), log_delta), is_proven=True)


def no_bad_survivor(setting: Setting, cells: Cells, candidates: slice | Bools | None = None) -> Bools:
    """Where none of the candidates is bad, or each bad one errs on every point."""
    e, m = cells
    if setting.family and candidates is None:
        try:
            logs = [setting.census.bad_risks(at)[0] for at in range(len(setting.eps))]
        except TooLargeError:
            return np.zeros(len(e), bool)
        is_none, is_hopeless = np.array([(not len(at_eps), not np.isfinite(at_eps).any()) for at_eps in logs]).T
        return np.where(m > 0, is_hopeless[e], is_none[e])
    table = setting.table
    candidates = slice(None) if candidates is None else candidates
    bands = table.bands[candidates]
    can_survive = np.isfinite(table.log_right[candidates])
    return e >= np.where(m > 0, bands[can_survive].max(initial=0), bands.max(initial=0))


def exponential(n_hypotheses: int, eps: Fraction) -> Curve:
    return lambda m: math.log(n_hypotheses) - float(eps) * m


def _exponential(series: Series, e: int) -> Curve:
    return exponential(series.setting.problem.n_hypotheses, series.setting.eps[e])


def _union(series: Series, e: int) -> Curve:
    eps = series.setting.eps[e]
    count = series.setting.census.n_bad(e)
    log_right = math.log1p(-eps) if eps < 0.5 else math.log(1 - eps)
    return lambda m: (math.log(count) if count else -np.inf) + log_powers(log_right, m)


def risk_sum(series: Series, e: int) -> Curve:
    return counted_power_sum(*series.setting.census.bad_risks(e))


def known_bound(series: Series, e: int) -> Curve:
    """`risk_sum`, where the risks have been counted."""
    try:
        return risk_sum(series, e)
    except TooLargeError:
        return _exponential(series, e)


def _single(series: Series, e: int) -> Curve:
    return power_sum(series.setting.census.bad_risks(e)[0][-1:])


def _minimal_log_right(series: Series, e: int) -> Floats:
    table = series.setting.table
    return table.log_right[table.minimal_sets(e).hypotheses]


def _minimal_sum(series: Series, e: int) -> Curve:
    return power_sum(_minimal_log_right(series, e))


def _hunter(series: Series, e: int) -> Curve:
    """Σ P(A_i) − Σ P(A_i ∩ A_j) over the heaviest spanning tree, which is the same tree for every m.

    Summed as Σ P(A_i) (1 − P(A_parent | A_i)), so that nothing cancels.
    """
    log_right = _minimal_log_right(series, e)
    if len(log_right) < 2:
        return power_sum(log_right)
    given = series.setting.table.minimal_sets(e).log_also_right()
    to_parent = np.full(len(log_right), -np.inf)
    is_outside = np.ones(len(log_right), bool)
    newest = 0
    for _ in range(len(log_right) - 1):  # Prim's algorithm
        is_outside[newest] = False
        to_parent = np.where(is_outside, np.maximum(to_parent, given[:, newest]), to_parent)
        outside = np.flatnonzero(is_outside)
        newest = outside[(log_right + to_parent)[outside].argmax()]

    def at(m: int) -> Floats:
        with np.errstate(divide="ignore"):
            alone = np.log(-np.expm1(log_powers(to_parent[1:], m)))
        return log_sum(log_powers(log_right, m) + np.r_[0, alone])

    return pointwise(at)


def _de_caen(series: Series, e: int) -> Curve:
    """Σ_i P(A_i)² / Σ_j P(A_i ∩ A_j), that is Σ_i P(A_i) / Σ_j P(A_j | A_i)."""
    log_right = _minimal_log_right(series, e)
    if len(log_right) < 2:
        return power_sum(log_right)
    also_right = series.setting.table.minimal_sets(e).log_also_right()
    values, counts = zip(*(np.unique(row, return_counts=True) for row in also_right))
    starts = np.cumsum([0, *map(len, values[:-1])])
    given = np.concatenate(values)
    repeats = np.concatenate(counts)

    def at(m: int) -> Floats:
        return log_sum(
            log_powers(log_right, m) - np.log(np.add.reduceat(repeats * np.exp(log_powers(given, m)), starts))
        )

    return pointwise(at)


def _vc_obstacle(setting: Setting, rule: Rule | None) -> str | None:
    if not setting.is_realizable:
        return "it needs a realizable problem"
    return "the class's VC dimension is not known" if setting.problem.hypotheses.vc_dimension is None else None


def _vc(series: Series, e: int) -> Curve:
    """2 Φ_d(2m) 2^(−εm/2). It is proved for m ≥ 8/ε, and below that it exceeds 1."""
    d = series.setting.problem.hypotheses.vc_dimension or 0
    eps = float(series.setting.eps[e])

    def at(m: int) -> float:
        ways = total = 1
        for i in range(min(d, 2 * m)):
            ways = ways * (2 * m - i) // (i + 1)
            total += ways
        return math.log(2 * total) - eps * m / 2 * math.log(2)

    return pointwise(at)


MISLEADING = Misleading()
_MINIMAL_SUM = Bound("minimal_sum", MISLEADING, _minimal_sum, "sum over minimal sets")

QUANTITIES = [
    MISLEADING,
    Bound(
        "risk_sum",
        MISLEADING,
        risk_sum,
        r"$\Sigma_{h \in \mathcal{H}_B}\,(1-L(h))^m$",
        default=MISLEADING.is_default,
    ),
    Bound(
        "union",
        MISLEADING,
        _union,
        r"$|\mathcal{H}_B|\,(1-\epsilon)^m$",
        default=MISLEADING.is_default,
    ),
    Bound(
        "exponential",
        MISLEADING,
        _exponential,
        r"$|\mathcal{H}|\,e^{-\epsilon m}$",
        default=MISLEADING.is_default,
        from_size=exponential,
    ),
    _MINIMAL_SUM,
    Bound("single", MISLEADING, _single, "largest term (lower bound)", "below"),
    Bound(
        "hunter",
        MISLEADING,
        _hunter,
        "Hunter's bound",
        ceiling=_MINIMAL_SUM,
    ),
    Bound("de_caen", MISLEADING, _de_caen, "de Caen's lower bound", "below", ceiling=_MINIMAL_SUM),
    Bound("vc", MISLEADING, _vc, "VC bound", needs=_vc_obstacle),
]
