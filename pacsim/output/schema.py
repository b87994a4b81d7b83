"""The columns of result tables, and which of their rows belong together."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pacsim.messages import InputError, listing
from pacsim.options.study import WORST_CASE
from pacsim.quantities.catalogue import QUANTITIES

_HEAD = ["problem", "distribution", "test_distribution", "noise_pos", "noise_neg", "risk"]
SETTING = [*_HEAD, "sampling", "labelled_by"]
_REST = ["method", "bound_on", "confidence", "trials", "seed", "n_hypotheses", "n_bad", "best_risk"]
_ROLES = ["side", "covered_by"]
_VALUES = ["value", "ci_low", "ci_high", "log10_value", "log10_ci_low", "log10_ci_high"]
_SIZES = ["m", "m_low", "m_high", "m_checked", "status"]

RUN_COLUMNS = [
    *_HEAD,
    "eps",
    "m",
    "quantity",
    "learner",
    *_VALUES,
    *_REST,
    *_ROLES,
    "sampling",
    "verdict",
    "labelled_by",
]
SIZE_COLUMNS = [*_HEAD, "eps", "delta", "quantity", "learner", *_SIZES, *_REST, *_ROLES]
SIZE_COLUMNS += ["holds_for", "sampling", "m_plan", "verdict", "labelled_by"]
CERTIFY_COLUMNS = [*RUN_COLUMNS, "certificate", "delta"]
BOOTSTRAP_COLUMNS = ["bootstrap", "m_bootstrap_low", "m_bootstrap_median", "m_bootstrap_high"]
WITNESS_COLUMNS = ["cell", "witness"]  # only where the worst case was searched for

# The settings that a title need not mention.
USUAL = {"distribution": ("uniform", "built-in"), "noise": ("0",), "risk": ("mean",), "sampling": ("iid",)}

ALL_M, UP_TO_CHECKED = "all_m", "m_checked"  # the values of `holds_for`
QUANTILE = "excess_quantile"
VIOLATED = "violated"  # the only value of `verdict`

TEXT_COLUMNS = {
    "problem",
    "distribution",
    "test_distribution",
    "risk",
    "quantity",
    "learner",
    "method",
    "bound_on",
    "status",
}
TEXT_COLUMNS |= {*_ROLES, "holds_for", "sampling", "verdict", "labelled_by", "witness", "certificate"}
_COUNTS = ("n_hypotheses", "n_bad")
_WHOLE = {"m", "m_low", "m_high", "m_checked", "m_plan", "trials", "seed", "cell", *_COUNTS, *BOOTSTRAP_COLUMNS}
_LARGEST_WHOLE = 2**63


def tidy(frame: pd.DataFrame, columns: list[str], problems: Sequence[Any] = ()) -> pd.DataFrame:
    """Columns in order, with whole numbers kept whole where some are missing."""
    absent = np.full(len(frame), np.nan)
    frame = pd.DataFrame({name: _typed(name, frame[name].to_numpy() if name in frame else absent) for name in columns})
    frame.attrs["sha256"] = {problem.label: problem.digest for problem in problems if problem.digest}
    return frame


def _typed(name: str, values: np.ndarray) -> Any:
    is_missing = pd.isna(values)
    if name in _COUNTS and (values[~is_missing] >= _LARGEST_WHOLE).any():
        return _large_counts(pd.Series(values))
    if name in _WHOLE:
        whole = np.where(is_missing, 0, values).astype(np.int64)
        return pd.arrays.IntegerArray(whole, is_missing) if is_missing.any() else whole
    if name in TEXT_COLUMNS:
        return pd.array(values, dtype="str")
    return np.where(is_missing, np.nan, values).astype(float)


def _large_counts(column: pd.Series) -> pd.Series:
    """Floats, with 13 digits for those too large to be whole. Any that a float would spoil stay as they are."""
    shown = {count: float(f"{count:.13g}") if count >= _LARGEST_WHOLE else count for count in column.dropna().unique()}
    are_exact = all(float(count) == count for count in shown.values())
    return pd.Series([shown.get(count) for count in column], dtype=float if are_exact else object)


def with_whole_counts(frame: pd.DataFrame) -> pd.DataFrame:
    """For writing: beside very large counts, the others are held as floats too."""
    counts = {name: frame[name] for name in _COUNTS if name in frame and frame[name].dtype == float}
    whole = {name: [int(x) if x < _LARGEST_WHOLE else x for x in column] for name, column in counts.items()}
    return frame.assign(**{name: pd.Series(values, frame.index, object) for name, values in whole.items()})


def is_sample_size(frame: pd.DataFrame) -> bool:
    return "m_checked" in frame


def is_of_certificates(frame: pd.DataFrame) -> bool:
    return "certificate" in frame


def by_setting(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of each setting, with its ε and any δ."""
    keys = [*SETTING, "eps", "delta"] if "delta" in frame else [*SETTING, "eps"]
    return (rows for _, rows in frame.groupby(keys, sort=False, dropna=False))


def is_witness(frame: pd.DataFrame) -> bool:
    return "point" in frame and "weight" in frame


def is_worst_case(row: Any) -> Any:
    """Of one row, or of each of some."""
    return (row.distribution == WORST_CASE) | (row.labelled_by == WORST_CASE)


def has_violation(frame: pd.DataFrame) -> bool:
    return bool((frame["verdict"] == VIOLATED).any())


def damaged(name: str, frame: pd.DataFrame, column: str, is_faulty: pd.Series, fault: str) -> InputError:
    row = int(is_faulty.argmax())
    return InputError(
        f"{name}, row {row + 1}, column {column!r} {fault}: it holds {frame[column].iloc[row]}. A spreadsheet may "
        "have rounded it, or taken it for a date, a formula or thousands. Use the file that pacsim wrote."
    )


