"""What the public functions share: the types of their parameters, and the decorator that documents and guards them."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike

from numpy.typing import ArrayLike

from pacsim.messages import unknown
from pacsim.options.option import Options, declared
from pacsim.quantities.quantity import Bound

Number = float | str  # text such as "1e6" is read as on the command line
Numbers = Number | Iterable[Number]  # text may also be a list or a range
Names = str | Sequence[str]
Dists = Names | ArrayLike | Sequence[str | ArrayLike]  # an array holds each point's weight
Quantities = str | Bound | Sequence[str | Bound]
Renames = Mapping[str, str] | Names  # or as OLD=NEW
Column = str | int  # a name, or a position from 1
Columns = Column | Sequence[Column]
File = str | PathLike[str]


_DOC_WIDTH = 100


def public[**P, R](*groups: type[Options], **shared: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A misspelt keyword becomes bad input, with a suggestion.

    In the docstring, `{options}` stands for a line on each of the groups' options, and on each `shared` parameter.
    """
    helps = {name: option.help for name, option in declared(*groups).items()} | shared

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        names = [name for name in inspect.signature(function).parameters if name not in ("cls", "self")]

        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            for key in kwargs:
                if key not in names:
                    raise unknown("option", key, names)
            return function(*args, **kwargs)

        doc = inspect.getdoc(function) or ""
        lacking = [name for name in names if name in helps and name not in doc.splitlines()]
        guarded.__doc__ = doc.replace("{options}", "\n".join(f"{name}\n{_indented(helps[name])}" for name in lacking))
        return guarded

    return decorate


def _indented(text: str) -> str:
    return textwrap.fill(text, _DOC_WIDTH, initial_indent="    ", subsequent_indent="    ")


# Parameters that only Python has.
PROGRESS = "Called with a label and the fraction done, as work gets done."
CHECKPOINT = "A file in which progress is saved. The same call resumes from it, and it is yours to delete."
AX = "A matplotlib Axes to draw on, for a figure of one panel."
