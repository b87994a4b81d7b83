"""What a problem consists of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from pacsim.arrays import Bools, Ints, Words
from pacsim.data.column import Column
from pacsim.data.table import Provenance
from pacsim.options.study import WORST_CASE
from pacsim.problems import bitsets
from pacsim.problems.distribution import Distribution
from pacsim.problems.hypotheses import HypothesisClass
from pacsim.problems.losses import BinaryLosses, Losses

Measure = Literal["risk", "loss", "error rate", "accuracy", "score"]
# By the kind of table.
MEASURES: dict[str, Measure] = {"correct": "accuracy", "errors": "error rate", "scores": "score", "losses": "loss"}

SHA_DIGITS = 8  # of a digest, in a label

_SMALL_CELLS = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class Definition:
    hypotheses: HypothesisClass
    distribution: Distribution
    label: str = ""  # the full specification, as the CSV shows it
    family: str = ""  # for a built-in problem: its name and its parameters
    parameters: Mapping[str, Any] = field(default_factory=dict)
    groups: Ints | None = None  # each point's group, from 0
    clusters: Ints | None = None  # the same, for related examples that count as one draw
    tasks: Column | None = None  # each example's task, where a table's are known
    ids: Column | None = None  # each example's name
    test_distribution: Distribution | None = None
    measure: Measure = "risk"  # what the user calls a result. An accuracy or a score is 1 − risk
    reading: tuple[str, ...] = ()  # how a table was read
    provenance: Provenance = field(default_factory=Provenance)
    digest: str = ""  # of the data; a built-in problem is fixed by its label
    labelled_by: str = ""  # what --target says
    target_name: str = ""  # the hypothesis that labels the points, if --target has chosen one

    def __repr__(self) -> str:
        return f"<Problem {self.label}: {self.n_hypotheses} hypotheses on {self.n_points} points>"

    @property
    def n_hypotheses(self) -> int:
        return self.hypotheses.size

    @property
    def n_points(self) -> int:
        return self.distribution.size

    @property
    def is_binary(self) -> bool:
        return self.hypotheses.is_binary

    @property
    def has_unit_losses(self) -> bool:
        low, high = self.hypotheses.span
        return low >= 0 and high <= 1

    @property
    def levels(self) -> Ints | None:
        return self.hypotheses.levels

    @property
    def positive(self) -> Bools | None:
        return self.hypotheses.positive

    def with_class(self, **changes: Any) -> Self:
        """For a table: with other fields in its class, such as levels."""
        return replace(self, hypotheses=replace(self.hypotheses, **changes))  # type: ignore[type-var]

    @property
    def has_own_distribution(self) -> bool:
        return self.distribution.label in ("uniform", "built-in")

    @property
    def is_worst_case(self) -> bool:
        """Whether its distribution or its target is to be searched for, or has been."""
        return WORST_CASE in (self.distribution.label, self.labelled_by)

    @property
    def has_small_table(self) -> bool:
        """Whether building and reading it takes no time to speak of."""
        return self.n_hypotheses * self.n_points <= _SMALL_CELLS

    def name_of(self, h: int) -> str:
        return self.hypotheses.name_of(h)

    @property
    def has_results(self) -> bool:
        """Whether it is a table of models' results on examples of equal weight."""
        return self.measure != "risk" and self.distribution.is_uniform and self.test_distribution is None

    @property
    def higher_is_better(self) -> bool:
        return self.measure in ("accuracy", "score")

    def as_measured(self, risk: float) -> float:
        """In the user's own terms."""
        return float(f"{1 - risk:.14g}") if self.higher_is_better else risk

    @property
    def risk_distribution(self) -> Distribution:
        return self.test_distribution or self.distribution

    @property
    def contents(self) -> tuple[np.ndarray | None, ...]:
        """Everything in a table that its results depend on, apart from its weights."""
        contents = self.losses.table, np.array(self.n_points), self.groups, self.levels, self.positive
        examples = self.hypotheses.examples
        if examples and examples.digest:
            return *contents, examples.labels, np.array(repr((examples.loss, examples.classes, examples.digest)))
        return contents

    @cached_property
    def losses(self) -> Losses:
        return self.hypotheses.tabulate()

    @cached_property
    def error_sets(self) -> Words:
        """For 0/1 losses: where each hypothesis errs, among the points that can be drawn."""
        assert isinstance(self.losses, BinaryLosses)
        support = self.distribution.support
        return self.losses.table if support.all() else self.losses.table & bitsets.pack(support)
