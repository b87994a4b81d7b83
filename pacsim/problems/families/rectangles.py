"""Boxes on a grid.

In the plane, a survivor holds the tightest box around the positive examples. It lies within the *fence* that the
negatives beside that box set, and avoids the few negatives in the fence's corners.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from pacsim.arrays import Floats, Ints, Words
from pacsim.formulas.curves import log_powers
from pacsim.formulas.runs import log_right
from pacsim.kernels.compiler import helper, kernel
from pacsim.kernels.counts import next_unit
from pacsim.kernels.draws import TIE_BREAKS, side_key, unit, word_at
from pacsim.messages import TooLargeError
from pacsim.problems.bitsets import pack
from pacsim.problems.classifiers import HI, LO, PROBLEMS, classifiers, require, size, span, spans, with_empty_set
from pacsim.problems.definition import Definition
from pacsim.problems.families.intervals import Intervals
from pacsim.problems.families.tails.random_box import random_box_tail
from pacsim.problems.families.tails.random_box_kernel import Grid
from pacsim.problems.families.tails.tightest_box import Target, missed_by_tightest, tightest_nanoseconds, tightest_tail
from pacsim.problems.family import RANDOM, TIGHTEST, EventUnion, Family, Picks, Question
from pacsim.problems.tabulated import TabulatedClass
from pacsim.spec.named import integer

MOST_COUNTED = 1500  # the side of a plane whose risks are counted; the work grows with its cube

_MOST_PICKED = 10**7  # the side of a plane whose areas a float holds exactly
_SURELY_POSITIVE = 60  # expected positives, by when one has been drawn


@dataclass(frozen=True, eq=False)
class Rectangles(Family):
    n: int
    lo: int
    hi: int
    d: int

    grows_with = "n"
    is_vc_dimension_exact = True

    @property
    def size(self) -> int:
        return (self.n * (self.n + 1) // 2) ** self.d + 1

    @property
    def n_points(self) -> int:
        return self.n**self.d

    @property
    def vc_dimension(self) -> int:
        return 2 * self.d

    n_edges = vc_dimension

    @property
    def target_name(self) -> str:
        return " × ".join([f"[{self.lo}, {self.hi}]"] * self.d)

    @property
    def width(self) -> int:
        return self.hi - self.lo + 1

    @property
    def n_positives(self) -> int:
        return self.width**self.d

    def coordinates(self) -> Floats:
        return np.indices((self.n,) * self.d, float).reshape(self.d, -1).T

    def build(self) -> TabulatedClass:
        n = self.n
        (first, last) = np.triu_indices(self.n)
        boxes = pack(np.ones((1, self.n_points), bool))
        places = np.indices((n,) * self.d).reshape(self.d, -1)
        for at in places:
            boxes = (boxes[:, None] & spans(pack(at < np.arange(n + 1)[:, None]))).reshape(-1, boxes.shape[1])

        def name_of(h: int) -> str:
            sides = np.unravel_index(max(h - 1, 0), (len(first),) * self.d)
            return " × ".join(f"[{first[i]}, {last[i]}]" for i in sides) if h else "empty"

        return classifiers(with_empty_set(boxes), np.logical_and.reduce(span(n, self.lo, self.hi)[places]), name_of)

    @cached_property
    def _counts(self) -> Ints:
        """How many hypotheses make each number of errors."""
        if self.d != 2 or self.n > MOST_COUNTED:
            if not self.has_table:
                raise TooLargeError(
                    f"the risks of large classes of boxes are counted only for d=2, up to n={MOST_COUNTED}."
                )
            return np.bincount(self.errors_by_table())
        n = self.n
        (first, last) = np.triu_indices(self.n)
        sides = np.zeros((self.width + 1, n + 3), np.int64)  # by overlap with the target's, and length
        np.add.at(sides, ((np.minimum(last, self.hi) - np.maximum(first, self.lo) + 1).clip(0), last - first + 1), 1)
        bends = np.diff(sides, 2, prepend=np.zeros((len(sides), 2), np.int64))
        overlaps, lengths = np.nonzero(bends)
        counts, work = np.zeros((2, n * (n + 3) + 3 * self.width**2), np.int64)
        for length in range(1, n + 1):
            _add_counts(sides[:, length].copy(), length, overlaps, lengths, bends[overlaps, lengths], n, work, counts)
        counts[self.width**2] += 1  # the empty set
        return counts[: n * n + 1]

    def count_above(self, eps: Fraction) -> int:
        return int(self._counts[self.most_good_errors(eps) + 1 :].sum())

    def risks_above(self, eps: Fraction) -> tuple[Floats, Floats]:
        errors = np.flatnonzero(self._counts)
        errors = errors[errors > self.most_good_errors(eps)][::-1]
        with np.errstate(divide="ignore"):
            return np.log1p(-errors / self.n_points), self._counts[errors].astype(float)

    def can_pick(self, question: Question) -> bool:
        return not question.noise.is_present and (question.pick == TIGHTEST or (self.d == 2 and self.n <= _MOST_PICKED))

    def nanoseconds(self, question: Question, sizes: Ints) -> float:
        if question.pick == TIGHTEST:
            return tightest_nanoseconds(self.d, sizes)
        few_positives = np.exp(log_powers(log_right(self.width**2, self.n_points), sizes) / 2)
        return 10.0 * min(int(sizes[-1]), 50 * self.n) + float((150 + 10 * few_positives * sizes**2.0).sum())

    def picks(self, question: Question, keys: Words, sizes: Ints) -> Picks:
        if question.pick == TIGHTEST:
            return Picks(missed_by_tightest(Target(float(self.width), self.d, float(self.n_points)), keys, sizes))
        errors = np.empty((len(keys), len(sizes)))
        state = np.empty(1, np.uint64)
        room = min(int(sizes[-1]), _SURELY_POSITIVE * self.n_points // self.width**2) + 2
        enough = float(self.most_good_errors(question.eps[-1])) if question.needs == "band" else np.inf
        work = np.empty((4, 4), np.int64), np.empty((2, room, 2), np.int64)
        _fill_errors(self.n, self.lo, self.hi, question.pick, enough, keys, sizes, state, *work, errors)
        return Picks(errors)

    def event_union(self, question: Question, e: int) -> EventUnion | None:
        least = self.most_good_errors(question.eps[e]) + 1
        if question.pick == TIGHTEST:
            return tightest_tail(self.width, self.d, self.n_points, least)
        if question.pick != RANDOM:
            return None
        before = float(self.lo)
        after = float(self.n - 1 - self.hi)
        width = float(self.width)
        return random_box_tail(Grid(width, width, (before, after, before, after), float(self.n_points), float(least)))


@kernel
def _add_counts(
    by_overlap: Ints, length: int, overlaps: Ints, lengths: Ints, bends: Ints, n: int, work: Ints, counts: Ints
) -> None:
    """Count the boxes whose first side has that length. Their errors are the two areas less twice the overlap.

    The second side's count is linear in its length but for a few bends, so only those are marked, and summed twice.
    """
    width = len(by_overlap) - 1
    stop = length * (n + 3) + width * width
    for overlap in range(width + 1):
        if by_overlap[overlap]:
            for i in range(len(bends)):
                work[np.uint64(width * width + length * lengths[i] - 2 * overlap * overlaps[i])] += (
                    by_overlap[overlap] * bends[i]
                )
    for _ in range(2):
        for start in range(length, stop, length):
            before = work[start - length : start]
            row = work[start : min(start + length, stop)]
            for i in range(len(row)):
                row[i] += before[i]
    for i in range(stop):
        counts[i] = counts[i] + work[i]
        work[i] = 0


@helper
def _errors(left: int, right: int, bottom: int, top: int, lo: int, hi: int) -> int:
    overlap = max(min(right, hi) - max(left, lo) + 1, 0) * max(min(top, hi) - max(bottom, lo) + 1, 0)
    return (right - left + 1) * (top - bottom + 1) + (hi - lo + 1) ** 2 - 2 * overlap


@helper
def _holds(box: Ints, x: int, y: int) -> bool:
    """A box is its least x and y, and then its greatest."""
    return (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])


@helper
def _shields(box: Ints, near: Ints, far: Ints) -> bool:
    """Whether any box that holds `box` and the far point holds the near one."""
    is_between = min(box[0], far[0]) <= near[0] <= max(box[2], far[0])
    return is_between and min(box[1], far[1]) <= near[1] <= max(box[3], far[1])


@helper
def _tighten(box: Ints, fence: Ints, negatives: Ints, count: int, corners: Ints) -> int:
    """Move the fence in, and list the negatives that still matter. `corners` may be `negatives` itself."""
    for i in range(count):
        for axis in range(2):
            at = negatives[i, axis]
            if box[1 - axis] <= negatives[i, 1 - axis] <= box[3 - axis]:
                if at < box[axis]:
                    fence[axis] = max(fence[axis], at + 1)
                else:
                    fence[2 + axis] = min(fence[2 + axis], at - 1)
    n_corners = 0
    for i in range(count):
        matters = _holds(fence, negatives[i, 0], negatives[i, 1])
        c = 0
        while matters and c < n_corners:
            matters = not _shields(box, corners[c], negatives[i])
            if matters and _shields(box, negatives[i], corners[c]):
                n_corners -= 1
                corners[c, 0], corners[c, 1] = corners[n_corners, 0], corners[n_corners, 1]
            else:
                c += 1
        if matters:
            corners[n_corners, 0] = negatives[i, 0]
            corners[n_corners, 1] = negatives[i, 1]
            n_corners = n_corners + 1
    return n_corners


@helper
def _most_errors(box: Ints, fence: Ints, corners: Ints, count: int, lo: int, hi: int) -> int:
    """Each side of the worst survivor is tight, or blocked, or stops just short of the target."""
    most = 0
    for i in range(-3, count):
        left = corners[i, 0] + 1 if i >= 0 else (box[0], fence[0], max(fence[0], hi + 1))[i + 3]
        for j in range(-3, count if left <= box[0] else -3):
            right = corners[j, 0] - 1 if j >= 0 else (box[2], fence[2], min(fence[2], lo - 1))[j + 3]
            if right < box[2]:
                continue
            low = fence[1]
            high = fence[3]
            for c in range(count):
                if left <= corners[c, 0] <= right:
                    y = corners[c, 1]
                    low, high = (max(low, y + 1), high) if y < box[1] else (low, min(high, y - 1))
            for bottom in box[1], low, min(max(low, hi + 1), box[1]):
                for top in box[3], high, max(min(high, lo - 1), box[3]):
                    most = max(most, _errors(left, right, bottom, top, lo, hi))
    return most


@helper
def _most_without_positive(n: int, lo: int, hi: int, enough: float, boxes: Ints, points: Ints, count: int) -> int:
    """The worst survivor is empty, or holds a cell below a negative, or has its top left cell at a wall or an edge."""
    most = (hi - lo + 1) ** 2
    box = boxes[2]
    fence = boxes[3]
    negatives = points[0]
    for i in range(3 * (count + 2)):
        corner = i // 3
        kind = i % 3
        if corner < count:
            x, y = (negatives[corner, 0] + 1, lo - 1) if kind else (negatives[corner, 0], negatives[corner, 1] - 1)
        else:
            x = 0 if corner == count else hi + 1
            y = lo - 1
        y = n - 1 if kind == 2 else y
        is_free = most <= enough and x < n and y >= 0
        if is_free:
            for c in range(count):
                is_free &= negatives[c, 0] != x or negatives[c, 1] != y
        if is_free:
            box[0] = x
            box[1] = y
            box[2] = x
            box[3] = y
            fence[0] = 0
            fence[1] = 0
            fence[2] = n - 1
            fence[3] = n - 1
            most = max(
                most, _most_errors(box, fence, points[1], _tighten(box, fence, negatives, count, points[1]), lo, hi)
            )
    return most


@helper
def _random_errors(
    n: int, lo: int, hi: int, has_positive: bool, state: Words, boxes: Ints, negatives: Ints, count: int
) -> int:
    """Draw boxes between the tightest and the fence, or without a positive any at all, until one holds no negative."""
    box = boxes[0]
    fence = boxes[1]
    drawn = boxes[2]
    while True:
        if not has_positive and next_unit(state) * ((n * (n + 1) / 2) ** 2 + 1) < 1:
            return (hi - lo + 1) ** 2
        for axis in range(2):
            if has_positive:
                drawn[axis] = box[axis] - int(next_unit(state) * (box[axis] - fence[axis] + 1))
                drawn[2 + axis] = box[2 + axis] + int(next_unit(state) * (fence[2 + axis] - box[2 + axis] + 1))
            else:
                a = int(next_unit(state) * (n + 1))
                b = int(next_unit(state) * n)
                drawn[axis], drawn[2 + axis] = (a, b) if b >= a else (b, a - 1)
        c = 0
        while c < count and not _holds(drawn, negatives[c, 0], negatives[c, 1]):
            c += 1
        if c == count:
            return _errors(drawn[0], drawn[2], drawn[1], drawn[3], lo, hi)


@kernel
def _fill_errors(
    n: int,
    lo: int,
    hi: int,
    pick: int,
    enough: float,
    keys: Words,
    sizes: Ints,
    state: Words,
    boxes: Ints,
    points: Ints,
    errors: Floats,
) -> None:
    """The search for the worst survivor may stop at one with more than `enough` errors."""
    box = boxes[0]
    fence = boxes[1]
    negatives = points[0]
    for t in range(len(keys)):
        box[0] = n
        box[1] = n
        box[2] = -1
        box[3] = -1
        fence[0] = 0
        fence[1] = 0
        fence[2] = n - 1
        fence[3] = n - 1
        at = 0
        count = 0
        most = -1
        is_settled = False
        for j in range(len(sizes)):
            while at < sizes[j] and not is_settled:
                x = int(unit(word_at(keys[t], 2 * at)) * n)
                y = int(unit(word_at(keys[t], 2 * at + 1)) * n)
                at += 1
                if _holds(box, x, y) | (not _holds(fence, x, y)):
                    continue
                if lo <= x <= hi and lo <= y <= hi:
                    box[0] = min(box[0], x)
                    box[1] = min(box[1], y)
                    box[2] = max(box[2], x)
                    box[3] = max(box[3], y)
                elif count < len(negatives):
                    negatives[count, 0] = x
                    negatives[count, 1] = y
                    count = count + 1
                if box[2] >= 0:
                    count = _tighten(box, fence, negatives, count, negatives)
                most = -1
                is_settled = fence[2] - fence[0] + fence[3] - fence[1] == box[2] - box[0] + box[3] - box[1]
            if pick == RANDOM:
                state[0] = side_key(keys[t], TIE_BREAKS)
                most = _random_errors(n, lo, hi, box[2] >= 0, state, boxes, negatives, count)
            elif most < 0 and box[2] >= 0:
                most = _most_errors(box, fence, negatives, count, lo, hi)
            elif most < 0:
                most = _most_without_positive(n, lo, hi, enough, boxes, points, count)
            errors[t, j] = most


@PROBLEMS.add("rectangles", n=size(12), lo=LO, hi=HI, d=integer(None, 1, 1000))
def _rectangles(n: int, lo: int, hi: int, d: int | None) -> Definition:
    """The empty set, then boxes on a grid with d=2 axes of n points, by the first axis first. Target: [lo, hi]^d."""
    require(lo <= hi < n, f"rectangles needs lo ≤ hi < n, but has lo={lo}, hi={hi} and n={n}")
    return (Intervals(n, lo, hi) if d == 1 else Rectangles(n, lo, hi, d or 2)).definition()
