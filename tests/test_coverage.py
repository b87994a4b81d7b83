"""How often intervals hold the truth, end to end, over many seeds."""

import numpy as np
import pytest
from truth import only

import pacsim

RUNS = 60


def coverage(problem, value, **options):
    rows = [only(pacsim.run(problem, seed=seed, confidence=0.8, **options)) for seed in range(RUNS)]
    return sum(row.ci_low <= value <= row.ci_high for row in rows) / RUNS


@pytest.mark.parametrize("effort", [{"trials": 300}, {"precision": 0.15}])
@pytest.mark.parametrize("method", ["direct", "importance", "auto"])
@pytest.mark.parametrize(("quantity", "value"), [("misleading", 0.0600567385278796), ("failure", 0.0114360657486325)])
def test_coverage(quantity, value, method, effort):
    problem = pacsim.Problem.from_spec("thresholds")
    assert coverage(problem, value, eps=0.1, m=30, quantity=quantity, method=method, **effort) >= 0.72


@pytest.mark.parametrize("effort", [{"trials": 200}, {"precision": 0.2, "trials": 5000}])
@pytest.mark.parametrize("method", ["importance", "auto"])
def test_a_crowd_does_not_hide_an_unrelated_hypothesis(method, effort):
    """1,000 minimal sets that differ by a speck each. The one unrelated set is seldom drawn, yet is half the truth."""
    errors = np.zeros((1003, 1002), bool)
    errors[0, 1:1001] = errors[1, 1001] = True
    errors[np.arange(3, 1003), np.arange(1, 1001)] = True
    problem = pacsim.Problem.from_errors(errors, weights=[0.2, 0.2, 0.6] + [1e-12] * 1000)
    assert (
        coverage(problem, 2 * 0.8**60 - 0.6**60, eps=0.1, m=60, quantity="misleading", method=method, **effort) >= 0.8
    )


@pytest.mark.parametrize(("m", "widest"), [(10, 0.007), (1000, 0.0003)])
def test_easy_cases_get_narrow_intervals(m, widest):
    row = only(pacsim.run("thresholds", eps=0.1, m=m, quantity="misleading"))
    assert (row.ci_high - row.ci_low) / 2 < widest * row.value


def test_sample_size_limits_cover():
    """The exact curve is 2 × 0.89^m − 0.78^m, which first reaches 0.05 at m = 32."""
    options = {"eps": 0.1, "quantity": "misleading", "method": "direct", "trials": 1000, "confidence": 0.9}
    rows = [only(pacsim.sample_size("thresholds", seed=seed, **options)) for seed in range(30)]
    assert sum(row.m_low <= 32 <= row.m_high for row in rows) >= 28
    assert sum(row.m < 32 for row in rows) > 2 < sum(row.m > 32 for row in rows)  # so both limits are needed


def test_limits_cover_through_several_rounds_of_sifting():
    """One bad hypothesis of risk 0.002 survives with chance 0.998^m, which reaches 0.2 at m = 804."""
    options = {"eps": 0.001, "delta": 0.2, "quantity": "misleading", "method": "direct", "confidence": 0.8}
    rows = [
        only(pacsim.sample_size("disjoint:count=1,risk=0.002", seed=s, trials=10_000, **options)) for s in range(20)
    ]
    assert all(row.m_low <= 804 <= row.m_high < row.m_low + 100 and row.trials == 10_000 for row in rows)
