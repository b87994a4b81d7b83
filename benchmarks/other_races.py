"""Two other ways to race, from their formulas. Each draws rows with replacement from [row, model] losses in [0, 1].

Each returns its pick and its number of evaluations.
"""

import numpy as np
from numba import njit

FIRST_STAGE = 20


@njit(cache=True)
def kim_nelson(losses, eps, delta, seed):
    """Procedure KN (2001). It takes each pair's variance from a first stage, and assumes normal differences."""
    np.random.seed(seed)
    n_rows, k = losses.shape
    first = losses[np.random.randint(0, n_rows, FIRST_STAGE)]
    h_squared = (FIRST_STAGE - 1) * ((2 * delta / (k - 1)) ** (-2 / (FIRST_STAGE - 1)) - 1)
    closes_at = np.empty((k, k))
    for i in range(k):
        for j in range(k):
            variance = (first[:, i] - first[:, j]).var() * FIRST_STAGE / (FIRST_STAGE - 1)
            closes_at[i, j] = h_squared * variance / eps**2
    totals = first.sum(axis=0)
    left = np.arange(k)
    n = FIRST_STAGE
    evaluations = k * n
    while True:
        stays = np.ones(len(left), np.bool_)
        is_open = False
        for place, i in enumerate(left):
            for j in left:
                stays[place] &= totals[i] - totals[j] <= max(0.0, eps / 2 * (closes_at[i, j] - n))
                is_open |= closes_at[i, j] > n
        left = left[stays]
        if len(left) == 1 or not is_open:
            return left[totals[left].argmin()], evaluations
        totals += losses[np.random.randint(0, n_rows)]
        n += 1
        evaluations += len(left)


@njit(cache=True)
def unpaired(losses, eps, delta, seed):
    """Each model has limits of its own that hold at all times: Waudby-Smith and Ramdas's empirical Bernstein ones.

    A model is dropped once it cannot be ε better than the one with the least upper limit.
    """
    np.random.seed(seed)
    n_rows, k = losses.shape
    log_odds = np.log(2 * k / delta)
    totals, squares, stakes, staked, penalties, low = np.zeros((6, k))
    high = np.ones(k)
    left = np.arange(k)
    n = 0
    evaluations = 0
    while len(left) > 1:
        row = losses[np.random.randint(0, n_rows)]
        n += 1
        evaluations += len(left)
        for i in left:
            stake = min(np.sqrt(2 * log_odds / ((0.25 + squares[i]) * np.log(1 + n))), 0.5)
            surprise = (row[i] - (0.5 + totals[i]) / n) ** 2
            totals[i] += row[i]
            squares[i] += surprise
            stakes[i] += stake
            staked[i] += stake * row[i]
            penalties[i] += surprise * (-np.log(1 - stake) - stake)
            low[i] = max(low[i], (staked[i] - log_odds - penalties[i]) / stakes[i])
            high[i] = min(high[i], (staked[i] + log_odds + penalties[i]) / stakes[i])
        leader = left[high[left].argmin()]
        left = left[(left == leader) | (low[left] < high[leader] - eps)]
    return left[0], evaluations