def checked(frame: Any, name: str = "the table") -> pd.DataFrame:
    """A copy in which missing text is the empty string and every other known column holds numbers."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame from pacsim, or the path of its CSV.")
    columns = SIZE_COLUMNS if is_sample_size(frame) or "m_low" in frame else RUN_COLUMNS
    columns = (CERTIFY_COLUMNS if is_of_certificates(frame) else columns) + WITNESS_COLUMNS
    if missing := [column for column in columns if column not in frame and column not in _DEFAULTS]:
        raise InputError(f"{name} is not a result of pacsim run, sample-size or certify: it lacks {listing(missing)}.")
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    frame = frame.reset_index(drop=True)
    for column in [name for name in dict.fromkeys([*columns, *BOOTSTRAP_COLUMNS, "delta"]) if name in frame]:
        if column in TEXT_COLUMNS:
            frame[column] = frame[column].astype(str).where(frame[column].notna(), "")
            continue
        numbers = pd.to_numeric(frame[column], errors="coerce").astype(float)
        is_needed: Any = column in ("eps", "delta", *_VALUES) or (column == "m" and not is_sample_size(frame))
        if (column == "eps" and is_of_certificates(frame)) or (column == "delta" and "delta" not in columns):
            is_needed = False
        elif column == "eps":
            is_needed = (frame["quantity"] != QUANTILE) & (frame["bound_on"] != QUANTILE)
        elif column.startswith("log10_"):  # a negative mean has none
            is_needed = frame[column.removeprefix("log10_")] >= 0
        if (faulty := numbers.isna() & (frame[column].notna() | is_needed)).any():
            raise damaged(name, frame, column, faulty, "is not a number")
        frame[column] = numbers
    for column in columns:
        if column not in frame:
            frame[column] = _DEFAULTS[column](frame)
    return frame


def checked_witness(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    needed = ["cell", "problem", "eps", "quantity", "learner", "labelled_by", "is_positive"]
    if missing := [column for column in needed if column not in frame]:
        raise InputError(f"{name} is not a witness as pacsim writes it: it lacks {listing(missing)}.")
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    frame = frame.reset_index(drop=True).fillna(dict.fromkeys(["learner", "labelled_by"], ""))
    for column in frame.columns.intersection(["cell", "m", "delta", "point", "weight"]):
        numbers = pd.to_numeric(frame[column], errors="coerce")
        if (faulty := ~(numbers >= 0)).any():
            raise damaged(name, frame, column, faulty, "is not a number from 0 up")
        frame[column] = numbers
    return frame


def _old_side(rows: pd.DataFrame) -> Any:
    return np.select([rows["quantity"].isin(["single", "de_caen"]), rows["bound_on"] != ""], ["below", "above"], "")


def _old_covered_by(rows: pd.DataFrame) -> Any:
    is_plain = (
        (rows["noise_pos"] + rows["noise_neg"] == 0) & (rows["risk"] == "mean") & (rows["test_distribution"] == "")
    )
    is_erm = (rows["quantity"] == "failure") & rows["learner"].str.startswith("erm:")
    return np.where(is_plain & is_erm & (rows["best_risk"] == 0), "misleading", "")


def _old_holds_for(rows: pd.DataFrame) -> Any:
    is_proven = rows["trials"].isna() | (rows["quantity"] == "misleading") | (rows["covered_by"] != "")
    return np.select([rows["m"].isna(), is_proven], ["", ALL_M], UP_TO_CHECKED)


# The columns that older files lack, and how they follow from the rest.
_DEFAULTS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "side": _old_side,
    "covered_by": _old_covered_by,
    "holds_for": _old_holds_for,
    "sampling": lambda rows: "iid",
    "m_plan": lambda rows: np.nan,
    "verdict": lambda rows: "",
    "labelled_by": lambda rows: "",
    "cell": lambda rows: np.nan,
    "witness": lambda rows: "",
}


def by_truth(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split rows by the truth that they measure or bound, so that no bound is shown with a truth that it misses.

    A truth that another covers joins that one, with its own bounds, in each setting where both have rows.
    """
    truth_name = rows["bound_on"].where(rows["bound_on"] != "", rows["quantity"])
    setting = rows.groupby([*SETTING, "eps"], sort=False, dropna=False).ngroup()
    present = set(zip(setting, truth_name))
    covers = {
        (at, truth, learner): cover
        for at, truth, learner, cover in zip(setting, truth_name, rows["learner"], rows["covered_by"])
        if (at, cover) in present
    }
    truths = pd.Series([covers.get(key, key[1]) for key in zip(setting, truth_name, rows["learner"])], rows.index)
    for name in sorted(truths.unique(), key=lambda name: (name != "failure", name != "misleading")):
        yield name, rows[truths == name]


def covered(rows: pd.DataFrame, truth: str) -> pd.DataFrame:
    return rows[rows["covered_by"] == truth]


def once_for_all_learners(rows: pd.DataFrame) -> pd.DataFrame:
    """A user's bound that is for every learner is shown once, without a learner's name, and as violated if any is."""
    n_learners = rows["learner"][rows["learner"] != ""].nunique()
    is_shared = ~rows["quantity"].isin(QUANTITIES) & (
        rows.groupby("quantity")["learner"].transform("nunique") >= n_learners
    )
    place = [column for column in (*SETTING, "eps", "delta", "m", "x", "quantity") if column in rows]
    verdicts = rows.groupby(place, dropna=False)["verdict"].transform("max")
    rows = rows.assign(
        learner=rows["learner"].where(~is_shared, ""), verdict=rows["verdict"].where(~is_shared, verdicts)
    )
    return rows[~(is_shared & rows.duplicated(place))]
