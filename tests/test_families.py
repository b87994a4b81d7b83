"""Families that answer from their structure: against their own tables where they are small, and closed forms beyond."""

import json
import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from truth import SURE, approx, assert_covers, only

import pacsim
from pacsim.formulas.runs import sum_rule
from pacsim.kernels.counts import poisson
from pacsim.methods.planner import forced
from pacsim.problems.families.thresholds import Thresholds

# With odd targets and edge cases. Most values of ε are the risk of some hypothesis.
SMALL = {
    "thresholds:n=20": "0.05,0.2,0.5",
    "thresholds:n=10,target=2": "0.1,0.2,0.79",
    "thresholds:n=8,target=0": "0.25,0.9",
    "thresholds:n=8,target=8": "0.25",
    "thresholds:n=1": "0.5",
    "intervals:n=20": "0.05,0.2,0.5,0.7",
    "intervals:n=40,lo=3,hi=5": "0.05,0.075,0.3,0.9",
    "intervals:n=40,lo=18,hi=18": "0.01,0.4,0.6",
    "intervals:n=10,lo=0,hi=9": "0.2,0.9",
    "intervals:n=10,lo=0,hi=6": "0.1,0.7",
    "intervals:n=1": "0.5",
    "rectangles:n=10": "0.05,0.12,0.36,0.5",
    "rectangles:n=10,lo=6,hi=7": "0.04,0.1,0.3,0.6",
    "rectangles:n=5,lo=0,hi=4": "0.2,0.8",
    "rectangles:n=8,lo=0,hi=0": "0.125,0.5",
    "rectangles:n=4,lo=0,hi=2,d=3": "0.1,0.3",
    "conjunctions:d=5,k=2": "0.05,0.125,0.1875,0.24",
    "conjunctions:d=5,k=3": "0.125,0.15625,0.3",
    "conjunctions:d=6,k=5": "0.01,0.02,0.03",
    "conjunctions:d=3,k=3": "0.05,0.1",
    "conjunctions:d=4,k=0": "0.3,0.5,0.9",
    "conjunctions:d=4,k=1": "0.2",
    "parities:d=5": "0.1,0.5",
    "parities:d=1": "0.1",
    "singletons:n=10": "0.05,0.1",
    "singletons:n=10,target=3": "0.05,0.1,0.2",
    "singletons:n=1,target=0": "0.5",
    "all-functions:n=10": "0.05,0.1,0.45",
    "all-functions:n=6,target=0": "0.2",
    "rivals:count=5,risk=0.2,gap=0.1": "0.05,0.1,0.25",
    "rivals:count=4,risk=0.3,gap=0.15,shared=0.6": "0.1",
    "rivals:count=3,risk=0,gap=0.2,shared=1": "0.1",
    "rivals:count=2,risk=0.5,gap=0.5": "0.1",
    "rivals:count=1": "0.1",
}
SIZES = [0, 1, 2, 5, 12, 30]


def hide_table(patch, problem):
    patch.setattr(type(problem.hypotheses), "has_table", False)
    patch.setattr("pacsim.problems.definition._SMALL_CELLS", 0)


@pytest.fixture
def both(monkeypatch):
    """Runs a problem as a plain table, and then as if it were too large to have one. None if it must have one."""

    def run(spec, **options):
        problem = pacsim.Problem.from_spec(spec)
        table = pacsim.run(replace(problem, hypotheses=problem.hypotheses.tabulated), confidence=SURE, **options)
        with monkeypatch.context() as patch:
            hide_table(patch, problem)
            try:
                structure = pacsim.run(spec, confidence=SURE, **options)
            except pacsim.InputError as error:
                assert re.search("too large for its table|counted only for", str(error))
                return None
        return table.merge(structure, on=["eps", "m", "quantity"], suffixes=("", "_"))

    return run


def assert_agree(frame):
    rounding = 1e-9
    is_apart = (frame["ci_low"] > frame["ci_high_"] * (1 + rounding)) | (
        frame["ci_low_"] > frame["ci_high"] * (1 + rounding)
    )
    is_apart &= frame[["value", "value_"]].min(axis=1) >= 0
    assert not is_apart.any(), frame[is_apart][["eps", "m", "quantity", "value", "value_", "method_"]].to_string()


