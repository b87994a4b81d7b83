"""A test for the mean of a variable that has a least value, after Gaffke, and Learned-Miller and Thomas (2019).

Add one imagined observation at that least value, and give every observation an independent exponential weight. The
p-value of "the mean is at most μ" is the chance that the weighted mean is at most μ. On 0 and 1 that is the binomial
test, and on −1, 0 and 1 at μ = 0 it is McNemar's exact test.
"""

import math

import numpy as np
lazy from scipy.optimize import brentq

from pacsim.arrays import Floats

_BINS_TO_A_NAT = 20  # terms within 5% of each other are merged, which changes their variance by 0.02%
_NEGLIGIBLE = 1e-12  # of the largest term
_STEP = 0.125
_NODES = np.arange(0, 10, _STEP)


def log_chance_below_zero(terms: Floats) -> float:
    """Of Σ term × E, for independent standard exponentials E.

    The sum's moment generating function M is inverted along a line through the saddle point: with s > 0, the chance is
    1/π times the integral over t > 0 of the real part of M(−s − it) / (s + it).
    """
    if terms.min() >= 0:
        return 0.0 if terms.max() == 0 else -math.inf
    values, counts = _merged(terms / np.abs(terms).max())
    if values.min() > 0:
        return -math.inf
    values /= -values.min()  # so M has its pole at s = 1

    def slope(s: float) -> float:
        return float(-(counts * values / (1 + s * values)).sum() - 1 / s)

    saddle = brentq(slope, 0.5 / (counts.sum() + 1), 1 - 0.5 / (counts.sum() + 2), rtol=1e-4)
    tilted = values / (1 + saddle * values)
    width = 1 / math.sqrt((counts * tilted**2).sum() + 1 / saddle**2)
    t = width * np.sinh(_NODES)
    integrand = np.exp(-(counts * np.log(1 + 1j * np.outer(t, tilted))).sum(axis=1)) / (saddle + 1j * t)
    heights = integrand.real * width * np.cosh(_NODES)
    integral = _STEP * (heights.sum() - heights[0] / 2)
    return min(math.log(integral / math.pi) - float((counts * np.log1p(saddle * values)).sum()), 0.0)


def _merged(terms: Floats) -> tuple[Floats, Floats]:
    """The mean of each group of nearly equal terms, and their number. The largest is 1 in size."""
    terms = terms[np.abs(terms) > _NEGLIGIBLE]
    bins = 2 * (-_BINS_TO_A_NAT * np.log(np.abs(terms))).astype(int) + (terms > 0)
    counts = np.bincount(bins)
    is_used = counts > 0
    return np.bincount(bins, terms)[is_used] / counts[is_used], counts[is_used].astype(float)
