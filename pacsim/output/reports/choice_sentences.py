"""A choice in sentences. The verdict and the next step both follow from `Chosen.verdict`, so they cannot disagree."""

from collections.abc import Iterator
from functools import partial

from pacsim.messages import counted
from pacsim.output.reports.chosen import Chosen
from pacsim.output.reports.evaluation import row_word, rows_text, task_winners, where_to_collect
from pacsim.output.reports.report import Quote, listed
from pacsim.output.reports.terms import Terms
from pacsim.output.text import percent


def terms_of(choice: Chosen) -> Terms:
    finest = min(choice.eps, choice.risk_high - choice.risk_low or choice.eps)
    return Terms(choice.measure, finest, partial(_rounding_misleads, choice))


def _rounding_misleads(choice: Chosen, terms: Terms) -> bool:
    """Whether a rounded limit would lie on the other side of ε than the verdict says, or outside the scale."""
    is_within = terms.steps(choice.excess_high, 1) <= terms.steps(choice.eps, -1)
    if is_within != (choice.verdict == "settled"):
        return True
    low, high = sorted(map(terms.measured, (choice.risk_low, choice.risk_high)))
    least, greatest = choice.range
    if least is not None and terms.steps(low, -1) < terms.steps(least, 1):
        return True
    return greatest is not None and terms.steps(high, 1) > terms.steps(greatest, -1)


def findings(choice: Chosen, quote: Quote) -> Iterator[str]:
    terms = terms_of(choice)
    best = quote(choice.best)
    score = f"Its {terms.measure} is {terms.result(choice.risk)} on these {rows_text(choice)}"
    limits = f"between {terms.results(choice.risk_low, choice.risk_high)}"
    if len(choice.models) == 1:
        yield f"{best} is the only model. {score}."
        yield f"On new examples, expect {limits}."
        return
    yield f"Take {best}{'' if choice.verdict == 'settled' else ' for now'}. {score}, {_standing(choice)}."
    if others := [name for name in choice.tied if name != choice.best]:
        yield f"Tied with it: {listed(others, quote)}. These {row_word(choice)}s cannot tell which is best."
    else:
        yield "No other model is tied with it."
    corrected = terms.result(choice.risk_corrected)
    yield f"With the luck of winning taken out, expect {corrected}. The truth lies {limits}."
    yield from task_winners(choice, quote)
    yield f"Verdict: {choice.verdict}. {_reason(choice, terms)}"
    yield f"Next: {_next_step(choice, terms)}"


def _standing(choice: Chosen) -> str:
    n_level = sum(model["risk"] == choice.risk for model in choice.models) - 1
    return f"the best of {len(choice.models):,} models" + (f", and level with {n_level:,} of them" if n_level else "")


def _reason(choice: Chosen, terms: Terms) -> str:
    within = f"within {terms.tolerance(choice.eps)}"
    behind = f"{terms.gap(choice.excess_high, 1)} behind"
    if choice.verdict == "undecided":
        return f"It is not yet known to be {within} of the best: it could be {behind}."
    if len(choice.tied) == 1:
        return f"It is known to be the best, and so {within} of it."
    return f"It is known to be {within} of the best: it is at most {behind}."


def _next_step(choice: Chosen, terms: Terms) -> str:
    if choice.verdict == "settled":
        return "use it. No more examples are needed."
    if choice.test_share is not None:
        return (
            "score the tied models on new examples, and run this on those results, with a row to an example. "
            "More splits would only use the same data again."
        )
    where = where_to_collect(choice)
    if choice.m_plan is None:
        return f"collect more examples{where}, and run this again. The table is too small to say how many."
    return (
        f"plan for {counted(choice.m_plan - choice.n_examples, 'more example')}{where}, {choice.m_plan:,} in all, and "
        f"run this again. With that many, a pick is within {terms.tolerance(choice.eps)} of the best "
        f"{percent(1 - choice.delta)} of the time."
    )


def racing_advice(choice: Chosen) -> Iterator[str]:
    if choice.verdict == "undecided" and choice.has_plain_rows:
        yield (
            "Each look is another chance of a wrong verdict. To look as results come in, and to stop paying for models "
            "that are plainly behind, use `pacsim race --against population` on new examples."
        )
