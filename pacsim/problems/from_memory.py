"""Problems from arrays and DataFrames. A DataFrame is read by the rules for files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pacsim.arrays import Floats, Ints, digest_of
from pacsim.data import source
from pacsim.data.column import Column
from pacsim.data.formats.arrays import from_data_frame
from pacsim.messages import InputError, unknown
from pacsim.options.data import DataOptions
from pacsim.problems import bitsets
from pacsim.problems.build import from_table
from pacsim.problems.definition import MEASURES, SHA_DIGITS, Definition
from pacsim.problems.distribution import Distribution
from pacsim.problems.losses import MAX_LOSS, BinaryLosses, Losses, from_floats, from_scores
from pacsim.problems.tables.catalogue import EXPECTS, TABLE_PROBLEMS
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import join, split

_PER_EXAMPLE = ("labels", "weights", "test_weights", "groups")
_READING = ("columns", "ignore", "keep", "common", "value", "positive")


def from_memory(spec: str, table: Any, given: Mapping[str, Any]) -> Definition:
    named = TABLE_PROBLEMS.parse(spec)
    options = DataOptions.parse({key: given.get(key) for key in _READING})
    table, vectors = _split_off(_frame_of(table) if isinstance(table, Mapping) else table, given)
    problem = None if options.given() or isinstance(table, pd.DataFrame) else _from_plain_array(named.name, table)
    if problem is None:
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(_matrix(table)).add_prefix("h")
        read = from_data_frame("the table", frame)
        if not isinstance(table, pd.DataFrame):  # only a DataFrame can have ids
            read.kept.update(read.columns)
        if "labels" in vectors:
            read.give_role("label", Column.from_series("labels", 0, pd.Series(vectors.pop("labels"))))
        read = source.from_table(read, options, EXPECTS[named.name])
        if vectors and read.is_joined:
            raise InputError(f"the rows of a search are not examples, so it takes no {next(iter(vectors))}.")
        problem = from_table(named, read, options)
        vectors = {key: vector[read.lines - 1] for key, vector in vectors.items()}  # some rows may have been dropped
    return _finished(named.label, problem, vectors, given)


def with_extras(spec: str, problem: Definition, given: Mapping[str, Any]) -> Definition:
    """For a problem that was not read: its label, and the weights, groups and levels that were given."""
    vectors = {key: _vector(given[key], problem.n_points, key) for key in _PER_EXAMPLE if given.get(key) is not None}
    return _finished(spec, problem, vectors, given)


def _frame_of(columns: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(columns)
    except ValueError as error:
        raise InputError(f"cannot make a table of these columns: {error}.") from None


def _split_off(table: Any, given: Mapping[str, Any]) -> tuple[Any, dict[str, np.ndarray]]:
    """The table without the columns that other arguments name, and those arguments in the order of its rows."""
    is_frame = isinstance(table, pd.DataFrame)
    n_rows = len(table if is_frame else _matrix(table))
    vectors = {}
    named = []
    for key in _PER_EXAMPLE:
        values = given.get(key)
        if isinstance(values, str):
            if not is_frame or values not in table:
                raise unknown(f"column for {key},", values, map(str, table.columns if is_frame else ()))
            named.append(values)
            values = table[values]
        elif is_frame and isinstance(values, pd.Series):
            values = _aligned(values, table.index, key)
        if values is not None:
            vectors[key] = _vector(values, n_rows, key)
    return table.drop(columns=named) if named else table, vectors


def _aligned(series: pd.Series, index: pd.Index, name: str) -> pd.Series:
    """By index, unless one of the two has only pandas's default."""
    if series.index.equals(index):
        return series
    has_default = any(labels.equals(pd.RangeIndex(len(labels))) for labels in (index, series.index))
    has_all = series.index.is_unique and bool(index.isin(series.index).all())
    if has_all and not has_default:
        return series.loc[index]
    if has_default and not has_all:
        return series
    raise InputError(
        f"the index of {name} differs from the table's. Pass {name}.to_numpy() to pair the rows by order, "
        f"or {name}.loc[table.index] to pair them by index."
    )


def _from_plain_array(kind: str, table: Any) -> Definition | None:
    """The short way, for numbers that need no reading. None leaves anything else to the reader and its messages."""
    matrix = _matrix(table)
    if kind not in MEASURES or matrix.dtype.kind not in "biuf":
        return None
    losses: Losses
    if kind == "errors":
        if matrix.dtype != bool and not np.isin(matrix, (0, 1)).all():
            return None
        losses = BinaryLosses(bitsets.pack(np.ascontiguousarray(matrix.T, bool)), len(matrix))
    else:
        numbers = _decimals(matrix).T
        if not (np.abs(numbers) <= MAX_LOSS).all():
            return None
        losses = from_floats(from_scores(numbers) if kind == "scores" else numbers)
    return Definition(TabulatedClass(losses), Distribution.uniform(len(matrix)), measure=MEASURES[kind])


def _finished(spec: str, problem: Definition, vectors: dict[str, np.ndarray], given: Mapping[str, Any]) -> Definition:
    if "weights" in vectors:
        problem = replace(problem, distribution=_distribution(vectors["weights"], "weights"))
    if "test_weights" in vectors:
        problem = replace(problem, test_distribution=_distribution(vectors["test_weights"], "test_weights"))
    if "groups" in vectors:
        problem = replace(problem, groups=codes_of(vectors["groups"], problem.n_points, "groups"))
    if given["levels"] is not None:
        problem = problem.with_class(levels=_levels(given["levels"], problem.n_hypotheses))
    digest = digest_of(problem.contents)
    name, values = split(spec)
    return replace(
        problem, label=join(name, values | {"data": given["name"], "sha": digest[:SHA_DIGITS]}), digest=digest
    )


def _matrix(table: Any) -> np.ndarray:
    try:
        matrix = np.asarray(table)
    except ValueError:
        raise InputError("the table's rows differ in length.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"expected a table of examples × hypotheses, but its shape is {matrix.shape}.")
    bitsets.check_size(matrix.shape[1], len(matrix))
    return matrix


def _vector(values: Any, length: int, name: str) -> np.ndarray:
    vector = np.asarray(values)
    if vector.shape != (length,):
        raise InputError(f"{name} must hold {length:,} values, but its shape is {vector.shape}.")
    if pd.isna(vector).any():
        raise InputError(f"{name} has a missing value at position {int(pd.isna(vector).argmax())}.")
    return vector


def codes_of(values: Any, length: int, name: str) -> Ints:
    """Each example's value as a number, from 0."""
    return pd.factorize(_vector(values, length, name))[0]


def column_of(values: Any, length: int, name: str) -> Column:
    return Column.from_series(name, 0, pd.Series(_vector(values, length, name)))


def _levels(values: Any, length: int) -> Ints:
    levels = _vector(values, length, "levels")
    if levels.dtype.kind not in "iuf" or (levels < 1).any() or (levels % 1).any():
        raise InputError("levels must be whole numbers from 1.")
    return levels.astype(np.int64)


def _decimals(numbers: np.ndarray) -> Floats:
    """A copy in float64. Narrower floats go through text, so that their 0.1 is still one tenth."""
    return (numbers.astype(str) if numbers.dtype in (np.float16, np.float32) else numbers).astype(float)


def _distribution(values: np.ndarray, name: str) -> Distribution:
    try:
        weights = _decimals(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot use {name}: {error}") from None
    return Distribution.from_weights(f"weight:sha={digest_of([weights])[:SHA_DIGITS]}", weights)
