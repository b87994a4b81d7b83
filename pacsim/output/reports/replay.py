"""What `race --replay` returns: what races on a complete table cost, and how often they were wrong."""

import math
from dataclasses import dataclass
from typing import TypedDict

import pandas as pd

from pacsim.messages import counted
from pacsim.output.reports.report import Content, Quote, Report
from pacsim.output.reports.terms import Terms
from pacsim.output.text import Column, percent

CONFIDENCE = 0.95

_SHOWN = 20  # models in a table


class Replayed(TypedDict):
    name: str
    score: float  # on the whole table
    examples: float  # how far it was taken, on average
    chance_picked: float  # in a gate, the share of races in which it passed


@dataclass(frozen=True, repr=False)
class Replay(Report):
    wrong: float  # the share of races with a wrong pick, or a wrong verdict on any candidate
    wrong_high: float  # the upper end of its interval
    evaluations: float  # these three are means over the races
    examples: float  # how far the leader was taken
    rounds: float
    share: float  # evaluations, over the table's cells
    undecided: float  # the share of races that were cut off
    models: list[Replayed]  # best first
    trials: int
    problem: str
    measure: str
    n_examples: int
    baseline: str | None
    against: str
    eps: float
    delta: float

    def content(self, quote: Quote, is_brief: bool) -> Content:
        tolerance = Terms(self.measure, self.eps).tolerance(self.eps)
        goal = f"a model within {tolerance} of the best"
        if self.baseline is not None:
            goal = f"a verdict against {quote(self.baseline)}, with {tolerance} allowed"
        n_cells = len(self.models) * self.n_examples
        findings = [
            f"A race for {goal} takes {self.evaluations:,.0f} evaluations on average, {self.share:.1%} of the table's "
            f"{n_cells:,}.",
            f"It goes through {self.examples:,.0f} examples, in {counted(round(self.rounds), 'round')}.",
            f"It was wrong in {round(self.wrong * self.trials):,} of {counted(self.trials, 'race')}. The chance is at "
            f"most {math.ceil(1e4 * self.wrong_high) / 100:g}% at {percent(CONFIDENCE)} confidence, and is proved to "
            f"be at most {percent(self.delta)}.",
        ]
        if self.undecided:
            findings.append(f"{self.undecided:.1%} of the races were cut off undecided, so the true cost is higher.")
        notes = ["Each race went through the table's rows in another order."]
        if self.against == "population":
            notes = ["Rows were drawn with replacement, so a race can take more examples than the table has."]
        if len(self.models) > _SHOWN:
            notes.insert(0, f"{counted(len(self.models) - _SHOWN, 'more model')} left out; a CSV lists them all.")
        return Content(findings, [self._table(self.models[:_SHOWN], quote)], notes)

    def whole_table(self) -> list[Column]:
        return self._table(self.models, str)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.models)

    def _table(self, models: list[Replayed], quote: Quote) -> list[Column]:
        terms = Terms(self.measure, self.eps)
        shares = ["" if model["name"] == self.baseline else f"{model['chance_picked']:.0%}" for model in models]
        return [
            ("model", [quote(model["name"]) for model in models]),
            (self.measure, [terms.score(model["score"]) for model in models]),
            ("examples taken", [f"{model['examples']:,.0f}" for model in models]),
            ("picked" if self.baseline is None else "passed", shares),
        ]
