"""Counts of hypotheses by their number of errors, where there are far too many such numbers to list."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats

_NODES = 16  # to a panel
_LISTED = 4096  # a run this short is taken number by number
_FINEST = 10**11  # panels start at this fraction of the points: no curve falls faster, as m is at most 10^9


class Run(NamedTuple):
    """For each j from `first` to `last`, number + slope × (j − first) hypotheses make j errors."""

    first: int
    last: int
    number: int = 1
    slope: int = 0

    def above(self, most: int) -> Run:
        skipped = max(0, most + 1 - self.first)
        return Run(self.first + skipped, self.last, self.number + self.slope * skipped, self.slope)

    @property
    def total(self) -> int:
        length = max(0, self.last - self.first + 1)
        return length * self.number + self.slope * length * (length - 1) // 2


def sums_of_two(least: int, width: int, other_width: int) -> list[Run]:
    """least + x + y, for x below one width and y below the other."""
    short, long = sorted((width, other_width))
    runs = [
        Run(least, least + short - 2, 1, 1),
        Run(least + short - 1, least + long - 1, short),
        Run(least + long, least + long + short - 2, short - 1, -1),
    ]
    return runs if short > 0 else []


def log_right(errors: int, n_points: int) -> float:
    """ln(1 − errors / n_points), to full precision at either end."""
    if 2 * errors < n_points:
        return math.log1p(-errors / n_points)
    return math.log((n_points - errors) / n_points) if errors < n_points else -math.inf


def quadrature(runs: Iterable[Run], n_points: int) -> tuple[Floats, Floats]:
    """Values of ln(1 − j / n_points), ascending, and weights that sum any smooth function of them as the counts do."""
    pairs = sorted(pair for run in runs for pair in _nodes(run, n_points) if pair[1] > 0)
    logs, weights = np.array(pairs, float).reshape(-1, 2).T
    return logs, weights


def _nodes(run: Run, n_points: int) -> Iterator[tuple[float, float]]:
    if run.last - run.first < _LISTED:
        for j in range(run.first, run.last + 1):
            yield log_right(j, n_points), float(run.number + run.slope * (j - run.first))
        return
    offsets, weights = sum_rule(run.last - run.first + 1, n_points)
    with np.errstate(divide="ignore"):
        logs = log_right(run.first, n_points) + np.log1p(-offsets / float(n_points - run.first))
    yield from zip(logs.tolist(), (weights * (float(run.number) + run.slope * offsets)).tolist())


def sum_rule(length: int, n_points: int) -> tuple[Floats, Floats]:
    """Nodes and weights for a sum over 0, 1, ..., length − 1 of a smooth function that may fall fast.

    The first numbers are taken as they are. The rest are cut into panels that double, each with Gauss's rule for sums.
    """
    start = max(0, length if length <= _LISTED else _NODES)
    nodes: list[Floats] = [np.arange(start, dtype=float)]
    weights: list[Floats] = [np.ones(start)]
    panel = max(_NODES, n_points // _FINEST)
    while start < length:
        panel = min(panel, length - start)
        offsets, shares = _gauss_rule(panel)
        nodes.append(float(start) + offsets)
        weights.append(shares * float(panel))
        start = start + panel
        panel = 2 * panel
    return np.concatenate(nodes), np.concatenate(weights)


@lru_cache(maxsize=1024)
def _gauss_rule(length: int) -> tuple[Floats, Floats]:
    """For the mean over 0, 1, ..., length − 1, from the recurrence of the discrete Chebyshev polynomials."""
    if length <= _NODES:
        return np.arange(length, dtype=float), np.full(length, 1 / length)
    k = np.arange(1.0, _NODES)
    size = float(length)
    nodes, vectors = np.linalg.eigh(np.diag(k / 2 * np.sqrt((1 - (k / size) ** 2) / (4 * k * k - 1)), -1))
    return (size - 1) / 2 + size * nodes, vectors[0] ** 2
