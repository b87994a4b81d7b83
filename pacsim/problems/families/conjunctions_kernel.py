"""ERM's pick among conjunctions, without a table and without making most of the draws.

The target is x1 ∧ … ∧ xk. An example is *positive* if it breaks none of those literals, a *near miss* if it breaks one,
and *far* if it breaks more. The first two kinds are *close*. They decide nearly everything, and only they are drawn:

- A literal is *spurious* if it is not in the target, yet holds on every positive example so far.
- A literal of the target is *pinned* once a near miss breaks it and keeps all spurious ones. Every survivor has it.

Far examples are only counted. They matter to a candidate that lacks two literals of the target, and `_holds_on_far`
then draws just those that the candidate could hold on.

For importance sampling, a trial is conditioned on an *event*, which rules out some close examples. The events are
numbered: no near miss for literal 0 to k − 1, then no positive, and then each spurious literal, the negated one first.
"""

import math
from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import binomial, next_unit
from pacsim.kernels.draws import FORCED, GAMMA, ONE, OWN_USE, TIE_BREAKS, mix, side_key, unit, word_at
from pacsim.kernels.gaps import one_of
from pacsim.kernels.simd import count_bits
from pacsim.problems.bitsets import n_words, pack
from pacsim.problems.family import RANDOM, WORST

_NEVER_HOLDS = 80  # a conjunction of so many literals holds on none of 10^9 examples, but for a chance of 10^−15
_NO_EVENT = -1
_ROOT = -1  # the number of the far examples' key; the numbers from 0 go to sizes
_FAR = 2  # broken literals


class Branches(NamedTuple):
    """A stack of sets of far examples. Those of a branch agree on their first `depth` variables."""

    depth: Ints
    n_broken: Ints  # among those variables
    n_examples: Ints
    key: Words


class Space(NamedTuple):
    """The problem, and working space for one trial. Each array of words is a set of variables."""

    d: int
    k: int
    in_target: Words
    every: Words
    always_one: Words  # on the positives so far
    always_zero: Words
    missed: Words  # the literals of the target that have had a near miss
    pinned: Words
    used: Words  # the variables of a candidate
    unnegated: Words  # those of them that it does not negate
    branches: Branches
    state: Words  # of the generator, for the pick
    count_state: Words  # the same for the number of close examples, and then for splitting a branch

    @classmethod
    def of(cls, d: int, k: int) -> Space:
        in_target = pack(np.arange(d) < k)
        every = pack(np.ones(d, bool))
        sets = np.zeros((6, n_words(d)), np.uint64)
        depth, n_broken, n_examples = np.zeros((3, k + 2), np.int64)
        branches = Branches(depth, n_broken, n_examples, np.zeros(k + 2, np.uint64))
        return cls._make([d, k, in_target, every, *sets, branches, *np.zeros((2, 1), np.uint64)])


class Sample(NamedTuple):
    """How far a trial has been drawn."""

    key: np.uint64
    event: int
    size: int
    n_close: int
    n_read: int  # of the stream of close examples, with those that the event rules out
    n_spurious: int
    has_positive: bool
    is_settled: bool  # whether no further example can change the version space


@helper
def _count(variables: Words) -> int:
    total = 0
    for w in range(len(variables)):
        total += count_bits(variables[w])
    return total


@helper
def _has(variables: Words, variable: int) -> bool:
    return (variables[variable >> 6] >> np.uint64(variable & 63)) & ONE != 0


@helper
def _add(variables: Words, variable: int) -> None:
    variables[variable >> 6] |= ONE << np.uint64(variable & 63)


@helper
def _broken(space: Space, key: np.uint64, example: int) -> int:
    """The literal that a close example breaks; k if it is positive. All are equally likely."""
    return int(unit(word_at(key, example * (len(space.every) + 1))) * (space.k + 1))


@helper
def _other_bits(space: Space, key: np.uint64, example: int, w: int) -> np.uint64:
    """Word w of an example. Only the variables outside the target count."""
    return word_at(key, example * (len(space.every) + 1) + 1 + w)


