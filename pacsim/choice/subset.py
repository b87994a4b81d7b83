"""`m_subset`: how few of the table's own rows mostly give a pick within ε of the table's best."""

import math
from dataclasses import replace

import numpy as np

from pacsim.choice.normal import MOST_MODELS, correlated
from pacsim.choice.sample import Sample
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.engine.runner import Runner
from pacsim.formulas.curves import crossing, fall, pointwise
from pacsim.learners.rule import erm
from pacsim.methods import planner
from pacsim.methods.catalogue import DIRECT
from pacsim.methods.task import Task
from pacsim.problems.setting import Setting
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.quantity import Series

_SIZES = 250  # log-spaced
_HITS = 1000  # expected at δ
_MOST_TRIALS = 10**6
_MOST_LOSSES = 2 * 10**10  # real losses that all trials add up; 0/1 losses count a 16th
_LEAST_NORMAL_DELTA = 0.005
# Sizes are tried up to _ROOM times the normal approximation, plus _LEAST_ROOM.
_ROOM = 2
_LEAST_ROOM = 20


def subset_size(setting: Setting, delta: float, seed: int, runner: Runner) -> int:
    """By drawing subsets. Where that costs too much, by the normal approximation, or for a tiny δ by `pair_sum`."""
    setting, problem = replace(setting, replacement=False), setting.problem
    if not setting.census.n_failing(0):
        return 0
    series = Series(FAILURE, setting, "erm", erm(setting, "random"))
    effort = Effort(math.ceil(_HITS / delta), None, 0.05)
    if delta < _LEAST_NORMAL_DELTA:
        guess = end = min(fall(FAILURE.falling_bound(series, 0), math.log(delta)), problem.n_points)
    else:
        guess = _normal_size(setting, delta, seed)
        end = min(_ROOM * guess + _LEAST_ROOM, problem.n_points)
    cost = effort.trials * end * problem.n_hypotheses / (16 if problem.is_binary else 1)
    if effort.trials > _MOST_TRIALS or cost > _MOST_LOSSES:
        return guess
    while True:
        sizes = np.unique(np.r_[0, np.geomspace(1, end, _SIZES).round()].astype(int))
        (measured,) = planner.sample(DIRECT.routes, Task(series, seed, runner), Cells.at_one_eps(0, sizes), effort)
        is_above = (measured.estimates.value > math.log(delta)) & (sizes < problem.n_points)
        if not is_above[-1]:
            return int(sizes[np.flatnonzero(is_above).max(initial=-1) + 1])
        end = min(2 * end, problem.n_points)


def _normal_size(setting: Setting, delta: float, seed: int) -> int:
    rows = Sample(setting, test_share=0)  # the question is about the rows as they are
    n, variances = rows.n_rows, rows.squares / rows.n_rows
    with np.errstate(divide="ignore", invalid="ignore"):
        models = np.argsort(np.nan_to_num(rows.gaps / np.sqrt(variances)), kind="stable")
    is_failing = setting.table.excess_bands > 0
    failing = models[is_failing[models]]
    good = models[~is_failing[models]][: MOST_MODELS // 2]
    models = np.r_[good, failing[: MOST_MODELS - len(good)]]
    noise = correlated(rows.products(models) / n, seed)

    def log_failure(m: int) -> float:
        means = rows.gaps[models] + noise * math.sqrt(max(n - m, 0) / (n - 1) / max(m, 1))
        share = float(np.mean(means.argmin(axis=1) >= len(good)))
        return math.log(share) if share else -math.inf

    return crossing(pointwise(log_failure), math.log(delta), n) or 0
