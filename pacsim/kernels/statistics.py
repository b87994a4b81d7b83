"""Statistics of growing samples, for up to 64 hypotheses side by side.

Draw i of trial t has the losses table[rows[t, i]], one to a hypothesis. Each kernel writes
out[trial, size, hypothesis] for ascending sizes of at least 1.
"""

from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.simd import Vector, Width, if_less, load, square_root, store, zero_reals


class SampleBlocks(NamedTuple):
    """Consecutive blocks of the sample at each size. A *cut* is a draw at which any of them ends."""

    cuts: Ints  # ascending, from 0
    ends: Ints  # [size, block]: the number of its cut
    shares: Floats  # [size, block]: one over its length
    network: Ints  # the pairs of blocks to put in order, one after another, so that all are sorted


def strip_width(n_members: int) -> Width:
    """Some kernels take the members a *strip* at a time, which stays in registers. The last strip may overlap."""
    return (0,) * next(width for width in (32, 8, 1) if width <= n_members)


@helper
def _added(total: Vector, table: Floats, column: int, rows: Ints, start: int, stop: int, width: Width) -> Vector:
    for i in range(np.uint64(start), np.uint64(stop)):
        total = total + load(table, rows[i] * table.shape[1] + column, width)
    return total


@kernel
def running_sums(table: Floats, rows: Ints, sizes: Ints, out: Floats, weights: Floats, width: Width) -> None:
    """Σ weights[trial, draw] × loss. Without rows in `weights`, every weight is 1."""
    n_members = table.shape[1]
    for strip in range(0, n_members, len(width)):
        column = min(strip, n_members - len(width))
        for t in range(len(rows)):
            total, at = zero_reals(width), 0
            for j in range(len(sizes)):
                if len(weights):
                    for i in range(np.uint64(at), np.uint64(sizes[j])):
                        total = total + load(table, rows[t, i] * n_members + column, width) * weights[t, i]
                else:
                    total = _added(total, table, column, rows[t], at, sizes[j], width)
                at = sizes[j]
                store(out[t, j], column, total)


@kernel
def mean_plus_deviation(table: Floats, rows: Ints, sizes: Ints, out: Floats, factor: float, width: Width) -> None:
    """mean + factor × √(V/m). Sums are of the differences from the first draw, so a constant loss has V = 0."""
    n_members = table.shape[1]
    for strip in range(0, n_members, len(width)):
        column = min(strip, n_members - len(width))
        for t in range(len(rows)):
            first, total, squares, at = load(table[rows[t, 0]], column, width), zero_reals(width), zero_reals(width), 0
            for j in range(len(sizes)):
                m = sizes[j]
                for i in range(np.uint64(at), np.uint64(m)):
                    difference = load(table, rows[t, i] * n_members + column, width) - first
                    total, squares = total + difference, squares + difference * difference
                at, shift = m, total * (1.0 / m)
                spread = squares - total * shift
                variance_of_mean = if_less(spread, 0.0, 0.0, spread) * (1.0 / (m * max(m - 1.0, 1.0)))
                store(out[t, j], column, first + shift + square_root(variance_of_mean) * factor)


@kernel
def log_sum_exp(table: Floats, rows: Ints, sizes: Ints, out: Floats, weights: Floats, work: Floats) -> None:
    """ln Σ exp(value) over the draws of non-zero weight, about a running maximum so that nothing overflows."""
    width, top, total = table.shape[1], work[0], work[1]
    for t in range(len(rows)):
        at = 0
        for h in range(width):
            top[h], total[h] = -np.inf, 0.0
        for j in range(len(sizes)):
            for i in range(at, sizes[j]):
                if len(weights) and not weights[t, i]:
                    continue
                values = table[rows[t, i]]
                for h in range(width):
                    gap = values[h] - top[h]
                    if gap > 0:
                        top[h], total[h] = values[h], total[h] * np.exp(-gap) + 1
                    elif gap > -40:
                        total[h] += np.exp(gap)
            at = sizes[j]
            for h in range(width):
                out[t, j, h] = top[h] + np.log(total[h])


@helper
def _push(heap: Floats, size: int, value: float) -> None:
    """Onto a min-heap of `size` values."""
    while size and heap[(size - 1) >> 1] > value:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = value


@helper
def _replace_least(heap: Floats, size: int, value: float) -> float:
    least, at = heap[0], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value
    return least


