"""Direct sampling of what the version space decides: `misleading`, and ERM's failure where it is realizable.

The version space is the hypotheses that have made no mistake so far, the *survivors*. Each is a bit, and a draw clears
the bits of those who err on it. A block of hypotheses is dropped once it has no survivor, so no loss is ever added up.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats, Ints, Words, aligned_zeros
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells, Job, cells_name
from pacsim.kernels.batch import RING, Batch, Blocks
from pacsim.kernels.draws import Source
from pacsim.kernels.survivors import ANY, COUNT, FIRST, tally_direct
from pacsim.learners.rule import PickingRule
from pacsim.learners.search import table_nanoseconds
from pacsim.methods.route import SampledRoute, Work
from pacsim.methods.task import Task
from pacsim.problems.blocks import lay_out, width_of
from pacsim.problems.definition import Definition
from pacsim.problems.minimal_sets import drop_supersets
from pacsim.quantities.quantity import Series, Truth

_STORED_DRAWS = 2048
_STAYS_IN_CACHE = 2**19  # bytes
_BATCH_BYTES = 2**23
_BATCH_NANOSECONDS = 3e8  # compiled code does not see Ctrl-C
_PATIENCE = 200_000  # rows that the search for supersets may read in vain, beyond one pass over the class

_FOLLOW = 0.7 / 512  # nanoseconds to follow one hypothesis for one draw
_LEAST_DRAWS = 10  # for which a hypothesis is followed
_LIFETIMES = 6  # it is followed for so many times 1/risk draws
_FEW_SETS = 30  # nanoseconds for a trial, where only a few minimal sets are left


def survivor_ties(series: Series) -> str | None:
    """If the series is the chance that a bad survivor is picked, and there is a table: the rule that picks."""
    setting = series.setting
    if not (isinstance(series.quantity, Truth) and setting.replacement and setting.problem.hypotheses.has_table):
        return None
    return series.quantity.survivor_rule(series)


class VersionSpaceRoute(SampledRoute):
    name = "version_space"

    def applies(self, series: Series) -> bool:
        return survivor_ties(series) not in (None, "best")  # the best survivor is never bad

    def cost(self, task: Task, cells: Cells) -> float:
        setting = task.series.setting
        ties = survivor_ties(task.series)
        sizes = np.unique(cells.m)
        if ties == "worst" and setting.family and setting.family.has_few_minimal_sets:
            return _FEW_SETS
        following_all = table_nanoseconds(setting.problem.n_hypotheses, True, sizes)
        if ties in ("first", "tightest"):
            return following_all
        log_right, counts = setting.family.risks_above(Fraction(0)) if setting.family else setting.census.bad_risks(0)
        draws = _LEAST_DRAWS + np.minimum(sizes[-1], _LIFETIMES / -log_right)
        return min(_FOLLOW * float(counts @ draws), following_all)

    def work(self, task: Task, cells: Cells, effort: Effort) -> Work | None:
        space = task.payload(VersionSpace.of)
        return Work(space, [SurvivorJob(space, cells, task.direct_stream)])


@dataclass(frozen=True, eq=False)
class VersionSpace:
    """Hypotheses in parts of falling band, so that parts 0 to `last_part(e)` are those bad at e.

    Unless the question is ANY, one more part holds the good hypotheses.
    """

    blocks: Blocks
    source: Source
    mode: int
    n_eps: int
    error_sets: Words
    log_right: Floats
    fewest_survivors: int  # in a sample that some bad hypothesis survives, among those that are counted

    @classmethod
    def of(cls, series: Series[Truth]) -> VersionSpace:
        """With ties `worst`, to fail is to be misled."""
        problem = series.setting.problem
        table = series.setting.table
        n_eps = len(series.setting.eps)
        ties = series.quantity.survivor_rule(series)
        fewest = 1
        listed: Ints | slice = slice(None)
        if ties == "tightest":  # which is the first in an order of its own
            assert isinstance(series.rule, PickingRule)
            listed = series.rule.order_of(series.setting)
        error_sets = problem.error_sets[listed]
        parts = [np.flatnonzero(table.bands[listed] == band) for band in range(n_eps, -1, -1)]
        if ties == "worst":
            mode = ANY
            parts = [_minimal(problem, table.by_risk(part)) for part in parts[:-1]]
        elif ties in ("first", "tightest"):  # nothing after the first perfect hypothesis can come first
            mode = FIRST
            parts = [part[part <= table.n_errors[listed].argmin()] for part in parts]
        else:
            mode = COUNT
            parts = [table.by_risk(part) for part in parts]
            fewest += int((table.n_errors == 0).sum())
        blocks = lay_out(error_sets, problem.n_points, parts)
        return cls(blocks, problem.distribution.source, mode, n_eps, error_sets, table.log_right[listed], fewest)

    def last_part(self, e: int) -> int:
        return self.n_eps - 1 - e

    def bad(self, e: int) -> Ints:
        members = self.blocks.members[: self.blocks.starts[self.last_part(e) + 1]]
        return members[members >= 0]

    def cost(self, longest: int, always_bad: bool = False) -> float:
        """Nanoseconds for a trial: a block lasts about as long as its least risky member does."""
        members = self.blocks.members
        decay = -np.where(members >= 0, self.log_right[members], -np.inf).max(axis=1, initial=-np.inf)
        draws = np.minimum(longest, 6 / np.maximum(decay, 1e-12))
        horizon = longest if always_bad else draws[: self.blocks.starts[self.n_eps]].max(initial=0)
        return float(20 + 0.7 * (np.minimum(draws, horizon) + 10).sum())

    def batch_size(self, bytes_each: int, cost: float) -> int:
        """Enough trials to read each block's rows several times, as far as memory and patience allow."""
        n_points = self.source.n_points
        if self.blocks.right.nbytes < _STAYS_IN_CACHE:
            for_cache = 256
        elif n_points < 8192:
            for_cache = min(max(n_points, 512), 2048)
        else:
            for_cache = 4096
        return max(1, min(for_cache, _BATCH_BYTES // (bytes_each + 1), int(_BATCH_NANOSECONDS / cost)))

    def new_batch(self, size: int, longest: int) -> Batch:
        stored = min(_STORED_DRAWS, -(-longest // RING) * RING)
        return Batch(
            keys=np.zeros(size, np.uint64),
            avoid=np.zeros((0, 0), np.uint64),
            offsets=aligned_zeros(
                (size, stored + RING), np.uint16 if math.prod(self.blocks.right.shape[1:]) <= 2**16 else np.uint32
            ),
            drawn=np.zeros(size, np.int64),
            reach=np.zeros(size, np.int32),
            live=np.zeros(size + 3, np.uint32),
            survivors=aligned_zeros((size + 1, self.blocks.right.shape[2]), np.uint64),
        )


def _minimal(problem: Definition, by_risk: Ints) -> Ints:
    """As far as a short search finds them: supersets that stay only cost time."""
    one_pass = (len(by_risk) // 512 + 1) * problem.n_points
    return drop_supersets(problem, by_risk, _PATIENCE + one_pass, 50 * _PATIENCE + 4 * one_pass)[0]


class SurvivorJob(Job[VersionSpace]):
    """One growing sample serves every m and every ε."""

    def __init__(self, space: VersionSpace, cells: Cells, stream: np.uint64) -> None:
        self.cells = cells
        self.stream = stream
        self.mode = space.mode
        self.sizes, self.columns = np.unique(cells.m, return_inverse=True)
        self.parts = space.last_part(0) - cells.e
        self.name = f"direct {self.mode} {stream} {cells_name(cells)}"
        self.cost = space.cost(int(self.sizes[-1]))
        self.n_records = 0 if self.mode == ANY else len(self.sizes)  # for each part and trial
        self.batch = space.batch_size(4 * (space.n_eps + 1) * self.n_records, self.cost)

    def tally(self, payload: VersionSpace, first_trial: int, n_trials: int) -> np.ndarray:
        blocks = payload.blocks
        n_parts = len(payload.blocks.starts) - 1
        batch = payload.new_batch(min(self.batch, n_trials), int(self.sizes[-1]))
        seen = np.zeros((n_parts, self.n_records, len(batch.keys)), np.int32)
        counts = np.zeros((n_parts, len(self.sizes) + 1), np.int64)
        trials = self.stream, first_trial, n_trials
        tally_direct(blocks, payload.source, self.sizes, batch, *trials, self.mode, seen, counts, width_of(blocks))
        hits = n_trials - counts.cumsum(axis=1) if self.mode == ANY else counts.cumsum(axis=0)
        return hits[self.parts, self.columns]
