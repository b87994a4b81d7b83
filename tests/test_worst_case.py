"""The search for the worst case, users' own weights, and other targets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_distribution import best_on_grid, exact_values
from hypothesis import given, settings
from hypothesis import strategies as st
from truth import SURE, approx, assert_covers, erm_failure, misleading, only

import pacsim
from pacsim.study.worst.projection_kernel import lift

FALSE_BOUND = "import pacsim\n@pacsim.bound(on='failure')\ndef mine(m, eps):\n    return (1 - eps) ** m\n"


def weights_in(path, n_points, cell=1):
    rows = pd.read_csv(path).query(f"cell == {cell}")
    return np.bincount(rows["point"], rows["weight"], n_points)


@pytest.mark.parametrize(
    ("problem", "m", "quantity", "known"),
    [
        ("intervals:n=20,lo=5,hi=14", 50, "failure", 0.017),
        ("all-functions:n=10", 70, "misleading", 0.044),
        ("conjunctions:d=5,k=2", 60, "misleading", 0.058),
    ],
)
def test_it_reaches_what_other_searches_have_found(fair_search, problem, m, quantity, known):
    assert only(pacsim.run(problem, dist="worst", eps=0.1, m=m, quantity=quantity)).value > 0.95 * known


def test_it_reaches_the_supremum_on_thresholds_also_in_the_far_tail(short_search):
    frame = pacsim.run(
        "thresholds:n=30", dist="worst", eps=0.1, m=[0, 35, 2000], quantity="misleading", confidence=SURE
    )
    for row in frame.itertuples():
        supremum = 2 * 0.9**row.m - 0.8**row.m
        assert 0.95 * supremum < row.value and row.ci_low <= supremum


def test_it_finds_an_event_that_the_uniform_distribution_cannot_have(fair_search):
    frame = pacsim.run("singletons:n=30", dist=["uniform", "worst"], eps=0.1, m=300, quantity="misleading")
    assert frame["value"].tolist() == [0, approx(9 * 0.9**300, rel=0.01)]


@pytest.mark.parametrize("quantity", ["failure", "misleading", "unrepresentative", "excess_risk"])
def test_on_three_points_it_matches_a_grid_over_all_distributions(short_search, tmp_path, quantity):
    errors = np.array([[0, 1, 1, 1, 0], [0, 0, 0, 1, 0], [1, 0, 1, 1, 1]])
    options = {"quantity": quantity, "eps": 0.2999, "m": 12}
    frame = pacsim.run(
        pacsim.Problem.from_errors(errors), dist="worst", witness=tmp_path / "w.csv", confidence=SURE, **options
    )
    (value,) = exact_values(errors, [weights_in(tmp_path / "w.csv", 3)], **options)
    assert_covers(only(frame), value)
    assert value > 0.98 * best_on_grid(errors, steps=100, **options)


def test_sample_size_is_for_the_hardest_case_found(short_search):
    frame = pacsim.sample_size("thresholds", dist=["uniform", "worst"], quantity="misleading,union", method="exact")
    worst = frame[frame["distribution"] == "worst"]
    assert worst["m"].iloc[0] == 72  # the least m with 2 (1 − ε)^m − (1 − 2ε)^m ≤ δ
    assert set(worst["holds_for"]) == {"m_checked"}
    text = " ".join(pacsim.table(frame).split())
    easy, bound = frame["m"].iloc[:2]
    assert "at least 72 examples" in text and f"{72 / easy:.2f}× {bound / 72:.2f}×" in text


def test_the_hardest_target_of_intervals_is_as_hard_as_the_empty_one(fair_search):
    frame = pacsim.sample_size("intervals", dist="worst", target="worst", quantity="misleading")
    assert only(frame).m >= 140 and only(frame).labelled_by == "worst"


def test_a_target_alone_is_searched_under_the_given_distribution(short_search, tmp_path):
    options = {"eps": 0.15, "m": 10, "quantity": "misleading", "method": "exact"}
    every = [only(pacsim.run(f"thresholds:n=9,target={t}", dist="zipf", **options)).value for t in range(10)]
    assert only(pacsim.run("thresholds:n=9", dist="zipf", target="worst", **options)).value == approx(
        max(every), rel=0.03
    )


@pytest.mark.parametrize("more", [[], ["--target", "worst"], ["--noise", "0.1", "--learner", "majority"]])
def test_a_witness_reproduces_its_row_on_any_number_of_workers(cli, short_search, more):
    asked = ["run", "intervals:n=8", "--eps", 0.2, "--quantity", "failure", "--trials", 5000]
    for jobs in 1, 2:
        cli(
            *asked,
            *more,
            "--m",
            "10,25",
            "--dist",
            "worst",
            "--jobs",
            jobs,
            "--witness",
            f"w{jobs}.csv",
            "-o",
            f"r{jobs}.csv",
        )
    assert Path("r1.csv").read_bytes() == Path("r2.csv").read_bytes()
    assert Path("w1.csv").read_bytes() == Path("w2.csv").read_bytes()
    more = [] if "--target" in more else more
    cli(*asked, *more, "--m", 25, "--dist", "weights:file=w1.csv,cell=2", "-o", "again.csv")
    columns = ["value", "ci_low", "ci_high", "n_bad"]
    assert pd.read_csv("again.csv")[columns].iloc[0].tolist() == pd.read_csv("r1.csv")[columns].iloc[1].tolist()


def test_a_witness_of_a_target_keeps_risks_that_are_exactly_eps(tmp_path, short_search):
    options = {"eps": 0.1, "m": 30, "quantity": "misleading", "method": "exact"}
    found = pacsim.run("thresholds:n=5", dist=[10, 3, 3, 7, 7], target="worst", witness=tmp_path / "w.csv", **options)
    assert (
        only(pacsim.run("thresholds:n=5", dist=f"weights:file={tmp_path / 'w.csv'}", **options)).value
        == only(found).value
    )


def test_a_size_without_hits_gets_the_case_that_was_hardest_before(short_search):
    row = only(pacsim.run("thresholds:n=10", dist="worst", quantity="failure", learner="gibbs", m=1000, trials=500))
    assert row.value == 0 and "just above ε" in row.witness


def test_a_false_bound_is_refuted_only_by_the_worst_case(cli, short_search):
    Path("mine.py").write_text(FALSE_BOUND)
    asked = ["run", "thresholds", "--plugin", "mine.py", "--quantity", "failure,mine", "--m", "20,60", "--check"]
    cli(*asked)
    told = " ".join(cli(*asked, "--dist", "worst", status=3).err.split())
    assert "mine is violated" in told and "In the counterexample" in told and "of the mass is on point" in told


def test_true_bounds_are_not_accused(short_search):
    frame = pacsim.run("intervals:n=10", dist="worst", eps=0.15, m=[5, 30, 200], quantity="all", trials=20_000)
    assert {"risk_sum", "hunter", "single", "uniform", "excess_risk"} <= set(frame["quantity"])
    assert frame["verdict"].isna().all()


class Nearest:
    def fit(self, x, y):
        self.x, self.y = x, y

    def predict(self, x):
        return self.y[np.abs(x - self.x.T).argmin(axis=1)]


def test_an_estimator_has_a_worst_case_too(short_search):
    options = {
        "learner": Nearest(),
        "quantity": "failure",
        "eps": 0.15,
        "m": 12,
        "trials": 300,
        "jobs": 1,
    }
    uniform, worst = pacsim.run("thresholds:n=6", dist=["uniform", "worst"], **options).itertuples()
    assert worst.value > uniform.value


def test_figures_of_a_witness_and_of_the_gap(cli, short_search):
    frame = pacsim.run("rectangles:n=4", dist=["uniform", "worst"], eps=0.2, m=[10, 20], witness="w.csv", trials=20_000)
    cli("plot", "w.csv", "-o", "w.pdf")
    (ax,) = pacsim.plot("w.csv", where="cell=1").axes
    drawn = {tuple(place) for dots in ax.collections for place in dots.get_offsets().tolist()}
    assert drawn == {(point % 4, point // 4) for point in np.flatnonzero(weights_in("w.csv", 16) >= 1e-4)}

    frame.to_csv("r.csv", index=False)
    out = cli("plot", "r.csv", "--kind", "slack", "-o", "slack.pdf").out
    value = frame[frame["m"] == 20].set_index(["distribution", "quantity"])["value"]
    assert "this D is easy" in out and f"{value['worst', 'failure'] / value['uniform', 'failure']:#.3g}×" in out


def test_an_experiment_finds_its_files_beside_itself(cli, short_search):
    Path("in").mkdir()
    Path("in/d.csv").write_text("point,weight\n0,1\n3,3\n")
    Path("in/e.toml").write_text(
        'problem = "thresholds:n=4"\nm = 5\nquantity = "misleading"\n'
        '[[run]]\ndist = ["weights:file=d.csv", "worst"]\nwitness = "w.csv"\noutput = "r.csv"\n'
        '[[plot]]\ninput = "w.csv"\noutput = "w.pdf"\n'
    )
    cli("experiment", "in/e.toml")
    assert Path("in/w.pdf").exists() and len(pd.read_csv("in/r.csv")) == 2


@pytest.mark.parametrize("text", ["point,weight\n3,0.5\n0,0.2\n1,0.3\n", "My D\n\nWeight;Point\n2;0\n3;1\n0;2\n5;3\n"])
def test_weights_from_a_file_or_an_array(tmp_path, text):
    (tmp_path / "d.csv").write_text(text)
    problem = pacsim.Problem.from_spec("thresholds:n=4")
    truth = misleading(problem.losses.dense(slice(None)).astype(int), [0.2, 0.3, 0, 0.5], 0.3, 4)
    for dist in f"weights:file={tmp_path / 'd.csv'}", [2, 3, 0, 5], np.array([0.2, 0.3, 0, 0.5]):
        row = only(pacsim.run(problem, dist=dist, eps=0.3, m=4, quantity="misleading", method="exact"))
        assert row.value == approx(float(truth))


def test_a_named_target():
    options = {"eps": 0.2, "m": 6, "quantity": "misleading,vc", "method": "exact"}
    named = pacsim.run("thresholds:n=9", target="x >= 2", **options)
    assert named["value"].tolist() == approx(pacsim.run("thresholds:n=9,target=2", **options)["value"].tolist())
    assert set(named["labelled_by"]) == {"x >= 2"}

    answers = pd.DataFrame({"a": list("xyzx"), "b": list("xyyy"), "c": list("zzzx")})
    problem = pacsim.Problem.from_predictions(answers, labels=list("xyzz"))
    errors = (answers.to_numpy() != answers[["b"]].to_numpy()).astype(int)
    row = only(pacsim.run(problem, target="b", eps=0.3, m=2, quantity="failure", method="exact"))
    assert row.value == approx(float(erm_failure(errors, [1] * 4, 0.3, 2, "random")))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run intervals:n=10^6 --dist worst", "It would work up to n="),
        ("run rivals --dist worst", "weights of its own"),
        ("run intervals --dist worst --no-replacement", "--no-replacement"),
        ("run intervals --dist worst --risk tilted", "--risk"),
        ("run lines --dist worst", "test distribution"),
        ("run intervals --dist worst --quantity optimism", "cannot be searched"),
        ("run intervals --dist worst --m 1:5000", "limit is 2,000"),
        ("run intervals --dist worst --quantity single --check", "bound from below"),
        ("run intervals --witness w.csv", "Add --dist worst"),
        ("run intervals --dist worst --witness r.csv -o r.csv", "its own file"),
        ("run losses d.csv --columns point,weight --target weight", "only their losses"),
        ("run thresholds --target 7", "unknown target"),
        ("describe intervals --dist worst", "only a simulation"),
        ("run thresholds:n=4 --dist weights", "needs a file"),
        ("run thresholds:n=3 --dist weights:file=d.csv,cell=1", "from 0 to 2"),
        ("run thresholds:n=4 --dist weights:file=d.csv", "cells 1, 2"),
        ("run thresholds:n=4 --dist weights:file=d.csv,cell=2", "no earlier row"),
        ("run thresholds:n=4 --dist weights:file=d.csv,cell=1 -o d.csv", "also an input"),
    ],
)
def test_bad_input(cli, command, message):
    Path("d.csv").write_text("cell,point,weight\n1,3,1\n2,0,1\n2,0,1\n")
    assert message in " ".join(cli(*command.split(), status=2).err.split())


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_lifting_reaches_levels_that_some_distribution_reaches(seed):
    rng = np.random.default_rng(seed)
    slopes = rng.integers(-1, 2, (4, 6)).astype(float)
    levels = slopes @ rng.dirichlet(np.ones(6)) - 0.01
    probability = rng.dirichlet(np.ones(6))
    lift(probability, slopes, levels, np.full(4, np.inf), np.zeros(4), 10_000, 1e-9)
    assert (slopes @ probability > levels - 1e-6).all() and (probability > 0).all() and probability.sum() == approx(1)
