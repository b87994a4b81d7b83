"""Results as a tabular for the booktabs package."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from pacsim.options.figure import NameOptions
from pacsim.output.certificates import rankings
from pacsim.output.schema import (
    QUANTILE,
    SETTING,
    USUAL,
    VIOLATED,
    by_setting,
    by_truth,
    checked,
    has_violation,
    is_of_certificates,
    is_sample_size,
    is_worst_case,
    once_for_all_learners,
)
from pacsim.output.sizes import size_columns, size_lines
from pacsim.output.terminal import value_text
from pacsim.output.text import latex, limit_texts, noise_text, percent
from pacsim.output.wording import Wording
from pacsim.quantities.catalogue import TRUTHS

_NAME_COLUMNS = ("quantity", "to the need of")


def as_latex(frame: pd.DataFrame, options: NameOptions, is_strict: bool = True) -> str:
    rows = checked(frame)
    wording = Wording(rows, options, latex, rows if is_strict else None)
    lay_out = _sizes if is_sample_size(rows) else _run
    alignment, lines = (_certificates if is_of_certificates(rows) else lay_out)(rows, wording)
    if is_worst_case(rows).any():
        width = len(re.sub(r"@\{.*?\}", "", alignment))
        lines.append(_row([_across(width, r"\footnotesize The hardest case found is a lower bound on the worst.")]))
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *lines, r"\end{tabular}", ""])


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _across(width: int, text: str, alignment: str = "l") -> str:
    return rf"\multicolumn{{{width}}}{{{alignment}}}{{{text}}}"


def _setting_parts(row: Any, wording: Wording) -> list[str]:
    row = dict(row) | {"noise": noise_text(row["noise_pos"], row["noise_neg"])}
    keys = ("problem", "labelled_by", "distribution", "test_distribution", "noise", "risk", "sampling", "eps", "delta")
    parts = (wording.setting(key, row[key]) for key in keys if key in row and row[key] not in USUAL.get(key, ()))
    return list(filter(None, parts))


def _setting_lines(row: Any, width: int, wording: Wording) -> list[str]:
    return [r"\midrule", _row([_across(width, "; ".join(_setting_parts(row, wording)))])]


def _sizes(frame: pd.DataFrame, wording: Wording) -> tuple[str, list[str]]:
    def name(row: Any) -> str:
        return wording.series(row.quantity, row.learner)

    settings = frame.groupby([*SETTING, "eps", "delta"], sort=False)
    groups = [(rows.iloc[0], list(size_lines(rows, name))) for _, rows in settings]
    columns = size_columns([line for _, lines in groups for line in lines], frame["confidence"].iloc[0])
    cells = zip(*(texts if title in _NAME_COLUMNS else map(latex, texts) for title, texts in columns))
    out = [_row("$m$" if title == "m" else latex(title) for title, _ in columns)]
    for first, lines in groups:
        out += [*_setting_lines(first, len(columns), wording), *(_row(next(cells)) for _ in lines)]
    return "ll" + "r" * (len(columns) - 2), [*out, r"\bottomrule"]


def _maths(number: str) -> str:
    return re.sub(r"e(-?\d+)", r"{\\cdot}10^{\1}", number.strip("*! ")).replace(",", "{,}").replace("inf", r"\infty")


def _cell(row: Any) -> str:
    if row.side and row.verdict == VIOLATED:
        return rf"${{{_maths(value_text(row))}}}^\dagger$"
    if math.isnan(row.trials) or row.ci_high == 0 == row.ci_low:
        return f"${_maths(value_text(row))}$"
    low, high = map(_maths, limit_texts(row))
    if row.value == 0 and row.log10_value == -math.inf and row.ci_low == 0:
        return rf"$\le {high}$"
    return rf"${{{_maths(value_text(row))}}}_{{\,{low}}}^{{\,{high}}}$"


def _run(frame: pd.DataFrame, wording: Wording) -> tuple[str, list[str]]:
    """A row to each m, and a column to each series, under the truth that it measures or bounds."""
    frame = pd.concat([once_for_all_learners(rows).assign(truth=truth) for truth, rows in by_truth(frame)])
    place = [*SETTING, *frame.columns.intersection(["eps", "delta"]), "m", "truth", "quantity", "learner"]
    is_split = frame.duplicated(place, keep=False)
    frame["way"] = frame["method"].where(is_split & frame["method"].isin(["exact", "importance"]), "")
    columns = list(dict.fromkeys(zip(frame["truth"], frame["quantity"], frame["learner"], frame["way"])))
    width, out = len(columns) + 1, list(_run_head(columns, wording))
    for rows in by_setting(frame):
        out += _setting_lines(rows.iloc[0], width, wording)
        cells = {(row.m, row.truth, row.quantity, row.learner, row.way): _cell(row) for row in rows.itertuples()}
        for m in sorted(rows["m"].unique()):
            out.append(_row([f"{m:,.0f}", *(cells.get((m, *column), "") for column in columns)]) + "[2pt]")
    out.append(r"\bottomrule")
    if frame["trials"].notna().any():
        level = latex(" or ".join(map(percent, frame["confidence"].unique())))
        out.append(_row([_across(width, rf"\footnotesize Small numbers are {level} confidence limits.")]))
    if has_violation(frame):
        out.append(_row([_across(width, r"\footnotesize $^\dagger$This bound is violated.")]))
    return "r" * width, out


def _certificates(frame: pd.DataFrame, wording: Wording) -> tuple[str, list[str]]:
    """Narrow enough for one of two columns: under each m, a row to each certificate, the tightest first."""

    def note(text: str) -> str:
        return _row([_across(4, rf"\footnotesize {text}", r"@{}p{0.95\columnwidth}@{}")])

    out = [_row(["certificate", "certified", "risk", "violated"])]
    for rows in by_setting(frame):
        for learner, of_learner in rows.groupby("learner", sort=False):
            out += [
                r"\midrule",
                note("; ".join([*_setting_parts(of_learner.iloc[0], wording), wording.spec("learner", learner)])),
            ]
            for m, ranked in rankings(of_learner).items():
                out.append(_row([_across(4, f"$m = {_maths(f'{m:,.0f}')}$", "@{}l")]))
                for entry in ranked:
                    name = wording.certificate(entry.name) + (r"$^\dagger$" if entry.is_violated else "")
                    numbers = [f"${_maths(value_text(row))}$" for row in (entry.certified, entry.risk)]
                    out.append(_row([name, *numbers, _cell(entry.violation)]) + "[2pt]")
    level = latex(" or ".join(map(percent, frame["confidence"].unique())))
    key = f"Small numbers are {level} confidence limits."
    if has_violation(frame):
        key += r" $^\dagger$Violated more often than $\delta$."
    return r"@{\ }l@{\ }r@{\ \ }r@{\ \ }r@{}", [*out, r"\bottomrule", note(key)]


def _run_head(columns: list[tuple[str, str, str, str]], wording: Wording) -> Iterator[str]:
    spans = [(truth, len(list(spanned))) for truth, spanned in groupby(column[0] for column in columns)]
    yield _row(["", *(_across(count, latex(TRUTHS[truth].axis_label), "c") for truth, count in spans)])
    titles = []
    for truth, quantity, learner, way in columns:
        title = wording.series(quantity, learner)
        if truth == QUANTILE != quantity:
            title = wording.solved_for_eps(title)
        titles.append(", ".join(filter(None, [title, way])))
    yield _row(["$m$", *titles])
