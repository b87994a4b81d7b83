"""The options that say how to read a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pacsim.messages import InputError
from pacsim.options.option import Option, Options, file, one_of, several, switch
from pacsim.spec.numbers import items

_MOST_COLUMNS = 10**6
_NOT_FOR_RESULTS = ("weight", "test_weight", "group", "levels")
_MOST_SHOWN = 6  # of a list, in a label


class Expects(NamedTuple):
    """What a problem expects of a table."""

    holds: Literal["zero-one", "numbers", "classes", "features"]
    higher_is_better: bool | None = None
    unused: tuple[str, ...] = ()  # the options that it has no use for
    hint: str = ""  # what someone who gives one may have meant

    @property
    def is_zero_one(self) -> bool:
        return self.holds == "zero-one"


def _columns(value: Any, flag: str) -> tuple[str, ...]:
    """Text stays whole here, because a column's name may hold a comma."""
    if isinstance(value, str):
        return (value,)
    if isinstance(value, list | tuple) and not value:
        return ()
    return tuple(str(item) for item in items(value, flag, _MOST_COLUMNS))


def _column_list(value: Any, flag: str) -> tuple[str, ...]:
    joined = ",".join(_columns(value, flag))
    return tuple(items(joined, flag, _MOST_COLUMNS)) if joined else ()


def _texts(value: Any, flag: str) -> tuple[str, ...]:
    return tuple(map(str, several(value, flag)))


def _files(value: Any, flag: str) -> tuple[Path, ...]:
    return tuple(file(path, flag) for path in several(value, flag))


class RowTest(NamedTuple):
    column: str
    is_equal: bool
    value: str

    def __str__(self) -> str:
        return f"{self.column}{'=' if self.is_equal else '!='}{self.value}"


def _row_tests(value: Any, flag: str) -> tuple[RowTest, ...]:
    if isinstance(value, Mapping):
        return tuple(
            RowTest(str(column), True, str(one)) for column, wanted in value.items() for one in several(wanted, flag)
        )
    tests = []
    for test in map(str, several(value, flag)):
        if not (parsed := re.fullmatch(r"(.+?)(!?=)(.*)", test, re.DOTALL)):
            raise InputError(f"cannot read {flag} {test!r}: write it like split=test, 'split=a|b' or 'id!=total'.")
        tests.append(RowTest(parsed[1].strip(), parsed[2] == "=", parsed[3].strip()))
    return tuple(tests)


def _repeated(summary: str, metavar: str = "COLUMN") -> Any:
    return Option(metavar, summary, _columns, (), is_repeated=True).field()


