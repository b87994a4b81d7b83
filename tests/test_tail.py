"""Importance sampling, `auto` and `--precision`."""

import numpy as np
import pytest
import truth
from hypothesis import given
from hypothesis import strategies as st
from truth import EXACT_VALUES, SURE, assert_covers, only

import pacsim


@pytest.mark.parametrize("key", list(EXACT_VALUES.groupby(["problem", "eps", "quantity"]).groups), ids=str)
def test_every_exact_value_lies_in_its_interval(key):
    cases = EXACT_VALUES.groupby(["problem", "eps", "quantity"]).get_group(key)
    frame = pacsim.run(key[0], eps=key[1], quantity=key[2], m=cases["m"], precision=0.01, confidence=0.999999)
    for row, log10 in zip(frame.itertuples(), cases["log10_value"]):
        assert row.log10_ci_low <= log10 <= row.log10_ci_high
        assert 10 ** (row.log10_ci_high - row.log10_value) - 10 ** (row.log10_ci_low - row.log10_value) <= 0.02001


@given(truth.tables(realizable=True), st.sampled_from(["random", "worst", "best", "first"]))
def test_importance_agrees_with_enumeration(table, ties):
    errors, weights = table
    problem = pacsim.Problem.from_errors(errors, weights=weights)
    options = {"method": "importance", "learner": f"erm:ties={ties}", "trials": 5000, "confidence": SURE}
    for row in pacsim.run(
        problem, eps="0.1,0.4", m=[0, 1, 3, 4], quantity="misleading,failure", **options
    ).itertuples():
        rule = ties if row.quantity == "failure" else "worst"
        assert_covers(row, truth.erm_failure(errors, weights, row.eps, row.m, rule))


@pytest.mark.parametrize("dist", ["zipf:s=1", "geometric:q=0.9", "dirichlet:alpha=0.5"])
def test_importance_agrees_with_exact_under_any_distribution(dist):
    options = {"eps": "0.1,0.2", "m": [30, 31, 40, 5000], "quantity": "misleading", "dist": dist, "confidence": SURE}
    exact = pacsim.run("intervals:n=16", method="exact", **options)["log10_value"]
    sampled = pacsim.run("intervals:n=16", method="importance", trials=5000, **options)
    assert ((sampled["log10_ci_low"] <= exact) & (exact <= sampled["log10_ci_high"])).all()


def test_hypotheses_that_are_almost_always_wrong():
    problem = pacsim.Problem.from_errors([[0, 1, 1], [0, 0, 1], [0, 1, 0], [0, 0, 0]], weights=[1e20, 1, 1, 2])
    row = only(pacsim.run(problem, eps=0.5, m=3, quantity="misleading", trials=4000, confidence=SURE))
    assert row.log10_ci_low <= np.log10(27 + 27 - 8) - 60 <= row.log10_ci_high < row.log10_ci_low + 0.05


def test_auto_chooses_for_each_cell():
    assert pacsim.run("intervals", m=[5, 500], quantity="misleading")["method"].tolist() == ["direct", "importance"]


def test_underflow_keeps_the_logs_and_an_honest_upper_limit():
    row = only(pacsim.run("thresholds", eps=0.1, m=10**9, quantity="misleading", trials=2000))
    assert row.value == 0 < row.ci_high
    assert row.log10_ci_low <= np.log10(2) + 1e9 * np.log10(0.89) <= row.log10_ci_high


def test_reaching_the_cap_is_reported(cli):
    assert "cap of 2,000" in cli("run", "thresholds", "--m", 20, "--precision", 0.001, "--trials", 2000).err


def test_methods_that_cannot_do_a_quantity(cli):
    assert "exact cannot do failure" in cli("run", "intervals", "--m", 20, "--method", "exact").err
    assert "--method auto" in cli("run", "intervals", "--quantity", "failure", "--method", "exact", status=2).err


def test_importance_sampling_sees_an_event_that_is_nearly_sure():
    """Three examples leave many intervals, and next to none of them is within ε of the target."""
    frame = pacsim.run(
        "intervals:n=10^30", eps=1e-7, m=3, quantity="misleading,failure", method="importance", trials=30_000
    )
    assert (frame["ci_low"] > 0.9).all()


def test_a_slow_tail_gets_fewer_trials_and_only_the_rare_cells(monkeypatch):
    monkeypatch.setattr("pacsim.methods.auto._MOST_SAMPLING", 1)
    frame = pacsim.run("thresholds:n=20", noise=0.1, eps=0.1, m=[60, 600], quantity="failure")
    assert frame[["method", "trials"]].to_numpy().tolist() == [["direct", 100_000], ["importance", 3000]]
