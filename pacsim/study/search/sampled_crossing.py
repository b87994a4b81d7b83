"""Finding the m from which a sampled quantity stays at or below δ.

It need not fall steadily, so bisection will not do. A discarded pilot finds the range in which it crosses δ, and
then every single m in that range is told from δ. Only a learner that is too slow for that is bisected after all.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Ints
from pacsim.engine.effort import Effort
from pacsim.messages import log
from pacsim.methods.method import SampledMethod
from pacsim.methods.task import Task
from pacsim.quantities.quantity import Horizon
from pacsim.spec.numbers import MAX_SEARCHED_M
from pacsim.study.search.bisection import FIRST_SIZE, MOST_LOOKS, Looks, bisect
from pacsim.study.search.crossing import Answer, Goal
from pacsim.study.search.rounds import Sampled, in_rounds, measure

_UNRESOLVED = math.log(10)  # an upper limit this far above δ
_ATTEMPTS = 4
_LEAST_RANGE = 32
_ROOM_TO_GROW = 8  # times the horizon, where that is not proven
_PILOT_SIZES = 40  # evenly spaced, and as many log-spaced
_PILOT_ALPHA = 0.01
_PILOT_TAIL_TRIALS = 2**15
_PILOT_PRECISION = 0.3
_PILOT_LEAST_TRIALS = 1000
_PILOT_HITS = 100  # expected at δ
_LOG_CLEARLY_BELOW = 0.7  # a pilot's value counts as clearly below δ at about half of it
_MOST_FITTING = 1e7  # nanoseconds for one trial at every size of a range; the search takes some ten thousand
_BISECTED_SIZES = 8  # from which a bisection starts
_FAR_STRIDE = 8  # each stage of the far pilot goes this many times as far as the last
_FAR_SIZES = 6  # in a stage
_FAR_LEAST_TRIALS = 16
_FAR_CELLS = 2**26  # draws × hypotheses that a stage may always take


class _Range(NamedTuple):
    """The sizes among which a crossing is looked for."""

    first: int
    last: int
    limit: int  # how far it may grow
    is_proven: bool  # whether the quantity is known to be at or below δ past the limit

    @property
    def sizes(self) -> Ints:
        return np.arange(self.first, self.last + 1)


def farthest_size(task: Task) -> int:
    return min(task.series.setting.largest_sample, MAX_SEARCHED_M)


def _widest_range(task: Task, horizon: Horizon) -> _Range:
    farthest = farthest_size(task)
    if horizon.is_proven:
        end = min(horizon.end, farthest)
        return _Range(0, end, end, end == horizon.end)
    end = min(max(horizon.end, _LEAST_RANGE), farthest)
    return _Range(0, end, min(_ROOM_TO_GROW * end, farthest), False)


def _pilot_effort(task: Task, method: SampledMethod, goals: Iterable[Goal], effort: Effort) -> Effort:
    rarest = math.exp(min(log_delta for _, log_delta in goals))
    enough = max(_PILOT_LEAST_TRIALS, _PILOT_HITS / rarest)
    if enough <= _PILOT_TAIL_TRIALS / 8 or not method.reaches_tail(task.series):
        return Effort(int(min(effort.trials, enough)), None, _PILOT_ALPHA)
    thresholds = tuple(log_delta - below for _, log_delta in goals for below in (0, _LOG_CLEARLY_BELOW))
    return Effort(min(effort.trials, _PILOT_TAIL_TRIALS), _PILOT_PRECISION, _PILOT_ALPHA, thresholds)


def _pilot_sizes(last: int) -> Ints:
    sizes = np.r_[np.geomspace(1, last + 1, _PILOT_SIZES) - 1, np.linspace(0, last, _PILOT_SIZES)]
    return np.unique(sizes.round().astype(int))


def _narrowed(task: Task, method: SampledMethod, ranges: dict[Goal, _Range], effort: Effort) -> dict[Goal, _Range]:
    """The ranges in which a pilot sees the curves cross δ for the last time."""
    pilot = _pilot_effort(task, method, ranges, effort)
    task = replace(task, purpose="pilot for")
    narrowed = {}
    while ranges:
        curves = measure(task, method, {goal: _pilot_sizes(span.last) for goal, span in ranges.items()}, pilot)
        longer = {}
        for goal, span in ranges.items():
            curve = curves[goal]
            clearly_below = goal.log_delta - _LOG_CLEARLY_BELOW
            if curve.value[-1] > clearly_below and span.last < span.limit:
                longer[goal] = span._replace(last=min(3 * span.last, span.limit))
                continue
            first = max(0, curve.after_last(curve.low, goal.log_delta) - 1)
            last = span.last
            quiet = curve.m[curve.m >= curve.after_last(curve.value, clearly_below)]
            if len(quiet) and not span.is_proven and span.last < task.series.setting.largest_sample:
                last = min(last, _with_margin(quiet[0]))
            narrowed[goal] = span._replace(first=first, last=last)
        ranges = longer
    return narrowed


def _with_margin(m: int) -> int:
    return int(1.25 * m) + 16


def _far_pilot(
    task: Task, method: SampledMethod, horizons: dict[Goal, Horizon], effort: Effort
) -> tuple[dict[Goal, int], int]:
    """Past the horizons: the last size at which each curve is seen near or above δ, if any; and how far it looked.

    Each stage costs about as much as a pilot, so the farther it looks, the fewer trials it has.
    """
    ends = [_widest_range(task, horizon).last for horizon in horizons.values()]
    start = min(ends)
    far = min(max(horizon.far for horizon in horizons.values()), farthest_size(task))
    pilot = _pilot_effort(task, method, horizons, effort)
    task = replace(task, purpose="far pilot for")
    draws = max(pilot.trials * max(ends), _FAR_CELLS // task.series.setting.problem.n_hypotheses)
    risen = {}
    while start < far and draws // (stop := min(_FAR_STRIDE * start, far)) >= _FAR_LEAST_TRIALS:
        sizes = np.unique(np.geomspace(start, stop, _FAR_SIZES + 1)[1:].round().astype(int))
        curves = measure(
            task, method, dict.fromkeys(horizons, sizes), replace(pilot, trials=min(pilot.trials, draws // stop))
        )
        for (goal, curve), end in zip(curves.items(), ends):
            last = curve.after_last(curve.low, goal.log_delta - 2 * _LOG_CLEARLY_BELOW) - 1
            if last > end:
                risen[goal] = last
        start = stop
    return risen, start


def _is_above(task: Task, method: SampledMethod, goal: Goal, m: int, effort: Effort) -> Answer | None:
    """If a few fresh trials show the curve to be above δ at m, no answer up to there can hold."""
    trials = min(effort.trials, _PILOT_LEAST_TRIALS, max(4 * _FAR_LEAST_TRIALS, _FAR_CELLS // (_FAR_STRIDE * m)))
    check = Effort(trials, None, effort.alpha * 0.5**_ATTEMPTS)  # the share that the attempts leave
    curve = measure(replace(task, purpose="check of"), method, {goal: np.array([m])}, check)[goal]
    return Answer(curve.method[0], None, m + 1, None, m, trials) if curve.low[0] > goal.log_delta else None


def out_of_reach(
    task: Task, method: SampledMethod, goal: Goal, horizon: Horizon, effort: Effort, farthest: int, n_sizes: int
) -> Answer | None:
    """If no search of so many sizes, up to the farthest, could give an answer: the lack of one. The user is told."""
    delta = math.exp(goal.log_delta)
    label = task.series.label
    needed = math.log(2 * n_sizes / effort.alpha) / delta  # even without a hit
    if needed > effort.trials and not method.reaches_tail(task.series):
        log.warning(
            f"{label}: δ = {delta:.3g} is beyond the reach of direct sampling with {effort.trials:,} trials. "
            f"It would take --trials {needed * 1.5:.0e} or more."
        )
        return Answer("direct", trials=effort.trials)
    if horizon.rare_loss_until > farthest:
        log.warning(
            f"{label}: no sample size is given. Up to about m = {horizon.rare_loss_until:,}, one draw of a rare and "
            f"large loss could undo the best hypothesis's lead, and the search reaches only {farthest:,}. "
            "Cap the largest losses, or measure chosen sizes with `run`."
        )
        return Answer("direct")
    return None


def _is_too_slow(task: Task, span: _Range) -> bool:
    """Whether the learner is fitted anew at each size, and at too great a cost."""
    fitting = task.series.rule.fitting if task.series.rule else None
    return fitting is not None and fitting.nanoseconds(span.last) * len(span.sizes) > _MOST_FITTING


def _bisected(task: Task, method: SampledMethod, goal: Goal, span: _Range, effort: Effort) -> Answer:
    spaced = np.linspace(span.first, span.last, _BISECTED_SIZES).round().astype(int).tolist()
    sizes = sorted({min(FIRST_SIZE, span.first), *spaced})
    looks = Looks(task, method, [goal], replace(effort, alpha=effort.alpha / MOST_LOOKS), "")
    return bisect(looks, goal, dict.fromkeys(sizes, True))


def by_sampling(
    task: Task, method: SampledMethod, goals: list[Goal], effort: Effort, effort_if_slow: Callable[[int], Effort]
) -> dict[Goal, Answer]:
    """`effort_if_slow` is given the size around which a slow learner will be bisected."""
    series = task.series
    answers = {}
    horizons = {}
    for goal in goals:
        if series.quantity.is_always_zero(series, goal.e):
            answers[goal] = Answer("exact", 0, 0, 0, 0)
        elif (horizon := series.quantity.horizon(series, *goal)).never:
            answers[goal] = Answer("exact", is_never=True)
            log.warning(horizon.never)
        elif answer := out_of_reach(task, method, goal, horizon, effort, farthest_size(task), MAX_SEARCHED_M):
            answers[goal] = answer
        else:
            horizons[goal] = horizon
    ranges = {goal: _widest_range(task, horizon) for goal, horizon in horizons.items()}
    risen, farthest = _far_pilot(task, method, horizons, effort) if horizons else ({}, 0)
    for goal, m in risen.items():
        ranges[goal] = _widest_range(task, Horizon(2 * m))
        if m == farthest and (answer := _is_above(task, method, goal, m, effort)):
            answers[goal] = answer
            del ranges[goal]
    ranges = _narrowed(task, method, ranges, effort) if ranges else {}
    slow = {goal: ranges.pop(goal) for goal, span in list(ranges.items()) if _is_too_slow(task, span)}
    for attempt in range(1, _ATTEMPTS + 1):
        if not ranges:
            break
        sizes = {goal: span.sizes for goal, span in ranges.items()}
        curves = in_rounds(task, method, sizes, replace(effort, alpha=effort.alpha * 0.5**attempt))
        wider = {}
        for goal, span in ranges.items():
            answer = _read_off(curves[goal], span, goal.log_delta)
            answers[goal] = answer._replace(is_proven=span.is_proven or span.last == series.setting.largest_sample)
            if (answer.m is None and span.last < span.limit) or (answer.m_low == 0 < span.first):
                first = span.first // 2 if attempt < _ATTEMPTS - 1 else 0
                wider[goal] = span._replace(first=first, last=min(2 * span.last, span.limit))
        ranges = wider
    for answer in answers.values():
        if answer.m is None and answer.m_checked is not None:
            log.warning(f"{series.label}: not shown to be at or below δ by m = {answer.m_checked:,}.")
    for goal, span in slow.items():
        answers[goal] = _bisected(task, method, goal, span, effort_if_slow(span.last))
    return answers


def _read_off(curve: Sampled, span: _Range, log_delta: float) -> Answer:
    m, m_low, m_high = (curve.after_last(logs, log_delta) for logs in (curve.value, curve.low, curve.high))
    if span.is_proven:
        m, m_low, m_high = (min(size, span.last) for size in (m, m_low, m_high))
    if m < m_high and curve.high[max(m - span.first, 0)] > log_delta + _UNRESOLVED:
        m = m_high  # the trials were too few to see a chance of δ, so the estimates say nothing
    deciding = min(max(m - 1 - span.first, 0), len(curve.m) - 1)
    if m_high > span.last:
        return Answer(curve.method[deciding], None, m_low, None, span.last, curve.trials[deciding])
    return Answer(curve.method[deciding], m, m_low, m_high, span.last, curve.trials[deciding])
