"""The options of a figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from pacsim.messages import InputError
from pacsim.options.option import Option, Options, one_of, several, switch
from pacsim.spec.numbers import exact, items

Limits = tuple[Decimal, Decimal]  # not floats, since a limit may be 1e-500
Renaming = tuple[tuple[str, str], ...]  # every way to cut OLD=NEW in two, since either may hold an equals sign

FIGURE_ENDINGS = (".pdf", ".svg", ".png")
SAMPLE_ENDINGS = (*FIGURE_ENDINGS, ".gif")  # for show

_MOST_INCHES = 50
_MOST_LISTED = 20


class Style(NamedTuple):
    width: float  # inches
    font_size: float  # points
    serif: bool = True


STYLES = {
    "paper": Style(6.0, 10),
    "icml": Style(3.25, 8),
    "icml-wide": Style(6.75, 9),
    "neurips": Style(5.5, 9),
    "jmlr": Style(6.0, 10),
    "slides": Style(10.0, 16, serif=False),
}


def _style(value: Any, flag: str) -> Style:
    return STYLES[one_of(*STYLES)(value, flag)]


def _inches(value: Any, flag: str) -> float:
    if not 1 <= exact(value, flag) <= _MOST_INCHES:
        raise InputError(f"{flag} is in inches and must be from 1 to {_MOST_INCHES}, not {value}.")
    return float(exact(value, flag))


def _limits(value: Any, flag: str) -> Limits:
    try:
        low, high = (Decimal(str(end)) for end in items(value, flag, _MOST_LISTED))
        if low < high and low.is_finite() and float(high) < 1e300 and float(low) > -1e300:
            return low, high
    except ValueError, InvalidOperation:
        pass
    raise InputError(f"{flag} takes two numbers, the lower first, such as 1e-6,10.")


def _tests(value: Any, flag: str) -> tuple[str, ...]:
    return tuple(map(str, several(value, flag)))


def _columns(value: Any, flag: str) -> tuple[str, ...]:
    return tuple(map(str, items(value, flag, _MOST_LISTED)))


def _renamings(value: Any, flag: str) -> tuple[Renaming, ...]:
    if isinstance(value, Mapping):
        return tuple(((str(old), str(new)),) for old, new in value.items())
    renamings = []
    for text in _tests(value, flag):
        cuts = [i for i, letter in enumerate(text) if letter == "="]
        if not cuts:
            raise InputError(f"cannot read {flag} {text!r}: write OLD=NEW, such as 'tilted=Ours'.")
        renamings.append(tuple((text[:i].strip(), text[i + 1 :].strip()) for i in reversed(cuts)))
    return tuple(renamings)


@dataclass(frozen=True)
class NameOptions(Options):
    rename: tuple[Renaming, ...] = Option(
        "OLD=NEW",
        "Another name for a quantity, learner, problem or panel, in a figure or a LaTeX table.",
        _renamings,
        (),
        is_repeated=True,
    ).field()
    mathtext: bool = Option("", "Typeset $…$ in titles, axis labels and new names.", switch, False).field()


@dataclass(frozen=True)
class StyleOptions(Options):
    style: Style = Option("NAME", f"A figure's venue: {', '.join(STYLES)}.", _style, "paper").field()


@dataclass(frozen=True)
class TableOutputOptions(StyleOptions, NameOptions):
    """For a table that is written as LaTeX or as a figure."""


@dataclass(frozen=True)
class PageOptions(StyleOptions):
    width: float | None = Option("INCHES", "The figure's width in inches.", _inches, without="the style's").field()
    height: float | None = Option("INCHES", "The whole figure's height in inches.", _inches).field()
    title: str | None = Option("TEXT", "In place of the automatic title; '' for none.").field()
    legend: str = Option("PLACE", "below, inside or none.", one_of("below", "inside", "none"), "below").field()

    @property
    def inches(self) -> float:
        """The figure's width."""
        return self.width or self.style.width


@dataclass(frozen=True)
class PlotOptions(PageOptions, NameOptions):
    kind: str | None = Option("NAME", "bound, slack, heatmap, sample-size or learners.", without="by the table").field()
    x: str | None = Option(
        "COLUMN",
        "The x axis: a column, a swept parameter such as n, or a ratio such as m/d.",
        without="m, or what is swept",
    ).field()
    logx: bool | None = Option("", "A logarithmic x axis.", switch, without="by the spacing of the values").field()
    logy: bool | None = Option("", "A logarithmic y axis.", switch, without="by the quantity").field()
    xlim: Limits | None = Option("LOW,HIGH", "The x axis's limits.", _limits).field()
    ylim: Limits | None = Option("LOW,HIGH", "The y axis's limits.", _limits).field()
    xlabel: str | None = Option("TEXT", "In place of the x axis's label.").field()
    ylabel: str | None = Option("TEXT", "In place of the y axis's label.").field()
    where: tuple[str, ...] = Option(
        "TEST",
        "Keep only some rows: eps=0.05, 'quantity=failure|union', 'm<=100', 'learner!=erm'.",
        _tests,
        (),
        is_repeated=True,
    ).field()
    panel: tuple[str, ...] | None = Option(
        "COLUMNS", "What gets a panel each, or none; other settings share one.", _columns, without="all that vary"
    ).field()
