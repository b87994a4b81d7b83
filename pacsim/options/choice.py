"""The options of `choose`, `compare` and `race`."""

import csv
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from pacsim.messages import InputError
from pacsim.options.option import Option, Options, one_of, several, switch
from pacsim.options.study import CONFIDENCE, SEED, one_eps
from pacsim.spec.numbers import exact, items, open_unit, whole

MAX_MODELS = 20_000
DEFAULT_REPLAYS = 1000
MAX_REPLAYS = 10**7


def _ends(value: Any, flag: str) -> tuple[float, float]:
    parts = value.split(":") if isinstance(value, str) else several(value, flag)
    if len(parts) != 2:
        raise InputError(f"{flag} takes the least and the greatest possible result, as in 1:5, not {value!r}.")
    low, high = (float(exact(part, f"each end of {flag}")) for part in parts)
    if not low < high:
        raise InputError(f"{flag} must go from the least result up to the greatest, unlike {low:g}:{high:g}.")
    return low, high


def _share(value: Any, flag: str) -> Fraction:
    """Also as a ratio, such as 1/3 for three folds."""
    above, is_ratio, below = str(value).partition("/")
    if is_ratio:
        return open_unit(exact(above, flag) / whole(below, f"the divisor in {flag}", 1), flag)
    return open_unit(value, flag)


def _models(value: Any, flag: str) -> tuple[str, ...]:
    """Text is a row of a CSV, so that quotes can keep a comma in a name."""
    if isinstance(value, str):
        value = [name.strip() for name in next(csv.reader([value.replace("\n", ",")], skipinitialspace=True))]
        if cut := [name for name in value if name.count("(") != name.count(")")]:
            raise InputError(f"""{flag} has a name cut at a comma, {cut[0]!r}. Quote it, as in '"f(a,b)",g'.""")
    return tuple(str(name) for name in items(value, flag, MAX_MODELS) if name != "")


_RANGE = Option("LOW:HIGH", "The least and the greatest possible result.", _ends, without="0:1 for results in [0, 1]")


@dataclass(frozen=True)
class OneLookOptions(Options):
    """For one look at a finished evaluation."""

    average: str | None = Option(
        "examples|tasks",
        "Whether each example counts equally, or each task.",
        one_of("examples", "tasks"),
        without="examples, but it asks if tasks would give another answer",
    ).field()
    range: tuple[float, float] | None = _RANGE.field()
    test_share: Fraction | None = Option(
        "X",
        "The rows are cross-validation splits, each of which tests on this share of the data.",
        _share,
        without="1/5 for scikit-learn's searches",
    ).field()
    confidence: Fraction = CONFIDENCE.field()


@dataclass(frozen=True)
class ChooseOptions(OneLookOptions):
    eps: Fraction | None = Option(
        "VALUE", "How far behind the best a model may be, and still do.", one_eps, without="0.01 for results in [0, 1]"
    ).field()
    delta: Fraction = Option("CHANCE", "How often a pick may be further behind than that.", open_unit, "0.05").field()
    seed: int = SEED.field()


@dataclass(frozen=True)
class CompareOptions(OneLookOptions):
    baseline: str | None = Option("NAME", "The model that every other is compared with.", without="required").field()
    eps: Fraction = Option("VALUE", "How far behind it a candidate may be, and still pass.", one_eps, "0.01").field()


@dataclass(frozen=True)
class RaceOptions(Options):
    eps: Fraction = Option(
        "VALUE", "How far behind the best, or the baseline, a model may be.", one_eps, "0.01"
    ).field()
    delta: Fraction = Option("CHANCE", "How often the answer may be wrong.", open_unit, "0.05").field()
    range: tuple[float, float] = replace(_RANGE, default="0:1", without="").field()
    baseline: str | None = Option("NAME", "Make the race a gate: is any other model worse than this one?").field()
    against: str = Option(
        "benchmark|population",
        "Whether the answer is about all of these examples, or about the population that they are a sample of.",
        one_of("benchmark", "population"),
        "benchmark",
    ).field()
    seed: int = Option("N", "Fixes the order of the examples.", whole, "0").field()


@dataclass(frozen=True)
class RaceCommandOptions(Options):
    models: tuple[str, ...] | None = Option(
        "A,B,…", "The models that race.", _models, without="in a replay, all of the table's"
    ).field()
    replay: bool = Option("", "Play many races on a complete table, and say what they cost.", switch, False).field()
    trials: int | None = Option(
        "N", "How many races to replay.", partial(whole, least=1, most=MAX_REPLAYS), without=f"{DEFAULT_REPLAYS:,}"
    ).field()
