"""Ordinary commands off the textbook's path, beside the last release. Start-up is included."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import command, release, report

PATIENCE = 120  # seconds, after which the release is stopped; its gain is then a lower bound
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
    "run conjunctions:d=7,k=2 --quantity unrepresentative --eps 0.07 --m 80:1600:80",
    "run losses --data 600x150 --quantity unrepresentative --eps 0.03 --m 200:4000:200",
    "run lines:n=300,grid=11 --learner superquantile:tail=0.25",
    "run lines:grid=35,outliers=0.05 --learner variance",
    "run lines:grid=29 --learner median-of-means:blocks=7",
    "run lines:grid=45 --learner tilted:t=-1",
    "run lines:grid=19 --learner tilted:t=1,tau=0",
    "run lines:grid=41 --learner weighted",
    "run unions:n=22 --noise 0.2 --learner srm",
    "run unions:n=12 --noise 0.1 --learner srm:penalty=rademacher",
    "run rectangles:n=10 --noise 0.15 --learner gibbs:eta=0.5",
    "run intervals:n=120 --noise pos=0.25,neg=0.05 --learner corrected",
    "run intervals:n=80 --noise 0.15 --learner variance",
    "run rectangles:n=18 --noise 0.25",
    "sample-size errors --data 1300x60 --eps 0.0007",
    "sample-size errors --data 1300x60 --eps 0.003 --learner private",
    "sample-size intervals:n=2000 --eps 0.002",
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
        "1300x60": (results(1300, 60, 2) > 0).astype(int),
        "600x150": (1 / (1 + np.exp(-results(600, 150, 3)))).round(4),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    mushrooms = Path(os.environ.get("TABLES", "."), "agaricus-lepiota.data").resolve()
    return {name: folder / f"{name}.csv" for name in tables} | {"mushrooms": mushrooms}


def measure(line, paths, released):
    arguments, row = [paths.get(word, word) for word in line.split()], {"command": line}
    released(*arguments, "--trials", 30, patience=PATIENCE)  # which compiles
    row["release"] = released(*arguments, patience=PATIENCE)["seconds"]
    row["now"] = min(command(*arguments)["seconds"] for _ in range(2))  # the first may compile
    return row | {"gain": row["release"] / row["now"]}


def main():
    with tempfile.TemporaryDirectory() as folder, release() as released:
        paths = files(Path(folder))
        for title, lines in ("the commands that the code was tuned on", TUNED), ("other commands", OTHERS):
            present = [line for line in lines if "mushrooms" not in line or paths["mushrooms"].exists()]
            report(f"Two cores, seconds: {title}", [measure(line, paths, released) for line in present], ["gain"])
