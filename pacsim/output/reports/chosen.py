"""What `choose` finds."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from pacsim.output.reports.evaluation import Evaluation


class Model(TypedDict):
    name: str
    risk: float
    gap_low: float | None  # limits for its true risk less the least of the others'; None if there are no others
    gap_high: float | None
    chance_picked: float  # on a redrawn table


@dataclass(frozen=True, repr=False)
class Chosen(Evaluation):
    """An accuracy or a score is 1 − risk."""

    verdict: Literal["settled", "undecided"]  # whether `excess_high` is at most ε
    best: str  # the model of least risk on the table
    score: float  # its result there, as `measure` names it
    tied: list[str]  # these hold the truly best model
    risk: float
    risk_corrected: float  # for having been picked
    risk_low: float
    risk_high: float
    excess_high: float  # how much worse than the truly best it may be
    m_plan: int | None  # examples with which a pick is more than ε worse at most δ of the time
    m_subset: int | None  # the same for a random subset of the rows, against the table's best
    models: list[Model]  # best first
    delta: float
