"""What a race costs, how often it is wrong, and how fast it runs."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pacsim
from benchmarks.common import command, real_tables, report, seconds
from benchmarks.other_races import kim_nelson, unpaired
from benchmarks.populations import exact_rates, near_copies

EPS = 0.01
DELTA = 0.05
N_OTHER_RACES = 100
N_HARD_RACES = 2000
TABLES = "digits", "EmoContext", "CRUXEval", "CRUXEval, pass rates"


def others(race, losses):
    picks, evaluations = np.array([race(losses, EPS, DELTA, seed) for seed in range(N_OTHER_RACES)]).T
    risks = losses.mean(axis=0)
    return evaluations.mean(), np.mean(risks[picks] - risks.min() > EPS)


def costs():
    rows = []
    for name, (problem, _) in real_tables().items():
        if name in TABLES:
            losses = problem.losses.dense(slice(None))
            replay = partial(pacsim.race, problem, replay=True)
            benchmark, population = replay(), replay(against="population")
            kn_evaluations, kn_wrong = others(kim_nelson, losses)
            rows.append(
                {
                    "table": name,
                    "cells": losses.size,
                    "benchmark": benchmark.evaluations,
                    "population": population.evaluations,
                    "m_plan × models": pacsim.choose(problem).m_plan * problem.n_hypotheses,
                    "unpaired": others(unpaired, losses)[0],
                    "KN": kn_evaluations,
                    "rounds": benchmark.rounds,
                    "wrong": f"{max(benchmark.wrong, population.wrong):.1%}",
                    "KN wrong": f"{kn_wrong:.0%}",
                    "ms a race": 1e3 * seconds(replay, 3) / benchmark.trials,
                }
            )
    means = "benchmark", "population", "m_plan × models", "unpaired", "KN"
    report("Mean evaluations. The three other ways are for the population", rows, means)


def hard_populations():
    """Each with its baseline, if it is a gate."""
    rng = np.random.default_rng(0)
    return {
        "30 rivals just past ε": (exact_rates(rng, [0.2] + [0.21001] * 30, shared=0.8), None),
        "one rival just past ε": (exact_rates(rng, [0.2, 0.21001], shared=0.8), None),
        "near-copies": (near_copies(rng, 20, 0.01201, 0.002), None),
        "gate: one level": (exact_rates(rng, [0.2, 0.2], shared=0.8), "h0"),
        "gate: one ε behind": (exact_rates(rng, [0.2, 0.21], shared=0.8), "h0"),
        "gate: ten level": (exact_rates(rng, [0.2] * 11, shared=0.8), "h0"),
        "gate: ten ε behind": (exact_rates(rng, [0.2] + [0.21] * 10, shared=0.8), "h0"),
    }


def errors():
    rows = []
    for name, (mistakes, baseline) in hard_populations().items():
        by_difficulty = mistakes[np.argsort(mistakes.sum(axis=1), kind="stable")]
        problem = pacsim.Problem.from_errors(by_difficulty)
        row = {"population": name}
        for against in "benchmark", "population":
            replay = pacsim.race(problem, replay=True, trials=N_HARD_RACES, against=against, baseline=baseline)
            row |= {f"{against}: wrong": f"{replay.wrong:.1%}", f"{against}: examples": replay.examples}
        rows.append(row | {"KN wrong": "" if baseline else f"{others(kim_nelson, mistakes.astype(float))[1]:.0%}"})
    report(f"Hard cases, sorted by difficulty: {N_HARD_RACES:,} races each", rows)


def ask_and_tell(scores):
    race = pacsim.Race(range(len(scores)), range(len(scores[0])))
    while pairs := race.ask():
        for model, example in pairs:
            race.tell(model, example, scores[model][example])
    return race.n_evaluations


def speed():
    rng = np.random.default_rng(0)
    right = (rng.random((100, 10_000)) < np.linspace(0.7, 0.72, 100)[:, None]).astype(int)
    rows = []
    for scores in right[[0, -1]].tolist(), right.tolist():
        took = seconds(partial(ask_and_tell, scores), 3)
        rows.append({"what": f"µs a pair, with {len(scores)} models", "time": 1e6 * took / ask_and_tell(scores)})
    with tempfile.TemporaryDirectory() as folder:
        models, examples = np.indices(right.shape).reshape(2, -1)
        results = pd.DataFrame({"model": models, "example": examples, "correct": right.ravel()})
        results.sample(frac=1, random_state=0).to_csv(Path(folder, "results.csv"), index=False)
        np.savetxt(Path(folder, "ids.txt"), np.arange(right.shape[1]), "%d")
        arguments = [
            "race",
            "correct",
            "results.csv",
            "--examples",
            "ids.txt",
            "--models",
            ",".join(map(str, range(100))),
        ]
        took = min(command(*arguments, cwd=folder)["seconds"] for _ in range(3))
    report("Speed", [*rows, {"what": "seconds a round, with all of 100 × 10,000 results", "time": took}])


def main():
    costs()
    errors()
    speed()
