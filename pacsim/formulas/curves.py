"""Functions of the sample size m, kept in logarithms so that 10^-500 is an ordinary number."""

from collections.abc import Callable

import numpy as np

from pacsim.arrays import Floats, Ints, slices
from pacsim.spec.numbers import MAX_M

Curve = Callable[[Ints], Floats]

_NO_LIMIT = 2**62
_SLACK = 1e-13  # so that a value exactly at δ counts as reaching it, whatever the rounding


def log_powers(log_bases: Floats | float, m: Ints | int) -> Floats:
    """m × ln(base), with 0^0 = 1."""
    with np.errstate(invalid="ignore"):
        return np.where(m == 0, 0.0, log_bases * m)


def log_sum(logs: Floats) -> Floats:
    """ln Σ exp along the last axis."""
    top = logs.max(axis=-1, initial=-np.inf, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(logs - top).sum(axis=-1)) + top[..., 0]


def pointwise(at: Callable[[int], Floats | float]) -> Curve:
    return lambda sizes: np.array([at(m) for m in sizes.tolist()], float)


def power_sum(log_bases: Floats) -> Curve:
    """Σ base^m."""
    return counted_power_sum(*np.unique(log_bases, return_counts=True))


def counted_power_sum(bases: Floats, counts: Ints) -> Curve:
    """Σ count × base^m, from the logarithms of the bases."""
    log_counts = np.log(counts.astype(float))

    def curve(m: Ints) -> Floats:
        terms = (log_powers(bases, m[part, None]) + log_counts for part in slices(len(m), len(bases)))
        return np.concatenate([np.empty(0), *map(log_sum, terms)])

    return curve


def exceeds(logs: Floats, log_delta: float) -> np.ndarray:
    return logs > log_delta * (1 - _SLACK)


def crossing(curve: Curve, log_delta: float, limit: int = _NO_LIMIT) -> int | None:
    """The least m at which a curve is at or below δ, for one that stays there. None if it is past `limit`."""

    def is_above(m: int) -> bool:
        return bool(exceeds(curve(np.array([m])), log_delta)[0])

    low = -1
    high = 1
    while is_above(high):
        if high >= limit:
            return None
        low = high
        high = min(2 * high, limit)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if is_above(middle) else (low, middle)
    return high


def fall(curve: Curve, log_delta: float) -> int:
    """`crossing`, held to the sizes that can be sampled."""
    found = crossing(curve, log_delta, MAX_M)
    return MAX_M if found is None else found


def zero(sizes: Ints) -> Floats:
    return np.full(len(sizes), -np.inf)
