"""The three kinds of learner: one sums losses, one scores hypotheses, and one fits a predictor. And their catalogue."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.engine.samples import Samples
from pacsim.kernels.draws import TIE_BREAKS
from pacsim.kernels.leaders import Leaders
from pacsim.kernels.outcomes import fill_sample_risks
from pacsim.learners.limits import Limit, mean_losses
from pacsim.learners.merged import Summing
from pacsim.learners.outcome import Learn, Outcome
from pacsim.learners.rates import Rates
from pacsim.learners.search import TIE_RULES, Score, ScoreSearch, SurvivorSearch, loss_search, tie_order
from pacsim.learners.transforms import LossTransform, for_averages, for_totals
from pacsim.learners.window import Window
from pacsim.problems.losses import BinaryLosses, Losses
from pacsim.problems.noisy import risks_as_labelled
from pacsim.problems.setting import Setting
from pacsim.spec.named import Catalogue, choice
from pacsim.theory.guarantees import Guarantee, for_erm

# Scores this close in the limit may tie: relative to the score, and to the largest loss.
_CLOSE = 1e-9
_ROUNDING = 1e-13

Chooser = Callable[[Samples], Ints]  # the picks, [trial, size], for sizes of at least 1
Predict = Callable[[Samples], Losses]  # from samples of one size, to each one's predictor's loss on every point
Reads = Literal["groups", "levels"] | None  # what a rule needs of a problem, besides the losses


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(ABC):
    """A learner in one setting. What kind it is decides which routes can measure it."""

    guarantee: Guarantee | None = None  # a bound on failure, only if it holds in this setting
    limit: Limit | None = mean_losses  # what its score tends to as m grows, or anything in the same order
    reads: Reads = None
    ties: str = "random"
    eta: float | None = None  # if it draws h in proportion to exp(−η × its total loss); infinite for random ties

    @abstractmethod
    def prepare(self, setting: Setting, with_sample_risks: bool = False) -> Learn: ...

    @property
    def minimises_loss(self) -> bool:
        """Whether it is ERM, under any tie rule."""
        return False

    @property
    def is_erm(self) -> bool:
        """With one of the usual tie rules."""
        return False

    @property
    def sums_losses(self) -> bool:
        """Whether it is ERM with one of the usual tie rules, perhaps on a changed loss. It then has `rates`."""
        return False

    @property
    def is_users_code(self) -> bool:
        return False

    @property
    def fitting(self) -> FittingRule | None:
        """Itself, if it is of that kind. Asking so spares an import of this module, which loads Numba."""
        return self if isinstance(self, FittingRule) else None

    def rates(self, setting: Setting) -> Rates:
        raise NotImplementedError

    def final_picks(self, setting: Setting) -> Ints:
        """The hypotheses among which it picks once m is large enough. All of them, if that is not known."""
        if self.limit is None:
            return np.arange(setting.problem.n_hypotheses)
        scores = self.limit(setting)
        largest_loss = max(map(abs, setting.problem.hypotheses.span))
        return np.flatnonzero(scores <= scores.min() + _CLOSE * abs(scores.min()) + _ROUNDING * largest_loss)


@dataclass(frozen=True, eq=False, kw_only=True)
class PickingRule(Rule):
    """It picks a member of the class, by summing or by scoring."""

    cost: float = 1  # roughly, against a running sum; it only sets the size of a chunk

    @property
    @abstractmethod
    def counts_mistakes(self) -> bool:
        """Whether on 0/1 losses it seldom needs floats."""

    @abstractmethod
    def _chooser(self, setting: Setting, order: Ints) -> Chooser: ...

    def order_of(self, setting: Setting) -> Ints:
        """Under random ties any order will do, and the search is fastest if the likely picks come first."""
        if self.ties == "random" and self.limit:
            return np.argsort(self.limit(setting), kind="stable")
        return tie_order(setting, self.ties)

    def prepare(self, setting: Setting, with_sample_risks: bool = False) -> Learn:
        picks = self.picker(setting)
        losses = setting.problem.losses
        excess = setting.table.risks.excess
        bands = setting.table.excess_bands
        noisy_risks = risks_as_labelled(setting) if with_sample_risks and setting.noise.is_present else None

        def learn(samples: Samples) -> Outcome:
            picked = picks(samples)

            def point_losses(trials: Ints, j: int) -> Floats:
                return losses.dense(picked[trials, j]).T

            on_sample = partial(sample_risks, losses, samples, picked)
            return Outcome(picked, excess, bands, on_sample, noisy_risks, point_losses)

        return learn

    def picker(self, setting: Setting) -> Chooser:
        """Also for a size of 0, at which all hypotheses tie."""
        order = self.order_of(setting)
        choose = self._chooser(setting, order)

        def picks(samples: Samples) -> Ints:
            if samples.sizes[0] > 0:
                return choose(samples)
            first = blind_picks(order, self.ties, samples)
            if len(samples.sizes) == 1:
                return first
            return np.hstack([first, choose(Samples(samples.keys, samples.draws, samples.sizes[1:]))])

        return picks


@dataclass(frozen=True, eq=False, kw_only=True)
class SummingRule(PickingRule):
    """It picks the least total loss. With none of these fields, it is ERM."""

    weights: Floats | None = None  # by draw: 2 × point, plus 1 if its label was flipped
    transform: LossTransform | None = None  # a change to each loss
    order: Callable[[], Ints] | None = None  # for a tie rule of its own, which `ties` names
    _rates: dict[Setting, Rates] = field(default_factory=dict, init=False)

    @property
    def minimises_loss(self) -> bool:
        return self.weights is None and self.transform is None

    @property
    def is_erm(self) -> bool:
        return self.minimises_loss and self.order is None

    @property
    def sums_losses(self) -> bool:
        return self.order is None

    @property
    def counts_mistakes(self) -> bool:
        return self.minimises_loss

    def rates(self, setting: Setting) -> Rates:
        if setting not in self._rates:
            self._rates[setting] = Rates(Summing(setting, self.ties, self._transform(setting)))
        return self._rates[setting]

    def _transform(self, setting: Setting) -> LossTransform:
        return self.transform or for_totals(setting)._replace(weights=self.weights)

    def order_of(self, setting: Setting) -> Ints:
        return self.order() if self.order else super().order_of(setting)

    def _chooser(self, setting: Setting, order: Ints) -> Chooser:
        if not self.minimises_loss:
            return _picks_of(ScoreSearch(setting, order, self.ties, Window.sums, Window.sums, self._transform(setting)))
        if setting.is_realizable:
            return _picks_of(SurvivorSearch(setting, order, self.ties))
        return _picks_of(loss_search(setting, order, self.ties))


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoringRule(PickingRule):
    """It picks the least score. Give it a `score`, a `search` of its own, or both."""

    score: Score | None = None
    search: Callable[[Chooser], Chooser] | None = None  # it is given the usual one, to fall back on
    floor: Score | None = None  # see `ScoreSearch`. A score that only rises with each loss is its own floor
    transform: Callable[[Setting], LossTransform] = for_averages  # how the score sees real losses

    @property
    def counts_mistakes(self) -> bool:
        return self.search is not None

    def _chooser(self, setting: Setting, order: Ints) -> Chooser:
        if self.score is None:
            usual = _picks_of(loss_search(setting, order, self.ties))
        else:
            usual = _picks_of(ScoreSearch(setting, order, self.ties, self.score, self.floor, self.transform(setting)))
        return self.search(usual) if self.search else usual


@dataclass(frozen=True, eq=False, kw_only=True)
class FittingRule(Rule):
    """It fits a predictor anew at each size, and that need not be a member of the class."""

    make: Callable[[bool], Learn]  # given whether its sample risks will be asked for
    predictor: Callable[[], Predict]  # it does the set-up, which waits until the learner is run
    nanoseconds: Callable[[int], float]  # roughly, for a trial at one size
    largest_loss: float = math.inf
    code: Any = None  # the user's own, which holds the GIL
    count_calls: Callable[[int], int] | None = None  # of Python functions, for one trial of that code at a size
    limit: Limit | None = None

    @property
    def is_users_code(self) -> bool:
        return self.code is not None

    def prepare(self, setting: Setting, with_sample_risks: bool = False) -> Learn:
        return self.make(with_sample_risks)


def _picks_of(search: Callable[[Samples], Leaders]) -> Chooser:
    return lambda samples: search(samples).pick


def blind_picks(order: Ints, ties: str, samples: Samples) -> Ints:
    """[trial, 1]: the pick where all hypotheses tie."""
    candidates = order if ties == "random" else order[:1]
    return candidates[(samples.units(TIE_BREAKS, 1) * len(candidates)).astype(int)].astype(np.int32)


def as_kernel_tables(losses: Losses) -> tuple[Words, Floats]:
    """Error sets and real losses, of which one is empty."""
    if isinstance(losses, BinaryLosses):
        return losses.table, np.empty((0, 0))
    return np.empty((0, 0), np.uint64), losses.table


def sample_risks(losses: Losses, samples: Samples, picks: Ints) -> Floats:
    risks = np.empty(picks.shape)
    fill_sample_risks(*as_kernel_tables(losses), samples.draws, samples.sizes, picks, risks)
    return risks


LEARNERS: Catalogue[Rule] = Catalogue("learner")
TIES = choice(*TIE_RULES)


@LEARNERS.add("erm", ties=TIES)
def erm(setting: Setting, ties: str) -> Rule:
    """The least mean loss."""
    return SummingRule(ties=ties, guarantee=for_erm(setting), eta=math.inf if ties == "random" else None)
