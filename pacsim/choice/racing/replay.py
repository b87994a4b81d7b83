"""Many races on a complete table, each down its own random order of the rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.choice.racing.course import Course, first_leader, rules_for, unit_losses
from pacsim.choice.scale import given_scale
from pacsim.engine.intervals import clopper_pearson
from pacsim.engine.job import Job, stream_key
from pacsim.engine.runner import Runner
from pacsim.engine.samples import Sampler, points_of, trial_keys
from pacsim.options.choice import RaceOptions
from pacsim.output.reports.replay import CONFIDENCE, Replay, Replayed
from pacsim.problems.setting import Setting

MOST_DRAWN = 10**7  # rows in one race against a population

_FIRST_DRAWN = 4096
_GROWTH = 4
_EXAMPLES_TIMES_EPS = 10  # in a typical race, as a guess at its cost
_NANOSECONDS_TO_AN_EVALUATION = 10
_NANOSECONDS_TO_A_RACE = 10**5
_TIE = 1e-12  # of the range: a gap this close to ε is ε


class _Table(NamedTuple):
    losses: Floats  # [model, row], from 0 to 1
    sampler: Sampler


class _Tally(NamedTuple):
    """Sums over races. The last two have an entry to a model."""

    wrong: int
    undecided: int
    examples: int
    rounds: int
    reached: Ints
    picked: Ints

    @classmethod
    def of(cls, packed: Ints) -> _Tally:
        wrong, undecided, examples, rounds = packed[:4].tolist()
        return cls(wrong, undecided, examples, rounds, *np.split(packed[4:], 2))

    def packed(self) -> Ints:
        return np.concatenate([[self.wrong, self.undecided, self.examples, self.rounds], self.reached, self.picked])


class _Races(Job[_Table]):
    name = "races"
    batch = 1

    def __init__(self, table: _Table, models: list[str], options: RaceOptions) -> None:
        self.n_examples = table.losses.shape[1] if options.against == "benchmark" else MOST_DRAWN
        self.rules = rules_for(options, len(models), self.n_examples)
        self.leader = first_leader(models, options)
        self.stream = stream_key(options.seed, "race")
        self.risks = table.losses.mean(axis=1)
        n_evaluations = len(models) * min(self.n_examples, _EXAMPLES_TIMES_EPS / self.rules.eps)
        self.cost = _NANOSECONDS_TO_A_RACE + _NANOSECONDS_TO_AN_EVALUATION * n_evaluations

    def tally(self, payload: _Table, first_trial: int, n_trials: int) -> Ints:
        keys = trial_keys(self.stream, first_trial, n_trials)
        return np.sum([self._outcome(self._run(payload, key)).packed() for key in keys[:, None]], axis=0)

    def _run(self, table: _Table, key: Words) -> Course:
        course = Course(self.rules, len(table.losses), self.leader)
        length = _FIRST_DRAWN
        while True:  # a longer sample begins with the shorter one
            length = min(length, self.n_examples)
            rows = points_of(table.sampler.draw(key, np.array([length])).draws[0, :length])
            course.advance(table.losses, rows.astype(np.int64))
            if course.is_over:
                return course
            length *= _GROWTH

    def _outcome(self, course: Course) -> _Tally:
        is_undecided = course.verdict == "undecided"
        if self.rules.is_gate:
            is_picked = course.is_covered
            behind = self.risks - self.risks[course.leader]
            is_wrong = (is_picked & (behind >= self.rules.eps - _TIE)) | (course.is_out & (behind <= _TIE))
        else:
            is_picked = (np.arange(len(self.risks)) == course.leader) & (not is_undecided)
            is_wrong = is_picked & (self.risks - self.risks.min() > self.rules.eps + _TIE)
        reached = course.reached
        return _Tally(int(is_wrong.any()), is_undecided, reached.max(), course.n_rounds, reached, is_picked)


def replay(setting: Setting, models: dict[str, int], options: RaceOptions, trials: int, runner: Runner) -> Replay:
    """`models` holds those of the table that race, by name."""
    problem = setting.problem
    names = sorted(models)  # as in a live race
    hypotheses = np.array([models[name] for name in names])
    scale = given_scale(problem, options.range, hypotheses.tolist())
    losses = np.stack([unit_losses(problem.losses.dense(slice(h, h + 1))[:, 0], scale) for h in hypotheses])
    table = _Table(losses, Sampler.of(replace(setting, replacement=options.against == "population")))
    job = _Races(table, names, options)
    ((_, packed),) = runner.stage("replaying races", table).advance([job], trials)
    tally = _Tally.of(packed)
    risks = setting.table.risks.values[hypotheses]
    evaluations = int(tally.reached.sum()) / trials
    return Replay(
        wrong=tally.wrong / trials,
        wrong_high=float(clopper_pearson(np.array([tally.wrong]), trials, 1 - CONFIDENCE)[1][0]),
        evaluations=evaluations,
        examples=tally.examples / trials,
        rounds=tally.rounds / trials,
        share=evaluations / math.prod(losses.shape),
        undecided=tally.undecided / trials,
        models=[
            Replayed(
                name=names[model],
                score=problem.as_measured(float(risks[model])),
                examples=int(tally.reached[model]) / trials,
                chance_picked=int(tally.picked[model]) / trials,
            )
            for model in np.argsort(risks, kind="stable").tolist()
        ],
        trials=trials,
        problem=problem.label,
        measure=problem.measure,
        n_examples=problem.n_points,
        baseline=options.baseline,
        against=options.against,
        eps=float(options.eps),
        delta=float(options.delta),
    )
