"""Start-up, and every entry point on a small and a large input, from Python and from the command line."""

import os
import runpy
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from time import perf_counter

import numpy as np

import pacsim
from benchmarks.common import command, process, report, seconds
from benchmarks.everyday import results

RANDOM = "random:hypotheses=50000,n=3000"

# An entry point with a problem and options, small and then large.
STUDIES = {
    "run": ("run", ("thresholds", {}), (RANDOM, {})),
    "run, importance": (
        "run",
        ("intervals", {"method": "importance", "m": "200:2000:200"}),
        (RANDOM, {"method": "importance", "m": "200:2000:200"}),
    ),
    "run, exact": (
        "run",
        ("intervals", {"method": "exact"}),
        ("conjunctions:d=10", {"method": "exact", "dist": "dirichlet"}),
    ),
    "run, all quantities": (
        "run",
        ("thresholds", {"quantity": "all"}),
        ("parities:d=12", {"quantity": "all", "trials": 10_000}),
    ),
    "sample-size": ("sample_size", ("thresholds", {}), (RANDOM, {"delta": "1e-12,0.05"})),
    "sample-size, noise": ("sample_size", ("thresholds", {"noise": 0.1}), ("intervals", {"noise": 0.2})),
    "certify": ("certify", ("thresholds", {}), ("random:hypotheses=20000,n=2000", {"noise": 0.05})),
    "describe": ("describe", ("thresholds", {}), ("random:hypotheses=1000000,n=3000", {})),
    "show": ("show", ("thresholds", {}), ("rectangles:n=40", {"m": 200})),
    "show, ordinary": (
        "show",
        ("intervals", {"sample": "ordinary", "m": "5,20"}),
        ("rectangles:n=10^5", {"sample": "ordinary", "m": "10:10000:log12"}),
    ),
}


FIRST_RUNS = (
    "run intervals",
    "run intervals --noise 0.1",
    "run lines --learner superquantile",
    "run rectangles:n=1000",
    "certify intervals",
    "choose errors small.errors.csv",
    "race errors small.errors.csv --replay",
    "sample-size errors small.errors.csv --eps 0.001",
    "run errors small.errors.csv --eps 0.01",
)
SILENT_STEPS = (
    "describe random:hypotheses=1000000,n=6000",
    "plot large.csv --kind slack",
    "choose errors large.errors.csv",
)
PLUG_IN = """
import pacsim
from sklearn.tree import DecisionTreeClassifier

tree = DecisionTreeClassifier()
minimax = pacsim.scored_by(lambda losses: losses.max(axis=-1))
halved = pacsim.bound(name="halved")(lambda m, eps, n_bad: n_bad * (1 - eps / 2) ** m)
"""
# A name from the plug-in, the option that takes it, and a problem with options, small and then large.
PLUGGED_IN = {
    "learner": ("tree", "learner", ("intervals", {"m": 50, "trials": 100}), ("rectangles", {})),
    "scored_by": ("minimax", "learner", ("lines", {"m": 50, "trials": 1000}), ("lines", {"m": "10:100:10"})),
    "bound": ("halved", "quantity", ("thresholds", {}), ("thresholds", {"eps": "0.1:0.5:0.1", "m": "1:20000"})),
}
TABLE_SHAPES = {"small": (872, 97), "large": (20_000, 500)}


def start_up():
    calls = {
        "import typer, numpy, pandas, joblib, numba": ["-c", "import typer, numpy, pandas, joblib, numba"],
        "pacsim --help": ["-m", "pacsim", "--help"],
        "pacsim learners": ["-m", "pacsim", "learners"],
        "pacsim problems": ["-m", "pacsim", "problems"],
        "pacsim run thresholds": ["-m", "pacsim", "run", "thresholds"],
        "pacsim run intervals": ["-m", "pacsim", "run", "intervals"],
    }
    rounds = [[process(*call)["seconds"] for call in calls.values()] for _ in range(8)]
    best = dict(zip(calls, map(min, zip(*rounds))))
    return [{"command": name, "seconds": took} for name, took in best.items()]


def first_runs(folder):
    """With an empty cache of kernels, and then again."""
    for number, line in enumerate(FIRST_RUNS):
        cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache{number}")}
        first, second = (command(*line.split(), env=cold, cwd=folder)["seconds"] for _ in range(2))
        yield {"command": line, "first": first, "second": second, "compiling": first - second}


def first_word(folder, line):
    """How long it takes until standard error shows anything."""
    start = perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "pacsim", *line.split()], stdout=DEVNULL, stderr=PIPE, cwd=folder
    ) as child:
        child.stderr.readline()
        waited = perf_counter() - start
        child.communicate()
    return {"command": line, "first word": waited, "seconds": perf_counter() - start}


def flags(options):
    return [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]


def both_ways(size, in_python, arguments, folder):
    """Python goes second, so that neither is charged for compiling."""
    if size == "small":
        in_python()
    return {f"{size}, command": command(*arguments, cwd=folder)["seconds"], f"{size}, Python": seconds(in_python)}


