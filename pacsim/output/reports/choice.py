"""What `choose` returns: its findings, with their sentences and tables."""

import pandas as pd

from pacsim.messages import counted
from pacsim.output.reports.choice_sentences import findings, racing_advice, terms_of
from pacsim.output.reports.chosen import Chosen, Model
from pacsim.output.reports.evaluation import caveats, subject
from pacsim.output.reports.report import Content, Quote, listed
from pacsim.output.text import Column

GAP_TITLE = "behind the best other"

_SHOWN = 20  # models in a table, unless more are tied
_BEYOND = 3  # after the last tied one
_MOST_SHOWN = 50
_NAMED_WINNERS = 3


class Choice(Chosen):
    def content(self, quote: Quote, is_brief: bool) -> Content:
        models = self.shown_models()
        tables = [self._table(models, quote)]
        if self.by_task and not is_brief:
            tables.append(self._task_table(quote))
        n_left = len(self.models) - len(models)
        notes = [f"{counted(n_left, 'more model')} left out; a CSV lists them all."] if n_left else []
        notes += caveats(self, "Ties, ranges and plans" if self.test_share is None else "Ties and ranges")
        notes += racing_advice(self)
        return Content(list(findings(self, quote)), tables, notes, subject(self, quote))

    def whole_table(self) -> list[Column]:
        return self._table(self.models, str)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.models)
        return frame.assign(tied=frame["name"].isin(self.tied))

    def shown_models(self) -> list[Model]:
        """The leading ones, with all that are tied if they fit."""
        tied = set(self.tied)
        last = max(i for i, model in enumerate(self.models) if model["name"] in tied)
        return self.models[: min(max(_SHOWN, last + 1 + _BEYOND), _MOST_SHOWN)]

    def _table(self, models: list[Model], quote: Quote) -> list[Column]:
        terms = terms_of(self)
        tied = set(self.tied)
        columns: list[Column] = [
            ("model", [quote(model["name"]) for model in models]),
            (terms.measure, [terms.result(model["risk"]) for model in models]),
            (terms.titled(GAP_TITLE), [terms.limits(model["gap_low"], model["gap_high"]) for model in models]),
            ("tied", ["yes" if model["name"] in tied else "" for model in models]),
            ("wins on redraws", [f"{model['chance_picked']:.0%}" for model in models]),
        ]
        return columns if len(self.models) > 1 else columns[:2]

    def _task_table(self, quote: Quote) -> list[Column]:
        terms = terms_of(self)
        return [
            ("task", [quote(result["task"]) for result in self.by_task]),
            ("examples", [f"{result['n_examples']:,}" for result in self.by_task]),
            ("ahead", [listed(result["best"], quote, _NAMED_WINNERS) for result in self.by_task]),
            (terms.measure, [terms.score(result["score"]) for result in self.by_task]),
        ]
