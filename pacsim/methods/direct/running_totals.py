"""Direct sampling of failure for a learner that sums losses, where samples are far longer than the table.

Only each hypothesis's total loss is kept, and no sample. A long stretch of draws is drawn as counts of each kind of
example. And whoever leads by k cannot be caught within k draws, so the sizes up to there need no look.
"""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells, Job, cells_name
from pacsim.engine.samples import trial_keys
from pacsim.kernels.counts import Urns
from pacsim.kernels.draws import Source
from pacsim.kernels.totals import KindTable
from pacsim.learners.merged import MergedClass
from pacsim.methods.direct.running_totals_kernel import DRAWS_AT_ONCE, Limits, Room, tally_failures
from pacsim.methods.route import SampledRoute, Work
from pacsim.methods.task import Task
from pacsim.problems import bitsets
from pacsim.problems.distribution import Distribution
from pacsim.quantities.failure import is_failure_of_sums
from pacsim.quantities.quantity import Series

_BINOMIAL = 25  # nanoseconds to draw one
_LOOK = 30  # nanoseconds to see who leads
# Outside these two limits whole samples are faster, and nothing is built to find that out.
_LEAST_M = 500
_MOST_HYPOTHESES = 4096
_TYPICAL_LEAD = 0.1  # in draws, over √m
_BATCH_NANOSECONDS = 2e7


class RunningTotalsRoute(SampledRoute):
    name = "running_totals"

    def applies(self, series: Series) -> bool:
        return is_failure_of_sums(series) and series.setting.replacement and series.setting.problem.has_small_table

    def cost(self, task: Task, cells: Cells) -> float:
        """Each ε has trials of its own, while whole samples serve them all."""
        setting = task.series.setting
        if cells.m.max() < _LEAST_M or setting.problem.n_hypotheses > _MOST_HYPOTHESES:
            return math.inf
        if task.series.quantity.survivor_rule(task.series) not in (None, "best"):
            return math.inf
        totals = task.payload(Totals.of)
        if totals is None:
            return math.inf
        return sum(map(totals.nanoseconds, cells.sizes_by_eps().values()))

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work | None:
        totals = task.payload(Totals.of)
        if totals is None or totals.n_good[cells.e.max()] == len(totals.table.rank):  # or else nobody fails there
            return None
        return Work(
            totals, [_TotalsJob(totals, e, sizes, task.direct_stream) for e, sizes in cells.sizes_by_eps().items()]
        )


class Totals(NamedTuple):
    """What it takes to keep every hypothesis's total loss."""

    table: KindTable
    source: Source  # of kinds
    n_good: list[int]  # at each ε
    longest_step: float  # the most that one draw can change the gap between two totals
    largest_loss: float
    counts_mistakes: bool

    @classmethod
    def of(cls, series: Series) -> Totals | None:
        """None where rounding could decide a pick."""
        assert series.rule is not None
        merged = MergedClass(series.rule.rates(series.setting).summing)
        if not merged.resolves_eps:
            return None
        table = merged.table
        spread: Floats | float
        if len(table.bits):
            spread = 1.0
            largest = 1.0
        else:
            spread = np.ptp(table.reals, axis=1)
            largest = np.abs(table.reals).max()
        return cls(
            table,
            Distribution("kinds", table.probability).source,
            n_good=[merged.n_good(e) for e in range(len(series.setting.eps))],
            longest_step=float(np.max(spread * table.weight)),
            largest_loss=float(largest * table.weight.max()),
            counts_mistakes=merged.counts_mistakes,
        )

    @property
    def nanoseconds_per_draw(self) -> float:
        return 1 + bitsets.n_words(len(self.table.rank)) * (0.7 if self.counts_mistakes else 1.5)

    @property
    def least_counted(self) -> int:
        return math.ceil(len(self.table.weight) * (1 + _BINOMIAL / self.nanoseconds_per_draw))

    def nanoseconds(self, sizes: Ints) -> float:
        gaps = np.diff(sizes, prepend=0)
        looks = np.minimum(gaps / (1 + _TYPICAL_LEAD * np.sqrt(sizes)), 1).sum()
        drawing = self.nanoseconds_per_draw * np.minimum(gaps, self.least_counted).sum()
        return float(_LOOK + drawing + looks * (_LOOK + len(self.table.rank) / 4))


class _TotalsJob(Job[Totals]):
    def __init__(self, totals: Totals, e: int, sizes: Ints, stream: np.uint64) -> None:
        self.e = e
        self.sizes = sizes
        self.stream = stream
        self.cells = Cells.at_one_eps(e, self.sizes)
        self.name = f"running totals {stream} {cells_name(self.cells)}"
        self.cost = totals.nanoseconds(self.sizes)
        self.batch = max(1, int(_BATCH_NANOSECONDS / self.cost))

    def tally(self, payload: Totals, first_trial: int, n_trials: int) -> np.ndarray:
        table = payload.table
        n_kinds = len(payload.table.weight)
        widest_tie = 2 * table.tolerance * (payload.largest_loss * self.sizes[-1] + table.scale)
        limits = Limits(payload.n_good[self.e], payload.longest_step, float(widest_tie), payload.least_counted)
        length = max(n_kinds + 1, DRAWS_AT_ONCE)
        total_type = np.int32 if payload.counts_mistakes else float
        room = Room(
            np.zeros(length, np.int32), np.zeros(length, total_type), np.zeros(len(table.rank) + 64, total_type)
        )
        keys = trial_keys(self.stream, first_trial, n_trials)
        changes = np.zeros(len(self.sizes) + 1, np.int64)
        tally_failures(table, limits, payload.source, Urns.empty(n_kinds), keys, self.sizes, room, changes)
        return changes.cumsum()[:-1]