@kernel
def upper_tail_means(table: Floats, rows: Ints, sizes: Ints, out: Floats, tail: float, work: Floats) -> None:
    """The mean of the worst fraction `tail`, the draw on its edge counting in part.

    One heap holds the worst losses, and another the negatives of the rest.
    """
    worst, rest = work[0], work[1]
    for t in range(len(rows)):
        for h in range(table.shape[1]):
            n_worst, n_rest, total = 0, 0, 0.0
            for j in range(len(sizes)):
                for i in range(n_worst + n_rest, sizes[j]):
                    loss = table[rows[t, i], h]
                    if n_worst and loss > worst[0]:
                        total += loss - worst[0]
                        loss = _replace_least(worst, n_worst, loss)
                    _push(rest, n_rest, -loss)
                    n_rest += 1
                share = tail * sizes[j]
                while n_worst < min(int(share), sizes[j] - 1):
                    n_rest -= 1
                    loss = -_replace_least(rest, n_rest, rest[n_rest])
                    _push(worst, n_worst, loss)
                    n_worst, total = n_worst + 1, total + loss
                out[t, j, h] = (total - (share - n_worst) * rest[0]) / share


@kernel
def counted_tail_means(
    table: Floats, rows: Ints, sizes: Ints, out: Floats, tail: float, order: Ints, counts: Floats, work: Floats
) -> None:
    """The same from counts[row, trial], for a short table. order[hypothesis] has its rows by falling loss."""
    left, total, n_trials = work[0], work[1], len(rows)
    for j in range(len(sizes)):
        for t in range(n_trials):
            for i in range(sizes[j - 1] if j else 0, sizes[j]):
                counts[rows[t, i], t] += 1
        share = tail * sizes[j]
        for h in range(table.shape[1]):
            for t in range(n_trials):
                left[t], total[t] = share, 0.0
            unfilled = 0
            for row in order[h]:
                loss, drawn = table[row, h], counts[row]
                for t in range(n_trials):
                    taken = drawn[t] if drawn[t] < left[t] else left[t]
                    total[t] += taken * loss
                    left[t] -= taken
                while unfilled < n_trials and left[unfilled] == 0:
                    unfilled += 1
                if unfilled == n_trials:
                    break
            for t in range(n_trials):
                out[t, j, h] = total[t] / share


@kernel
def medians_of_means(
    table: Floats, rows: Ints, sizes: Ints, out: Floats, blocks: SampleBlocks, sums: Floats, means: Floats, width: Width
) -> None:
    """sums[c] has a strip's sum up to cut c, and its rounding error: an early outlier must not blur later blocks."""
    n_members, n_lanes, (cuts, ends, shares, network) = table.shape[1], len(width), blocks
    for strip in range(0, n_members, n_lanes):
        column = min(strip, n_members - n_lanes)
        for t in range(len(rows)):
            total, lost = zero_reals(width), zero_reals(width)
            for c in range(len(cuts)):
                before, stretch = (
                    total,
                    _added(zero_reals(width), table, column, rows[t], cuts[max(c - 1, 0)], cuts[c], width),
                )
                total = before + stretch
                added = total - before
                lost = lost + ((before - (total - added)) + (stretch - added))
                store(sums, 2 * n_lanes * c, total)
                store(sums, 2 * n_lanes * c + n_lanes, lost)
            for j in range(len(sizes)):
                n_blocks, total, lost = min(ends.shape[1], sizes[j]), zero_reals(width), zero_reals(width)
                for b in range(np.uint64(n_blocks)):
                    before, lost_before, at = total, lost, 2 * n_lanes * ends[j, b]
                    total, lost = load(sums, at, width), load(sums, at + n_lanes, width)
                    store(means, n_lanes * np.int64(b), ((total - before) + (lost - lost_before)) * shares[j, b])
                for pair in range(np.uint64(len(network))):
                    low, high = n_lanes * network[pair, 0], n_lanes * network[pair, 1]
                    if high < n_lanes * n_blocks:
                        x, y = load(means, low, width), load(means, high, width)
                        store(means, low, if_less(x, y, x, y))
                        store(means, high, if_less(y, x, x, y))
                middle = load(means, n_lanes * ((n_blocks - 1) // 2), width) + load(
                    means, n_lanes * (n_blocks // 2), width
                )
                store(out[t, j], column, middle * 0.5)
