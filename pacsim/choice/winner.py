"""The luck of the model that won on the table: redraws of the table, and an interval for its true risk."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from pacsim.arrays import Floats, Ints, slices
from pacsim.choice.sample import Sample
from pacsim.engine.intervals import clopper_pearson
from pacsim.learners.search import TOLERANCE
from pacsim.messages import Progress
from pacsim.problems.streams import Stream

_MOST_REDRAWS, _LEAST_REDRAWS = 4000, 400
_REDRAWN_UNITS = 5 * 10**7  # in all redraws together, unless that leaves too few
_BATCH_CELLS = 2**24
_STREAM_CELLS = 2**14
_FAIR_PART = 1 / 5  # of a scale, as one step is on a scale from 0 to 5
_HOPELESS = 1e-9  # the chance that a model which is left out would win a redraw


class Redraws(NamedTuple):
    chance_picked: Floats
    luck: float  # how much better the winner looks than it is


def redraw(sample: Sample, seed: int, progress: Progress | None) -> Redraws:
    """Pick on a redrawn table, and score the pick on the units that were left out (Tsamardinos et al., 2018)."""
    contenders = np.flatnonzero(sample.gaps <= sample.margins(sample.squares, _HOPELESS))
    n_redraws = int(np.clip(_REDRAWN_UNITS // sample.n_units, _LEAST_REDRAWS, _MOST_REDRAWS))
    wins = np.zeros(sample.n_models)
    luck = 0.0
    n_scored = 0
    for batch in slices(n_redraws, max(sample.n_units, len(contenders)), _BATCH_CELLS):
        counts = _counts(sample.n_units, seed, batch)
        drawn, left_out = np.zeros((2, len(counts), len(contenders)))
        for units, block in sample.differences(contenders):
            drawn += counts[:, units] @ block
            left_out += (counts[:, units] == 0) @ block
        tie = 0 if sample.is_pass_fail else TOLERANCE * sample.surprise * sample.n_units
        is_picked = drawn <= drawn.min(axis=1, keepdims=True) + tie
        shares = is_picked / is_picked.sum(axis=1, keepdims=True)
        rows_left = (counts == 0) @ sample.sizes
        wins[contenders] += shares.sum(axis=0)
        luck += float(((shares * left_out).sum(axis=1) / np.maximum(rows_left, 1)).sum())
        n_scored += int(np.count_nonzero(rows_left))
        if progress:
            progress("redrawing the table", batch.stop / n_redraws)
    return Redraws(wins / n_redraws, max(0.0, luck / max(n_scored, 1)))


def _counts(n_units: int, seed: int, redraws: slice) -> Ints:
    """[redraw, unit]: how often it is drawn. Short redraws share a stream, since starting one costs more than they."""
    counts = np.empty((redraws.stop - redraws.start, n_units), np.uint8)
    for part in slices(len(counts), n_units, _STREAM_CELLS):
        cells = counts[part].size
        units = Stream.REDRAW.units(cells, seed, redraws.start + part.start).reshape(-1, n_units)
        drawn = (units * n_units).astype(int) + np.arange(0, cells, n_units)[:, None]
        counts[part] = np.bincount(drawn.ravel(), minlength=cells).reshape(-1, n_units)
    return counts


def risk_limits(sample: Sample, alpha: float) -> tuple[float, float]:
    """Picking can only flatter, so only the upper limit must hold for every model at once."""
    alphas = (alpha / 2, alpha / 2 / sample.n_models)
    risk = float(sample.risks[sample.best])
    if sample.is_pass_fail:
        mistakes = np.round([risk * sample.n_rows])
        low, high = (clopper_pearson(mistakes, sample.n_rows, 2 * side)[i][0] for i, side in enumerate(alphas))
        return float(low), float(high)
    totals = sample.totals.dense(np.array([sample.best]))[:, 0]
    low = _limit(sample, totals, _extreme(sample, -1), alphas[0], -1)
    high = _limit(sample, totals, _extreme(sample, 1), alphas[1], 1)
    return sample.scale.clip(min(low, risk)), sample.scale.clip(max(high, risk))


def _extreme(sample: Sample, sign: int) -> float:
    """The least or the greatest mean loss to expect on a unit.

    That is the end of the scale, if the table uses a fair part of it or shows no spread on that side. Otherwise it is
    the winner's own extreme, or the median model's if that goes further.
    """
    end = sample.scale.high if sign > 0 else sample.scale.low
    if not sample.has_splits and sample.span >= _FAIR_PART * sample.scale.width:
        return end
    unweighted = sample.by_unit(sample.problem.losses) if sample.tasks else sample.totals
    columns = (unweighted.dense(slice(h, h + 1))[:, 0] for h in range(sample.n_models))
    ends = np.array([(sign * totals / sample.sizes).max() for totals in columns])
    extreme = sign * float(max(ends[sample.best], np.median(ends)))
    if abs(extreme - sample.risks[sample.best]) > TOLERANCE * sample.span:
        return extreme
    return end if math.isfinite(end) else extreme + sign * sample.span


def _limit(sample: Sample, totals: Floats, extreme: float, alpha: float, sign: int) -> float:
    """Student's, with some imagined units at the extreme, as Agresti and Coull's interval has for a proportion."""
    z = sample.critical_value(alpha)
    imagined = ndtri(alpha) ** 2 / 2
    size = float(sample.sizes.mean()) * sample.greatest_weight
    n_rows = sample.n_rows + imagined * size
    mean = (totals.sum() + imagined * size * extreme) / n_rows
    squares = ((totals - sample.sizes * mean) ** 2).sum() + imagined * (size * (extreme - mean)) ** 2
    return float(mean + sign * z * np.sqrt(squares * sample.n_units / (sample.n_units - 1)) / n_rows)
