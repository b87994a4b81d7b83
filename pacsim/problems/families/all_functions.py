"""Every labelling of n points. A sample leaves the number of points that it missed."""

import math
from dataclasses import dataclass

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve
from pacsim.formulas.expansion import expansion
from pacsim.formulas.runs import Run
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial
from pacsim.kernels.draws import TIE_BREAKS, side_key, unit, word_at
from pacsim.problems.classifiers import PROBLEMS, classifiers, exponent, irregular_target, require
from pacsim.problems.definition import Definition
from pacsim.problems.family import RANDOM, TIGHTEST, Family, Picks, Question
from pacsim.problems.tabulated import TabulatedClass


@dataclass(frozen=True, eq=False)
class AllFunctions(Family):
    n: int
    target: int

    grows_with = "n"
    is_vc_dimension_exact = True
    has_few_minimal_sets = False

    @property
    def size(self) -> int:
        return 2**self.n

    @property
    def n_points(self) -> int:
        return self.n

    vc_dimension = n_points

    @property
    def n_positives(self) -> int:
        return self.target.bit_count()

    n_edges = n_positives  # the tightest fit can fall short at each

    @property
    def target_name(self) -> str:
        return _name(self.target)

    def build(self) -> TabulatedClass:
        target = self.target >> np.arange(self.n) & 1 > 0
        return classifiers(np.arange(self.size, dtype=np.uint64)[:, None], target, _name)

    def runs(self) -> list[Run]:
        return [Run(j, j, math.comb(self.n, j)) for j in range(1, self.n + 1)]

    def can_pick(self, question: Question) -> bool:
        return not question.noise.is_present

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        return 12.0 * min(self.n, int(sizes[-1])) + 60 * len(sizes)

    def _n_exposed(self, question: Question) -> int:
        """The points on which the pick may err if they are missed. The tightest fit gets the negative ones right."""
        return self.n_edges if question.pick == TIGHTEST else self.n

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        errors = np.zeros((len(keys), len(sizes)))
        with np.errstate(divide="ignore"):
            log_seen = np.log1p(-np.arange(self._n_exposed(question) + 1) / self.n)
        _fill_errors(log_seen, question.pick == RANDOM, keys, sizes, np.empty(1, np.uint64), errors)
        return Picks(errors)

    def exact(self, question: Question, e: int) -> Curve | None:
        """At least s of the exposed points are missed."""
        if question.pick == RANDOM:
            return None
        n = self._n_exposed(question)
        s = self.most_good_errors(question.eps[e]) + 1
        terms = {k: (-1) ** (k - s) * math.comb(k - 1, s - 1) * math.comb(n, k) for k in range(s, n + 1)}
        return expansion(terms, self.n)


def _name(h: int) -> str:
    return "{" + ", ".join(str(x) for x in range(h.bit_length()) if h >> x & 1) + "}"


@helper
def _wait(log_seen: Floats, key: np.uint64, n_missed: int) -> float:
    """The draws up to the next new point. With k points missed, a draw is none of them with chance exp(log_seen[k])."""
    return np.floor(math.log(unit(word_at(key, n_missed))) / log_seen[n_missed]) + 1


@kernel
def _fill_errors(log_seen: Floats, guesses: bool, keys: Words, sizes: Ints, state: Words, errors: Floats) -> None:
    """The pick errs on each missed point; or if it `guesses`, on each with chance one half."""
    for t in range(len(keys)):
        n_missed = len(log_seen) - 1
        next_new = _wait(log_seen, keys[t], n_missed)
        for j in range(len(sizes)):
            while n_missed and next_new <= sizes[j]:
                n_missed -= 1
                next_new += _wait(log_seen, keys[t], n_missed)
            state[0] = side_key(keys[t], TIE_BREAKS)
            errors[t, j] = binomial(state, n_missed, 0.5) if guesses else n_missed


@PROBLEMS.add("all-functions", n=exponent(12), target=irregular_target("n"))
def _all_functions(n: int, target: int) -> Definition:
    """All 2^n labellings, counted in binary: no inductive bias. Target: the one with that number."""
    require(target < 2**n, f"target in all-functions must be below 2^{n}, not {target}")
    return AllFunctions(n, target).definition()
