"""Correlated normal numbers, which stand in for the sums of many examples' differences."""

import numpy as np
lazy from scipy.special import ndtri

from pacsim.arrays import Floats
from pacsim.problems.streams import Stream

MOST_MODELS = 1000
N_DRAWS = 10_000

_RIDGE = 1e-8  # so that copies of a model do not stop the factorisation


def correlated(covariance: Floats, seed: int) -> Floats:
    """[draw, model]."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    count = len(covariance)
    scale = np.where(spread > 0, spread, 1)
    factor = np.linalg.cholesky(covariance / scale / scale[:, None] + _RIDGE * np.eye(count))
    half = ndtri(Stream.NORMAL.units(N_DRAWS // 2 * count, seed)).reshape(-1, count) @ factor.T * spread
    return np.vstack([half, -half])
