"""Every quantity, by name and in the order of a table's rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pacsim import plugins
from pacsim.messages import InputError, unknown
from pacsim.quantities import failure, means, misleading, quantile, unrepresentative
from pacsim.quantities.quantity import Bound, Quantity, Truth

_EVERY = [
    quantity for module in (failure, misleading, means, quantile, unrepresentative) for quantity in module.QUANTITIES
]

TRUTHS = {quantity.name: quantity for quantity in _EVERY if isinstance(quantity, Truth)}
# The textbook's bounds come first, and those that belong to a learner last.
BOUNDS = {q.name: q for q in sorted(_EVERY, key=lambda q: q.of_learner) if isinstance(q, Bound)}
QUANTITIES: dict[str, Quantity] = {**TRUTHS, **BOUNDS}

ALL = "all"


class Asked(NamedTuple):
    """The quantities of a request."""

    named: tuple[Quantity, ...] = ()  # these must apply
    if_they_apply: tuple[Quantity, ...] = ()  # from `all`

    @property
    def every(self) -> list[Quantity]:
        return list(dict.fromkeys([*self.if_they_apply, *self.named]))

    def with_bounds_solved(self) -> Asked:
        """Beside the quantile, a named bound on failure is solved for ε. It also stays if a chance is named too."""
        if quantile.EXCESS_QUANTILE not in self.named:
            return self
        solvable = [one for one in self.named if isinstance(one, Bound) and quantile.is_solvable(one)]
        has_chance = failure.FAILURE in self.named or misleading.MISLEADING in self.named
        kept = [one for one in self.named if has_chance or one not in solvable]
        return self._replace(named=(*kept, *map(quantile.solved_for_eps, solvable)))

    def with_truths(self) -> Asked:
        """With the truth of each bound that is named."""
        truths = [quantity.on for quantity in self.named if isinstance(quantity, Bound)]
        return self._replace(named=(*dict.fromkeys(truth for truth in truths if truth not in self.named), *self.named))


def plugged_in() -> dict[str, Bound]:
    """The plug-ins' bounds, by their Python names."""
    return {name.lower(): value for name, value in plugins.NAMES.items() if isinstance(value, Bound)}


def parse_quantities(given: Sequence[Any]) -> Asked:
    known = QUANTITIES | plugged_in()
    named = []
    for item in given:
        if callable(item) and not isinstance(item, Bound):
            raise InputError("to use a function as a quantity, decorate it with @pacsim.bound(on=...).")
        if isinstance(item, str) and item not in (*known, ALL):
            raise unknown("quantity", item, [*known, ALL])
        if item != ALL:
            named.append(known.get(item, item))
    every = tuple(one for one in known.values() if one is not quantile.EXCESS_QUANTILE)  # which needs a δ
    asked = Asked(tuple(dict.fromkeys(named)), every if ALL in given else ())
    for name, count in Counter(quantity.name for quantity in asked.every).items():
        if count > 1:
            raise InputError(f"two bounds are called {name}. Give one another name, with name=.")
    return asked
