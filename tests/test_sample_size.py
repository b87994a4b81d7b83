import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from truth import SURE, approx, only

import pacsim
from pacsim.study.search.bootstrap import spread
from pacsim.study.search.crossing import from_curve


@pytest.mark.parametrize(("count", "delta", "m"), [(3**10, 0.02, 149), (3**10, 0.05, 140), (973, 0.05, 99)])
def test_published_sizes(count, delta, m):
    frame = pacsim.sample_size(hypotheses=count, eps=0.1, delta=delta).set_index("quantity")
    assert list(frame.index) == ["exponential", "hoeffding", "uniform"] and frame.loc["exponential", "m"] == m


def test_hoeffding():
    assert only(pacsim.sample_size(hypotheses=66, eps=0.02, quantity="hoeffding")).m == 39_393


def test_a_value_equal_to_delta_has_reached_it():
    frame = pacsim.sample_size("disjoint:count=1,risk=0.9", delta=1e-5, quantity="risk_sum,misleading", method="exact")
    assert frame["m"].tolist() == [5, 5]


def test_each_size_is_where_the_curve_crosses_for_the_last_time():
    options = {"eps": 0.1, "quantity": "all", "method": "exact"}
    curves = pacsim.run("intervals:n=30", m="0:1200", **options).groupby("quantity")
    for row in pacsim.sample_size("intervals:n=30", delta="1e-6,0.3", **options).itertuples():
        if row.m < 1200:
            assert (
                row.m
                == row.m_low
                == row.m_high
                == curves.get_group(row.quantity).query(f"value > {row.delta}")["m"].max() + 1
            )


@pytest.mark.parametrize("delta", [0.05, 1e-12, 1e-200])
def test_sampled_sizes_hold_the_exact_one(delta):
    frame = pacsim.sample_size("intervals", delta=delta, quantity="misleading", method="auto,exact", confidence=SURE)
    sampled, exact = frame.itertuples()
    assert sampled.m_low <= exact.m <= sampled.m_high <= sampled.m_low + 5


def test_failure_that_first_rises():
    errors = np.zeros((3, 1002), bool)
    errors[0, 1:1001] = errors[1, 1001] = True
    problem = pacsim.Problem.from_errors(errors, weights=[0.10, 0.11, 0.79])
    curve = pacsim.run(problem, eps=0.1, m=[0, 6, 19], quantity="failure", precision=0.005)
    assert curve["value"].tolist() == approx([0.001, 0.127, 0.049], rel=0.015)
    row = only(pacsim.sample_size(problem, eps=0.1, quantity="failure"))
    assert 18 <= row.m_low <= 19 <= row.m_high <= 20


