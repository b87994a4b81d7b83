"""A user's own bound: a Python function of m and of some facts about the problem."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from pacsim.formulas.curves import Curve, pointwise
from pacsim.messages import InputError, unknown
from pacsim.plugins import users_code
from pacsim.quantities.quantity import Bound, Series, Truth
lazy from pacsim.learners.rule import Rule
lazy from pacsim.problems.setting import Setting

# What a bound may ask for, at the e-th ε.
_FACTS: dict[str, Callable[[Setting, int], Any]] = {
    "eps": lambda setting, e: float(setting.eps[e]),
    "n_hypotheses": lambda setting, e: setting.problem.n_hypotheses,
    "n_bad": lambda setting, e: setting.census.n_bad(e),
    "vc_dimension": lambda setting, e: setting.problem.hypotheses.vc_dimension,
    "risks": lambda setting, e: np.broadcast_to(setting.table.risks.values, setting.problem.n_hypotheses),  # read-only
}


@dataclass(frozen=True, eq=False)
class OwnBound(Bound):
    """It can still be called like the function that it was made from."""

    formula: Callable[..., Any] = field(kw_only=True)
    is_users = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.formula(*args, **kwargs)


def own_bound(formula: Callable[..., Any], name: str, on: Truth, side: Any, learner: str | None) -> OwnBound:
    parameters = inspect.signature(formula).parameters
    for key, parameter in parameters.items():
        if key not in ("m", *_FACTS) and parameter.default is parameter.empty:
            raise unknown(f"parameter of the bound {name},", key, ["m", *_FACTS])
    wanted = [key for key in _FACTS if key in parameters]

    def curve(facts: dict[str, Any]) -> Curve:
        def at(m: int) -> float:
            with users_code(f"the bound {name}, at m = {m:,}"):
                value = _value(formula, facts | {"m": m} if "m" in parameters else facts, m)
            if value is None:  # of an empty sample it says nothing
                return -math.inf if side == "below" else 0.0 if on.is_probability else math.inf
            return _log(value, f"the bound {name} gives {value!r} at m = {m:,}", on)

        return pointwise(at)

    def of_series(series: Series, e: int) -> Curve:
        return curve({key: _FACTS[key](series.setting, e) for key in wanted})

    def from_size(n_hypotheses: int, eps: Fraction) -> Curve:
        known = {"n_hypotheses": n_hypotheses, "eps": float(eps)}
        return curve({key: known[key] for key in wanted})

    def obstacle(setting: Setting, rule: Rule | None) -> str | None:
        is_unknown = "vc_dimension" in wanted and setting.problem.hypotheses.vc_dimension is None
        return "the class's VC dimension is not known" if is_unknown else None

    alone = from_size if {*wanted} <= {"n_hypotheses", "eps"} and on.is_probability else None
    return OwnBound(name, on, of_series, name, side, obstacle, from_size=alone, learner=learner, formula=formula)


def _value(formula: Callable[..., Any], arguments: dict[str, Any], m: int) -> Any:
    """None where it has no value at m = 0, as when it divides by m."""
    if m > 0:
        value = formula(**arguments)
        return math.nan if value is None else value
    try:
        with np.errstate(all="ignore"):
            value = formula(**arguments)
    except ArithmeticError, ValueError:
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _log(value: Any, what: str, on: Truth) -> float:
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real | Decimal) or value != value:
        raise InputError(f"{what}, and it must return one number.")
    number: Any = value
    if number < 0 and not on.is_probability:
        raise InputError(f"{what}, and a bound on a mean must not be negative.")
    if number <= 0:  # no chance is below 0
        return -math.inf
    if isinstance(value, Fraction):
        return math.log(value.numerator) - math.log(value.denominator)
    return float(value.ln()) if isinstance(value, Decimal) else math.log(value)
