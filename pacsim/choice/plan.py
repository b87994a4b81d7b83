"""`m_plan`: how many examples are enough in the least favourable population that the table leaves plausible.

The table's own answer is mostly too small, since luck widens the winner's lead. So here every rival that could be more
than ε behind is taken to fail, by as little as the table allows, and to differ from the winner as much as it allows.
"""

import math

import numpy as np
lazy from scipy.special import log_ndtr, ndtri

from pacsim.arrays import Floats, Ints
from pacsim.choice.gaps import excess_bound
from pacsim.choice.normal import MOST_MODELS, N_DRAWS, correlated
from pacsim.choice.sample import LEAST_UNITS, Sample
from pacsim.formulas.curves import Curve, crossing, log_sum

_LEAST_SIMULATED = 50 / N_DRAWS  # below this δ, the union bound is used alone
_IMAGINED = 0.5  # units on which a rival differs from the winner by a surprise

# Each look at a growing table is another chance of a wrong verdict, so no plan asks for only a few more examples.
LEAST_GROWTH = 1.25


def planned_size(sample: Sample, eps: float, delta: float, alpha: float, seed: int) -> int | None:
    """More than the table has, unless its best is known to be within ε.

    None where the table is too small to tell or the answer is astronomical; and for splits, which do not say how many
    examples they hold.
    """
    if sample.n_models == 1:
        return 0
    if sample.n_units < LEAST_UNITS or sample.has_splits:
        return None
    size = _least_favourable_size(sample, eps, delta, alpha, seed)
    if size is not None and excess_bound(sample, alpha) > eps:
        return max(size, math.ceil(LEAST_GROWTH * sample.n_rows))
    return size


def _least_favourable_size(sample: Sample, eps: float, delta: float, alpha: float, seed: int) -> int | None:
    could_fail = np.minimum(sample.gaps + sample.margins(sample.squares, alpha), sample.scale.width) > eps
    could_fail[sample.best] = False
    rivals = np.flatnonzero(could_fail)
    if not len(rivals):
        return 0
    z, n = sample.critical_value(alpha), sample.n_rows
    # A count of 0 still leaves a mean of z² plausible. On 0/1 results the variance's limit is Wilson's for any count.
    unseen = ndtri(alpha) ** 2 * sample.surprise**2
    if sample.is_binary:
        imagined = unseen / 2
        error = np.hypot(z * sample.error_of_squares[rivals], imagined)
    else:
        imagined = _IMAGINED * sample.surprise**2
        error = z * sample.error_of_squares[rivals]
    squares = sample.squares[rivals] * sample.n_units / (sample.n_units - 1) + imagined
    gaps = np.maximum(eps, sample.gaps[rivals] - z * np.sqrt(squares) / n)
    variances = np.maximum(squares + error, unseen) / n
    if sample.is_binary:  # to be that far behind, a rival must differ that often
        variances = np.maximum(variances, gaps * (1 - gaps))
    hardest = np.argsort(gaps / np.sqrt(variances), kind="stable")
    rivals = rivals[hardest]
    gaps = gaps[hardest]
    variances = variances[hardest]
    step = 0.5 if sample.is_binary else 0.0  # a tie counts as a failure
    failure = _union_bound(gaps, variances, step)
    if delta >= _LEAST_SIMULATED:
        failure = _simulated(sample, rivals, gaps, variances, step, seed)
    return crossing(failure, math.log(delta))


def _union_bound(gaps: Floats, variances: Floats, step: float) -> Curve:
    def curve(sizes: Ints) -> Floats:
        m = np.maximum(sizes, 1e-9)[:, None]
        return log_sum(log_ndtr((step - m * gaps) / np.sqrt(m * variances)))

    return curve


def _simulated(sample: Sample, rivals: Ints, gaps: Floats, variances: Floats, step: float, seed: int) -> Curve:
    """The hardest rivals jointly, and any others by the union bound."""
    products, top = sample.products(rivals[:MOST_MODELS]), slice(MOST_MODELS)
    covariance = products / sample.n_rows
    scale = np.sqrt(variances[top] / (covariance.diagonal() + _IMAGINED * sample.surprise**2 / sample.n_rows))
    covariance *= np.outer(scale, scale)
    np.fill_diagonal(covariance, variances[top])
    noise = correlated(covariance, seed)
    # Up to this size, some rival is not behind: m × gap ≤ √m × noise + step.
    lasts = np.sort((((noise + np.sqrt(noise**2 + 4 * gaps[top] * step)) / (2 * gaps[top])) ** 2).max(axis=1))
    rest = _union_bound(gaps[MOST_MODELS:], variances[MOST_MODELS:], step)

    def curve(sizes: Ints) -> Floats:
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(1 - np.searchsorted(lasts, sizes) / len(lasts)), rest(sizes))

    return curve
