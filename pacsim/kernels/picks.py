"""Finding each trial's least-scoring hypothesis at each sample size, a block of hypotheses at a time."""

from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.batch import Blocks
from pacsim.kernels.bits import ALL
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.draws import ONE, TIE_BREAKS, side_key, unit, word_at
from pacsim.kernels.simd import (
    X8,
    Vector,
    Width,
    any_bit,
    count_bits,
    if_less,
    lanes_above,
    least_lane,
    least_real,
    load,
    load_reals,
    lowest_bit,
    store,
)

N_PLANES = 32  # binary digits of a count of mistakes
_LOW_PLANES = 4  # those that stay in registers
_FIRST_LOOK = 32  # draws
_STEP = 8  # draws between looks at whether a block has survivors
_CLOSE_SIZES = 4  # between sizes this close, it pays to know how far ahead the best of a block is
_FLOOR_ROUNDING = 1e-8  # relative, and wider than any tie


class Leaders(NamedTuple):
    """The state of the search, each [trial, size]."""

    score: Floats
    ties: Ints
    pick: Ints


@helper
def _luck(key: np.uint64, members: Ints, at_random: bool) -> float:
    return unit(word_at(side_key(key, TIE_BREAKS), members[0])) if at_random else -1.0


@helper
def _nth_bit(word: np.uint64, rank: int) -> int:
    for _ in range(rank):
        word &= word - ONE
    return lowest_bit(word)


@helper
def _nth_lane(bits: Vector, rank: int, spare: Words) -> int:
    store(spare, 0, bits)
    w = 0
    while rank >= count_bits(spare[w]):
        rank, w = rank - count_bits(spare[w]), w + 1
    return 64 * w + _nth_bit(spare[w], rank)


@helper
def _join(leaders: Leaders, t: int, j: int, earlier: int, count: int, luck: float) -> int:
    """Let so many join the `earlier` leaders. Returns which of them is the pick; `count` or more if none is.

    Reservoir sampling keeps the pick uniform among all. With negative luck the first leader stays.
    """
    leaders.ties[t, j] = earlier + count
    return int(luck * (earlier + count)) if luck >= 0 else count * earlier


@helper
def _mistakes(right: Words, draw: int, width: Width) -> Vector:
    """The members that err on a draw, which is a point and then a bit for a flipped label."""
    bits = np.uint64(draw)
    return load(right, (bits >> ONE) * np.uint64(len(width)), width) ^ ((bits & ONE) - ONE)


@helper
def _count_mistakes(
    right: Words, draws: Ints, start: int, stop: int, n_planes: int, planes: Words, width: Width
) -> None:
    """Plane k holds binary digit k of every member's count, so a few bitwise operations add a draw to all of them.

    The plane after the last marks the members whose count has overflowed.
    """
    step, zero = len(width), load(planes, 0, width) & 0
    ones, twos = load(planes, 0, width), load(planes, step, width)
    fours, eights = load(planes, 2 * step, width), load(planes, 3 * step, width)
    for first in range(start, stop, 1 << _LOW_PLANES):
        sixteens = zero  # a member can carry only once in so few draws
        i, end = np.uint64(first), np.uint64(min(first + (1 << _LOW_PLANES), stop))
        while i < end:  # two draws at a time, by a full adder
            a = _mistakes(right, draws[i], width)
            b = _mistakes(right, draws[i + ONE], width) if i + ONE < end else zero
            odd, i = ones ^ a, i + ONE + ONE
            ones, carry = odd ^ b, (ones & a) | (odd & b)
            twos, carry = twos ^ carry, twos & carry
            fours, carry = fours ^ carry, fours & carry
            eights, sixteens = eights ^ carry, sixteens | (eights & carry)
        carry = sixteens
        for k in range(_LOW_PLANES, n_planes):
            plane = load(planes, k * step, width)
            store(planes, k * step, plane ^ carry)
            carry = carry & plane
        store(planes, n_planes * step, load(planes, n_planes * step, width) | carry)
    store(planes, 0, ones)
    store(planes, step, twos)
    store(planes, 2 * step, fours)
    store(planes, 3 * step, eights)