def studies(folder):
    for title, (name, *inputs) in STUDIES.items():
        row = {"entry point": title}
        for size, (spec, options) in zip(("small", "large"), inputs):
            arguments = [name.replace("_", "-"), spec, *flags(options)]
            row |= both_ways(size, lambda n=name, s=spec, o=options: getattr(pacsim, n)(s, **o), arguments, folder)
        yield row


def figures(folder):
    grids = {"small": ("0.05", "10:300:10"), "large": ("0.05:0.3:0.05", "1:2000")}
    for size, (eps, m) in grids.items():
        pacsim.run("thresholds", eps=eps, m=m, trials=1000).to_csv(folder / f"{size}.csv", index=False)
        delta = "0.05" if size == "small" else "1e-12:0.1:log30"
        pacsim.sample_size("thresholds", eps=eps, delta=delta, trials=1000).to_csv(
            folder / f"{size}-m.csv", index=False
        )
    for kind in "bound", "learners", "slack", "heatmap", "sample-size":
        row = {"entry point": f"plot, {kind}"}
        for size in grids:
            table = folder / f"{size}{'-m' * (kind == 'sample-size')}.csv"
            arguments = ["plot", table, "--kind", kind]
            row |= both_ways(size, lambda t=table, k=kind: pacsim.plot(t, k).render("pdf"), arguments, folder)
        yield row


def plugged_in(folder):
    (folder / "own.py").write_text(PLUG_IN)
    names = runpy.run_path(folder / "own.py")
    for title, (name, option, *inputs) in PLUGGED_IN.items():
        row = {"entry point": title}
        for size, (spec, options) in zip(("small", "large"), inputs):
            arguments = ["run", spec, "--plugin", "own.py", *flags(options | {option: name})]
            row |= both_ways(size, partial(pacsim.run, spec, **options, **{option: names[name]}), arguments, folder)
        yield row


def choices(folder):
    rows = defaultdict(dict)
    for size, shape in TABLE_SHAPES.items():
        table = (results(*shape, seed=1) > 0).astype(int)
        path, ids = folder / f"{size}.named.csv", folder / f"{size}.txt"
        table.to_csv(folder / f"{size}.errors.csv", index=False)
        table.to_csv(path, index_label="id")
        np.savetxt(ids, table.index, "%d")
        calls = {
            "choose": ("choose", {}),
            "compare": ("compare", {"baseline": "m0"}),
            "race, a round": ("race", {"models": ",".join(table.columns), "examples": ids}),
            "race, a replay": ("race", {"replay": True}),
        }
        for title, (name, options) in calls.items():
            in_python = partial(getattr(pacsim, name), "errors", data=path, **options)
            rows[title] |= both_ways(size, in_python, [name, "errors", path, *flags(options)], folder)
    return [{"entry point": title} | row for title, row in rows.items()]


def python_only(folder):
    """After `figures`, whose results it reads."""
    rows = defaultdict(dict)
    for size, shape in TABLE_SHAPES.items():
        losses, points = results(*shape, seed=1), np.arange(shape[0])
        cuts = [partial(np.less, cut) for cut in range(shape[1])]
        calls = {
            "table": partial(pacsim.table, folder / f"{size}.csv"),
            "table, LaTeX": partial(pacsim.table, folder / f"{size}.csv", latex=True),
            "Problem.from_spec": partial(pacsim.Problem.from_spec, "errors", data=folder / f"{size}.errors.csv"),
            "Problem.from_errors": partial(pacsim.Problem.from_errors, losses > 0),
            "Problem.from_losses": partial(pacsim.Problem.from_losses, losses),
            "Problem.from_scores": partial(pacsim.Problem.from_scores, losses),
            "Problem.from_predictions": partial(pacsim.Problem.from_predictions, losses > 0, points % 2 == 0),
            "Problem.from_functions": partial(pacsim.Problem.from_functions, points, cuts, cuts[5]),
        }
        for name, call in calls.items():
            rows[name][size] = seconds(call, repeats=2)
    return [{"entry point": name} | row for name, row in rows.items()]


def experiments(folder):
    row = {"entry point": "experiment"}
    for size, sweep in ("small", "[100]"), ("large", '"100:2400:100"'):
        path = folder / f"{size}.toml"
        run = f'[[run]]\nproblem = "thresholds"\nsweep = {{ n = {sweep} }}\noutput = "e.csv"\n'
        path.write_text(run + '[[plot]]\noutput = "e.pdf"\n')
        row |= both_ways(size, lambda p=path: pacsim.experiment(p), ["experiment", path], folder)
    return row


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("Start-up", start_up())
        rows = [*studies(folder), *choices(folder), *plugged_in(folder), *figures(folder), experiments(folder)]
        report("Entry points, two cores: seconds", rows)
        report("Entry points that only Python has: seconds", python_only(folder))
        report("First runs: seconds", list(first_runs(folder)))
        report("Steps that report no fraction: seconds", [first_word(folder, line) for line in SILENT_STEPS])
