"""Races: the class, the command and the replay."""

import json
from itertools import permutations, product
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chisquare
from truth import approx

import pacsim
from pacsim.choice.racing.course import Course, rules_for
from pacsim.options.choice import RaceOptions

MODELS = ["a", "b", "c"]
EXAMPLES = [f"q{i}" for i in range(300)]
SCORES = pd.DataFrame(np.random.default_rng(0).random((300, 3)) < [0.5, 0.85, 0.6], EXAMPLES, MODELS).astype(int)
BY_MODEL = SCORES.to_dict()


def finish(race, evaluate):
    """All that it asked for."""
    asked = []
    while pairs := race.ask():
        asked += pairs
        for model, example in pairs:
            race.tell(model, example, evaluate(model, example))
    return asked


def look_up(model, example):
    return BY_MODEL[model][example]


def with_rates(rates, n=4000):
    """Mistakes at exactly these rates, sorted by difficulty."""
    mistakes = np.random.default_rng(1).random((n, len(rates))).argsort(axis=0) < np.round(n * np.array(rates))
    return mistakes[np.argsort(mistakes.sum(axis=1), kind="stable")]


def near_copies(count, n=4000):
    mistakes = np.zeros((n, count), bool)
    for rival in range(1, count):
        mistakes[np.random.default_rng(rival).permutation(n)[: n // 20 + 1], rival] = True
    return mistakes


HARD = {
    "30 rivals": (with_rates([0.2] + [0.2505] * 30), None),
    "one rival": (with_rates([0.2, 0.2505]), None),
    "near-copies": (near_copies(10)[:, ::-1], None),
    "one level": (with_rates([0.2] * 2), "h0"),
    "one at the edge": (with_rates([0.2, 0.25]), "h0"),
    "ten level": (with_rates([0.2] * 11), "h0"),
    "ten at the edge": (with_rates([0.2] + [0.25] * 10), "h0"),
}


@pytest.mark.parametrize("against", ["benchmark", "population"])
@pytest.mark.parametrize("case", HARD)
def test_a_race_is_rarely_wrong_and_ends(case, against):
    mistakes, baseline = HARD[case]
    problem = pacsim.Problem.from_errors(mistakes)
    replay = pacsim.race(problem, replay=True, eps=0.05, delta=0.1, against=against, baseline=baseline, trials=500)
    assert replay.wrong <= binom.isf(0.001, 500, 0.1) / 500
    assert replay.undecided == 0 and replay.share < 0.75
    if baseline is None:
        assert replay.wrong == approx(1 - replay.models[0]["chance_picked"], rel=1e-9)


@pytest.mark.parametrize("baseline", [None, "b"])
def test_over_every_order_of_a_small_benchmark_it_errs_at_most_delta_of_the_time(baseline):
    losses = np.array([[0, 0, 1, 1, 1, 1, 1], [1, 1, 0, 0, 0, 0, 1.0]])  # the first is 2/7 behind
    rules = rules_for(RaceOptions.parse({"eps": 0.28, "delta": 0.6, "baseline": baseline}), 2, 7)
    rules = rules._replace(batch_starts=np.arange(8))
    wrong = []
    for order in permutations(range(7)):
        course = Course(rules, 2, first_leader=1 if baseline else 0)
        course.advance(losses, np.array(order))
        assert course.verdict != "undecided"
        wrong.append(course.verdict == "pass" if baseline else course.leader == 0)
    assert 0 < np.mean(wrong) <= 0.6


def test_the_order_is_uniform_over_seeds():
    firsts = [pacsim.Race(MODELS, range(20), seed=seed).ask()[0][1] for seed in range(400)]
    assert chisquare(np.bincount(firsts)).pvalue > 0.001


@given(st.integers(0, 10**6))
def test_only_results_along_its_own_order_count(seed):
    random = Random(seed)
    plain = pacsim.Race(MODELS, EXAMPLES, seed=seed)
    asked = finish(plain, look_up)
    assert len(set(asked)) == len(asked) == plain.n_evaluations
    race = pacsim.Race(random.sample(MODELS, 3), random.sample(EXAMPLES, 300), seed=seed)
    while pairs := race.ask():
        assert set(pairs) <= set(asked)
        unasked = [(random.choice(MODELS), random.choice(EXAMPLES)) for _ in range(5)]
        for model, example in [pairs[0], *random.choices(pairs, k=len(pairs)), *unasked]:
            race.tell(model, example, look_up(model, example))
    assert race.standing() == plain.standing()


def test_scale_and_direction_change_nothing():
    plain = finish(pacsim.Race(MODELS, EXAMPLES, eps=0.05), look_up)
    race = pacsim.Race(MODELS, EXAMPLES, eps=0.2, range=(1, 5), lower_is_better=True)
    assert finish(race, lambda *pair: 5 - 4 * look_up(*pair)) == plain
    assert (race.best, race.status, race.verdict) == ("b", "settled", None)


def test_equal_models_settle_on_a_benchmark_and_run_out_on_a_population():
    for against, status in ("benchmark", "settled"), ("population", "undecided"):
        race = pacsim.Race(MODELS, range(50), against=against)
        finish(race, lambda model, example: example % 2)
        assert (race.status, race.n_evaluations) == (status, 150)
    assert "run out" in str(race)


def test_one_model_needs_no_evaluation():
    race = pacsim.Race(["only"], EXAMPLES)
    assert (race.ask(), race.best, race.status) == ([], "only", "settled")


@pytest.mark.parametrize(("baseline", "verdict"), [("a", "pass"), ("b", "fail")])
def test_a_gate(baseline, verdict):
    race = pacsim.Race(["a", "b"], EXAMPLES, baseline=baseline)
    assert len(finish(race, look_up)) < 200
    assert (race.verdict, race.status) == (verdict, "settled")


def test_the_fingerprint_is_of_the_models_the_examples_and_the_seed():
    races = [(MODELS, EXAMPLES, 0), (MODELS[:2], EXAMPLES, 0), (MODELS, EXAMPLES[1:], 0), (MODELS, EXAMPLES, 1)]
    assert len({pacsim.Race(models, examples, seed=seed).fingerprint for models, examples, seed in races}) == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda race: race.tell("a", "q1", 1.5), "outside --range 0:1"),
        (lambda race: race.tell("a", "q1", float("nan")), "nan"),
        (lambda _: pacsim.Race(MODELS, SCORES), "not a table"),
        (lambda race: race.tell("a", "q1", None), "must be a number"),
        (lambda race: race.tell("a", "q0", 0), "two results, 1 and 0"),
        (lambda race: race.tell("z", "q0", 0), "no pair"),
        (lambda _: pacsim.Race(["a", "a"], EXAMPLES), "twice"),
        (lambda _: pacsim.Race("ab", EXAMPLES), "list of names"),
        (lambda _: pacsim.Race(MODELS, []), "at least one example"),
        (lambda _: pacsim.Race([object(), object()], EXAMPLES), "names or numbers"),
        (lambda _: pacsim.Race(MODELS, range(10**12)), "at most"),
        (lambda _: pacsim.Race(MODELS, EXAMPLES, baseline="z"), "unknown model"),
    ],
)
def test_bad_input_loses_nothing(call, message):
    race = pacsim.Race(MODELS, EXAMPLES)
    race.tell("a", "q0", 1)
    with pytest.raises(pacsim.InputError, match=message):
        call(race)
    race.tell("a", "q0", True)


