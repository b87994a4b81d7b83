"""Direct sampling of `misleading` where at most 64 minimal sets are left, as in most structured classes.

So few sets leave few different version spaces. Merge the points that have the same row, and do the same for
the AND of k rows: one draw from that table stands for k draws from D, exactly. It serves any grid whose
sizes are multiples of k.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pacsim.arrays import Floats, Ints, Words, aligned_zeros
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells, Job, cells_name
from pacsim.kernels.draws import Source
from pacsim.methods.direct.one_word_kernel import count_survivals
from pacsim.methods.direct.version_space import VersionSpace, VersionSpaceRoute, survivor_ties
from pacsim.methods.route import Work
from pacsim.methods.task import Task
from pacsim.problems.distribution import Distribution
from pacsim.quantities.quantity import Series

_MOST_ROWS = 2**16 - 1  # more would not stay in the cache
_MOST_PRODUCTS = 2**22
_TRIALS_PER_PRODUCT = 2  # so that building the table costs less than it saves
_LONGEST_STRIDE = 32
_MOST_TRIALS = 1024  # in a batch


class OneWordRoute(VersionSpaceRoute):
    """Only building the version space shows whether it fits. So it claims that route's cost, and comes first."""

    name = "one_word"

    def applies(self, series: Series) -> bool:
        return survivor_ties(series) == "worst" and len(series.setting.eps) == 1

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work | None:
        space = task.payload(VersionSpace.of)
        if space.blocks.present.size != 1:
            return None
        word = OneWord.of(space, cells.m, effort.likely_trials)
        return Work(word, [OneWordJob(space, word.stride, cells, task.direct_stream)])


def _merged(rows: Words, probability: Floats) -> tuple[Words, Floats]:
    codes, distinct = pd.factorize(rows)
    return distinct, np.bincount(codes, probability).astype(float)


class OneWord(NamedTuple):
    right: Words  # for each row, the sets that survive it
    present: np.uint64  # the bits that are not padding
    source: Source  # of rows
    stride: int  # the draws from D that a row stands for

    @classmethod
    def of(cls, space: VersionSpace, sizes: Ints, trials: int) -> OneWord:
        """With the longest stride that divides the sizes, and that the trials repay."""
        word = cls(space.blocks.right.ravel(), space.blocks.present[0, 0], space.source, 1)
        step = int(np.gcd.reduce(sizes))
        budget = min(trials // _TRIALS_PER_PRODUCT, _MOST_PRODUCTS)
        strides = [k for k in range(2, _LONGEST_STRIDE + 1) if step and step % k == 0]
        if not strides or space.source.n_points > budget:
            return word
        single, chance = rows, probability = _merged(word.right, space.source.probability)
        for k in range(2, strides[-1] + 1):
            budget -= len(rows) * len(single)
            if budget < 0:
                break
            rows, probability = _merged((rows[:, None] & single).ravel(), np.outer(probability, chance).ravel())
            if k in strides and len(rows) <= _MOST_ROWS:
                word = cls(rows, word.present, Distribution("strided", probability).source, k)
        return word


class OneWordJob(Job[OneWord]):
    def __init__(self, space: VersionSpace, stride: int, cells: Cells, stream: np.uint64) -> None:
        self.cells = cells
        self.stream = stream
        self.sizes, self.columns = np.unique(cells.m, return_inverse=True)
        self.name = f"one word {stream} {cells_name(cells)}"
        self.cost = 5 + space.cost(int(self.sizes[-1])) / 2 / stride
        self.batch = 64 * max(1, min(_MOST_TRIALS // 64, int(1e6 / self.cost)))

    def tally(self, payload: OneWord, first_trial: int, n_trials: int) -> np.ndarray:
        right, present, source, stride = payload
        hits = np.zeros(len(self.sizes), np.int64)
        work = aligned_zeros((2, self.batch), np.uint64)
        count_survivals(right, present, source, self.sizes // stride, self.stream, first_trial, n_trials, *work, hits)
        return hits[self.columns]
