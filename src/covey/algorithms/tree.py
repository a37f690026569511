"""Builds the k-d tree that every neighbour search uses (Bentley, 1975; see `kernels.tree`).

Where the data gives boxes nothing to prune, a search of the tree is the tiled brute force, at a few
percent more. So no choice between the two has to be made in advance.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.sketching import frame_for, packed_frame, sketched
from covey.kernels.instructions import LANES
from covey.kernels.search import Search, group_nodes
from covey.kernels.sketch import TINY, Frame
from covey.kernels.tiles import EUCLIDEAN, tiles_of
from covey.kernels.tree import LEAF, Tree, bound_tiles, key_splits, round_rows, sort_rows
from covey.kernels.vectors import aligned_empty
from covey.runtime.gate import SMALLEST_SCALE, Floats, Integers, frozen
from covey.runtime.memory import check_memory
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads, split

# Subtrees of this many rows are finished one to a thread, within the cache.
_SUBTREE_ROWS = LEAF << 10

# From this many columns, the screen gains more from packing than it loses in precision.
_PACKED_COLUMNS = range(12, 1 << 16)

# Packing is used if it blurs the distances between rows of one leaf by less than this share.
_MOST_BLUR = 0.02

# Rounding moves two close rows apart by at most this share of the length of either.
_ROUNDING = 2.0**-23 * 1.25

# About this many rows show what is typical of them all.
_POLLED_ROWS = 64

# A piece of a search is at most this many multiply-adds if nothing is pruned, which keeps Ctrl-C
# prompt, and has enough leaves to be worth a thread.
_MOST_WORK = 1 << 33
_FEWEST_LEAVES, _AMPLE_PIECES = 64, 32

# Finding one neighbour takes as long as this many of those, which are done in vectors.
_NEIGHBOUR_WORK = 1 << 10

# The tree holds the rows in several layouts, and a search lists some neighbours for each.
_ROW_BYTES, _VALUE_BYTES = 150, 24

_NO_WEIGHTS = frozen(np.empty(0))


class SortedRows(NamedTuple):
    """A tree, the original number of each of its rows, and the frame that they were rounded in."""

    tree: Tree
    order: Integers
    frame: Frame

    @property
    def leaves(self) -> int:
        return len(self.tree.exact) // LEAF

    def arranged(self, values: Any, fill: float) -> Any:
        """A value for each row, put in tree order and padded with `fill`."""
        arranged = np.full(len(self.tree.exact), fill, values.dtype)
        values.take(self.order, out=arranged[: len(self.order)], mode="clip")
        return arranged

    def restored(self, values: Any) -> Any:
        """Values in tree order, put back in the rows' own order."""
        restored = np.empty_like(values[: len(self.order)])
        restored[self.order] = values[: len(self.order)]
        return restored


