"""Direct sampling from a family's structure, in place of its table.

The family draws only what decides the pick, such as the gaps beside a threshold, and says how many errors that pick
makes. So the class may be of any size.
"""

from dataclasses import dataclass

import numpy as np

from pacsim.arrays import Ints
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.engine.samples import Samples
from pacsim.learners.outcome import Outcome
from pacsim.methods.direct.whole_samples import Observer, whole_sample_job
from pacsim.methods.questions import picks_target, question_of
from pacsim.methods.route import SampledRoute, Work
from pacsim.methods.task import Task
from pacsim.problems.bands import bands_of_units
from pacsim.problems.family import Family, Picks, Question
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.quantity import Series, Truth

LOAD_KERNEL = 1e8  # nanoseconds; the other routes share theirs
BYTES_TO_A_SIZE = 32  # of one trial


class StructureRoute(SampledRoute):
    name = "structure"
    needs_table = False

    def applies(self, series: Series) -> bool:
        family = series.setting.family
        question = question_of(series)
        if family is None or question is None:
            return False
        return picks_target(series, question) or family.can_pick(question)

    def set_up(self, series: Series) -> float:
        return LOAD_KERNEL

    def cost(self, task: Task, cells: Cells) -> float:
        return task.payload(_observer_of).cost(np.unique(cells.m))[0]

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work:
        observer = task.payload(_observer_of)
        return Work(observer, [whole_sample_job(observer, cells, task.direct_stream)])


@dataclass(frozen=True, eq=False)
class FamilyLearner:
    """It stands in for ERM, and needs only each trial's seed."""

    family: Family
    question: Question
    picks_target: bool

    def __call__(self, samples: Samples) -> Outcome:
        shape = (len(samples.keys), len(samples.sizes))
        unit = self.family.unit
        if self.picks_target:
            picks = Picks(np.zeros(shape))
        else:
            picks = self.family.picks(self.question, samples.keys, samples.sizes)
        bands = bands_of_units(picks.errors, unit, self.question.eps) if unit else np.zeros(shape, np.uint8)
        sample_risks = np.zeros(shape) if picks.sample_risks is None else picks.sample_risks
        return Outcome(None, picks.errors * float(unit), bands, lambda: sample_risks, picks.noisy_risks)

    def cost(self, sizes: Ints) -> tuple[float, int]:
        return self.family.nanoseconds(self.question, sizes), BYTES_TO_A_SIZE * len(sizes)


def family_learner(series: Series) -> FamilyLearner:
    """For a series that the route applies to."""
    question = question_of(series)
    assert series.setting.family and question
    return FamilyLearner(series.setting.family, question, picks_target(series, question))


def _observer_of(series: Series[Truth]) -> Observer:
    setting = series.setting
    learner = family_learner(series)
    truth = series.quantity if series.rule else FAILURE  # to be misled is for the worst survivor to fail
    return Observer(None, truth.observation(series), learner, None, len(setting.eps), learner.cost)
