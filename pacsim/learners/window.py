"""What a scoring function sees: the losses of up to 64 hypotheses on a batch of growing samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pacsim.arrays import Floats, Ints, aligned_floats, slices
from pacsim.engine.samples import Samples, points_of
from pacsim.kernels.simd import Width
from pacsim.kernels.statistics import running_counts, running_sums, strip_width
from pacsim.learners.transforms import LossTransform
from pacsim.problems import bitsets
from pacsim.problems.blocks import lay_out
from pacsim.problems.losses import BinaryLosses
from pacsim.problems.setting import Setting

WIDTH = 64
_MOST_CELLS = 2**24  # floats in any one array
_CACHED_SCORES = 2**18


@dataclass(frozen=True, eq=False)
class Window:
    """Draw i of trial t has the losses table[rows[t, i]]. Statistics come out as [trial, size, member]."""

    samples: Samples  # whose draws are rows of the table
    members: Ints
    losses: np.ndarray  # the table; or if that holds only 0 and 1, a word to each of its rows
    points: Ints  # of each row of the table
    notes: dict[str, Any] = field(default_factory=dict)  # what a score has worked out of the table, for more trials

    @property
    def rows(self) -> Ints:
        return self.samples.draws

    @property
    def table(self) -> Floats:
        if self.losses.dtype != np.uint64:
            return self.losses
        floats = aligned_floats((len(self.losses), len(self.members)))
        floats[:] = bitsets.unpack(self.losses[:, None], len(self.members))
        return floats

    @property
    def m(self) -> Floats:
        return self.samples.sizes[:, None].astype(float)

    @property
    def strip(self) -> Width:
        return strip_width(len(self.members))

    def compute(self, statistic: Callable[..., None], table: np.ndarray, *more: Any) -> Floats:
        """Run one of the kernels in `kernels.statistics`."""
        out = aligned_floats((len(self.rows), len(self.samples.sizes), len(self.members)))
        statistic(table, self.rows, self.samples.sizes, out, *more)
        return out

    def sums(self, table: Floats | None = None, weights: Floats | None = None) -> Floats:
        """Σ weights[trial, draw] × loss over each sample; `table` puts a function of the loss in its place."""
        if table is None and weights is None and self.losses.dtype == np.uint64:
            return self.compute(running_counts, self.losses)
        weights = np.empty((0, 0)) if weights is None else weights
        return self.compute(running_sums, self.table if table is None else table, weights, self.strip)

    def means(self, table: Floats | None = None, weights: Floats | None = None) -> Floats:
        sums = self.sums(table, weights)
        sums /= self.m
        return sums

    def by_trials(self, n_arrays: int = 1) -> Iterator[tuple[slice, Window]]:
        """A few trials at a time, so that so many arrays of their scores stay in the cache."""
        for part in slices(len(self.rows), n_arrays * len(self.samples.sizes) * len(self.members), _CACHED_SCORES):
            yield part, replace(self, samples=self.samples.part(part))

    def in_parts(self, score: Callable[[Window], Floats], cells_each: int) -> Floats:
        """For a score that takes `cells_each` floats of working space to a member: a few members at a time."""
        parts = list(slices(len(self.members), cells_each, _MOST_CELLS))
        if len(parts) == 1:
            return score(self)
        windows = (Window(self.samples, self.members[p], self.table[:, p].copy(), self.points) for p in parts)
        return np.concatenate(list(map(score, windows)), axis=2)


class Windows:
    """Some hypotheses, ready to be looked at 64 at a time. 0/1 losses stay bits until then."""

    def __init__(self, setting: Setting, hypotheses: Ints, transform: LossTransform) -> None:
        losses = setting.problem.losses
        change = transform.change
        self.members = [hypotheses[part] for part in slices(len(hypotheses), 1, WIDTH)]
        self.is_noisy = setting.noise.is_present
        self.weights = (
            transform.weights if transform.weights is None or self.is_noisy else transform.weights[::2]
        )  # by row
        self.tables: Any  # [window][point, member]; for bits, one word holds a point's members
        if isinstance(losses, BinaryLosses):
            blocks = lay_out(losses.table, losses.n_points, [hypotheses], 1)
            self.tables = blocks.right ^ blocks.present[:, None]
            self.present = blocks.present[:, 0]
        else:
            self.tables = [aligned_floats((losses.n_points, len(members))) for members in self.members]
            for members, table in zip(self.members, self.tables):
                for part in slices(len(members), losses.n_points, _MOST_CELLS):
                    table[:, part] = change(losses.dense(members[part])) if change else losses.dense(members[part])

    def _by_draw(self, w: int) -> np.ndarray:
        """Under noise, each point's row is followed by that for its flipped label."""
        table = self.tables[w]
        return np.hstack([table, table ^ self.present[w]]).reshape(-1, 1) if self.is_noisy else table

    def least_losses(self, windows: range, run: int) -> Floats:
        """[row, run]: the least loss in each run of so many members."""
        columns = []
        for w in windows:
            table = self._by_draw(w)
            starts = np.arange(0, len(self.members[w]), run)
            if table.dtype == np.uint64:
                masks = np.uint64(2**run - 1) << starts.astype(np.uint64) & self.present[w]
                columns.append(table & masks == masks)
            else:
                columns.append(np.minimum.reduceat(table, starts, axis=1))
        return np.hstack(columns, dtype=float)

    def over(self, samples: Samples) -> Iterator[Window]:
        """Each window, on all the trials."""
        rows = self.as_rows(samples)
        for w in range(len(self.members)):
            yield from self.one(rows, w)

    def as_rows(self, samples: Samples) -> Samples:
        """With each draw as its row in the tables. The next two methods take samples in this form."""
        return samples if self.is_noisy else replace(samples, draws=points_of(samples.draws))

    def one(self, rows: Samples, w: int) -> Iterator[Window]:
        return self.of(rows, self._by_draw(w), self.members[w])

    def of(self, rows: Samples, table: np.ndarray, members: Ints) -> Iterator[Window]:
        """Long samples and long grids get narrower windows, so that neither the table nor a score grows huge."""
        used = np.arange(len(table))
        draws = rows.draws
        if len(table) > draws.size:  # most points are not drawn: leave them out
            used = draws.ravel()
            table = table[draws.ravel()]
            rows = replace(rows, draws=np.arange(draws.size, dtype=np.uint32).reshape(draws.shape))
        for part in slices(len(members), max(len(table), len(rows.sizes)), _MOST_CELLS):
            part_losses = table[:, 0] >> np.uint64(part.start) if table.dtype == np.uint64 else table[:, part]
            window = Window(rows, members[part], np.ascontiguousarray(part_losses), used >> self.is_noisy)
            if self.weights is not None:
                weighted = aligned_floats((len(table), len(window.members)))
                window = replace(window, losses=np.multiply(window.table, self.weights[used, None], out=weighted))
            yield window
