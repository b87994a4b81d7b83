"""What --dist and --target make of a problem."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pacsim.arrays import Floats, digest_of
from pacsim.data.paths import input_files
from pacsim.data.weights import read_weights
from pacsim.messages import InputError, TooLargeError, log
from pacsim.options.data import DataOptions
from pacsim.options.option import several
from pacsim.options.study import WORST_CASE
from pacsim.problems.bitsets import MAX_POINTS
from pacsim.problems.definition import SHA_DIGITS, Definition
from pacsim.problems.distribution import DISTRIBUTIONS, Deferred, Distribution
from pacsim.problems.targets import examples_to_label, hypothesis_named, relabelled
from pacsim.spec.named import Parameter, integer, join, split

_WEIGHTS = "weights"


@DISTRIBUTIONS.add(WORST_CASE)
def _to_be_searched(n_points: int) -> Distribution:
    """It stands in, as the uniform distribution, until the search has found one."""
    return Distribution(WORST_CASE, np.ones(n_points))


def _path(text: str, name: str) -> str:
    if not text or "\0" in text:
        raise InputError(f"{name} must be a file's name.")
    return text


@DISTRIBUTIONS.add(_WEIGHTS, file=Parameter(_path, None), cell=integer(None))
def _from_file(problem: Definition, file: str | None, cell: int | None) -> tuple[Distribution, str]:
    """Also the target that the file names."""
    if file is None:
        raise InputError("--dist weights needs a file with the columns point and weight, as in weights:file=w.csv.")
    weights, target, made_for = read_weights(Path(file), cell, problem.n_points)
    if made_for not in ("", problem.label):
        log.warning(f"The weights in {file} were found for {made_for}, and are now used on {problem.label}.")
    return _given({"file": Path(file).name, "cell": cell}, weights), target


def _given(source: dict[str, Any], weights: Floats) -> Distribution:
    """Different weights must have different labels."""
    return Distribution.from_weights(join(_WEIGHTS, source | {"sha": digest_of([weights])[:SHA_DIGITS]}), weights)


def _from_array(n_points: int, given: Any) -> Distribution:
    try:
        weights = np.array(given, float)
    except TypeError, ValueError:
        raise InputError("dist must be a specification such as 'zipf:s=1', or an array of weights.") from None
    if weights.shape != (n_points,):
        raise InputError(f"dist needs one weight for each of the {n_points:,} points, not the shape {weights.shape}.")
    return _given({}, weights)


def inputs_of(given: Mapping[str, Any]) -> list[Path]:
    """The files that a command's options name, which no output may replace."""
    return [*input_files(DataOptions.parse(given)), *_weights_files(several(given.get("dist"), "--dist"))]


def _weights_files(dists: Any) -> list[Path]:
    """The files that some values of --dist name."""
    parsed = [split(dist) for dist in dists if isinstance(dist, str)]
    return [Path(given["file"]) for name, given in parsed if name == _WEIGHTS and given.get("file")]


def in_folder(dist: Any, folder: Path) -> Any:
    """A value of --dist, with any file that it names taken from that folder."""
    if not _weights_files([dist]):
        return dist
    name, given = split(dist)
    return join(name, given | {"file": folder / given["file"]})


def weighed(problem: Definition, dist: Any, target: str | None) -> Definition:
    """`dist` is a specification, or an array of weights."""
    named = DISTRIBUTIONS.parse(dist) if isinstance(dist, str) else None
    is_target_searched = target is not None and target.lower() == WORST_CASE  # a name in a file is just a name
    distribution = problem.distribution
    if named is None or named.name != "uniform":
        if distribution.label != "uniform":
            raise InputError(
                f"--dist cannot be used here: {problem.label} already has weights of its own. Leave it out."
            )
        if named is None:
            distribution = _from_array(problem.n_points, dist)
        elif named.name == _WEIGHTS:
            if problem.n_points > MAX_POINTS:
                raise InputError(f"weights can be held for up to {MAX_POINTS:,} points, and {problem.label} has more.")
            distribution, its_target = named.make(problem)
            target = target or its_target
        else:
            distribution = Deferred(named.label, problem.n_points, partial(named.make, problem.n_points))
        problem = replace(problem, distribution=distribution)
    if is_target_searched:
        examples_to_label(problem)
        best = int(problem.losses.totals(np.ones(problem.n_points)).argmin())  # it stands in until the search
        problem = replace(relabelled(problem, best), labelled_by=WORST_CASE)
    elif target:
        examples_to_label(problem)
        name = f"{target} (by name)" if target == WORST_CASE else target
        problem = replace(relabelled(problem, hypothesis_named(problem, target)), labelled_by=name)
    if problem.is_worst_case:
        try:
            problem.hypotheses.tabulate()
        except TooLargeError as error:
            raise InputError(f"cannot search for the worst case on {problem.label}: {error}") from None
    return problem