@helper
def _is_about_spurious(k: int, event: int) -> bool:
    """Any other event rules out the close examples whose `_broken` is its number."""
    return event > k


@helper
def _is_ruled_out(space: Space, key: np.uint64, example: int, broken: int, event: int) -> bool:
    k = space.k
    if not _is_about_spurious(k, event):
        return broken == event
    variable = k + (event - k - 1) // 2
    value = np.uint64((event - k - 1) % 2)
    return broken == k and (_other_bits(space, key, example, variable >> 6) >> np.uint64(variable & 63)) & ONE != value


@helper
def _keeps_spurious(space: Space, key: np.uint64, example: int) -> bool:
    for w in range(len(space.every)):
        bits = _other_bits(space, key, example, w)
        if ((space.always_one[w] & ~bits) | (space.always_zero[w] & bits)) & ~space.in_target[w]:
            return False
    return True


@helper
def _pin_again(space: Space, key: np.uint64, event: int, n_read: int) -> None:
    """With fewer spurious literals, more of the earlier near misses pin theirs."""
    for example in range(n_read):
        broken = _broken(space, key, example)
        if broken < space.k and broken != event and _keeps_spurious(space, key, example):
            _add(space.pinned, broken)


@helper
def _empty_sample(space: Space, key: np.uint64, event: int) -> Sample:
    for w in range(len(space.every)):
        space.always_one[w] = space.every[w]
        space.always_zero[w] = space.every[w]
        space.missed[w] = 0
        space.pinned[w] = 0
    return Sample(key, event, 0, 0, 0, 2 * (space.d - space.k), False, False)


@helper
def _close_chance(k: int, event: int) -> float:
    """The chance that an example is close, given the event."""
    pattern = 0.5**k  # the chance of any one setting of the target's variables
    ruled_out = 0.0
    if event != _NO_EVENT:
        ruled_out = pattern / 2 if _is_about_spurious(k, event) else pattern
    return ((k + 1) * pattern - ruled_out) / (1 - ruled_out)


@helper
def _grown(space: Space, sample: Sample, size: int) -> Sample:
    """Draw how many of the new examples are close, and learn from those."""
    if sample.is_settled:
        return sample
    k = space.k
    key, event, old_size, n_close, n_read, n_spurious, has_positive, is_settled = sample
    space.count_state[0] = word_at(side_key(key, OWN_USE), old_size)
    n_wanted = n_close + binomial(space.count_state, size - old_size, _close_chance(k, event))
    least_spurious = 1 if _is_about_spurious(k, event) else 0
    most_pinned = k - 1 if 0 <= event < k else k
    while n_close < n_wanted and not is_settled:
        example = n_read
        n_read += 1
        broken = _broken(space, key, example)
        if _is_ruled_out(space, key, example, broken, event):
            continue
        n_close += 1
        if broken == k:
            for w in range(len(space.every)):
                bits = _other_bits(space, key, example, w) | space.in_target[w]
                space.always_one[w] &= bits
                space.always_zero[w] &= ~bits
            has_positive = True
            n_spurious = _count(space.always_one) + _count(space.always_zero) - k
        else:
            _add(space.missed, broken)
            if has_positive and _keeps_spurious(space, key, example):
                _add(space.pinned, broken)
        is_settled = has_positive and n_spurious == least_spurious and _count(space.pinned) == most_pinned
    has_lost_literals = n_spurious < sample.n_spurious or has_positive != sample.has_positive
    if has_lost_literals and not is_settled:
        _pin_again(space, key, event, n_read)
        is_settled = n_spurious == least_spurious and _count(space.pinned) == most_pinned
    return Sample(key, event, size, n_close, n_read, n_spurious, has_positive, is_settled)


@helper
def _holds_outside_target(space: Space, key: np.uint64, example: int) -> bool:
    """Whether the example meets those of the candidate's literals that are on other variables than the target's."""
    for w in range(len(space.every)):
        if (_other_bits(space, key, example, w) ^ space.unnegated[w]) & space.used[w] & ~space.in_target[w]:
            return False
    return True


