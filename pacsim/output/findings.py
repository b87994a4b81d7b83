"""What a result comes to, in sentences: its finding, and any bound that it contradicts."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pacsim.messages import counted, log
from pacsim.output.schema import (
    QUANTILE,
    SETTING,
    UP_TO_CHECKED,
    VIOLATED,
    checked,
    has_violation,
    is_of_certificates,
    is_sample_size,
    is_worst_case,
)
from pacsim.output.text import PLAIN_ERM, from_log10, limit_texts, percent, setting_text, short_learner
from pacsim.quantities.catalogue import QUANTITIES, TRUTHS

_USUAL_BOUNDS = ("union", "hoeffding")
_NARROW = math.log10(4)  # an interval's upper limit over its lower
_WIDE = 0.2  # the length of a sample size's interval, over its upper limit


def phrase(row: Any) -> str:
    learner = "ERM" if row.learner == PLAIN_ERM else short_learner(row.learner)
    return TRUTHS[row.quantity].phrase.format(learner)


def main_bound(bounds: pd.DataFrame) -> str | None:
    """The upper bound that a truth is compared with: a user's own, or else the textbook's."""
    upper = bounds["quantity"][bounds["side"] == "above"].unique().tolist()
    return min(upper, key=bound_preference, default=None)


def bound_preference(name: str) -> int:
    """The least is preferred."""
    if name not in QUANTITIES:
        return 0
    return 1 if name in _USUAL_BOUNDS else 2


def _amount(row: Any) -> str:
    return f"{row.value:.3g}" if row.value < 0 else from_log10(row.log10_value)


def run_finding(rows: pd.DataFrame, truth: str) -> str:
    """For one table: at the largest size that was measured well."""
    truths = rows[rows["side"] == ""]
    bound = main_bound(rows[rows["bound_on"] == truth])
    if truths.empty:
        last = list(rows[rows["quantity"] == (bound or rows["quantity"].iloc[0])].itertuples())[-1]
        return f"At m = {last.m:,.0f}, the bound {last.quantity} is {_amount(last)}."
    of_truth = truths[truths["quantity"] == truth] if truth in set(truths["quantity"]) else truths
    is_sharp = of_truth["log10_ci_high"] - of_truth["log10_ci_low"] < _NARROW
    is_sharp |= (of_truth["quantity"] == QUANTILE) & (of_truth["ci_high"] == 0)
    row = max(
        (of_truth[is_sharp] if is_sharp.any() else of_truth).itertuples(), key=lambda r: (r.m, r.method == "exact")
    )
    start = f"At m = {row.m:,.0f}, {phrase(row)} is"
    if is_worst_case(row) and row.ci_low <= 0:
        return f"At m = {row.m:,.0f}, the search found no case in which {phrase(row)} is shown to be above 0."
    if is_worst_case(row):
        return f"{start} at least {limit_texts(row)[0]} in the worst case. In the hardest one found, {row.witness}."
    if row.method != "exact" and not is_sharp.any():
        low, high = limit_texts(row)
        return f"{start} between {low} and {high}, with {percent(row.confidence)} confidence."
    ratios = rows["log10_value"][(rows["quantity"] == bound) & (rows["m"] == row.m)] - row.log10_value
    sentence = f"{start} {'' if row.method == 'exact' else 'about '}{_amount(row)}"
    if len(ratios) and math.isfinite(ratios.iloc[0]):
        sentence += f", and the bound {bound} is {from_log10(ratios.iloc[0])} times that"
    return f"{sentence}."


def size_finding(rows: pd.DataFrame) -> str:
    """For one setting, ε and δ."""
    rows, delta = rows[rows["m"].notna()], rows["delta"].iloc[0]
    truths = list(rows[rows["side"] == ""].itertuples())
    if not truths:
        if (bound := main_bound(rows)) is None:
            return f"No sample size was found that brings the chance down to {delta:g}."
        m = rows["m"][rows["quantity"] == bound].iloc[0]
        return f"The bound {bound} asks for {counted(int(m), 'example')}, to bring the chance down to {delta:g}."
    row = min(truths, key=lambda one: (one.learner != PLAIN_ERM, one.method != "exact"))
    sentence = f"It takes {_examples_needed(row)} to bring {phrase(row)} down to {delta:g}"
    if is_worst_case(row) and row.m == 0:
        return f"The search found no case in which {phrase(row)} is above {delta:g}."
    if is_worst_case(row):
        needed = counted(int(row.m_low), "example")
        sentence = f"In the worst case it takes at least {needed} to bring {phrase(row)} down to {delta:g}"
    elif row.holds_for == UP_TO_CHECKED:
        sentence += f" and keep it there as far as was checked, m = {row.m_checked:,.0f}"
    is_own = (rows["bound_on"] == row.quantity) & (rows["learner"] == row.learner)
    bounds = rows[is_own | (rows["bound_on"] == (row.covered_by or None))]
    if bound := main_bound(bounds):
        sentence += f", and the bound {bound} asks for {bounds['m'][bounds['quantity'] == bound].iloc[0]:,.0f}"
    return f"{sentence}. In the hardest case found, {row.witness}." if is_worst_case(row) else f"{sentence}."


def _examples_needed(row: Any) -> str:
    """Where the trials were too few to place it, m is only the upper limit."""
    if row.m_high - row.m_low > max(_WIDE * row.m_high, 1):
        return f"between {row.m_low:,.0f} and {row.m_high:,.0f} examples (more --trials would narrow that)"
    return f"{'' if row.m_low == row.m_high else 'about '}{counted(int(row.m), 'example')}"


def violations(frame: pd.DataFrame) -> Iterator[str]:
    """A sentence on each violated bound, about the cell where it is furthest off."""
    if not has_violation(frame):
        return
    rows = checked(frame)
    if is_of_certificates(rows):
        yield from _violated_certificates(rows[rows["verdict"] == VIOLATED])
        return
    bounds = rows[rows["verdict"] == VIOLATED]
    truths = rows[rows["side"] == ""]
    cell = [*SETTING, "eps", *rows.columns.intersection(["delta"] if is_sample_size(rows) else ["delta", "m"])]
    pairs = truths.merge(bounds, on=cell, suffixes=("", "_bound"))
    is_own = (pairs["quantity"] == pairs["bound_on_bound"]) & (pairs["learner"] == pairs["learner_bound"])
    is_above = pairs["side_bound"] == "above"
    if is_sample_size(rows):
        over = pairs["m_low"].fillna(math.inf) - pairs["m_bound"]
        under = pairs["m_bound"] - pairs["m_high"]
    else:
        level = pairs["log10_value_bound"]
        over = pairs["log10_ci_low"] - level
        under = level - pairs["log10_ci_high"].fillna(-math.inf)
    pairs = pairs.assign(gap=over.where(is_above, under).fillna(-math.inf))
    is_covered = is_above & (pairs["covered_by"] == pairs["bound_on_bound"])
    pairs = pairs[is_own | is_covered]
    for _, of_bound in pairs.groupby(["quantity_bound", "learner_bound", *SETTING], sort=False):
        row = of_bound.iloc[of_bound["gap"].to_numpy().argmax()]
        facts = _size_facts(row) if is_sample_size(rows) else _run_facts(row)
        doubt = "That is exact."
        if row.method != "exact":
            doubt = f"A run accuses a true bound with chance at most {1 - row.confidence:.3g}."
        if is_worst_case(row):
            facts += _counterexample(row)
        at_eps = "" if math.isnan(row.eps) else f", at ε = {row.eps:g}"
        yield f"The bound {row.quantity_bound} is violated on {setting_text(row)}{at_eps}: {facts}. {doubt}"


def _counterexample(row: Any) -> str:
    return f". In the counterexample, {row.witness}. --witness FILE saves it, as cell {row.cell:.0f}"


def _violated_certificates(rows: pd.DataFrame) -> Iterator[str]:
    for _, of_certificate in rows.groupby(["certificate", "learner", "delta", *SETTING], sort=False):
        row = of_certificate.iloc[of_certificate["ci_low"].to_numpy().argmax()]
        facts = f"at m = {row.m:,.0f} the true risk is above it with chance at least {limit_texts(row)[0]}"
        facts += f", and δ is {row.delta:g}"
        if is_worst_case(row):
            facts += _counterexample(row)
        yield (
            f"The certificate {row.certificate} is violated for {short_learner(row.learner)} on {setting_text(row)}: "
            f"{facts}. A run accuses a true certificate with chance at most {1 - row.confidence:.3g}."
        )


def _size_facts(row: Any) -> str:
    facts = f"it reaches δ = {row.delta:g} at m = {row.m_bound:,.0f}, but {phrase(row)}"
    if row.side_bound == "below":
        return f"{facts} does so at {row.m_high:,.0f} or earlier"
    return f"{facts} does not stay there" if math.isnan(row.m_low) else f"{facts} does so at {row.m_low:,.0f} or later"


def _run_facts(row: Any) -> str:
    low, high = limit_texts(row)
    limit = f"at least {low}" if row.side_bound == "above" else f"at most {high}"
    return f"at m = {row.m:,.0f} it is {from_log10(row.log10_value_bound)}, but {phrase(row)} is {limit}"


def warn_of_violations(frame: pd.DataFrame) -> None:
    for sentence in violations(frame):
        log.warning(sentence)
