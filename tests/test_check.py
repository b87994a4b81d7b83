"""Verdicts on bounds, and `--check`."""

from pathlib import Path

import pandas as pd
import pytest

import pacsim

ONE_RIVAL = "disjoint:count=1,risk=0.1"  # D^m(M) is 0.9^m at any smaller ε


def law(factor=1.0, side="above"):
    return pacsim.bound(side=side, name=f"law {side}")(lambda m: factor * 0.9**m)


def test_an_exact_law_is_seldom_accused_in_any_of_its_cells():
    """Judged by the reported intervals, it would be in about a third of these runs."""
    options = {"quantity": ["misleading", law(), law(side="below")], "method": "direct", "trials": 2000}
    frames = [pacsim.run(ONE_RIVAL, m="1:90", seed=seed, confidence=0.9, **options) for seed in range(40)]
    assert sum(frame["verdict"].notna().any() for frame in frames) <= 4
    truths = [frame[frame["quantity"] == "misleading"] for frame in frames]
    assert sum(not (0.9 ** own["m"]).between(own["ci_low"], own["ci_high"]).all() for own in truths) > 10


def test_an_exact_law_is_seldom_accused_in_any_of_its_sample_sizes():
    options = {"quantity": ["misleading", law(), law(side="below")], "method": "direct", "trials": 3000}
    frames = [
        pacsim.sample_size(ONE_RIVAL, delta="0.1:0.9:0.05", seed=seed, confidence=0.5, **options) for seed in range(6)
    ]
    assert sum(frame["verdict"].notna().any() for frame in frames) <= 3


@pytest.mark.parametrize("method", ["direct", "importance", "exact"])
@pytest.mark.parametrize(("factor", "side"), [(0.7, "above"), (1.4, "below")])
def test_a_false_bound_has_the_verdict_in_its_own_rows(method, factor, side):
    options = {"quantity": law(factor, side), "method": method, "check": True}
    for frame in pacsim.run(ONE_RIVAL, m=[5, 20], **options), pacsim.sample_size(ONE_RIVAL, **options):
        verdicts = frame.fillna({"verdict": ""}).groupby("quantity")["verdict"].agg(set).to_dict()
        assert verdicts == {"misleading": {""}, f"law {side}": {"violated"}}


def test_only_the_cells_that_are_wrong_are_accused():
    late = pacsim.bound(name="late")(lambda m, eps: 1 if m < 10 or eps < 0.02 else 0)
    frame = pacsim.run(ONE_RIVAL, eps=[0.01, 0.05], m=[5, 20], quantity=late, check=True)
    assert frame[frame["verdict"].notna()][["eps", "m"]].to_numpy().tolist() == [[0.05, 20]]


def test_a_bound_on_a_mean_that_is_negative(caplog):
    problem = pacsim.Problem.from_errors([[0], [1]], test_weights=[1, 0])
    never_negative = pacsim.bound("optimism", side="below", name="zero")(lambda: 0)
    assert pacsim.run(problem, m=5, quantity=never_negative, check=True)["verdict"].iloc[-1] == "violated"
    assert "is at most -0.4" in caplog.text


def test_a_learner_that_never_learns_violates_a_sample_size():
    problem = pacsim.Problem.from_losses([[0, 0.3], [500, 0.3]], weights=[9990, 10], test_weights=[1, 0])
    falls = pacsim.bound("failure", name="falls")(lambda m: 0.5**m)
    assert pacsim.sample_size(problem, eps=0.1, quantity=falls, check=True)["verdict"].iloc[-1] == "violated"


@pytest.mark.parametrize("problem", ["intervals:n=20", "rivals:count=3,gap=0.1"])
def test_no_built_in_bound_is_accused(problem):
    assert pacsim.run(problem, m="0:60:6", quantity="all", method="auto,exact", trials=3000)["verdict"].isna().all()


@pytest.fixture
def plugin(cli):
    Path("my.py").write_text(
        "import pacsim\n"
        "false = pacsim.bound(name='false')(lambda m: 0.5 * 0.9**m)\n"
        "true = pacsim.bound(name='true')(lambda m: 0.9**m)\n"
    )
    return "--plugin", "my.py"


@pytest.mark.parametrize("command", ["run", "sample-size"])
def test_check_sets_the_exit_status_and_still_writes(cli, plugin, command):
    assert (
        "is violated" in cli(command, ONE_RIVAL, *plugin, "--quantity", "false", "--check", "-o", "r.csv", status=3).err
    )
    assert "violated" in set(pd.read_csv("r.csv")["verdict"])
    cli(command, ONE_RIVAL, *plugin, "--quantity", "true", "--check")
    cli(command, ONE_RIVAL, *plugin, "--quantity", "misleading,false")


def test_check_in_an_experiment(cli, plugin):
    steps = f'problem = "{ONE_RIVAL}"\nquantity = "false"\n[[run]]\noutput = "r.csv"\n[[plot]]\noutput = "r.pdf"\n'
    Path("plain.toml").write_text(steps)
    Path("checked.toml").write_text(f"check = true\n{steps}")
    cli("experiment", "checked.toml", *plugin, status=3)
    assert Path("r.pdf").exists()
    cli("experiment", "plain.toml", *plugin)
    cli("experiment", "plain.toml", *plugin, "--check", status=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run thresholds --quantity failure", "no bound to check"),
        ("run thresholds --quantity failure,uniform --method exact --m 5", "unrepresentative is not measured"),
        ("run halfspaces:d=101 --quantity exponential", "too large"),
        ("sample-size --hypotheses 10", "needs a problem"),
    ],
)
def test_a_check_that_would_compare_nothing_is_refused(cli, arguments, message):
    assert message in cli(*arguments.split(), "--check", status=2).err


def test_a_bound_is_checked_where_the_search_gives_no_size():
    hasty = pacsim.bound(on="failure", name="hasty")(lambda m: 0.0 if m >= 3 else 1.0)
    frame = pacsim.sample_size("intervals:n=30", quantity=["failure", hasty], delta=1e-6, learner="gibbs", trials=2000)
    assert frame.set_index("quantity").loc["hasty", "verdict"] == "violated"


def test_tables_mark_a_violated_bound_and_name_the_learner_that_it_is_for():
    """ERM with the worst ties fails with chance 2(0.9)^5 − (0.8)^5 = 0.85 here, and with the best never."""
    learners = ["erm:ties=best", "erm:ties=worst"]
    for_all = pacsim.bound(on="failure", name="hasty")(lambda m, eps: 0.5)
    for_one = pacsim.bound(on="failure", name="lemma", learner="erm:ties=best")(lambda m, eps: 0.25)
    frame = pacsim.run(
        "thresholds", eps=0.095, m=5, learner=learners, quantity=["failure", for_all, for_one], trials=2000
    )
    assert pacsim.table(frame).count("0.500!") == 1
    latex = pacsim.table(frame, latex=True)
    assert r"${0.500}^\dagger$" in latex
    assert "lemma for " in latex
    assert "hasty for " not in latex
