"""The options that say what to measure, and how."""

from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

from pacsim.messages import InputError
from pacsim.options.option import Option, Options, Reader, file, names, one_of, one_or_more, switch, text
from pacsim.spec.noise import Noise, parse_noise
from pacsim.spec.numbers import grid, items, open_unit, shown, sizes, whole

DEFAULT_TRIALS = 100_000
DEFAULT_CAP = 10**8
MAX_TRIALS = 10**13
MAX_REDRAWS = 10_000
MAX_CLASS_SIZE = 10**300
MAX_SHOWN_M = 100_000
MAX_SHOWN_SIZES = 24

WORST_CASE = "worst"  # the value of --dist and --target that asks for a search

_MOST_QUANTITIES = 100
_SIZES_HELP = "Sample sizes: 50, 10,20,50, 10:300:10 or 10:10000:log20."


def _shown_sizes(value: Any, flag: str) -> tuple[int, ...]:
    found = grid(value, flag, whole_numbers=True, most=MAX_SHOWN_SIZES)
    return tuple(whole(m, flag, 0, MAX_SHOWN_M) for m in found)


def _whole(least: int, most: int) -> Reader:
    return lambda value, flag: whole(value, flag, least, most)


def _eps(value: Any, flag: str) -> tuple[Fraction, ...]:
    eps = tuple(grid(value, flag))
    if eps[0] <= 0:
        raise InputError(f"{flag} must be above 0, not {shown(eps[0])}.")
    if len(set(map(float, eps))) < len(eps):
        raise InputError(f"{flag} has values that agree to 16 digits, and a CSV could not tell them apart.")
    return eps


def one_eps(value: Any, flag: str) -> Fraction:
    eps, *more = _eps(value, flag)
    if more:
        raise InputError(f"this command takes one value of {flag}.")
    return eps


def _deltas(value: Any, flag: str) -> tuple[Fraction, ...]:
    return tuple(open_unit(delta, flag) for delta in grid(value, flag))


def _class_sizes(value: Any, flag: str) -> tuple[int, ...]:
    return tuple(whole(count, flag, 1, MAX_CLASS_SIZE) for count in grid(value, flag, whole_numbers=True))


def _quantities(value: Any, flag: str) -> tuple[Any, ...]:
    """Names, and a user's own bounds as they are."""
    given = items(value, flag, _MOST_QUANTITIES)
    return tuple(dict.fromkeys(item if callable(item) else names([item], flag)[0] for item in given))


def _certificates(value: Any, flag: str) -> tuple[Any, ...]:
    return tuple(items(value, flag, _MOST_QUANTITIES))