@pytest.mark.parametrize("spec", SMALL)
def test_counts_and_bounds_are_the_tables(both, spec):
    frame = both(spec, eps=SMALL[spec], m=[0, 1, 7, 5000], quantity="risk_sum,single,union,pair_sum,gap_sum")
    assert (frame is None) == spec.endswith("d=3")
    if frame is not None:
        assert frame[["n_hypotheses", "n_bad"]].equals(
            frame[["n_hypotheses_", "n_bad_"]].rename(columns=lambda c: c[:-1])
        )
        assert np.allclose(frame["log10_value"], frame["log10_value_"], rtol=1e-11, atol=1e-11)


def is_answered(spec, learner, quantity):
    if learner == "tightest":
        return True
    is_set_cover = (
        spec.startswith("conj")
        and learner == "erm:ties=worst"
        and (quantity != "failure" or ("k=3" in spec and "d=5" in spec))
    )
    return not is_set_cover and not (spec.endswith("d=3") and learner != "erm:ties=best")


@pytest.mark.parametrize("learner", ["erm", "erm:ties=worst", "erm:ties=best", "tightest"])
@pytest.mark.parametrize("spec", SMALL)
def test_direct_estimates_agree_with_the_tables(both, spec, learner):
    if learner == "tightest" and spec.startswith(("parities", "rivals")):
        return
    every = ["failure", "excess_risk", "optimism"]
    for asked in [every] if all(is_answered(spec, learner, one) for one in every) else [[one] for one in every]:
        options = {"eps": SMALL[spec], "m": SIZES, "learner": learner, "method": "direct", "trials": 30_000}
        frame = both(spec, quantity=asked, **options)
        assert (frame is not None) == is_answered(spec, learner, asked[0])
        if frame is not None:
            assert_agree(frame)
            assert np.allclose(frame["value"], frame["value_"], atol=0.02)


def has_own_way(spec, method, learner, eps):
    """Whether docs/problems.md promises that method without a table."""
    problem = pacsim.Problem.from_spec(spec)
    family, summary = problem.family, pacsim.describe(problem, eps=eps)
    is_worst = learner == "erm:ties=worst"
    picks_target = learner == "erm:ties=best" and summary["realizable"]
    if picks_target or not summary["n_failing"]:
        return True
    if learner == "tightest":
        return method == "importance" or family != "rectangles"
    if method == "exact":
        if family == "rivals":
            return not problem.parameters["shared"]
        return family in ("thresholds", "parities") or (is_worst and family not in ("conjunctions", "rectangles"))
    if family == "conjunctions":
        return Fraction(eps) < Fraction(1, 2 ** (problem.parameters["k"] + 1))
    if family == "rectangles":
        return not is_worst and not problem.parameters["d"]
    return family in ("thresholds", "parities", "intervals")


@pytest.mark.parametrize("method", ["importance", "exact"])
@pytest.mark.parametrize("spec", SMALL)
def test_tails_and_exact_values_agree_with_the_tables(monkeypatch, spec, method):
    if spec.startswith("rect") and method == "exact":
        return
    monkeypatch.setattr("pacsim.problems.families.tails.random_box._MOST_REGIONS", 300)
    problem = pacsim.Problem.from_spec(spec)
    table = replace(problem, hypotheses=problem.hypotheses.tabulated)
    learners = ["erm", "erm:ties=worst", "erm:ties=best"] + ["tightest"] * bool(problem.hypotheses.n_edges)
    for learner, eps in product(learners, SMALL[spec].split(",")):
        options = {"eps": eps, "m": [*SIZES, 200], "learner": learner, "quantity": "failure", "trials": 10_000}
        is_promised = has_own_way(spec, method, learner, eps)
        with monkeypatch.context() as patch:
            hide_table(patch, problem)
            try:
                found = pacsim.run(spec, method=method, confidence=SURE, **options)
            except pacsim.InputError as error:
                assert not is_promised and re.search("cannot estimate|too large for its table", str(error))
                continue
        monkeypatch.setattr("pacsim.learners.tightest._is_closed", lambda _: True)
        expected = pacsim.run(table, confidence=SURE, **options)
        assert_agree(expected.merge(found, on=["eps", "m", "quantity"], suffixes=("", "_")))
        assert (found["ci_high"] > 0).tolist()[1:] == (expected["ci_high"] > 0).tolist()[1:], options


