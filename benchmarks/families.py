"""The default `run` on classes that have no table, from the command line."""

from benchmarks.common import command, report

ARGUMENTS = [
    "thresholds:n=10^100",
    "thresholds:n=10^100 --noise 0.1",
    "intervals:n=10^9",
    "intervals:n=10^9 --noise 0.1",
    "intervals:n=10^9 --quantity unrepresentative",
    "rivals:count=1000 --quantity unrepresentative",
    "rectangles:n=1000",
    "rectangles:n=10^6,lo=1000,hi=990000,d=20 --learner tightest",
    "conjunctions:d=12",
    "conjunctions:d=500",
    "parities:d=500",
    "singletons:n=10^6 --eps 1e-7",
    "all-functions:n=900",
    "rivals:count=10000 --eps 0.01 --quantity failure,optimism,pair_sum",
]


def measure(arguments):
    command("run", *arguments.split(), "--trials", 10)  # which compiles
    return {"pacsim run": arguments} | command("run", *arguments.split())


def main():
    report("Classes of any size, on two cores", list(map(measure, ARGUMENTS)))
