"""The superquantile, or conditional value at risk (Rockafellar and Uryasev, 2000), as a score."""

from fractions import Fraction
from functools import partial

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.samples import Samples
from pacsim.kernels.tails import counted_tail_means, fill_tail_floors, fill_tail_means
from pacsim.learners.limits import seen_losses
from pacsim.learners.rule import LEARNERS, TIES, Chooser, Rule, blind_picks, erm
from pacsim.learners.search import TOLERANCE, MistakeSearch, tie_order
from pacsim.learners.window import Window
from pacsim.problems.risk import tail_means
from pacsim.problems.setting import Setting
from pacsim.spec.named import share

_PROBED_DRAWS = 500  # from which a window's quantiles are guessed
_MARGIN = 1e-9  # of the largest loss: wider than any tie
_HEAPED = 6  # about how many members' losses go through heaps


@LEARNERS.add("superquantile", tail=share("0.1"), ties=TIES)
def _superquantile(setting: Setting, tail: Fraction, ties: str) -> Rule:
    """The mean of the worst fraction `tail` of the losses."""
    if tail == 1:
        return erm(setting, ties)

    def limit(setting: Setting) -> Floats:
        return tail_means(seen_losses(setting, setting.problem.distribution.weights), float(tail))

    if setting.problem.is_binary:
        return Rule(ties, search=lambda _: _capped_search(setting, ties, tail), limit=limit)

    score = partial(_tail_means, float(tail))
    return Rule(ties, score, floor=score, limit=limit, cost=10)


def _tail_means(tail: float, window: Window) -> Floats:
    """A member that is surely not the window's best may get a lower bound in place of its score."""
    table, n_trials, sizes = window.table, len(window.rows), window.samples.sizes
    # Nanoseconds for a trial: to sort each member's losses and walk down them at each size, or to keep a few heaps.
    if table.size * (30 / n_trials + len(sizes) * (0.1 + tail)) < _HEAPED * 15 * sizes[-1] + table.shape[1] * len(
        sizes
    ):
        order, counts = np.argsort(-table.T, kind="stable").copy(), np.zeros((len(table), n_trials))
        return window.compute(counted_tail_means, table, tail, order, counts, np.empty((2, n_trials)))
    probed = table[window.rows.flat[:_PROBED_DRAWS]]
    rank = int((1 - tail) * (len(probed) - 1))
    cuts, n_open = np.partition(probed, rank, axis=0)[rank], np.zeros((n_trials, table.shape[1]), np.int32)
    scores, excesses = window.sums((table >= cuts).astype(float)), window.sums(np.maximum(table - cuts, 0))
    fill_tail_floors(scores, excesses, sizes, tail, cuts, table.min(axis=0), _MARGIN * np.abs(table).max(), n_open)
    fill_tail_means(table, window.rows, sizes, scores, tail, n_open, np.empty((2, sizes[-1])))
    return scores


def _capped_search(setting: Setting, ties: str, tail: Fraction) -> Chooser:
    """On 0/1 losses the score is min(L_S / tail, 1). So the pick is ERM's, unless all tie at 1."""
    order = tie_order(setting, ties)
    search = MistakeSearch(setting, order, ties)

    def picks(samples: Samples) -> Ints:
        leaders = search(samples)
        is_capped = leaders.score >= float(tail) * samples.sizes * (1 - TOLERANCE)
        return np.where(is_capped, blind_picks(order, ties, samples), leaders.pick)

    return picks
