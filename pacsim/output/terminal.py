"""The readable form of a run: each estimate with its interval, its bounds, and their ratio."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from pacsim.output.findings import main_bound, run_finding
from pacsim.output.schema import VIOLATED, by_setting, by_truth, checked, has_violation, is_worst_case
from pacsim.output.text import (
    Column,
    aligned,
    count_text,
    fits,
    from_log10,
    limit_texts,
    paragraph,
    percent,
    setting_text,
    short_learner,
    signed,
    stacked,
)
from pacsim.quantities.catalogue import TRUTHS

_NEVER_HIT = ("excess_quantile", "risk", "sample_risk", "certified")  # for these, 0 is an ordinary value
_LOWER_BOUNDS = (
    "Each estimate is for the hardest case that was found at its m, so it is a lower bound on the worst case. A bound "
    "is for the case that was found for its truth."
)


def heading(row: Any) -> str:
    facts = f"|H| = {count_text(row['n_hypotheses'])}"
    if not math.isnan(row["eps"]):
        facts = f"ε = {row['eps']:g}   {facts}"
    if is_worst_case(row):  # the rest differs from cell to cell
        return f"{setting_text(row)}\n{facts}"
    if not math.isnan(row["n_bad"]):
        facts += f"   |H_B| = {count_text(row['n_bad'])}"
    if not math.isnan(row["best_risk"]):
        facts += f"   best risk = {row['best_risk']:.4g}"
    return f"{setting_text(row)}\n{facts}"


def run_text(frame: pd.DataFrame) -> str:
    frame, blocks = checked(frame), []
    for rows in by_setting(frame):
        delta = rows.iloc[0].get("delta", math.nan)
        blocks += [heading(rows.iloc[0]) + ("" if math.isnan(delta) else f"   δ = {delta:g}"), *_tables(rows)]
        if is_worst_case(rows.iloc[0]):
            blocks.insert(-1, paragraph(_LOWER_BOUNDS))
    if ((frame["method"] == "formula") & (frame["log10_value"] >= 0)).any():
        blocks.insert(-1, "* marks a vacuous bound: it is at least 1.")
    if has_violation(frame):
        blocks.insert(-1, "! marks a violated bound: the truth is shown to be on its wrong side.")
    return "\n\n".join(blocks)


def _tables(rows: pd.DataFrame) -> Iterator[str]:
    for truth, members in by_truth(rows):
        if truth == "misleading":
            title = TRUTHS[truth].heading
            if members["best_risk"].max() > 0:
                title += "\nNo hypothesis is perfect, so these say nothing about a learner's failure."
            yield f"{title}\n{_table(members, truth)}"
            yield paragraph(run_finding(members, truth))
            continue
        for learner, of_learner in members.groupby("learner", sort=False):
            yield f"{TRUTHS[truth].heading.format(short_learner(learner))}\n{_table(of_learner, truth)}"
            yield paragraph(run_finding(of_learner, truth))


def _table(rows: pd.DataFrame, truth: str) -> str:
    sizes = sorted(rows["m"].unique())
    first, groups = ("m", [f"{m:,.0f}" for m in sizes]), list[list[Column]]()
    logs: dict[str, dict[float, float]] = {}
    truths = []
    several = rows["learner"][rows["learner"] != ""].nunique() > 1
    for (quantity, learner), series in rows.groupby(["quantity", "learner"], sort=False):
        name = f"{quantity} {short_learner(learner)}" if several and learner else quantity
        if not series["side"].iloc[0]:
            truths.append(name)
        is_split = series["m"].duplicated().any()
        for method, part in series.groupby("method", sort=False) if is_split else [("", series)]:
            by_m = {row.m: row for row in part.itertuples()}
            shown = [by_m.get(m) for m in sizes]
            groups.append([(f"{name} {method}".strip(), [value_text(row) if row else "" for row in shown])])
            if part["trials"].notna().any():
                title = f"{percent(part['confidence'].iloc[0])} interval"
                groups[-1].append((title, [interval_text(row) if row else "" for row in shown]))
            logs.setdefault(name, {m: row.log10_value for m, row in by_m.items()})
    bound = main_bound(rows[rows["bound_on"] == truth])
    measured = truth if truth in logs else next(iter(truths), None)  # or else a truth that it covers
    if bound and bound in logs and measured:
        ratios = [logs[bound].get(m, math.nan) - logs[measured].get(m, math.nan) for m in sizes]
        ratio = f"{bound}/{measured}", [f"{from_log10(r)}×" if math.isfinite(r) else "" for r in ratios]
        if fits(table := aligned([first, *chain(*groups), ratio])):  # or else the finding gives the ratio
            return table
    return stacked(first, groups)


def value_text(row: Any) -> str:
    if row.ci_low < 0:
        return signed(row.value)
    if row.method == "formula" and row.verdict == VIOLATED:
        return f"{from_log10(row.log10_value)}!"
    if row.method == "formula":
        return from_log10(row.log10_value) + ("*" if row.log10_value >= 0 else " ")
    if row.method != "exact" and row.log10_value == -math.inf:
        return "0" if row.quantity in _NEVER_HIT else "no hit"
    return from_log10(row.log10_value, 6 if row.method == "exact" else 3)


def interval_text(row: Any) -> str:
    return "exact" if row.method == "exact" else f"[{', '.join(limit_texts(row))}]"