@pytest.mark.parametrize(
    ("spec", "eps"),
    [("rectangles:n=17,lo=3,hi=13", 0.2), ("rectangles:n=14,lo=5,hi=7", 0.1), ("intervals:n=300,lo=100,hi=110", 0.05)],
)
def test_the_tail_of_a_random_box_is_the_tables_within_a_few_percent(both, spec, eps):
    """At sizes where blockers matter, and with targets so small that a bad box can lie apart from them."""
    frame = both(spec, eps=eps, m=[12, 40], quantity="failure", method="importance", trials=200_000)
    assert_agree(frame)
    assert np.allclose(frame["value"], frame["value_"], rtol=0.06, atol=0)


def test_the_tail_on_a_fine_grid_meets_direct_sampling():
    for learner, m in ("erm", 60), ("tightest", 250):
        options = {"m": m, "learner": learner, "quantity": "failure", "confidence": SURE, "trials": 400_000}
        direct, tail = pacsim.run("rectangles:n=300,lo=30,hi=269", method="direct,importance", **options).itertuples()
        assert direct.ci_low <= tail.ci_high and tail.ci_low <= direct.ci_high
        assert tail.value == approx(direct.value, rel=0.15)


def test_the_tightest_interval_fails_unless_two_draws_lie_in_its_tolerance():
    frame = pacsim.run("intervals:n=10^12", learner="tightest", m=1000, quantity="failure", method="auto,exact")
    assert frame["value"].tolist() == approx([stats.binom.cdf(1, 1000, 0.05)] * 2, rel=1e-3)


def test_the_tail_of_the_tightest_box_on_a_continuum():
    """Given K positives, the logarithm of each side's share is a sum of two exponentials, of rates K and K − 1."""
    m, lost = 3000, -math.log(1 - 0.05 / 0.25)
    k = np.arange(2, m + 1)[:, None]
    x, weights = np.polynomial.legendre.leggauss(40)
    x, weights = lost * (x + 1) / 2, lost * weights / 2
    density = k * (k - 1) * -np.expm1(-x)  # of one side; this and the next are without their factor exp(−(K − 1) x)
    beyond = k - (k - 1) * np.exp(x - lost)
    logs = np.log((density * beyond) @ weights + (k - (k - 1) * math.exp(-lost))[:, 0]) - (k[:, 0] - 1) * lost
    row = only(pacsim.run("rectangles:n=10^12", learner="tightest", m=m, quantity="failure", confidence=SURE))
    assert_covers(row, np.exp(stats.binom.logpmf(k[:, 0], m, 0.25) + logs).sum())
    assert row.ci_high < 1.05 * row.ci_low


LINES = ["thresholds:n=20,target=6", "thresholds:n=5,target=5", "intervals:n=12", "intervals:n=60,lo=0,hi=4"]


@pytest.mark.parametrize("noise", [0, 0.3, "pos=0.6,neg=0.1"])
@pytest.mark.parametrize("spec", LINES)
def test_deviations_on_a_line_agree_with_the_table(both, spec, noise):
    options = {"eps": "0.1,0.25,0.5,0.75", "m": [*SIZES, 150], "noise": noise, "trials": 20_000}
    assert_agree(both(spec, quantity="unrepresentative", **options))


@pytest.mark.parametrize("spec", [spec for spec in SMALL if spec.startswith("rivals")])
def test_deviations_of_rivals_agree_with_the_table(both, spec):
    for method in ["direct"] if "shared" in spec else ["direct", "exact"]:
        problem = pacsim.Problem.from_spec(spec)
        options = {"eps": "0.1,0.3,0.5,0.8", "m": SIZES, "quantity": "unrepresentative", "confidence": SURE}
        expected = pacsim.run(replace(problem, hypotheses=problem.hypotheses.tabulated), trials=20_000, **options)
        with forced("deviations"):
            found = pacsim.run(problem, method=method, trials=20_000, **options)
        assert_agree(expected.merge(found, on=["eps", "m", "quantity"], suffixes=("", "_")))


