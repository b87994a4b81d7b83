import gc
import logging
import os
import sys

import pytest
from hypothesis import HealthCheck, settings
from reading import Reader
lazy from shorter import shorten_search

from pacsim.cli.main import execute

# For the test workers, which start after this and take every core. A test of several jobs asks for them.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = os.environ["LOKY_MAX_CPU_COUNT"] = "1"

gc.set_threshold(200_000)  # as the command line does

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pacsim.cli.progress.SILENT_SECONDS", 1000)  # or else stderr would depend on the clock
    log = logging.getLogger("pacsim")

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["pacsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            execute()
        outcome = Outcome(stopped.value.code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    yield call
    log.handlers, log.propagate = [], True


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def reader(cli):
    return Reader(cli)


@pytest.fixture
def short_search(monkeypatch):
    """For what does not depend on how good the search for the worst case is."""
    shorten_search(100, monkeypatch.setattr)


@pytest.fixture
def fair_search(monkeypatch):
    shorten_search(10, monkeypatch.setattr)
