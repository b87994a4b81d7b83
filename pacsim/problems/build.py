"""From a specification and its options to a problem."""

import os
import re
from dataclasses import replace
from typing import Any

from pacsim import plugins
from pacsim.arrays import Ints, digest_of
from pacsim.data.column import Column
from pacsim.data.ids import naming_column
from pacsim.data.levels import read_levels
from pacsim.data.source import read_source
from pacsim.data.table import Table
from pacsim.messages import InputError, Progress, listing, unknown
from pacsim.options.data import DataOptions
from pacsim.options.option import flag_of
from pacsim.problems import families  # noqa: F401  (which add themselves to PROBLEMS)
from pacsim.problems.classifiers import PROBLEMS
from pacsim.problems.definition import SHA_DIGITS, Definition
from pacsim.problems.distribution import Distribution
from pacsim.problems.tables.catalogue import TABLE_PROBLEMS, expected_of
from pacsim.problems.weighing import weighed
from pacsim.spec.named import Named, join, split


def build(
    problem: str | Definition, options: DataOptions, dist: Any = "uniform", progress: Progress | None = None
) -> Definition:
    """For a command that takes one distribution, and does not search."""
    built = weighed(as_given(problem, options, progress), dist, None)
    if built.is_worst_case:
        raise InputError(
            "only a simulation searches for the worst case. Save one with `run --witness FILE`, "
            "and give --dist weights:file=FILE here."
        )
    return built


def as_given(problem: str | Definition, options: DataOptions, progress: Progress | None) -> Definition:
    if isinstance(problem, str):
        problem = plugged_in().get(problem.strip(), problem)
    if isinstance(problem, str):
        _refuse_a_file(problem)
        built = _from_files(problem, options, progress) if options.data else _built_in(problem)
    elif isinstance(problem, Definition):
        built = problem
    else:
        raise InputError("a problem is a specification or a pacsim.Problem. For an array, see Problem.from_errors.")
    if options.given() and (built is problem or not options.data):
        flag = flag_of(next(iter(options.given())))
        raise InputError(f"{flag} is for a problem that is read from --data FILE, unlike {built.label}.")
    return built


def plugged_in() -> dict[str, Definition]:
    return {name: value for name, value in plugins.NAMES.items() if isinstance(value, Definition)}


def _built_in(text: str) -> Definition:
    name = split(text)[0]
    if name not in PROBLEMS:
        if name in TABLE_PROBLEMS:
            raise InputError(f"the problem {name} is read from a table: name its file after it, or with --data FILE.")
        raise unknown("problem", name, dict.fromkeys([*plugged_in(), *PROBLEMS, *TABLE_PROBLEMS]))
    named = PROBLEMS.parse(text)
    return replace(named.make(), label=named.label, family=named.name, parameters=named.values)


def problems_and_files(arguments: list[str]) -> tuple[list[str], list[str]]:
    """On the command line, files follow a problem that is read from files."""
    problems: list[str] = []
    for i, text in enumerate(arguments):
        if not _names_a_problem(text) and any(split(problem)[0] in TABLE_PROBLEMS for problem in problems):
            return problems, arguments[i:]
        _refuse_a_file(text)
        problems.append(text)
    return problems, []


def _names_a_problem(text: str) -> bool:
    name = text.partition(":")[0].strip().lower()
    return name in PROBLEMS or name in TABLE_PROBLEMS or text.strip() in plugged_in()


def _refuse_a_file(text: str) -> None:
    if not _names_a_problem(text) and (re.search(r"^[^:]*[./*]", text) or os.path.lexists(text)):
        raise InputError(
            f"{text} is a file, and the word for what it holds goes before it, as in `correct {text}`. Use correct or "
            "errors for results of 0 and 1, scores or losses for other numbers, predictions for what models predict, "
            "and stumps for features."
        )


def _from_files(text: str, options: DataOptions, progress: Progress | None) -> Definition:
    name = split(text)[0]
    if name in PROBLEMS and name not in TABLE_PROBLEMS:
        raise InputError(f"{name} is built in and takes no --data. With a file, use {listing(TABLE_PROBLEMS, 9)}.")
    named = TABLE_PROBLEMS.parse(text)
    table = read_source(options, expected_of(name, options), progress)
    shaping = {key: value for key, value in options.given().items() if not key.endswith("weight")}
    problem = from_table(named, table, options)
    # Files in different folders may have one name, so the label also says what was read from them.
    sha = digest_of([*problem.contents, problem.distribution.weights, problem.risk_distribution.weights])[:SHA_DIGITS]
    return replace(problem, label=join(name, named.values | shaping | {"sha": sha}), digest=" ".join(table.digests))


def from_table(named: Named[Definition], table: Table, options: DataOptions) -> Definition:
    problem = named.make(table, options)  # first, since it may drop rows
    if options.levels:
        names = [problem.name_of(h) for h in range(problem.n_hypotheses)]
        problem = problem.with_class(levels=read_levels(options.levels, names, table))
    return replace(
        problem,
        distribution=_weights(table, "weight") or problem.distribution,
        test_distribution=_weights(table, "test_weight"),
        groups=_codes(table, "group"),
        clusters=_codes(table, "cluster"),
        tasks=_names(table, "task"),
        ids=naming_column(table),
        reading=tuple(table.notes),
        provenance=table.provenance,
    )


def _names(table: Table, role: str) -> Column | None:
    if column := table.roles.get(role):
        table.require(column, ~column.is_blank(), f"a {role}")
    return column


def _codes(table: Table, role: str) -> Ints | None:
    column = _names(table, role)
    return column.classes[1] if column else None


def _weights(table: Table, role: str) -> Distribution | None:
    if column := table.roles.get(role):
        return Distribution.from_weights(f"weight:column={column.name or column.position}", table.weights(column))
    return None
