"""Values that have a formula: a bound's own, a plain 0, or one that a family knows."""

from pacsim.formulas.curves import Curve, zero
from pacsim.methods.questions import question_of
from pacsim.methods.route import ComputedRoute
from pacsim.quantities.failure import FAILURE
from pacsim.quantities.misleading import MISLEADING
from pacsim.quantities.quantity import Bound, Series, Truth
from pacsim.quantities.unrepresentative import UNREPRESENTATIVE


class FormulaRoute(ComputedRoute):
    name = "formula"

    def applies(self, series: Series) -> bool:
        return isinstance(series.quantity, Bound)

    def curve(self, series: Series[Bound], e: int, n_sizes: int) -> Curve:
        return series.quantity.curve(series, e)


class ZeroRoute(ComputedRoute):
    name = "zero"

    def applies(self, series: Series) -> bool:
        truth = series.quantity
        return isinstance(truth, Truth) and all(truth.is_always_zero(series, e) for e in range(len(series.setting.eps)))

    def curve(self, series: Series, e: int, n_sizes: int) -> Curve:
        return zero


class ClosedFormRoute(ComputedRoute):
    name = "closed_form"

    def applies(self, series: Series) -> bool:
        family = series.setting.family
        if series.quantity is UNREPRESENTATIVE:
            return family is not None and family.exact_deviation(series.setting.eps[0]) is not None
        return series.quantity in (MISLEADING, FAILURE) and question_of(series) is not None

    def curve(self, series: Series, e: int, n_sizes: int) -> Curve | None:
        setting = series.setting
        assert setting.family
        if setting.noise.is_present:
            return None
        if series.quantity is UNREPRESENTATIVE:
            return setting.family.exact_deviation(setting.eps[e])
        question = question_of(series)
        assert question
        if series.quantity.is_always_zero(series, e):  # though not at every ε, or that route would have been taken
            return zero
        return setting.family.exact(question, e)