def test_two_competitors():
    """Each point favours one of them, so failure is a binomial tail."""
    m = np.arange(400)
    failure = binom.sf(m // 2, m, 0.42) + 0.5 * binom.pmf(m / 2, m, 0.42)
    problem = pacsim.Problem.from_errors([[1, 0], [0, 1]], weights=[0.42, 0.58])
    row = only(pacsim.sample_size(problem, eps=0.1, quantity="failure", confidence=SURE))
    assert row.m_low <= m[failure > 0.05].max() + 1 <= row.m_high < min(row.m_low + 25, row.m_checked)


def test_says_when_direct_sampling_cannot_reach(caplog):
    frame = pacsim.sample_size(pacsim.Problem.from_errors([[1, 0], [0, 1], [0, 1]]), delta=1e-12, method="direct")
    assert frame["status"].tolist() == ["not_reached", "ok", "ok"] and pd.isna(frame["m"][0])
    assert "beyond the reach" in caplog.text


def test_latex_table(cli):
    Path("a_b$%&.csv").write_text("a,b\n0,1\n0,0\n0,0\n0,0\n")
    cli("sample-size", "errors", "--data", "a_b$%&.csv", "--eps", 0.1, "-o", "t.tex")
    table = Path("t.tex").read_text()
    assert r"a\_b\$\%\&.csv" in table and r"\toprule" in table
    assert r"(1-L(h))^m$ & bound on misleading, failure & 11 &" in table


def test_bootstrap_follows_the_binomial_spread_of_a_risk():
    """One bad hypothesis errs on k of 100 rows, k binomial under a redraw, and m = ⌈ln δ / ln(1 − k/100)⌉."""
    problem = pacsim.Problem.from_errors(np.c_[np.zeros(100), np.arange(100) < 20])
    row = only(pacsim.sample_size(problem, eps=0.01, delta=1e-6, quantity="risk_sum", bootstrap=400, confidence=0.8))
    expected = np.ceil(np.log(1e-6) / np.log(1 - binom.ppf([0.9, 0.5, 0.1], 100, 0.2) / 100))
    assert [row.m_bootstrap_low, row.m_bootstrap_median, row.m_bootstrap_high] == approx(expected, rel=0.08)


LATE_FAILURE = pacsim.Problem.from_losses([[0, 0.15], [1, 0.15]], weights=[1999, 1])
NEVER_LEARNS = pacsim.Problem.from_losses([[0, 0.3], [500, 0.3]], weights=[9990, 10], test_weights=[1, 0])


@pytest.mark.parametrize(
    ("problem", "learner"),
    [
        (LATE_FAILURE, "tilted:t=20"),
        (LATE_FAILURE, "superquantile:tail=0.001"),
        (LATE_FAILURE, lambda losses: losses.max(axis=-1)),
        (pacsim.Problem.from_losses([[0, 0.15], [1, 0.15]], weights=[1e12, 1]), "tilted:t=99"),
        (pacsim.Problem.from_losses([[0, 0.15], [1, 0.15]], weights=[1e12, 1], groups=[0, 1]), "tilted:t=99,tau=0"),
        (NEVER_LEARNS, "erm"),
        (NEVER_LEARNS, lambda losses: losses.mean(axis=-1)),
    ],
)
def test_a_learner_that_fails_later_has_no_sample_size(problem, learner):
    assert only(pacsim.sample_size(problem, eps=0.1, learner=learner, quantity="failure")).status == "not_reached"


@pytest.mark.parametrize(("learner", "status"), [("erm", "not_reached"), ("corrected", "ok")])
def test_one_sided_noise_misleads_erm_for_good(learner, status):
    options = {"noise": "pos=0.6", "eps": 0.1, "quantity": "failure", "trials": 2000}
    assert only(pacsim.sample_size("thresholds:n=20", learner=learner, **options)).status == status


def test_failure_that_rises_late_and_then_falls():
    """The penalty for one rare loss outweighs the rival's 0.15 until m is in the thousands."""
    learner, m = "variance:lambda=400", np.arange(2, 20_000)
    k = np.arange(60)[:, None]
    share = np.minimum(k / m, 1)
    failure = (binom.pmf(k, m, 1 / 2000) * (share + 400 * np.sqrt(share * (1 - share) / (m - 1)) > 0.15)).sum(axis=0)
    row = only(pacsim.sample_size(LATE_FAILURE, eps=0.1, learner=learner, quantity="failure", trials=2000))
    assert row.m_low <= m[failure > 0.05].max() + 1 <= row.m_high


def cells(out, name):
    return re.split(r"\s{2,}", next(line for line in out.splitlines() if line.startswith(name)))


def test_the_terminal_says_how_far_an_answer_holds(cli):
    arguments = "sample-size", "thresholds:n=20", "--eps", 0.2, "--trials", 2000, "--quantity", "failure"
    assert "checked" not in cli(*arguments).out
    out = cli(*arguments, "--learner", "gibbs").out
    row = only(pacsim.sample_size("thresholds:n=20", eps=0.2, trials=2000, quantity="failure", learner="gibbs"))
    assert row.holds_for == "m_checked" and cells(out, "failure")[-1] == str(row.m_checked) and "not proved" in out


@pytest.mark.parametrize("other", ["gibbs", "erm:ties=worst"])
def test_another_learner_changes_no_ratio(cli, other):
    arguments = "sample-size", "thresholds", "--eps", 0.1, "--trials", 20_000
    alone, both = cli(*arguments).out, cli(*arguments, "--learner", other, "--learner", "erm").out
    need = int(cells(alone, "failure")[2])
    assert cells(alone, "union")[-2:] == cells(both, "union")[-2:] == [f"{71 / need:.2f}×", "failure erm"]


def test_a_formula_that_dips_and_rises_again():
    def curve(m):
        return np.where((m < 5) | ((m > 40) & (m < 50)), -1.0, -9.0)

    assert from_curve("formula", curve, -3, ceiling=lambda m: np.where(m < 100, 0.0, -9.0)).m == 50


def test_the_spread_leaves_out_as_much_on_each_side():
    found = spread([None, *range(99)], 0.9)
    assert (found["m_bootstrap_low"], found["m_bootstrap_high"]) == (5, 94)


@pytest.mark.parametrize(("noise", "status"), [("pos=0.45", "ok"), ("pos=0.55", "not_reached")])
def test_erm_learns_as_long_as_most_labels_are_right(noise, status):
    row = only(pacsim.sample_size("thresholds:n=2", noise=noise, eps=0.1, quantity="failure", trials=2000))
    assert (row.status, row.method) == (status, "direct" if status == "ok" else "exact")


@pytest.mark.parametrize("learner", ["erm", "variance", lambda losses: losses.mean(axis=-1)])
def test_no_size_is_claimed_below_a_rare_loss_that_is_out_of_reach(caplog, learner):
    """The pick is right until the rare point is drawn, and then wrong up to m = 7e7."""
    problem = pacsim.Problem.from_losses([[0, 0.7], [5e7, 0.7]], weights=[10**8 - 1, 1])
    assert only(pacsim.sample_size(problem, eps=0.1, learner=learner, quantity="failure")).status == "not_reached"
    assert "rare and large loss" in caplog.text


def test_a_rare_loss_of_the_worse_hypothesis_does_not_matter():
    problem = pacsim.Problem.from_losses([[0, 0.7], [0, 5e7]], weights=[10**8 - 1, 1])
    frame = pacsim.sample_size(problem, eps=0.1, learner="variance", quantity="failure", trials=1000)
    assert only(frame).m == 1
    assert "It takes 1 example to" in pacsim.table(frame) and "as far as was checked" in " ".join(
        pacsim.table(frame).split()
    )


def test_a_size_that_the_trials_leave_open_is_not_called_about_right():
    frame = pacsim.sample_size("thresholds", quantity="failure", trials=2000)
    assert "It takes about" in pacsim.table(frame)
    assert "It takes between 183 and 669 examples" in pacsim.table(frame.assign(m=669, m_low=183, m_high=669))
