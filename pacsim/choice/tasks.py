"""A benchmark's tasks, and the average in which each counts equally. Tasks are fixed: only their examples are drawn."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.problems.losses import Losses, RealLosses
from pacsim.rounding import to_digits

_NOISE = 100  # times a float's last digit: how far a long sum may be off


class Tasks:
    def __init__(self, names: Sequence[str], of_row: Ints, losses: Losses) -> None:
        self.names = list(names)
        self.of_row = of_row.astype(np.int64)
        self.losses = losses
        self.counts = np.bincount(self.of_row)
        self.weights = len(of_row) / (len(self.counts) * self.counts)  # of a row in each task. Their mean is 1

    @cached_property
    def risks(self) -> Floats:
        """[task, model]."""
        sums = [np.bincount(self.of_row, self._losses_of(model)) for model in range(len(self.losses.table))]
        return self._rounded(np.stack(sums, axis=1) / self.counts[:, None])

    @cached_property
    def mean_risks(self) -> Floats:
        return self._rounded(self.risks.mean(axis=0))

    def _losses_of(self, model: int) -> Floats:
        return self.losses.dense(slice(model, model + 1))[:, 0]

    def _rounded(self, risks: Floats) -> Floats:
        """So that models which are level come out level."""
        return to_digits(risks, _NOISE * np.abs(risks))

    def n_units(self, unit_of_row: Ints) -> Ints:
        """In each task."""
        n_tasks = len(self.counts)
        return np.bincount(np.unique(unit_of_row * n_tasks + self.of_row) % n_tasks)

    def stand_ins(self, unit_of_row: Ints) -> RealLosses:
        """Losses that can be taken for those of one plain sample: its mean and variance are those of the average.

        Each is the model's average over tasks, plus how far the row lies from its own task's mean, weighted. A task
        of one unit shows no spread, and is held against the average instead, which can only widen the limits.
        """
        n_units = self.n_units(unit_of_row)
        n_tasks = len(n_units)
        is_lone = n_units == 1
        stretch = np.where(is_lone, n_tasks / (n_tasks - 1), np.sqrt(n_units / np.maximum(n_units - 1, 1)))
        centres = np.where(is_lone[:, None], self.mean_risks, self.risks)
        factors = (self.weights * stretch)[self.of_row]
        table = np.empty((len(self.mean_risks), len(self.of_row)))
        for model, risk in enumerate(self.mean_risks):
            deviations = factors * (self._losses_of(model) - centres[self.of_row, model])
            table[model] = risk + deviations - deviations.mean()
        return RealLosses(table)

    def degrees_of_freedom(self, unit_of_row: Ints) -> float:
        """Of the average's variance, if rows vary alike in all tasks (Satterthwaite's formula)."""
        variances = 1 / self.counts
        return float(variances.sum() ** 2 / (variances**2 / np.maximum(self.n_units(unit_of_row) - 1, 1)).sum())
