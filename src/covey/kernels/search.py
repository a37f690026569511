"""Finds the rows that may be near a leaf's rows: first the leaves, then the pairs within them.

A kernel sets a limit for each row of its leaf, lists leaves with `near_leaves`, and calls `screen`
on each. Screening never misses a pair, and `distance` settles the few that it lets through.
"""

import math
from typing import Any, NamedTuple

from numba import float32, types, uintp
from numba.core import cgutils
from numba.extending import intrinsic, overload

from covey.kernels.instructions import HEIGHT, LANES, Vectors, address, shuffle
from covey.kernels.masks import append_lanes, bits_of, store_masks
from covey.kernels.reductions import lane_of
from covey.kernels.rows import exact_distance
from covey.kernels.sketch import FAR
from covey.kernels.tiles import EUCLIDEAN, MANHATTAN, products, reduced_distances
from covey.kernels.tree import LEAF, Tree
from covey.kernels.vectors import (
    column,
    keep_loops,
    load,
    loader,
    maximum,
    multiply_add,
    store,
    vector_like,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import INNER_OPTIONS, inline, kernel, phase

# The limit of a row that wants no more neighbours.
DONE = -FAR

# Rows may be given groups. These mark a node with rows in several, and a row or node in none.
MIXED, NO_GROUP = -1, -2

# Below this many columns, squares are added in order, as in scikit-learn's trees, so that a
# distance of exactly `eps` rounds to the same side.
_ORDERED_COLUMNS = 16

# Leaves are visited in rounds, nearest first, so that the limits shrink early: a leaf's own
# subtree, then those within this share of the widest limit, then the rest.
ROUNDS, _CLOSE = 3, 0.05

_load_limits = loader(width=LEAF)


class Search(NamedTuple):
    """One thread's work space. `limits` are in the screen's units, one for each row of the leaf."""

    limits: Floats
    picks: Integers
    masks: Integers
    lists: Integers


@inline
def distance(norm: int, points: Floats, i: int, others: Floats, j: int) -> float:
    """The reduced distance between two rows, in float64."""
    if norm == EUCLIDEAN and points.shape[1] >= _ORDERED_COLUMNS:
        return exact_distance(points, i, others, others, j)
    total = 0.0
    for c in range(points.shape[1]):
        gap = abs(points[uintp(i), c] - others[uintp(j), c])
        if norm == EUCLIDEAN:
            total += gap * gap
        else:
            total = total + gap if norm == MANHATTAN else gap if gap > total else total
    return total


@inline
def limit_for(tree: Tree, i: int, reach: float) -> float:
    """The screen's limit that lets through all within the reduced distance `reach` of `i`."""
    squared = tree.norm == EUCLIDEAN
    limit = (math.sqrt(reach) if squared else reach) * tree.factor + tree.slack[uintp(i)]
    limit = limit * limit if squared else limit
    return float32(limit) if limit < FAR else FAR


@inline
def widest_limit(search: Search) -> float:
    widest = DONE
    for r in range(LEAF):
        widest = search.limits[r] if search.limits[r] > widest else widest
    return widest


@inline
def round_limit(search: Search, turn: int) -> float:
    """How far the second or third of the `ROUNDS` reaches. It is negative if every row is done."""
    return float32(widest_limit(search) * (_CLOSE if turn < ROUNDS - 1 else 1))


@inline
def _widened(norm: int, total: Any, lows: Any, highs: Any, low: float, high: float) -> Any:
    """Add to `total` the gaps, in one column, from the ranges in vectors to one other range."""
    gap = maximum(maximum(lows - high, -(highs - low)), 0)
    if norm == EUCLIDEAN:
        return multiply_add(gap, gap, total)
    return total + gap if norm == MANHATTAN else maximum(total, gap)


@inline
def _box_gaps(tree: Tree, t: int, boxes: Tree, leaf: int) -> Any:
    """The reduced distances from the boxes of tile `t` to the box of a leaf."""
    tile, lane = uintp(leaf) // uintp(LANES), uintp(leaf) % uintp(LANES)
    total = vector_like(tree.lows, 0)
    for c in range(tree.lows.shape[1]):
        lows, highs = load(tree.lows, (t, c, 0)), load(tree.highs, (t, c, 0))
        total = _widened(
            tree.norm, total, lows, highs, boxes.lows[tile, c, lane], boxes.highs[tile, c, lane]
        )
    return total


@inline
def _row_gaps(queries: Tree, leaf: int, tree: Tree, other: int) -> Any:
    """The reduced distances from all the rows of a leaf, in one long vector, to another's box."""
    tile, lane = uintp(other) // uintp(LANES), uintp(other) % uintp(LANES)
    total = _load_leaf(queries.tiles, (leaf * (LEAF // LANES), 0, 0)) * 0
    for c in range(tree.lows.shape[1]):
        values = _load_leaf(queries.tiles, (leaf * (LEAF // LANES), c, 0))
        total = _widened(
            tree.norm, total, values, values, tree.lows[tile, c, lane], tree.highs[tile, c, lane]
        )
    return total


@intrinsic
def _load_leaf(_: Any, array: Any, index: Any) -> Any:
    """One vector of `LEAF` lanes, from `array[index]` and the same place in the next tiles."""
    kind, part = Vectors(array.dtype, 1, LEAF), Vectors(array.dtype).register

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(address(context, builder, signature.args, args), part.as_pointer())
        step = cgutils.unpack_tuple(
            builder, context.make_array(array)(context, builder, args[0]).shape
        )[1]
        parts = [
            builder.load(builder.gep(start, [builder.mul(step, step.type(t))]), align=1)
            for t in range(LEAF // LANES)
        ]
        while len(parts) > 1:
            parts = [
                shuffle(builder, a, b, range(2 * a.type.count))
                for a, b in zip(parts[::2], parts[1::2], strict=True)
            ]
        return cgutils.pack_array(builder, parts)

    return kind(array, index), emit


@phase
def near_leaves(
    queries: Tree,
    leaf: int,
    tree: Tree,
    lists: Integers,
    beyond: float,
    limit: float,
    node_groups: Integers,
    group: int,
) -> int:
    """List in `lists[0]` the leaves whose gap from a query leaf is over `beyond`, up to `limit`.

    The list is in order. If there are `node_groups`, nodes in `group` or in none are passed over.
    """
    keep_loops()
    top = len(tree.levels) - 2
    lists[uintp((top + 1) & 1), 0], count = 0, 1
    for level in range(top, -1, -1):
        found = 0
        for p in range(count):
            node = lists[uintp((level + 1) & 1), p]
            t = tree.levels[level] + node
            gaps = _box_gaps(tree, t, queries, leaf)
            near = (gaps <= limit) & (vector_like(tree.lows, DONE if level else beyond) < gaps)
            if len(node_groups):
                theirs = load(node_groups, t * LANES)
                near = near & (theirs != group) & (theirs != NO_GROUP)
            found += append_lanes(lists, (level & 1, found), near, node * LANES)
        count = found
    return count


def _screened(queries: Tree, picked: Any, tree: Tree, t: int, start: int) -> Any:
    """A panel of what the screen makes of the distances, whether or not the sketch is packed."""


@overload(_screened, jit_options=INNER_OPTIONS, strict=False)
def _choose_screen(queries: Any, picked: Any, tree: Any, t: Any, start: Any) -> Any:
    def plain(queries: Tree, picked: Any, tree: Tree, t: int, start: int) -> Any:
        return reduced_distances(tree.norm, queries.sketch[start:], picked, tree.sketch_tiles, t)

    def packed(queries: Tree, picked: Any, tree: Tree, t: int, start: int) -> Any:
        found = products(queries.sketch[start:], picked, tree.sketch_tiles, t)
        found = multiply_add(found, vector_like(tree.lengths, -2), load(tree.lengths, t * LANES))
        return found + column(queries.lengths[start:], picked)

    return packed if tree[Tree._fields.index("sketch")].dtype == types.int32 else plain


@inline
def screen(queries: Tree, leaf: int, tree: Tree, other: int, search: Search) -> int:
    """Pick the rows of a query leaf that reach another leaf's box, and count them.

    `search.picks` gets their places in the leaf. `candidates` then tells whom each may be near.
    """
    limits, picks, masks, _ = search
    count = append_lanes(
        picks, 0, _row_gaps(queries, leaf, tree, other) <= _load_limits(limits, 0), 0
    )
    store(picks, count, vector_like(picks, 0))
    for p in range(0, count, HEIGHT):
        for t in range(LEAF // LANES):
            found = _screened(
                queries, (picks, p), tree, other * (LEAF // LANES) + t, uintp(leaf * LEAF)
            )
            store_masks(masks, (t, p), found <= column(limits, (picks, p)))
    return count


@inline
def candidates(tree: Tree, other: int, search: Search, p: int) -> int:
    """A bit for each real row of the screened leaf that may be within the limit of pick `p`."""
    bits = 0
    for t in range(LEAF // LANES):
        bits |= search.masks[t, p] << t * LANES
    real = tree.size - other * LEAF
    return bits if real >= LEAF else bits & ((1 << real) - 1)


@kernel
def find_homes(queries: Tree, tree: Tree, homes: Integers) -> None:
    """Find a nearby leaf for each query leaf, by always taking the nearest branch."""
    keep_loops()
    for leaf in range(len(homes)):
        node = 0
        for level in range(len(tree.levels) - 2, -1, -1):
            gaps = _box_gaps(tree, tree.levels[level] + node, queries, leaf)
            nearest = 0
            for lane in range(1, LANES):
                nearest = lane if lane_of(gaps, lane) < lane_of(gaps, nearest) else nearest
            node = node * LANES + nearest
        homes[leaf] = node


@kernel
def group_nodes(tree: Tree, groups: Integers, node_groups: Integers) -> None:
    """Give each node the group of its rows, or `MIXED`. Rows in `NO_GROUP` have no say."""
    keep_loops()
    count = len(groups)
    for level in range(len(tree.levels) - 1):
        below, span = (node_groups, LANES) if level else (groups, LEAF)
        source = tree.levels[level - 1] * LANES if level else 0
        for node in range((tree.levels[level + 1] - tree.levels[level]) * LANES):
            shared = NO_GROUP
            for at in range(node * span, node * span + span if node * span < count else 0):
                group = below[uintp(source + at)]
                if group != shared and group != NO_GROUP:
                    shared = group if shared == NO_GROUP else MIXED
            node_groups[uintp(tree.levels[level] * LANES + node)] = shared
        count = (tree.levels[level + 1] - tree.levels[level]) * LANES


@inline
def outsiders(groups: Integers, other: int, group: int) -> int:
    """A bit for each row of a leaf that is in some group other than `group`."""
    bits = 0
    for r in range(0, LEAF, LANES):
        theirs = load(groups, other * LEAF + r)
        bits |= bits_of((theirs != group) & (theirs != NO_GROUP)) << r
    return bits