@pytest.fixture
def one_round(cli):
    Path("ids.txt").write_text("\n".join(EXAMPLES))

    def call(*arguments, status, problem="correct"):
        common = ["--models", "a,b,c", "--examples", "ids.txt", "-o", "next.csv", "--json"]
        outcome = cli("race", problem, *arguments, *common, status=status)
        return outcome.err if status == 2 else json.loads(outcome.out)

    return call


def next_pairs():
    return list(pd.read_csv("next.csv", dtype=str).itertuples(index=False, name=None))


def test_the_command_asks_what_the_class_asks(one_round):
    race = pacsim.Race(MODELS, EXAMPLES)
    results = Path("results.csv")
    results.write_text("model,example,correct\n")
    while pairs := race.ask():
        assert one_round(results, status=4)["fingerprint"] == race.fingerprint
        assert next_pairs() == pairs
        for model, example in pairs[: len(pairs) // 2 + 5]:  # as if interrupted
            race.tell(model, example, look_up(model, example))
            results.write_text(f"{results.read_text()}{model},{example},{look_up(model, example)}\n")
    found = one_round(results, status=0)
    assert (found["best"], found["n_evaluations"], next_pairs()) == ("b", race.n_evaluations, [])


def long_form():
    return SCORES.rename_axis(index="example", columns="model").stack().rename("correct").reset_index()


def write_layout(layout):
    """Returns the arguments that read it."""
    Path("in").mkdir()
    if layout == "wide":
        SCORES.to_csv("in/wide.csv", index_label="id")
    elif layout == "a file to a model":
        for model in MODELS:
            SCORES[model].rename("correct").to_csv(f"in/{model}.csv", index_label="id")
    elif layout == "folders of rounds":
        for model, start in product(MODELS, [0, 150]):
            Path("in", model, "a").mkdir(parents=True, exist_ok=True)  # as a tool's own folder may be named
            SCORES[model][start : start + 150].rename("ok").to_csv(f"in/{model}/a/{start}.csv", index_label="id")
    elif layout == "a file to a job, with repeats":
        for job in range(3):
            long_form().sample(frac=1, random_state=job).to_json(f"in/{job}.jsonl", orient="records", lines=True)
        Path("in/3.jsonl").write_text("")
    elif layout == "other names, and a stranger":
        other = pd.concat([long_form(), long_form().assign(model="z")]).set_axis(["item", "system", "ok"], axis=1)
        other.to_csv("in/long.csv", sep=";", index=False)
        return ["in", "--long", "item,system,ok"]
    return ["in"]


@pytest.mark.parametrize(
    "layout",
    ["wide", "a file to a model", "folders of rounds", "a file to a job, with repeats", "other names, and a stranger"],
)
def test_any_layout_gives_the_same_race(one_round, layout):
    race = pacsim.Race(MODELS, EXAMPLES)
    finish(race, look_up)
    found = one_round(*write_layout(layout), status=0)
    assert (found["best"], found["n_evaluations"]) == ("b", race.n_evaluations)


def test_a_race_starts_from_nothing_and_asks_again_for_a_blank(one_round):
    Path("empty").mkdir()
    Path("empty.csv").touch()
    first = one_round(status=4)
    assert one_round("empty", status=4) == one_round("empty.csv", status=4) == first
    (_, x), (_, y), (_, z) = first["next"][:3]
    Path("r.csv").write_text(f"model,example,correct\na,{x},1\na,{y},NA\na,{z},\nb")
    assert one_round("r.csv", status=4)["next"] == first["next"][1:]


def test_a_gate_that_fails_exits_3(one_round):
    assert one_round(*write_layout("wide"), "--baseline", "b", status=3)["verdict"] == "fail"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,example,score\na,q1,1\nb,q1,1\na,q1,0\n", "in r.csv, 'a' on example 'q1' has two results, 1 and 0"),
        ("model,example,score\na,q1,7\n", "outside --range"),
        ("model,example,score\na,q1,1\na,q2,oops\n", "line 3 has 'oops'"),
        ("model,example,score\nA,1,1\n", "no result is of this race's"),
        ("model,example,loss\na,q1,1\n", "lower is better"),
        ("a,b,c\n1,0,1\n0,0,1\n", "which example"),
    ],
)
def test_a_bad_file_gets_one_message(one_round, text, message):
    Path("r.csv").write_text(text)
    assert message in one_round("r.csv", problem="scores", status=2)


