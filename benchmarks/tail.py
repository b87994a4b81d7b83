"""Whole curves from 1 down to 10^-100, with and without realizability."""

from functools import partial

import numpy as np

import pacsim
from benchmarks.common import WORKLOADS, family, real_tables, report, seconds

LARGE_CLASSES = [
    ("intervals:n=10^6", "erm"),
    ("intervals:n=10^150", "erm"),
    ("rectangles:n=1000", "erm"),
    ("rectangles:n=10^5", "erm"),
    ("rectangles:n=10^6", "erm"),
    ("rectangles:n=10^7", "erm"),
    ("intervals:n=10^6", "tightest"),
    ("rectangles:n=10^30", "tightest"),
    ("rectangles:n=200,lo=1,hi=198,d=20", "tightest"),
    ("conjunctions:d=500", "tightest"),
]


def measure(spec):
    end = pacsim.sample_size(spec, delta=1e-100, quantity="risk_sum")["m"][0]
    row = {"problem": family(spec), "largest m": end}
    for spacing, sizes in ("even", np.linspace(1, end, 30).round()), ("log", np.geomspace(5, end, 30).round()):
        for quantity in "misleading", "failure":
            options = {"quantity": quantity, "m": sizes, "jobs": 2}
            pacsim.run(spec, trials=100, **options)
            row[f"{quantity}, {spacing}"] = seconds(lambda o=options: pacsim.run(spec, precision=0.01, **o))
    return row


def not_realizable():
    problems = {name: (problem, {"eps": eps}) for name, (problem, eps) in real_tables().items()}
    for name, (problem, options) in (problems | {"intervals, noise 0.1": ("intervals", {"noise": 0.1})}).items():
        options |= {"jobs": 2}
        end = pacsim.sample_size(problem, delta=1e-100, quantity="rate_sum", **options)["m"][0]
        curve = partial(pacsim.run, problem, m=np.linspace(1, end, 10).round(), quantity="failure", **options)
        curve(trials=100)
        search = partial(pacsim.sample_size, problem, delta=1e-9, **options)
        yield {"problem": name, "largest m": end, "ten sizes": seconds(partial(curve, precision=0.05))} | {
            "sample-size": seconds(search)
        }


def without_a_table(spec, learner):
    curve = partial(pacsim.run, spec, learner=learner, m="460:4600:460", quantity="failure", jobs=2)
    last = curve(trials=100)["log10_ci_high"].iloc[-1]
    row = {"problem": spec, "learner": learner, "log10 of the last, at most": f"{last:.0f}"}
    return row | {"ten sizes": seconds(partial(curve, precision=0.05))}


def main():
    report("No table: ten sizes up to 4,600 to ±5%: seconds", [without_a_table(*case) for case in LARGE_CLASSES])
    report("30 sizes down to 1e-100, each to ±1%, two cores: seconds, set-up included", list(map(measure, WORKLOADS)))
    report("Not realizable: ten sizes down to 1e-100 to ±5%, and δ = 1e-9: seconds", list(not_realizable()))
