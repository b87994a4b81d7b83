"""Rules that score a hypothesis by something other than its mean loss."""

from fractions import Fraction
from functools import partial

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.samples import Samples, open_sizes
from pacsim.kernels import statistics
from pacsim.learners.limits import seen_losses
from pacsim.learners.rule import LEARNERS, TIES, Chooser, Rule, blind_picks, erm
from pacsim.learners.search import TOLERANCE, MistakeSearch, tie_order
from pacsim.learners.window import Window
from pacsim.problems.risk import tail_means
from pacsim.problems.setting import Setting
from pacsim.spec.named import non_negative, share
from pacsim.theory.guarantees import for_erm

_CLEARLY_BELOW = 0.999  # so that no tolerance for ties reaches across


@LEARNERS.add("superquantile", tail=share("0.1"), ties=TIES)
def _superquantile(setting: Setting, tail: Fraction, ties: str) -> Rule:
    """The mean of the worst fraction `tail` of the losses."""
    if tail == 1:
        return erm(setting, ties)

    def limit(setting: Setting) -> Floats:
        return tail_means(seen_losses(setting, setting.problem.distribution.weights), float(tail))

    if setting.problem.is_binary:
        return Rule(ties, search=lambda _: _capped_search(setting, ties, tail), limit=limit)

    def score(window: Window) -> Floats:
        (n_trials, _), n_rows, sizes = window.rows.shape, len(window.table), window.samples.sizes
        # Nanoseconds for one hypothesis: to sort its losses and walk down them at each size, or to keep heaps.
        if n_rows * (30 / n_trials + len(sizes) * (0.1 + float(tail))) < 15 * sizes[-1]:
            order, work = np.argsort(-window.table.T, kind="stable"), np.empty((2, n_trials))
            counts = np.zeros((n_rows, n_trials))
            return window.compute(statistics.counted_tail_means, window.table, float(tail), order.copy(), counts, work)
        heaps = np.empty((2, window.rows.shape[1]))
        return window.compute(statistics.upper_tail_means, window.table, float(tail), heaps)

    return Rule(ties, score, floor=score, limit=limit, cost=20)


def _capped_search(setting: Setting, ties: str, tail: Fraction) -> Chooser:
    """On 0/1 losses the score is min(L_S / tail, 1). So the pick is ERM's, unless all tie at 1."""
    order = tie_order(setting, ties)
    search = MistakeSearch(setting, order, ties)

    def picks(samples: Samples) -> Ints:
        leaders = search(samples)
        is_capped = leaders.score >= float(tail) * samples.sizes * (1 - TOLERANCE)
        return np.where(is_capped, blind_picks(order, ties, samples), leaders.pick)

    return picks


@LEARNERS.add("variance", lambda_=non_negative(1), ties=TIES)
def _variance(setting: Setting, factor: Fraction, ties: str) -> Rule:
    """L_S + λ √(V/m), with V the unbiased sample variance."""
    if factor == 0:
        return erm(setting, ties)

    def score(window: Window) -> Floats:
        return window.compute(statistics.mean_plus_deviation, window.table, float(factor), window.strip)

    search = partial(_concave_search, setting, ties, float(factor)) if setting.problem.is_binary else None
    guarantee = for_erm(setting, lambda m: float(factor) / (2 * np.sqrt(np.maximum(m - 1, 1))))
    return Rule(ties, score, search, floor=Window.means, guarantee=guarantee)


def _concave_search(setting: Setting, ties: str, factor: float, usual: Chooser) -> Chooser:
    """On 0/1 losses the score is concave in L_S, and is 1 at L_S = 1. So the pick is ERM's if that scores below 1."""
    search = MistakeSearch(setting, tie_order(setting, ties), ties)

    def picks(samples: Samples) -> Ints:
        leaders, m = search(samples), samples.sizes
        # The score is below 1 exactly where L_S is below this.
        turning_point = np.maximum(m - 1, 1) / (np.maximum(m - 1, 1) + factor * factor)
        is_open = leaders.score >= _CLEARLY_BELOW * turning_point * m
        for trials, part in samples.prefixes(open_sizes(is_open)) if is_open.any() else ():
            at = trials, slice(len(part.sizes))
            leaders.pick[at] = np.where(is_open[at], usual(part), leaders.pick[at])
        return leaders.pick

    return picks