def test_some_of_a_thousand_coins_deviates():
    options = {"eps": 0.45, "m": 10, "quantity": "unrepresentative", "method": "auto,exact", "confidence": SURE}
    for row in pacsim.run("rivals:count=1000,risk=0.5,gap=0", **options).itertuples():
        assert_covers(row, 1 - (1 - 2 / 1024) ** 1000)


def test_deviations_of_thresholds_on_a_continuum_are_kolmogorovs():
    """With no negative point, a threshold's sample risk is the empirical distribution function."""
    options = {"eps": 0.1, "m": [30, 100], "quantity": "unrepresentative", "confidence": SURE}
    for row in pacsim.run("thresholds:n=10^40,target=0", **options).itertuples():
        assert_covers(row, stats.kstwo.sf(0.1, row.m))


@pytest.mark.parametrize("noise", [0.2, "pos=0.6,neg=0.1"])
@pytest.mark.parametrize("learner", ["erm", "erm:ties=worst", "erm:ties=best"])
@pytest.mark.parametrize("spec", LINES)
def test_noisy_picks_on_a_line_agree_with_the_table(both, spec, learner, noise):
    options = {"eps": "0.1,0.45", "m": [*SIZES, 100], "noise": noise, "learner": learner, "method": "direct"}
    is_order_needed = learner != "erm" and isinstance(noise, str)
    asked = "failure,excess_risk" if is_order_needed else "failure,excess_risk,risk,sample_risk"
    assert_agree(both(spec, quantity=asked, trials=20_000, **options))


@pytest.mark.parametrize("spec", ["thresholds:n=10^30", "intervals:n=10^9"])
def test_quantiles_and_certificates_under_noise_need_no_table(spec):
    options = {"noise": 0.1, "m": 200, "trials": 4000, "confidence": SURE}
    quantile = only(pacsim.run(spec, quantity="excess_quantile", delta=0.25, **options))
    assert_covers(only(pacsim.run(spec, quantity="failure", eps=quantile.value, **options)), 0.25)
    frame = pacsim.certify(spec, certificate="occam,holdout", **options).set_index("quantity")
    assert frame["value"]["violation"].max() < 0.06 and frame["value"]["risk"].between(0.1, 0.13).all()


@pytest.mark.parametrize("method", ["auto", "direct", "importance", "exact"])
@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("intervals:n=10^6", {"learner": "erm:ties=best"}),
        ("rectangles:n=10^6,lo=5,hi=50,d=3", {"learner": "tightest"}),
        ("rivals:count=1000,gap=0.01,shared=0.5", {}),
        ("parities:d=200", {"quantity": "misleading", "eps": 0.5}),
        ("rivals:count=1000,risk=0.5,gap=0", {"quantity": "unrepresentative", "eps": 0.5}),
        ("conjunctions:d=100", {"quantity": "sample_risk"}),
        ("random", {"quantity": "excess_risk", "learner": "erm:ties=best"}),
    ],
)
def test_what_is_plainly_zero_is_exactly_zero_under_any_method(spec, options, method):
    frame = pacsim.run(spec, m=[0, 10], method=method, **{"quantity": "failure"} | options)
    assert frame[["value", "ci_high", "method"]].to_numpy().tolist() == [[0, 0, "exact"]] * 2


@pytest.mark.parametrize("noise", [0.1, 0.4, "pos=0.6,neg=0.1", "pos=0,neg=0.3"])
@pytest.mark.parametrize("learner", ["erm", "erm:ties=worst", "erm:ties=best"])
def test_noisy_thresholds_agree_with_the_table(both, learner, noise):
    for spec in "thresholds:n=20,target=6", "thresholds:n=5,target=5", "thresholds:n=400":
        options = {"eps": "0.05,0.2", "m": [*SIZES, 150], "noise": noise, "learner": learner, "method": "direct"}
        assert_agree(both(spec, quantity="failure,excess_risk", trials=10_000, **options))
    if isinstance(noise, float):
        assert_agree(both("thresholds:n=30", noise=noise, quantity="pair_sum,gap_sum"))


