"""Direct sampling of failure for a learner that sums losses, where samples are far longer than the table."""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Ints
from pacsim.engine.job import Cells, Job, cells_name
from pacsim.engine.samples import trial_keys
from pacsim.kernels.contest import Table
from pacsim.kernels.counts import Urns
from pacsim.kernels.draws import Source
from pacsim.kernels.race import DRAWS_AT_ONCE, Room, Track, tally_races
from pacsim.learners.contest import Contest
from pacsim.learners.search import table_nanoseconds
from pacsim.problems import bitsets
from pacsim.problems.distribution import Distribution
from pacsim.quantities.failure import is_failure_of_sums
from pacsim.quantities.quantity import Series

_BINOMIAL, _LOOK = 25, 30  # nanoseconds
_LEAST_M, _MOST_HYPOTHESES = 500, 4096  # otherwise whole samples are faster, and no contest is built to see that
_TYPICAL_LEAD = 0.1  # in draws, over √m
_BATCH_NANOSECONDS = 2e7


class Race(NamedTuple):
    table: Table
    source: Source  # of kinds
    n_good: list[int]  # at each ε
    longest_step: float
    largest_loss: float
    counts_mistakes: bool

    @classmethod
    def of(cls, series: Series) -> "Race | None":
        """None where rounding could decide a pick."""
        assert series.rule is not None
        contest = Contest(series.rule.rates(series.setting).summing)
        table, n_good = contest.table, list(map(contest.n_good, range(len(series.setting.eps))))
        spread, largest = (1.0, 1.0) if len(table.bits) else (np.ptp(table.reals, axis=1), np.abs(table.reals).max())
        steps = float(np.max(spread * table.weight)), float(largest * table.weight.max())
        source = Distribution("kinds", table.probability).source
        return cls(table, source, n_good, *steps, contest.counts_mistakes) if contest.resolves_eps else None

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

    def is_faster(self, series: Series, cells: Cells) -> bool:
        """Each ε has a race of its own, while whole samples serve them all."""
        if self.n_good[cells[0].max()] == len(self.table.rank):  # nobody fails there
            return False
        racing = sum(self.nanoseconds(np.sort(cells[1][cells[0] == e])) for e in np.unique(cells[0]))
        return racing < table_nanoseconds(
            series.setting.problem.n_hypotheses, self.counts_mistakes, np.unique(cells[1])
        )


def may_race(series: Series, cells: Cells) -> bool:
    setting = series.setting
    is_small = setting.problem.n_hypotheses <= _MOST_HYPOTHESES and setting.problem.has_small_table
    return is_failure_of_sums(series) and setting.replacement and is_small and cells[1].max() >= _LEAST_M


class RaceJob(Job[Race]):
    def __init__(self, race: Race, e: int, sizes: Ints, stream: np.uint64) -> None:
        self.e, self.sizes, self.stream = e, np.sort(sizes), stream
        self.cells = np.full(len(sizes), e), self.sizes
        self.name = f"race {stream} {cells_name(self.cells)}"
        self.cost = race.nanoseconds(self.sizes)
        self.batch = max(1, int(_BATCH_NANOSECONDS / self.cost))

    def tally(self, payload: Race, first_trial: int, n_trials: int) -> np.ndarray:
        table, n_kinds = payload.table, len(payload.table.weight)
        widest_tie = 2 * table.tolerance * (payload.largest_loss * self.sizes[-1] + table.scale)
        track = Track(payload.n_good[self.e], payload.longest_step, float(widest_tie), payload.least_counted)
        length, total_type = max(n_kinds + 1, DRAWS_AT_ONCE), np.int32 if payload.counts_mistakes else float
        room = Room(
            np.zeros(length, np.int32), np.zeros(length, total_type), np.zeros(len(table.rank) + 64, total_type)
        )
        keys, changes = trial_keys(self.stream, first_trial, n_trials), np.zeros(len(self.sizes) + 1, np.int64)
        tally_races(table, track, payload.source, Urns.empty(n_kinds), keys, self.sizes, room, changes)
        return changes.cumsum()[:-1]
