"""`auto`: direct or importance sampling, for each cell.

Pilots have streams of their own and are then discarded, so the choice cannot bias an interval.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pacsim.arrays import Bools
from pacsim.engine.effort import Effort, round_trials
from pacsim.engine.job import Cells
from pacsim.messages import log
from pacsim.methods import planner
from pacsim.methods.importance.importance_route import ImportanceRoute
from pacsim.methods.method import SampledMethod
from pacsim.methods.route import SampledRoute
from pacsim.methods.task import Measurement, Task
from pacsim.quantities.quantity import Series

_PILOT_TRIALS = 4096
_LOG_RARE = np.log(1e-3)  # direct sampling sees too little of an event that is rarer
_LEAST_TAIL_TRIALS = 3000

# Where only the tail needs a family's table: the nanoseconds that building it may take, and by default its trials.
_MOST_TAIL_SET_UP = 1.5e9
_MOST_TAIL_SAMPLING = 1e9
_MOST_SAMPLING = 1e10  # by default, for any other tail


class Auto(SampledMethod):
    def __init__(self, direct: SampledMethod, importance_routes: Sequence[ImportanceRoute]) -> None:
        super().__init__("auto", direct.routes)
        self.direct = direct
        self.importance_routes = importance_routes

    def _importance_routes(self, series: Series) -> list[ImportanceRoute]:
        routes = planner.applicable(self.importance_routes, series)
        if all(route.needs_table for route in planner.applicable(self.routes, series)):
            return routes
        return [route for route in routes if route.set_up(series) <= _MOST_TAIL_SET_UP]

    def reaches_tail(self, series: Series) -> bool:
        return bool(self._importance_routes(series))

    def _sample(self, task: Task, cells: Cells, effort: Effort) -> list[Measurement]:
        routes = self._importance_routes(task.series)
        if not routes:
            measured = self.direct.measure(task, cells, effort)
            has_no_hit = any((part.estimates.value == -np.inf).any() for part in measured)
            if has_no_hit and effort.is_default and planner.applicable(self.importance_routes, task.series):
                log.info(f"{task.series.label}: some cells saw no hit. --method importance reaches them, more slowly.")
            return measured
        route = planner.cheapest(routes, task, cells, effort)
        direct_route = planner.cheapest(planner.applicable(self.routes, task.series), task, cells, effort)
        is_table_for_tail = route.needs_table and not direct_route.needs_table
        budget = _MOST_TAIL_SAMPLING if is_table_for_tail else _MOST_SAMPLING

        is_chosen = np.ones(cells.n_cells, bool)
        if is_table_for_tail:
            is_chosen = _is_rare(direct_route, task, cells, effort)
        if is_chosen.any():
            is_chosen[is_chosen] = route.beats_counting(task, cells.where(is_chosen), effort)
        if is_chosen.any() and not is_table_for_tail:
            has_fewer_trials = _affordable(route, task, cells.where(is_chosen), effort, budget).trials < effort.trials
            if has_fewer_trials:  # then counting does better on all but rare events
                is_chosen[is_chosen] = _is_rare(direct_route, task, cells.where(is_chosen), effort)

        measured = []
        if is_chosen.any():
            tail = cells.where(is_chosen)
            measured = planner.sample(routes, task, tail, _affordable(route, task, tail, effort, budget))
        return measured + self.direct.measure(task, cells.where(~is_chosen), effort)


def _is_rare(direct_route: SampledRoute, task: Task, cells: Cells, effort: Effort) -> Bools:
    pilot = Effort(min(_PILOT_TRIALS, effort.trials), None, effort.alpha)
    measured = planner.sample([direct_route], replace(task, is_pilot=True), cells, pilot)
    rare = [part.cells.where(part.estimates.value < _LOG_RARE).numbers for part in measured]
    return np.isin(cells.numbers, np.concatenate(rare))


def _affordable(route: ImportanceRoute, task: Task, cells: Cells, effort: Effort, budget: float) -> Effort:
    """A few thousand trials already place a rare event within some percent, where direct sampling sees nothing."""
    if not effort.is_default:
        return effort
    most = budget / max(route.trial_nanoseconds(task, cells), 1)
    return replace(effort, trials=min(effort.trials, max(round_trials(most), _LEAST_TAIL_TRIALS)))
