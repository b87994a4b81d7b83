"""What a search is about, and the candidates that it tries."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.job import Cells
from pacsim.learners.rule import Rule
from pacsim.methods.direct.whole_samples import Observer, whole_sample_job
from pacsim.options.study import WORST_CASE
from pacsim.problems.definition import Definition
from pacsim.problems.distribution import Distribution
from pacsim.problems.setting import Setting
from pacsim.problems.targets import relabelled
from pacsim.quantities.quantity import Series, Truth
from pacsim.spec.named import Named

AS_LABELLED = -1  # in place of a target: the points keep their labels
UNITS = 10**13  # a candidate's weights are whole numbers with about this sum, so its risks are exact in floats

_MOST_KEPT_TARGETS = 8


class Candidate(NamedTuple):
    target: int
    weights: Floats

    @classmethod
    def of(cls, target: int, weights: Floats) -> Candidate:
        return cls(target, np.round(weights * (UNITS / weights.sum())))

    @property
    def probability(self) -> Floats:
        return self.weights / self.weights.sum()

    @property
    def as_array(self) -> Floats:
        return np.r_[self.target, self.weights]

    @classmethod
    def from_array(cls, array: Floats) -> Candidate:
        return cls(int(array[0]), array[1:])


@dataclass(frozen=True, eq=False)
class Subject:
    """One truth, for one learner at one ε. It is the payload of the search's jobs."""

    truth: Truth
    learner: Named[Rule] | None
    setting: Setting
    _problems: dict[int, Definition] = field(default_factory=dict, init=False)

    @property
    def holds_gil(self) -> bool:
        return self.learner is not None and self.learner.code is not None

    @property
    def eps(self) -> float:
        return float(self.setting.eps[0])

    @property
    def gets_rare(self) -> bool:
        """Whether the truth is a chance that falls quickly with m, while the hardest D stays about the same."""
        return self.truth.is_probability and self.truth.has_eps

    @property
    def searches_distribution(self) -> bool:
        return self.setting.problem.distribution.label == WORST_CASE

    @property
    def searches_target(self) -> bool:
        return self.setting.problem.labelled_by == WORST_CASE

    @property
    def as_given(self) -> Candidate:
        """The problem's own labels, under the uniform distribution unless D is fixed."""
        return Candidate.of(AS_LABELLED, np.ones(self.setting.problem.n_points))

    def problem(self, target: int) -> Definition:
        if target == AS_LABELLED:
            return self.setting.problem
        problem = self._problems.get(target) or relabelled(self.setting.problem, target)
        if len(self._problems) >= _MOST_KEPT_TARGETS:
            self._problems.clear()
        self._problems[target] = problem
        return problem

    def series(self, candidate: Candidate) -> Series[Truth]:
        problem = self.problem(candidate.target)
        if self.searches_distribution:
            whole = candidate.weights.astype(np.int64)
            lowest_terms = (whole // np.gcd.reduce(whole)).astype(float)  # as a file of these weights is read
            problem = replace(problem, distribution=Distribution(WORST_CASE, lowest_terms))
        setting = replace(Setting.of(problem, self.setting.eps, noise=self.setting.noise), delta=self.setting.delta)
        if self.learner is None:
            return Series(self.truth, setting)
        return Series(self.truth, setting, self.learner.label, self.learner.make(setting))

    def estimates(self, candidate: Candidate, sizes: Ints, stream: np.uint64, n_trials: int) -> Floats:
        """The truth at each size, by plain sampling."""
        observer = Observer.of(self.series(candidate))
        job = whole_sample_job(observer, Cells.at_one_eps(0, sizes), stream)
        return job.means(job.tally(observer, 0, n_trials), n_trials)