@pytest.mark.parametrize(
    "spec", ["thresholds:n=12,target=4", "thresholds:n=4,target=4", "parities:d=2", "rivals:count=2,gap=0.2"]
)
@pytest.mark.parametrize("learner", ["erm", "erm:ties=worst"])
def test_closed_forms_of_failure_are_the_sums_over_samples(both, spec, learner):
    assert_agree(both(spec, eps="0.1,0.15", m=[0, 1, 2, 3, 8], learner=learner, quantity="failure", method="exact"))


@given(st.integers(4000, 300_000), st.integers(1, 10**6))
def test_long_sums_by_quadrature(length, m):
    offsets, weights = sum_rule(length, 400_000)
    term = lambda j: (j + 1) * np.exp(m * np.log1p(-j / 400_000))  # noqa: E731
    assert weights @ term(offsets) == approx(term(np.arange(length)).sum(), rel=1e-12)


def test_thresholds_on_a_continuum():
    options = {"m": [3, 100, 4000], "eps": 0.1, "confidence": SURE, "trials": 20_000}
    frame = pacsim.run("thresholds:n=10^100", method="auto,exact", **options)
    assert frame["n_bad"][0] == 8e99

    def failure(m):  # both gaps within their sides: a + b has a beta density, and a is uniform below it
        return integrate.quad(
            lambda w: m * (m - 1) * ((1 - w) / 0.9) ** (m - 2) * (w - 0.1) ** 2 / w, 0.1, 0.5, epsabs=0
        )[0]

    for row in frame[frame["m"] > 3].itertuples():
        m = row.m
        expected = {
            "failure": math.log10(failure(m)) + (m - 2) * math.log10(0.9),
            "misleading": m * math.log10(0.9) + math.log10(2 - (8 / 9) ** m),
            "risk_sum": math.log10(2e100 / (m + 1)) + (m + 1) * math.log10(0.9),
        }.get(row.quantity, row.log10_value)
        assert row.log10_ci_low - 1e-7 <= expected <= row.log10_ci_high + 1e-7
        assert row.log10_ci_high - row.log10_ci_low < 0.1


@pytest.mark.parametrize("n", ["10^200", "9e299"])
def test_thresholds_near_the_limit(n):
    """On a continuum, failure at m = 10 is 0.1968."""
    options = {"eps": 0.1, "quantity": "failure", "method": "exact"}
    huge, large = (pacsim.run(f"thresholds:n={size}", m=[0, 1, 10, 10**9], **options) for size in (n, "10^15"))
    assert huge["value"][2] == approx(0.1968, abs=5e-5)
    assert huge["log10_value"].tolist() == approx(large["log10_value"].tolist(), rel=1e-9)


def test_the_sample_size_of_thresholds_near_the_limit():
    assert only(pacsim.sample_size("thresholds:n=10^200", eps=0.1, quantity="failure", method="exact")).m == 21


@pytest.mark.parametrize(
    ("spec", "eps"),
    [
        ("thresholds:n=9e299,target=3", 0.9),
        ("intervals:n=10^150", 0.1),
        ("intervals:n=10^150,lo=5,hi=10", 0.1),
        ("rectangles:n=10^7", 0.1),
        ("conjunctions:d=628", 0.05),
        ("conjunctions:d=628,k=628", 1e-200),
        ("parities:d=996", 0.1),
        ("all-functions:n=996", 0.1),
        ("singletons:n=10^9", 1e-10),
        ("disjoint:count=1e200,risk=1e-200", 1e-201),
        ("rivals:count=100000", 0.01),
    ],
)
def test_every_family_near_its_limit_gives_chances(spec, eps):
    frame = pacsim.run(spec, eps=eps, m=[0, 1, 30], method="auto,importance,exact", trials=200)
    chances = frame[frame["method"] != "formula"]
    assert len(chances) and not frame["log10_value"].isna().any() and frame["verdict"].isna().all()
    assert chances["value"].between(chances["ci_low"], chances["ci_high"]).all()
    assert chances["ci_low"].min() >= 0 and chances["ci_high"].max() <= 1


@pytest.mark.parametrize("log_value", [np.nan, np.inf, 0.1])
def test_a_computed_value_that_is_no_chance_is_never_reported(monkeypatch, log_value):
    monkeypatch.setattr(Thresholds, "exact", lambda *_: lambda sizes: np.full(len(sizes), log_value))
    for command in pacsim.run, pacsim.sample_size:
        with pytest.raises(pacsim.InputError, match="range of floats"):
            command("thresholds", quantity="failure", method="exact")


