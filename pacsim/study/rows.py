"""Results as rows of the long table."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from pacsim.arrays import Floats, Ints
from pacsim.engine.job import Estimates
from pacsim.methods.task import Measurement
from pacsim.output.text import spreadsheet
from pacsim.problems.census import known
from pacsim.quantities.quantile import EXCESS_QUANTILE
from pacsim.quantities.quantity import Bound, Series
from pacsim.study.request import Request

_DIGITS = 13
_LOG_DIGITS = 15
_OUTWARD = 2e-12  # more than rounding to 13 digits can move a limit


def context(request: Request, series: Series, e: int | Ints, trials: int | None) -> dict[str, Any]:
    """The columns that both tables share, apart from `method`."""
    setting = series.setting
    problem = series.setting.problem
    columns = {
        "problem": problem.label,
        "distribution": problem.distribution.label,
        "test_distribution": problem.test_distribution.label if problem.test_distribution else None,
        "noise_pos": float(setting.noise.pos),
        "noise_neg": float(setting.noise.neg),
        "risk": setting.risk_label,
        "sampling": "iid" if setting.replacement else "subset",
        "labelled_by": spreadsheet(problem.labelled_by) or None,
        "eps": np.array(setting.eps, float)[e],
        "delta": setting.delta and float(setting.delta),
        "quantity": series.quantity.name,
        "learner": series.learner or None,
        "confidence": request.confidence,
        "trials": trials,
        "seed": request.seed,
        "n_hypotheses": np.array([problem.n_hypotheses] * len(setting.eps), object)[e],
        "n_bad": np.array([known(setting.census.n_bad, at) for at in range(len(setting.eps))], object)[e],
        "best_risk": float(f"{setting.census.best_risk:.{_DIGITS}g}"),
    } | _role(series)
    if EXCESS_QUANTILE in (series.quantity, getattr(series.quantity, "on", None)):  # its ε is the answer
        columns |= {"eps": np.nan, "n_bad": None}
    return columns


def _role(series: Series) -> dict[str, Any]:
    if isinstance(series.quantity, Bound):
        return bound_role(series.quantity)
    return {"covered_by": series.quantity.covered_by(series) or None}


def bound_role(bound: Bound) -> dict[str, Any]:
    return {"bound_on": bound.on.name, "side": bound.side}


def value_rows(request: Request, series: Series, measured: Measurement) -> pd.DataFrame:
    columns = context(request, series, measured.cells.e, measured.trials)
    columns |= {"m": measured.cells.m, "method": measured.method}
    numbers = _from_logs if measured.estimates.in_logs else _from_means
    for name, (plain, logs) in zip(("value", "ci_low", "ci_high"), numbers(measured.estimates, bool(measured.trials))):
        columns[name] = _rounded(plain, _DIGITS)
        columns[f"log10_{name}"] = _rounded(logs / np.log(10), _LOG_DIGITS)
    return pd.DataFrame(columns, copy=False)


def _from_logs(estimates: Estimates, is_sampled: bool) -> list[tuple[Floats, Floats]]:
    """The value and its limits, each as it is and as a logarithm."""
    value, low, high = estimates[:3]
    least_high = 0.0
    if is_sampled:
        low = low - _OUTWARD * np.maximum(1, 0.01 * np.abs(low))
        high = np.minimum(high + _OUTWARD * np.maximum(1, 0.01 * np.abs(np.nan_to_num(high))), 0)
        least_high = 2 * sys.float_info.min  # an upper limit that underflows must stay one

    def plain(logs: Floats, on_underflow: float) -> Floats:
        with np.errstate(over="ignore"):
            numbers = np.exp(logs)
        return np.where(numbers < sys.float_info.min, on_underflow, numbers)

    return [(plain(value, 0), value), (plain(low, 0), low), (plain(high, least_high), high)]


def _from_means(estimates: Estimates, is_sampled: bool) -> list[tuple[Floats, Floats]]:
    value, low, high = estimates[:3]
    if is_sampled:
        low = low - _OUTWARD * np.abs(low)
        high = high + _OUTWARD * np.abs(high)
    with np.errstate(divide="ignore", invalid="ignore"):
        return [(numbers, np.log(numbers)) for numbers in (value, low, high)]


def _rounded(numbers: Floats, digits: int) -> Floats:
    """The last digits of a float are noise, and would differ between processors."""
    return np.array([f"{x:.{digits}g}" for x in numbers.tolist()], float) + 0.0
