"""A method is what `--method` names: some routes that all compute, or that all sample."""

from collections.abc import Sequence

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.formulas.curves import Curve
from pacsim.messages import InputError, ReachError
from pacsim.methods import planner
from pacsim.methods.route import ComputedRoute, Route, SampledRoute
from pacsim.methods.task import Measurement, Task
from pacsim.quantities.quantity import Series, Truth

_ROUNDING = 1e-8  # in the logarithm of an exact value
_BEYOND_FLOATS = "its arithmetic leaves the range of floats at these parameters"


class Method:
    name: str
    routes: Sequence[Route]

    def can_do(self, series: Series) -> bool:
        return bool(planner.applicable(self.routes, series))

    def check(self, series: Series) -> None:
        for route in planner.applicable(self.routes, series):
            route.check(series)


class ComputedMethod(Method):
    routes: Sequence[ComputedRoute]

    def __init__(self, name: str, routes: Sequence[ComputedRoute]) -> None:
        self.name = name
        self.routes = routes

    def curves(self, series: Series, n_sizes: int) -> list[Curve]:
        """One at each ε."""
        n_eps = len(series.setting.eps)
        return [_in_range(series, planner.compute(self.routes, series, e, n_sizes)) for e in range(n_eps)]


class SampledMethod(Method):
    routes: Sequence[SampledRoute]

    def __init__(self, name: str, routes: Sequence[SampledRoute], is_plain: bool = False) -> None:
        """A plain method draws its samples from D."""
        self.name = name
        self.routes = routes
        self.is_plain = is_plain

    def reaches_tail(self, series: Series) -> bool:
        """Whether it sees chances below 1/trials."""
        return not self.is_plain and self.can_do(series)

    def measure(self, task: Task, cells: Cells, effort: Effort) -> list[Measurement]:
        is_zero = task.series.quantity.is_zero(task.series, cells)
        measured = Measurement.zeros(cells.where(is_zero))
        cells = cells.where(~is_zero)
        if cells.n_cells:
            measured += self._sample(task, cells, effort)
        if any(np.isnan(part.estimates[:3]).any() for part in measured):
            raise InputError(f"cannot give {task.series.label}: {_BEYOND_FLOATS}.")
        return measured

    def _sample(self, task: Task, cells: Cells, effort: Effort) -> list[Measurement]:
        return planner.sample(self.routes, task, cells, effort)


def _in_range(series: Series, curve: Curve) -> Curve:
    """The last guard on what is computed: nothing is NaN, and no chance is above 1."""
    is_chance = isinstance(series.quantity, Truth) and series.quantity.is_probability

    def checked(sizes: Ints) -> Floats:
        logs = curve(sizes)
        if np.isnan(logs).any() or (is_chance and (logs > _ROUNDING).any()):
            raise ReachError(_BEYOND_FLOATS)
        return np.minimum(logs, 0) if is_chance else logs

    return checked
