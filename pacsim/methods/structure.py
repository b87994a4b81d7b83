"""Sampling from a family's structure, in place of its table; and which of the two to use."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats, Ints, slices
from pacsim.engine.job import Cells, Estimates, Job, cells_name, stream_key, unit_means
from pacsim.engine.samples import Samples, trial_keys
from pacsim.learners.rule import Outcome
from pacsim.learners.search import table_nanoseconds
from pacsim.methods.whole_samples import Observer
from pacsim.problems.family import BEST, PICKS, WORST, Cover, Family, Picks, Question
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.quantity import Series, Truth

_BUILD = 20  # nanoseconds to build a table, for a point and 64 hypotheses
_SURVIVORS = 0.7 / 512  # to follow one hypothesis for a draw
_LEAST_DRAWS, _LIFETIMES = 10, 6  # it is followed for so many draws, and so many times 1/risk
_MINIMAL_SETS = 30  # nanoseconds for a trial, once only those are left
_ANOTHER_KERNEL = 1e8  # nanoseconds to load the family's own
_MOST_SHARED = 256  # sizes in a job
_BATCH_CELLS = 2**16
_BATCH_NANOSECONDS = 1e8


def question_of(series: Series) -> Question | None:
    """What the family is asked, if it is asked anything."""
    setting, rule, truth = series.setting, series.rule, series.quantity
    if setting.family is None or not isinstance(truth, Truth) or truth.needs is None:
        return None
    if rule is None:  # a sample misleads if the worst survivor is bad
        return Question(WORST, setting.noise, setting.eps, truth.needs) if setting.is_realizable else None
    if not rule.minimises_loss or rule.ties not in PICKS:
        return None
    return Question(PICKS[rule.ties], setting.noise, setting.eps, truth.needs)


def _picks_target(series: Series, question: Question) -> bool:
    return question.pick == BEST and series.setting.is_realizable


def has_structure(series: Series) -> bool:
    family, question = series.setting.family, question_of(series)
    return bool(family and question and (_picks_target(series, question) or family.can_pick(question)))


def is_structure_faster(series: Series, sizes: Ints, trials: int) -> bool:
    """By rough counts of the work, so that the choice is the same on every machine."""
    problem, family, question = series.setting.problem, series.setting.family, question_of(series)
    if not (family and question and has_structure(series)):
        return False
    if not family.has_table:
        return True
    words, ties, m = math.ceil(problem.n_hypotheses / 64), series.quantity.survivor_rule(series), int(sizes[-1])
    each = table_nanoseconds(problem.n_hypotheses, True, sizes)
    if ties == "worst" and family.has_few_minimal_sets:
        each = _MINIMAL_SETS
    elif ties in ("worst", "random"):
        log_right, counts = family.risks_above(Fraction(0))
        each = _SURVIVORS * float(counts @ (_LEAST_DRAWS + np.minimum(m, _LIFETIMES / -log_right)))
    by_table = _BUILD * words * problem.n_points + trials * each
    return trials * family.nanoseconds(question, sizes) + _ANOTHER_KERNEL < by_table


@dataclass(frozen=True, eq=False)
class _Learner:
    family: Family
    question: Question
    picks_target: bool

    def __call__(self, samples: Samples) -> Outcome:
        family, shape = self.family, (len(samples.keys), len(samples.sizes))
        picks = (
            Picks(np.zeros(shape)) if self.picks_target else family.picks(self.question, samples.keys, samples.sizes)
        )
        bands = np.zeros(shape, np.uint8)
        for eps in self.question.eps if family.unit else ():
            bands += picks.errors > float(math.floor(eps / family.unit))
        sample_risks = np.zeros(shape) if picks.sample_risks is None else picks.sample_risks
        return Outcome(None, picks.errors * float(family.unit), bands, lambda: sample_risks)

    def cost(self, sizes: Ints) -> tuple[float, int]:
        return self.family.nanoseconds(self.question, sizes), 32 * len(sizes)


def observer_of(series: Series[Truth]) -> Observer:
    setting, question = series.setting, question_of(series)
    assert setting.family and question
    learner = _Learner(setting.family, question, _picks_target(series, question))
    observation = (series.quantity if series.rule else FAILURE).observation(series)
    return Observer(None, observation, learner, None, len(setting.eps), learner.cost)


def covers_of(series: Series) -> list[Cover | None]:
    """At each ε."""
    family, question = series.setting.family, question_of(series)
    if not (family and question and question.needs == "band" and series.setting.is_realizable):
        return [None] * len(series.setting.eps)
    is_possible = question.pick != BEST and family.can_pick(question)
    return [family.cover(question, e) if is_possible else None for e in range(len(question.eps))]


def log_totals(covers: list[Cover | None], cells: Cells) -> Floats:
    """Infinite where there is no cover, as at m = 0."""
    logs = np.full(len(cells[0]), np.inf)
    for e, cover in enumerate(covers):
        if cover and (own := (cells[0] == e) & (cells[1] > 0)).any():
            logs[own] = cover.log_total(cells[1][own])
    return logs


class CoverJob(Job[list[Cover | None]]):
    method = "importance"
    holds_at_all_counts = True

    def __init__(self, e: int, sizes: Ints, log_total: Floats, cost: float, seed: int, purpose: str) -> None:
        self.e, self.sizes, self.log_total, self.cost = e, sizes, log_total, cost
        self.cells = np.full(len(sizes), e), sizes
        self.name, self.stream = f"{purpose} cover {cells_name(self.cells)}", stream_key(seed, f"{purpose} cover")
        self.batch = max(1, min(_BATCH_CELLS // len(sizes), int(_BATCH_NANOSECONDS / cost)))

    def tally(self, payload: list[Cover | None], first_trial: int, n_trials: int) -> np.ndarray:
        cover, keys, moments = (
            payload[self.e],
            trial_keys(self.stream, first_trial, n_trials),
            np.zeros((2, len(self.sizes))),
        )
        assert cover is not None
        for part in slices(n_trials, 1, self.batch):
            x = cover.shares(keys[part], self.sizes)
            moments += x.sum(axis=0), (x * x).sum(axis=0)
        return moments

    def estimate(self, tally: np.ndarray, trials: float, alpha: float) -> Estimates:
        with np.errstate(divide="ignore"):
            value, low, high = np.minimum(np.log(unit_means(tally, trials, alpha)) + self.log_total, 0)
        return Estimates(value, low, high)


def cover_jobs(series: Series, cells: Cells, logs: Floats, seed: int, purpose: str) -> Iterator[CoverJob]:
    family, question = series.setting.family, question_of(series)
    assert family and question
    for e in np.unique(cells[0]).tolist():
        own = np.flatnonzero(cells[0] == e)
        own = own[np.argsort(cells[1][own])]
        for part in slices(len(own), 1, _MOST_SHARED):
            sizes = cells[1][own[part]]
            yield CoverJob(e, sizes, logs[own[part]], family.nanoseconds(question, sizes), seed, purpose)
