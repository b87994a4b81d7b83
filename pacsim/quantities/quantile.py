"""How good the pick is with m examples: the least ε that its excess risk passes with chance at most δ.

That is `failure` solved for ε, and so are its bounds.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

import numpy as np

from pacsim.arrays import Floats
from pacsim.formulas.curves import Curve, exceeds, pointwise
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.means import largest_excess
from pacsim.quantities.quantity import Bound, Quantile, Series, Truth
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems.setting import Setting

_MOST_LEVELS = 4096  # of excess risk, that are counted one by one
_EDGE_RATIO = 1.005  # between the edges that stand in for more levels
_LEAST_EDGE = 1e-11  # of the largest loss
_UNBOUNDED_REACH = 1000  # times the largest loss: the last edge, for a learner that nothing bounds
_SAME_LEVEL = 1e-12  # of the largest loss
_LARGEST_FORMULA_EPS = 1e6
_HALVINGS = 30  # of ln ε; they leave about eight digits
_FORMULA_HALVINGS = 52


class ExcessQuantile(Truth):
    name = "excess_quantile"
    heading = "The least ε that L(h_S) − min L exceeds with chance at most δ, for {}"
    phrase = "the excess risk that {} stays within, except with chance δ,"
    axis_label = "accuracy ε"
    legend = "reached by ERM"
    of_learner = True
    is_probability = False
    needs = "excess"

    def obstacle(self, setting: Setting, rule: Rule | None) -> None:
        return None

    def covered_by(self, series: Series) -> str:
        """The textbook's bound, where it holds. A figure then draws it."""
        return "exponential" if FAILURE.covered_by(series) else ""

    def observation(self, series: Series) -> Quantile:
        setting = series.setting
        assert setting.delta is not None and series.rule is not None
        most = largest_excess(series)
        is_listed = setting.problem.has_small_table and series.rule.fitting is None
        edges = excess_levels(setting) if is_listed else np.empty(0)
        is_exact = 0 < len(edges) <= _MOST_LEVELS
        if not is_exact:
            scale = _scale(setting)
            last = max(min(most, _UNBOUNDED_REACH * scale), scale)
            count = math.ceil(math.log(last / (_LEAST_EDGE * scale), _EDGE_RATIO))
            edges = np.r_[0, np.geomspace(_LEAST_EDGE * scale, last, count + 1)]
        return Quantile(lambda trials: trials.outcome.excess, float(setting.delta), edges, is_exact, most)


EXCESS_QUANTILE = ExcessQuantile()

QUANTITIES = [EXCESS_QUANTILE]


def _scale(setting: Setting) -> float:
    low, high = setting.problem.hypotheses.span
    return high - low or 1.0


def excess_levels(setting: Setting) -> Floats:
    """The different excess risks in a table, from 0. Of those that only rounding parts, the largest stands for all."""
    excess = np.unique(setting.table.risks.excess)
    levels = excess[np.diff(excess, append=np.inf) > _SAME_LEVEL * _scale(setting)]
    return np.r_[0, levels[1:]]


def is_solvable(quantity: object) -> bool:
    """Whether it is an upper bound on failure, or on what may cover that."""
    return isinstance(quantity, Bound) and quantity.side == "above" and quantity.on.name in (FAILURE.name, "misleading")


def solved_for_eps(bound: Bound) -> Bound:
    def obstacle(setting: Setting, rule: Rule | None) -> str | None:
        if fault := bound.obstacle(setting, rule):
            return fault
        if bound.on is not FAILURE and not FAILURE.covered_by(Series(FAILURE, setting, "", rule)):
            return "it bounds failure only for ERM on a realizable problem"
        return None

    return Bound(
        bound.name, EXCESS_QUANTILE, partial(_least_eps, bound), bound.legend, needs=obstacle, learner=bound.learner
    )


def _least_eps(bound: Bound, series: Series, e: int) -> Curve:
    """By bisection, which takes the bound to fall with ε. Where none will do, it is the largest that there is."""
    setting = series.setting
    assert setting.delta is not None
    log_delta = math.log(setting.delta)
    # The textbook's formulas need only |H|, and also have a solution above 1.
    formula = None if bound.is_users or setting.noise.is_present else bound.from_size
    largest = _LARGEST_FORMULA_EPS if formula else _scale(setting)

    @cache
    def curve_at(eps: float) -> Curve:
        if formula:
            return formula(setting.problem.n_hypotheses, Fraction(eps))
        return bound.curve(replace(series, setting=setting.at_eps(Fraction(eps))), 0)

    def at(m: int) -> float:
        def suffices(log_eps: float) -> bool:
            return not exceeds(curve_at(math.exp(log_eps))(np.array([m])), log_delta)[0]

        low = math.log(_LEAST_EDGE * _scale(setting))
        high = math.log(largest) - _SAME_LEVEL
        if not suffices(high):
            return math.inf if formula else math.log(largest)
        for _ in range(_FORMULA_HALVINGS if formula else _HALVINGS):
            middle = (low + high) / 2
            if suffices(middle):
                high = middle
            else:
                low = middle
        return high

    return pointwise(at)
