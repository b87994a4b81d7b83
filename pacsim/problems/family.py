"""A class that answers from its structure under the uniform distribution, and builds a table only when it must."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, Words
from pacsim.formulas.curves import Curve
from pacsim.formulas.runs import Run, quadrature
from pacsim.messages import InputError, TooLargeError, large
from pacsim.options.study import MAX_CLASS_SIZE
from pacsim.problems import bitsets
from pacsim.problems.bands import most_units_within
from pacsim.problems.census import Census, RiskTable
from pacsim.problems.definition import Definition
from pacsim.problems.distribution import Distribution
from pacsim.problems.examples import Examples
from pacsim.problems.hypotheses import HypothesisClass
from pacsim.problems.losses import BinaryLosses, Losses
from pacsim.problems.risk import Risks
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import Named
from pacsim.spec.noise import Noise

# Who is picked among those with the fewest mistakes. The worst one also decides whether a sample misleads.
RANDOM, WORST, BEST, TIGHTEST = range(4)
PICKS = {"random": RANDOM, "worst": WORST, "best": BEST, "tightest": TIGHTEST}

_BUILD_WORD = 20  # nanoseconds to tabulate 64 hypotheses on one point
_RANK_HYPOTHESIS = 200  # nanoseconds to find one's risk, and its place among the others


class Question(NamedTuple):
    pick: int
    noise: Noise
    eps: tuple[Fraction, ...]
    needs: Literal["band", "excess", "sample risk"]  # of the pick; each includes those before it


class Picks(NamedTuple):
    """[trial, size]."""

    errors: Floats  # the excess risk, in the family's units
    sample_risks: Floats | None = None  # if they are not 0
    noisy_risks: Floats | None = None  # against the labels that samples have, if those are noisy


class EventUnion(NamedTuple):
    """For importance sampling: a few events, one of which happens if the pick is bad; and trials that force one."""

    log_total: Curve  # of their chances
    shares: Callable[[Words, Ints], Floats]  # [trial, size] from keys and sizes: in [0, 1], with mean chance / total
    nanoseconds: Callable[[Ints], float] | None = None  # of a trial, if it is not about that of a pick
    log_useful: float | None = None  # up to this total it beats counting, if that is not the usual one


@dataclass(frozen=True, eq=False)
class Family(HypothesisClass):
    """Its fields are the problem's parameters. Unless it says otherwise, the target is perfect."""

    is_binary = True
    span = (0.0, 1.0)
    has_labels = True
    has_few_minimal_sets = True
    grows_with: ClassVar[str]  # the parameter to lower for a smaller class

    @property
    @abstractmethod
    def n_points(self) -> int: ...

    @property
    @abstractmethod
    def target_name(self) -> str: ...

    @abstractmethod
    def build(self) -> TabulatedClass: ...

    @property
    def build_nanoseconds(self) -> float:
        """Roughly, to make its table ready for sampling."""
        return _BUILD_WORD * bitsets.n_words(self.size) * self.n_points + _RANK_HYPOTHESIS * self.size

    def can_pick(self, question: Question) -> bool:
        """Where the target is perfect and there is no noise, the best pick is never asked for."""
        return False

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        """A trial's sizes need not be one growing sample, but they should use the same random numbers."""
        raise NotImplementedError

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        """Roughly, for a trial."""
        return 80.0 * len(sizes)

    def runs(self) -> list[Run]:
        """How many hypotheses err on how many points. A family may give these, or the two methods below."""
        errors, counts = np.unique(self.errors_by_table(), return_counts=True)
        return [Run(j, j, count) for j, count in zip(errors.tolist(), counts.tolist())]

    def errors_by_table(self) -> Ints:
        losses = self.tabulate()
        assert isinstance(losses, BinaryLosses)
        return bitsets.sizes(losses.table)

    def most_good_errors(self, eps: Fraction) -> int:
        """On how many points a hypothesis may err without being bad."""
        return most_units_within(eps, Fraction(1, self.n_points))

    def count_above(self, eps: Fraction) -> int:
        return sum(run.above(self.most_good_errors(eps)).total for run in self._runs)

    def risks_above(self, eps: Fraction) -> tuple[Floats, Floats]:
        return quadrature((run.above(self.most_good_errors(eps)) for run in self._runs), self.n_points)

    @cached_property
    def _runs(self) -> list[Run]:
        return self.runs()

    def exact(self, question: Question, e: int) -> Curve | None:
        """The chance that the pick fails, at an ε at which some hypothesis does."""
        return None

    def event_union(self, question: Question, e: int) -> EventUnion | None:
        """Where the tightest fit's failure has a formula, that failure is itself the one event."""
        curve = self.exact(question, e) if question.pick == TIGHTEST else None
        return EventUnion(curve, lambda keys, sizes: np.ones((len(keys), len(sizes)))) if curve else None

    def may_deviate_by(self, eps: Fraction) -> bool:
        """Whether some sample risk can be more than ε from its risk, without noise. In doubt, it may."""
        return True

    def can_deviate(self, noise: Noise) -> bool:
        return False

    def deviations(self, noise: Noise, keys: Words, sizes: Ints) -> Floats:
        """[trial, size]: the largest distance of any hypothesis's sample risk from its risk."""
        raise NotImplementedError

    def deviation_nanoseconds(self, sizes: Ints) -> float:
        raise NotImplementedError

    def exact_deviation(self, eps: Fraction) -> Curve | None:
        """The chance that that distance is above ε, without noise."""
        return None

    @property
    def n_positives(self) -> int:
        """The points that the target labels positive."""
        assert self.positive is not None
        return int(self.positive.sum())

    @property
    def unit(self) -> Fraction:
        """The excess risk that one error stands for."""
        return Fraction(1, self.n_points)

    @property
    def best_risk(self) -> Fraction:
        return Fraction(0)

    def pair_chances(self, eps: Fraction) -> tuple[Floats, Floats, Floats]:
        """Over the failing hypotheses: the chance that only that one errs, that only the best does, and how many."""
        log_right, counts = self.risks_above(eps)
        return -np.expm1(log_right), np.zeros(len(counts)), counts

    def definition(self) -> Definition:
        if self.size > MAX_CLASS_SIZE:
            raise InputError(
                f"this class is too large: it has {large(self.size)} hypotheses, and the limit is 10^300. "
                "Choose smaller parameters."
            )
        return Definition(self, self.distribution())

    def distribution(self) -> Distribution:
        return Distribution.uniform(self.n_points)

    @property
    def has_table(self) -> bool:
        return bitsets.fits(self.size, self.n_points)

    def too_large(self) -> TooLargeError:
        def fits(value: int) -> bool:
            smaller: dict[str, Any] = {self.grows_with: value}
            return replace(self, **smaller).has_table

        low, high = 1, min(getattr(self, self.grows_with), bitsets.MAX_POINTS)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if fits(middle) else (low, middle)
        limit = f"up to {self.grows_with}={low}" if low > 1 else "with smaller parameters"
        return TooLargeError(f"the class is too large for its table, which that needs. It would work {limit}.")

    @cached_property
    def tabulated(self) -> TabulatedClass:
        if not self.has_table:
            raise self.too_large()
        return self.build()

    def tabulate(self) -> Losses:
        return self.tabulated.losses

    def name_of(self, h: int) -> str:
        return self.tabulated.name_of(h)

    @property
    def levels(self) -> Ints | None:  # type: ignore[override]
        return self.tabulated.levels

    @property
    def positive(self) -> Bools | None:  # type: ignore[override]
        return self.tabulated.positive

    def coordinates(self) -> Floats:
        """[point, axis]."""
        return np.arange(self.n_points, dtype=float)[:, None]

    @property
    def examples(self) -> Examples:
        """A class without labels is taken to be one of sets, whose target is empty."""
        if self.positive is None:
            return Examples(np.zeros(self.n_points, int))
        return Examples(self.positive.astype(int), coordinates=self.coordinates)

    def census(self, problem: Definition, risk: Named[Risks], eps: tuple[Fraction, ...]) -> Census:
        if risk.name == "mean" and problem.has_own_distribution:
            return FamilyCensus(self, problem, risk, eps)
        if self.has_table:
            return RiskTable(problem, risk.make(problem), eps)
        return _NoCensus(self, problem, risk, eps)