@pytest.mark.parametrize("spec", ["parities:d=6", "all-functions:n=8"])
def test_no_learner_gets_the_default_target_for_free(spec):
    all_negative = pacsim.learner(lambda x, y: lambda new: np.zeros(len(new), int), name="negative")
    options = {"m": 1, "quantity": "failure", "trials": 200, "learner": ["erm:ties=first", all_negative], "jobs": 1}
    assert pacsim.run(spec, **options)["value"].min() > 0.9
    assert pacsim.run(f"{spec},target=0", **options)["value"].max() == 0


def test_a_target_is_its_number_in_the_class():
    assert pacsim.describe("parities:d=4,target=5")["best"][0]["name"] == "x1 ⊕ x3"
    assert pacsim.describe("parities:d=400,target=5")["best"][0]["name"] == "x1 ⊕ x3"
    assert pacsim.Problem.from_spec("all-functions:n=4,target=6").positive.tolist() == [False, True, True, False]
    with pytest.raises(pacsim.InputError, match="below 2\\^4"):
        pacsim.describe("parities:d=4,target=16")


def test_the_tightest_of_all_functions_errs_on_the_missed_positives():
    """At ε = 0.15 it fails unless it has seen one of the two."""
    options = {"learner": "tightest", "eps": 0.15, "m": 7, "quantity": "failure", "method": "exact"}
    assert only(pacsim.run("all-functions:n=10,target=5", **options)).value == approx(0.8**7)


def test_a_method_that_cannot_do_a_quantity_takes_nothing_from_the_others():
    for spec in "rectangles:n=10^6", "random:hypotheses=3000":
        alone, both = (pacsim.run(spec, m=100, trials=500, method=method) for method in ("auto", "auto,exact"))
        assert {"failure", "misleading"} <= set(both["quantity"]) and both.equals(alone)


def test_intervals_on_a_continuum():
    """Far down, the four ways for two gaps to add up hardly overlap but in sharing a long one."""
    frame = pacsim.run("intervals:n=10^9", m=[60, 3000], quantity="misleading", confidence=SURE)
    for row in frame.itertuples():
        # The larger of two gaps at each end: inclusion–exclusion over sums of exponential spacings.
        m, u = row.m, 0.95
        expected = 4 * m * 0.05 * u ** (m - 1) - 4 * u**m + (4 + 2 * m * 0.05 / 0.9) * 0.9**m + 0.9**m
        assert row.ci_low <= expected <= row.ci_high < 1.1 * row.ci_low


def test_large_parities_and_conjunctions():
    frame = pacsim.run(
        "parities:d=500", m=[499, 500, 503, 900], quantity="misleading", method="auto,exact", confidence=SURE
    )
    for row in frame.itertuples():
        assert_covers(
            row, -math.expm1(sum(math.log1p(-(2.0 ** (i - row.m))) for i in range(500))) if row.m > 499 else 1
        )
    assert frame["value"].iloc[-1] == approx(2.0**-400, rel=0.01)

    def misleading(m):
        """Given the positives, the other variables are independent; given the negatives, so are the near misses."""
        k = np.arange(1, m + 1)
        varied = 497 * np.log1p(-np.minimum(2.0 ** (1 - k), 1 - 1e-16))
        lacking = sum((-1) ** (j + 1) * math.comb(3, j) * (1 - j / 7) ** (m - k) for j in (1, 2, 3))
        return stats.binom.pmf(k, m, 1 / 8) @ (-np.expm1(varied) * (1 - lacking) + lacking) + (7 / 8) ** m

    for row in pacsim.run("conjunctions:d=500", m=[70, 110, 2000], quantity="misleading", confidence=SURE).itertuples():
        assert row.ci_low <= misleading(row.m) <= row.ci_high < 1.1 * row.ci_low


