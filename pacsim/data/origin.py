"""What a file says of itself: which tool wrote it, for which run, and what that tool made of the results."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pacsim.messages import InputError

TASK = "task"  # how options name a log's own task


class Figure(NamedTuple):
    """A mean over examples, as the tool worked it out. It serves as a checksum."""

    metric: str  # empty for an accuracy that does not say which column it is of
    value: float
    source: str  # where it stands
    n_examples: int | None = None
    rows: Mapping[str, str] = {}  # it is of the rows in which these columns hold these texts
    tasks: tuple[str, ...] = ()  # if it is of several logs together
    of_mean: Callable[[float], float] = float  # where the tool reports a function of the mean
    doubt: str = ""  # why it may be no plain mean


class Direction(NamedTuple):
    higher_is_better: bool
    reason: str  # a clause
    is_stated: bool = True  # by the tool, and not merely likely


class Origin(NamedTuple):
    tool: str = ""  # empty for a file of no known tool
    id: str = ""  # the column that names the example
    metrics: tuple[str, ...] = ()  # the columns that could be the result
    hypothesis: str = ""  # the column that names the hypothesis, in a table of several
    variants: tuple[str, ...] = ()  # columns, such as a filter, whose values must not be mixed
    repeats: str = ""  # the tool's word for several tries of one example, if it has them
    has_splits: bool = False  # whether its ids name cross-validation splits, not examples

    directions: Mapping[str, Direction] = {}  # by metric
    faults: Mapping[str, str] = {}  # by metric: why it cannot be used
    unlisted: float | None = None  # the result of an example that the file leaves out, if it lists only some

    # These columns tell whether two logs mean the same example by an id.
    document: str = ""  # tells an example from any other
    target: str = ""  # many examples may share it

    model: str = ""
    task: str = ""
    arguments: Mapping[str, str] = {}  # of the task. They may choose its examples, or how those are put
    settings: Mapping[str, str] = {}  # whatever else may tell two runs of a model apart
    date: str = ""  # for a log whose file name the tool made up, so that its folder says more
    run: str = ""  # the same for a run and its retries
    is_finished: bool = True

    @property
    def witnesses(self) -> tuple[str, ...]:
        return tuple(name for name in (self.document, self.target) if name)


class EmptyLog(InputError):
    """A log without results. It does no harm if a retry replaces it."""

    def __init__(self, message: str, origin: Origin) -> None:
        super().__init__(message)
        self.origin = origin