@dataclass(frozen=True)
class DataOptions(Options):
    data: tuple[Path, ...] = Option(
        "FILE",
        "A table or a tool's log; or several, a folder or a glob, which are joined by example.",
        _files,
        (),
        is_repeated=True,
    ).field()
    label: str | None = Option("COLUMN", "The true classes. A column is a name, or a position from 1.").field()
    labels: Path | None = Option("FILE", "The true classes, in a file of their own.", file).field()
    positive: tuple[str, ...] = Option(
        "VALUE",
        "What counts as 1, in the label or else in the results: a word, a glob, or a test such as '>=6'.",
        _texts,
        (),
        is_repeated=True,
    ).field()
    group: str | None = Option("COLUMN", "Each row's group.").field()
    levels: Path | None = Option("FILE", "Each hypothesis's name and level, for SRM.", file).field()
    ignore: tuple[str, ...] = _repeated("Leave a column out.")
    keep: tuple[str, ...] = _repeated("Use a column although it looks like an id, or like another kind of result.")
    header: bool | None = Option("", "Whether the first row holds names.", switch, without="detected").field()
    transpose: bool = Option("", "The file has one row per hypothesis.", switch, False).field()
    long: tuple[str, ...] = Option(
        "EXAMPLE,HYPOTHESIS,VALUE", "The file has one result to a row, in these three columns.", _column_list, ()
    ).field()
    id: str | None = Option("COLUMN", "What names the example. A+B joins two columns.", without="detected").field()
    value: str | None = Option("COLUMN", "What holds the result, in a file of one model.").field()
    records: str | None = Option("PATH", "Where the records lie in a JSON document. Dots reach nested keys.").field()
    sheet: str | None = Option("NAME", "Only this sheet of a workbook.").field()
    examples: Path | None = Option("FILE", "Every example's id, for files that list only some.", file).field()
    columns: tuple[str, ...] = _repeated("Only these are hypotheses, or features: names or globs.", "PATTERN")
    rows: tuple[RowTest, ...] = Option(
        "COLUMN=VALUE", "Only these rows: split=test, 'split=a|b' or 'id!=total'.", _row_tests, (), is_repeated=True
    ).field()
    common: bool = Option("", "Keep only the examples that every hypothesis has.", switch, False).field()
    repeats: str | None = Option("mean", "mean: average a model's results on one example.", one_of("mean")).field()
    weight: str | None = Option("COLUMN", "Each row's weight under D.").field()
    test_weight: str | None = Option("COLUMN", "Each row's weight when risk is measured, if not D.").field()

    def __post_init__(self) -> None:
        for other in "transpose", "id", "value":
            if self.long and getattr(self, other):
                raise InputError(f"--long names the example and the result itself, so it cannot go with --{other}.")

    @classmethod
    def file_keys(cls) -> list[str]:
        return [name for name, option in cls.declared().items() if option.metavar == "FILE"]

    @property
    def roles(self) -> dict[str, str]:
        """The columns that describe examples. Beside a file of labels, `label` names a column of that."""
        roles = {role: getattr(self, role) for role in ("id", "label", "weight", "test_weight", "group")}
        if self.labels:
            del roles["label"]
        return {role: reference for role, reference in roles.items() if reference is not None}

    @property
    def required_columns(self) -> tuple[str, ...]:
        """Those that every data file must have."""
        value = [self.value] if self.value and "," not in self.value else []
        names = *self.roles.values(), *self.long
        parts = [part for name in names for part in name.split("+") if part]
        return *parts, *value, *(test.column for test in self.rows)

    @property
    def column_names(self) -> tuple[str, ...]:
        values = (self.value or "").split(",")
        named = *self.required_columns, *self.roles.values(), *self.long, self.label, self.value, *values
        return tuple(dict.fromkeys(name for name in (*named, *self.ignore, *self.keep, *self.columns) if name))

    @property
    def side_files(self) -> list[Path]:
        return [path for path in (self.labels, self.levels, self.examples) if path]

    def gives_verdicts(self, expects: Expects) -> bool:
        """Whether --positive is about the results. Beside a label, it is about that."""
        return expects.is_zero_one and bool(self.positive) and not (self.label or self.labels)

    def given(self) -> dict[str, str]:
        """The options that differ from their defaults, as a problem's label shows them."""
        return {f.name: _shown(value) for f in fields(self) if (value := getattr(self, f.name)) != f.default}


@dataclass(frozen=True)
class ResultsOptions(DataOptions):
    """For a table whose rows are a sample of equal weight."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {name: option for name, option in super().declared().items() if name not in _NOT_FOR_RESULTS}


@dataclass(frozen=True)
class GroupedResultsOptions(ResultsOptions):
    cluster: str | None = Option("COLUMN", "Related examples, such as questions on one passage, share a value.").field()
    task: str | None = Option("COLUMN", "What names an example's task.", without="a log's own").field()

    @property
    def roles(self) -> dict[str, str]:
        groupings = {"cluster": self.cluster, "task": self.task}
        return super().roles | {role: reference for role, reference in groupings.items() if reference is not None}


def _shown(value: Any) -> str:
    if type(value) is tuple:
        shown = list(dict.fromkeys(map(_shown, value)))
        return "+".join(shown) if len(shown) <= _MOST_SHOWN else f"{shown[0]}+{len(value) - 1} more"
    if isinstance(value, Path):
        return value.name or value.resolve().name
    return str(value).lower() if isinstance(value, bool) else str(value)
