"""Risks and gaps as the user knows them: in percent or in the results' own units, and rounded."""

import math
from collections.abc import Callable

_SLACK = 1e-9  # of a last digit, so that rounding outward ignores a float's noise
_MOST_ADDED_PLACES = 12


class Terms:
    def __init__(self, measure: str, finest: float, misleads: Callable[[Terms], bool] = lambda _: False) -> None:
        """With two digits of the finest difference that matters, and more for as long as rounding `misleads`."""
        self.measure = measure
        self.is_percent = measure in ("accuracy", "error rate")
        self.is_reversed = measure in ("accuracy", "score")
        self.scale = 100 if self.is_percent else 1
        self.places = max(0, 1 - math.floor(math.log10(self.scale * finest) + _SLACK))
        for _ in range(_MOST_ADDED_PLACES):
            if not misleads(self):
                break
            self.places += 1

    def measured(self, risk: float) -> float:
        """Or, from a result, its risk."""
        return 1 - risk if self.is_reversed else risk

    def steps(self, number: float, outward: int) -> int:
        """In units of the last digit, rounded down, to the nearest or up for -1, 0 or 1."""
        steps = number * self.scale * 10**self.places
        return {-1: math.floor(steps + _SLACK), 0: round(steps), 1: math.ceil(steps - _SLACK)}[outward]

    def number(self, number: float, outward: int = 0, sign: str = "") -> str:
        return f"{self.steps(number, outward) / 10**self.places:{sign},.{self.places}f}"

    def score(self, score: float, outward: int = 0) -> str:
        return self.number(score, outward) + ("%" if self.is_percent else "")

    def result(self, risk: float, outward: int = 0) -> str:
        return self.score(self.measured(risk), outward)

    def results(self, low: float, high: float) -> str:
        first, last = (high, low) if self.is_reversed else (low, high)
        return f"{self.result(first, -1)} and {self.result(last, 1)}"

    def gap(self, gap: float, outward: int = 0, sign: str = "") -> str:
        return self.number(gap, outward, sign) + (" points" if self.is_percent else "")

    def tolerance(self, eps: float) -> str:
        text = f"{eps * self.scale:.12g}"
        return f"{text} point{'' if text == '1' else 's'}" if self.is_percent else text

    def limits(self, low: float | None, high: float | None, sign: str = "") -> str:
        return "" if low is None or high is None else f"{self.number(low, -1, sign)} to {self.number(high, 1, sign)}"

    def titled(self, title: str) -> str:
        """For a column or an axis of gaps."""
        return f"{title}, in points" if self.is_percent else title
