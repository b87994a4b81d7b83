"""`risk`, `sample_risk`, `excess_quantile`, and the exact `excess_risk`."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import beta, binom
from truth import SURE, approx, assert_covers, only

import pacsim
from pacsim.engine.quantiles import quantile_bins

ERRORS = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [0, 1, 0, 1]])
WEIGHTS = np.array([0.5, 0.35, 0.15])


def picks(m, noise):
    """ERM's chance of picking each hypothesis, and its mean loss on the sample."""
    table, chances = np.r_[ERRORS, 1 - ERRORS], np.r_[(1 - noise) * WEIGHTS, noise * WEIGHTS]
    picked, on_sample = np.zeros(4), 0
    for sample in map(list, product(range(6), repeat=m)):
        means = table[sample].mean(axis=0)
        picked += chances[sample].prod() * (means == means.min()) / (means == means.min()).sum()
        on_sample += chances[sample].prod() * means.min()
    return picked, on_sample


@pytest.mark.parametrize("noise", [0, 0.2])
def test_against_an_enumeration(noise):
    problem, (picked, on_sample) = pacsim.Problem.from_errors(ERRORS, weights=WEIGHTS), picks(4, noise)
    risks = WEIGHTS @ ERRORS
    excess = risks - risks.min()
    risk, sample_risk = pacsim.run(problem, m=4, noise=noise, quantity="risk,sample_risk", confidence=SURE).itertuples()
    assert_covers(risk, picked @ (noise + (1 - 2 * noise) * risks))
    assert_covers(sample_risk, on_sample)
    assert only(pacsim.run(problem, m=4, noise=noise, quantity="excess_risk", method="exact")).value == approx(
        picked @ excess
    )
    for row in pacsim.run(problem, m=4, noise=noise, quantity="excess_quantile", delta=[0.02, 0.2, 0.7]).itertuples():
        assert row.value == approx(min(level for level in excess if picked @ (excess > level) <= row.delta))


def test_the_exact_excess_risk_in_the_tail_and_without_a_table():
    coin = pacsim.Problem.from_errors([[0, 1], [1, 0]], weights=[0.6, 0.4])
    row = only(pacsim.run(coin, m=1001, quantity="excess_risk", method="exact"))
    assert row.value == approx(0.2 * binom.cdf(500, 1001, 0.6))
    options = {"m": 60, "method": "exact", "eps": 0.01}
    for spec, gap in ("parities:d=50", 0.5), ("rivals:count=100", 0.02):
        failure, excess = pacsim.run(spec, quantity="failure,excess_risk", **options)["value"]
        assert excess == approx(gap * failure)


def test_the_tightest_interval_has_a_beta_risk():
    options = {"learner": "tightest", "m": 100, "confidence": SURE}
    risk, quantile = pacsim.run("intervals:n=10^9", quantity="risk,excess_quantile", **options).itertuples()
    assert_covers(risk, 2 / 101)
    assert_covers(quantile, beta.ppf(0.95, 2, 99))
    assert quantile.ci_high < 1.05 * quantile.ci_low


@pytest.mark.parametrize("trials", [1, 10, 72, 300])
@pytest.mark.parametrize("chance_above", [0.049, 0.051])
def test_the_quantiles_limits_hold_at_any_number_of_trials(trials, chance_above):
    above = np.arange(trials + 1)
    _, low, high = quantile_bins(np.c_[trials - above, above], trials, 0.05, 0.1)
    truth = int(chance_above > 0.05)
    assert binom.pmf(above, trials, chance_above) @ ((low > truth) | (high < truth)) <= 0.05


def test_bounds_are_solved_for_eps():
    frame = pacsim.run("thresholds", m=[10, 100], quantity="excess_quantile,exponential,union,hoeffding", delta=0.1)
    value = frame.set_index(["quantity", "m"])["value"]
    assert set(frame["bound_on"].dropna()) == {"excess_quantile"} and frame["verdict"].isna().all()
    assert value["exponential", 100] == approx(math.log(101 / 0.1) / 100)
    assert value["hoeffding", 10] == approx(math.sqrt(2 * math.log(202 / 0.1) / 10))
    eps = value["union", 100]
    assert (100 - 2 * math.floor(100 * eps)) * (1 - eps) ** 100 == approx(0.1, rel=1e-5)
    assert "δ = 0.1" in pacsim.table(frame) and r"\ln(|\mathcal{H}|/\delta)/m" in pacsim.table(frame, latex=True)
    assert frame["eps"].isna().all() and "ε = " not in pacsim.table(frame)


def test_figures():
    (ax,) = pacsim.plot(pacsim.run("thresholds", m=[10, 100], quantity="excess_quantile", trials=1000)).axes
    (textbook,) = (line for line in ax.lines if r"\ln" in line.get_label())
    assert textbook.get_ydata().tolist() == approx([math.log(101 / 0.05) / m for m in (10, 100)])
    (ax,) = pacsim.plot(pacsim.run("thresholds", m=[10, 100], noise=0.1, quantity="risk,sample_risk", trials=1000)).axes
    assert {"true risk of ERM", "training loss of ERM"} <= {line.get_label().split(" (")[0] for line in ax.lines}
