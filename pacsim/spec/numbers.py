"""Numbers, lists and ranges. Decimals are kept exact, so that 0.1 + 0.2 is 0.3."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

from pacsim.arrays import Ints
from pacsim.messages import InputError

MAX_M = 10**9
MAX_HELD_M = 10**7  # where a whole sample is held in memory
MAX_SEARCHED_M = 10**6  # by a sampled search for a sample size
MAX_SIZES = 100_000
_MOST_ZEROS = 6
MAX_VALUES = 200  # values of ε, δ or noise in one run

_DECIMAL = re.compile(r"[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)
_POWER = re.compile(r"(\d{1,20})\^(\d{1,4})", re.ASCII)


def exact(value: Any, name: str) -> Fraction:
    """The number as it was typed. A float stands for its shortest decimal."""
    if isinstance(value, Fraction):
        return value
    text = str(value).strip()
    if power := _POWER.fullmatch(text):
        number = Fraction(int(power[1]) ** int(power[2]))
    elif _DECIMAL.fullmatch(text):
        number = Fraction(Decimal(text))
    else:
        raise InputError(f"{name} must be a number, such as 0.05, 1e6 or 2^64, not {text[:40]!r}.")
    if number and not Fraction(1, 10**300) <= abs(number) <= 10**300:
        raise InputError(f"{name} must lie between 1e-300 and 1e300 in size, not {text[:40]}.")
    return number


def whole(value: Any, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    number = exact(value, name)
    if number.denominator != 1 or not least <= number <= most:
        upper = f"to {most:,}" if most < 2**63 - 1 or number > most else "up"
        raise InputError(f"{name} must be a whole number from {least:,} {upper}, not {shown(number)}.")
    return int(number)


def open_unit(value: Any, name: str) -> Fraction:
    number = exact(value, name)
    if not 0 < float(number) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {shown(number)}.")
    return number


def shown(number: Fraction | int) -> str:
    return str(int(number)) if number.denominator == 1 and abs(int(number)) < 10**16 else repr(float(number))


def whole_text(number: int) -> str:
    """Exactly, but 10^100 without its hundred zeros."""
    digits = str(number).rstrip("0")
    n_zeros = len(str(number)) - len(digits)
    return f"{digits}e{n_zeros}" if number > 10**18 and n_zeros > _MOST_ZEROS else str(number)


def items(value: Any, name: str, most: int) -> list[Any]:
    """The members of a comma-separated string or of a sequence; a lone value is a list of one."""
    if isinstance(value, str):
        found: list[Any] = [part.strip() for part in value.split(",")] if value.strip() else []
    elif not isinstance(value, Iterable):
        found = [value]
    else:
        found = list(islice(value, most + 1))
    if not found:
        raise InputError(f"{name} is empty: give at least one value.")
    _check_count(len(found), name, most)
    return found


def grid(value: Any, name: str, *, whole_numbers: bool = False, most: int = MAX_VALUES) -> list[Fraction]:
    """Sorted, distinct values from numbers and from ranges a:b, a:b:step and a:b:logN."""
    values: set[Fraction] = set()
    for item in items(value, name, most):
        is_range = isinstance(item, str) and ":" in item
        values.update(_expand(item, name, whole_numbers, most) if is_range else [exact(item, name)])
        _check_count(len(values), name, most)
    return sorted(values)


def sizes(value: Any, name: str = "--m") -> list[int]:
    return [whole(m, name, 0, MAX_M) for m in grid(value, name, whole_numbers=True, most=MAX_SIZES)]


def _check_count(count: int, name: str, most: int) -> None:
    if count > most:
        raise InputError(f"{name} has more values than the limit of {most:,}. Use a coarser step.")


def _expand(text: str, name: str, whole_numbers: bool, most: int) -> list[Fraction]:
    parts = [part.strip() for part in text.split(":")]
    if len(parts) == 2 and whole_numbers:
        parts.append("1")
    if len(parts) != 3:
        raise InputError(f"{name} {text} is not a range: write start:end:step, or start:end:log20.")
    start, end = exact(parts[0], name), exact(parts[1], name)
    if start > end:
        raise InputError(f"{name} {text} is empty: the start must not exceed the end.")
    if parts[2].lower().startswith("log"):
        count = whole(parts[2][3:], f"the count after 'log' in {name}", 2, most)
        if start <= 0:
            raise InputError(f"{name} {text} is log-spaced, so it must start above 0.")
        low, high = math.log(start), math.log(end)
        inner = (math.exp(low + (high - low) * i / (count - 1)) for i in range(1, count - 1))
        rounded = (Fraction(round(x)) if whole_numbers else Fraction(f"{x:.6g}") for x in inner)
        return [start, *rounded, end]
    step = exact(parts[2], name)
    if step <= 0:
        raise InputError(f"{name} {text} needs a step above 0.")
    count = (end - start) // step + 1
    _check_count(count, name, most)
    return [start + i * step for i in range(count)]


def held_size(sizes: Ints) -> int:
    """The last of some ascending sizes, for a route that keeps a whole sample."""
    if sizes[-1] > MAX_HELD_M:
        raise InputError(f"this quantity is sampled only up to m = {MAX_HELD_M:,}, not {sizes[-1]:,}. Lower --m.")
    return int(sizes[-1])
