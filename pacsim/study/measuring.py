"""The values of `run` over its grids of sizes: planning them, measuring them, and making their rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pacsim.arrays import Bools, Floats, Ints
from pacsim.engine.job import Cells
from pacsim.engine.runner import Runner
from pacsim.messages import counted, each_note_once, log
from pacsim.methods.method import ComputedMethod, SampledMethod
from pacsim.methods.task import Measurement, Task
from pacsim.output.schema import RUN_COLUMNS, VIOLATED
from pacsim.problems.setting import Setting
from pacsim.quantities.quantity import Series, Truth
from pacsim.study.budget import effort_for
from pacsim.study.plan import Plan, Use, plan
from pacsim.study.request import Request
from pacsim.study.result import conclude
from pacsim.study.rows import value_rows
from pacsim.study.verdicts import violated_cells
from pacsim.study.worst.cases import Case, cases_over_sizes, is_searched
from pacsim.study.worst.witness import witness_columns


def plan_values(request: Request, setting: Setting, grid: Ints) -> Plan[Floats]:
    return plan(request, setting, partial(_computed, grid))


class _Measured(NamedTuple):
    series: Series
    parts: list[Measurement]
    columns: dict[str, Any]  # that its rows have, besides or in place of the usual ones


def measure_all(request: Request, plans: list[Plan[Floats]], grids: list[Ints], runner: Runner) -> pd.DataFrame:
    cases: list[Case] = []
    every: list[_Measured] = []
    for planned, grid in zip(plans, grids):
        if is_searched(planned):
            every += _measure_worst(request, runner, planned, grid, cases)
        else:
            every += _measure_plan(request, runner, planned, grid, {})
    violated = violated_cells({one.series: one.parts for one in every}, request.effort.alpha)
    frames = [_rows(request, one.series, one.parts, violated.get(one.series)).assign(**one.columns) for one in every]
    columns = RUN_COLUMNS + (["delta"] if request.settings[0].delta else [])
    return conclude(request, pd.concat(frames), columns, (one.series for one in every), cases)


def _measure_plan(
    request: Request, runner: Runner, planned: Plan[Floats], grid: Ints, columns: dict[str, Any]
) -> list[_Measured]:
    return [
        _Measured(series, list(_measure(request, runner, series, uses, grid)), columns)
        for series, uses in planned.items()
    ]


def _measure_worst(
    request: Request, runner: Runner, planned: Plan[Floats], grid: Ints, cases: list[Case]
) -> list[_Measured]:
    """Each cell on its own witness, just as a run on that D would. The new cases are added to the list."""
    new = list(cases_over_sizes(request, runner, planned, grid))
    measured = []
    with each_note_once():
        for done, case in enumerate(new, 1):
            cases.append(case)
            size = np.array([case.m])
            its_plan = plan_values(case.request, case.setting, size)
            columns = witness_columns(case, len(cases))
            measured += _measure_plan(case.request, replace(runner, progress=None), its_plan, size, columns)
            if runner.progress:
                runner.progress(f"measuring the worst cases of {case.setting.label}", done / len(new))
    order = [(series.quantity, series.learner) for series in planned]
    return sorted(measured, key=lambda one: order.index((one.series.quantity, one.series.learner)))


def _computed(grid: Ints, series: Series, method: ComputedMethod) -> Floats:
    return np.concatenate([curve(grid) for curve in method.curves(series, len(grid))])


def _rows(request: Request, series: Series, measured: list[Measurement], is_violated: Bools | None) -> pd.DataFrame:
    rows = pd.concat([value_rows(request, series, part) for part in measured])
    if is_violated is not None:
        rows["verdict"] = np.array([None, VIOLATED])[is_violated.astype(int)]
    if len(measured) == 1:
        return rows
    # `auto` may have chosen a method that was also asked for by name.
    return rows.drop_duplicates(["eps", "m", "method"]).sort_values(["eps", "m"], kind="stable")


def _measure(request: Request, runner: Runner, series: Series, uses: list[Use], grid: Ints) -> Iterator[Measurement]:
    n_eps = len(series.setting.eps)
    cells = Cells(np.repeat(np.arange(n_eps), len(grid)), np.tile(grid, n_eps))
    task = Task(series, request.seed, runner)
    effort = request.effort
    short = 0
    if any(logs is None for _, logs in uses):
        effort = effort_for(request, series, grid.tolist())
    if isinstance(series.quantity, Truth) and (warning := series.quantity.warning(series, 0)):
        log.warning(warning)
    for method, logs in uses:
        if logs is not None:
            yield Measurement.certain(method.name, cells, logs)
            continue
        assert isinstance(method, SampledMethod)
        for measured in method.measure(task, cells, effort):
            if effort.precision and measured.trials:
                short += int((measured.estimates.half_width > effort.precision).sum())
            yield measured
    if short:
        log.warning(
            f"{series.label}: {counted(short, 'cell')} reached the cap of {effort.trials:,} trials before the "
            "precision. The intervals still hold; raise --trials to narrow them."
        )
