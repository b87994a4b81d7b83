"""How a class's risks lie against ε.

Formulas and result rows ask only a census, so a class that answers from its structure needs no table for them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import numpy as np

from pacsim.arrays import Floats, Ints, slices
from pacsim.messages import TooLargeError
from pacsim.problems import bitsets
from pacsim.problems.definition import Definition
from pacsim.problems.minimal_sets import MinimalSets
from pacsim.problems.risk import Risks

_NEARLY_ALWAYS_WRONG = 0.99


class Census(ABC):
    """How a class's risks lie against some ascending values of ε, which are referred to by their position e."""

    @property
    @abstractmethod
    def best_risk(self) -> float: ...

    @property
    @abstractmethod
    def has_perfect(self) -> bool:
        """Whether losses are 0 or 1, and some hypothesis errs on no point that D can draw."""

    @property
    @abstractmethod
    def largest_excess(self) -> float:
        """Or anything above it."""

    @abstractmethod
    def n_bad(self, e: int) -> int:
        """How many hypotheses have a risk above ε."""

    @abstractmethod
    def n_failing(self, e: int) -> int:
        """How many are more than ε worse than the best."""

    @abstractmethod
    def bad_risks(self, e: int) -> tuple[Floats, Ints]:
        """For 0/1 losses: the distinct values of ln(1 − L(h)) over H_B, ascending, and how many have each.

        Where those are too many, a quadrature rule stands for them. Its last value is still exact.
        """

    @property
    @abstractmethod
    def table(self) -> RiskTable:
        """An entry for each hypothesis. A class that is too large for that raises InputError."""


def known(count: Callable[[int], int], e: int) -> int | None:
    """One of a census's counts, if the class is not too large for it."""
    try:
        return count(e)
    except TooLargeError:
        return None


class RiskTable(Census):
    """Each hypothesis's risk, and its band: the number of values of ε that the risk exceeds."""

    def __init__(self, problem: Definition, risks: Risks, eps: tuple[Fraction, ...]) -> None:
        self.problem = problem
        self.risks = risks
        self.eps = eps
        self._minimal_sets: dict[int, MinimalSets] = {}

    @property
    def table(self) -> RiskTable:
        return self

    @property
    def best_risk(self) -> float:
        return self.risks.best

    @property
    def largest_excess(self) -> float:
        return float(self.risks.excess.max())

    @cached_property
    def has_perfect(self) -> bool:
        return self.problem.is_binary and bool((self.n_errors == 0).any())

    @cached_property
    def bands(self) -> Ints:
        """Hypothesis h is bad at e if bands[h] > e."""
        return self.risks.bands(self.eps)

    @cached_property
    def excess_bands(self) -> Ints:
        """A learner that picks h fails at e if excess_bands[h] > e."""
        if self.has_perfect and self.problem.test_distribution is None:
            return self.bands
        return self.risks.bands(self.eps, excess=True)

    def n_bad(self, e: int) -> int:
        return int(np.count_nonzero(self.bands > e))

    def n_failing(self, e: int) -> int:
        return int(np.count_nonzero(self.excess_bands > e))

    def bad_risks(self, e: int) -> tuple[Floats, Ints]:
        return np.unique(self.log_right[self.bands > e], return_counts=True)

    @cached_property
    def n_errors(self) -> Ints:
        return bitsets.sizes(self.problem.error_sets)

    @cached_property
    def log_right(self) -> Floats:
        """ln(1 − L(h)), to full precision also where L(h) is close to 1."""
        d, risks = self.problem.distribution, self.risks.values
        high = np.flatnonzero(risks > _NEARLY_ALWAYS_WRONG)
        with np.errstate(divide="ignore"):
            logs = np.log1p(-risks)
            for part in slices(len(high), self.problem.error_sets.shape[1]):
                right = self.problem.error_sets[high[part]] ^ bitsets.pack(d.support)
                logs[high[part]] = np.log(bitsets.masses(right, d.weights) / d.total)
        return logs

    def by_risk(self, hypotheses: Ints) -> Ints:
        """In order of rising risk, with each error set ahead of those that contain it."""
        return hypotheses[np.lexsort((self.n_errors[hypotheses], self.risks.values[hypotheses]))]

    def minimal_sets(self, e: int) -> MinimalSets:
        if e not in self._minimal_sets:
            self._minimal_sets[e] = MinimalSets(self.problem, self.by_risk(np.flatnonzero(self.bands > e)))
        return self._minimal_sets[e]
