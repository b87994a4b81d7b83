"""Measure how often ERM fails on a finite class, and set it beside the PAC bounds."""

from pacsim.messages import InputError
from pacsim.version import __version__
lazy from pacsim.api.ask_and_tell import Race
lazy from pacsim.api.bound import bound
lazy from pacsim.api.certificate import certificate
lazy from pacsim.api.certify import certify
lazy from pacsim.api.choose import choose
lazy from pacsim.api.compare import compare
lazy from pacsim.api.describe import describe
lazy from pacsim.api.experiment import experiment
lazy from pacsim.api.learners import learner, scored_by
lazy from pacsim.api.plot import plot
lazy from pacsim.api.problem import Problem
lazy from pacsim.api.race import race
lazy from pacsim.api.run import run
lazy from pacsim.api.sample_size import sample_size
lazy from pacsim.api.show import show
lazy from pacsim.api.table import table

__all__ = [
    "InputError",
    "Problem",
    "Race",
    "__version__",
    "bound",
    "certificate",
    "certify",
    "choose",
    "compare",
    "describe",
    "experiment",
    "learner",
    "plot",
    "race",
    "run",
    "sample_size",
    "scored_by",
    "show",
    "table",
]


def __dir__() -> list[str]:
    return __all__
