"""ERM's failure on long samples, as a race between the best good hypothesis and the best failing one.

Only the totals are kept, and no sample. A long stretch is drawn as counts. And whoever is k ahead cannot be caught
within k draws, so the sizes up to there need no look.
"""

from typing import NamedTuple

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.contest import Table, add_losses, chance_of_failure, tie_range
from pacsim.kernels.counts import Urns, draw_counts, prepare_run
from pacsim.kernels.draws import OWN_USE, TIE_BREAKS, Source, eight_words_at, side_key, to_points, unit
from pacsim.kernels.simd import store

DRAWS_AT_ONCE = 512


class Track(NamedTuple):
    """What holds for every trial."""

    n_good: int
    longest_step: float  # the most that one draw can change the gap between two totals
    widest_tie: float
    least_counted: int  # a stretch of so many draws is drawn as counts


class Room(NamedTuple):
    kinds: Ints  # some that were drawn, and their weighted counts
    amounts: Floats
    totals: Floats


@helper
def _add_counts(table: Table, urns: Urns, n_draws: int, room: Room) -> None:
    n_kinds = draw_counts(urns, n_draws, 0, len(table.weight), room.kinds, 0)
    for i in range(n_kinds):
        kind = room.kinds[i]
        room.amounts[i], urns.counts[kind] = urns.counts[kind] * table.weight[kind], 0
    add_losses(table, room.kinds[:n_kinds], room.amounts, 0, len(table.rank), room.totals)


@helper
def _add_draws(table: Table, source: Source, key: np.uint64, start: int, stop: int, room: Room) -> None:
    for first in range(start, stop, DRAWS_AT_ONCE):
        count = min(DRAWS_AT_ONCE, stop - first)
        for i in range(0, count, 8):
            store(room.kinds, i, to_points(source, eight_words_at(key, first + i)))
        for i in range(count):
            room.amounts[i] = table.weight[np.uint64(room.kinds[i])]
        add_losses(table, room.kinds[:count], room.amounts, 0, len(table.rank), room.totals)


@kernel
def tally_races(
    table: Table, track: Track, source: Source, urns: Urns, keys: Words, sizes: Ints, room: Room, changes: Ints
) -> None:
    """The running sum of `changes` counts the trials that fail at each size."""
    for kind in range(len(table.weight)):
        urns.rest[kind] = table.probability[kind]
    prepare_run(urns, 0, len(table.weight))
    totals, n_good, n_entrants = room.totals, track.n_good, len(table.rank)
    failing = totals[n_good:n_entrants]
    for t in range(len(keys)):
        urns.state[0], luck = side_key(keys[t], OWN_USE), unit(side_key(keys[t], TIE_BREAKS))
        for h in range(len(totals)):
            totals[h] = 0
        m, j = 0, 0
        while j < len(sizes):
            if sizes[j] - m >= track.least_counted:
                _add_counts(table, urns, sizes[j] - m, room)
            else:
                _add_draws(table, source, keys[t], m, sizes[j], room)
            m, least_failing, (low, high) = sizes[j], failing[0], tie_range(table, totals, n_good)
            for h in range(len(failing)):
                least_failing = min(least_failing, failing[h])
            lead, fails, later = max(low - least_failing, least_failing - high), least_failing < low, j + 1
            if lead <= 0:
                fails = luck < chance_of_failure(table, totals, n_good, n_entrants, low, high)[0]
            elif lead > track.widest_tie:
                safe_draws = np.ceil(min((lead - track.widest_tie) / track.longest_step, sizes[-1])) - 1
                later = min(j + int(safe_draws) + 1, len(sizes))
                while sizes[later - 1] > m + safe_draws:
                    later -= 1
            changes[j] += fails
            changes[later] -= fails
            j = later
