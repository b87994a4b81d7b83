"""Raising a truth by gradient ascent in the logarithms of D's weights.

A trial counts with a weight g of its gauge's value X. For a chance, g is 1 above ε, and exp(−(ε − X)/width)
below, so that near misses show the way. For a mean, g is X. D changes E g in two ways, and a step follows each:

1. The samples that count become likelier if the points that they hold gain weight.
2. X itself is linear in D. Its pull stops at ε, so a step leaves many values right there, as the best D has them.

The width narrows from step to step.
"""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, slices
from pacsim.engine.samples import points_of, trial_keys
from pacsim.methods.direct.whole_samples import ObservedTrials, Observer
from pacsim.study.worst.projection_kernel import lift
from pacsim.study.worst.starts import MARGIN
from pacsim.study.worst.subject import Candidate, Subject

_LEAST_WEIGHT = 0.01  # a trial that counts for less than this times the heaviest is dropped
_MOST_SLOPES = 2**18  # rows × points, in one step
_LEAST_ROWS = 32
_BATCH_DRAWS = 2**20
_PRIOR_DRAWS = 2.0  # added to a point's expected draws, so that a rare point is not moved by luck
_LONGEST_STEP = 1.0  # in a logarithm
_SEED_DRAWS = 0.5  # so many draws of a sample are first spread over all points, since a weight of 0 never grows
_NEGLIGIBLE_DRAWS = 0.004  # a point that a sample holds less often than this ends with no weight
_CLIMBING_MARGIN = 2e-3
_CLIMBING_PASSES = 20
_FINAL_PASSES = 200
_FINAL_MARGINS = (10 * MARGIN, 1e-4, 1e-3, 1e-2)  # the first that the lift can keep is taken


class Schedule(NamedTuple):
    """Each pair is for the first step and for the last."""

    n_steps: int
    sharpness: tuple[float, float]  # ε/width, over 1 + ln(1/chance)
    rate: tuple[float, float]
    seeds_all_points: bool


# Soft and long steps leave a local peak, and sharp and short ones find its top.
EXPLORE = (
    Schedule(n_steps=40, sharpness=(1.2, 12.0), rate=(4.0, 1.0), seeds_all_points=True),
    Schedule(n_steps=40, sharpness=(2.0, 12.0), rate=(3.0, 1.0), seeds_all_points=True),
    Schedule(n_steps=40, sharpness=(1.2, 8.0), rate=(8.0, 1.0), seeds_all_points=True),
)
POLISH = Schedule(n_steps=12, sharpness=(5.0, 30.0), rate=(1.5, 0.4), seeds_all_points=False)


class _Evidence(NamedTuple):
    """What one step's trials show. A *row* stands for the trials that have the same slopes and value."""

    value: float  # the truth, roughly
    weight: float  # Σ g
    draws: Floats  # Σ g × the draws of each point
    slopes: Floats  # [row, point]
    values: Floats
    row_weights: Floats


def climb(
    subject: Subject, start: Candidate, m: int, schedule: Schedule, stream: np.uint64, n_trials: int
) -> Candidate:
    """With so many trials to a step."""
    probability = start.probability
    if schedule.seeds_all_points:
        share = min(_SEED_DRAWS / m, 0.1)
        probability = (1 - share) * probability + share / len(probability)
    value = max(subject.estimates(start, np.array([m]), stream, n_trials)[0], 1 / n_trials)
    sharpnesses = np.geomspace(*schedule.sharpness, schedule.n_steps)
    for step, (sharpness, rate) in enumerate(zip(sharpnesses, np.geomspace(*schedule.rate, schedule.n_steps)), 1):
        width = subject.eps / (sharpness * (1 - math.log(min(value, 1))))
        keys = trial_keys(stream, step * n_trials, n_trials)
        evidence = _observe(subject, Candidate.of(start.target, probability), m, keys, width)
        if evidence is None:
            break
        value = max((value + evidence.value) / 2, 1 / n_trials)
        probability = _step(subject, probability, evidence, m, rate, width, is_last=step == schedule.n_steps)
    return Candidate.of(start.target, probability)