def test_a_million_singletons_and_all_functions_of_900_points():
    for spec, eps, m in (
        ("singletons:n=10^6", 1e-7, [13 * 10**6, 16 * 10**6]),
        ("all-functions:n=900", 0.05, [2600, 2800]),
    ):
        frame = pacsim.run(
            spec, eps=eps, m=m, quantity="misleading", method="direct,exact", confidence=SURE, trials=20_000
        )
        for _, (sampled, exact) in ((m, rows.itertuples()) for m, rows in frame.groupby("m")):
            assert_covers(sampled, exact.value)
            assert 0.05 < exact.value < 0.95
    missed = 1e6 * math.exp(-13)  # about Poisson
    row = only(
        pacsim.run("singletons:n=10^6", eps=1e-7, m=13 * 10**6, quantity="failure", confidence=SURE, trials=20_000)
    )
    assert_covers(row, 1 + math.expm1(-missed) / missed)


@numba.njit
def poissons(mean, count):
    state = np.zeros(1, np.uint64)
    return np.array([poisson(state, mean) for _ in range(count)])


@pytest.mark.parametrize("mean", [0.3, 11.0, 40.0, 1e7])
def test_poisson_draws_have_their_distribution(mean):
    edges = np.unique(stats.poisson.ppf(np.linspace(0.001, 0.999, 30), mean))
    counts = np.bincount(np.searchsorted(edges, poissons(mean, 200_000)), minlength=len(edges) + 1)
    assert stats.chisquare(counts, np.diff(np.r_[0, stats.poisson.cdf(edges, mean), 1]) * 200_000).pvalue > 1e-4


def test_the_tightest_box_in_twenty_dimensions():
    """Given K positives, each side keeps (K − 1)/(K + 1) of its length on average."""
    spec, volume, k = "rectangles:n=10^6,lo=10000,hi=989999,d=20", 0.98**20, np.arange(1, 301)
    row = only(pacsim.run(spec, learner="tightest", m=300, quantity="excess_risk", confidence=SURE, trials=20_000))
    assert (
        row.ci_low - 1e-4
        < volume * (1 - stats.binom.pmf(k, 300, volume) @ ((k - 1) / (k + 1)) ** 20)
        < row.ci_high + 1e-4
    )
    frame = pacsim.run(spec, learner="tightest", m=[600, 9000], trials=2000).set_index("quantity")
    assert set(frame.index) == {"failure", "exponential", "guarantee"}
    assert frame["value"]["guarantee"].tolist() == approx(40 * (1 - 0.05 / 40) ** np.array([600, 9000]))
    assert frame["n_bad"].isna().all()


@pytest.mark.parametrize(("count", "m"), [(2, 135), (3, 183), (4, 212), (10, 291)])
def test_sobel_and_huyetts_sample_sizes(count, m):
    frame = pacsim.sample_size(f"rivals:count={count},risk=0.45,gap=0.1", eps=0.099, method="exact", quantity="failure")
    assert frame["m"][0] == m


def test_ten_thousand_rivals():
    frame = pacsim.run(
        "rivals:count=10000",
        eps=0.01,
        m=9000,
        method="direct,exact",
        quantity="failure,optimism",
        trials=20_000,
        confidence=SURE,
    )
    sampled, exact, optimism = frame.itertuples()
    assert_covers(sampled, exact.value)
    x = np.arange(9000)
    least = (stats.binom.sf(x, 9000, 0.2) * stats.binom.sf(x, 9000, 0.22) ** 9999).sum() / 9000
    assert_covers(optimism, 0.2 + 0.02 * exact.value - least)


def test_halfspaces_are_the_signs_of_dot_products():
    signs = 2 * (np.arange(32)[:, None] >> np.arange(5) & 1) - 1
    wrong = (signs @ -signs.T > 0) != (signs.sum(axis=1) > 0)[:, None]
    assert (pacsim.Problem.from_spec("halfspaces:d=5").losses.dense(slice(None)) == wrong).all()


def test_what_a_large_class_cannot_do_is_left_out_or_refused(cli):
    assert "up to d=13" in cli("run", "conjunctions:d=30", "--eps", 0.2, "--trials", 100, "--m", 5).err
    for options in (
        ["--quantity", "hunter"],
        ["--dist", "zipf"],
        ["--learner", "gibbs"],
        ["--learner", "srm"],
        ["--noise", 0.1],
    ):
        assert "up to d=13" in cli("run", "conjunctions:d=30", *options, status=2).err
    assert "10^300" in cli("run", "parities:d=1000", status=2).err
    for spec in "conjunctions:d=30", "halfspaces:d=101", "unions:n=5000", "random:hypotheses=10^30":
        size = pacsim.Problem.from_spec(spec).n_hypotheses
        assert only(pacsim.run(spec, m=0, dist="zipf", quantity="exponential")).value == approx(size)


