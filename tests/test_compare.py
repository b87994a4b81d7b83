"""`compare`, and tasks in it and in `choose`."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binomtest, multinomial, norm
from truth import approx

import pacsim
from pacsim.choice.gaffke import log_chance_below_zero


def pair(n, broken, fixed):
    """A baseline and a candidate, which are otherwise both right."""
    rest = n - broken - fixed
    return pd.DataFrame({"main": [1] * broken + [0] * fixed + [1] * rest, "new": [0] * broken + [1] * (n - broken)})


def candidate(scores, **options):
    return pacsim.compare(pacsim.Problem.from_scores(scores), baseline="main", **options).candidates[0]


def save(frame, name="results.csv"):
    frame.set_axis([f"q{i}" for i in range(len(frame))]).to_csv(name, index_label="id")
    return name


def benchmark():
    """Over examples A wins, 75.0 to 73.3. Over tasks B wins, 71.3 to 60.0."""
    sizes = {"big": (1000, 800, 740), "s1": (100, 50, 70), "s2": (100, 50, 70)}
    rows = [(task, int(i < a), int(i < b)) for task, (n, a, b) in sizes.items() for i in range(n)]
    return pd.DataFrame(rows, columns=["task", "A", "B"])


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0.05, 20))
def test_the_chance_of_a_weighted_sum_is_a_beta_tail(above, below, ratio):
    exact = beta.logcdf(ratio / (1 + ratio), above, below)
    if exact > -600:
        terms = np.r_[np.ones(above), np.full(below, -ratio)]
        assert abs(log_chance_below_zero(terms) - exact) < 1e-3


@pytest.mark.parametrize(("broken", "fixed"), [(60, 20), (5, 0), (0, 7), (3, 4), (0, 0), (300, 100)])
def test_the_p_value_is_mcnemars(broken, fixed):
    exact = binomtest(broken, broken + fixed).pvalue if broken + fixed else 1
    assert candidate(pair(1000, broken, fixed))["p_value"] == approx(exact, rel=1e-4)


@pytest.mark.parametrize("broken", [0, 1, 10])
def test_where_nothing_is_fixed_the_lower_limit_is_clopper_and_pearsons(broken):
    assert candidate(pair(200, broken, 0))["low"] == approx(-beta.isf(0.025, broken + 1, 200 - broken), rel=1e-4)


def test_wrong_verdicts_are_rare_by_enumeration():
    n = 20
    counts = np.array([(b, f, n - b - f) for b in range(n + 1) for f in range(n + 1 - b)])
    found = pd.DataFrame([candidate(pair(n, b, f)) for b, f, _ in counts])
    for rate in 0.05, 0.2, 0.5, 0.9:
        for gain in np.linspace(-rate, rate, 21):
            chances = multinomial.pmf(counts, n, [(rate - gain) / 2, (rate + gain) / 2, 1 - rate])
            assert chances[found["low"] > gain].sum() <= 0.025
            assert chances[found["high"] < gain].sum() <= 0.025


def test_a_rare_collapse_that_no_row_shows_is_allowed_for():
    """A candidate that scores 0 one time in 20 is 3.5 points behind, and shows these 50 rows 8% of the time."""
    assert candidate({"main": [0.9] * 50, "new": [0.91] * 50})["verdict"] == "undecided"


def test_without_a_range_the_interval_is_about_students():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal(50, 10, (4000, 2)), columns=["main", "new"])
    gains = scores["new"] - scores["main"]
    found = candidate(scores, eps=1)
    assert found["difference"] == approx(gains.mean(), rel=1e-9)
    assert (found["high"] - found["low"]) / 2 == approx(1.96 * gains.sem(), rel=0.1)
    assert found["p_value"] >= 2 * norm.sf(abs(gains.mean()) / gains.sem())


def test_a_loss_that_rises_is_a_negative_difference():
    found = pacsim.compare(pacsim.Problem.from_errors(1 - pair(1000, 60, 20)), baseline="MAIN").candidates[0]
    assert (found["difference"], found["broken"], found["fixed"], found["verdict"]) == (-0.04, 60, 20, "fail")


def test_copies_in_a_cluster_add_nothing():
    scores = pair(200, 12, 4)
    copied = candidate(scores.loc[scores.index.repeat(5)], cluster=np.arange(1000) // 5)
    assert [copied["low"], copied["high"]] == approx([candidate(scores)[end] for end in ("low", "high")], rel=1e-5)


def test_candidates_share_the_chance_of_error():
    scores = pair(500, 20, 10)
    among_five = candidate(scores.assign(**{f"other{i}": scores["new"] for i in range(4)}))
    assert among_five["low"] == approx(candidate(scores, confidence=0.99)["low"], rel=1e-5)


def test_a_level_candidate_passes_four_times_in_five_at_the_planned_size():
    n = candidate(pair(2000, 100, 100), eps=0.03)["m_plan"]
    draws = np.random.default_rng(0).multinomial(n, [0.05, 0.05, 0.9], 150)
    assert 0.7 < np.mean([candidate(pair(n, b, f), eps=0.03)["verdict"] == "pass" for b, f, _ in draws]) < 0.9


@pytest.mark.parametrize(
    ("broken", "fixed", "verdict", "status"),
    [(60, 20, "fail", 3), (20, 60, "pass", 0), (20, 20, "undecided", 4), (0, 0, "pass", 0)],
)
def test_the_exit_status_is_the_verdict_and_the_report_is_still_written(cli, broken, fixed, verdict, status):
    file = save(pair(1000, broken, fixed))
    printed = cli("compare", "correct", file, "--baseline", "main", "-o", "report.md", status=status).out
    (line,) = [line for line in printed.splitlines() if line.startswith("new:")]
    assert line.endswith(f"{broken} broken, {fixed} fixed: {verdict}")
    assert ("`q0`, `q1`" in Path("report.md").read_text()) == bool(broken)
    assert ("pacsim race" in printed) == (status == 4)


def test_one_failure_outweighs_the_rest_also_in_an_experiment(cli):
    save(pair(1000, 60, 20).assign(close=pair(1000, 20, 20)["main"][::-1].to_numpy()))
    Path("e.toml").write_text(
        '[[compare]]\nproblem = "correct"\ndata = "results.csv"\nbaseline = "main"\n'
        'output = ["c.csv", "c.tex", "c.svg"]'
    )
    cli("experiment", "e.toml", status=3)
    assert pd.read_csv("c.csv")["verdict"].tolist() == ["fail", "undecided"]
    assert "& 60 & 20 & fail" in Path("c.tex").read_text() and "Against main" in Path("c.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "There are: main, new"),
        (["--baseline", "mian"], "Did you mean 'main'"),
        (["--baseline", "main", "--columns", "main"], "only model"),
        (["--baseline", "main", "--average", "tasks"], "--task"),
    ],
)
def test_bad_input(cli, arguments, message):
    assert message in cli("compare", "correct", save(pair(20, 2, 2)), *arguments, status=2).err


def test_where_the_average_decides_the_winner_it_is_asked_for(cli):
    command = ["choose", "correct", save(benchmark()), "--json"]
    assert "--average tasks" in cli(*command, "--task", "task", status=2).err
    for average, best, score in ("examples", "A", 0.75), ("tasks", "B", (0.74 + 0.7 + 0.7) / 3):
        found = json.loads(cli(*command, "--task", "task", "--average", average).out)
        assert (found["best"], found["score"]) == (best, approx(score, rel=1e-9))
        assert [result["best"] for result in found["by_task"]] == [["A"], ["B"], ["B"]]
    assert "--average tasks" in cli("compare", *command[1:], "--task", "task", "--baseline", "A", status=2).err


def test_limits_over_tasks_are_those_of_a_stratified_mean():
    rng = np.random.default_rng(1)
    task = np.repeat(["a", "b", "c"], [6000, 1000, 2000])
    right = rng.random((9000, 2)) < np.c_[np.full(9000, 0.5), np.where(task == "a", 0.1, 0.9)]
    scores = pd.DataFrame(right.astype(int), columns=["main", "new"])
    gains = (scores["new"] - scores["main"]).groupby(task)
    margin = 1.96 * math.hypot(*gains.sem()) / 3
    found = candidate(scores, task=task, average="tasks")
    assert found["difference"] == approx(gains.mean().mean(), rel=1e-9)
    assert found["by_task"] == approx(gains.mean().to_dict(), rel=1e-9)
    assert (found["high"] - found["low"]) / 2 == approx(margin, rel=0.05)
    behind = pacsim.choose(pacsim.Problem.from_scores(scores), task=task, average="tasks").models[1]
    assert (behind["gap_high"] - behind["gap_low"]) / 2 == approx(margin, rel=0.05)


def write_logs(metrics=("acc", "acc")):
    """As lm-evaluation-harness does. `a` is right on the whole of the long task, and `b` on that of the short one."""
    for model in "ab":
        Path("logs", model).mkdir(parents=True)
        for task, n, metric in zip(("long", "short"), (30, 10), metrics):
            is_good = (model == "a") == (task == "long")
            records = [
                {"doc_id": i, "doc_hash": f"{task}{i}", "filtered_resps": [""], "metrics": [metric]}
                | {metric: float(is_good or i < n * (0.7 if model == "b" else 0.4))}
                for i in range(n)
            ]
            Path("logs", model, f"samples_{task}_2025-01-01T00-00-00.000000.jsonl").write_text(
                "\n".join(map(json.dumps, records))
            )


def test_logs_know_their_tasks(cli):
    write_logs()
    assert "--average" in cli("choose", "correct", "logs", status=2).err
    assert pacsim.choose("correct", data="logs", average="tasks").score == 0.85
    assert pacsim.choose(pacsim.Problem.from_spec("correct", data="logs"), average="examples").best == "a"
    assert pacsim.choose("correct", data="logs", cluster="task", average="examples").n_clusters == 2
    first = pacsim.compare("correct", data="logs", baseline="a", average="tasks").candidates[0]["first_broken"][0]
    assert first == "long/21"


@pytest.mark.parametrize("test", ["task=short", "task!=long", "TASK=Short|other"])
def test_rows_can_name_a_logs_task(cli, test):
    write_logs(["acc", "exact_match"])
    choice = pacsim.choose("correct", data="logs", rows=test)
    assert (choice.best, choice.n_examples, choice.tasks) == ("b", 10, ["short"])
    assert "long, short" in cli("describe", "correct", "logs", "--rows", "task=other", status=2).err


def test_a_pass_says_what_it_cannot_allow_for():
    ratings = pacsim.Problem.from_scores({"main": [4, 5] * 50, "new": [5, 5] * 50})
    assert "unless rare results are far worse" in str(pacsim.compare(ratings, baseline="main", eps=0.1))
    assert "rare" not in str(pacsim.compare(ratings, baseline="main", eps=0.1, range="1:5"))
