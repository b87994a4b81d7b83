"""Statistics of growing samples, for up to 64 hypotheses side by side.

Draw i of trial t has the losses table[rows[t, i]], one to a hypothesis. Each kernel writes
out[trial, size, hypothesis] for ascending sizes of at least 1.
"""

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.simd import Vector, if_less, load_reals, square_root, store_reals, zero_reals


@helper
def _row(table: Floats, row: int) -> Vector:
    return load_reals(table, np.int64(row) * table.shape[1], table.shape[1])


@helper
def _set_row(table: Floats, row: int, values: Vector) -> None:
    store_reals(table, row * table.shape[1], table.shape[1], values)


@helper
def _added(total: Vector, table: Floats, rows: Ints, start: int, stop: int) -> Vector:
    for i in range(np.uint64(start), np.uint64(stop)):
        total = total + _row(table, rows[i])
    return total


@kernel
def running_sums(table: Floats, rows: Ints, sizes: Ints, out: Floats, weights: Floats) -> None:
    """Σ weights[trial, draw] × loss. Without rows in `weights`, every weight is 1."""
    for t in range(len(rows)):
        total, at = zero_reals(), 0
        for j in range(len(sizes)):
            if len(weights):
                for i in range(np.uint64(at), np.uint64(sizes[j])):
                    total = total + _row(table, rows[t, i]) * weights[t, i]
            else:
                total = _added(total, table, rows[t], at, sizes[j])
            at = sizes[j]
            _set_row(out[t], j, total)


@kernel
def mean_plus_deviation(table: Floats, rows: Ints, sizes: Ints, out: Floats, factor: float) -> None:
    """mean + factor × √(V/m). Sums are of the differences from the first draw, so a constant loss has V = 0."""
    for t in range(len(rows)):
        first, total, squares, at = _row(table, rows[t, 0]), zero_reals(), zero_reals(), 0
        for j in range(len(sizes)):
            m = sizes[j]
            for i in range(np.uint64(at), np.uint64(m)):
                difference = _row(table, rows[t, i]) - first
                total, squares = total + difference, squares + difference * difference
            at, shift = m, total * (1.0 / m)
            spread = squares - total * shift
            variance_of_mean = if_less(spread, 0.0, 0.0, spread) * (1.0 / (m * max(m - 1.0, 1.0)))
            _set_row(out[t], j, first + shift + square_root(variance_of_mean) * factor)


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


@helper
def _sort_columns(values: Floats, n: int) -> None:
    """Sort the first n rows within every column at once, by Batcher's merge exchange."""
    top = 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, r, d = top, 0, p
        while True:
            for i in range(n - d):
                if i & p == r:
                    x, y = _row(values, i), _row(values, i + d)
                    _set_row(values, i, if_less(x, y, x, y))
                    _set_row(values, i + d, if_less(x, y, y, x))
            if q == p:
                break
            q, r, d = q >> 1, p, q - p
        p >>= 1


@helper
def _block_end(m: int, n_blocks: int, b: int) -> int:
    """The longer blocks come first."""
    return (b + 1) * (m // n_blocks) + min(b + 1, m % n_blocks)


@kernel
def medians_of_means(
    table: Floats, rows: Ints, sizes: Ints, out: Floats, means: Floats, cut_at: Ints, cuts: Ints, sums: Floats
) -> None:
    """Over min(len(means), m) consecutive blocks. A *cut* is a draw at which a block ends, at any of the sizes.

    sums[0, c] is the sum up to cut c, and sums[1, c] its rounding error: an early outlier must not blur later blocks.
    `cut_at`, `cuts` and `sums` come in as zeros.
    """
    for m in sizes:
        for b in range(min(len(means), m)):
            cut_at[_block_end(m, min(len(means), m), b)] = 1
    n_cuts = 0
    for i in range(len(cut_at)):
        if cut_at[i]:
            n_cuts += 1
            cut_at[i], cuts[n_cuts] = n_cuts, i
    totals, errors = sums[0], sums[1]
    for t in range(len(rows)):
        total, lost = zero_reals(), zero_reals()
        for c in range(1, n_cuts + 1):
            before, stretch = total, _added(zero_reals(), table, rows[t], cuts[c - 1], cuts[c])
            total = before + stretch
            added = total - before
            lost = lost + ((before - (total - added)) + (stretch - added))
            _set_row(totals, c, total)
            _set_row(errors, c, lost)
        for j in range(len(sizes)):
            n_blocks, first = min(len(means), sizes[j]), 0
            for b in range(n_blocks):
                last = cut_at[_block_end(sizes[j], n_blocks, b)]
                block = (_row(totals, last) - _row(totals, first)) + (_row(errors, last) - _row(errors, first))
                _set_row(means, b, block * (1.0 / (cuts[last] - cuts[first])))
                first = last
            _sort_columns(means, n_blocks)
            _set_row(out[t], j, (_row(means, (n_blocks - 1) // 2) + _row(means, n_blocks // 2)) * 0.5)
