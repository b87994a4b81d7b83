"""Two-sided confidence intervals that hold at every sample size."""

import numpy as np
lazy from scipy.special import betainc, betaincc, betainccinv, betaincinv

from pacsim.arrays import Floats, Ints

# The stakes of the bettors in `bounded_mean`, and the share of α that each one gets.
_STAKES = np.r_[0.9, 0.6 * 2.0 ** -np.arange(0, 23, 1.5)]
_SHARE = 1 / len(_STAKES)
_AGREEMENT = 1e-7


def clopper_pearson(hits: Ints, trials: float, alpha: float) -> tuple[Floats, Floats]:
    """Exact limits for a binomial proportion, from beta quantiles."""
    k = np.asarray(hits, float)
    low = _limit(betainc, betaincinv, np.maximum(k, 1), trials - k + 1, alpha / 2, outer=0.0)
    high = _limit(betaincc, betainccinv, k + 1, np.maximum(trials - k, 1), alpha / 2, outer=1.0)
    return np.where(k > 0, low, 0.0), np.where(k < trials, high, 1.0)


def _limit(tail: np.ufunc, inverse: np.ufunc, a: Floats, b: Floats, mass: float, outer: float) -> Floats:
    """The x at which the tail towards `outer` has that mass.

    SciPy's inverse is far off for some shapes, so its answer is checked, and where it fails found by bisection.
    """
    x = inverse(a, b, mass)
    is_off = ~(np.abs(tail(a, b, x) - mass) <= _AGREEMENT * mass)
    if is_off.any():
        # Floats from 0 to 1 are in the order of their bits, so this ends on two neighbours.
        outside, inside = (np.full(is_off.sum(), end).view(np.int64) for end in (outer, 1 - outer))
        while (np.abs(outside - inside) > 1).any():
            middle = (outside + inside) // 2
            is_outside = tail(a[is_off], b[is_off], middle.view(float)) <= mass
            outside = np.where(is_outside, middle, outside)
            inside = np.where(is_outside, inside, middle)
        x[is_off] = outside.view(float)
    return x


def bounded_mean(mean: Floats, mean_square: Floats, trials: float, alpha: float) -> tuple[Floats, Floats]:
    """Limits for the mean of independent variables in [0, 1]. They hold at all trial counts at once."""
    variance = np.maximum(mean_square - mean**2, 0) + 1e-14 * mean_square  # allows for the cancellation
    evidence = np.log(2 / (alpha * _SHARE)) / trials
    return _lower(mean, variance, evidence), 1 - _lower(1 - mean, variance, evidence)


def _lower(mean: Floats, variance: Floats, evidence: float) -> Floats:
    """The largest μ that some bettor has ruled out.

    If μ is the true mean, the wealth Π (1 + λ y) with y = x/μ − 1 is a martingale, and by Ville's inequality
    seldom large. As y ≥ −1, ln(1 + λ y) ≥ λ y − ψ y² with ψ = −ln(1 − λ) − λ. So with r = mean/μ − 1 the
    bettor wins where λ r − ψ (r² + c (1 + r)²) ≥ evidence, c = variance/mean²: a quadratic in r. Wealth
    falls as μ rises, so every smaller μ is ruled out too.
    """
    stake = _STAKES.reshape(-1, *[1] * np.ndim(mean))
    psi = -np.log1p(-stake) - stake
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        c = variance / mean**2
        a = psi * (1 + c)
        b = stake - 2 * psi * c
        k = psi * c + evidence
        r = 2 * k / (b + np.sqrt(b * b - 4 * a * k))
        return np.where((mean > 0) & (r > 0), mean / (1 + r), 0.0).max(axis=0)
