"""Weighted counts, sums and sums of products of rows, each component's about its own anchor."""

from typing import NamedTuple

from numba import uintp

from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.slabs import SLAB, load_panel
from covey.kernels.vectors import (
    column,
    keep_loops,
    load,
    multiply_add,
    panel_like,
    store,
    vector_like,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, kernel, phase

# A trillion shares this small add up to less than the rounding of one row's, so they are skipped.
_NEGLIGIBLE_SHARE = 1e-30


class Moments(NamedTuple):
    """For each component: its shares, and its shares of offsets, their squares and their products.

    Columns are padded to whole panels. `products` is right on and below the diagonal, or is empty.
    """

    counts: Floats
    sums: Floats
    squares: Floats
    products: Floats


class Workspace(NamedTuple):
    """Room for a chunk of rows, and for those that a component has a share of.

    `offsets[c // DOUBLE_LANES, i]` is a vector of the offset of row `picks[i]`. `weighted` has the
    same times `shares[i]`, `HEIGHT` columns at a time. `panel` holds one panel.
    """

    rows: Floats
    picks: Integers
    shares: Floats
    offsets: Floats
    weighted: Floats
    panel: Floats


@kernel
def add_moments(
    rows: Floats, shares: Floats, anchors: Floats, space: Workspace, moments: Moments
) -> None:
    """Add each row `i` to each component `j`, with the weight `shares[j, i]`."""
    keep_loops()
    n, d = rows.shape
    for first in range(0, n, len(space.rows)):
        size = min(len(space.rows), n - first)
        for i in range(size):
            for c in range(d):
                space.rows[i, c] = rows[uintp(first + i), c]
        for j in range(len(anchors)):
            count, mass = uintp(0), 0.0
            for i in range(size):
                share = shares[j, uintp(first + i)]
                space.picks[count], space.shares[count] = i, share
                count += uintp(share > _NEGLIGIBLE_SHARE)
                mass += share
            moments.counts[j] += mass
            if count and moments.products.size:
                _add_offsets(space, count, range(0, d, DOUBLE_LANES), anchors, moments, j)
                _add_products(space, count, d, moments.products, j)
            elif count:
                wide = d - d % SLAB
                _add_wide_offsets(space, count, wide, anchors, moments, j)
                _add_offsets(space, count, range(wide, d, DOUBLE_LANES), anchors, moments, j)


@inline
def _add(array: Floats, index: tuple[int, ...], vector: Floats) -> None:
    store(array, index, load(array, index) + vector)


@phase
def _add_offsets(
    space: Workspace, count: int, starts: range, anchors: Floats, moments: Moments, j: int
) -> None:
    """Add the sums and squares of the vectors of columns at `starts`, and keep the offsets."""
    keep_loops()
    rows, picks, shares, offsets, weighted, _ = space
    for c in starts:
        anchor, sums, squares = load(anchors, (j, c)), vector_like(rows, 0), vector_like(rows, 0)
        for i in range(count):
            offset = load(rows, (picks[i], c)) - anchor
            part = offset * shares[i]
            store(offsets, (c // DOUBLE_LANES, i, 0), offset)
            store(weighted, (c // HEIGHT, i, c % HEIGHT), part)
            sums, squares = sums + part, squares + part * offset
        _add(moments.sums, (j, c), sums)
        _add(moments.squares, (j, c), squares)


@phase
def _add_wide_offsets(
    space: Workspace, count: int, d: int, anchors: Floats, moments: Moments, j: int
) -> None:
    """Add the sums and squares of `d` columns, a panel at a time, where no products follow."""
    keep_loops()
    for c in range(0, d, SLAB):
        sums, squares = load_panel(moments.sums, (j, c)), load_panel(moments.squares, (j, c))
        for i in range(count):
            offset = load_panel(space.rows, (space.picks[i], c)) - load_panel(anchors, (j, c))
            part = offset * space.shares[i]
            sums, squares = sums + part, multiply_add(part, offset, squares)
        store(moments.sums, (j, c), sums)
        store(moments.squares, (j, c), squares)


@phase
def _add_products(space: Workspace, count: int, d: int, products: Floats, j: int) -> None:
    keep_loops()
    offsets, weighted = space.offsets, space.weighted
    for r in range(0, d, HEIGHT):
        for c in range(0, min(r + HEIGHT, d), DOUBLE_LANES):
            panel = panel_like(products, 0)
            for i in range(count):
                across = load(offsets, (c // DOUBLE_LANES, i, 0))
                panel = multiply_add(column(weighted, (r // HEIGHT, i, 0)), across, panel)
            store(space.panel, 0, panel)
            for row in range(HEIGHT):
                _add(products, (j, r + row, c), load(space.panel, row * DOUBLE_LANES))
