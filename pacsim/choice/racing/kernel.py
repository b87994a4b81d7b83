"""The rules of a race. docs/choosing-reference.md has the proof that they err with chance at most δ.

A claim about two models is tested by betting against it. A bettor starts with a wealth of 1, and stakes a share of it
on each example. If the claim is true no bet is favourable, so by Ville's inequality the wealth ever reaches 1/α with
chance at most α. Each model has two bettors:

- One bets against "this model is the best", by backing whichever model led when each batch began. If it wins, the model
  is *out* for good.
- One bets against "this model is more than ε better than today's leader". If it wins, the leader *covers* the model,
  which rests. A new leader has new bettors, who go through the same examples from the start.

In a gate the baseline always leads, and the second bettor backs the candidate: to be covered is to pass.
"""

import math
from typing import NamedTuple

from pacsim.arrays import Bools, Floats, Ints
from pacsim.kernels.compiler import helper, kernel

_MOST_STAKE = 0.8  # the share of its wealth that a bettor can lose on one example
_LEAST_EDGE = 0.75  # of ε. A bettor always expects to gain this much on an example, so that it never stops betting
# Before any example, a bettor imagines some, on half of which the two models differ as far as they can.
_IMAGINED = 4
_ROUNDING = 1e-9  # of a sum of losses

# A bettor is a row of three numbers. The last two are sums over the examples so far: of the doubted model's loss less
# the backed one's, and of the square of that.
WEALTH = 0
_LEAD = 1
_SQUARES = 2


class Rules(NamedTuple):
    """Losses lie in [0, 1], and ε is on that scale."""

    eps: float
    wealth_to_oust: float
    wealth_to_cover: float
    is_gate: bool
    is_benchmark: bool  # whether claims are about these examples, rather than a population
    batch_starts: Ints  # places in the order of the examples. The last is their number


class State(NamedTuple):
    # An entry to a model:
    n_batches: Ints  # those that it has been through
    is_asked: Bools  # whether its next batch is wanted
    totals: Floats  # of its losses
    ousting: Floats  # its two bettors
    covering: Floats
    # An entry to a batch:
    leaders: Ints  # who led when it began
    leaders_totals: Floats
    # One entry:
    leader: Ints
    n_rounds: Ints


@kernel
def advance(state: State, rules: Rules, losses: Floats, rows: Ints) -> None:
    """Run rounds until the race ends, or a result that it asks for is missing.

    `rows` is the order of the examples, or its beginning. `losses` is [model, row], with NaN for a missing result.
    """
    while True:
        if not _ask(state, rules) or not _has_answers(state, rules, losses, rows):
            return
        for model in range(len(losses)):
            if state.is_asked[model]:
                _run_batch(state, rules, losses, rows, model)
        state.n_rounds[0] += 1
        while not rules.is_gate and _elect(state, rules, losses, rows):
            pass  # a new leader may wake a model that is ahead of it


@helper
def _is_running(state: State, rules: Rules, model: int) -> bool:
    """Whether it is neither the leader, nor out, nor covered."""
    is_out = state.ousting[model, WEALTH] >= rules.wealth_to_oust
    is_covered = state.covering[model, WEALTH] >= rules.wealth_to_cover
    return model != state.leader[0] and not is_out and not is_covered


@helper
def _ask(state: State, rules: Rules) -> bool:
    """Whether there is another round. Models that a new leader has woken catch up first, while the others wait."""
    leader = state.leader[0]
    front = state.n_batches[leader]
    any_running = False
    any_behind = False
    has_failed = False
    for model in range(len(state.is_asked)):
        if _is_running(state, rules, model):
            any_running = True
            any_behind |= state.n_batches[model] < front
        elif rules.is_gate and model != leader:
            has_failed |= state.covering[model, WEALTH] < rules.wealth_to_cover
    has_examples = any_behind or front < len(rules.batch_starts) - 1
    goes_on = any_running and has_examples and not has_failed
    for model in range(len(state.is_asked)):
        is_wanted = model == leader or _is_running(state, rules, model)
        state.is_asked[model] = goes_on and is_wanted and (state.n_batches[model] < front or not any_behind)
    if state.is_asked[leader]:
        state.leaders[front] = leader
        state.leaders_totals[front] = state.totals[leader]
    return goes_on


