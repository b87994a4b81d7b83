"""Tilted ERM, over the draws or over groups of them."""

from fractions import Fraction
from functools import partial

import numpy as np

from pacsim.arrays import Bools, Floats, Ints, slices
from pacsim.kernels import statistics
from pacsim.learners.limits import seen_losses
from pacsim.learners.rule import LEARNERS, TIES, Rule, ScoringRule, SummingRule, erm
from pacsim.learners.transforms import LossTransform, for_averages
from pacsim.learners.window import Window
from pacsim.messages import InputError
from pacsim.problems.risk import tilted_means
from pacsim.problems.setting import Setting
from pacsim.rounding import difference
from pacsim.spec.named import Parameter, real

_LARGEST_EXPONENT = 600.0
_NEGLIGIBLE = 100.0  # a term this far below the least, in logarithms, stands for 0


def _tilt(default: int | None) -> Parameter:
    return real(default, "at most 1e6 in size", lambda t: -(10**6) <= t <= 10**6)


@LEARNERS.add("tilted", t=_tilt(1), tau=_tilt(None), ties=TIES)
def _tilted(setting: Setting, t: Fraction, tau: Fraction | None, ties: str) -> Rule:
    """(1/t) ln mean exp(t ℓ). With tau: that tilt over the groups, and tau within each."""
    groups = setting.problem.groups
    if tau is not None and groups is None:
        raise InputError("tilted with tau= needs groups: name their column with --group.")
    if groups is not None and tau is not None and tau != t:
        score = partial(_group_tilted, groups, float(t), float(tau))
        limit = partial(_group_limit, groups, float(t), float(tau))
        return ScoringRule(ties=ties, score=score, floor=score, limit=limit, reads="groups", cost=5)
    if t == 0 or setting.problem.is_binary:  # then the score only rises with the mean
        return erm(setting, ties)
    return _plain_tilt(setting, float(t), ties)


def _plain_tilt(setting: Setting, t: float, ties: str) -> Rule:
    """ERM on the loss |exp(t ℓ) − exp(t ℓ₀)|, with ℓ₀ the least loss on that point. It has the same picks."""
    problem = setting.problem
    shift = for_averages(setting).change or np.asarray
    least = shift(np.asarray(problem.losses.table.min(axis=0), float)[:, None])

    def log_terms(losses: Floats) -> Floats:
        shifted = shift(losses)
        with np.errstate(divide="ignore"):
            return t * (shifted if t > 0 else least) + np.log(-np.expm1(-abs(t) * difference(shifted, least)))

    low = np.inf
    high = -np.inf
    for part in slices(problem.n_hypotheses, problem.n_points):
        logs = log_terms(problem.losses.dense(part))
        low = float(logs[np.isfinite(logs)].min(initial=low))
        high = float(logs.max(initial=high))
    if low > high:  # all hypotheses have the same losses
        low = high = 0.0

    def limit(setting: Setting) -> Floats:
        return tilted_means(seen_losses(setting, setting.problem.distribution.weights), t)

    if high - low < _LARGEST_EXPONENT:
        transform = LossTransform(lambda losses: np.exp(log_terms(losses) - high), is_total=True)
        return SummingRule(ties=ties, transform=transform, limit=limit)
    transform = LossTransform(lambda losses: np.maximum(log_terms(losses), low - _NEGLIGIBLE), scale=1)

    def score(window: Window) -> Floats:
        return _log_sum_exp(window, window.table)

    return ScoringRule(ties=ties, score=score, floor=score, transform=lambda _: transform, limit=limit, cost=20)


def _log_sum_exp(window: Window, exponents: Floats) -> Floats:
    return window.compute(statistics.log_sum_exp, exponents, np.empty((2, len(window.members))))


def _tilted_mean(window: Window, t: float, counts: Floats, within: Bools) -> Floats:
    """(1/t) ln mean exp(t ℓ), over the draws of the rows marked in `within`, of which there are `counts`."""

    def mean(values: Floats) -> Floats:
        sums = window.sums(np.where(within, values, 0.0))
        return np.divide(sums, counts, out=sums)

    if t == 0:
        return mean(window.table)
    exponents = t * window.table
    with np.errstate(divide="ignore", invalid="ignore"):
        if exponents.max() < _LARGEST_EXPONENT:
            # exp − 1 keeps the digits of a mean near 1, and exp those of a mean near 0.
            less_one = mean(np.expm1(exponents))
            if less_one.min() > -0.999:
                return np.log1p(less_one, out=less_one) / t
            means = mean(np.exp(exponents))
            if ((means > 1e-250) | (less_one == 0)).all():
                return np.where(less_one > -0.5, np.log1p(less_one), np.log(means)) / t
        return (_log_sum_exp(window, np.where(within, exponents, -np.inf)) - np.log(counts)) / t


def _group_tilted(groups: Ints, t: float, tau: float, window: Window) -> Floats:
    by_row = groups[window.points, None]
    present = np.flatnonzero(np.bincount(by_row[:, 0]))

    def on_few_trials(few: Window) -> Floats:
        exponents = np.empty((len(present), len(few.rows), len(few.m), len(few.members)))
        shares = np.empty((*exponents.shape[:-1], 1))
        for exponent, share, group in zip(exponents, shares, present):
            counts = Window(few.samples, few.members[:1], (by_row == group).astype(float), few.points).sums()
            np.multiply(_tilted_mean(few, tau, np.maximum(counts, 1), by_row == group), t or 1.0, out=exponent)
            share[:] = counts / few.m
            exponent[counts[..., 0] == 0] = -np.inf if t else 0.0
        if t == 0:
            return (shares * exponents).sum(axis=0)
        top = exponents.max(axis=0)  # so that no exponent is positive
        np.expm1(np.subtract(exponents, top, out=exponents), out=exponents)
        return (top + np.log1p(np.multiply(exponents, shares, out=exponents).sum(axis=0))) / t

    def on_few_members(narrow: Window) -> Floats:
        return np.concatenate([on_few_trials(few) for _, few in narrow.by_trials(len(present))])

    return window.in_parts(on_few_members, len(present) * len(window.m))


def _group_limit(groups: Ints, t: float, tau: float, setting: Setting) -> Floats:
    d = setting.problem.distribution
    shares = np.bincount(groups, d.probability).astype(float)
    present = np.flatnonzero(shares)
    risks = np.stack([tilted_means(seen_losses(setting, d.weights * (groups == g)), tau) for g in present])
    return tilted_means([(risks, shares[present, None])], t)
