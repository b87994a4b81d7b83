"""Every option, declared once. Flags, keys of experiment files and docstrings are all made from these."""

from pacsim.options.choice import ChooseOptions, CompareOptions, RaceCommandOptions, RaceOptions
from pacsim.options.data import DataOptions, GroupedResultsOptions, ResultsOptions
from pacsim.options.figure import PageOptions, PlotOptions, TableOutputOptions
from pacsim.options.option import Options
from pacsim.options.study import (
    CertifyOptions,
    DescribeOptions,
    ExperimentOptions,
    GridOptions,
    SampleSizeOptions,
    ShowOptions,
    SimulationOptions,
    StudyOptions,
    WorkerOptions,
)

# The groups of options that each command takes.
COMMANDS: dict[str, tuple[type[Options], ...]] = {
    "run": (GridOptions, StudyOptions, WorkerOptions, DataOptions),
    "sample_size": (SampleSizeOptions, StudyOptions, WorkerOptions, DataOptions),
    "certify": (CertifyOptions, SimulationOptions, WorkerOptions, DataOptions),
    "choose": (ChooseOptions, GroupedResultsOptions),
    "compare": (CompareOptions, GroupedResultsOptions),
    "race": (RaceCommandOptions, RaceOptions, ResultsOptions),
    "describe": (DescribeOptions, DataOptions),
    "plot": (PlotOptions,),
    "show": (ShowOptions, PageOptions),
    "experiment": (ExperimentOptions,),
}
TABLE_COMMANDS = ("run", "sample_size", "certify")


def with_output(command: str) -> tuple[type[Options], ...]:
    """In the terminal and in experiment files, a command that makes a table can also write it as LaTeX or a figure."""
    return (*COMMANDS[command], TableOutputOptions) if command in TABLE_COMMANDS else COMMANDS[command]
