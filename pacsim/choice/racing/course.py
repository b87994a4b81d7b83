"""One race from its start: the rules that its options make, and how far it has come."""

from collections.abc import Sequence

import numpy as np

from pacsim.arrays import Bools, Floats, Ints
from pacsim.choice.racing.kernel import WEALTH, Rules, State, advance
from pacsim.choice.scale import Scale
from pacsim.messages import InputError, unknown
from pacsim.options.choice import RaceOptions
from pacsim.output.reports.comparison import Verdict

RESOLUTION = 2.0**-40  # of the range

_LEAST_BATCH = 10
_BATCH_SHARE = 0.1  # of the examples so far
_OUSTING_SHARE = 0.1  # of δ
_LEAST_EPS = 1e-8  # of the range. Below it, rounding could decide


def unit_losses(losses: Floats, scale: Scale) -> Floats:
    """From 0 to 1, and rounded so that a race does not turn on how a result's last digit was written."""
    return np.round((losses - scale.low) / scale.width / RESOLUTION) * RESOLUTION


def rules_for(options: RaceOptions, n_models: int, n_examples: int) -> Rules:
    eps = float(options.eps) / (options.range[1] - options.range[0])
    if eps < _LEAST_EPS:
        raise InputError(f"--eps must be at least {_LEAST_EPS:g} of the range of results. Raise it, or narrow --range.")
    starts = [0]
    while starts[-1] < n_examples:
        starts.append(min(starts[-1] + max(_LEAST_BATCH, int(_BATCH_SHARE * starts[-1])), n_examples))
    delta = float(options.delta)
    is_gate = options.baseline is not None
    if is_gate:  # a candidate's verdict can be wrong in only one of the two ways
        wealth_to_oust = wealth_to_cover = (n_models - 1) / delta
    else:
        wealth_to_oust = 1 / (_OUSTING_SHARE * delta)
        wealth_to_cover = max(n_models - 1, 1) / ((1 - _OUSTING_SHARE) * delta)
    return Rules(eps, wealth_to_oust, wealth_to_cover, is_gate, options.against == "benchmark", np.array(starts))


def first_leader(models: Sequence[str], options: RaceOptions) -> int:
    if options.baseline is None:
        return 0
    if options.baseline not in models:
        raise unknown("model for --baseline,", options.baseline, models)
    if len(models) < 2:
        raise InputError(f"a gate needs a candidate beside its baseline, {options.baseline!r}.")
    return models.index(options.baseline)


class Course:
    def __init__(self, rules: Rules, n_models: int, first_leader: int) -> None:
        self.rules = rules
        bettors = np.zeros((2, n_models, 3))
        bettors[:, :, WEALTH] = 1
        self.state = State(
            n_batches=np.zeros(n_models, np.int64),
            is_asked=np.zeros(n_models, bool),
            totals=np.zeros(n_models),
            ousting=bettors[0],
            covering=bettors[1],
            leaders=np.zeros(len(rules.batch_starts), np.int64),
            leaders_totals=np.zeros(len(rules.batch_starts)),
            leader=np.array([first_leader], np.int64),
            n_rounds=np.zeros(1, np.int64),
        )

    def advance(self, losses: Floats, rows: Ints) -> None:
        advance(self.state, self.rules, losses, rows)

    @property
    def leader(self) -> int:
        return int(self.state.leader[0])

    @property
    def n_rounds(self) -> int:
        return int(self.state.n_rounds[0])

    @property
    def reached(self) -> Ints:
        """For each model, the examples that it has been through."""
        return self.rules.batch_starts[self.state.n_batches]

    @property
    def asked(self) -> list[tuple[int, int, int]]:
        """Each model whose results are wanted, with the places in the order from which and up to which."""
        (models,) = self.state.is_asked.nonzero()
        batches = self.state.n_batches[models]
        starts = self.rules.batch_starts
        return list(zip(models.tolist(), starts[batches].tolist(), starts[batches + 1].tolist()))

    @property
    def is_over(self) -> bool:
        return not self.state.is_asked.any()

    @property
    def is_covered(self) -> Bools:
        return self.state.covering[:, WEALTH] >= self.rules.wealth_to_cover

    @property
    def is_out(self) -> Bools:
        is_out = self.state.ousting[:, WEALTH] >= self.rules.wealth_to_oust
        return is_out & ~self.is_covered if self.rules.is_gate else is_out

    @property
    def verdict(self) -> Verdict:
        """Of a gate. Any other race passes when it has its pick."""
        if self.rules.is_gate and self.is_out.any():
            return "fail"
        n_running = np.count_nonzero(~self.is_covered & ~self.is_out) - 1
        return "undecided" if n_running else "pass"
