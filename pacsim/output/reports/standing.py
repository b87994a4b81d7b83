"""What `race` returns: how a race stands, and what it asks for next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypedDict

import pandas as pd

from pacsim.messages import counted
from pacsim.output.reports.comparison import EXIT_STATUSES, Verdict
from pacsim.output.reports.report import Content, Quote, Report, listed
from pacsim.output.reports.terms import Terms
from pacsim.output.text import Column, percent
from pacsim.status import UNDECIDED

_SHOWN = 20  # models in a table
_GROUPS = {
    "running": "Still running",
    "resting": "Resting while it leads",
    "out": "Out",
    "pass": "Passed",
    "fail": "Failed",
}


class Entrant(TypedDict):
    name: str
    state: str  # leading, running, resting or out; in a gate, baseline, running, pass or fail
    n_examples: int  # those that it has been through
    score: float | None  # its mean result on them


@dataclass(frozen=True, repr=False)
class Standing(Report):
    status: Literal["settled", "undecided"]
    verdict: Verdict | None  # of a gate
    best: str | None  # the leader; None in a gate
    n_evaluations: int  # results that the race has asked for and got
    n_rounds: int
    fingerprint: str  # of the models, the examples and the seed
    models: list[Entrant]
    next: list[tuple[str, str]]  # models and examples
    measure: str
    n_examples: int
    baseline: str | None
    against: str
    eps: float
    delta: float

    def content(self, quote: Quote, is_brief: bool) -> Content:
        findings = [self._headline(quote), *self._groups(quote), self._spending(), *self._next_step()]
        notes = [
            f"Race {self.fingerprint}. Other models, examples or seed make another race, with another fingerprint. "
            "Fix them, and the other options, before you see any result."
        ]
        if not self.n_rounds:
            return Content(findings, notes=notes)
        notes.insert(0, "Means are over different examples, and a race stops when they look good. Do not report them.")
        if len(self.models) > _SHOWN:
            notes.insert(0, f"{counted(len(self.models) - _SHOWN, 'more model')} left out; --json lists them all.")
        return Content(findings, [self._table(self.models[:_SHOWN], quote)], notes)

    def whole_table(self) -> list[Column]:
        return self._table(self.models, str)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.next, columns=["model", "example"], dtype=object)

    @property
    def exit_status(self) -> int:
        return UNDECIDED if self.status == "undecided" else EXIT_STATUSES[self.verdict or "pass"]

    def _headline(self, quote: Quote) -> str:
        tolerance = Terms(self.measure, self.eps).tolerance(self.eps)
        where = f"on these {self.n_examples:,} examples" if self.against == "benchmark" else "in the population"
        risk = f"A race is wrong at most {percent(self.delta)} of the time."
        if self.baseline is None:
            if self.status == "settled":
                return f"Settled: take {quote(self.best or '')}. It is within {tolerance} of the best {where}. {risk}"
            return (
                f"Undecided: {quote(self.best or '')} leads." if self.n_rounds else "Undecided: no round is done yet."
            )
        baseline = quote(self.baseline)
        if self.verdict == "pass":
            return f"Verdict: pass. No candidate is {tolerance} or more behind {baseline} {where}. {risk}"
        if self.verdict == "fail":
            return f"Verdict: fail. A candidate is worse than {baseline} {where}. {risk}"
        return f"Verdict: undecided, against {baseline}."

    def _groups(self, quote: Quote) -> Iterator[str]:
        for state, words in _GROUPS.items():
            names = [model["name"] for model in self.models if model["state"] == state]
            if names and self.n_rounds:
                is_left = state == "running" and not self.next
                yield f"{'Not decided' if is_left else words}: {listed(names, quote)}."

    def _spending(self) -> str:
        n_cells = len(self.models) * self.n_examples
        return (
            f"Spent: {counted(self.n_evaluations, 'evaluation')} of {n_cells:,} ({self.n_evaluations / n_cells:.1%}), "
            f"in {counted(self.n_rounds, 'round')}."
        )

    def _next_step(self) -> Iterator[str]:
        if self.next:
            yield f"Next: evaluate {counted(len(self.next), 'pair')}, add the results to the others, and ask again."
        elif self.status == "undecided":
            yield "Next: the examples have run out. It takes a new race on new examples, and more of them."

    def _table(self, models: list[Entrant], quote: Quote) -> list[Column]:
        terms = Terms(self.measure, self.eps)
        return [
            ("model", [quote(model["name"]) for model in models]),
            ("state", [model["state"] for model in models]),
            ("examples", [f"{model['n_examples']:,}" for model in models]),
            (
                f"mean {self.measure}",
                ["" if model["score"] is None else terms.score(model["score"]) for model in models],
            ),
        ]
