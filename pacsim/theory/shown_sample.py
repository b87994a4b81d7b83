"""The sample that `show` draws on a line or a plane, and what survives it."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.formulas.curves import log_powers
from pacsim.messages import InputError
from pacsim.options.study import ShowOptions
from pacsim.problems import bitsets
from pacsim.problems.definition import Definition
from pacsim.problems.setting import Setting
from pacsim.problems.streams import Stream

_DRAWABLE = ("thresholds", "intervals", "rectangles")
_DIRECTIONS = 200  # that are tried for a bad survivor of a class without a table
_MOST_CELLS = 1000  # to a side, in a picture

Box = list[tuple[int, int]]  # the first and last point on each axis, x first; no axes for the empty set


class Stage(NamedTuple):
    """After the first m examples."""

    m: int
    survivor: Box | None = None  # the bad one that was forced; or else the worst, where a table tells
    risk: float = 0.0
    n_survivors: int | None = None
    n_bad: int = 0


class ShownSample(NamedTuple):
    """On a line or a plane of n points to a side."""

    family: str
    eps: float
    n: int
    is_forced: bool  # to mislead
    points: Floats  # [draw, axis]
    target: Box
    stages: list[Stage]

    @property
    def is_positive(self) -> Bools:
        low, high = np.array(self.target or [(1, 0)], float).T
        return ((low <= self.points) & (self.points <= high)).all(axis=1)


def find_sample(problem: Definition, options: ShowOptions) -> ShownSample:
    """One sample, which grows through the sizes. To mislead, it is drawn as in importance sampling."""
    n_axes = (problem.parameters.get("d") or 2) if problem.family == "rectangles" else 1
    if problem.family not in _DRAWABLE or n_axes > 2:
        raise InputError(f"show draws thresholds, intervals and rectangles in a plane, not {problem.label}.")
    setting = Setting.of(problem, (options.eps,))
    values = problem.parameters
    n = values["n"]
    m = options.m[-1]
    target = [(values["target"], n - 1)] if problem.family == "thresholds" else [(values["lo"], values["hi"])] * n_axes
    shape = (n,) * n_axes
    is_forced = options.sample == "misleading"
    if is_forced:
        is_large = setting.family and not problem.hypotheses.has_table
        found = _from_edges(n, target, problem.family, options) if is_large else _from_table(setting, shape, options)
        if found is None:
            raise InputError(f"no sample of {m} misleads on {problem.label} at this ε. Lower --eps.")
        points, survivor, risk = found
        stages = [Stage(size, survivor, risk) for size in options.m]
    elif setting.family and not problem.has_small_table:
        points = np.floor(float(n) * Stream.SHOW.units(m * n_axes, options.seed).reshape(m, n_axes))
        stages = [Stage(size) for size in options.m]
    else:
        draws = _in_proportion(problem.distribution.weights, Stream.SHOW.units(m, options.seed))
        points = _coordinates(draws, shape)
        stages = [_survivors(setting, shape, draws[:size]) for size in options.m]
    return ShownSample(
        problem.family, float(options.eps), n, is_forced, points, target if _area(target) else [], stages
    )


def _coordinates(draws: Ints, shape: tuple[int, ...]) -> Floats:
    return np.transpose(np.unravel_index(draws, shape)[::-1])


def _errs_on(problem: Definition, h: int) -> Bools:
    return problem.losses.dense(slice(h, h + 1))[:, 0] > 0


def _box_of(problem: Definition, shape: tuple[int, ...], h: int) -> Box:
    assert problem.positive is not None
    members = np.nonzero((_errs_on(problem, h) ^ problem.positive).reshape(shape))[::-1]
    return [(int(axis.min()), int(axis.max())) for axis in members if len(axis)]


def _survivors(setting: Setting, shape: tuple[int, ...], draws: Ints) -> Stage:
    problem = setting.problem
    is_drawn = bitsets.pack(np.bincount(draws, minlength=problem.n_points) > 0)
    survivors = np.flatnonzero(~(problem.error_sets & is_drawn).any(axis=1))
    risks = setting.table.risks.values[survivors]
    worst = _box_of(problem, shape, int(survivors[risks.argmax()]))
    n_bad = int(np.count_nonzero(setting.table.bands[survivors]))
    return Stage(len(draws), worst, float(risks.max()), len(survivors), n_bad)


def _from_table(setting: Setting, shape: tuple[int, ...], options: ShowOptions) -> tuple[Floats, Box, float] | None:
    problem = setting.problem
    table = setting.table
    units = Stream.SHOW.units(options.m[-1] + 1, options.seed)
    terms = np.where(table.bands > 0, log_powers(table.log_right, options.m[-1]), -np.inf)
    if not np.isfinite(terms).any():
        return None
    h = int(_in_proportion(np.exp(terms - terms.max()), units[:1])[0])
    draws = _in_proportion(problem.distribution.weights * ~_errs_on(problem, h), units[1:])
    return _coordinates(draws, shape), _box_of(problem, shape, h), float(table.risks.values[h])


def disputed(sample: ShownSample, m: int) -> tuple[list[Floats], Bools]:
    """The points on which survivors disagree: the edges of some cells on each axis, and which cells are among them.

    A point is in some survivor unless a negative lies in the least box that holds both it and the positives.
    """
    n = float(sample.n)
    positives = sample.points[:m][sample.is_positive[:m]]
    negatives = sample.points[:m][~sample.is_positive[:m]]
    tight = [(axis.min(), axis.max() + 1) for axis in positives.T if len(axis)]
    if sample.family == "thresholds":
        tight = [(tight[0][0] if tight else n, n)]
    even = np.floor(np.linspace(0, n, min(sample.n, _MOST_CELLS) + 1))
    edges = [np.union1d(even, ends) for ends in tight] or [even] * sample.points.shape[1]
    is_ruled_out = np.histogramdd(negatives, edges)[0] > 0
    inside = [slice(*np.searchsorted(cuts, ends)) for cuts, ends in zip(edges, tight)]
    for axis, within in enumerate(inside):
        along = np.moveaxis(is_ruled_out, axis, 0)
        is_level = along[within].any(axis=0)
        for outward in along[: within.start][::-1], along[within.stop :]:
            outward[:] = np.logical_or.accumulate(outward)
        along |= is_level
    if inside:
        is_ruled_out[tuple(inside)] = True
    return edges, ~is_ruled_out


def _from_edges(n: int, target: Box, family: str, options: ShowOptions) -> tuple[Floats, Box, float] | None:
    """Move the target's edges in a random direction, just until it is bad: likely survivors are barely bad."""

    def risk(box: Box) -> Fraction:
        return Fraction(_area(box) + _area(target) - 2 * _area(_overlap(box, target)), n ** len(target))

    def moved(speeds: Floats, distance: int) -> Box:
        edges = [[edge + int(Fraction(speed) * distance) for edge, speed in zip(*pair)] for pair in zip(target, speeds)]
        return [(max(low, 0), n - 1 if family == "thresholds" else min(high, n - 1)) for low, high in edges]

    directions = 2 * Stream.SHOW.units(_DIRECTIONS * 2 * len(target), options.seed).reshape(_DIRECTIONS, -1, 2) - 1
    distances = [int(n * Fraction(2 ** (step / 4))) for step in range(-160, 40)]
    for speeds in directions:
        near = 0
        far = next((far for far in distances if risk(moved(speeds, far)) > options.eps), None)
        while far and far - near > 1:
            middle = (near + far) // 2
            near, far = (near, middle) if risk(moved(speeds, middle)) > options.eps else (middle, far)
        if far and risk(survivor := moved(speeds, far)) < 1:
            pieces = [piece for piece, is_wrong in pieces_of(n, target, survivor) if not is_wrong]
            units = Stream.SHOW.units((len(target) + 1) * options.m[-1], options.seed).reshape(len(target) + 1, -1)
            chosen = np.array(pieces, float)[_in_proportion(np.array(list(map(_area, pieces)), float), units[0])]
            points = chosen[..., 0] + np.floor(units[1:].T * (chosen[..., 1] - chosen[..., 0] + 1))
            return points, survivor if _area(survivor) else [], float(risk(survivor))
    return None


def _area(box: Box) -> int:
    return math.prod(max(0, high - low + 1) for low, high in box) if box else 0


def _overlap(box: Box, other: Box) -> Box:
    return [(max(a[0], b[0]), min(a[1], b[1])) for a, b in zip(box, other)]


def pieces_of(n: int, target: Box, survivor: Box) -> Iterator[tuple[Box, bool]]:
    """The grid cut along all edges, and whether the survivor errs on each piece."""
    boxes = [box for box in (target, survivor) if _area(box)]
    cuts = [sorted({0, n, *(edge for low, high in axis for edge in (low, high + 1))}) for axis in zip(*boxes)]
    for spans in product(*map(pairwise, cuts)):
        piece = [(start, stop - 1) for start, stop in spans]
        yield piece, sum(_area(_overlap(piece, box)) > 0 for box in boxes) == 1


def _in_proportion(weights: Floats, units: Floats) -> Ints:
    cumulative = weights.cumsum()
    return np.searchsorted(cumulative, units * cumulative[-1])
