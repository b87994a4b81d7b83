"""The least and the greatest loss that a model could have, within which all limits must stay."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pacsim.messages import InputError
from pacsim.problems.definition import Definition
from pacsim.problems.losses import from_scores

# So many rows that hold the table's extreme suggest that the scale ends there, as with top ratings.
_LEAST_AT_AN_END = 5


class Scale(NamedTuple):
    """In losses. An end that is not known is infinite."""

    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def holds(self, other: Scale) -> bool:
        return self.low <= other.low and other.high <= self.high

    def clip(self, loss: float) -> float:
        return min(max(loss, self.low), self.high)


UNIT = Scale(0.0, 1.0)


def default_scale(problem: Definition) -> Scale:
    if problem.has_unit_losses:
        return UNIT
    if problem.measure == "loss" and problem.hypotheses.span[0] >= 0:
        return Scale(0.0, math.inf)
    return Scale(-math.inf, math.inf)


def given_scale(problem: Definition, ends: tuple[float, float], models: Iterable[int]) -> Scale:
    """From the user's least and greatest result, which must hold all those of these models."""
    losses = from_scores(np.array(ends)) if problem.higher_is_better else np.array(ends)
    scale = Scale(float(losses.min()), float(losses.max()))
    for h in models:
        model_losses = problem.losses.dense(slice(h, h + 1))
        outside = model_losses[(model_losses < scale.low) | (model_losses > scale.high)]
        if len(outside):
            raise InputError(
                f"{problem.name_of(h)!r} has the result {problem.as_measured(float(outside[0])):.15g}, which lies "
                f"outside --range {ends[0]:.15g}:{ends[1]:.15g}. Mend the result, or widen the range."
            )
    return scale


def narrowed_scale(problem: Definition, known: Scale, limits: tuple[float, float]) -> Scale:
    """The known scale, with an open end closed where results pile up at the table's extreme and a limit passes them.

    That is an assumption, which the report must state.
    """
    low, high = known
    least, greatest = problem.hypotheses.span
    if math.isinf(low) and limits[0] < least and _is_piled_up(problem, least):
        low = least
    if math.isinf(high) and limits[1] > greatest and _is_piled_up(problem, greatest):
        high = greatest
    return Scale(low, high)


def _is_piled_up(problem: Definition, loss: float) -> bool:
    """Counted by rows, so that copies of a model add nothing."""
    return int((problem.losses.table == loss).any(axis=0).sum()) >= _LEAST_AT_AN_END