def build_tree(points: Floats, norm: int, searched: SortedRows | None = None) -> SortedRows:
    """Sort float64 points into a tree. Queries are given the tree that is to be `searched`."""
    points = frozen(points)
    n, d = points.shape
    check_memory(
        n * (_ROW_BYTES + _VALUE_BYTES * d),
        f"Finding neighbours among {n:,} rows of {d:,} columns",
        "Use a sample of the rows, or fewer columns, such as principal components.",
    )
    frame = _tree_frame(points) if searched is None else searched.frame
    rounded = np.empty((n, d), np.float32)
    map_threads(
        lambda span: round_rows(points[span], frame.origin, frame.scale, rounded[span]),
        split(n, _SUBTREE_ROWS),
    )
    order = _tree_order(rounded)

    rows = -(-n // LEAF) * LEAF
    exact, sketch = np.empty((rows, d)), np.empty((rows, d), np.float32)
    tiles, slack = aligned_empty((rows // LANES, d, LANES), np.float32), np.empty(rows, np.float32)

    def fill(span: slice) -> None:
        laid = tiles[span.start // LANES : span.stop // LANES]
        sort_rows(points, rounded, order[span], exact[span], sketch[span], laid)
        sizes = (
            np.sqrt(np.square(laid).sum(axis=1)) if norm == EUCLIDEAN else np.abs(laid).sum(axis=1)
        )
        slack[span] = sizes.ravel() * _ROUNDING + np.sqrt(TINY)

    map_threads(fill, split(rows, _SUBTREE_ROWS, LEAF))
    screen: tuple[Any, Any, Any] = (sketch, tiles, slack[:0])
    if len(searched.tree.lengths) if searched else norm == EUCLIDEAN and _packs_well(sketch[:n]):
        packed, _ = sketched(frozen(sketch), _NO_WEIGHTS, packed_frame(d))
        screen = (packed.sketch, tiles_of(np.asarray(packed.sketch)), packed.lengths)
    factor = frame.scale * (1 + (d + 8) * _ROUNDING)
    tree = Tree(exact, tiles, *screen, slack, *_boxes(tiles), n, norm, factor)
    return SortedRows(tree, order, frame)


def _tree_frame(points: Floats) -> Frame:
    """A frame in which typical rows do not underflow, even if that clips a few huge ones."""
    frame = frame_for(points)
    sizes = np.abs(points[:: len(points) // _POLLED_ROWS + 1] - frame.origin).max(axis=1)
    typical = float(np.sort(sizes)[len(sizes) * 3 // 4])
    if SMALLEST_SCALE < typical < 1 / frame.scale:
        return frame._replace(scale=math.ldexp(1.0, -math.frexp(typical)[1]))
    return frame


def _packs_well(rounded: Floats) -> bool:
    """Whether rows, in tree order, are far enough from their neighbours to be screened packed."""
    n, d = rounded.shape
    if d not in _PACKED_COLUMNS:
        return False
    step = n // _POLLED_ROWS + 1
    rows, following = rounded[:-1:step], rounded[1::step]
    blur = 2 * packed_frame(d).error * np.square(rows).sum(axis=1)
    apart = np.square(rows - following).sum(axis=1)
    return bool(np.count_nonzero((blur > _MOST_BLUR * apart) & (apart > 0)) * 4 <= len(rows))


def _tree_order(rounded: Floats) -> Integers:
    keys = np.arange(len(rounded), dtype=np.int64)

    def halve(keys: Integers, node_rows: int) -> None:
        key_splits(rounded, keys, node_rows)
        whole = len(keys) - len(keys) % node_rows
        keys[:whole].reshape(-1, node_rows).partition(node_rows // 2)
        if len(keys) - whole > node_rows // 2:
            keys[whole:].partition(node_rows // 2)

    def finish(keys: Integers, node_rows: int) -> None:
        while node_rows > LEAF:
            halve(keys, node_rows)
            node_rows //= 2

    node_rows = LEAF << ((len(keys) - 1) // LEAF).bit_length()
    while True:
        nodes = [keys[start : start + node_rows] for start in range(0, len(keys), node_rows)]
        if node_rows <= _SUBTREE_ROWS:
            map_threads(finish, nodes, node_rows)
            return keys & 0xFFFFFFFF
        map_threads(halve, nodes, node_rows)
        node_rows //= 2


def _boxes(tiles: Floats) -> tuple[Floats, Floats, Integers]:
    levels, count = [0], len(tiles) // (LEAF // LANES)
    while len(levels) == 1 or count > 1:
        count = -(-count // LANES)
        levels.append(levels[-1] + count)
    # Unused lanes hold empty boxes, which are infinitely far from everything.
    lows, highs = (aligned_empty((levels[-1], *tiles.shape[1:]), np.float32) for _ in range(2))
    lows.fill(np.inf)
    highs.fill(-np.inf)
    below = tiles, tiles, LEAF // LANES
    for level in map(slice, levels, levels[1:]):
        bound_tiles(*below, lows[level], highs[level])
        below = lows[level], highs[level], 1
    return lows, highs, np.array(levels)


def search_leaves(
    task: str,
    step: Callable[..., object],
    queries: SortedRows,
    targets: SortedRows,
    *args: Any,
    wanted: float = 1,
) -> None:
    """Call the kernel `step(queries, targets, search, first, stop, *args)` on all leaves.

    It looks for `wanted` neighbours of each row.
    """
    row_work = targets.tree.exact.size + _NEIGHBOUR_WORK * int(min(wanted, targets.tree.size))
    by_work = max(1, _MOST_WORK // (LEAF * row_work))
    wide = targets.tree.exact.shape[1] * targets.leaves > _FEWEST_LEAVES * _AMPLE_PIECES
    fewest = 1 if wide else _FEWEST_LEAVES
    pieces = split(queries.leaves, min(by_work, max(fewest, queries.leaves // _AMPLE_PIECES)))

    def search(piece: slice) -> None:
        # Only the calling thread has a listener, so it alone reports.
        announce(task, piece.start, queries.leaves)
        step(queries.tree, targets.tree, new_search(targets), piece.start, piece.stop, *args)

    map_threads(search, pieces)


def new_search(targets: SortedRows) -> Search:
    """Work space for one thread's search of a tree."""
    return Search(
        limits=np.empty(LEAF, np.float32),
        picks=np.empty(LEAF + LANES, np.uint32),
        masks=np.empty((LEAF // LANES, LEAF), np.uint8 if LANES == 8 else np.uint16),
        lists=np.empty((2, targets.leaves + LANES), np.uint32),
    )


def groups_of_nodes(rows: SortedRows, groups: Integers) -> Integers:
    """For each node, the one group that its rows are in, if they are."""
    node_groups = np.empty(len(rows.tree.lows) * LANES, np.int32)
    group_nodes(rows.tree, groups, node_groups)
    return node_groups
