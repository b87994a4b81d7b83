"""What a quantity is: a truth, which is measured, or a bound on one, which is a formula."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.engine.job import Cells
from pacsim.formulas.curves import Curve

if TYPE_CHECKING:  # not lazy, since a dataclass would resolve these, and so load Numba
    from pacsim.engine.samples import Samples
    from pacsim.learners.outcome import Outcome
    from pacsim.learners.rule import Rule
    from pacsim.learners.window import Window
    from pacsim.problems.setting import Setting


class Trials(Protocol):
    """A batch of whole samples, as a truth sees them."""

    @property
    def samples(self) -> Samples: ...

    @property
    def outcome(self) -> Outcome:
        """For a truth of a learner."""

    def windows(self) -> Iterator[Window]:
        """For a truth that `sees_windows`: the sampled losses, a few hypotheses at a time."""


class Chance(NamedTuple):
    """A truth that is the chance of an event."""

    band: Callable[[Trials], Ints]  # [trial, size]: the event happens at the e-th ε if this is above e
    nanoseconds: Callable[[Ints], float] | None = None  # of a trial at those sizes, where it has a faster way
    cost: Callable[[Ints], tuple[float, int]] | None = None  # if it learns by itself: a trial's nanoseconds, and bytes


class Mean(NamedTuple):
    """A truth that is the mean of a bounded variable."""

    values: Callable[[Trials], Floats]  # [trial, size]
    low: float
    high: float
    is_assumed: bool = False  # whether those are no more than a guess, as for a predictor that may say anything


class Quantile(NamedTuple):
    """A truth that is the least value, from 0 up, that a variable exceeds with chance at most δ."""

    values: Callable[[Trials], Floats]  # [trial, size]
    delta: float
    edges: Floats  # ascending from 0. A value is counted under the first edge that is not below it
    is_exact: bool  # whether the variable takes no values but those
    most: float  # that it can be


class Gauge(NamedTuple):
    """What decides a truth in each trial at one size, as a linear function of D while the sample stays as it is.

    A chance is that of a value above ε, and a mean is the values' mean. The search for the worst case climbs on this.
    """

    values: Floats  # [trial]
    slopes: Callable[[Ints], Floats]  # for some of the trials: [trial, point], the change with that point's chance
    culprits: Ints | None  # [trial]: trials with the same number have the same slopes


class Horizon(NamedTuple):
    """Where the search for a sample size starts."""

    end: int  # about where the truth is down to δ
    is_proven: bool = False  # whether it is known to be at or below δ from there on
    far: int = 0  # how far to look for a later rise
    never: str = ""  # a sentence on why it does not get down to δ, if that is known
    rare_loss_until: int = 0  # up to this size, one draw of a rare and large loss could lift it above δ


class Quantity(ABC):
    name: str
    legend: str  # its name in a figure
    of_learner = False  # whether each learner has its own
    is_probability = True

    @abstractmethod
    def obstacle(self, setting: Setting, rule: Rule | None) -> str | None:
        """Why it does not apply, if it does not."""

    def is_default(self, setting: Setting, for_sample_size: bool) -> bool:
        """Whether it is reported unasked, wherever it applies."""
        return False

    def falling_bound(self, series: Series, e: int) -> Curve | None:
        """If it can be computed and may rise with m: a curve above it that never does."""
        return None


@dataclass(frozen=True, eq=False)
class Series[Q: Quantity]:
    """A quantity in one setting, for one learner where one is involved."""

    quantity: Q
    setting: Setting
    learner: str = ""
    rule: Rule | None = None
    routes: list[str] = field(default_factory=list)  # the names of those that have been taken to its values

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.quantity.name, self.learner, "on", self.setting.label]))


class Truth(Quantity):
    heading: str  # above its table in the terminal; {} stands for the learner
    phrase = "the value for {}"  # in a sentence
    axis_label = "probability"
    sees_windows = False
    has_eps = True  # if it is a chance: whether its event is that something passes ε, and so gets rare as m grows
    has_gauge = False  # whether its worst case can be searched for
    needs: Literal["band", "excess", "sample risk"] | None = None  # if all that it notes is that much of a pick
    is_signed = False  # whether it is often near 0 or below, so that it needs a linear axis

    @abstractmethod
    def observation(self, series: Series) -> Chance | Mean | Quantile:
        """What to note of each whole sample."""

    def gauge(self, series: Series) -> Callable[[Trials], Gauge]:
        """Every truth that `has_gauge` says this."""
        raise NotImplementedError

    def survivor_rule(self, series: Series) -> str | None:
        """If the truth is that a hypothesis chosen among those without a mistake is bad: the tie rule that chooses."""
        return None

    def covered_by(self, series: Series) -> str:
        """Another truth that is never below this one, so that its upper bounds hold for this one too."""
        return ""

    def is_zero(self, series: Series, cells: Cells) -> Bools:
        """Where the value is plainly 0, which no amount of sampling could show. Then it is so at larger sizes too."""
        return np.zeros(cells.n_cells, bool)

    def is_always_zero(self, series: Series, e: int) -> bool:
        return bool(self.is_zero(series, Cells.at_one_eps(e, np.array([0])))[0])

    def warning(self, series: Series, e: int) -> str:
        """A sentence on what the sizes of a run may not show."""
        return ""

    def horizon(self, series: Series, e: int, log_delta: float) -> Horizon:
        """Every truth that is a probability says this, for `sample-size`."""
        raise NotImplementedError


def _never(setting: Setting, for_sample_size: bool) -> bool:
    return False


def _no_obstacle(setting: Setting, rule: Rule | None) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Bound(Quantity):
    name: str
    on: Truth
    curve: Callable[[Series, int], Curve]  # at the e-th ε
    legend: str
    side: Literal["above", "below"] = "above"
    needs: Callable[[Setting, Rule | None], str | None] = _no_obstacle  # an obstacle besides those of its truth
    default: Callable[[Setting, bool], bool] = _never
    ceiling: Bound | None = None  # if it may rise with m: a bound above it that never does
    from_size: Callable[[int, Fraction], Curve] | None = None  # if |H| and ε are all that it takes
    learner: str | None = None  # the name of the only learner that it is for
    is_users = False  # then nothing is known of its shape

    @property
    def of_learner(self) -> bool:  # type: ignore[override]
        return self.on.of_learner

    @property
    def is_probability(self) -> bool:  # type: ignore[override]
        return self.on.is_probability

    def obstacle(self, setting: Setting, rule: Rule | None) -> str | None:
        if self.side == "below" and not setting.replacement:
            return "it holds only with replacement"
        return self.on.obstacle(setting, rule) or self.needs(setting, rule)

    def is_default(self, setting: Setting, for_sample_size: bool) -> bool:
        return self.default(setting, for_sample_size)

    def falling_bound(self, series: Series, e: int) -> Curve | None:
        return self.ceiling.curve(series, e) if self.ceiling else None
