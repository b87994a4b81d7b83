"""Independent truths: everything here enumerates, in exact fractions, and shares no code with pacsim."""

from collections import Counter
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import lcm, log10, prod
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

# Computed in rational arithmetic by separate code.
EXACT_VALUES = pd.read_csv(Path(__file__).with_name("exact_values.csv"))

SURE = 1 - 1e-7  # a confidence at which a miss means a fault


@lru_cache(maxsize=None, typed=True)
def fraction(x):
    return Fraction(str(x))


def normalised(weights):
    weights = [fraction(w) for w in weights]
    return [w / sum(weights) for w in weights]


def risks(losses, weights):
    chances = normalised(weights)
    return [sum(p * fraction(x) for p, x in zip(chances, column)) for column in np.transpose(losses)]


def samples(weights, m):
    """Every ordered sample, with its probability."""
    p = normalised(weights)
    for sample in product(range(len(p)), repeat=m):
        if chance := prod((p[x] for x in sample), start=Fraction(1)):
            yield sample, chance


def misleading(errors, weights, eps, m):
    bad = [h for h, risk in enumerate(risks(errors, weights)) if risk > fraction(eps)]
    return sum(p for sample, p in samples(weights, m) if any(not errors[list(sample), h].any() for h in bad))


def unrepresentative(errors, weights, eps, m):
    """An empty sample has loss 0."""
    true_risks = risks(errors, weights)

    def deviates(sample):
        totals = errors[list(sample)].sum(axis=0).tolist()
        return any(abs(Fraction(total, max(m, 1)) - risk) > fraction(eps) for total, risk in zip(totals, true_risks))

    return sum(p for sample, p in samples(weights, m) if deviates(sample))


def _chance_of_failing(fails, ties):
    """From whether each of the tied hypotheses fails."""
    return {"random": Fraction(sum(fails), len(fails)), "worst": any(fails), "best": all(fails), "first": fails[0]}[
        ties
    ]


def erm_failure(errors, weights, eps, m, ties="random"):
    is_failing, total = np.array(failing(errors, weights, eps)), Fraction(0)
    for sample, p in samples(weights, m):
        mistakes = errors[list(sample)].sum(axis=0)
        total += p * _chance_of_failing(is_failing[mistakes == mistakes.min()].tolist(), ties)
    return total


@st.composite
def tables(draw, realizable=False, most_points=4, most_hypotheses=7):
    """A small 0/1 table, points by hypotheses, and decimal weights."""
    n, count = draw(st.integers(1, most_points)), draw(st.integers(1, most_hypotheses))
    errors = np.array(draw(st.lists(st.integers(0, 1), min_size=n * count, max_size=n * count))).reshape(n, count)
    if realizable:
        errors[:, draw(st.integers(0, count - 1))] = 0
    weights = draw(st.lists(st.sampled_from([0, 0.1, 0.2, 0.3, 1]), min_size=n, max_size=n).filter(any))
    return errors, weights


def approx(expected, rel=None, abs=None):
    """Unlike pytest's, it allows nothing absolutely unless asked to. So it does not take 0 for a tiny value."""
    if abs is None:
        return pytest.approx(expected, rel=rel or 1e-6, abs=0)  # noqa: TID251
    return pytest.approx(expected, rel=rel, abs=abs)  # noqa: TID251


def assert_covers(row, value):
    """An exact value has 13 digits."""
    rounding = 1e-12 * abs(value)
    assert row.ci_low - rounding <= value <= row.ci_high + rounding, f"{float(value)} is outside {row}"


def only(frame):
    assert len(frame) == 1
    return next(frame.itertuples())


@lru_cache(8)
def _ways_to_totals(seen, chances, m):
    """The totals after m draws, each with its chance times scale^m; and the scale."""
    scale = lcm(*(p.denominator for p in chances))
    steps = Counter()
    for row, p in zip(seen, chances):
        steps[tuple(fraction(x) - fraction(row[0]) for x in row)] += int(p * scale)
    unit = lcm(*(x.denominator for step in steps for x in step))
    steps = {tuple(int(x * unit) for x in step): ways for step, ways in steps.items() if ways}
    states = {(0,) * len(seen[0]): 1}
    for _ in range(m):
        after = Counter()
        for totals, ways in states.items():
            for step, more in steps.items():
                after[tuple(map(add, totals, step))] += ways * more
        states = after
    return states, scale


def log10_failure(seen, chances, is_failing, m, ties="random"):
    """For the least total of seen[outcome][hypothesis], by following the exact distribution of the totals."""
    states, scale = _ways_to_totals(tuple(map(tuple, seen)), tuple(normalised(chances)), m)
    total = Fraction(0)
    for totals, ways in states.items():
        total += ways * _chance_of_failing([f for f, t in zip(is_failing, totals) if t == min(totals)], ties)
    return log10(total.numerator) - log10(total.denominator) - m * log10(scale) if total else -np.inf


def failing(losses, weights, eps):
    risk = risks(losses, weights)
    limit = min(risk) + fraction(eps)
    return [r > limit for r in risk]


def with_noise(errors, weights, rate):
    """Outcomes and their chances, where each label is flipped at that rate."""
    p, rate = normalised(weights), fraction(rate)
    return np.vstack([errors, 1 - errors]), [x * (1 - rate) for x in p] + [x * rate for x in p]