@helper
def _least_count(planes: Words, n_planes: int, among: Vector, width: Width) -> tuple[int, Vector]:
    """The least count among some members, and those who have it. If all have overflowed, the largest that fits."""
    among, by_word = among & (load(planes, n_planes * len(width), width) ^ ALL), among & 0
    for k in range(n_planes - 1, -1, -1):
        with_zero = among & (load(planes, k * len(width), width) ^ ALL)
        by_word = if_less(with_zero, 1, by_word | 1 << k, by_word)
        among = if_less(with_zero, 1, among, with_zero)
    least = least_lane(by_word)
    return least, if_less(by_word, least + 1, among, 0)


@kernel
def fewest_mistakes(
    blocks: Blocks,
    draws: Ints,
    keys: Words,
    sizes: Ints,
    at_random: bool,
    planes: Words,
    leaders: Leaders,
    width: Width,
) -> None:
    """ERM on 0/1 losses. `planes` has a row to spare after N_PLANES."""
    spare, last = planes[N_PLANES], len(sizes) - 1
    for b in range(len(blocks.right)):
        right, members, present = blocks.right[b], blocks.members[b], load(blocks.present, b * len(width), width)
        for t in range(len(keys)):
            own, scores, luck = draws[t], leaders.score[t], _luck(keys[t], members, at_random)
            n_planes = _LOW_PLANES
            while 1 << n_planes <= min(scores[last], sizes[last]) + 1:  # a higher count leads at no size
                n_planes += 1
            for k in range(n_planes + 1):
                store(planes, k * len(width), present & 0)
            counted, followed, fewest, tied, n_tied, first_tied, caught_at = 0, 0, 0, present, 0, 0, 0
            for j in range(len(sizes)):
                # Counts only grow, so a block is not looked at again until the leaders have caught it up.
                if fewest > scores[j]:
                    if fewest > scores[last]:
                        break
                    continue
                m = sizes[j]
                if m < caught_at:  # a member that is k ahead cannot be caught within k draws: follow it alone
                    for draw in own[followed:m]:
                        is_right = right[draw >> 1, first_tied >> 6] >> np.uint64(first_tied & 63)
                        fewest += int((is_right ^ np.uint64(draw)) & ONE == 0)
                else:
                    while counted < m and fewest <= scores[j]:  # a long stretch is cut, in case the block falls behind
                        stop = int(min(m, 2 * counted + _FIRST_LOOK + scores[j]))
                        _count_mistakes(right, own, counted, stop, n_planes, planes, width)
                        counted, (fewest, tied) = stop, _least_count(planes, n_planes, present, width)
                    if fewest > scores[j]:
                        continue
                    n_tied, first_tied = count_bits(tied), _nth_lane(tied, 0, spare)
                    if n_tied == 1 and j < last and sizes[j + 1] - m <= _CLOSE_SIZES:
                        caught_at = m + _least_count(planes, n_planes, present ^ tied, width)[0] - fewest
                followed = m
                if fewest <= scores[j]:
                    rank = _join(leaders, t, j, leaders.ties[t, j] * (fewest == scores[j]), n_tied, luck)
                    scores[j] = fewest
                    if rank < n_tied:
                        leaders.pick[t, j] = members[_nth_lane(tied, rank, spare) if rank else first_tied]


@kernel
def any_survivors(
    blocks: Blocks, draws: Ints, keys: Words, sizes: Ints, at_random: bool, spare: Words, leaders: Leaders
) -> None:
    """ERM where some hypothesis makes no mistake. Nothing need be counted, and a block is left once all have erred."""
    for b in range(len(blocks.right)):
        right, members = blocks.right[b], blocks.members[b]
        for t in range(len(keys)):
            survivors, at, own = load(blocks.present, 8 * b, X8), 0, draws[t]
            for j in range(len(sizes)):
                while at < sizes[j] and any_bit(survivors):
                    for i in range(at, min(at + _STEP, sizes[j])):
                        survivors = survivors & load(right, 8 * (own[np.uint64(i)] >> 1), X8)
                    at = min(at + _STEP, sizes[j])
                if not any_bit(survivors):
                    break
                count, leaders.score[t, j] = count_bits(survivors), 0
                rank = _join(leaders, t, j, leaders.ties[t, j], count, _luck(keys[t], members, at_random))
                if rank < count:
                    leaders.pick[t, j] = members[_nth_lane(survivors, rank, spare)]


