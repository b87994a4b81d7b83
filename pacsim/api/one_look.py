"""What `choose` and `compare` share: reading a finished evaluation, and saying what it was of."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from pacsim.arrays import Ints
from pacsim.choice.sample import LEAST_UNITS, Sample
from pacsim.choice.scale import Scale, default_scale, given_scale
from pacsim.choice.tasks import Tasks
from pacsim.messages import InputError, Progress, Question, log
from pacsim.options.choice import MAX_MODELS, OneLookOptions
from pacsim.options.data import GroupedResultsOptions
from pacsim.output.reports.evaluation import TaskResult
from pacsim.problems.build import build
from pacsim.problems.definition import Definition
from pacsim.problems.from_memory import codes_of, column_of
from pacsim.problems.setting import Setting
from pacsim.study.request import reading_note

MAX_PAIRED_CELLS = 10**13  # examples × models²
MAX_TASK_CELLS = 10**7  # tasks × models

# Parameters that Python can also be given as values.
GROUPINGS = {
    "cluster": "The column in which related examples share a value. With a `Problem`, each example's value.",
    "task": "The column that names an example's task. With a `Problem`, each example's task. Logs know their own.",
}

_DIGITS = 12  # the last ones depend on how the matrix products were split


def rounded(number: Any) -> float:
    return float(f"{number:.{_DIGITS}g}")


def read_evaluation(problem: str | Definition, given: Mapping[str, Any], progress: Progress | None) -> Definition:
    values = {key: given[key] for key in GROUPINGS if np.ndim(given[key]) > 0}
    for key in GROUPINGS:
        if given[key] is not None and key not in values and not isinstance(problem, str):
            raise InputError(f"with a Problem, give {key}= each example's value, such as frame[{given[key]!r}].")
    built = build(problem, GroupedResultsOptions.parse({**given, **dict.fromkeys(values)}), progress=progress)
    require_results(built)
    if "cluster" in values:
        built = replace(built, clusters=codes_of(values["cluster"], built.n_points, "cluster"))
    if "task" in values:
        built = replace(built, tasks=column_of(values["task"], built.n_points, "task"))
    return built


def require_results(problem: Definition) -> None:
    if not problem.has_results:
        raise InputError(
            f"this command needs models' results on examples of equal weight, unlike {problem.label}. Use correct, "
            "errors, scores, losses or predictions; or for this problem, pacsim sample-size."
        )


def scale_of(problem: Definition, options: OneLookOptions) -> Scale:
    return given_scale(problem, options.range, range(problem.n_hypotheses)) if options.range else default_scale(problem)


@dataclass(frozen=True)
class Look:
    setting: Setting
    tasks: Tasks | None  # if there are several
    scale: Scale
    options: OneLookOptions

    @classmethod
    def at(cls, problem: Definition, eps: Fraction, scale: Scale, options: OneLookOptions) -> Look:
        _check(problem, options)
        setting = Setting.of(problem, (eps,))
        log.info(reading_note(setting))
        return cls(setting, _tasks_of(problem, options), scale, options)

    def sample(self, average: str | None) -> Sample:
        test_share = float(self.options.test_share) if self.options.test_share else None
        tasks = self.tasks if average == "tasks" else None
        return Sample(self.setting, self.setting.problem.clusters, test_share, self.scale, tasks)

    @property
    def is_average_open(self) -> bool:
        """Whether it could matter, and the user has not said, if examples count equally or tasks."""
        return self.options.average is None and self.tasks is not None and len(set(self.tasks.counts.tolist())) > 1

    def facts(self, sample: Sample, scale: Scale) -> dict[str, Any]:
        """The fields of `Evaluation`. The scale may have been narrowed."""
        problem = self.setting.problem
        assumed = []
        if sample.has_splits and not self.options.test_share:
            assumed.append("test_share")
        if scale != self.scale:
            assumed.append("range")
        return {
            "problem": problem.label,
            "measure": problem.measure,
            "tasks": self.tasks.names if self.tasks else list(problem.provenance.tasks),
            "metrics": list(problem.provenance.metrics),
            "files": list(problem.provenance.files),
            "average": "tasks" if sample.tasks else "examples",
            "by_task": self._task_results(),
            "n_examples": sample.n_rows,
            "n_clusters": None if problem.clusters is None else sample.n_units,
            "test_share": sample.test_share or None,
            "range": [end if math.isfinite(end) else None for end in sorted(map(problem.as_measured, scale))],
            "assumed": assumed,
            "eps": float(self.setting.eps[0]),
            "confidence": float(self.options.confidence),
        }

    def _task_results(self) -> list[TaskResult]:
        if self.tasks is None:
            return []
        problem = self.setting.problem
        return [
            TaskResult(
                task=name,
                n_examples=count,
                best=[problem.name_of(h) for h in np.flatnonzero(risks == risks.min()).tolist()],
                score=rounded(problem.as_measured(float(risks.min()))),
            )
            for name, count, risks in zip(self.tasks.names, self.tasks.counts.tolist(), self.tasks.risks)
        ]


def which_average(by_examples: str, by_tasks: str) -> Question:
    return Question(
        f"the tasks differ in size, and it matters. If each example counts equally, {by_examples}. If each task does, "
        f"{by_tasks}.",
        "Say which your benchmark does: --average tasks, or --average examples.",
        ["--average", "tasks"],
    )


def _tasks_of(problem: Definition, options: OneLookOptions) -> Tasks | None:
    if problem.tasks is None:
        if options.average == "tasks":
            raise InputError("--average tasks needs each example's task. Name the column that holds it with --task.")
        return None
    keys, of_row = problem.tasks.classes
    if len(keys) * problem.n_hypotheses > MAX_TASK_CELLS:
        raise InputError(f"there are {len(keys):,} tasks, and tasks × models may be at most {MAX_TASK_CELLS:,}.")
    first_rows: Ints = np.unique(of_row, return_index=True)[1]
    return Tasks(problem.tasks.select(first_rows).texts(), of_row, problem.losses) if len(keys) > 1 else None


def _check(problem: Definition, options: OneLookOptions) -> None:
    unit = "split" if problem.provenance.has_splits or options.test_share else "example"
    if unit == "split" and (problem.clusters is not None or problem.tasks):
        raise InputError(f"clusters and tasks are of examples, and the rows of {problem.label} are splits.")
    if problem.n_points < LEAST_UNITS:
        raise InputError(f"{problem.label} has one {unit}, which says nothing of others. Add more.")
    if problem.clusters is not None and problem.clusters.max() + 1 < LEAST_UNITS:
        raise InputError(f"{problem.label} has one cluster, which says nothing of others. Add more.")
    least, greatest = problem.hypotheses.span
    if least == greatest and not (problem.has_unit_losses or options.range):
        raise InputError(
            f"every result in {problem.label} is {problem.as_measured(least):g}, which does not show how far others "
            "could differ. Give the least and the greatest possible result: --range LOW:HIGH."
        )
    if problem.n_hypotheses > MAX_MODELS or problem.n_points * problem.n_hypotheses**2 > MAX_PAIRED_CELLS:
        raise InputError(
            f"models are compared in pairs: at most {MAX_MODELS:,}, with examples × models² at most "
            f"{MAX_PAIRED_CELLS:.0e}. Name fewer with --columns."
        )
