"""Importance sampling from a family's structure, without its table.

The family names a few events, such as "this gap holds no draw", one of which must happen for the pick to be bad. A
trial forces one of them, in proportion to its chance, and yields that event's share of the failure.
"""

import math

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, slices
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells, Estimates, Job, cells_name, stream_key, unit_means
from pacsim.engine.samples import trial_keys
from pacsim.methods.importance.importance_route import LOG_HOPELESS_CEILING, LOG_LOW_CEILING, ImportanceRoute
from pacsim.methods.method import SampledMethod
from pacsim.methods.questions import question_of
from pacsim.methods.route import Work
from pacsim.methods.task import Measurement, Task
from pacsim.problems.family import BEST, EventUnion
from pacsim.quantities.quantity import Series

_MOST_SHARED_SIZES = 256  # in one job
_BATCH_CELLS = 2**16
_BATCH_NANOSECONDS = 1e8

Unions = list[EventUnion | None]  # at each ε


class EventUnionRoute(ImportanceRoute):
    name = "event_union"
    needs_table = False

    def __init__(self, direct: SampledMethod) -> None:
        """That is for the cells that have no events, or whose events are so many that a trial's share is all but 0."""
        self.direct = direct

    def applies(self, series: Series) -> bool:
        return any(_unions_of(series))

    def cost(self, task: Task, cells: Cells) -> float:
        """A table gives narrower intervals. So this is the last resort where that is small, or is needed anyway."""
        if task.series.setting.problem.has_small_table or not all(task.payload(_unions_of)):
            return math.inf
        return 0

    def trial_nanoseconds(self, task: Task, cells: Cells) -> float:
        return sum(_nanoseconds(task, e, sizes) for e, sizes in cells.sizes_by_eps().items())

    def beats_counting(self, task: Task, cells: Cells, effort: Effort) -> Bools:
        unions = task.payload(_unions_of)
        useful = np.array([(union and union.log_useful) or LOG_LOW_CEILING for union in unions])
        return _log_ceilings(unions, cells) <= useful[cells.e]

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work:
        unions = task.payload(_unions_of)
        ceilings = _log_ceilings(unions, cells)
        is_zero = ceilings == -np.inf
        is_hopeless = ceilings > LOG_HOPELESS_CEILING
        known = Measurement.zeros(cells.where(is_zero))
        known += self.direct.measure(task, cells.where(is_hopeless), effort)
        jobs = []
        for e in np.unique(cells.e).tolist():
            places = np.flatnonzero((cells.e == e) & ~is_zero & ~is_hopeless)
            places = places[np.argsort(cells.m[places])]
            for part in slices(len(places), 1, _MOST_SHARED_SIZES):
                sizes = cells.m[places[part]]
                cost = _nanoseconds(task, e, sizes)
                jobs.append(_UnionJob(e, sizes, ceilings[places[part]], cost, task.seed, f"importance {task.purpose}"))
        return Work(unions, jobs, known)


def _unions_of(series: Series) -> Unions:
    setting = series.setting
    question = question_of(series)
    family = setting.family
    if family is None or question is None or question.needs != "band" or question.pick == BEST:
        return [None]
    if not (setting.is_realizable and family.can_pick(question)):
        return [None]
    return [family.event_union(question, e) for e in range(len(setting.eps))]


def _nanoseconds(task: Task, e: int, sizes: Ints) -> float:
    union = task.payload(_unions_of)[e]
    if union and union.nanoseconds:
        return union.nanoseconds(sizes)
    family = task.series.setting.family
    question = question_of(task.series)
    assert family and question
    return family.nanoseconds(question, sizes)


def _log_ceilings(unions: Unions, cells: Cells) -> Floats:
    """Infinite where there are no events, as at m = 0."""
    logs = np.full(cells.n_cells, np.inf)
    for e, union in enumerate(unions):
        is_here = (cells.e == e) & (cells.m > 0)
        if union and is_here.any():
            logs[is_here] = union.log_total(cells.m[is_here])
    return logs


class _UnionJob(Job[Unions]):
    method = "importance"
    holds_at_all_counts = True

    def __init__(self, e: int, sizes: Ints, log_total: Floats, cost: float, seed: int, purpose: str) -> None:
        self.e = e
        self.sizes = sizes
        self.log_total = log_total
        self.cost = cost
        self.cells = Cells.at_one_eps(e, sizes)
        self.name = f"{purpose} events {cells_name(self.cells)}"
        self.stream = stream_key(seed, f"{purpose} events")
        self.batch = max(1, min(_BATCH_CELLS // len(sizes), int(_BATCH_NANOSECONDS / cost)))

    def tally(self, payload: Unions, first_trial: int, n_trials: int) -> np.ndarray:
        union = payload[self.e]
        assert union is not None
        keys = trial_keys(self.stream, first_trial, n_trials)
        moments = np.zeros((2, len(self.sizes)))
        for part in slices(n_trials, 1, self.batch):
            shares = union.shares(keys[part], self.sizes)
            moments += shares.sum(axis=0), (shares * shares).sum(axis=0)
        return moments

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        with np.errstate(divide="ignore"):
            value, low, high = np.minimum(np.log(unit_means(tally, trials, alpha)) + self.log_total, 0)
        return Estimates(value, low, high)
