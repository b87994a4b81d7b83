"""Choosing among the routes of one method: the cheapest that applies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.formulas.curves import Curve
from pacsim.messages import ReachError
from pacsim.methods.route import ComputedRoute, Route, SampledRoute
from pacsim.methods.task import Measurement, Task
from pacsim.quantities.quantity import Series

_FORCED: ContextVar[str | None] = ContextVar("forced route", default=None)


@contextmanager
def forced(name: str) -> Iterator[None]:
    """For tests and benchmarks: meanwhile, the method that has this route has no other."""
    if name not in Route.names:
        raise ValueError(f"no route is called {name!r}")
    token = _FORCED.set(name)
    try:
        yield
    finally:
        _FORCED.reset(token)


def applicable[AnyRoute: Route](routes: Sequence[AnyRoute], series: Series) -> list[AnyRoute]:
    allowed = [route for route in routes if route.name == _FORCED.get()] or routes
    return [route for route in allowed if route.applies(series)]


def cheapest[Sampled: SampledRoute](routes: Sequence[Sampled], task: Task, cells: Cells, effort: Effort) -> Sampled:
    """Of some that apply. Of equal costs, the first counts."""
    best = routes[0]
    least = float("inf")
    if len(routes) == 1:
        return best
    for route in routes:
        set_up = route.set_up(task.series)
        if set_up >= least:  # and so its cost need not be found, which may take that very set-up
            continue
        total = set_up + effort.likely_trials * route.cost(task, cells)
        if total < least:
            best = route
            least = total
    return best


def sample(routes: Sequence[SampledRoute], task: Task, cells: Cells, effort: Effort) -> list[Measurement]:
    left = applicable(routes, task.series)
    while left:
        route = cheapest(left, task, cells, effort)
        if work := route.work(task, cells, effort):
            if not task.is_pilot:
                _record(task.series, route)
            return [*work.known, *task.finish(work.payload, work.jobs, effort)]
        left.remove(route)
    raise ReachError(f"no route fits {task.series.label}")


def compute(routes: Sequence[ComputedRoute], series: Series, e: int, n_sizes: int) -> Curve:
    """These are listed cheapest first, since only the attempt shows what one costs."""
    for route in applicable(routes, series):
        if curve := route.curve(series, e, n_sizes):
            _record(series, route)
            return curve
    raise ReachError("it has no closed form")


def _record(series: Series, route: Route) -> None:
    if route.name not in series.routes:
        series.routes.append(route.name)
