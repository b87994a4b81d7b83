"""`Race`: a race that asks for evaluations and is told their results."""

from collections.abc import Hashable, Iterable, Sized
from itertools import islice
from typing import Literal, SupportsFloat

from pacsim.api.public import Number, public
from pacsim.choice.racing.live import MAX_EXAMPLES, LiveRace
from pacsim.messages import InputError
from pacsim.options.choice import RaceOptions
from pacsim.options.option import switch
from pacsim.output.reports.comparison import Verdict
from pacsim.output.reports.standing import Standing


class Race[Model: Hashable, Example: Hashable]:
    """Finds a model within ε of the best, except with chance δ, and asks for as few evaluations as it can.

    It prints as a report of how it stands.
    """

    @public(RaceOptions)
    def __init__(
        self,
        models: Iterable[Model],
        examples: Iterable[Example],
        eps: Number | None = None,
        delta: Number | None = None,
        seed: int | None = None,
        *,
        range: str | tuple[Number, Number] | None = None,
        lower_is_better: bool = False,
        baseline: Model | None = None,
        against: str | None = None,
    ) -> None:
        """Fix all of these before you see any result.

        Parameters
        ----------
        models
            Their names.
        examples
            Their names or numbers. The order in which they are listed does not matter.
        lower_is_better
            Whether results are losses, rather than scores.
        {options}

        Examples
        --------
        >>> race = pacsim.Race(["halves", "thirds"], range(1000))
        >>> while pairs := race.ask():
        ...     for model, example in pairs:
        ...         race.tell(model, example, example % (2 if model == "halves" else 3) == 0)
        >>> race.best, race.status, race.n_evaluations < 1000
        ('halves', 'settled', True)
        """
        options = RaceOptions.parse(locals())
        given_models = _listed(models, "models")
        given_examples = _listed(examples, "examples")
        model_names = list(map(str, given_models))
        example_names = list(map(str, given_examples))
        self._measure = "loss" if switch(lower_is_better, "lower_is_better") else "score"
        self._race = LiveRace(model_names, example_names, options, lower_is_better)
        self._models = list(map(dict(zip(model_names, given_models)).__getitem__, self._race.models))
        self._examples = list(map(dict(zip(example_names, given_examples)).__getitem__, self._race.examples))
        self._model_numbers = _numbered(self._models, "models")
        self._places = _numbered(self._examples, "examples")

    def ask(self) -> list[tuple[Model, Example]]:
        """The pairs of a model and an example whose results are wanted now. There are none once the race is over."""
        return [
            (self._models[model], self._examples[place]) for model, places in self._race.wanted() for place in places
        ]

    def tell(self, model: Model, example: Example, score: SupportsFloat) -> None:
        """Results may come in any order, twice, or unasked."""
        try:
            number = self._model_numbers[model]
            place = self._places[example]
        except KeyError, TypeError:
            raise InputError(f"this race has no pair of the model {model!r} and the example {example!r}.") from None
        try:
            result = float(score)
        except TypeError, ValueError:
            raise InputError(
                f"the result of {model!r} on example {example!r} must be a number, not {score!r}."
            ) from None
        self._race.enter(number, place, result)

    @property
    def status(self) -> Literal["settled", "undecided"]:
        return "undecided" if self._race.course.verdict == "undecided" else "settled"

    @property
    def best(self) -> Model | None:
        """The leader, which is the pick once the race is settled. A gate has none."""
        course = self._race.course
        return None if course.rules.is_gate else self._models[course.leader]

    @property
    def verdict(self) -> Verdict | None:
        """Of a gate: pass, fail or undecided."""
        course = self._race.course
        return course.verdict if course.rules.is_gate else None

    @property
    def n_evaluations(self) -> int:
        """The results that it has asked for and got."""
        return self._race.n_evaluations

    @property
    def fingerprint(self) -> str:
        """Of the models, the examples and the seed."""
        return self._race.fingerprint

    def standing(self) -> Standing:
        """An object whose attributes are the keys of `pacsim race --json`."""
        return self._race.standing(self._measure)

    def __repr__(self) -> str:
        return repr(self.standing())

    def _repr_markdown_(self) -> str:
        return self.standing().to_markdown()


def _listed[Model: Hashable](names: Iterable[Model], what: str) -> list[Model]:
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"{what} must be a list of names, not {names!r}.")
    if hasattr(names, "columns"):
        raise InputError(f"{what} must be a list of names, not a table. Give its index, or one of its columns.")
    if isinstance(names, Sized) and len(names) > MAX_EXAMPLES:
        raise InputError(f"a race takes at most {MAX_EXAMPLES:,} {what}. Give it a random part of them.")
    listed = list(islice(names, MAX_EXAMPLES + 1))
    for kind in set(map(type, listed)):
        # The text of a bare object holds its address, and the order of the race would change with that.
        if not issubclass(kind, Hashable) or (kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__):
            raise InputError(f"{what} must be names or numbers, not {kind.__name__}. Keep your own objects in a dict.")
    return listed


def _numbered[Model: Hashable](names: list[Model], what: str) -> dict[Model, int]:
    numbers = {name: number for number, name in enumerate(names)}
    if len(numbers) < len(names):
        raise InputError(f"two of the {what} are equal, as 1 and 1.0 are. Name each once.")
    return numbers
