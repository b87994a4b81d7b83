"""What `compare` returns: a verdict on each candidate, with its sentences and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypedDict

import pandas as pd

from pacsim.messages import counted
from pacsim.output.reports.evaluation import Evaluation, caveats, rows_text, subject, task_winners, where_to_collect
from pacsim.output.reports.report import Content, Quote, listed
from pacsim.output.reports.terms import Terms
from pacsim.output.text import Column
from pacsim.status import FAILED_CHECK, SUCCESS, UNDECIDED

Verdict = Literal["pass", "fail", "undecided"]

N_BROKEN_NAMED = 10
EXIT_STATUSES = {"pass": SUCCESS, "fail": FAILED_CHECK, "undecided": UNDECIDED}


class Candidate(TypedDict):
    name: str
    score: float
    difference: float  # positive where it is better than the baseline
    low: float
    high: float
    p_value: float  # two-sided, for this candidate alone
    broken: int
    fixed: int
    verdict: Verdict
    m_plan: int | None  # examples in all with which a level candidate passes four times in five; None for splits
    m_settle: int | None  # the same for any verdict, if the true difference is the one that was seen
    first_broken: list[str]  # examples
    by_task: dict[str, float]  # its difference on each


@dataclass(frozen=True, repr=False)
class Comparison(Evaluation):
    verdict: Verdict
    baseline: str
    baseline_score: float
    candidates: list[Candidate]

    def content(self, quote: Quote, is_brief: bool) -> Content:
        terms = self.terms()
        baseline = f"{quote(self.baseline)} ({terms.measure} {terms.score(self.baseline_score)})"
        findings = [f"Against {baseline}, on {rows_text(self)}:"]
        findings += [_line(candidate, terms, quote) for candidate in self.candidates]
        findings.append(f"Verdict: {self.verdict}. {self._reason(terms, quote)}")
        notes = [*self._next_steps(quote), *task_winners(self, quote), *caveats(self, "Together, the intervals")]
        notes += self._unseen_losses()
        if is_brief:
            return Content(findings, notes=notes)
        for candidate in self.candidates:
            if first := candidate["first_broken"]:
                more = f", of {candidate['broken']:,}" if candidate["broken"] > len(first) else ""
                findings.append(f"Broken by {quote(candidate['name'])}: {listed(first, quote, len(first))}{more}.")
        tables = [self._task_table(terms, quote)] if self.by_task else []
        return Content(findings, tables, notes, subject(self, quote))

    def whole_table(self) -> list[Column]:
        terms = self.terms()
        rows = self.candidates
        return [
            ("candidate", [row["name"] for row in rows]),
            (terms.titled("difference"), [terms.number(row["difference"], sign="+") for row in rows]),
            ("interval", [terms.limits(row["low"], row["high"], "+") for row in rows]),
            ("broken", [f"{row['broken']:,}" for row in rows]),
            ("fixed", [f"{row['fixed']:,}" for row in rows]),
            ("verdict", [row["verdict"] for row in rows]),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.candidates).drop(columns=["first_broken", "by_task"])

    @property
    def exit_status(self) -> int:
        return EXIT_STATUSES[self.verdict]

    def terms(self) -> Terms:
        return Terms(self.measure, self.eps, self._rounding_misleads)

    def _rounding_misleads(self, terms: Terms) -> bool:
        """Whether the rounded limits would give some candidate another verdict."""
        for candidate in self.candidates:
            if candidate["verdict"] == "pass" and terms.steps(candidate["low"], -1) <= terms.steps(-self.eps, -1):
                return True
            if candidate["verdict"] == "fail" and terms.steps(candidate["high"], 1) >= 0:
                return True
        return False

    def _laid_out(self, finding: str) -> str:
        return finding  # a candidate keeps to one line, however long its name

    def _with_verdict(self, verdict: Verdict) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate["verdict"] == verdict]

    def _reason(self, terms: Terms, quote: Quote) -> str:
        names = [candidate["name"] for candidate in self._with_verdict(self.verdict)]
        who = f"{listed(names, quote)} {'is' if len(names) == 1 else 'are'}"
        tolerance = terms.tolerance(self.eps)
        if self.verdict == "pass":
            rests_on = "" if None not in self.range or self.test_share else ", unless rare results are far worse"
            return f"{who} known not to be {tolerance} or more behind the baseline{rests_on}."
        if self.verdict == "fail":
            return f"{who} known to be worse than the baseline, and could be {tolerance} or more behind."
        return f"{who} not known to be worse than the baseline, but could be {tolerance} or more behind."

    def _unseen_losses(self) -> Iterator[str]:
        """What a pass cannot allow for."""
        if not self._with_verdict("pass") or self.test_share is not None:
            return
        if None in self.range:
            yield "To allow for results too rare to show here, give the least and the greatest possible one: --range."
        if self.n_clusters:
            yield "A pass assumes that no cluster is far larger than those here."

    def _next_steps(self, quote: Quote) -> Iterator[str]:
        if self.verdict != "undecided":
            return
        if self.test_share is not None:
            yield "Next: compare them on new examples, with a row to each. More splits would only use the same data."
            return
        hardest = max(self._with_verdict("undecided"), key=lambda candidate: candidate["m_settle"] or 0)
        more = f"more examples{where_to_collect(self)}"
        if hardest["m_settle"] is None:
            yield f"Next: collect {more}, or allow a larger --eps."
        else:
            yield (
                f"Next: collect {more}. If the true difference of {quote(hardest['name'])} is the one seen here, "
                f"{counted(hardest['m_settle'], 'example')} in all settle it about four times in five."
            )
        if (m_plan := hardest["m_plan"]) and m_plan > self.n_examples and m_plan != hardest["m_settle"]:
            yield f"If it is level with the baseline, {m_plan:,} in all let it pass about as often."
        if self.has_plain_rows:
            yield (
                "Each look is another chance of a wrong verdict. To look as results come in, and stop as soon as it is "
                "settled, use `pacsim race --against population` with the same --baseline on new examples."
            )

    def _task_table(self, terms: Terms, quote: Quote) -> list[Column]:
        columns: list[Column] = [
            ("task", [quote(result["task"]) for result in self.by_task]),
            ("examples", [f"{result['n_examples']:,}" for result in self.by_task]),
        ]
        for candidate in self.candidates:
            differences = [terms.number(difference, sign="+") for difference in candidate["by_task"].values()]
            columns.append((terms.titled(quote(candidate["name"])), differences))
        return columns


def _line(candidate: Candidate, terms: Terms, quote: Quote) -> str:
    difference = terms.gap(candidate["difference"], sign="+")
    limits = terms.limits(candidate["low"], candidate["high"], "+")
    changes = f"{candidate['broken']:,} broken, {candidate['fixed']:,} fixed"
    return f"{quote(candidate['name'])}: {difference} ({limits}), {changes}: {candidate['verdict']}"
