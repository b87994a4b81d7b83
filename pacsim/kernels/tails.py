"""Superquantiles of growing samples: the mean of the worst fraction `tail`, the draw on its edge counting in part.

The arguments are those of the kernels in `statistics.py`.
"""

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.kernels.compiler import helper, kernel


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
def fill_tail_floors(
    counts: Floats, excesses: Floats, sizes: Ints, tail: float, cuts: Floats, least: Floats, margin: float, n_open: Ints
) -> None:
    """From how many of a member's losses reach its cut, and by how much in all they pass it.

    `counts` becomes a lower bound on the superquantile, and n_open[trial, member] covers the sizes at which that
    leaves it open whether the member is the best.
    """
    for t in range(len(counts)):
        for j in range(len(sizes)):
            share, floors, excess, best = tail * sizes[j], counts[t, j], excesses[t, j], np.inf
            for h in range(len(cuts)):
                ceiling, lacking = cuts[h] + excess[h] / share, max(1 - floors[h] / share, 0.0)
                floors[h] = cuts[h] + excess[h] / max(floors[h], share) - lacking * (cuts[h] - least[h])
                excess[h] = ceiling
            for h in range(len(cuts)):
                best = min(best, excess[h])
            for h in range(len(cuts)):
                is_open = (floors[h] <= best + margin) & (floors[h] < excess[h])
                n_open[t, h] = j + 1 if is_open else n_open[t, h]


@kernel
def fill_tail_means(
    table: Floats, rows: Ints, sizes: Ints, out: Floats, tail: float, n_open: Ints, work: Floats
) -> None:
    """At the first n_open[trial, member] sizes. One heap has the worst losses, and one the negatives of the rest."""
    worst, rest = work[0], work[1]
    for t in range(len(rows)):
        for h in range(table.shape[1]):
            n_worst, n_rest, total = 0, 0, 0.0
            for j in range(n_open[t, h]):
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
