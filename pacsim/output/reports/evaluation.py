"""What `choose` and `compare` both say of the evaluation that they look at."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypedDict

from pacsim.messages import counted
from pacsim.output.reports.report import Quote, Report, listed
from pacsim.output.text import percent

_FEW_UNITS = 30
_NAMED_FILES = 4
_NAMED_WINNERS = 5
_NAMED_WINS = 3  # of one model


class TaskResult(TypedDict):
    task: str
    n_examples: int
    best: list[str]  # the models of least risk on it
    score: float  # their result there


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    """The table's rows are a sample, and *true* refers to the population behind them."""

    problem: str
    measure: str  # accuracy, error rate, score or loss
    tasks: list[str]  # these three are empty where the source does not say
    metrics: list[str]
    files: list[str]
    average: Literal["examples", "tasks"]
    by_task: list[TaskResult]  # empty without several tasks
    n_examples: int  # rows, which are splits if there is a `test_share`
    n_clusters: int | None
    test_share: float | None
    range: list[float | None]  # the least and the greatest possible result, where known or assumed
    assumed: list[str]  # which of `test_share` and `range` the answer rests on, though they were not given
    eps: float
    confidence: float

    @property
    def has_plain_rows(self) -> bool:
        """Whether they are independent examples that count equally, as a race needs."""
        return self.test_share is None and self.n_clusters is None and self.average == "examples"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The findings come first."""
        values = super().to_dict()
        return {key: values[key] for key in sorted(values, key=Evaluation.__annotations__.__contains__)}


def row_word(evaluation: Evaluation) -> str:
    return "example" if evaluation.test_share is None else "split"


def rows_text(evaluation: Evaluation) -> str:
    rows = counted(evaluation.n_examples, row_word(evaluation))
    if evaluation.n_clusters:
        rows += f" in {counted(evaluation.n_clusters, 'cluster')}"
    if evaluation.average == "tasks":
        rows += f", averaged over {len(evaluation.by_task):,} tasks"
    return rows


def where_to_collect(evaluation: Evaluation) -> str:
    """The words that follow "more examples"."""
    where = " in new clusters" if evaluation.n_clusters else ""
    has_several_to_a_task = (evaluation.n_clusters or evaluation.n_examples) > len(evaluation.by_task)
    return where + (" (each task in proportion)" if evaluation.average == "tasks" and has_several_to_a_task else "")


def task_winners(evaluation: Evaluation, quote: Quote) -> Iterator[str]:
    wins = defaultdict(list)
    for result in evaluation.by_task:
        wins[listed(result["best"], quote, _NAMED_WINS)].append(result["task"])
    winners = sorted(wins, key=lambda names: -len(wins[names]))
    parts = [f"{names} on {listed(wins[names], quote, _NAMED_WINS)}" for names in winners[:_NAMED_WINNERS]]
    if n_others := sum(len(wins[names]) for names in winners[_NAMED_WINNERS:]):
        parts.append(f"others on {counted(n_others, 'more task')}")
    if parts:
        yield f"Ahead by task, perhaps by luck: {'; '.join(parts)}."


def caveats(evaluation: Evaluation, statements: str) -> Iterator[str]:
    """What the findings rest on. `statements` names those that have a confidence."""
    confidence = f"{statements} are at {percent(evaluation.confidence)} confidence"
    if evaluation.test_share is None:
        unit = "cluster" if evaluation.n_clusters else "example"
        yield f"{confidence}, if each {unit} is an independent draw."
        if (evaluation.n_clusters or evaluation.n_examples) < _FEW_UNITS:
            yield f"With so few {unit}s, all this is wide and rough."
    else:
        yield f"{confidence}, and allow for the overlap of the splits."
        if "test_share" in evaluation.assumed:
            share = Fraction(evaluation.test_share).limit_denominator()
            yield f"It is assumed that each split tests on {share} of the data. If not, give --test-share."
        else:
            yield f"Each split tests on {100 * evaluation.test_share:.3g}% of the data."
    if evaluation.average == "tasks":
        yield "Each task counts equally. The answer is about these tasks, and not about others like them."
    elif len({result["n_examples"] for result in evaluation.by_task}) > 1:
        yield "Each example counts equally, so larger tasks count for more. With --average tasks they would not."
    if "range" in evaluation.assumed:
        sides = zip(("below", "above"), evaluation.range)
        ends = " or ".join(f"{side} {end:,.12g}" for side, end in sides if end is not None)
        yield f"It is assumed that no result can be {ends}, since none here is. If one can, give --range."


def subject(evaluation: Evaluation, quote: Quote) -> str:
    parts = []
    if evaluation.tasks:
        parts.append(f"{_plural('Task', evaluation.tasks)}: {listed(evaluation.tasks, quote)}.")
    if evaluation.metrics:
        parts.append(f"{_plural('Metric', evaluation.metrics)}: {listed(evaluation.metrics, quote)}.")
    else:
        parts.append(f"Metric: {evaluation.measure}.")
    if evaluation.files:
        parts.append(f"{_plural('File', evaluation.files)}: {listed(evaluation.files, quote, _NAMED_FILES)}.")
    return " ".join(parts)


def _plural(word: str, names: list[str]) -> str:
    return f"{word}s" if len(names) > 1 else word
