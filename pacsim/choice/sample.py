"""A table of results as independent *units*: its rows or clusters, or stand-ins for them where splits overlap or
tasks are weighed.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri, stdtrit

from pacsim.arrays import Floats, Ints, slices
from pacsim.choice.scale import UNIT, Scale, default_scale
from pacsim.choice.tasks import Tasks
from pacsim.problems.losses import Losses, RealLosses
from pacsim.problems.setting import Setting

LEAST_UNITS = 2  # to show a spread
DEFAULT_TEST_SHARE = 1 / 5  # as in scikit-learn's searches

_IMAGINED = 1  # units, beside results that are not 0 or 1
_BLOCK_CELLS = 2**22
_FEW_UNITS = 25  # enough to find the usual difference
_ROUNDING = 1e-9  # of the table's span
_LEAST_SKEW = 1e-6
# A sample that misleads is one that has missed the far tail, and so it shows too little skew.
_SKEW_FACTOR = 2


class Moments(NamedTuple):
    """For each model, of its differences from the best about their mean, in units of the table's span."""

    squares: Floats
    cubes: Floats
    fourth_powers: Floats
    largest_square: Floats
    n_unusual: Floats  # units on which the difference is not the usual one


class Sample:
    def __init__(
        self,
        setting: Setting,
        clusters: Ints | None = None,
        test_share: float | None = None,
        scale: Scale | None = None,
        tasks: Tasks | None = None,
    ) -> None:
        """With a `test_share` above 0 the rows are cross-validation splits. None leaves that to the table's source.

        With `tasks`, each of them counts equally.
        """
        problem, risks = setting.problem, setting.table.risks
        self.problem = problem
        self.n_rows = problem.n_points
        self.n_models = problem.n_hypotheses
        self.tasks = tasks
        self.risks = tasks.mean_risks if tasks else risks.values
        self.best = int(self.risks.argmin()) if tasks else risks.first_best
        self.gaps = self.risks - self.risks[self.best] if tasks else risks.excess
        self.unit_of_row = (
            np.arange(self.n_rows) if clusters is None else clusters.astype(np.int64)
        )  # numbered as they appear
        self.sizes = np.bincount(self.unit_of_row).astype(float)
        self.n_units = len(self.sizes)
        self.degrees_of_freedom = self.n_units - 1.0
        self.greatest_weight = 1.0  # of a row
        if tasks:
            self.degrees_of_freedom = min(self.degrees_of_freedom, tasks.degrees_of_freedom(self.unit_of_row))
            self.greatest_weight = float(tasks.weights.max())
        self.scale = scale or default_scale(problem)
        if test_share is None:
            test_share = DEFAULT_TEST_SHARE if problem.provenance.has_splits else 0
        self.test_share = test_share
        self.has_splits = test_share > 0
        self.totals: Losses  # of each model on each unit
        if self.has_splits:
            self.totals = _spread_out(problem.losses, test_share)
        else:
            self.totals = self.by_unit(tasks.stand_ins(self.unit_of_row) if tasks else problem.losses)
        self.is_binary = problem.is_binary and self.scale == UNIT and not self.has_splits
        self.is_pass_fail = self.is_binary and self.totals is problem.losses
        # A split's result is a mean, which has little skew, and exact tests need no allowance for it.
        self.allows_for_skew = not (self.is_pass_fail or self.has_splits)

    def by_unit(self, losses: Losses) -> Losses:
        if self.n_units == self.n_rows:
            return losses
        rows = (losses.dense(slice(h, h + 1))[:, 0] for h in range(self.n_models))
        return RealLosses(np.stack([np.bincount(self.unit_of_row, row) for row in rows]))

    @cached_property
    def span(self) -> float:
        """How far apart the table's losses lie; or where they are all the same, how far they could."""
        low, high = self.totals.span if self.has_splits else self.problem.hypotheses.span
        if high > low:
            return high - low
        return self.scale.width if math.isfinite(self.scale.width) else 1.0

    def differences(self, models: Ints) -> Iterator[tuple[slice, Floats]]:
        """Some units at a time: each model's total less the best's, [unit, model]."""
        for units in slices(self.n_units, len(models), _BLOCK_CELLS):
            yield units, self.totals.dense(models, units) - self.totals.dense(np.array([self.best]), units)

    def _residuals(self, models: Ints) -> Iterator[Floats]:
        for units, block in self.differences(models):
            block -= np.outer(self.sizes[units], self.gaps[models])
            yield block

    def products(self, models: Ints, n_first: int | None = None) -> Floats:
        """Sums of products of the differences about their means: of the first few models with all."""
        return sum((block[:, :n_first].T @ block for block in self._residuals(models)), np.zeros(1))

    def paired_cubes(self, models: Ints, n_first: int) -> Floats:
        """[one of the first few, any model]: `Moments.cubes` for the second's losses less the first's."""
        mixed = np.zeros((n_first, len(models)))
        for block in self._residuals(models):
            block /= self.span
            squared = block * block
            mixed[:, n_first:] += squared[:, :n_first].T @ block[:, n_first:]
            with_squares = block[:, :n_first].T @ squared
            mixed[:, :n_first] += with_squares[:, :n_first].T
            mixed -= with_squares
        model_cubes = self.moments.cubes[models]
        return model_cubes - model_cubes[:n_first, None] + 3 * mixed

    @cached_property
    def moments(self) -> Moments:
        squares, cubes, fourth_powers, largest_square, n_unusual = np.zeros((5, self.n_models))
        for block in self._residuals(np.arange(self.n_models)):
            block /= self.span  # or the powers of huge losses would overflow
            squared = block * block
            squares += squared.sum(axis=0)
            cubes += np.einsum("um,um->m", squared, block)
            fourth_powers += np.einsum("um,um->m", squared, squared)
            largest_square = np.maximum(largest_square, squared.max(axis=0))
            n_unusual += (np.abs(block - np.median(block[:_FEW_UNITS], axis=0)) > _ROUNDING).sum(axis=0)
        return Moments(squares, cubes, fourth_powers, largest_square, n_unusual)

    @property
    def squares(self) -> Floats:
        """For each model, the sum of squares of its differences from the best, about their mean."""
        return self.moments.squares * self.span**2

    @property
    def error_of_squares(self) -> Floats:
        """The standard error of that sum."""
        variance = self.moments.fourth_powers - self.moments.squares**2 / self.n_units
        return np.sqrt(np.maximum(variance, 0)) * self.span**2

    @cached_property
    def surprise(self) -> float:
        """How far two models might differ on a unit that has not been seen: as far as most do on some unit here.

        Few differences show little of how large one can be: after k, the next is the largest with chance 1/(k + 1). So
        it is at least that share of as far as they can differ, and between copies it is all of that.
        """
        if self.is_pass_fail:
            return 1.0
        is_bounded = math.isfinite(self.scale.width) and not self.has_splits
        typical = (self.scale.width if is_bounded else self.span) * float(self.sizes.mean()) * self.greatest_weight
        largest = np.sqrt(self.moments.largest_square)
        if (varies := largest > _ROUNDING).any():
            least = typical / (float(np.median(self.moments.n_unusual[varies])) + 1)
            typical = max(self.span * float(np.median(largest[varies])), least)
        return max(typical, self.greatest_weight) if self.is_binary else typical

    @property
    def step(self) -> float:
        """What one more unit could do to a difference of two risks, in whole counts or in a heavy tail."""
        return self.surprise / self.n_rows

    def critical_value(self, alpha: float) -> float:
        """In standard errors, for one side."""
        return float(-ndtri(alpha) if self.is_pass_fail else -stdtrit(self.degrees_of_freedom, alpha))

    def margins(self, squares: Floats, alpha: float, cubes: Floats | None = None) -> Floats:
        """How far a difference of two risks may lie above its estimate. Negate the cubes for how far below.

        Some imagined units, on which the two differ either way, keep it from vanishing where the table shows little.
        """
        z = self.critical_value(alpha)
        imagined = z * z / 2 if self.is_pass_fail else _IMAGINED
        margins = z * np.sqrt(squares * self.n_units / (self.n_units - 1) + imagined * self.surprise**2)
        if cubes is not None and self.allows_for_skew:
            spread = np.sqrt(squares)
            skew = cubes / np.maximum(spread / self.span, _ROUNDING) ** 3
            margins += _allowance_for_skew(_SKEW_FACTOR * skew, alpha) * spread
        return margins / self.n_rows + self.step


def _spread_out(losses: Losses, test_share: float) -> RealLosses:
    """Overlapping splits' losses, stretched about each model's mean until they can be taken for independent ones.

    The mean of n splits has the variance (1/n + test size / training size) s², not s²/n (Nadeau and Bengio, 2003).
    """
    table = losses.dense(slice(None)).T
    means = table.mean(axis=1, keepdims=True)
    stretch = math.sqrt(1 + losses.n_points * test_share / (1 - test_share))
    return RealLosses(np.ascontiguousarray(means + stretch * (table - means)))


def _allowance_for_skew(skew: Floats, alpha: float) -> Floats:
    """The standard errors to add on the side of the long tail, for a mean of this skewness (Hall, 1992).

    With skewness a, the statistic t + at²/3 + a²t³/27 + a/6 is nearly normal. The other side is never narrowed.
    """
    z = -ndtri(alpha)
    skew = np.clip(skew, _LEAST_SKEW, 1)
    return np.maximum(3 / skew * (1 - np.cbrt(1 - skew * (z + skew / 6))) - z, 0)
