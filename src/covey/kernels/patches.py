"""Rows against Gaussian patches: how far out each lies, and how far into the gap to a neighbour.

A blank is NaN. It takes the value that brings the row nearest, which leaves the Mahalanobis
distance of the other columns.
"""

import math
from typing import Any, NamedTuple

from numba import float32, uintp

from covey.kernels.instructions import LANES
from covey.kernels.reductions import total
from covey.kernels.slabs import least
from covey.kernels.vectors import keep_loops, load, minimum, multiply_add, store, vector_like
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, kernel, phase

# Two sums are in flight at once. More would mostly be padding, for a table of the usual width.
STRIDE = 2 * LANES

# The columns of `Sheets.marks`.
EDGE, LIMIT, GAP_EDGE, GAP_LIMIT, HANDICAP = range(5)

# The rows of what `measure_rows` writes.
PATCH, DISTANCE, GAP, ODDITY, FITS = range(5)


class Sheets(NamedTuple):
    """Cluster `j` has the patches from `starts[j]` up to `starts[j + 1]`. Floats are float32.

    `(row - means[p]) @ maps[p]` has a lane for each whitened axis, where `is_axis` is 1, and then
    minus the row's advance toward each neighbour. Zeros pad it to whole strides.
    """

    starts: Integers
    means: Floats
    maps: Floats
    is_axis: Floats
    marks: Floats


@kernel
def measure_rows(
    scores: Floats, labels: Integers, sheets: Sheets, work: Floats, found: Floats
) -> None:
    """Measure each row in the nearest patch of its cluster and, if it is odd there, in all others.

    `scores` is stored by column. `work` has one more row than a map. Oddity is 1 at a patch's edge.
    """
    keep_loops()
    starts, marks = sheets.starts, sheets.marks
    for i in range(len(labels)):
        own = starts[labels[i]]
        distance, gap = _measure(scores, i, sheets, own, work)
        oddity, fits = _judge(marks, own, distance, gap)
        for p in range(own + 1, starts[labels[i] + 1]):
            other_distance, other_gap = _measure(scores, i, sheets, p, work)
            other_oddity, other_fits = _judge(marks, p, other_distance, other_gap)
            oddity, fits = min(oddity, other_oddity), fits or other_fits
            if other_distance < distance:
                own, distance, gap = p, other_distance, other_gap
        if oddity > 1 or not fits:
            for p in range(len(marks)):
                other_distance, other_gap = _measure(scores, i, sheets, p, work)
                other_oddity, other_fits = _judge(marks, p, other_distance, other_gap)
                oddity, fits = min(oddity, max(other_oddity, float32(1))), fits or other_fits
        found[PATCH, i], found[DISTANCE, i], found[GAP, i] = own, distance, gap
        found[ODDITY, i], found[FITS, i] = oddity, fits


@inline
def _judge(marks: Floats, p: int, distance: Any, gap: Any) -> tuple[Any, bool]:
    oddity = max(distance / marks[p, EDGE], gap / marks[p, GAP_EDGE]) + marks[p, HANDICAP]
    return oddity, distance <= marks[p, LIMIT] and gap <= marks[p, GAP_LIMIT]


@inline
def _measure(scores: Floats, i: int, sheets: Sheets, p: int, work: Floats) -> tuple[Any, Any]:
    """The Mahalanobis distance, and the farthest advance toward a neighbour."""
    means, maps, is_axis = sheets.means, sheets.maps, sheets.is_axis
    squares = lowest = vector_like(maps, 0)
    for at in range(0, len(is_axis), STRIDE):
        first = second = vector_like(maps, 0)
        for c in range(uintp(len(scores))):
            offset = vector_like(maps, scores[c, uintp(i)] - means[uintp(p), c])
            first = multiply_add(offset, load(maps, (p, c, at)), first)
            second = multiply_add(offset, load(maps, (p, c, at + LANES)), second)
        squares, lowest = _fold(first, load(is_axis, at), squares, lowest)
        squares, lowest = _fold(second, load(is_axis, at + LANES), squares, lowest)
    square = total(squares)
    if math.isnan(square):
        return _measure_with_blanks(scores, i, sheets, p, work)
    return math.sqrt(square), -least(lowest)


@inline
def _fold(mapped: Any, is_axis: Any, squares: Any, lowest: Any) -> tuple[Any, Any]:
    axes = mapped * is_axis
    return multiply_add(axes, axes, squares), minimum(lowest, mapped - axes)


@phase
def _measure_with_blanks(
    scores: Floats, i: int, sheets: Sheets, p: int, work: Floats
) -> tuple[Any, Any]:
    """Take each blank's direction out of the mapped row, by Gram and Schmidt's process."""
    keep_loops()
    d, maps, is_axis = len(scores), sheets.maps, sheets.is_axis
    blanks = 0
    for at in range(0, len(is_axis), LANES):
        mapped, blanks = vector_like(maps, 0), 0
        for c in range(d):
            offset = scores[c, i] - sheets.means[p, c]
            if not math.isnan(offset):
                mapped = multiply_add(vector_like(maps, offset), load(maps, (p, c, at)), mapped)
            else:
                store(work, (blanks, at), load(maps, (p, c, at)))
                blanks += 1
        store(work, (blanks, at), mapped)
    for taken in range(blanks):
        length = _product(work, taken, taken, is_axis)
        for later in range(taken + 1, blanks + 1 if length > 0 else 0):
            share = vector_like(maps, -_product(work, taken, later, is_axis) / length)
            for at in range(0, len(is_axis), LANES):
                rest = multiply_add(share, load(work, (taken, at)), load(work, (later, at)))
                store(work, (later, at), rest)
    squares = lowest = vector_like(maps, 0)
    for at in range(0, len(is_axis), LANES):
        squares, lowest = _fold(load(work, (blanks, at)), load(is_axis, at), squares, lowest)
    return math.sqrt(total(squares)), -least(lowest)


@inline
def _product(work: Floats, a: int, b: int, is_axis: Floats) -> Any:
    sums = vector_like(work, 0)
    for at in range(0, len(is_axis), LANES):
        sums = multiply_add(load(work, (a, at)) * load(is_axis, at), load(work, (b, at)), sums)
    return total(sums)