def test_a_name_like_a_formula_stays_text_and_comes_back(cli):
    Path("ids.txt").write_text("id\n=1+1\n-3\n")
    command = ["race", "correct", "--models", "a,b", "--examples", "ids.txt", "-o", "next.csv"]
    cli(*command, status=4)
    pairs = pd.read_csv("next.csv", dtype=str)
    assert set(pairs["example"]) == {"'=1+1", "-3"}
    pairs.assign(correct=pairs["model"] == "b").to_csv("r.csv", index=False)
    assert "take b" in cli(*command, "r.csv").out


def test_a_replay_costs_what_live_races_do(cli):
    SCORES.to_csv("r.csv", index_label="id")
    found = json.loads(cli("race", "correct", "r.csv", "--replay", "--json", "-o", "replay.svg").out)
    live = [len(finish(pacsim.Race(MODELS, EXAMPLES, seed=seed), look_up)) for seed in range(100)]
    assert abs(found["evaluations"] - np.mean(live)) < 4 * np.std(live) / 10
    assert found["share"] == approx(found["evaluations"] / 900, rel=1e-9)
    assert found["wrong_high"] == approx(1 - 0.025 ** (1 / 1000), rel=1e-6)
    assert "examples taken" in Path("replay.svg").read_text()


def test_a_replay_does_not_depend_on_how_many_rows_are_drawn_at_first(monkeypatch):
    problem = pacsim.Problem.from_scores(SCORES)
    replays = [pacsim.race(problem, replay=True, trials=20, against=against) for against in ("benchmark", "population")]
    monkeypatch.setattr("pacsim.choice.racing.replay._FIRST_DRAWN", 3)
    assert [pacsim.race(problem, replay=True, trials=20, against=replay.against) for replay in replays] == replays


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("q1\n2\n3\n4\n", {"q1", "2", "3", "4"}),
        ("problem\nadd\nsort\n", {"add", "sort"}),
        ('"f[a,b]"\n"f[c,d]"\ng\n', {"f[a,b]", "f[c,d]", "g"}),
        ("f[a,b]\nf[c,d]\nh[e,f]\n", "holds a comma"),
        ("task,id\nx,1\nx,2\nx,3\ny,1\ny,2\ny,3\n", "named twice"),
    ],
)
def test_the_list_of_examples_is_read_whole_or_refused(cli, text, found):
    Path("ids.txt").write_text(text)
    is_refused = isinstance(found, str)
    command = ["race", "correct", "--models", '"f(a,b)",g', "--examples", "ids.txt", "--json"]
    outcome = cli(*command, status=2 if is_refused else 4)
    if is_refused:
        assert found in outcome.err
    else:
        assert set(map(tuple, json.loads(outcome.out)["next"])) == set(product(["f(a,b)", "g"], found))


def test_a_misspelt_model_stops_the_loop(one_round):
    pairs = pd.DataFrame(one_round(status=4)["next"], columns=["model", "example"])
    pairs.replace({"b": "B"}).assign(correct=1).to_csv("r.csv", index=False)
    assert "'B', which does not race" in one_round("r.csv", status=2)


@given(st.integers(0, 10**6))
def test_a_race_on_a_benchmark_always_settles(seed):
    scores = np.random.default_rng(seed).random((40, 6)) < 0.5
    assert pacsim.race(pacsim.Problem.from_scores(scores), replay=True, delta=0.9, trials=100).undecided == 0
