"""Finding about where failure falls to δ, for a learner that is too slow to try at every size."""

from dataclasses import replace

import numpy as np

from pacsim.engine.effort import Effort
from pacsim.messages import log
from pacsim.methods.method import Method, Task
from pacsim.study.crossing import Answer, Target
from pacsim.study.sampled_crossing import farthest_size
from pacsim.study.sieve import Sampled, measure

COARSE_SIZES = 10  # about how many sizes it looks at
_START, _FARTHEST, _BISECTIONS = 10, 5120, 5
_MOST_LOOKS = 15
_VALUE, _LOW, _HIGH = 1, 2, 3  # places in `Sampled`


def by_coarse_search(task: Task, method: Method, target: Target, effort: Effort) -> Answer:
    """Double m until it is well below δ, and then bisect.

    The limits are sizes at which it was shown to be above δ and below it. They take it to fall in between.
    """
    log_delta, farthest, seen = target[1], min(farthest_size(task), _FARTHEST), dict[int, Sampled]()
    careful = replace(effort, alpha=effort.alpha / _MOST_LOOKS)

    def look(m: int) -> Sampled:
        seen[m] = measure(replace(task, purpose=f"m = {m} of"), method, {target: np.array([m])}, careful)[target]
        return seen[m]

    m = min(_START, farthest)
    while look(m).high[0] > log_delta and m < farthest:
        m = min(2 * m, farthest)

    def after_last(side: int) -> int:
        return max((size for size, own in seen.items() if np.asarray(own[side])[0] > log_delta), default=-1) + 1

    if seen[m].high[0] > log_delta:
        log.warning(f"{task.series.label}: not shown to be at or below δ by m = {m:,}, with {effort.trials:,} trials.")
        return Answer("direct", None, after_last(_LOW), None, m, effort.trials)

    def first_from(size: int) -> int:
        return min(own for own in seen if own >= size)

    for _ in range(_BISECTIONS):
        if (start := after_last(_VALUE)) and start < first_from(start):
            look((start + first_from(start)) // 2)
    value, high = (first_from(after_last(side)) for side in (_VALUE, _HIGH))
    return Answer("direct", value, after_last(_LOW), high, m, effort.trials, is_proven=False)
