"""Direct sampling of `unrepresentative` from a family's structure, which tells the largest deviation in a sample."""

import numpy as np

from pacsim.arrays import Ints
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.methods.direct.structure import BYTES_TO_A_SIZE, LOAD_KERNEL
from pacsim.methods.direct.whole_samples import Observer, whole_sample_job
from pacsim.methods.route import SampledRoute, Work
from pacsim.methods.task import Task
from pacsim.problems.bands import ROUNDING, bands_of_floats
from pacsim.quantities.quantity import Chance, Series, Trials
from pacsim.quantities.unrepresentative import UNREPRESENTATIVE


class DeviationsRoute(SampledRoute):
    name = "deviations"
    needs_table = False

    def applies(self, series: Series) -> bool:
        family = series.setting.family
        return series.quantity is UNREPRESENTATIVE and family is not None and family.can_deviate(series.setting.noise)

    def set_up(self, series: Series) -> float:
        return LOAD_KERNEL

    def cost(self, task: Task, cells: Cells) -> float:
        return task.payload(_observer_of).cost(np.unique(cells.m))[0]

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work:
        observer = task.payload(_observer_of)
        return Work(observer, [whole_sample_job(observer, cells, task.direct_stream)])


def _observer_of(series: Series) -> Observer:
    family = series.setting.family
    noise = series.setting.noise
    eps = series.setting.eps
    assert family is not None

    def band(trials: Trials) -> Ints:
        return bands_of_floats(family.deviations(noise, trials.samples.keys, trials.samples.sizes) - ROUNDING, eps)

    def cost(sizes: Ints) -> tuple[float, int]:
        return family.deviation_nanoseconds(sizes), BYTES_TO_A_SIZE * len(sizes)

    return Observer(None, Chance(band), None, None, len(eps), cost)
