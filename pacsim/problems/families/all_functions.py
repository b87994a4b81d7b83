"""Every labelling of n points. A sample leaves the number of points that it missed."""

import math
from dataclasses import dataclass

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve
from pacsim.formulas.expansion import expansion
from pacsim.formulas.runs import Run
from pacsim.kernels.compiler import kernel
from pacsim.kernels.counts import binomial
from pacsim.kernels.draws import TIE_BREAKS, side_key, unit, word_at
from pacsim.problems.classifiers import PROBLEMS, classifiers, exponent
from pacsim.problems.definition import Definition
from pacsim.problems.family import TIGHTEST, WORST, Family, Picks, Question
from pacsim.problems.tabulated import TabulatedClass


@dataclass(frozen=True, eq=False)
class AllFunctions(Family):
    n: int

    grows_with, target_name, n_edges = "n", "{}", 0
    has_few_minimal_sets = False

    @property
    def size(self) -> int:
        return 2**self.n

    @property
    def n_points(self) -> int:
        return self.n

    vc_dimension = n_points

    def build(self) -> TabulatedClass:
        def name_of(h: int) -> str:
            return "{" + ", ".join(str(x) for x in range(self.n) if h >> x & 1) + "}"

        return classifiers(np.arange(self.size, dtype=np.uint64)[:, None], np.zeros(self.n, bool), name_of)

    def runs(self) -> list[Run]:
        return [Run(j, j, math.comb(self.n, j)) for j in range(1, self.n + 1)]

    def can_pick(self, question: Question) -> bool:
        return not question.noise.is_present

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        return 12.0 * min(self.n, int(sizes[-1])) + 60 * len(sizes)

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        errors = np.zeros((len(keys), len(sizes)))
        if question.pick != TIGHTEST:
            with np.errstate(divide="ignore"):
                log_seen = np.log1p(-np.arange(self.n + 1) / self.n)
            _fill_errors(log_seen, question.pick, keys, sizes, np.empty(1, np.uint64), errors)
        return Picks(errors)

    def exact(self, question: Question, e: int) -> Curve | None:
        """At least s points are missed."""
        n, s = self.n, math.floor(question.eps[e] * self.n) + 1
        if question.pick != WORST:
            return None
        return expansion({k: (-1) ** (k - s) * math.comb(k - 1, s - 1) * math.comb(n, k) for k in range(s, n + 1)}, n)


@kernel
def _fill_errors(log_seen: Floats, pick: int, keys: Words, sizes: Ints, state: Words, errors: Floats) -> None:
    """The wait for a new point is geometric. With k points missed, a draw is old with chance exp(log_seen[k])."""
    for t in range(len(keys)):
        n_missed, next_new = len(log_seen) - 1, 1.0
        for j in range(len(sizes)):
            while n_missed and next_new <= sizes[j]:
                n_missed -= 1
                next_new += np.floor(math.log(unit(word_at(keys[t], n_missed))) / log_seen[n_missed]) + 1
            state[0] = side_key(keys[t], TIE_BREAKS)
            errors[t, j] = n_missed if pick == WORST else binomial(state, n_missed, 0.5)


@PROBLEMS.add("all-functions", n=exponent(12))
def _all_functions(n: int) -> Definition:
    """All 2^n labellings: no inductive bias. Target: the empty set."""
    return AllFunctions(n).definition()
