"""Measure how often ERM fails on a finite class, and set it beside the PAC bounds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pacsim.messages import InputError
from pacsim.version import __version__

if TYPE_CHECKING:
    from pacsim.api.ask_and_tell import Race
    from pacsim.api.bound import bound
    from pacsim.api.certificate import certificate
    from pacsim.api.certify import certify
    from pacsim.api.choose import choose
    from pacsim.api.compare import compare
    from pacsim.api.describe import describe
    from pacsim.api.experiment import experiment
    from pacsim.api.learners import learner, scored_by
    from pacsim.api.plot import plot
    from pacsim.api.problem import Problem
    from pacsim.api.race import race
    from pacsim.api.run import run
    from pacsim.api.sample_size import sample_size
    from pacsim.api.show import show
    from pacsim.api.table import table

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

# Imported on first use, so that `pacsim --help` does not wait for Numba, nor `run` for matplotlib.
_HOMES = {
    "Problem": "api.problem",
    "bound": "api.bound",
    "table": "api.table",
    "certificate": "api.certificate",
    "certify": "api.certify",
    "choose": "api.choose",
    "compare": "api.compare",
    "race": "api.race",
    "Race": "api.ask_and_tell",
    "describe": "api.describe",
    "plot": "api.plot",
    "run": "api.run",
    "show": "api.show",
    "experiment": "api.experiment",
    "learner": "api.learners",
    "scored_by": "api.learners",
    "sample_size": "api.sample_size",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pacsim' has no attribute {name!r}")
    return getattr(import_module(f"pacsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
