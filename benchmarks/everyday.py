"""Ordinary commands off the textbook's path. Start-up is included."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import command, report
from pacsim.problems.build import PROBLEMS

TUNED = (
    "run intervals --quantity unrepresentative,uniform --m 100:3000:100",
    "run lines --learner superquantile",
    "run unions --noise 0.1 --learner srm",
    "run intervals --noise 0.1 --learner gibbs",
    "sample-size errors --data 872x97 --eps 0.001",
    "sample-size thresholds:n=100000 --eps 1e-4",
    "run conjunctions:k=2 --data mushrooms --label 1 --eps 0.02",
)
OTHERS = (
    "run unions:n=16 --quantity unrepresentative --eps 0.06 --m 100:2000:100",
    "run losses --data 900x320 --quantity unrepresentative --eps 0.025 --m 250:5000:250",
    "run lines:n=200,grid=15 --learner superquantile:tail=0.2",
    "run lines:grid=40,loss=absolute --learner variance:lambda=2",
    "run lines:grid=33,loss=huber --learner median-of-means",
    "run lines:grid=50,height=2 --learner tilted:t=-0.5",
    "run lines:grid=23,outliers=0.2 --learner tilted:t=0.5,tau=0",
    "run lines:grid=37,n=150 --learner weighted",
    "run conjunctions:d=9 --noise 0.15 --learner srm",
    "run unions:n=11 --noise 0.15 --learner srm:penalty=rademacher",
    "run intervals:n=130 --noise 0.2 --learner gibbs:eta=2",
    "run rectangles:n=13 --noise pos=0.2,neg=0.05 --learner corrected",
    "run conjunctions:d=8 --noise 0.1 --learner variance",
    "run intervals:n=300 --noise 0.3",
    "sample-size errors --data 1100x60 --eps 0.0008",
    "sample-size errors --data 1100x60 --eps 0.004 --learner private",
    "sample-size intervals:n=2500 --eps 0.0015",
)


def results(n_examples, n_models, seed):
    """Models of similar skill, that find the same examples hard: how far each is from being right."""
    rng = np.random.default_rng(seed)
    hardness, n_good = rng.normal(size=(n_examples, 1)), n_models // 3 - 2
    skill = np.r_[rng.normal(1.4, 0.06, n_good), rng.normal(1.1, 0.2, n_models - n_good)]
    return pd.DataFrame(1.6 * hardness + 0.6 * rng.normal(size=(n_examples, n_models)) - 1.8 * skill).add_prefix("m")


def files(folder):
    tables = {
        "872x97": (results(872, 97, 1) > 0).astype(int),
        "1100x60": (results(1100, 60, 4) > 0).astype(int),
        "900x320": (1 / (1 + np.exp(-results(900, 320, 5)))).round(4),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    mushrooms = Path(os.environ.get("TABLES", "."), "agaricus-lepiota.data").resolve()
    return {name: folder / f"{name}.csv" for name in tables} | {"mushrooms": mushrooms}


def measure(line, paths):
    arguments = [paths.get(word, word) for word in line.split()]
    command(*arguments, "--trials", 30)  # which compiles
    return {"command": line} | command(*arguments)


def at_defaults(problem):
    row = {"problem": problem}
    for name in "run", "sample-size", "certify":
        has_real_losses = problem in ("lines", "two-bits")
        row[name] = "" if name == "certify" and has_real_losses else measure(f"{name} {problem}", {})["seconds"]
    return row


def main():
    report("Two cores, seconds: every built-in problem at its defaults", list(map(at_defaults, PROBLEMS)))
    with tempfile.TemporaryDirectory() as folder:
        paths = files(Path(folder))
        for title, lines in ("the commands that the code was tuned on", TUNED), ("other commands", OTHERS):
            present = [line for line in lines if "mushrooms" not in line or paths["mushrooms"].exists()]
            report(f"Two cores: {title}", [measure(line, paths) for line in present], ["seconds"])
