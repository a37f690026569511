"""Ward, centroid and median linkage in linear memory, from the clusters' centroids.

Neighbours come from a k-d tree, one at a time. Where a tree prunes too little, Ward's method merges
in rounds instead: every pair that are each other's nearest at once (Bruynooghe, 1977), found by
tiled brute force on all threads.
"""

from typing import NamedTuple

import numpy as np

from covey.algorithms.sketching import frame_for, packed_frame, sketched
from covey.algorithms.tree import build_tree
from covey.kernels.agglomeration import WARD, Chain, MergeLog, Offers
from covey.kernels.centroids import Centroids, follow_chain, take_offers
from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.partners import Field, find_partners
from covey.kernels.slabs import SLAB, slabs_of
from covey.kernels.tiles import EUCLIDEAN, tiles_of, whole_panels
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads, split

# A call to a kernel reads at most about this many values, even if nothing is pruned.
_VALUES_PER_CALL = 1 << 30

# A tree is rebuilt when this share of its clusters is left, unless they are this few.
_REBUILD_SHARE, _TOO_FEW_TO_REBUILD = 0.4, 512

# A box costs more to test and prunes less with each column, so leaves grow by a slab for this many.
_COLUMNS_PER_SLAB, _MOST_LEAF_SLABS = 4, 8

# Up to this many columns, or this many values in all, a tree wins whatever the data.
_TREE_COLUMNS, _TREE_VALUES = 4, 1 << 13

# Otherwise this many searches are tried. Rounds win if they scan over this share of the slabs.
_TRIAL_SEARCHES, _MOST_SCANNED = 64, 0.2

# A round renews the partners of this many clusters and this share of them, the cheapest first. The
# rest would mostly lose theirs again.
_RENEWED, _RENEWED_SHARE = 64, 1 / 8

# Rounds end when one merges less than this share, as among duplicates, along a chain or at a hub.
_LEAST_MERGED_SHARE = 1 / 400

# A piece of a round is about this many multiply-adds, or a millisecond.
_PIECE_WORK = 1 << 25


class _Clusters(NamedTuple):
    """`members` names one row of each cluster."""

    centroids: Floats
    sizes: Floats
    members: Integers

    def take(self, picks: Integers) -> "_Clusters":
        return _Clusters(self.centroids.take(picks, axis=0), self.sizes[picks], self.members[picks])


def merge_centroids(points: Floats, method: int) -> MergeLog:
    """Merge float64 points. The log names a row of each cluster; its costs are squared heights."""
    n, d = points.shape
    # Centroids are rounded to their own magnitude, so they should lie near the origin.
    origin = np.clip(0, points.min(axis=0), points.max(axis=0))
    clusters = _Clusters(points - origin, np.ones(n), np.arange(n))
    log = MergeLog.with_room(n - 1)
    if method == WARD and d > _TREE_COLUMNS and n * d > _TREE_VALUES and not _prunes(clusters):
        clusters = _merge_in_rounds(clusters, log)
    while len(clusters.sizes) > 1:
        clusters = _merge_in_tree(clusters, method, log)
    return log


def _append(log: MergeLog, sources: Integers, targets: Integers, costs: Floats) -> None:
    span = slice(log.made[0], log.made[0] + len(costs))
    log.sources[span], log.targets[span], log.costs[span] = sources, targets, costs
    log.made[0] = span.stop


