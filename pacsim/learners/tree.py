"""A tree over a class with 0/1 losses. Most hypotheses differ from some other one on only a few points.

So a hypothesis's mistakes on a sample are its parent's, plus or minus the times that those points were drawn.
"""

import math
from collections.abc import Callable

import numpy as np

from pacsim.arrays import Floats, Ints, Words, slices
from pacsim.engine.samples import Samples
from pacsim.kernels.tree import (
    LANES,
    NO_PARENT,
    Branches,
    fill_changes,
    fill_largest_deviations,
    fill_least,
    fill_parents,
)
from pacsim.learners.window import WIDTH
from pacsim.problems import bitsets

_SEARCHED_WORDS = 10**8  # in looking for parents
# Each of these limits stands for about 128 MB.
_MOST_CHANGES = 2**25
_MOST_POINTS = 2**18
_MOST_HYPOTHESES = 2**20


class Tree:
    def __init__(self, error_sets: Words, n_points: int, parents: Ints, distances: Ints) -> None:
        changes = np.empty(distances.sum(), np.int32)
        fill_changes(error_sets, parents, changes)
        has_parent = parents != NO_PARENT
        is_next = parents == np.arange(len(parents)) - 1
        far = np.unique(parents[has_parent & ~is_next])
        slots = np.zeros(len(parents), np.int32)
        slots[far] = 1 + np.arange(len(far))
        sources = np.where(has_parent, np.where(is_next, -1, slots[parents]), 0).astype(np.int32)
        self.branches = Branches(sources, slots, np.r_[0, distances.cumsum()], changes)
        self.n_points = n_points
        self.n_hypotheses = len(parents)
        self.n_slots = len(far) + 1

    def _work(self) -> tuple[Words, Words]:
        return np.zeros(LANES * 2 * self.n_points, np.uint64), np.zeros(LANES * self.n_slots, np.uint64)

    @classmethod
    def over(cls, error_sets: Words, n_points: int) -> Tree | None:
        """None where it would be too large."""
        if n_points > _MOST_POINTS or len(error_sets) > _MOST_HYPOTHESES:
            return None
        parents = np.empty(len(error_sets), np.int64)
        distances = bitsets.sizes(error_sets).astype(np.int64)
        fill_parents(error_sets, math.ceil(_SEARCHED_WORDS / error_sets.size), parents, distances)
        return cls(error_sets, n_points, parents, distances) if distances.sum() <= _MOST_CHANGES else None

    def nanoseconds(self, sizes: Ints) -> float:
        """Of one trial."""
        each_size = 0.06 * self.n_hypotheses + 0.04 * len(self.branches.changes)
        return 1.5 * sizes[-1] + self.n_points + len(sizes) * each_size

    def is_faster(self, sizes: Ints) -> bool:
        """Than adding up the losses of every hypothesis on every draw."""
        return self.nanoseconds(sizes) < self.n_hypotheses / WIDTH * (0.5 * sizes[-1] + 30 * len(sizes))

    def largest_deviations(self, samples: Samples, risks: Floats, tolerance: float) -> Floats:
        """[trial, size]: the largest |mistakes − m × risk|, less `tolerance` × m × risk."""
        largest = np.empty((len(samples.keys), len(samples.sizes)))
        work = *self._work(), np.empty(LANES, np.uint64)
        fill_largest_deviations(self.branches, samples.draws, samples.sizes, risks, tolerance, *work, largest)
        return largest

    def least(self, samples: Samples, offsets: Callable[[Samples], Floats], reach: float) -> Ints:
        """[trial, size]: the hypothesis of least mistakes plus offset. No offset is larger in size than `reach`."""
        shift = 62 - math.ceil(samples.sizes[-1] + reach).bit_length()
        sizes = samples.sizes
        picks = np.empty((len(samples.keys), len(sizes)), np.int32)
        fixed = np.zeros((self.n_hypotheses, LANES), np.int64)
        for part in slices(len(picks), 1, LANES):
            few = samples.part(part)
            found = np.empty((len(sizes), LANES), np.int32)
            np.multiply(offsets(few).T, 2.0**shift, out=fixed[:, : len(few.keys)], casting="unsafe")
            fill_least(self.branches, few.draws, sizes, fixed.view(np.uint64), shift, *self._work(), found)
            picks[part] = found[:, : len(few.keys)].T
        return picks