@helper
def _holds_on_near_miss(space: Space, sample: Sample, n_denied: int) -> bool:
    """The candidate negates `n_denied` literals of the target, and a near miss must break each of those."""
    if n_denied > 1:
        return False
    for example in range(sample.n_read):
        broken = _broken(space, sample.key, example)
        if broken == space.k or broken == sample.event or _has(space.unnegated, broken):
            continue
        # The candidate lacks this literal: it either negates it, or leaves its variable out.
        breaks_all_denied = n_denied == 0 or _has(space.used, broken)
        if breaks_all_denied and _holds_outside_target(space, sample.key, example):
            return True
    return False


@helper
def _n_far_patterns(n_broken: int, n_left: int) -> float:
    """In how many ways the target's last variables can be set so that an example is far."""
    n_close = 0
    if n_broken == 0:
        n_close = 1 + n_left
    elif n_broken == 1:
        n_close = 1
    return math.ldexp(1.0, n_left) - n_close


@helper
def _n_breaking(space: Space, key: np.uint64, n_examples: int, n_broken: int, n_left: int) -> int:
    """How many of a branch's examples break the next literal."""
    if n_broken >= _FAR and n_examples <= 64:  # a fair coin for each
        return count_bits(word_at(key, 0) >> np.uint64(64 - n_examples))
    share = _n_far_patterns(n_broken + 1, n_left - 1) / _n_far_patterns(n_broken, n_left)
    space.count_state[0] = word_at(key, 0)
    return binomial(space.count_state, n_examples, share)


@helper
def _push(branches: Branches, top: int, depth: int, n_broken: int, n_examples: int, key: np.uint64) -> int:
    if n_examples == 0:
        return top
    branches.depth[top] = depth
    branches.n_broken[top] = n_broken
    branches.n_examples[top] = n_examples
    branches.key[top] = key
    return top + 1


@helper
def _holds_on_far(space: Space, sample: Sample) -> bool:
    """Split the far examples by one variable of the target after another, and follow the branches that it allows.

    A split depends on its branch's key alone, so every candidate meets the same examples.
    """
    branches = space.branches
    top = _push(branches, 0, 0, 0, sample.size - sample.n_close, word_at(side_key(sample.key, OWN_USE), _ROOT))
    while top:
        top -= 1
        depth = branches.depth[top]
        n_broken = branches.n_broken[top]
        n_examples = branches.n_examples[top]
        key = branches.key[top]
        if depth == space.k:
            for example in range(n_examples):
                if _holds_outside_target(space, key, example):
                    return True
            continue
        n_breaking = _n_breaking(space, key, n_examples, n_broken, space.k - depth)
        is_required = _has(space.unnegated, depth)
        if not is_required:
            top = _push(branches, top, depth + 1, n_broken + 1, n_breaking, word_at(key, 1))
        if is_required or not _has(space.used, depth):
            top = _push(branches, top, depth + 1, n_broken, n_examples - n_breaking, word_at(key, 2))
    return False


@helper
def _holds_on_negative(space: Space, sample: Sample, n_lacking: int, n_denied: int) -> bool:
    """The candidate lacks so many literals of the target, and negates so many of those."""
    if n_lacking == 0:
        return False
    if _holds_on_near_miss(space, sample, n_denied):
        return True
    return n_lacking >= _FAR and _holds_on_far(space, sample)


@helper
def _next_word(state: Words) -> np.uint64:
    state[0] += GAMMA
    return mix(state[0])


@helper
def _draw_candidate(space: Space, has_positive: bool) -> None:
    """A uniform conjunction among those that hold on the positives and have the pinned literals."""
    for w in range(len(space.every)):
        if has_positive:
            space.used[w] = _next_word(space.state) & (space.always_one[w] | space.always_zero[w]) | space.pinned[w]
            space.unnegated[w] = space.used[w] & space.always_one[w]
            continue
        # Two random bits make a variable plain, negated or absent. Where both are 0, they are drawn again.
        space.used[w] = 0
        space.unnegated[w] = 0
        undecided = space.every[w]
        while undecided:
            first = _next_word(space.state)
            second = _next_word(space.state)
            space.used[w] |= undecided & first
            space.unnegated[w] |= undecided & first & second
            undecided &= ~(first | second)


