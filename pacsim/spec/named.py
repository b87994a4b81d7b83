"""Specifications written `name` or `name:key=value,key=value`, and the catalogues that they name."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pacsim.messages import InputError, unknown
from pacsim.spec.numbers import exact, shown, whole, whole_text

Values = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    read: Callable[[str, str], Any]
    default: Any  # a value as typed, a function of the earlier parameters, or None to leave it out


def integer(default: Any, least: int = 0, most: int = 2**63 - 1) -> Parameter:
    return Parameter(lambda text, name: whole(text, name, least, most), default)


def real(default: Any, rule: str = "", holds: Callable[[Fraction], bool] = lambda _: True) -> Parameter:
    def read(text: str, name: str) -> Fraction:
        number = exact(text, name)
        if not holds(number):
            raise InputError(f"{name} must be {rule}, not {text}.")
        return number

    return Parameter(read, default)


def positive(default: Any) -> Parameter:
    return real(default, "above 0", lambda x: x > 0)


def non_negative(default: Any) -> Parameter:
    return real(default, "at least 0", lambda x: x >= 0)


def share(default: Any) -> Parameter:
    return real(default, "above 0 and at most 1", lambda x: 0 < x <= 1)


def probability(default: Any) -> Parameter:
    return real(default, "from 0 to 1", lambda x: 0 <= x <= 1)


def choice(*options: str) -> Parameter:
    """One of some words; the first is the default."""

    def read(text: str, name: str) -> str:
        if text.lower() not in options:
            raise unknown(f"value for {name},", text, options)
        return text.lower()

    return Parameter(read, options[0])


def split(text: str) -> tuple[str, dict[str, str]]:
    name, _, rest = str(text).partition(":")
    given: dict[str, str] = {}
    if rest.strip():
        for pair in rest.split(","):
            key, equals, value = (part.strip() for part in pair.partition("="))
            if not equals or key.lower() in given:
                raise InputError(f"cannot read {pair!r} in {text!r}: write name:key=value,key=value, each key once.")
            given[key.lower()] = value
    return name.strip().lower(), given


def parameters_of(label: str) -> dict[str, str]:
    """Of a label in a result, whose values may hold anything."""
    return dict(re.findall(r"[:,](\w+)=(.*?)(?=,\w+=|$)", label, re.DOTALL))


def is_named_by(label: str, name: str) -> bool:
    """Whether a result's label has that name, and any parameters that come with the name."""
    (bare, colon, _), wanted = name.partition(":"), parameters_of(name)
    if label == name or not colon:
        return label == name or label.lower().startswith((f"{bare.lower()}:", f"{bare.lower()}("))
    is_plain = all("=" not in value for value in wanted.values()) and bool(wanted)
    return is_plain and label.startswith(f"{bare}:") and wanted.items() <= parameters_of(label).items()


def join(name: str, values: Mapping[str, Any]) -> str:
    def text(value: Any) -> Any:
        return shown(value) if isinstance(value, Fraction) else whole_text(value) if type(value) is int else value

    pairs = [f"{k}={text(v)}" for k, v in values.items() if v is not None]
    return f"{name}:{','.join(pairs)}" if pairs else name


@dataclass(frozen=True)
class Named[T]:
    """A checked specification with its defaults filled in."""

    name: str
    values: Values
    maker: Callable[..., T]
    code: Any = None  # if it is a user's own

    @property
    def label(self) -> str:
        return join(self.name, self.values)

    def make(self, *context: Any) -> T:
        return self.maker(*context, *self.values.values())


class Catalogue[T]:
    """Things of one kind, by name. A maker takes its context, then its parameters in order."""

    def __init__(self, what: str) -> None:
        self.what = what
        self._entries: dict[str, tuple[Callable[..., T], dict[str, Parameter]]] = {}

    def add(self, name: str, /, **parameters: Parameter) -> Callable[[Callable[..., T]], Callable[..., T]]:
        def register(maker: Callable[..., T]) -> Callable[..., T]:
            # A trailing underscore lets a parameter be named like a keyword: lambda_.
            self._entries[name] = maker, {key.rstrip("_"): value for key, value in parameters.items()}
            return maker

        return register

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def takes(self, name: str, parameter: str) -> bool:
        return name in self._entries and parameter in self._entries[name][1]

    def parse(self, text: str) -> Named[T]:
        name, given = split(text)
        if name not in self._entries:
            raise unknown(self.what, name, self)
        maker, parameters = self._entries[name]
        for key in given:
            if key not in parameters:
                raise unknown(f"parameter of {name},", key, parameters)
        values: Values = {}
        for key, parameter in parameters.items():
            typed = given.get(key, parameter.default)
            typed = typed(values) if callable(typed) else typed
            values[key] = None if typed is None else parameter.read(typed, f"{key} in {name}")
        return Named(name, values, maker)

    def at_default(self, text: str) -> set[str]:
        """The parameters that a specification could leave out. It may hold others, and need not be valid."""
        name = text.partition(":")[0]
        values = dict[str, Any]()
        usual = set[str]()
        given = parameters_of(text)
        with suppress(InputError):
            if name in self:
                for key, parameter in self._entries[name][1].items():
                    default = parameter.default(values) if callable(parameter.default) else parameter.default
                    values[key] = default = None if default is None else parameter.read(default, key)
                    if key in given:
                        values[key] = parameter.read(given[key], key)
                    if values[key] == default:
                        usual.add(key)
        return usual

    def manual(self) -> str:
        """Each entry with its defaults, and its maker's docstring."""
        summaries = {name: (maker.__doc__ or "").split("\n")[0] for name, (maker, _) in self._entries.items()}
        return "\n".join(f"  {self.parse(name).label}\n      {summary}" for name, summary in summaries.items())