@helper
def _at_most(scores: Vector, n_members: int, limit: float) -> np.uint64:
    return ~lanes_above(scores, limit) & (ALL >> np.uint64(64 - n_members))


@kernel
def least_scores(
    scores: Floats,
    trials: Ints,
    members: Ints,
    tolerances: Floats,
    scale: float,
    keys: Words,
    at_random: bool,
    leaders: Leaders,
) -> None:
    """Offer scores[i, size, member] of up to 64 members to trials[i]. Tolerances are relative to |score| + scale."""
    n_sizes, n_members = scores.shape[1:]
    for i in range(len(trials)):
        t = trials[i]
        luck = _luck(keys[t], members, at_random)
        for j in range(n_sizes):
            row, leading = load_reals(scores, (i * n_sizes + j) * n_members, n_members), leaders.score[t, j]
            least = least_real(row, n_members)
            if least > leading + tolerances[j] * (abs(leading) + scale):
                continue
            least = leaders.score[t, j] = min(least, leading)
            limit = least + tolerances[j] * (abs(least) + scale)
            tied = _at_most(row, n_members, limit)
            rank = _join(leaders, t, j, leaders.ties[t, j] * (leading <= limit), count_bits(tied), luck)
            if rank < count_bits(tied):
                leaders.pick[t, j] = members[_nth_bit(tied, rank)]


@kernel
def fill_open_sizes(floors: Floats, first_trial: int, scale: float, leading: Floats, n_open: Ints) -> None:
    """n_open[run, trial]: how many sizes it takes to cover those at which the floor of that run is not behind."""
    n_sizes, n_runs = floors.shape[1:]
    for i in range(len(floors)):
        t, seen = first_trial + i, np.uint64(0)
        for j in range(n_sizes - 1, -1, -1):
            limit = leading[t, j] + _FLOOR_ROUNDING * (abs(leading[t, j]) + scale)
            new = _at_most(load_reals(floors, (i * n_sizes + j) * n_runs, n_runs), n_runs, limit) & ~seen
            seen |= new
            while new:
                n_open[lowest_bit(new), t] = j + 1
                new &= new - ONE


@kernel
def fill_sample_risks(sets: Words, reals: Floats, draws: Ints, sizes: Ints, picks: Ints, risks: Floats) -> None:
    """Each pick's mean loss on its sample, from error sets or from reals[hypothesis, point]. The other is empty."""
    for t in range(len(picks)):
        total, at = 0.0, 0
        for j in range(len(sizes)):
            h = picks[t, j]
            if j and h != picks[t, j - 1]:
                total, at = 0.0, 0
            for i in range(at, sizes[j]):
                point, flip = draws[t, i] >> 1, np.uint64(draws[t, i]) & ONE
                total += ((sets[h, point >> 6] >> np.uint64(point & 63)) & ONE) ^ flip if len(sets) else reals[h, point]
            at, risks[t, j] = sizes[j], total / max(sizes[j], 1)


@kernel
def tally_bands(bands: Ints, tally: Ints) -> None:
    """tally[b, j] counts the trials t with bands[t, j] = b."""
    for t in range(bands.shape[0]):
        for j in range(bands.shape[1]):
            tally[bands[t, j], j] += 1


@kernel
def fill_unavoidable(draws: Ints, sizes: Ints, balances: Ints, mistakes: Floats) -> None:
    """The mistakes that any hypothesis makes: at each point, on the rarer of its labels. `balances` holds zeros."""
    for t in range(len(draws)):
        count = 0
        for j in range(len(sizes)):
            for draw in draws[t, sizes[j - 1] if j else 0 : sizes[j]]:
                step = 1 - 2 * np.int64(draw & 1)
                count += balances[draw >> 1] * step < 0
                balances[draw >> 1] += step
            mistakes[t, j] = count
        for draw in draws[t, : sizes[-1]]:
            balances[draw >> 1] = 0
