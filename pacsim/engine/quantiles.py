"""A quantile and its limits, from counts of values by bins. The limits hold at any number of trials."""

from bisect import bisect_left

import numpy as np
lazy from scipy.special import betainc, betaincc

from pacsim.arrays import Floats, Ints


def _critical_counts(trials: int, delta: float, alpha: float) -> tuple[int, int]:
    """Hits below the first count show a chance to be below δ, and hits from the second on show it to be above."""

    def at_most(hits: int) -> float:
        return betaincc(hits + 1, trials - hits, delta) if hits < trials else 1.0

    def at_least(hits: int) -> float:
        return betainc(hits, trials - hits + 1, delta) if hits else 1.0

    counts = range(trials + 1)
    return (
        bisect_left(counts, True, key=lambda hits: at_most(hits) > alpha / 2),
        bisect_left(counts, True, key=lambda hits: at_least(hits) <= alpha / 2),
    )


def quantile_bins(counts: Floats, trials: int, delta: float, alpha: float) -> tuple[Ints, Ints, Ints]:
    """From counts[size, bin]: the bins of the upper δ-quantile and of its limits. The last may be past all bins."""
    above = trials - counts.cumsum(axis=1)
    too_few, too_many = _critical_counts(trials, delta, alpha)
    most_above = np.floor(delta * trials * (1 + 1e-12))
    return (above > most_above).sum(axis=1), (above >= too_many).sum(axis=1), (above >= too_few).sum(axis=1)
