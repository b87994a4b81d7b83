"""ERM as a contest of total losses between the good hypotheses, which come first, and the failing ones."""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.draws import ONE
from pacsim.kernels.simd import X64, add_where, load, load_reals, store, store_reals

_NEGLIGIBLE = 60  # ln of a term's size against the largest


class Table(NamedTuple):
    """Examples with the same losses are of one kind. One of `bits` and `reals` is empty."""

    bits: Words  # [block of 64 hypotheses, kind]: who errs
    reals: Floats  # [kind, hypothesis]
    weight: Floats  # what the learner multiplies each kind's losses by
    probability: Floats
    copies: Ints  # how many equal hypotheses each one stands for
    rank: Ints  # the lower wins a tie. Under random ties, failing hypotheses have the lower ranks
    at_random: bool
    tolerance: float  # totals tie within tolerance × (|total| + scale)
    allowance: float  # taken off each loss in the same way, so that one who ties is not behind
    scale: float


@helper
def bare_loss(table: Table, kind: int, h: int) -> float:
    if len(table.bits):
        return float(np.int64(table.bits[h >> 6, kind] >> np.uint64(h & 63) & ONE))
    return table.reals[kind, h]


@helper
def loss(table: Table, kind: int, h: int) -> float:
    return table.weight[kind] * bare_loss(table, kind, h)


@helper
def lowered_loss(table: Table, kind: int, h: int) -> float:
    own = loss(table, kind, h)
    return own - table.allowance * (abs(own) + table.scale)


@helper
def add_losses(table: Table, kinds: Ints, amounts: Floats, start: int, stop: int, totals: Floats) -> None:
    """Add amount × bare loss to the totals from `start` to `stop`, and for bits to the rest of their blocks."""
    if len(table.bits) and start < stop:
        for block in range(start >> 6, (stop + 63) >> 6):
            errs, sums = table.bits[block], load(totals, 64 * block, X64)
            for i in range(len(kinds)):
                sums = add_where(sums, errs[np.uint64(kinds[i])], amounts[i])
            store(totals, 64 * block, sums)
        return
    for first in range(start, stop, 64):
        count, n_columns = stop - first, table.reals.shape[1]
        reals = load_reals(totals, first, count)
        for i in range(len(kinds)):
            reals = reals + load_reals(table.reals, kinds[i] * n_columns + first, count) * float(amounts[i])
        store_reals(totals, first, count, reals)


@helper
def tie_range(table: Table, totals: Floats, n_good: int) -> tuple[float, float]:
    """The totals that tie with the least among the good."""
    least = totals[0]
    for g in range(n_good):
        least = min(least, totals[g])
    margin = table.tolerance * (abs(least) + table.scale)
    return least - margin, least + margin


@helper
def chance_of_failure(
    table: Table, totals: Floats, n_good: int, stop: int, low: float, high: float
) -> tuple[float, int, int]:
    """If the class ended at `stop`. Also how many failing ones no good one beats, and the rank that they must beat."""
    first_good, good_copies = 2**31 - 1, 0
    for g in range(n_good):
        is_tied = totals[g] <= high
        first_good = min(first_good, table.rank[g] if is_tied else first_good)
        good_copies += is_tied * table.copies[g]
    failing, rank, copies = totals[n_good:stop], table.rank[n_good:stop], table.copies[n_good:stop]
    n_ahead, n_unbeaten, unbeaten_copies = 0, 0, 0
    for f in range(len(rank)):
        is_unbeaten = (failing[f] < low) | ((failing[f] <= high) & (rank[f] < first_good))
        n_ahead += failing[f] < low
        n_unbeaten += is_unbeaten
        unbeaten_copies += is_unbeaten * copies[f]
    chance = 1.0 if n_unbeaten else 0.0
    if table.at_random and not n_ahead:
        chance = unbeaten_copies / (unbeaten_copies + good_copies)
    return chance, n_unbeaten, first_good


@helper
def share_of_failure(table: Table, totals: Floats, n_good: int, cut: int, low: float, high: float, h: int) -> float:
    """The failing hypotheses that no good one beats share the chance of failure, so that the shares add up to it.

    Those before `cut` share what it would be without the others, so their shares need no totals past there.
    """
    chance, count, first_good = chance_of_failure(table, totals, n_good, cut, low, high)
    if totals[h] >= low and (totals[h] > high or table.rank[h] > first_good):
        return 0.0
    if h < cut:
        return chance / count
    whole_chance, whole_count, _ = chance_of_failure(table, totals, n_good, len(table.rank), low, high)
    return (whole_chance - chance) / (whole_count - count)


@kernel
def fill_shares(table: Table, totals: Floats, n_good: int, h: int, shares: Floats) -> None:
    """For each row of totals."""
    for i in range(len(totals)):
        low, high = tie_range(table, totals[i], n_good)
        shares[i] = share_of_failure(table, totals[i], n_good, len(table.rank), low, high, h)


@kernel
def sum_over_counts(
    table: Table, losses: Floats, log_factors: Floats, n_good: int, counts: Ints, totals: Floats, most: int
) -> tuple[float, bool]:
    """ln Σ chance of failure × Π factors[kind, count], over the next `most` ways to split a sample among the kinds.

    The first is all on kind 0. `counts` is left at the next one, and the flag says whether there is none.
    """
    top, total = -np.inf, 0.0
    for _ in range(most):
        log_chance, first = 0.0, -1
        for h in range(len(totals)):
            totals[h] = 0.0
        for x in range(len(counts) - 1, -1, -1):
            if counts[x]:
                log_chance, first = log_chance + log_factors[x, counts[x]], x
                for h in range(len(totals)):
                    totals[h] += counts[x] * losses[x, h]
        if log_chance > top - _NEGLIGIBLE:
            low, high = tie_range(table, totals, n_good)
            log_chance += math.log(chance_of_failure(table, totals, n_good, len(totals), low, high)[0])
            if log_chance > top:
                top, total = log_chance, total * math.exp(top - log_chance) + 1
            elif log_chance > -np.inf:
                total += math.exp(log_chance - top)
        if first < 0 or first == len(counts) - 1:
            return top + math.log(total), True
        moved, counts[first] = counts[first], 0
        counts[0] = moved - 1
        counts[first + 1] += 1
    return top + math.log(total), False
