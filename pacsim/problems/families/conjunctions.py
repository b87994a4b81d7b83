"""Conjunctions of literals over d bits. `conjunctions_kernel.py` samples them without a table."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import Curve, log_powers, log_sum
from pacsim.formulas.expansion import expansion
from pacsim.formulas.runs import Run
from pacsim.problems.bitsets import n_words, pack
from pacsim.problems.classifiers import PROBLEMS, bit_columns, classifiers, exponent, require
from pacsim.problems.definition import Definition
from pacsim.problems.examples import bits_of
from pacsim.problems.families.conjunctions_kernel import Space, fill_errors, fill_shares
from pacsim.problems.family import RANDOM, TIGHTEST, WORST, EventUnion, Family, Picks, Question
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import integer

_CANDIDATE = 300  # nanoseconds to reject one
_MOST_TARGET_LITERALS = 80  # for importance sampling; with more, a sample as good as never holds a positive


@dataclass(frozen=True, eq=False)
class Conjunctions(Family):
    d: int
    k: int

    grows_with = "d"
    is_vc_dimension_exact = True

    @property
    def size(self) -> int:
        return 3**self.d + 1

    @property
    def n_points(self) -> int:
        return 2**self.d

    @property
    def vc_dimension(self) -> int:
        return max(self.d, 2)

    @property
    def n_edges(self) -> int:
        return 2 * self.d

    @property
    def target_name(self) -> str:
        return " ∧ ".join(f"x{i + 1}" for i in range(self.k)) or "true"

    @property
    def n_positives(self) -> int:
        return 2 ** (self.d - self.k)

    def coordinates(self) -> Floats:
        return bits_of(np.arange(self.n_points), self.d)

    def build(self) -> TabulatedClass:
        d = self.d
        sets = np.zeros((self.size, n_words(self.n_points)), np.uint64)
        terms = sets[1:]
        literals = np.zeros(1, np.int32)
        terms[0] = pack(np.ones(2**d, bool))
        for i, bit in enumerate(bit_columns(d)):  # digit i of h − 1 in base 3: absent, plain or negated
            np.bitwise_and(terms[: 3**i], bit, out=terms[3**i : 2 * 3**i])
            np.bitwise_and(terms[: 3**i], ~bit, out=terms[2 * 3**i : 3 ** (i + 1)])
            literals = np.concatenate([literals, literals + 1, literals + 1])

        def name_of(h: int) -> str:
            digits = [(h - 1) // 3**i % 3 for i in range(d)]
            term = " ∧ ".join(f"{'¬' * (digit - 1)}x{i + 1}" for i, digit in enumerate(digits) if digit)
            return (term or "true") if h else "false"

        target = np.arange(2**d) % 2**self.k == 2**self.k - 1
        return classifiers(sets, target, name_of, levels=np.r_[0, literals].clip(1))

    def runs(self) -> list[Run]:
        """By the literals that a hypothesis has: a of the target's and b on other variables, or one that it denies."""
        d = self.d
        k = self.k
        counts = Counter({2 ** (d - k): 1})
        denying = [math.comb(d, length) << length for length in range(d + 1)]
        of_target = [math.comb(k, a) for a in range(k + 1)]
        for b in range(d - k + 1):
            of_others = math.comb(d - k, b) << b
            for a in range(k + 1):
                counts[2 ** (d - a - b) + 2 ** (d - k) - 2 ** (d - k - b + 1)] += of_target[a] * of_others
                denying[a + b] -= of_target[a] * of_others
        for length, count in enumerate(denying):
            counts[2 ** (d - length) + 2 ** (d - k)] += count
        return [Run(errors, errors, count) for errors, count in counts.items() if count]

    def can_pick(self, question: Question) -> bool:
        """Whether a survivor's risk is above 2^−k is a set-cover problem, so the worst is known only up to there."""
        if question.pick == WORST and (question.needs != "band" or question.eps[-1] * 2**self.k >= 1):
            return False
        return not question.noise.is_present

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        """A trial reads its close examples until they have settled the pick, and again for each random candidate."""
        close_share = (self.k + 1) / 2**self.k
        until_settled = (self.k + 1) * (4 + math.log2(self.d))
        n_close = np.minimum(sizes * close_share, until_settled)
        unsettled = n_close[n_close < until_settled]
        cost = 8 * float(n_close[-1]) + float((100 + 10 * self.d + 20 * unsettled).sum()) + 20 * len(sizes)
        return cost + _CANDIDATE * float(self._n_rejected(sizes).sum()) if question.pick == RANDOM else cost

    def _n_rejected(self, sizes: Ints) -> Floats:
        """Roughly. Without a positive, a candidate must have about log₂ m literals to hold on none of m negatives."""
        of_length = [math.comb(self.d, length) * 2**length / 3**self.d for length in range(self.d + 1)]
        at_least = np.cumsum(of_length[::-1])[::-1]
        needed = np.minimum(np.log2(sizes + 1).astype(int), self.k)
        return np.exp(-sizes * 0.5**self.k) / at_least[needed]

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        errors = np.empty((len(keys), len(sizes)))
        fill_errors(Space.of(self.d, self.k), question.pick, keys, sizes, errors)
        return Picks(errors)

    def exact(self, question: Question, e: int) -> Curve | None:
        """The tightest fit keeps a literal for each variable that is alike in all positives, and each halves it."""
        if question.pick != TIGHTEST:
            return None
        n_free = self.d - self.k
        whole = self.n_positives
        least = self.most_good_errors(question.eps[e]) + 1
        terms = Counter({whole: int(whole >= least)})  # no positive
        fewest = next((count for count in range(n_free + 1) if whole - (whole >> count) >= least), n_free + 1)
        for j in range(fewest, n_free + 1):  # inclusion–exclusion, for at least that many literals
            ways = (-1) ** (j - fewest) * math.comb(j - 1, fewest - 1) * math.comb(n_free, j) << j
            terms[whole - (whole >> j)] += ways
            terms[whole] -= ways
        return expansion(terms, self.n_points)

    def event_union(self, question: Question, e: int) -> EventUnion | None:
        """Where every other hypothesis is bad: a spurious literal, a literal without a near miss, or no positive."""
        d = self.d
        k = self.k
        if question.pick == TIGHTEST:
            return super().event_union(question, e)
        if question.eps[e] * 2 ** (k + 1) >= 1 or k >= _MOST_TARGET_LITERALS:
            return None
        counts = np.array([2 * (d - k), k + (k == d)])

        def log_chances(sizes: Ints) -> Floats:
            with np.errstate(divide="ignore"):
                return np.log(counts) + log_powers(np.log1p(-(0.5 ** np.array([k + 1, k]))), sizes[:, None])

        def shares(keys: Words, sizes: Ints) -> Floats:
            logs = log_chances(sizes)
            of_spurious = np.exp(logs[:, 0] - log_sum(logs))
            found = np.empty((len(keys), len(sizes)))
            fill_shares(Space.of(d, k), question.pick, of_spurious, keys, sizes, found)
            return found

        return EventUnion(lambda sizes: log_sum(log_chances(sizes)), shares)


@PROBLEMS.add("conjunctions", d=exponent(8), k=integer(lambda p: min(3, p["d"])))
def _conjunctions(d: int, k: int) -> Definition:
    """Always-false, then the 3^d conjunctions over d bits; level = literals. Target: x1 ∧ … ∧ xk."""
    require(k <= d, f"k in conjunctions must be at most d = {d}, not {k}")
    return Conjunctions(d, k).definition()
