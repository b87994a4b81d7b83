"""The truths that are means rather than chances."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats
from pacsim.quantities.failure import FAILURE, excess_gauge, picks_a_perfect_one
from pacsim.quantities.quantity import Gauge, Mean, Series, Trials, Truth
lazy from pacsim.engine.job import Cells
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems.setting import Setting

ASSUMED_REACH = 10  # times the class's largest loss


class _Reach(NamedTuple):
    """Of what a learner may return."""

    least_risk: float
    most_risk: float
    least_loss: float
    most_loss: float
    is_assumed: bool = False


def _reach(series: Series) -> _Reach:
    census = series.setting.census
    span = series.setting.problem.hypotheses.span
    if series.rule is None or series.rule.fitting is None:
        return _Reach(census.best_risk, census.best_risk + census.largest_excess, *span)
    largest = series.rule.fitting.largest_loss
    if largest < math.inf:
        return _Reach(0, largest, 0, largest)
    return _Reach(0, ASSUMED_REACH * span[1], 0, ASSUMED_REACH * span[1], is_assumed=True)


def _reach_as_labelled(series: Series) -> _Reach:
    reach = _reach(series)
    return reach._replace(least_risk=0, most_risk=1) if series.setting.noise.is_present else reach


def largest_excess(series: Series) -> float:
    """Infinite where nothing bounds it."""
    reach = _reach(series)
    return math.inf if reach.is_assumed else reach.most_risk - series.setting.census.best_risk


class _LearnersMean(Truth):
    of_learner = True
    is_probability = False

    def obstacle(self, setting: Setting, rule: Rule | None) -> None:
        return None

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        return np.full(cells.n_cells, picks_a_perfect_one(series))

    def warning(self, series: Series, e: int) -> str:
        if not (reach := _reach(series)).is_assumed:
            return ""
        return (
            f"{series.label}: nothing bounds this learner's losses, so its intervals assume that they stay below "
            f"{reach.most_loss:.3g}. Where a trial shows otherwise, a limit is infinite."
        )


class ExcessRisk(_LearnersMean):
    name = "excess_risk"
    heading = "Expected L(h_S) − min L, for {}"
    phrase = "the expected excess risk of {}"
    axis_label = "expected excess risk"
    legend = "excess risk of ERM"
    needs = "excess"
    has_gauge = True

    def gauge(self, series: Series) -> Callable[[Trials], Gauge]:
        return excess_gauge(series)

    def observation(self, series: Series) -> Mean:
        best = series.setting.census.best_risk
        reach = _reach(series)
        return Mean(
            lambda trials: trials.outcome.excess, reach.least_risk - best, reach.most_risk - best, reach.is_assumed
        )


class Optimism(_LearnersMean):
    name = "optimism"
    heading = "Expected L(h_S) − L_S(h_S): how much better the pick looks than it is, for {}"
    phrase = "the expected optimism of {}"
    axis_label = "expected optimism"
    legend = "optimism of ERM"
    is_signed = True
    needs = "sample risk"

    def warning(self, series: Series, e: int) -> str:
        warning = super().warning(series, e)
        if series.setting.is_mean_under_d:
            return warning
        return (
            f"{series.label}: L is not the mean under D here, as L_S is. So their difference is not 0 even where "
            f"nothing is overfitted. {warning}"
        ).strip()

    def observation(self, series: Series) -> Mean:
        best = series.setting.census.best_risk
        reach = _reach_as_labelled(series)

        def values(trials: Trials) -> Floats:
            outcome = trials.outcome
            return outcome.risks(best) - outcome.sample_risks()

        low = reach.least_risk - max(reach.most_loss, 0)
        high = reach.most_risk - min(reach.least_loss, 0)
        return Mean(values, low, high, reach.is_assumed)  # an empty sample has loss 0


class Risk(_LearnersMean):
    name = "risk"
    heading = "Expected L(h_S), for {}"
    phrase = "the expected risk of {}"
    axis_label = "expected risk"
    legend = "true risk of ERM"
    needs = "sample risk"  # which brings the risk against noisy labels

    def observation(self, series: Series) -> Mean:
        best = series.setting.census.best_risk
        reach = _reach_as_labelled(series)
        return Mean(lambda trials: trials.outcome.risks(best), reach.least_risk, reach.most_risk, reach.is_assumed)


class SampleRisk(_LearnersMean):
    name = "sample_risk"
    heading = "Expected L_S(h_S), for {}"
    phrase = "the expected training loss of {}"
    axis_label = "expected risk on the sample"
    legend = "training loss of ERM"
    is_signed = True
    needs = "sample risk"

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        return np.full(cells.n_cells, bool(FAILURE.covered_by(series)))  # ERM, on a realizable problem

    def observation(self, series: Series) -> Mean:
        reach = _reach(series)
        low = min(reach.least_loss, 0)  # an empty sample has loss 0
        return Mean(lambda trials: trials.outcome.sample_risks(), low, max(reach.most_loss, 0), reach.is_assumed)


EXCESS_RISK = ExcessRisk()
RISK = Risk()

QUANTITIES = [EXCESS_RISK, Optimism(), RISK, SampleRisk()]