def _plant(clusters: _Clusters, method: int) -> tuple[Centroids, Integers]:
    """Sort the clusters into a tree. Also return a member of the cluster in each slot."""
    points, sizes, members = clusters.take(build_tree(clusters.centroids, EUCLIDEAN).order)
    n, d = points.shape
    leaf_slabs = min(1 << ((d - 1) // _COLUMNS_PER_SLAB).bit_length(), _MOST_LEAF_SLABS)
    starts = np.arange(0, n, leaf_slabs * SLAB)
    slabs = slabs_of(points, len(starts) * leaf_slabs)
    slot_sizes, reach = np.zeros((2, len(slabs) * SLAB))
    slot_sizes[:n], reach[:n] = sizes, 0.5 / sizes if method == WARD else 0.5

    depth = (len(starts) - 1).bit_length()
    lows, highs, node_reach = (
        _up_the_tree(fold, fold.reduceat(values, starts), depth, empty)
        for fold, values, empty in [
            (np.minimum, points, np.inf),
            (np.maximum, points, -np.inf),
            (np.maximum, reach[:n], 0),
        ]
    )
    work = np.empty(d), np.empty(depth + 1, np.int64), np.zeros(1, np.int64)
    tree = Centroids(method, slot_sizes, reach, slabs, lows, highs, node_reach, leaf_slabs, *work)
    return tree, members


def _up_the_tree(fold: np.ufunc, leaves: Floats, depth: int, empty: float) -> Floats:
    """A value for each node of a full binary tree, folded from those of its first leaves."""
    nodes = np.full((2 << depth, *leaves.shape[1:]), empty, np.float64)
    nodes[1 << depth :][: len(leaves)] = leaves
    for level in reversed(range(depth)):
        children = nodes[2 << level : 4 << level]
        fold(children[::2], children[1::2], out=nodes[1 << level : 2 << level])
    return nodes


def _prunes(clusters: _Clusters) -> bool:
    tree, _ = _plant(clusters, WARD)
    n = len(clusters.sizes)
    follow_chain(tree, Chain.over(n), MergeLog.with_room(n - 1), _TRIAL_SEARCHES)
    return tree.scanned[0] < _MOST_SCANNED * _TRIAL_SEARCHES * len(tree.slabs)


def _merge_in_tree(clusters: _Clusters, method: int, log: MergeLog) -> _Clusters:
    """Merge until the tree is due to be rebuilt, and return the clusters that are left."""
    tree, members = _plant(clusters, method)
    n, d = clusters.centroids.shape
    left = int(n * _REBUILD_SHARE)
    stage = MergeLog.with_room(n - (left if left > _TOO_FEW_TO_REBUILD else 1))
    advance, state = (
        (follow_chain, Chain.over(n)) if method == WARD else (take_offers, Offers.over(n))
    )
    while stage.made[0] < len(stage.costs):
        announce("Merging clusters", int(log.made[0] + stage.made[0]), len(log.costs))
        advance(tree, state, stage, 1 + _VALUES_PER_CALL // (n * d))
    _append(log, members[stage.sources], members[stage.targets], stage.costs)
    slots = np.flatnonzero(tree.sizes)
    return _Clusters(tree.slabs[slots // SLAB, :, slots % SLAB], tree.sizes[slots], members[slots])


def _merge_in_rounds(clusters: _Clusters, log: MergeLog) -> _Clusters:
    """Merge by Ward's method while rounds pay, and return the clusters that are left.

    A cluster keeps its partner until that one merges, and its old cost is then a lower bound.
    """
    n = len(clusters.sizes)
    partners, costs, stale = np.zeros(n, np.int64), np.zeros(n), np.ones(n, bool)
    picks = np.arange(n)
    while n > 1 and clusters.centroids.size > _TREE_VALUES:
        announce("Merging clusters", int(log.made[0]), len(log.costs))
        _renew_partners(clusters, picks, partners, costs)
        stale[picks] = False
        slots = np.arange(n)
        mutual = (partners[partners] == slots) & ~stale & ~stale[partners]
        sources = np.flatnonzero(mutual & (slots < partners))
        if len(sources) < n * _LEAST_MERGED_SHARE:
            break
        targets = partners[sources]
        centroids, sizes, members = clusters
        _append(log, members[sources], members[targets], costs[sources])
        sizes[targets] += sizes[sources]
        pulls = (sizes[sources] / sizes[targets])[:, None]
        centroids[targets] += (centroids[sources] - centroids[targets]) * pulls

        stale |= mutual[partners]
        kept = np.ones(n, bool)
        kept[sources] = False
        clusters, n = clusters.take(np.flatnonzero(kept)), n - len(sources)
        partners, costs, stale = (np.cumsum(kept) - 1)[partners[kept]], costs[kept], stale[kept]
        picks = np.flatnonzero(stale)
        picks = picks[costs[picks].argsort(kind="stable")[: _RENEWED + int(n * _RENEWED_SHARE)]]
    return clusters


def _renew_partners(
    clusters: _Clusters, picks: Integers, partners: Integers, costs: Floats
) -> None:
    points, reach = frozen(clusters.centroids), 0.5 / clusters.sizes
    origin, scale, *_ = frame_for(points)
    frame = packed_frame(points.shape[1])._replace(origin=origin, scale=scale)
    rows, _ = sketched(points, frozen(clusters.sizes), frame)
    rough_reach = np.append(reach, np.zeros(LANES)).astype(np.float32)
    field = Field(rows, tiles_of(np.asarray(rows.sketch)), scale, reach, rough_reach)
    costs[picks] = np.inf

    def search(span: slice) -> None:
        filled = np.resize(picks[span], whole_panels(span.stop - span.start))
        work = np.empty(HEIGHT, np.float32), np.empty(HEIGHT, np.int64)
        find_partners(field, filled, partners, costs, *work)

    map_threads(search, split(len(picks), max(HEIGHT, _PIECE_WORK // points.size), HEIGHT))
