"""The steps of the search for one subject, and how its budget is shared among them.

A *survey* tries all the starts. A few rounds follow, each at one size, which vary the best starts and climb from them.
Hard distributions change slowly with m, so a round goes on from what the earlier ones have found, and none is needed
past the size at which hits get rare. At the end, every size selects among all that was found.

The budget is a count of work, and never a time, so the same seed finds the same on any machine.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import cycle, islice, repeat
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, evenly
from pacsim.engine.job import Job, stream_key
from pacsim.engine.runner import Runner
from pacsim.methods.direct.whole_samples import Observer
from pacsim.quantities.quantity import Series
from pacsim.study.worst.climb import EXPLORE, POLISH, Schedule, climb
from pacsim.study.worst.selection import select
from pacsim.study.worst.starts import Start, starts_of, variations
from pacsim.study.worst.subject import Candidate, Subject

# The budget, in nanoseconds as they are counted: for the survey, for each round's steps, and for the selection.
_SURVEY = 8e8
_JUDGING = 2e8
_VARYING = 4e8
_EXPLORING = 1e9
_POLISHING = 3e8
_SELECTING = 2e9

COMMON = 0.02  # a climb needs a chance of about this much

_TRIAL = 100  # nanoseconds for a trial, besides its learner's
_SET_UP = 4e5  # nanoseconds to try one candidate, besides those that grow with the table
_SET_UP_OF_A_WORD = 60
_FIRST_DRAWS_PAST_EPS = 8  # the survey first goes to m = this / ε
_RUNGS = 2.0 ** np.arange(-4, 1)  # the sizes that it looks at, over the largest
_SURVEYS_OF_SET_UP = 10  # setting its starts up may take this many times its budget
_LEAST_TRIALS = 16
_MOST_TRIALS = 200_000
_N_ROUNDS = 4
_N_STEPS = 2 + 6 * _N_ROUNDS  # about, for showing progress
_N_SHORTLISTED = 48  # starts
_MOST_VARIATIONS = 40  # of one start in a round
_N_VARIATIONS_KEPT = 12
_LEAST_CLIMBS = 2  # in a round
_MOST_CLIMBS = 12
_HITS_TO_A_STEP = 150
_LEAST_STEP_TRIALS = 1000  # if the budget allows
_N_KEPT = 3  # candidates that a round hands on
_N_PLAIN_STARTS = 4  # that the selection sees as they are
_MOST_SURVEYED = 10  # sizes, for a mean
_MOST_RESCALED = 10
_N_FINALISTS = 8  # roughly, over all sizes
_TRIALS_TO_A_SELECTING_ONE = 8
_ENOUGH_TO_SELECT = 1000  # trials, however dear


class _Call(Job[Subject]):
    """A piece of the search as a job of one trial, whose tally is its result. It is spread and saved like any job."""

    batch = 1

    def __init__(self, number: int, function: Callable[[Subject], np.ndarray], cost: float) -> None:
        self.name = f"search {number}"
        self.function = function
        self.cost = cost

    def tally(self, payload: Subject, first_trial: int, n_trials: int) -> np.ndarray:
        return self.function(payload)


class _Judged[Tried: (Start, Candidate)](NamedTuple):
    one: Tried
    value: float


class Survey(NamedTuple):
    starts: list[Start]
    sizes: Ints
    values: Floats  # [start, size]
    reach: int  # about the largest size at which the best of them has hits in plenty


@dataclass(frozen=True, eq=False)
class Search:
    subject: Subject
    seed: int
    runner: Runner
    trials: int  # for each value that is reported
    scale: float  # of the budget
    _steps_done: list[str] = field(default_factory=list)

    @cached_property
    def _plain(self) -> Series:
        return self.subject.series(self.subject.as_given)

    @cached_property
    def _observer(self) -> Observer:
        return Observer.of(self._plain)

    @property
    def _set_up(self) -> float:
        return _SET_UP + _SET_UP_OF_A_WORD * self.subject.setting.problem.losses.table.size

    def _cost(self, sizes: Sequence[int] | Ints) -> float:
        """Of a trial at those sizes."""
        return _TRIAL + self._observer.cost(np.array(sizes))[0]

    def _run(self, functions: Sequence[Callable[[Subject], np.ndarray]], budget: float) -> list[np.ndarray]:
        jobs = [
            _Call(number, function, self._set_up + budget / len(functions)) for number, function in enumerate(functions)
        ]
        label = f"searching for the worst case of {self._plain.label}"
        results = replace(self.runner, progress=None).stage(label, self.subject).advance(jobs, 1)
        self._steps_done.append(label)
        if self.runner.progress:
            self.runner.progress(label, min(len(self._steps_done) / _N_STEPS, 1))
        return [tally for _, tally in results]

    def _affordable(self, budget: float, sizes: Sequence[int] | Ints) -> float:
        """Trials at those sizes."""
        return self.scale * budget / self._cost(sizes)

    def _trials(self, budget: float, sizes: Sequence[int] | Ints) -> int:
        return int(np.clip(self._affordable(budget, sizes), _LEAST_TRIALS, _MOST_TRIALS))

    def _estimates(self, step: str, tried: Sequence[Start | Candidate], sizes: Ints, budget: float) -> Floats:
        """[candidate, size], all from the same random numbers."""
        stream = stream_key(self.seed, step)
        n_trials = self._trials(budget / len(tried), sizes)
        return np.array(self._run([partial(_estimates, one, sizes, stream, n_trials) for one in tried], budget))

    def survey(self, wanted: Ints) -> Survey:
        """Try all the starts with a few trials. For a chance: at ever larger sizes, until their hits get rare."""
        starts = starts_of(self.subject, self.seed)
        largest = max(int(wanted[-1]), 1)
        if not self.subject.gets_rare:
            return self._surveyed(starts, evenly(np.unique(wanted.clip(1)), _MOST_SURVEYED))
        top = min(largest, math.ceil(_FIRST_DRAWS_PAST_EPS / self.subject.eps))
        while True:
            survey = self._surveyed(starts, np.unique(np.ceil(top * _RUNGS).astype(int)))
            best = survey.values.max(axis=0)
            if best[-1] < COMMON:
                return survey._replace(reach=_last_common(survey.sizes, best))
            if top == largest:
                return survey
            top = min(4 * top, largest)
            starts = [
                survey.starts[s] for s in _ranked(survey.values[:, -1])[: max(len(survey.starts) // 2, _N_SHORTLISTED)]
            ]

    def _surveyed(self, starts: list[Start], sizes: Ints) -> Survey:
        """As many of the starts as the budget allows."""
        each = _LEAST_TRIALS * self._cost(sizes) + self._set_up / _SURVEYS_OF_SET_UP
        most = max(int(self.scale * _SURVEY / each), _N_SHORTLISTED)
        starts = starts[:: math.ceil(len(starts) / most)]
        return Survey(starts, sizes, self._estimates("starts", starts, sizes, _SURVEY), int(sizes[-1]))

    def hardest(self, survey: Survey, sizes: Ints) -> list[tuple[Candidate, float]]:
        """For each of the ascending sizes, with a rough estimate there: of a chance, its logarithm."""
        found, best_at = self._rounds(survey, sizes)
        in_range = (survey.sizes >= sizes[0]) & (survey.sizes <= survey.reach)
        found += [survey.starts[s].candidate for s in survey.values.argmax(axis=0)[in_range]]
        if self.subject.searches_distribution and not self.subject.gets_rare:
            found += [_rescaled(best_at, m) for m in evenly(sizes[sizes > 0], _MOST_RESCALED).tolist()]
        # The selection wants the given case first, and then the best guess for where nothing is seen.
        found = [self.subject.as_given, best_at[max(best_at)], *found]
        finalists = list({candidate.as_array.tobytes(): candidate for candidate in found}.values())

        most = max(self._affordable(_SELECTING / _N_FINALISTS, sizes), _ENOUGH_TO_SELECT)
        trials = int(max(min(self.trials / _TRIALS_TO_A_SELECTING_ONE, most), _LEAST_TRIALS))
        winners, values = select(self.subject, finalists, sizes, trials, self.seed, self.runner)
        return [(finalists[c], value) for c, value in zip(winners, values)]

    def _rounds(self, survey: Survey, sizes: Ints) -> tuple[list[Candidate], dict[int, Candidate]]:
        """The candidates that are worth a place in the selection, and the best at each size that had a round."""
        reachable = np.unique(np.clip(sizes, 1, survey.reach))
        # Where the event is nearly sure there is little to gain, so the rounds lean to the larger sizes.
        places = np.linspace(len(reachable) - 1, 0, _N_ROUNDS, endpoint=len(reachable) <= _N_ROUNDS)
        found: list[Candidate] = []
        best_at: dict[int, Candidate] = {}
        leaders: list[Candidate] = []
        starts: list[_Judged[Start]] = []
        for number, m in enumerate(reachable[places.round().astype(int)[::-1]].tolist()):
            tried = [start for start, _ in starts]
            if m not in best_at:
                tried = [*tried[:_N_KEPT], *_shortlist(survey, m)]
            if self.subject.searches_distribution:
                tried += self._variations(number, m, tried)
            starts = self._judged(f"starts {number + 1}", tried, m)[:_N_SHORTLISTED]
            if self.subject.searches_distribution:
                leaders = self._climbed(number, m, starts, leaders)
            best_at[m] = leaders[0] if leaders else starts[0].one.candidate
            found += [starts[0].one.candidate, *leaders[:2]]
        found += [start.candidate for start, _ in starts[:_N_PLAIN_STARTS]]
        found += [start.candidate for start in _shortlist(survey, max(best_at))[:_N_PLAIN_STARTS]]
        return found, best_at

    def _variations(self, number: int, m: int, starts: list[Start]) -> list[Start]:
        """The most promising, of the first few starts."""
        each = self._set_up + _LEAST_STEP_TRIALS * self._cost([m])
        count = int(np.clip(self.scale * _VARYING / each / _N_KEPT**2, 1, self.scale * _MOST_VARIATIONS))
        varied = [
            variation
            for rank, start in enumerate(starts[:_N_KEPT])
            for variation in variations(self.subject, start, count, self.seed, number, rank)
        ]
        if not varied:
            return []
        return [start for start, _ in self._judged(f"variations {number + 1}", varied, m)[:_N_VARIATIONS_KEPT]]

    def _judged[Tried: (Start, Candidate)](self, step: str, tried: list[Tried], m: int) -> list[_Judged[Tried]]:
        """The hardest first."""
        values = self._estimates(step, tried, np.array([m]), _JUDGING)[:, 0]
        return [_Judged(tried[c], values[c]) for c in _ranked(values)]

    def _climbed(self, number: int, m: int, starts: list[_Judged[Start]], leaders: list[Candidate]) -> list[Candidate]:
        """Climb from the last round's leaders and from some new starts. Returns the new leaders."""
        best_start = starts[0].one.candidate
        value = starts[0].value
        n_steps = EXPLORE[0].n_steps
        wanted = _HITS_TO_A_STEP / max(value, COMMON / 2) if self.subject.truth.is_probability else 0
        n_trials = int(min(max(wanted, _LEAST_STEP_TRIALS), self._trials(_EXPLORING / (_LEAST_CLIMBS * n_steps), [m])))
        each = n_steps * (self._set_up + n_trials * self._cost([m]))
        n_climbs = int(np.clip(self.scale * _EXPLORING / each, _LEAST_CLIMBS, self.scale * _MOST_CLIMBS))

        new = [start.candidate for start, _ in starts[number::_N_ROUNDS]]
        parents = [*leaders[: n_climbs // 2], *new, *leaders * n_climbs][:n_climbs]
        schedules = islice(cycle(EXPLORE), number, None)
        climbed = self._climbs(f"climbs {number + 1}", parents, schedules, m, n_trials)
        judged = self._judged(f"judging {number + 1}", [*climbed, *leaders, best_start], m)
        leaders = [candidate for candidate, _ in judged[:_N_KEPT]]

        n_trials = self._trials(_POLISHING / (_LEAST_CLIMBS * POLISH.n_steps), [m])
        polished = self._climbs(f"polish {number + 1}", leaders[:_LEAST_CLIMBS], repeat(POLISH), m, n_trials)
        return [candidate for candidate, _ in self._judged(f"final {number + 1}", [*polished, *leaders], m)[:_N_KEPT]]

    def _climbs(
        self, step: str, parents: list[Candidate], schedules: Iterable[Schedule], m: int, n_trials: int
    ) -> list[Candidate]:
        calls = [
            partial(_climb_as_array, parent, m, schedule, stream_key(self.seed, f"{step} {number}"), n_trials)
            for number, (parent, schedule) in enumerate(zip(parents, schedules))
        ]
        return [Candidate.from_array(array) for array in self._run(calls, _EXPLORING)]


def _estimates(tried: Start | Candidate, sizes: Ints, stream: np.uint64, n_trials: int, subject: Subject) -> Floats:
    return subject.estimates(tried.candidate if isinstance(tried, Start) else tried, sizes, stream, n_trials)


def _climb_as_array(
    start: Candidate, m: int, schedule: Schedule, stream: np.uint64, n_trials: int, subject: Subject
) -> Floats:
    return climb(subject, start, m, schedule, stream, n_trials).as_array


def _rescaled(leader_at: dict[int, Candidate], m: int) -> Candidate:
    """Where no ε holds the risks in place: at another m, the light points should be drawn as often."""
    nearest = min(leader_at, key=lambda size: abs(math.log(size / m)))
    leader = leader_at[nearest]
    weights = leader.probability * nearest / m
    sink = weights.argmax()
    weights[sink] = max(1 - (weights.sum() - weights[sink]), np.median(weights))
    return Candidate.of(leader.target, weights)


def _shortlist(survey: Survey, m: int) -> list[Start]:
    rung = np.abs(np.log(survey.sizes / m)).argmin()
    return [survey.starts[s] for s in _ranked(survey.values[:, rung])[:_N_SHORTLISTED]]


def _ranked(values: Floats) -> Ints:
    return np.argsort(-values, kind="stable")


def _last_common(sizes: Ints, chances: Floats) -> int:
    """Where a falling chance passes `COMMON`, by interpolating its logarithm."""
    common = np.flatnonzero(chances >= COMMON)
    if not len(common):
        return int(sizes[0])
    j = common[-1]
    before, after = np.log(np.maximum(chances[j : j + 2], COMMON**2))
    return int(sizes[j] + (sizes[j + 1] - sizes[j]) * (before - math.log(COMMON)) / (before - after))