def _observe(subject: Subject, candidate: Candidate, m: int, keys: np.ndarray, width: float) -> _Evidence | None:
    """None if no trial counts."""
    series = subject.series(candidate)
    observer = Observer.of(series)
    gauge_of = subject.truth.gauge(series)
    n_points = len(candidate.weights)
    batches = list(slices(len(keys), m, _BATCH_DRAWS))
    most_rows = max(_MOST_SLOPES // n_points, _LEAST_ROWS) // len(batches) + 1
    total = 0.0
    weight = 0.0
    draws = np.zeros(n_points)
    rows = []
    for batch in batches:
        samples = observer.draw(keys[batch], np.array([m]))
        gauge = gauge_of(ObservedTrials(observer, samples))
        if subject.truth.is_probability:
            total += np.count_nonzero(gauge.values > subject.eps)
            weights = np.exp(np.minimum(gauge.values - subject.eps, 0) / width)
        else:
            total += float(gauge.values.sum())
            weights = np.maximum(gauge.values, 0)
        counting = np.flatnonzero(weights > _LEAST_WEIGHT * weights.max())
        if not len(counting):
            continue
        weights = weights[counting]
        weight += weights.sum()
        draws += np.bincount(points_of(samples.draws[counting, :m]).ravel(), weights.repeat(m), n_points)
        culprits = counting if gauge.culprits is None else gauge.culprits[counting]
        # A mean's pull does not depend on the value, and a chance's is in proportion to g.
        pulls = weights if subject.truth.is_probability else np.ones(len(counting))
        firsts, pulls = _rows(culprits, gauge.values[counting], pulls, most_rows)
        rows.append((gauge.slopes(counting[firsts]), gauge.values[counting[firsts]], pulls))
    if not rows:
        return None
    return _Evidence(total / len(keys), weight, draws, *map(np.concatenate, zip(*rows)))


def _rows(culprits: Ints, values: Floats, pulls: Floats, most: int) -> tuple[Ints, Floats]:
    """One trial for each different culprit and value, and their total pull. Of too many, the first stand for all."""
    _, firsts, row_of = np.unique(culprits + 1j * values, return_index=True, return_inverse=True)
    totals = np.bincount(row_of, pulls)
    kept = np.argsort(firsts, kind="stable")[:most]
    return firsts[kept], totals[kept] * (totals.sum() / totals[kept].sum())


def _step(
    subject: Subject, probability: Floats, evidence: _Evidence, m: int, rate: float, width: float, is_last: bool
) -> Floats:
    expected = evidence.weight * m * probability
    gradient = (evidence.draws - expected) / (expected + _PRIOR_DRAWS)
    if not subject.truth.is_probability:
        pull = np.einsum("r,rx->x", evidence.row_weights, evidence.slopes) / (evidence.weight * m)
        gradient += pull - (pull * probability).sum()
    moved = probability * np.exp(np.clip(rate * gradient, -_LONGEST_STEP, _LONGEST_STEP))
    if is_last:
        moved[(m * moved < _NEGLIGIBLE_DRAWS) & (moved < moved.max() / len(moved))] = 0
    moved /= moved.sum()
    if not subject.truth.is_probability:
        return moved

    slopes = np.ascontiguousarray(evidence.slopes)
    at_eps = np.einsum("rx,x->r", slopes, probability) + subject.eps - evidence.values
    caps = rate * evidence.row_weights / (evidence.weight * m * width)
    forces = np.zeros(len(caps))
    for margin in _FINAL_MARGINS if is_last else (_CLIMBING_MARGIN,):
        room = margin * subject.eps
        n_passes = _FINAL_PASSES if is_last else _CLIMBING_PASSES
        if lift(moved, slopes, at_eps + room, caps, forces, n_passes, room / 4) <= room / 4:
            break
    return moved / moved.sum()
