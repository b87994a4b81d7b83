"""The chance that a learner's pick is more than ε worse than the best hypothesis, and the bounds on it."""

from collections.abc import Callable

import numpy as np

from pacsim.arrays import Bools
from pacsim.formulas.curves import Curve, fall
from pacsim.quantities.misleading import MISLEADING, known_bound, no_bad_survivor, risk_sum
from pacsim.quantities.quantity import Bound, Chance, Gauge, Horizon, Series, Trials, Truth
from pacsim.spec.numbers import MAX_M, MAX_SEARCHED_M, shown
from pacsim.theory.guarantees import hoeffding
from pacsim.theory.horizon import rare_loss_reach, rough_failure
lazy from pacsim.engine.job import Cells
lazy from pacsim.learners.rates import Rates
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems import bitsets
lazy from pacsim.problems.setting import Setting

_ROUGH_MARGIN = 2  # a rough curve is followed this far below ln δ
_LATER = 8
_OFTEN = 30  # draws of the rarest point


class Failure(Truth):
    name = "failure"
    heading = "P(L(h_S) − min L > ε), for {}"
    phrase = "the chance that {} fails"
    axis_label = "probability of failure"
    legend = "ERM fails"
    of_learner = True
    needs = "band"
    has_gauge = True

    def obstacle(self, setting: Setting, rule: Rule | None) -> None:
        return None

    def is_default(self, setting: Setting, for_sample_size: bool) -> bool:
        return True

    def observation(self, series: Series) -> Chance:
        return Chance(lambda trials: trials.outcome.band)

    def gauge(self, series: Series) -> Callable[[Trials], Gauge]:
        return excess_gauge(series)

    def survivor_rule(self, series: Series) -> str | None:
        assert series.rule is not None
        return series.rule.ties if self.covered_by(series) else None

    def covered_by(self, series: Series) -> str:
        assert series.rule is not None
        return MISLEADING.name if series.rule.minimises_loss and series.setting.is_realizable else ""

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        setting = series.setting
        rule = series.rule
        ties = self.survivor_rule(series)
        assert rule is not None
        if rule.fitting:
            return np.zeros(cells.n_cells, bool)
        if ties == "best":
            return np.ones(cells.n_cells, bool)
        if ties == "tightest":
            return _misses_too_little(setting, cells)
        if self.covered_by(series):  # nothing after the first perfect hypothesis can come first
            return no_bad_survivor(setting, cells, slice(setting.table.n_errors.argmin()) if ties == "first" else None)
        has_none = np.array([not setting.census.n_failing(e) for e in range(len(setting.eps))])
        sees_all = not setting.replacement and setting.is_plain and rule.is_erm
        return has_none[cells.e] | (sees_all and cells.m == setting.problem.n_points)

    def warning(self, series: Series, e: int) -> str:
        setting = series.setting
        rule = series.rule
        assert rule is not None
        if rule.limit is None or _learns_surely(setting, rule):
            return ""
        if not setting.problem.hypotheses.has_table:
            return ""
        final = rule.final_picks(setting)
        failing = final[setting.table.excess_bands[final] > e]
        if not len(failing):
            return ""
        name = setting.problem.name_of(int(failing[0]))
        culprit = f"{name}, which is more than {shown(setting.eps[e])} worse than the best"
        if len(failing) == len(final):
            return f"{series.label} does not fall, but rises to 1: with enough examples the learner picks {culprit}."
        return f"{series.label} need not fall to 0: on training examples, nothing does better than {culprit}."

    def falling_bound(self, series: Series, e: int) -> Curve:
        if self.covered_by(series):
            return known_bound(series, e)
        return _rates(series).leader_sum(e)

    def horizon(self, series: Series, e: int, log_delta: float) -> Horizon:
        if self.covered_by(series):
            return MISLEADING.horizon(series, e, log_delta)
        setting = series.setting
        rule = series.rule
        assert rule is not None
        if not setting.problem.hypotheses.has_table and not _learns_surely(setting, rule):
            return Horizon(fall(rough_failure(setting, e), log_delta - _ROUGH_MARGIN), far=MAX_M)
        if not _learns_surely(setting, rule) and (setting.table.excess_bands[rule.final_picks(setting)] > e).all():
            return Horizon(0, never=self.warning(series, e))
        if rule.sums_losses and (end := fall(self.falling_bound(series, e), log_delta)) <= MAX_SEARCHED_M:
            return Horizon(end, is_proven=True)
        end = fall(rough_failure(setting, e), log_delta - _ROUGH_MARGIN)
        if setting.family and _learns_surely(setting, rule):
            return Horizon(end)
        # A learner may change its mind for as long as some points are still news to it.
        d = setting.problem.distribution
        rare = min(rare_loss_reach(setting, e, log_delta), setting.largest_sample)
        end = max(end, rare)
        far = int(min(MAX_M, max(_LATER * end, _OFTEN / d.probability[d.support].min())))
        return Horizon(end, far=far, rare_loss_until=rare)


