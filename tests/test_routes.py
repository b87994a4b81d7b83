"""One harness for every route: each is forced, and held against an enumeration of all samples."""

import json
from functools import cache
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from truth import SURE, assert_covers, erm_failure, misleading, unrepresentative

import pacsim
from pacsim.methods.catalogue import DIRECT, EXACT, IMPORTANCE
from pacsim.methods.planner import forced

SIZES = [0, 1, 3, 4]
TABLES = {
    "realizable": ([[0, 1, 1, 0], [0, 0, 1, 1], [0, 1, 0, 0]], [0.5, 0.3, 0.2]),
    "agnostic": ([[0, 1, 1, 0], [1, 0, 1, 1], [0, 1, 0, 1]], [0.5, 0.3, 0.2]),
}
FAMILIES = ["thresholds:n=5", "intervals:n=4,lo=1,hi=2", "rectangles:n=2,lo=0,hi=0", "conjunctions:d=2,k=1"]
# Each is a tie rule of ERM, unless it is a quantity or a learner of its own.
QUESTIONS = ["misleading", "unrepresentative", "random", "worst", "first", "best", "tightest"]
EPS = 0.21


@cache
def case(name, question):
    """The problem, the options that ask the question, and the truth at each size."""
    if name in TABLES:
        errors, weights = np.array(TABLES[name][0]), TABLES[name][1]
        problem = pacsim.Problem.from_errors(errors, weights=weights)
    else:
        problem = pacsim.Problem.from_spec(name)
        errors, weights = problem.losses.dense(slice(None)).astype(int), [1] * problem.n_points
    if question in ("misleading", "unrepresentative"):
        truth = misleading if question == "misleading" else unrepresentative
        return problem, {"quantity": question}, [truth(errors, weights, EPS, m) for m in SIZES]
    options = {"quantity": "failure", "learner": f"erm:ties={question}"}
    if question == "tightest":  # the consistent hypothesis with the fewest positives
        errors = errors[:, np.argsort((errors ^ problem.positive[:, None]).sum(axis=0), kind="stable")]
        options["learner"], question = question, "first"
    return problem, options, [erm_failure(errors, weights, EPS, m, question) for m in SIZES]


ROUTES = [(method.name, route.name) for method in (DIRECT, IMPORTANCE, EXACT) for route in method.routes]


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_a_route_gives_the_truth_wherever_it_applies(method, route):
    n_taken = 0
    for name, question in product([*TABLES, *FAMILIES], QUESTIONS):
        if question == "tightest" and name in TABLES:
            continue
        problem, options, truths = case(name, question)
        try:
            with forced(route):
                frame = pacsim.run(problem, method=method, eps=EPS, m=SIZES, confidence=SURE, trials=20_000, **options)
        except pacsim.InputError as error:
            assert "cannot estimate" in str(error)
            continue
        n_taken += any(route in taken for taken in frame.attrs["routes"].values())
        for row, truth in zip(frame.itertuples(), truths, strict=True):
            assert_covers(row, float(truth))
    if route == "level_sum":  # it gives a mean, which is the sum of the chances at each level of risk
        problem, *_ = case("agnostic", "random")
        errors, weights = np.array(TABLES["agnostic"][0]), TABLES["agnostic"][1]
        for row in pacsim.run(problem, method=method, m=SIZES, quantity="excess_risk").itertuples():
            assert_covers(
                row, sum(float(erm_failure(errors, weights, k / 10, row.m, "random")) / 10 for k in range(10))
            )
            n_taken += 1
    assert n_taken


def test_the_record_names_the_route_of_each_series(cli):
    cli("run", "thresholds:n=2^64", "--quantity", "misleading,union", "--method", "direct,exact", "-o", "r.csv")
    routes = json.loads(Path("r.csv.json").read_text())["routes"]
    assert {label.split()[0]: set(names) for label, names in routes.items()} == {
        "misleading": {"structure", "closed_form"},
        "union": {"formula"},
    }


@pytest.mark.parametrize(("method", "route"), ROUTES)
@pytest.mark.parametrize("change", [{"noise": 0.2}, {"replacement": False}, {}])
def test_a_route_keeps_to_what_it_is_right_for(method, route, change):
    """With several values of ε, and with noise or without replacement."""
    problem = pacsim.Problem.from_spec("thresholds:n=4,target=1")
    errors = problem.losses.dense(slice(None)).astype(int)
    for quantity in "failure", "misleading":
        try:
            with forced(route):
                frame = pacsim.run(
                    problem, method=method, quantity=quantity, eps=[0.2, 0.3], m=[1, 3], confidence=SURE, **change
                )
        except pacsim.InputError as error:
            assert "cannot estimate" in str(error) or "does not apply" in str(error)
            continue
        for row in frame.itertuples():
            assert_covers(row, enumerated(errors, quantity, row.eps, row.m, **change))


def enumerated(errors, quantity, eps, m, noise=0.0, replacement=True):
    is_bad = errors.mean(axis=0) > eps
    samples = list(product(range(len(errors)), repeat=m) if replacement else permutations(range(len(errors)), m))
    total = 0.0
    for points, flips in product(samples, product([0, 1], repeat=m)):
        mistakes = (errors[list(points)] ^ np.array(flips)[:, None]).sum(axis=0)
        tied = is_bad[mistakes == mistakes.min()]
        total += (
            noise ** sum(flips)
            * (1 - noise) ** (m - sum(flips))
            * (tied.mean() if quantity == "failure" else tied.any())
        )
    return total / len(samples)
