"""The workloads, and how they are timed."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

import numpy as np

import pacsim
from pacsim.output.text import aligned
from pacsim.problems.tabulated import TabulatedClass

WORKLOADS = [
    "thresholds:n=1000,target=500",
    "intervals:n=200,lo=60,hi=139",
    "rectangles:n=20,lo=4,hi=15",
    "conjunctions:d=10,k=3",
    "parities:d=12",
    "random:hypotheses=100000,n=2000,low=0.02,high=0.5",
]
OTHER_WORKLOADS = [
    "thresholds:n=3000,target=700",
    "intervals:n=150,lo=20,hi=90",
    "rectangles:n=16,lo=2,hi=9",
    "conjunctions:d=9,k=2",
    "parities:d=11",
    "random:hypotheses=30000,n=700,low=0.05,high=0.3,seed=3",
]
# A title, the problems, ε, and the sample sizes.
SUITES = [
    ("the six workloads", WORKLOADS, 0.05, list(range(10, 301, 10))),
    ("other parameters", OTHER_WORKLOADS, 0.08, list(range(7, 200, 7))),
]

# A child inherits its parent's peak memory, so the measured process is started from a small one.
_MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL).returncode
assert status in (0, 3, 4)  # a verdict is no fault
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def real_tables():
    """Each problem with its ε: the digits, and those public tables that lie in the folder that TABLES names."""
    folder, digits = Path(os.environ.get("TABLES", ".")), Path("experiments/data/digits.csv")
    tables = {
        "digits": ("predictions", digits, {"label": "digit"}, 0.01),
        "CRUXEval": ("correct", folder / "cruxeval_output_passfail.csv", {}, 0.02),
        "EmoContext": (
            "predictions",
            folder / "emocontext_predictions.csv",
            {"labels": folder / "emocontext_oracle.csv"},
            0.01,
        ),
        "CRUXEval, pass rates": ("losses", folder / "cruxeval_output_loss.csv", {}, 0.02),
        "TREC-8": ("scores", folder / "adhoc8_ap.csv", {}, 0.02),
        "WMT": (
            "scores",
            folder / "mqm_newstest2020_ende.avg_seg_scores.tsv",
            {"long": "seg_id,system,mqm_avg_score"},
            0.1,
        ),
    }
    return {
        name: (pacsim.Problem.from_spec(kind, data=path, **options), eps)
        for name, (kind, path, options, eps) in tables.items()
        if path.exists()
    }


def seconds(call, repeats=1):
    best = float("inf")
    for _ in range(repeats):
        start = perf_counter()
        call()
        best = min(best, perf_counter() - start)
    return best


class Timer:
    """Times a function of a number of trials, on enough of them to take about `target` seconds."""

    def __init__(self, elapsed, target=0.15):
        self.elapsed, self.trials = elapsed, 16
        while (spent := elapsed(self.trials)) < target / 2:
            self.trials = int(self.trials * min(16, max(2, target / max(spent, 1e-4))))
        self.spent = [spent]

    def again(self):
        if sum(self.spent) < 8:
            self.spent.append(self.elapsed(self.trials))

    @property
    def microseconds(self):
        return 1e6 * min(self.spent) / self.trials


def per_trial(*timers, rounds=7):
    """Each one's best time. They take turns, so that a busy spell on the machine hits all alike."""
    for _ in range(rounds):
        for timer in timers:
            timer.again()
    return [timer.microseconds for timer in timers]


def pacsim_timer(problem, jobs=1, target=0.4, **options):
    """Through `pacsim.run`. Set-up is left out, as in the baselines, by taking off the time of one trial."""

    def whole(trials, repeats=1):
        return seconds(lambda: pacsim.run(problem, trials=trials, method="direct", jobs=jobs, **options), repeats)

    setup = whole(1, repeats=5)
    return Timer(lambda trials: whole(trials) - setup, max(target, 6 * setup))


def as_table(spec):
    """A built-in problem as a plain table, so that it takes the path of a user's own."""
    problem = pacsim.Problem.from_spec(spec)
    if isinstance(problem.hypotheses, TabulatedClass):
        return problem
    return replace(problem, hypotheses=problem.hypotheses.tabulated)


def error_table(problem):
    """Booleans, hypotheses by points, for the baselines."""
    bits = np.unpackbits(problem.losses.table.view(np.uint8), axis=1, count=problem.n_points, bitorder="little")
    return bits.view(bool)


def process(*arguments, **options):
    """The seconds and the peak memory of a Python process."""
    child = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, arguments)], check=True, capture_output=True, **options
    )
    took, peak = map(float, child.stdout.split())
    return {"seconds": took, "peak MB": peak / (2**20 if sys.platform == "darwin" else 2**10)}


def command(*arguments, **options):
    return process("-m", "pacsim", *arguments, **options)


def family(spec):
    return spec.partition(":")[0]


def report(title, rows, means=()):
    """Print rows given as dicts, and the geometric mean of the columns named in `means`."""

    def text(value):
        return value if isinstance(value, str) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    if means:
        last = {key: geometric_mean(row[key] for row in rows) if key in means else "" for key in rows[0]}
        rows = [*rows, last | {next(iter(last)): "geometric mean"}]
    print(f"\n{title}\n{aligned([(key, [text(row[key]) for row in rows]) for key in rows[0]], 1)}", flush=True)