def excess_gauge(series: Series) -> Callable[[Trials], Gauge]:
    """The predictor's losses less those of the best hypothesis, under D."""
    best = series.setting.table.risks.excess.argmin()
    best_losses = series.setting.problem.losses.dense(slice(best, best + 1)).T

    def gauge(trials: Trials) -> Gauge:
        outcome = trials.outcome
        picks = None if outcome.predictors is None else outcome.predictors[:, 0]
        return Gauge(outcome.excess[:, 0], lambda some: outcome.point_losses(some, 0) - best_losses, picks)

    return gauge


def _misses_too_little(setting: Setting, cells: Cells) -> Bools:
    """The tightest fit errs only on positive points."""
    if family := setting.family:
        return np.array([family.most_good_errors(eps) >= family.n_positives for eps in setting.eps])[cells.e]
    problem = setting.problem
    assert problem.positive is not None
    return no_bad_survivor(setting, cells, ~(problem.error_sets & ~bitsets.pack(problem.positive)).any(axis=1))


def picks_a_perfect_one(series: Series) -> bool:
    return FAILURE.survivor_rule(series) == "best"


def _learns_surely(setting: Setting, rule: Rule) -> bool:
    """Whether the best hypothesis is also the best in training."""
    return rule.minimises_loss and setting.noise.is_symmetric and setting.is_mean_under_d


_NO_GUARANTEE = "it holds for none of these learners with these losses, noise, weights and risk"


def _needs_erm(setting: Setting, rule: Rule | None) -> str | None:
    return None if rule and rule.guarantee and rule.is_erm else _NO_GUARANTEE


def _needs_another_learner(setting: Setting, rule: Rule | None) -> str | None:
    return None if rule and rule.guarantee and not rule.is_erm else _NO_GUARANTEE


def _guarantee(series: Series, e: int) -> Curve:
    assert series.rule and series.rule.guarantee
    return series.rule.guarantee(series.setting.eps[e])


def _rates(series: Series) -> Rates:
    assert series.rule is not None
    return series.rule.rates(series.setting)


def _needs_any_erm(setting: Setting, rule: Rule | None) -> str | None:
    return None if rule and rule.is_erm else "it is a bound for ERM"


def _needs_unit_losses(setting: Setting, rule: Rule | None) -> str | None:
    return _needs_any_erm(setting, rule) if setting.problem.has_unit_losses else "it needs losses in [0, 1]"


def _pair_sum(series: Series, e: int) -> Curve:
    return risk_sum(series, e) if series.setting.is_realizable else _rates(series).pair_sum(e)


def _rate_sum(series: Series, e: int) -> Curve:
    """Once the perfect hypothesis has been matched, no other is left to beat."""
    return risk_sum(series, e) if series.setting.is_realizable else _rates(series).rate_sum(e)


def _is_not_realizable(setting: Setting, for_sample_size: bool) -> bool:
    return not setting.is_realizable


def is_failure_of_sums(series: Series) -> bool:
    """Whether it is the failure of ERM, perhaps on a changed loss."""
    return series.quantity is FAILURE and series.rule is not None and series.rule.sums_losses


FAILURE = Failure()

QUANTITIES = [
    FAILURE,
    Bound("rate_sum", FAILURE, _rate_sum, "sum against all good ones", needs=_needs_any_erm),
    Bound(
        "pair_sum",
        FAILURE,
        _pair_sum,
        "sum over pairs",
        needs=_needs_any_erm,
        default=_is_not_realizable,
    ),
    Bound(
        "gap_sum",
        FAILURE,
        lambda series, e: _rates(series).gap_sum(e),
        "sum over true gaps",
        needs=_needs_unit_losses,
    ),
    Bound(
        "hoeffding",
        FAILURE,
        _guarantee,
        "Hoeffding bound",
        needs=_needs_erm,
        default=_is_not_realizable,
        from_size=lambda n_hypotheses, eps: hoeffding(n_hypotheses)(eps),
    ),
    Bound(
        "guarantee",
        FAILURE,
        _guarantee,
        "guarantee",
        needs=_needs_another_learner,
        default=FAILURE.is_default,
    ),
]
