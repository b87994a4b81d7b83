"""The samples that every learner sees: one growing sample to a trial."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, Words
from pacsim.kernels.draws import Source, fill_draws, fill_keys, fill_side_keys, fill_subsets, fill_units
from pacsim.problems.setting import Setting

_PREFIX_RATIO = 3  # between the most and the fewest sizes that trials of one group need


@dataclass(frozen=True, eq=False)
class Samples:
    keys: Words  # each trial's seed
    draws: Ints  # [trial, draw]: 2 × point, plus 1 if the label was flipped; may run past the largest size
    sizes: Ints

    def units(self, purpose: int, count: int, first: int = 0) -> Floats:
        """Uniform numbers, [trial, count], independent of the samples."""
        units = np.empty((len(self.keys), count))
        fill_units(self.keys, purpose, first, units)
        return units

    def part(self, trials: Ints | slice, n_sizes: int | None = None) -> Samples:
        """Some of the trials, at the first few sizes."""
        sizes = self.sizes[:n_sizes]
        draws = self.draws[trials] if n_sizes is None else np.ascontiguousarray(self.draws[trials, : sizes[-1]])
        return Samples(self.keys[trials], draws, sizes)

    def prefixes(self, n_open: Ints) -> Iterator[tuple[Ints, Samples]]:
        """Trial t is needed only at its first n_open[t] sizes. Yields a few groups of trials that cover those."""
        left = np.flatnonzero(n_open)
        while len(left):
            n_sizes = int(n_open[left].max())
            is_long = _PREFIX_RATIO * n_open[left] > n_sizes
            yield left[is_long], self.part(left[is_long], n_sizes)
            left = left[~is_long]


def points_of(draws: Ints) -> Ints:
    return draws >> 1


def flips_of(draws: Ints) -> Ints:
    """1 where noise has flipped the label."""
    return draws & 1


def open_sizes(is_open: Bools) -> Ints:
    """From [trial, size]: how many sizes it takes to cover each trial's open ones."""
    return (is_open * np.arange(1, is_open.shape[1] + 1, dtype=np.int32)).max(axis=1)


def side_keys(keys: Words, index: int) -> Words:
    part_keys = np.empty_like(keys)
    fill_side_keys(keys, index, part_keys)
    return part_keys


def trial_keys(stream: np.uint64, first_trial: int, n_trials: int) -> Words:
    keys = np.empty(n_trials, np.uint64)
    fill_keys(stream, first_trial, keys)
    return keys


@dataclass(frozen=True, eq=False)
class Sampler:
    source: Source
    flip_below: Words  # each point's flip rate times 2^64; empty without noise
    replacement: bool

    @classmethod
    def of(cls, setting: Setting) -> Sampler:
        rates = setting.flip_rates if setting.noise.is_present else np.empty(0)
        return cls(setting.problem.distribution.source, (rates * 2.0**64).astype(np.uint64), setting.replacement)

    def draw(self, keys: Words, sizes: Ints) -> Samples:
        length = int(sizes[-1])
        draws = np.empty((len(keys), -(-length // 8) * 8), np.uint32)
        if self.replacement:
            fill_draws(self.source, self.flip_below, keys, draws)
        else:
            moved = np.zeros(self.source.n_points, np.int32)
            swaps = np.empty(length, np.int32)
            draws[:, length:] = 0
            fill_subsets(self.flip_below, keys, length, moved, swaps, draws)
        return Samples(keys, draws, sizes)