def test_large_counts_in_the_csv_and_in_describe(cli):
    rows = cli("sample-size", "--hypotheses", "2^62,3^50", "--quantity", "exponential", "-o", "-").out.splitlines()
    assert ",4611686018427387904," in rows[1]
    assert ",7.178979876919e+23," in rows[2]
    summary = json.loads(cli("describe", "thresholds:n=2^64", "--eps", 0.25, "--json").out)
    assert (summary["n_hypotheses"], summary["n_bad"]) == (2**64 + 1, 2**63)
    assert summary["risk_quantiles"] == {"min": 0, "25%": 0.125, "median": 0.25, "75%": 0.375, "max": 0.5}
    for spec in "rivals:count=10000", "rectangles:n=10^6,d=20", "conjunctions:d=200":
        assert "hypotheses" in cli("describe", spec, "--eps", 0.1).out


@pytest.mark.parametrize("spec", ["thresholds:n=10^100", "intervals:n=10^9", "rectangles:n=1000"])
def test_show_needs_no_table(spec):
    (ax,) = pacsim.show(spec, eps=0.1, m=200).axes
    wrong = [patch.get_bbox() for patch in ax.patches if patch.get_gid() == "wrong"]
    assert (
        0.1
        <= round(sum(box.width * box.height for box in wrong) / np.ptp(ax.get_xlim()) / np.ptp(ax.get_ylim()), 9)
        < 0.102
    )
    points = np.concatenate([line.get_xydata() for line in ax.lines])
    assert len(points) == 200
    assert not any(box.count_contains(points) for box in wrong)


def test_the_tightest_fit_on_a_table_is_the_intersection():
    """Concentric circles: the smallest that holds the positives misses the ring beyond the farthest of them."""
    points = np.indices((21, 21)).reshape(2, -1).T - 10
    circles = {f"r = {r}": lambda x, r=r: (x**2).sum(axis=1) < r * r for r in range(12)}
    problem = pacsim.Problem.from_functions(points, circles, circles["r = 8"])
    ring = Fraction(int(circles["r = 8"](points).sum() - circles["r = 6"](points).sum()), 441)
    row = only(
        pacsim.run(problem, learner="tightest", eps=float(ring) - 1e-3, m=10, quantity="failure", confidence=SURE)
    )
    assert_covers(row, (1 - ring) ** 10)
    for spec in "parities:d=3", "unions:n=9", "random":
        with pytest.raises(pacsim.InputError, match="tightest needs"):
            pacsim.run(spec, learner="tightest")


def test_bags_of_instances():
    """A bag is positive if any of its three instances reaches the threshold, so only its largest one matters."""
    bags = np.indices((6, 6, 6)).reshape(3, -1).T
    rules = [lambda x, t=t: (x >= t).any(axis=1) for t in range(7)]
    problem = pacsim.Problem.from_functions(bags, rules, rules[4])
    below, above = (4**3 - 3**3) / 216, (5**3 - 4**3) / 216
    expected = (1 - below) ** 9 + (1 - above) ** 9 - (1 - below - above) ** 9
    assert only(pacsim.run(problem, m=9, quantity="misleading", method="exact")).value == approx(expected)


def test_functions_with_a_loss_and_bad_ones():
    lines = {"flat": lambda x: 0 * x, "steep": lambda x: 2 * x}
    problem = pacsim.Problem.from_functions([0, 1, 2], lines, lambda x: 1.5 * x, loss="square", weights=[0, 1, 3])
    assert [(h["name"], h["risk"]) for h in pacsim.describe(problem)["best"]] == [("steep", 0.8125), ("flat", 7.3125)]
    for wrong, cause in (
        (lambda x: x[:2], "one value"),
        (lambda x: 2 * (x > 0) - 1, "none of the target's"),
        (3, "function"),
    ):
        with pytest.raises(pacsim.InputError, match=cause):
            pacsim.Problem.from_functions([0, 1, 2], [wrong], lambda x: x > 0)