@helper
def _errors_of_random(space: Space, sample: Sample) -> float:
    """Draw candidates until one holds on no negative example. Returns on how many points it errs."""
    n_positive = 2.0 ** (space.d - space.k)
    while True:
        if not sample.has_positive and next_unit(space.state) * (3.0**space.d + 1) < 1:
            return n_positive  # always-false
        _draw_candidate(space, sample.has_positive)
        n_kept = 0
        n_denied = 0
        n_others = 0
        for w in range(len(space.every)):
            n_kept += count_bits(space.unnegated[w] & space.in_target[w])
            n_denied += count_bits(space.used[w] & ~space.unnegated[w] & space.in_target[w])
            n_others += count_bits(space.used[w] & ~space.in_target[w])
        n_literals = n_kept + n_denied + n_others
        if n_literals < _NEVER_HOLDS and _holds_on_negative(space, sample, space.k - n_kept, n_denied):
            continue
        n_shared = 0.0 if n_denied else n_positive / 2.0**n_others
        extra = 2.0 ** (space.d - n_literals) - 2 * n_shared
        if extra > 0:  # ε may be exactly 2^−k, so rounding must not lose it
            return max(n_positive + extra, n_positive * (1 + 2.0**-52))
        return n_positive + extra


@helper
def _errors_of_tightest(space: Space, sample: Sample) -> float:
    n_positive = 2.0 ** (space.d - space.k)
    return n_positive * (1 - 0.5**sample.n_spurious) if sample.has_positive else n_positive


@helper
def _errors_of_worst(space: Space, sample: Sample) -> float:
    """Known only up to a risk of 2^−k, which is that of a survivor without one literal of the target."""
    if _count(space.pinned) < space.k:
        return 2.0 ** (space.d - space.k)
    return _errors_of_tightest(space, sample)


@kernel
def fill_errors(space: Space, pick: int, keys: Words, sizes: Ints, errors: Floats) -> None:
    """errors[trial, size]: on how many points the pick errs."""
    for t in range(len(keys)):
        sample = _empty_sample(space, keys[t], _NO_EVENT)
        for j in range(len(sizes)):
            sample = _grown(space, sample, sizes[j])
            if sample.is_settled:
                errors[t, j] = 0.0
            elif pick == RANDOM:
                space.state[0] = side_key(keys[t], TIE_BREAKS)
                errors[t, j] = _errors_of_random(space, sample)
            elif pick == WORST:
                errors[t, j] = _errors_of_worst(space, sample)
            else:
                errors[t, j] = _errors_of_tightest(space, sample)


@helper
def _draw_event(space: Space, key: np.uint64, spurious_chance: float) -> int:
    space.state[0] = side_key(key, FORCED)
    if next_unit(space.state) < spurious_chance:
        return space.k + 1 + int(one_of(space.state, 2 * (space.d - space.k)))
    # Without a positive some literal is spurious, unless the target has every variable.
    return int(one_of(space.state, space.k + (space.k == space.d)))


@kernel
def fill_shares(space: Space, pick: int, spurious_chances: Floats, keys: Words, sizes: Ints, shares: Floats) -> None:
    """shares[trial, size]: the forced event's share of the failure, which all the events that happen share equally.

    At each size, the forced event is about a spurious literal with the chance in `spurious_chances`.
    """
    for t in range(len(keys)):
        sample = _empty_sample(space, keys[t], _NO_EVENT)
        for j in range(len(sizes)):
            event = _draw_event(space, keys[t], spurious_chances[j])
            if event != sample.event:
                sample = _empty_sample(space, keys[t], event)
            sample = _grown(space, sample, sizes[j])
            space.state[0] = side_key(keys[t], TIE_BREAKS)
            fails = pick == WORST or _errors_of_random(space, sample) > 0
            n_events = sample.n_spurious + space.k - _count(space.missed)
            n_events += space.k == space.d and not sample.has_positive
            shares[t, j] = fails / n_events
