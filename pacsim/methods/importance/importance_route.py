"""What `auto` asks of a route of importance sampling."""

import math
from abc import abstractmethod

from pacsim.arrays import Bools
from pacsim.engine.effort import Effort
from pacsim.engine.job import Cells
from pacsim.methods.route import SampledRoute
from pacsim.methods.task import Task

# No estimate can exceed its *ceiling*, a bound on the event. The lower that is, the less the estimate varies.
LOG_LOW_CEILING = math.log(0.1)  # below it, a route beats counting even though many of its trials yield 0
LOG_HOPELESS_CEILING = math.log(1000)


class ImportanceRoute(SampledRoute):
    @abstractmethod
    def beats_counting(self, task: Task, cells: Cells, effort: Effort) -> Bools:
        """For each cell, whether its interval would be much narrower than that of direct sampling."""

    def trial_nanoseconds(self, task: Task, cells: Cells) -> float:
        """Its cost, unless that also says how much the route is wanted."""
        return self.cost(task, cells)
