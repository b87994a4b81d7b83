"""A race whose results arrive from outside, in any order. Models and examples are known by their names."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.choice.racing.course import RESOLUTION, Course, first_leader, rules_for
from pacsim.messages import InputError
from pacsim.options.choice import MAX_MODELS, RaceOptions
from pacsim.output.reports.standing import Entrant, Standing

MAX_EXAMPLES = 10**7
MAX_CELLS = 10**8  # models × examples

_FINGERPRINT_DIGITS = 8


class LiveRace:
    def __init__(
        self, models: Sequence[str], examples: Sequence[str], options: RaceOptions, lower_is_better: bool
    ) -> None:
        _check_names(models, examples)
        self.options = options
        self.models = sorted(models)
        self.examples = sorted(examples, key=lambda name: _shuffling_key(name, options.seed))
        rules = rules_for(options, len(models), len(examples))
        self._course = Course(rules, len(models), first_leader(self.models, options))
        self._losses = np.full((len(models), len(examples)), np.nan)  # [model, place in the order]
        self._places = np.arange(len(examples))
        self._has_news = True
        low, high = options.range
        self._best = low if lower_is_better else high
        self._best_to_worst = high - low if lower_is_better else low - high

    def enter(self, model: int, place: int, result: float) -> None:
        low, high = self.options.range
        if math.isnan(result):
            raise InputError(f"{self._pair(model, place)} has the result nan. Give a number, such as the worst one.")
        if not low <= result <= high:
            raise InputError(
                f"{self._pair(model, place)} has the result {result:.15g}, which lies outside --range "
                f"{low:.15g}:{high:.15g}. Mend the result. A wider range makes a new race."
            )
        loss = round((result - self._best) / self._best_to_worst / RESOLUTION) * RESOLUTION
        earlier = self._losses[model, place]
        if abs(earlier - loss) > RESOLUTION:
            raise InputError(
                f"{self._pair(model, place)} has two results, {self._as_result(earlier):.10g} and {result:.10g}. "
                "Keep the one that came first."
            )
        self._losses[model, place] = loss
        self._has_news = True

    def enter_many(self, model: int, places: Ints, results: Floats) -> None:
        """Like `enter`, which is left to find and word any fault."""
        low, high = self.options.range
        losses = np.round((results - self._best) / self._best_to_worst / RESOLUTION) * RESOLUTION
        earlier = self._losses[model, places]
        self._losses[model, places] = np.where(np.isnan(earlier), losses, earlier)
        is_faulty = (results < low) | (results > high) | (np.abs(self._losses[model, places] - losses) > RESOLUTION)
        self._has_news = True
        if is_faulty.any():
            self._losses[model, places] = earlier
            for place, result in zip(places.tolist(), results.tolist()):
                self.enter(model, place, result)

    def _pair(self, model: int, place: int) -> str:
        return f"{self.models[model]!r} on example {self.examples[place]!r}"

    def _as_result(self, loss: float) -> float:
        return float(self._best + loss * self._best_to_worst)

    @property
    def course(self) -> Course:
        """As far as the results allow."""
        if self._has_news:
            self._course.advance(self._losses, self._places)
            self._has_news = False
        return self._course

    def wanted(self) -> Iterator[tuple[int, list[int]]]:
        """Each model of this round, with the places at which it still lacks a result."""
        for model, start, stop in self.course.asked:
            yield model, (start + np.flatnonzero(np.isnan(self._losses[model, start:stop]))).tolist()

    @property
    def n_evaluations(self) -> int:
        of_round = (self._losses[model, start:stop] for model, start, stop in self.course.asked)
        return int(self.course.reached.sum() + sum(np.count_nonzero(~np.isnan(losses)) for losses in of_round))

    @cached_property
    def fingerprint(self) -> str:
        entry = json.dumps([self.models, self.examples, self.options.seed])
        return hashlib.sha256(entry.encode()).hexdigest()[:_FINGERPRINT_DIGITS]

    def standing(self, measure: str) -> Standing:
        course = self.course
        options = self.options
        is_gate = course.rules.is_gate
        reached = course.reached
        means = course.state.totals / np.maximum(reached, 1)
        states = self._states()
        ranked = np.lexsort((means, -reached, np.arange(len(means)) != course.leader))
        models = [
            Entrant(
                name=self.models[model],
                state=states[model],
                n_examples=int(reached[model]),
                score=float(f"{self._as_result(means[model]):.10g}") if reached[model] else None,
            )
            for model in ranked.tolist()
        ]
        return Standing(
            status="undecided" if course.verdict == "undecided" else "settled",
            verdict=course.verdict if is_gate else None,
            best=None if is_gate else self.models[course.leader],
            n_evaluations=self.n_evaluations,
            n_rounds=course.n_rounds,
            fingerprint=self.fingerprint,
            models=models,
            next=[(self.models[model], self.examples[place]) for model, places in self.wanted() for place in places],
            measure=measure,
            n_examples=len(self.examples),
            baseline=options.baseline,
            against=options.against,
            eps=float(options.eps),
            delta=float(options.delta),
        )

    def _states(self) -> list[str]:
        course = self.course
        leading, out, covered = ("baseline", "fail", "pass") if course.rules.is_gate else ("leading", "out", "resting")
        is_leader = np.arange(len(self.models)) == course.leader
        return np.select([is_leader, course.is_out, course.is_covered], [leading, out, covered], "running").tolist()


def _shuffling_key(name: str, seed: int) -> bytes:
    """Sorting by a hash gives a random order that does not depend on the order in which the names were listed."""
    return hashlib.sha256(f"{seed} {name}".encode(errors="backslashreplace")).digest()


def _check_names(models: Sequence[str], examples: Sequence[str]) -> None:
    if len(models) > MAX_MODELS or len(examples) > MAX_EXAMPLES or len(models) * len(examples) > MAX_CELLS:
        raise InputError(
            f"a race takes at most {MAX_MODELS:,} models, {MAX_EXAMPLES:,} examples and {MAX_CELLS:,} pairs of them. "
            "Give it fewer models, or a random part of the examples with --against population."
        )
    for kind, names in ("model", models), ("example", examples):
        if not names:
            raise InputError(f"a race needs at least one {kind}.")
        if len(set(names)) < len(names):
            raise InputError(f"the {kind} {Counter(names).most_common(1)[0][0]!r} is named twice. Name each once.")
