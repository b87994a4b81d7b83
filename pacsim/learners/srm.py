"""Structural risk minimisation: ERM within each level, then a penalty to choose between the levels."""

import math
from fractions import Fraction

import numpy as np

from pacsim.arrays import Floats, Ints
from pacsim.engine.samples import Samples, open_sizes
from pacsim.kernels.draws import SIGNS
from pacsim.kernels.picks import fill_unavoidable
from pacsim.learners.rule import LEARNERS, TIES, Rule
from pacsim.learners.search import ScoreSearch, loss_search, tie_order
from pacsim.messages import InputError
from pacsim.problems.setting import Setting
from pacsim.spec.named import choice, real
from pacsim.theory.guarantees import for_erm

_SIGN_BITS = 6  # all sign vectors up to this m, and 2^6 random ones beyond it


class _Levels:
    def __init__(self, setting: Setting, levels: Ints, ties: str, terms: Floats, rademacher: bool) -> None:
        order = tie_order(setting, ties)
        parts = [order[levels[order] == k] for k in np.unique(levels)]
        self.searches = [loss_search(setting, part, ties) for part in parts]
        self.terms, self.rademacher, self.n_points = terms, rademacher, setting.problem.n_points
        self.windows = [search.windows for search in self.searches if isinstance(search, ScoreSearch)]

    def __call__(self, samples: Samples) -> Ints:
        """A level is searched only on the trials, and up to about the size, at which it could still win."""
        m, floor = samples.sizes, self._least_totals(samples)
        penalties = np.sqrt(self.terms[:, None, None] / (2 * m))
        if self.rademacher:
            penalties = 2 * self._rademacher_averages(samples) + 3 * penalties
        least, picks = np.full(floor.shape, np.inf), np.zeros(floor.shape, np.int32)
        for search, penalty in zip(self.searches, np.broadcast_to(penalties, (len(penalties), *floor.shape))):
            for trials, part in samples.prefixes(open_sizes(floor / m + penalty < least)):
                found, at = search(part), (trials, slice(len(part.sizes)))
                scores = found.score / part.sizes + penalty[at]
                picks[at] = np.where(scores < least[at], found.pick, picks[at])
                least[at] = np.minimum(scores, least[at])
        return picks

    def _least_totals(self, samples: Samples) -> Floats:
        """[trial, size]: no hypothesis has a smaller total loss."""
        floor = np.full((len(samples.keys), len(samples.sizes)), -np.inf)
        if not self.windows:
            fill_unavoidable(samples.draws, samples.sizes, np.zeros(self.n_points, np.int32), floor)
        return floor

    def _rademacher_averages(self, samples: Samples) -> Floats:
        """E max over H_k of mean σ_i ℓ_i, as [level, trial, size]."""
        length, total = samples.draws.shape[1], np.zeros(())
        for pattern in range(2**_SIGN_BITS):
            is_plus = samples.units(SIGNS, length, pattern * length) < 0.5
            is_plus[:, :_SIGN_BITS] = pattern >> np.arange(_SIGN_BITS) & 1
            total = total + np.maximum.accumulate(self._largest_signed_sums(samples, is_plus))
        return total / (2**_SIGN_BITS * samples.sizes)

    def _largest_signed_sums(self, samples: Samples, is_plus: np.ndarray) -> Floats:
        if self.windows:
            signs = np.where(is_plus, 1.0, -1.0)
            return np.stack(
                [np.max([w.sums(weights=signs).max(axis=2) for w in level.over(samples)], 0) for level in self.windows]
            )
        # On 0/1 losses, Σ σ_i ℓ_i is the number of plus signs less the mistakes on labels flipped there.
        flipped = Samples(samples.keys, samples.draws ^ is_plus, samples.sizes)
        return is_plus.cumsum(axis=1)[:, samples.sizes - 1] - np.stack(
            [search(flipped).score for search in self.searches]
        )


@LEARNERS.add(
    "srm",
    delta=real("0.05", "between 0 and 1", lambda delta: 0 < delta < 1),
    penalty=choice("size", "rademacher"),
    ties=TIES,
)
def _srm(setting: Setting, delta: Fraction, penalty: str, ties: str) -> Rule:
    """L_S plus a penalty for the level of h: by the level's size, or by its Rademacher average."""
    levels = setting.problem.levels
    if levels is None:
        raise InputError(f"the learner srm needs levels, and {setting.problem.label} has none. Give a table --levels.")
    ks, counts = np.unique(levels, return_counts=True)
    terms = np.log(2 * (math.pi * ks) ** 2 / 6) - math.log(delta)
    if penalty == "rademacher":
        return Rule(ties, search=lambda _: _Levels(setting, levels, ties, terms, True), cost=2**_SIGN_BITS)
    terms += np.log(counts.cumsum())
    best_term = terms[np.searchsorted(ks, levels[setting.table.risks.excess.argmin()])]
    guarantee = for_erm(setting, lambda m: np.sqrt(best_term / (2 * np.maximum(m, 1))))
    return Rule(ties, search=lambda _: _Levels(setting, levels, ties, terms, False), guarantee=guarantee)