@dataclass(eq=False)
class FamilyCensus(Census):
    family: Family
    problem: Definition
    risk: Named[Risks]
    eps: tuple[Fraction, ...]

    @property
    def best_risk(self) -> float:
        return float(self.family.best_risk)

    @property
    def has_perfect(self) -> bool:
        return self.family.best_risk == 0

    @property
    def largest_excess(self) -> float:
        return self.table.largest_excess if self.problem.has_small_table else 1 - self.best_risk

    def n_bad(self, e: int) -> int:
        return self.family.count_above(self.eps[e])

    def n_failing(self, e: int) -> int:
        return self.family.count_above(self.eps[e] + self.family.best_risk)

    def bad_risks(self, e: int) -> tuple[Floats, Floats]:
        return self.family.risks_above(self.eps[e])

    @cached_property
    def table(self) -> RiskTable:
        if not self.family.has_table:
            raise self.family.too_large()
        return RiskTable(self.problem, self.risk.make(self.problem), self.eps)


class _NoCensus(FamilyCensus):
    """Under another distribution or risk, all that is known of a large class is its target."""

    def n_bad(self, e: int) -> int:
        raise self.family.too_large()

    n_failing = n_bad

    def bad_risks(self, e: int) -> tuple[Floats, Floats]:
        raise self.family.too_large()
