"""Distributions over points, held as floats for speed and as whole numbers for exact comparisons."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy from scipy.special import gammaincinv

from pacsim.arrays import Bools, Floats, Ints, Words
from pacsim.kernels.draws import Source, fill_alias
from pacsim.messages import InputError, TooLargeError
from pacsim.problems.bitsets import MAX_POINTS
from pacsim.problems.streams import Stream
from pacsim.spec.named import Catalogue, integer, join, non_negative, positive, share

_EXACT_BITS = 2**30  # memory for the exact weights of a formula; past it they are cut to that many bits


class Distribution:
    """Weights that need not sum to 1. `exact` gives whole numbers in the true proportions."""

    def __init__(self, label: str, weights: Floats, exact: Callable[[], Ints] | None = None) -> None:
        self.label, self.size = label, len(weights)
        self.weights = weights
        self.total = math.fsum(weights)
        self.probability = weights / self.total
        self._exact = exact

    @staticmethod
    def uniform(n_points: int) -> Distribution:
        return Deferred("uniform", n_points, partial(_equal_weights, n_points))

    @classmethod
    def from_fractions(cls, label: str, values: list[Fraction], codes: Ints) -> Distribution:
        """Point x weighs values[codes[x]]."""
        scale = math.lcm(*(value.denominator for value in values))
        whole = [int(value * scale) for value in values]
        exact = np.array(whole, object) // (math.gcd(*whole) or 1)
        total = int(exact @ np.bincount(codes, minlength=len(values)).astype(object))
        if total == 0:
            raise InputError(f"the weights ({label}) are all 0: at least one must be positive.")
        if total < 2**53:
            return cls(label, exact.astype(float)[codes])
        return cls(label, (exact / total).astype(float)[codes], lambda: exact[codes])

    @classmethod
    def from_weights(cls, label: str, weights: Floats) -> Distribution:
        """Each float stands for its shortest decimal, which is what was typed."""
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError(f"the weights ({label}) must be finite and at least 0.")
        values, codes = np.unique(weights, return_inverse=True)
        return cls.from_fractions(label, [Fraction(repr(value)) for value in values.tolist()], codes)

    def times(self, label: str, counts: Ints) -> Distribution:
        weights = self.weights * counts
        if self.is_whole and weights.sum() < 2**53:
            return Distribution(label, weights)
        return Distribution(label, weights, lambda: self.exact_weights * counts.astype(object))

    @property
    def is_whole(self) -> bool:
        """Whether the float weights are small whole numbers, so that their sums are exact."""
        return self._exact is None

    @property
    def is_uniform(self) -> bool:
        return self.label == "uniform" or (self.is_whole and bool((self.weights == 1).all()))

    @cached_property
    def exact_weights(self) -> Ints:
        return self.weights.astype(np.int64).astype(object) if self._exact is None else self._exact()

    @cached_property
    def exact_total(self) -> int:
        return int(self.total) if self.is_whole else int(self.exact_weights.sum())

    @property
    def support(self) -> Bools:
        return self.weights > 0

    @cached_property
    def source(self) -> Source:
        n = len(self.weights)
        alias = np.empty(0, np.uint64) if self.is_uniform else _alias_table(self.probability)
        return Source(n, n.bit_length(), alias, self.probability)


def _alias_table(probability: Floats) -> Words:
    """Its length is a power of two, so that the low bits of a random word choose an entry."""
    size = 1 << len(probability).bit_length()
    kept = np.pad(probability * size, (0, size - len(probability)))
    alias = np.empty((size, 2), np.int32)
    fill_alias(kept, alias, 0, size)
    thresholds = (np.where(alias[:, 0] == alias[:, 1], 0, kept) * 2.0**64).astype(np.uint64)
    return thresholds & ~np.uint64(size - 1) | alias[:, 0].astype(np.uint64)


def _equal_weights(n_points: int) -> Distribution:
    return Distribution("uniform", np.ones(n_points))


class Deferred(Distribution):
    """Has a label and a size at once, and its weights when they are first asked for, which may be never."""

    def __init__(self, label: str, size: int, make: Callable[[], Distribution]) -> None:
        self.label = label
        self.size = size
        self._make = make

    def __getattr__(self, name: str) -> Any:
        if name not in ("weights", "total", "probability", "_exact"):
            raise AttributeError(name)
        if self.size > MAX_POINTS:
            raise TooLargeError(f"it needs each point's weight, which can be held for up to {MAX_POINTS:,} points.")
        vars(self).update(vars(self._make()))
        return getattr(self, name)


DISTRIBUTIONS: Catalogue[Any] = Catalogue("distribution")  # `weighing.py` adds those that are no formula


def _from_formula(label: str, weights: Floats, exact: Callable[[], Ints]) -> Distribution:
    # A weight that underflows is still positive, and its point still counts against realizability.
    return Distribution(label, np.maximum(weights, 1e-300), exact)


def _shortest_decimals(label: str, weights: Floats) -> Distribution:
    floored = np.maximum(weights, 1e-300)
    return _from_formula(label, floored, lambda: Distribution.from_weights(label, floored).exact_weights)


DISTRIBUTIONS.add("uniform")(Distribution.uniform)


@DISTRIBUTIONS.add("zipf", s=non_negative(1))
def _zipf(n: int, s: Fraction) -> Distribution:
    label, weights = join("zipf", {"s": s}), np.arange(1.0, n + 1) ** -float(s)
    if s.denominator > 1 or 1.5 * n * n * s > _EXACT_BITS:  # lcm(1..n) has under 1.5 n bits
        return _shortest_decimals(label, weights)

    def exact() -> Ints:
        scale = math.lcm(*range(1, n + 1))
        return np.array([(scale // rank) ** int(s) for rank in range(1, n + 1)], object)

    return _from_formula(label, weights, exact)


@DISTRIBUTIONS.add("geometric", q=share("0.9"))
def _geometric(n: int, q: Fraction) -> Distribution:
    def exact() -> Ints:
        weights = [q.denominator ** min(n - 1, max(8, _EXACT_BITS // (n * q.denominator.bit_length())))]
        for _ in range(n - 1):
            weights.append(weights[-1] * q.numerator // q.denominator)
        return np.array(weights, object)

    return _from_formula(join("geometric", {"q": q}), float(q) ** np.arange(n), exact)


@DISTRIBUTIONS.add("dirichlet", alpha=positive(1), seed=integer(0))
def _dirichlet(n: int, alpha: Fraction, seed: int) -> Distribution:
    # By inversion from raw bits, since only those stay the same between versions of NumPy.
    u, v = Stream.DIRICHLET.units(2 * n, seed).reshape(2, n)
    log_gammas = np.log(gammaincinv(float(alpha) + 1, u)) + np.log(v) / float(alpha)
    label = join("dirichlet", {"alpha": alpha, "seed": seed})
    return _shortest_decimals(label, np.exp(log_gammas - log_gammas.max()))
