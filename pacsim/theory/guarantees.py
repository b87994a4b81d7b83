"""Finite-class bounds on a learner's failure. Each is proved in docs/learners.md.

A function here returns None where its proof does not apply.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.formulas.curves import Curve
lazy from pacsim.problems.setting import Setting

Guarantee = Callable[[Fraction], Curve]  # from ε


def hoeffding(n_hypotheses: int, scale: float = 1, slack: Callable[[Ints], Floats] | None = None) -> Guarantee:
    """2|H| exp(−m (scale × ε − slack)₊² / 2)."""

    def at(eps: Fraction) -> Curve:
        def curve(m: Ints) -> Floats:
            gap = np.maximum(scale * float(eps) - (slack(m) if slack else 0), 0)
            return math.log(2 * n_hypotheses) - m * gap**2 / 2

        return curve

    return at


def _is_bounded_mean(setting: Setting) -> bool:
    return setting.problem.has_unit_losses and setting.risk_label == "mean"


def for_erm(setting: Setting, slack: Callable[[Ints], Floats] | None = None) -> Guarantee | None:
    """Also for any rule whose pick has a mean loss within `slack` of the best hypothesis's."""
    if _is_bounded_mean(setting) and setting.noise.is_symmetric and setting.problem.test_distribution is None:
        return hoeffding(setting.problem.n_hypotheses, setting.noise.signal, slack)
    return None


def for_corrected(setting: Setting) -> Guarantee | None:
    if not _is_bounded_mean(setting) or setting.problem.test_distribution is not None:
        return None
    spread = 1 + abs(float(setting.noise.pos - setting.noise.neg))
    return hoeffding(setting.problem.n_hypotheses, setting.noise.signal / spread)


def for_weighted(setting: Setting, largest_ratio: float) -> Guarantee | None:
    problem = setting.problem
    is_covered = not (problem.risk_distribution.support & ~problem.distribution.support).any()
    if not (_is_bounded_mean(setting) and setting.noise.is_symmetric and is_covered):
        return None
    return hoeffding(problem.n_hypotheses, setting.noise.signal / largest_ratio)


def for_gibbs(setting: Setting, eta: float) -> Guarantee | None:
    """2|H| exp(−m ε²/8) + |H| exp(−η m ε/2)."""
    if for_erm(setting) is None:
        return None
    count = setting.problem.n_hypotheses
    scale = setting.noise.signal / 2

    def at(eps: Fraction) -> Curve:
        unrepresentative = hoeffding(count, scale)(eps)
        return lambda m: np.logaddexp(unrepresentative(m), math.log(count) - eta * scale * float(eps) * m)

    return at


def for_tightest(setting: Setting) -> Guarantee | None:
    """k (1 − ε/k)^m, for a class with k edges."""
    count = setting.problem.hypotheses.n_edges
    if not count:
        return None
    return lambda eps: lambda m: math.log(count) + math.log1p(-eps / count) * m
