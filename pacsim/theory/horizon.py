"""Roughly how failure falls with m. It chooses which sizes to look at, and is never reported as a value."""

import numpy as np

from pacsim.arrays import slices
from pacsim.formulas.curves import Curve, counted_power_sum, power_sum
lazy from pacsim.problems.setting import Setting


def rough_failure(setting: Setting, e: int) -> Curve:
    """Σ over the failing hypotheses of exp(−m Δ² / 2 E[d²]), for d its loss less the best one's, Δ = E[d]."""
    if setting.family and not setting.problem.has_small_table:
        a, b, counts = setting.family.pair_chances(setting.eps[e])
        return counted_power_sum(-((setting.noise.signal * (a - b)) ** 2) / (2 * (a + b)), counts)
    problem = setting.problem
    excess = setting.table.risks.excess
    best = int(excess.argmin())
    failing = np.flatnonzero(setting.table.excess_bands > e)
    d = problem.distribution
    squares = problem.losses.squared_distances(failing, best, d.weights) / d.total
    gaps = setting.noise.signal * excess[failing]
    return power_sum(-(gaps**2) / (2 * np.maximum(squares, gaps**2) + 1e-300))


def rare_loss_reach(setting: Setting, e: int, log_delta: float) -> int:
    """The largest m at which, with chance about δ, a single draw undoes the best hypothesis's lead on a failing one.

    That lead is m × the failing one's excess risk. Samples too small to hold such a draw say nothing of larger ones.
    """
    problem = setting.problem
    if problem.is_binary:  # one draw then counts for no more than any other
        return 0
    excess = setting.table.risks.excess
    failing = np.flatnonzero(setting.table.excess_bands > e)
    best = problem.losses.dense(np.array([excess.argmin()]))
    undone = np.zeros(problem.n_points)  # for each point, the size up to which a draw of it undoes some lead
    for part in slices(len(failing), problem.n_points):
        sizes = (best - problem.losses.dense(failing[part])) / excess[failing[part]]
        undone = np.maximum(undone, sizes.max(axis=1))
    order = np.argsort(-undone)
    expected_draws = undone[order] * problem.distribution.probability[order].cumsum()
    return int(undone[order][expected_draws > np.exp(log_delta) / 2].max(initial=0))
