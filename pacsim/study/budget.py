"""A learner that may leave the class is fitted anew at each size, so by default a slow one gets fewer trials.

They follow from a count of the work, or of the Python calls in one fit. A clock would give other bytes on another
machine.
"""

from collections.abc import Sequence
from dataclasses import replace

from pacsim.engine.effort import Effort
from pacsim.messages import log
from pacsim.quantities.quantity import Series
from pacsim.study.request import Request

N_SIZES = 8  # in the default grid of a user's own learner
_MOST_FITS = 10_000
_MOST_CALLS = 10**8  # about a minute
_MOST_NANOSECONDS = 1e10
_ROUND_TRIALS = (100_000, 30_000, 10_000, 3000, 1000, 300, 100, 30, 10)
_LEAST_BUILT_IN_TRIALS = 1000


def effort_for(request: Request, series: Series, sizes: Sequence[int]) -> Effort:
    outside = series.rule.outside if series.rule else None
    if request.has_own_effort or outside is None:
        return request.effort
    if outside.count_calls:
        most = min(_MOST_FITS, _MOST_CALLS / (outside.count_calls(sizes[-1]) + 1)) / len(sizes)
        cause, aim = "runs in Python", "a minute or so"
    else:
        most = max(_MOST_NANOSECONDS / sum(map(outside.nanoseconds, sizes)), _LEAST_BUILT_IN_TRIALS)
        cause, aim = "is fitted anew at each size", "seconds"
    trials = next((trials for trials in _ROUND_TRIALS if trials <= most), _ROUND_TRIALS[-1])
    if trials >= request.effort.trials:
        return request.effort
    log.info(
        f"{series.learner} {cause}, so it gets {trials:,} trials at each of {len(sizes):,} sizes, to end within "
        f"{aim}. --trials sets another number."
    )
    return replace(request.effort, trials=trials)
