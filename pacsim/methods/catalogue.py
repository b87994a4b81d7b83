"""Every method, with its routes. Of two routes that cost the same, the one that is listed first is taken."""

from pacsim.methods.auto import Auto
from pacsim.methods.direct.deviations import DeviationsRoute
from pacsim.methods.direct.one_word import OneWordRoute
from pacsim.methods.direct.running_totals import RunningTotalsRoute
from pacsim.methods.direct.structure import StructureRoute
from pacsim.methods.direct.version_space import VersionSpaceRoute
from pacsim.methods.direct.whole_samples import WholeSamplesRoute
from pacsim.methods.exact.closed_form import ClosedFormRoute, FormulaRoute, ZeroRoute
from pacsim.methods.exact.count_sum import CountSumRoute
from pacsim.methods.exact.inclusion_exclusion import InclusionExclusionRoute
from pacsim.methods.exact.level_sum import LevelSumRoute
from pacsim.methods.importance.event_union import EventUnionRoute
from pacsim.methods.importance.karp_luby import KarpLubyRoute
from pacsim.methods.importance.tilting import TiltingRoute
from pacsim.methods.method import ComputedMethod, Method, SampledMethod

DIRECT = SampledMethod(
    "direct",
    [
        StructureRoute(),
        DeviationsRoute(),
        OneWordRoute(),
        VersionSpaceRoute(),
        WholeSamplesRoute(),
        RunningTotalsRoute(),
    ],
    is_plain=True,
)
IMPORTANCE_ROUTES = [EventUnionRoute(DIRECT), KarpLubyRoute(), TiltingRoute()]
IMPORTANCE = SampledMethod("importance", IMPORTANCE_ROUTES)
EXACT = ComputedMethod(
    "exact", [ZeroRoute(), ClosedFormRoute(), InclusionExclusionRoute(), CountSumRoute(), LevelSumRoute()]
)
AUTO = Auto(DIRECT, IMPORTANCE_ROUTES)

METHODS: dict[str, Method] = {method.name: method for method in (AUTO, DIRECT, IMPORTANCE, EXACT)}

# Every bound has this method, whichever are asked for.
FORMULA = ComputedMethod("formula", [FormulaRoute()])
# And what is plainly 0 has this one.
ZERO = ComputedMethod("exact", [ZeroRoute()])
