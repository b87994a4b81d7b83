"""What survives growing samples, block by block: for direct and for importance sampling alike."""

import numpy as np

from pacsim.arrays import Ints, Words
from pacsim.kernels.batch import RING, Batch, Blocks, draw, keep_reaching, open_block, thin
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.draws import ONE, TIE_BREAKS, Source, side_key, unit, word_at
from pacsim.kernels.simd import Vector, Width, any_bit, count_bits, load, lowest_bit, store

# What a sweep records at each sample size: that something survives, how many do, or the first that does.
ANY, COUNT, FIRST = range(3)

STEP = 12  # draws between looks at which trials have died
_SHORT_STEP = 5  # while they are dying fast
_MOST = 0.75
NOBODY = 2**31 - 1  # FIRST counts down from here, so that 0 means no survivor


@helper
def _record(members: Ints, batch: Batch, t: int, mode: int, seen: Ints, width: Width) -> None:
    if mode == COUNT:
        seen[t] += count_bits(load(batch.alive, t * len(width), width))
    else:
        w = 0
        while not batch.alive[t, w]:
            w += 1
        seen[t] = max(seen[t], NOBODY - members[64 * w + lowest_bit(batch.alive[t, w])])


@helper
def _is_settled(right: Words, source: Source, avoid: Words, alive: Vector, width: Width) -> bool:
    """Whether no point that can still be drawn would remove a survivor."""
    for x in range(source.n_points):
        drawable = source.probability[x] > 0 and not (avoid[x >> 6] >> np.uint64(x & 63)) & ONE
        if drawable and any_bit(alive ^ (alive & load(right, x * len(width), width))):
            return False
    return True


@helper
def _retire(
    right: Words, members: Ints, source: Source, batch: Batch, n_live: int, mode: int, seen: Ints, width: Width
) -> int:
    """A conditioned sample spares some hypotheses for ever. Once only they are left, record them for good."""
    kept = 0
    for i in range(n_live):
        t = batch.live[np.uint64(kept)] = batch.live[i]
        if _is_settled(right, source, batch.avoid[t], load(batch.alive, t * len(width), width), width):
            for j in range(len(seen)):
                _record(members, batch, t, mode, seen[j], width)
        else:
            kept += 1
    return kept


@kernel
def sweep(
    blocks: Blocks,
    part: int,
    source: Source,
    sizes: Ints,
    batch: Batch,
    n_trials: int,
    mode: int,
    within_reach: bool,
    seen: Ints,
    width: Width,
) -> None:
    """Pass the batch through one part of the class, raising `batch.reach` and recording in seen[size, trial].

    With `within_reach`, a trial is followed only as far as an earlier part survived.
    """
    stored, lasted = batch.sample.shape[1] - RING, 0
    for b in range(blocks.starts[part], blocks.starts[part + 1]):
        right, members = blocks.right[b], blocks.members[b]
        present = load(blocks.present, b * len(width), width)
        # The spare last row stands for every trial, unless something is to be recorded before the first draw.
        first_row = 0 if mode != ANY and sizes[0] == 0 else len(batch.keys)
        for t in range(first_row, len(batch.alive)):
            store(batch.alive, t * len(width), present)
        # Under ANY, a trial that has reached every size has nothing more to tell.
        n_live, all_drawn, all_reach = open_block(batch, n_trials, len(sizes) if mode == ANY else len(sizes) + 1)
        # Where nothing is to be recorded, go in one step as far as the previous block lasted in most trials.
        at, ahead, step, next_look, most = 0, 0, STEP, source.n_points, int(_MOST * n_live)
        leap = min(lasted, stored) if mode == ANY else 0
        lasted = int(_MOST * lasted)
        for j in range(len(sizes)):
            if within_reach:
                n_live = keep_reaching(batch, n_live, j)
            while n_live and at < sizes[j]:
                stop = min(sizes[max(j, all_reach)], leap) if at < leap else min(sizes[j], at + step)
                if stop > stored:
                    stop = min(stop, (at | (RING - 1)) + 1)
                if stop > all_drawn:
                    draw(source, batch, n_live, stop, width)
                column = min(at, stored + (at & (RING - 1)))
                left = thin(right, batch, n_live, column, stop - at, ahead, width)
                step = _SHORT_STEP if 2 * left < n_live else STEP
                n_live, at, ahead = left, stop, ahead + n_live
                lasted = at if n_live > most else lasted
                if len(batch.avoid) and at >= next_look:
                    n_live, next_look = _retire(right, members, source, batch, n_live, mode, seen[j:], width), 2 * at
            if not n_live:
                break
            if j >= all_reach:
                for i in range(n_live):
                    batch.reach[batch.live[i]] = max(batch.reach[batch.live[i]], j + 1)
            if mode != ANY:
                for i in range(n_live):
                    _record(members, batch, batch.live[i], mode, seen[j], width)


@helper
def _pick_part(seen: Ints, j: int, t: int, mode: int, luck: float) -> int:
    """The part that ERM's pick lies in. Clears the records that it reads."""
    total, top, picked = 0, 0, 0
    for part in range(len(seen)):
        total += seen[part, j, t]
    passed = 0
    for part in range(len(seen)):
        record = seen[part, j, t]
        seen[part, j, t] = 0
        passed += record
        if mode == COUNT:
            picked += passed <= luck * total
        elif record > top:
            top, picked = record, part
    return picked


@kernel
def tally_direct(
    blocks: Blocks,
    source: Source,
    sizes: Ints,
    batch: Batch,
    stream: np.uint64,
    first_trial: int,
    n_trials: int,
    mode: int,
    seen: Ints,
    tally: Ints,
    width: Width,
) -> None:
    """Run plain trials on a class whose parts are in order of falling risk.

    ANY: tally[p, r] counts trials in which parts 0 to p survive exactly r of the sizes.
    Otherwise: tally[p, j] counts trials in which ERM picks from part p at size j. The last part holds the
    good hypotheses, and its counts are incomplete.
    """
    n_parts = len(blocks.starts) - 1
    for start in range(0, n_trials, len(batch.keys)):
        count = min(len(batch.keys), n_trials - start)
        for t in range(count):
            batch.keys[t] = word_at(stream, first_trial + start + t)
            batch.drawn[t] = 0
            batch.reach[t] = 0
        for part in range(n_parts):
            is_good = mode != ANY and part == n_parts - 1
            sweep(blocks, part, source, sizes, batch, count, mode, is_good, seen[part], width)
            if mode == ANY:
                for t in range(count):
                    tally[part, batch.reach[t]] += 1
        if mode != ANY:
            for t in range(count):
                luck = unit(side_key(batch.keys[t], TIE_BREAKS))
                for j in range(batch.reach[t]):
                    tally[_pick_part(seen, j, t, mode, luck), j] += 1
