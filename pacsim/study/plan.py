"""Choosing the series to report, and matching them with the methods that can do them, before any sampling starts."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pacsim.learners.rule import Rule
from pacsim.messages import BudgetError, InputError, TooLargeError, listing, log
from pacsim.methods.catalogue import DIRECT, FORMULA, ZERO
from pacsim.methods.method import ComputedMethod, Method
from pacsim.methods.planner import applicable
from pacsim.output.text import PLAIN_ERM
from pacsim.problems.setting import Setting
from pacsim.quantities.catalogue import QUANTITIES, Asked
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.quantity import Bound, Quantity, Series
from pacsim.spec.named import is_named_by
from pacsim.study.request import Request

MOST_UNASKED_SET_UP = 3e9  # nanoseconds, for a table that only a default needs


class Use[T](NamedTuple):
    """One method's part in a series."""

    method: Method
    computed: T | None  # what was asked of it, if the method needs no sampling


type Plan[T] = dict[Series, list[Use[T]]]
type Compute[T] = Callable[[Series, ComputedMethod], T]


def plan[T](request: Request, setting: Setting, compute: Compute[T], *, for_sample_size: bool = False) -> Plan[T]:
    """What was asked by name must apply. Of the defaults and of `all`, what does not is left out.

    What needs no sampling is computed here, since only that shows whether it is within its budget.
    """
    rules = rules_of(request, setting)
    planned: Plan[T] = {}
    skipped: list[_Skipped] = []
    too_slow: list[Quantity] = []
    for quantity in _quantities(request.quantities, setting, for_sample_size):
        if isinstance(quantity, Bound) and quantity.on in too_slow and not setting.is_realizable:
            continue  # it would bound nothing that is shown
        is_named = request.quantities is not None and quantity in request.quantities.named
        for series in _series(quantity, setting, rules, is_named):
            if request.quantities is None and quantity is not FAILURE and _needs_slow_table(series, planned):
                log.info(f"Left out {quantity.name}: its table is slow to build. Name it with --quantity to have it.")
                too_slow.append(quantity)
                continue
            try:
                planned[series] = _uses(series, request.methods, compute, skipped)
            except BudgetError as error:
                if is_named or (quantity is FAILURE and not _is_usual(series)):
                    raise InputError(f"cannot give {series.label}: {_clause(error)}.") from None
                log.info(f"Left out {quantity.name}: {_clause(error)}.")
    _report_skipped(skipped, any(uses for series, uses in planned.items() if not FORMULA.can_do(series)))
    return {series: uses for series, uses in planned.items() if uses}


def _set_up(series: Series) -> float:
    return min((route.set_up(series) for route in applicable(DIRECT.routes, series)), default=0)


def _needs_slow_table(series: Series, planned: Iterable[Series]) -> bool:
    """One that is not built anyway."""
    return _set_up(series) > max([MOST_UNASKED_SET_UP, *map(_set_up, planned)])


def _is_usual(series: Series) -> bool:
    """Whether no option has asked for it."""
    return series.learner == PLAIN_ERM and series.setting.is_plain and series.setting.family is not None


def rules_of(request: Request, setting: Setting) -> dict[str, Rule]:
    rules = {}
    for learner in request.learners:
        try:
            rule = rules[learner.label] = learner.make(setting)
        except TooLargeError as error:
            raise InputError(f"cannot run the learner {learner.name} on {setting.label}: {error}") from None
        if rule.is_erm and learner.name != "erm":
            log.info(f"On {setting.problem.label}, {learner.label} is exactly ERM, so their results are equal.")
    return rules


def _quantities(asked: Asked | None, setting: Setting, for_sample_size: bool) -> list[Quantity]:
    if asked is None:
        return [quantity for quantity in QUANTITIES.values() if quantity.is_default(setting, for_sample_size)]
    return [quantity for quantity in asked.every if quantity.is_probability or not for_sample_size]


def _series(quantity: Quantity, setting: Setting, rules: dict[str, Rule], is_named: bool) -> Iterator[Series]:
    every = [Series(quantity, setting)]
    if quantity.of_learner:
        every = [Series(quantity, setting, label, rule) for label, rule in rules.items()]
    if isinstance(quantity, Bound) and quantity.learner:
        every = [series for series in every if is_named_by(series.learner, quantity.learner)]
        if is_named and not every:
            raise InputError(f"{quantity.name} is a bound for the learner {quantity.learner}. Add that with --learner.")
    obstacles = [quantity.obstacle(setting, series.rule) for series in every]
    if is_named and all(obstacles):
        raise InputError(
            f"{quantity.name} does not apply to {setting.problem.label}: {obstacles[0]}. Leave it out of --quantity."
        )
    return (series for series, obstacle in zip(every, obstacles) if not obstacle)


class _Skipped(NamedTuple):
    series: Series
    method: Method
    why: str = ""


def _clause(error: BudgetError) -> str:
    return str(error).removesuffix(".")


def _uses[T](series: Series, methods: list[Method], compute: Compute[T], skipped: list[_Skipped]) -> list[Use[T]]:
    """A method that cannot do the series is skipped. A class too large for every method raises TooLargeError."""
    if FORMULA.can_do(series):
        return [Use(FORMULA, compute(series, FORMULA))]
    if not all(method.can_do(series) for method in methods) and ZERO.can_do(series):
        return [Use(ZERO, compute(series, ZERO))]
    hypotheses = series.setting.problem.hypotheses
    uses: list[Use[T]] = []
    unable = []
    for method in methods:
        if not method.can_do(series):
            unable.append(_Skipped(series, method))
            continue
        try:
            method.check(series)
            uses.append(Use(method, compute(series, method) if isinstance(method, ComputedMethod) else None))
        except BudgetError as error:
            unable.append(_Skipped(series, method, f": {_clause(error)}"))
    if not uses and not DIRECT.can_do(series):
        hypotheses.tabulate()  # which says up to what size it would work
    skipped += unable
    return uses


def _report_skipped(skipped: list[_Skipped], is_any_left: bool) -> None:
    if skipped and not is_any_left:
        methods = ",".join(dict.fromkeys(one.method.name for one in skipped))
        quantities = listing(dict.fromkeys(one.series.quantity.name for one in skipped))
        raise InputError(
            f"--method {methods} cannot estimate {quantities} on {skipped[0].series.setting.problem.label}"
            f"{skipped[0].why}. Use --method auto."
        )
    for quantity, method, why in dict.fromkeys((s.quantity.name, method.name, why) for s, method, why in skipped):
        log.info(f"The method {method} cannot do {quantity} here, so that is skipped{why}.")


def routes_taken(every: Iterable[Series]) -> dict[str, list[str]]:
    taken: dict[str, list[str]] = {}
    for series in every:
        taken[series.label] = list(dict.fromkeys(taken.get(series.label, []) + series.routes))
    return taken
