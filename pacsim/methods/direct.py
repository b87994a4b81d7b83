"""`direct`: draw plain samples, and count. It uses the fastest job that can see the event."""

import numpy as np

from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells, stream_key
from pacsim.methods.method import Measurement, Method, Task, is_truth
from pacsim.methods.one_word import OneWord, OneWordJob, fits_one_word
from pacsim.methods.race import Race, RaceJob, may_race
from pacsim.methods.structure import is_structure_faster, observer_of
from pacsim.methods.version_space import SurvivorJob, VersionSpace
from pacsim.methods.whole_samples import Observer, whole_sample_job


def _observe(task: Task, observer: Observer, cells: Cells, stream: np.uint64, effort: Effort) -> list[Measurement]:
    return task.finish(observer, [whole_sample_job(observer, cells, stream)], effort)


def _sample(task: Task, cells: Cells, effort: Effort) -> list[Measurement]:
    series, stream = task.series, stream_key(task.seed, f"direct {task.purpose}")
    if is_structure_faster(series, np.unique(cells[1]), effort.likely_trials):
        return _observe(task, task.payload(observer_of), cells, stream, effort)
    # With the best of the survivors, ERM never fails: no version space is laid out for that.
    if series.quantity.survivor_rule(series) in (None, "best") or not series.setting.replacement:
        if may_race(series, cells) and (race := task.payload(Race.of)) and race.is_faster(series, cells):
            jobs = [RaceJob(race, e, cells[1][cells[0] == e], stream) for e in np.unique(cells[0]).tolist()]
            return task.finish(race, jobs, effort)
        return _observe(task, task.payload(Observer.of), cells, stream, effort)
    space = task.payload(VersionSpace.of)
    if fits_one_word(space):
        word = OneWord.of(space, cells[1], effort.likely_trials)
        return task.finish(word, [OneWordJob(space, word.stride, cells, stream)], effort)
    return task.finish(space, [SurvivorJob(space, cells, stream)], effort)


DIRECT = Method("direct", is_truth, sample=_sample, knows_zeros=False)
