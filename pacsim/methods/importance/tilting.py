"""Importance sampling of failure where no hypothesis is perfect, so that a failing one must beat all the good ones.

Draw a failing h in proportion to its term of `rate_sum`, and a sample from D tilted so that h does as well as they do.
The trial yields h's share of the failure, times the likelihood ratio over h's term, which is at most 1 wherever h wins.
"""

from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.kernels.counts import Urns
from pacsim.kernels.rates import Tilts
from pacsim.kernels.totals import KindTable
from pacsim.learners.merged import MergedClass
from pacsim.messages import ReachError
from pacsim.methods.importance.importance_route import LOG_HOPELESS_CEILING, LOG_LOW_CEILING, ImportanceRoute
from pacsim.methods.importance.mixture import Mixture, MixtureJob
from pacsim.methods.importance.tilting_kernel import Patterns, Trial, tally_tilted
from pacsim.methods.route import Work
from pacsim.methods.task import Task
from pacsim.problems import bitsets
from pacsim.quantities.failure import is_failure_of_sums
from pacsim.quantities.quantity import Series, Truth

# Rough costs, in nanoseconds.
_DRAW = 2
_BINOMIAL = 25
_BLOCK = 1.5  # to add one draw to the totals of a block of hypotheses
_TRIAL = 50

_COUNTING_SHARE = 0.1  # the share of trials that have the whole class scored
_LEAST_ROULETTE_WEIGHT = 0.05
_BATCH_NANOSECONDS = 5e7
_MOST_TRIALS = 16384  # in a batch


class TiltingRoute(ImportanceRoute):
    name = "tilting"

    def applies(self, series: Series) -> bool:
        setting = series.setting
        if not (is_failure_of_sums(series) and setting.replacement and setting.problem.hypotheses.has_table):
            return False
        return series.quantity.survivor_rule(series) is None  # or else the tilt is infinite, which is Karp–Luby

    def check(self, series: Series) -> None:
        assert series.rule is not None
        if series.setting.problem.is_binary:
            return
        if not MergedClass(series.rule.rates(series.setting).summing).resolves_eps:
            raise ReachError("some losses are so large that rounding could decide a pick")

    def cost(self, task: Task, cells: Cells) -> float:
        return _DRAW * float(cells.m.sum())

    def trial_nanoseconds(self, task: Task, cells: Cells) -> float:
        """As if every trial had the whole class scored, which happens where one failing hypothesis stands out."""
        tilting = task.payload(Tilting)
        return sum(job.cost + tilting.scoring_cost(job.sizes) for job in tilting.jobs(cells, task.seed, "cost"))

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work:
        return task.payload(Tilting).work(task, cells)

    def beats_counting(self, task: Task, cells: Cells, effort: Effort) -> Bools:
        """Most of its trials yield 0, so the ceiling alone tells."""
        series = task.series
        assert series.rule is not None
        bound = series.rule.rates(series.setting).leader_sum(int(cells.e.max()))  # which needs no tilts
        is_hopeless = bound(cells.m.max(keepdims=True))[0] > LOG_HOPELESS_CEILING
        if is_hopeless or not task.payload(Tilting).merged.resolves_eps:
            return np.zeros(cells.n_cells, bool)
        return task.payload(Tilting).log_ceilings(cells) <= LOG_LOW_CEILING


class _Payload(NamedTuple):
    table: KindTable
    tilts: list[Tilts]  # at each ε


class Tilting(Mixture):
    payload: _Payload
    most_widening = 1.5
    most_growth = 1.5  # larger sizes need more trials for one precision

    def __init__(self, series: Series[Truth]) -> None:
        assert series.rule is not None
        rates = series.rule.rates(series.setting)
        self.merged = merged = MergedClass(rates.summing)
        self.payload = _Payload(merged.table, [rates.tilts(merged, e) for e in range(len(series.setting.eps))])

    def log_bases(self, e: int) -> Floats:
        return self.payload.tilts[e].rates

    def job(self, e: int, sizes: Ints, ceiling: Floats, seed: int, purpose: str) -> MixtureJob:
        drawing = self._drawing_cost(self.payload.tilts[e], sizes)
        scoring = _COUNTING_SHARE * self.scoring_cost(sizes)
        job = _TiltedJob(self, e, sizes, ceiling, seed, f"{purpose} tilted")
        job.cost = drawing + scoring
        job.batch = int(np.clip(_BATCH_NANOSECONDS / job.cost, 1, _MOST_TRIALS))
        job.counts_mistakes = self.merged.counts_mistakes
        # The dearer it is to score the class, the fewer of the light trials are worth it.
        job.least_weight = float(np.clip(np.sqrt(scoring / drawing) / 8, _LEAST_ROULETTE_WEIGHT, 1))
        return job

    def _drawing_cost(self, tilts: Tilts, sizes: Ints) -> float:
        n_patterns = self.merged.n_kinds
        if self.merged.counts_mistakes:
            n_competitors = int(np.diff(tilts.starts)[tilts.rates.argmax()])
            n_patterns = min(2 ** (n_competitors + 1), n_patterns)
        return _TRIAL + min(_DRAW * int(sizes[-1]), _BINOMIAL * n_patterns) + 2 * _DRAW * len(sizes)

    def scoring_cost(self, sizes: Ints) -> float:
        merged = self.merged
        m = int(sizes[-1])
        n_blocks = bitsets.n_words(merged.n_columns) if merged.counts_mistakes else merged.n_columns / 16
        breaking_up = min(_DRAW * m, _BINOMIAL * merged.n_kinds)
        return breaking_up + (min(m, merged.n_kinds) + 8 * len(sizes)) * n_blocks * _BLOCK


class _TiltedJob(MixtureJob[_Payload]):
    counts_mistakes: bool
    least_weight: float

    def tally(self, payload: _Payload, first_trial: int, n_trials: int) -> np.ndarray:
        table = payload.table
        tilts = payload.tilts[self.e]
        keys, forced = self.draw_hypotheses(tilts.rates, first_trial, n_trials)
        order = np.argsort(forced, kind="stable")
        n_competitors = int((tilts.starts[forced + 1] - tilts.starts[forced]).max())
        space = self._working_space(table, n_competitors)
        moments = np.zeros((2, len(self.sizes)))
        tally_tilted(table, tilts, forced[order], keys[order], self.sizes, self.top, self.least_weight, *space, moments)
        return moments

    def _working_space(self, table: KindTable, n_competitors: int) -> tuple[Patterns, Urns, Trial]:
        n_kinds = len(table.weight)
        n_rows = n_kinds + 1  # one to spare
        total_type = np.int32 if self.counts_mistakes else float
        gaps = np.empty((n_rows, max(n_competitors, 1)))
        patterns = Patterns(
            gaps=gaps,
            gap_words=gaps.view(np.uint64),
            slots=np.zeros(2 << n_rows.bit_length(), np.int32),
            of_kind=np.zeros(n_rows, np.int32),
            ends=np.zeros(n_rows, np.int32),
            kinds=np.zeros(n_kinds, np.int32),
        )
        trial = Trial(
            behind=np.empty(n_competitors),
            drawn=np.zeros(n_rows, np.int32),
            waiting=np.zeros(n_rows, np.int32),
            n_waiting=np.zeros(n_rows, np.int32),
            kinds=np.zeros(2 * n_rows, np.int32),
            amounts=np.zeros(2 * n_rows, total_type),
            totals=np.zeros(len(table.rank) + 64, total_type),
        )
        return patterns, Urns.empty(2 * n_rows), trial