def _is_weights(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 0 and all(isinstance(item, Real) for item in value)
    return not isinstance(value, str)


def _dist(value: Any, flag: str) -> Any:
    """A specification, or in Python an array of weights."""
    return value if _is_weights(value) else str(value)


def _dists(value: Any, flag: str) -> tuple[Any, ...]:
    return (value,) if _is_weights(value) else one_or_more(value, flag)


def _jobs(value: Any, flag: str) -> int | None:
    return None if value in (-1, "-1") else whole(value, flag, 1)  # −1 is joblib's word for all cores


EPS = Option("VALUES", "Accuracy ε: a value, a list, or start:end:step.", _eps, "0.05")
SEED = Option("N", "The same seed gives the same bytes.", whole, "0")
CONFIDENCE = Option("LEVEL", "The confidence of every interval.", open_unit, "0.95")
CHECK = Option(
    "", "Exit with 3 if a bound or certificate is violated. What a bound is on is then measured too.", switch, False
)
DIST = Option(
    "SPEC", "D: uniform, zipf:s=1, geometric:q=0.9, dirichlet:alpha=1,seed=0 or weights:file=FILE.", _dist, "uniform"
)


@dataclass(frozen=True)
class DistOptions(Options):
    dist: Any = DIST.field()


@dataclass(frozen=True)
class DescribeOptions(DistOptions):
    eps: tuple[Fraction, ...] | None = replace(EPS, default=None).field()


@dataclass(frozen=True)
class ShowOptions(DistOptions):
    eps: Fraction = replace(EPS, metavar="VALUE", summary="Accuracy ε.", read=one_eps).field()
    m: tuple[int, ...] = Option("SIZES", "The sample's size, or several as it grows.", _shown_sizes, "10").field()
    sample: str = Option(
        "misleading|ordinary",
        "A sample that some bad hypothesis survives, or one as it comes.",
        one_of("misleading", "ordinary"),
        "misleading",
    ).field()
    seed: int = SEED.field()


@dataclass(frozen=True)
class WorkerOptions(Options):
    jobs: int | None = Option("N", "Cores to use.", _jobs, without="all cores").field()
    scheduler: str | None = Option("ADDRESS", "Send the work to the Dask cluster at this address.").field()


@dataclass(frozen=True)
class ExperimentOptions(WorkerOptions):
    check: bool = CHECK.field()


@dataclass(frozen=True)
class SimulationOptions(Options):
    dist: tuple[Any, ...] = replace(
        DIST, summary=f"{DIST.summary} Or worst, to search for the hardest.", read=_dists, is_repeated=True
    ).field()
    target: str | None = Option(
        "NAME", "Label the points by this hypothesis. Or worst, to search for the hardest.", text, without="as they are"
    ).field()
    witness: Path | None = Option(
        "FILE", "Write what the search for the worst case has found to this CSV.", file
    ).field()
    learner: tuple[Any, ...] = Option(
        "SPEC", "A learning rule, or several to compare. See `pacsim learners`.", one_or_more, "erm", is_repeated=True
    ).field()
    noise: tuple[Noise, ...] = Option(
        "RATES", "Flip training labels: 0.1, a list to sweep, or pos=0.3,neg=0.", parse_noise, "0"
    ).field()
    risk: tuple[str, ...] = Option(
        "SPEC",
        "What L means: mean, worst-group, tilted:t=1 or superquantile:tail=0.1.",
        one_or_more,
        "mean",
        is_repeated=True,
    ).field()
    method: tuple[str, ...] = Option(
        "NAMES", "auto, direct, importance, exact, or a list such as auto,exact.", names, "auto"
    ).field()
    trials: int | None = Option(
        "N",
        "Trials per estimate; with a precision, the cap.",
        _whole(1, MAX_TRIALS),
        without=f"{DEFAULT_TRIALS:,}; as a cap, {DEFAULT_CAP:,}",
    ).field()
    precision: Fraction | None = Option(
        "FRACTION", "Sample until each interval's half-width is at most this fraction of its value.", open_unit
    ).field()
    confidence: Fraction = CONFIDENCE.field()
    seed: int = SEED.field()
    check: bool = CHECK.field()

    @property
    def most_trials(self) -> int:
        return self.trials or (DEFAULT_CAP if self.precision else DEFAULT_TRIALS)


@dataclass(frozen=True)
class StudyOptions(SimulationOptions):
    eps: tuple[Fraction, ...] = EPS.field()
    quantity: tuple[Any, ...] | None = Option(
        "NAMES", "A list such as failure,misleading,union,hunter, or all.", _quantities, without="by the problem"
    ).field()
    replacement: bool | None = Option(
        "", "Whether a sample may hold a point twice. Without, it is a subset of the points.", switch, without="it may"
    ).field()


@dataclass(frozen=True)
class CertifyOptions(Options):
    certificate: tuple[Any, ...] | None = Option(
        "NAMES", "A list such as occam-kl,holdout:fraction=0.5.", _certificates, without="all valid ones but rademacher"
    ).field()
    delta: tuple[Fraction, ...] = Option(
        "VALUES", "The chance with which a certificate may be violated.", _deltas, "0.05"
    ).field()
    m: tuple[int, ...] = Option(
        "VALUES", _SIZES_HELP, lambda value, flag: tuple(sizes(value, flag)), "10:1000:log10"
    ).field()


@dataclass(frozen=True)
class GridOptions(Options):
    m: list[int] | None = Option("VALUES", _SIZES_HELP, sizes, without="the whole fall").field()
    delta: tuple[Fraction, ...] = Option(
        "VALUES", "The chance of failure, for excess_quantile.", _deltas, "0.05"
    ).field()


@dataclass(frozen=True)
class SampleSizeOptions(Options):
    delta: tuple[Fraction, ...] = Option(
        "VALUES", "The chance of failure to get below: a value, a list or a range.", _deltas, "0.05"
    ).field()
    hypotheses: tuple[int, ...] | None = Option(
        "VALUES", "Instead of a problem: |H|, or a list such as 3^50,3^100, for the formulas alone.", _class_sizes
    ).field()
    bootstrap: int | None = Option(
        "N", "Redraw a table's rows N times, to see how far another test set could move m.", _whole(2, MAX_REDRAWS)
    ).field()