@helper
def _has_answers(state: State, rules: Rules, losses: Floats, rows: Ints) -> bool:
    for model in range(len(losses)):
        if state.is_asked[model]:
            batch = state.n_batches[model]
            if rules.batch_starts[batch + 1] > len(rows):
                return False
            for place in range(rules.batch_starts[batch], rules.batch_starts[batch + 1]):
                if math.isnan(losses[model, rows[place]]):
                    return False
    return True


@helper
def _run_batch(state: State, rules: Rules, losses: Floats, rows: Ints, model: int) -> None:
    batch = state.n_batches[model]
    start = rules.batch_starts[batch]
    stop = rules.batch_starts[batch + 1]
    backed = state.leaders[batch]
    if backed != model:
        state.ousting[model, _LEAD] = state.totals[model] - state.leaders_totals[batch]
        _bet(state.ousting[model], rules.wealth_to_oust, 0.0, losses[backed], losses[model], rules, rows, start, stop)
    if model != state.leader[0]:
        _bet_on_cover(state, rules, losses, rows, model, start, stop)
    for place in range(start, stop):
        state.totals[model] += losses[model, rows[place]]
    state.n_batches[model] += 1


@helper
def _bet_on_cover(state: State, rules: Rules, losses: Floats, rows: Ints, model: int, start: int, stop: int) -> None:
    backed = model if rules.is_gate else state.leader[0]
    doubted = state.leader[0] if rules.is_gate else model
    bettor = state.covering[model]
    _bet(bettor, rules.wealth_to_cover, rules.eps, losses[backed], losses[doubted], rules, rows, start, stop)


@helper
def _elect(state: State, rules: Rules, losses: Floats, rows: Ints) -> bool:
    """Whether the lead changes. It goes to the running model with the least total, of those as far as the leader."""
    leader = state.leader[0]
    for model in range(len(losses)):
        is_level = state.n_batches[model] == state.n_batches[leader]
        if is_level and _is_running(state, rules, model) and state.totals[model] < state.totals[leader]:
            leader = model
    if leader == state.leader[0]:
        return False
    state.leader[0] = leader
    for model in range(len(losses)):
        state.covering[model, WEALTH] = 1.0
        state.covering[model, _LEAD] = 0.0
        state.covering[model, _SQUARES] = 0.0
        if _is_running(state, rules, model):
            _bet_on_cover(state, rules, losses, rows, model, 0, rules.batch_starts[state.n_batches[model]])
    return True


@helper
def _bet(
    bettor: Floats,
    goal: float,
    slack: float,
    backed: Floats,
    doubted: Floats,
    rules: Rules,
    rows: Ints,
    start: int,
    stop: int,
) -> None:
    """Against "the doubted model's mean loss is at least `slack` below the backed one's", until the goal is reached."""
    wealth = bettor[WEALTH]
    lead = bettor[_LEAD]
    squares = bettor[_SQUARES]
    n_examples = rules.batch_starts[-1]
    for place in range(start, stop):
        # Under the claim, the next difference has a mean of at most −margin.
        margin = (n_examples * slack + lead) / (n_examples - place) if rules.is_benchmark else slack
        stake = _stake(margin, max(lead, 0.0) / (place + 1), (squares + _IMAGINED / 2) / (place + _IMAGINED), rules.eps)
        difference = doubted[rows[place]] - backed[rows[place]]
        wealth *= 1 + stake * (difference + margin)
        lead += difference
        squares += difference * difference
        if rules.is_benchmark and n_examples * slack + lead > n_examples - place - 1 + _ROUNDING:
            wealth = math.inf  # the examples that are left could not make the claim true
        if wealth >= goal:
            break
    bettor[WEALTH] = wealth
    bettor[_LEAD] = lead
    bettor[_SQUARES] = squares


@helper
def _stake(margin: float, mean: float, mean_square: float, eps: float) -> float:
    """Nearly the stake that makes the wealth grow fastest, if differences are −1, 0 or 1 and have these moments."""
    edge = max(margin + mean, _LEAST_EDGE * eps)
    stake = 2 * edge / (mean_square + math.sqrt(mean_square**2 + 4 * max(margin, 0.0) * edge))
    if stake * (1 - margin) > _MOST_STAKE:
        return _MOST_STAKE / (1 - margin)
    return stake
