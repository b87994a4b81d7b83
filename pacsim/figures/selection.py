"""Choosing a table's rows, its x axis and its panels by column.

Besides the CSV's own columns there are `noise`, `log10_hypotheses`, and every parameter in a specification: `n` in
`intervals:n=100`, or `learner.t` where the short name would be ambiguous.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pacsim.messages import InputError, listing, unknown
from pacsim.options.study import WORST_CASE
from pacsim.output.schema import USUAL
from pacsim.output.text import noise_text
from pacsim.output.wording import Wording
from pacsim.spec.named import parameters_of
from pacsim.spec.numbers import exact

_SPECS = ("problem", "distribution", "learner", "risk")
_KEYS = (
    "problem",
    "labelled_by",
    "distribution",
    "test_distribution",
    "noise",
    "risk",
    "sampling",
    "eps",
    "delta",
    "m",
)
_NO_NOISE = ("noise", "0")


class Panel(NamedTuple):
    title: str  # escaped for matplotlib
    rows: pd.DataFrame  # with the columns `x`, and `variant` to tell apart the settings that share the panel
    truth: str = ""  # what its rows measure or bound


def with_parameters(frame: pd.DataFrame) -> pd.DataFrame:
    added: dict[str, Any] = {
        "noise": [noise_text(pos, neg) for pos, neg in zip(frame["noise_pos"], frame["noise_neg"])]
    }
    added["log10_hypotheses"] = np.log10(frame["n_hypotheses"])
    for column in _SPECS:
        parsed = {spec: parameters_of(spec) for spec in frame[column].unique()}
        for key in dict.fromkeys(key for values in parsed.values() for key in values):
            added[f"{column}.{key}"] = frame[column].map({spec: values.get(key, "") for spec, values in parsed.items()})
    return frame.assign(**added)


def resolve(frame: pd.DataFrame, name: str) -> str:
    found = [name] if name in frame else [column for column in frame if column.endswith(f".{name}")]
    if len(found) > 1:
        raise InputError(f"{name!r} could mean {listing(found)}. Give one of those in full.")
    if not found:
        raise unknown("column", name, frame.columns)
    return found[0]


def _number(text: str) -> float:
    try:
        return float(exact(text, "a value"))
    except InputError:
        return pd.to_numeric(text, errors="coerce")


def _matches(column: pd.Series, wanted: str) -> pd.Series:
    number = _number(wanted)
    text = column.astype(str)
    is_prefix = text.str.startswith((f"{wanted}:", f"{wanted},"))
    return (
        np.isclose(pd.to_numeric(column, errors="coerce").astype(float), number, 1e-15, 0)
        | (text == wanted)
        | is_prefix
    )


def filtered(frame: pd.DataFrame, tests: Sequence[str]) -> pd.DataFrame:
    """Each test is COLUMN=A|B, COLUMN!=A, COLUMN<=A or COLUMN>=A."""
    for test in tests:
        if not (parsed := re.fullmatch(r"\s*([\w.]+)\s*(!=|<=|>=|=)(.*)", test)):
            raise InputError(f"cannot read --where {test!r}: write it like eps=0.05, m<=100 or quantity=union|failure.")
        name, relation, wanted = parsed.groups()
        column = frame[resolve(frame, name)]
        if relation in ("=", "!="):
            is_any = np.logical_or.reduce([_matches(column, value.strip()) for value in wanted.split("|")])
            keep = is_any == (relation == "=")
        else:
            gap = pd.to_numeric(column, errors="coerce") - _number(wanted)
            keep = gap <= 0 if relation == "<=" else gap >= 0
        if name.startswith("learner") or resolve(frame, name).startswith("learner"):
            keep = keep | ((frame["learner"] == "") & keep.any())  # bounds and `misleading` belong to every learner
        if not keep.any():
            raise InputError(f"--where {test} leaves no rows. The values of {name} are {listing(column.unique())}.")
        frame = frame[keep]
    return frame


def with_x(frame: pd.DataFrame, x: str) -> pd.DataFrame:
    """Add the column `x`, and take what is swept out of the specifications, so that a sweep is one line."""
    frame = frame.assign(x=pd.to_numeric(frame[x], errors="coerce").astype(float))
    if frame["x"].isna().all():
        raise InputError(f"--x {x} is not a column of numbers.")
    if x not in _KEYS:
        owner = x.partition(".")[0] if "." in x else "problem"
        frame[owner] = frame[owner].replace(dict(_without_swept(frame, owner)))
    # A row without that parameter, such as ERM's in a sweep of the tilt, holds all along the axis.
    constant = frame[frame["x"].isna()].drop(columns="x").merge(frame[["x"]].dropna().drop_duplicates(), how="cross")
    return pd.concat([frame.dropna(subset="x"), constant], ignore_index=True)


def with_x_divided(frame: pd.DataFrame, by: str) -> pd.DataFrame:
    divisors = pd.to_numeric(frame[by], errors="coerce").astype(float)
    if not (divisors > 0).all():
        raise InputError(f"--x cannot divide by {by}, which is not a number above 0 in every row.")
    return frame.assign(x=frame["x"] / divisors)


def _without_swept(frame: pd.DataFrame, column: str) -> Iterator[tuple[str, str]]:
    for name, rows in frame.groupby(frame[column].str.partition(":")[0]):
        parameters = [key for key in frame if key.startswith(f"{column}.")]
        swept = {
            key.partition(".")[2]
            for key in parameters
            if rows[key].nunique() > 1 == rows.groupby("x")[key].nunique().max()
        }
        for spec in rows[column].unique():
            rest = ",".join(f"{key}={value}" for key, value in parameters_of(spec).items() if key not in swept)
            yield spec, f"{name}:{rest}".removesuffix(":")


def default_x(rows: pd.DataFrame, usual: list[str]) -> str:
    """Of the usual columns, the one with the most values. If each has just one, what is swept."""
    counts = {column: rows[column].nunique() for column in usual}
    if max(counts.values()) == 1:
        for column in ["noise", *(name for name in rows if "." in name)]:
            kind = rows[column.partition(".")[0] if "." in column else "problem"].str.partition(":")[0]
            numbers = pd.to_numeric(rows[column], errors="coerce")
            is_numbers = (numbers.notna() | (rows[column] == "")).all() and column != "problem.sha"
            counts[column] = numbers.groupby(kind).nunique().max() if is_numbers else 0
    return max(counts, key=counts.__getitem__)


def split(frame: pd.DataFrame, axes: list[str], by: Sequence[str] | None, wording: Wording) -> tuple[str, list[Panel]]:
    """What all panels share, and the panels. `axes` are the columns that a panel shows by position."""

    def caption(row: Any, keys: list[str]) -> str:
        return "; ".join(filter(None, (wording.setting(key, row[key]) for key in keys)))

    keys = [key for key in _KEYS if key in frame and key not in axes]
    keys = [key for key in keys if not frame[key].isin(USUAL.get(key, ())).all()]
    varying = [key for key in keys if frame[key].nunique() > 1]
    shared = caption(frame.iloc[0], [key for key in keys if key not in varying])
    if by is None:  # the worst case is best seen beside the others
        by = [key for key in varying if key != "distribution" or WORST_CASE not in set(frame[key])]
    by = [resolve(frame, name) for name in by if name != "none"]
    panels = []
    for _, rows in frame.groupby(by, sort=False, dropna=False) if by else [((), frame)]:
        inner = [key for key in varying if rows[key].nunique() > 1]
        title = caption(rows.iloc[0], list(dict.fromkeys([*by, *(key for key in varying if key not in inner)])))
        variants = pd.Series("", rows.index)
        if inner:
            for _, of_variant in rows.groupby(inner, dropna=False):
                variants[of_variant.index] = caption(
                    of_variant.iloc[0], [key for key in inner if (key, of_variant[key].iloc[0]) != _NO_NOISE]
                )
        panels.append(Panel(title, rows.assign(variant=variants)))
    return shared, panels
