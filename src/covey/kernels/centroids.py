"""Clusters known by their centroids and sizes, in a k-d tree that follows them as they merge.

Merging two clusters costs their squared distance over the sum of their `reach`. For Ward's method
a cluster's reach is 1 / (2 size), and otherwise 1/2, so a cost is the square of the merge's height.
"""

from typing import NamedTuple

import numpy as np
from numba import uintp

from covey.kernels.agglomeration import MEDIAN, WARD, chaining, cheapest_first
from covey.kernels.slabs import SLAB, first_true, least, load_panel, slab_distances
from covey.kernels.tiles import EUCLIDEAN
from covey.kernels.vectors import keep_loops
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline


class Centroids(NamedTuple):
    """Slots in slabs, shared evenly among the leaves of a full binary tree.

    Node 1 is the root, and node `i` has children `2i` and `2i + 1`. A node's centroids lie from
    `lows` to `highs`, and `node_reach` is their greatest reach. An empty slot lies at infinity and
    has no reach. `point` and `stack` are work space, and `scanned[0]` counts the slabs searched.
    """

    method: int
    sizes: Floats
    reach: Floats
    slabs: Floats
    lows: Floats
    highs: Floats
    node_reach: Floats
    leaf_slabs: int
    point: Floats
    stack: Integers
    scanned: Integers


@inline
def _leaf_of(centroids: Centroids, slot: int) -> int:
    return len(centroids.node_reach) // 2 + slot // SLAB // centroids.leaf_slabs


@inline
def _squared_gap(centroids: Centroids, node: int) -> float:
    """The squared distance from `point` to a node's box."""
    keep_loops()
    at, squared = uintp(node), 0.0
    for c in range(len(centroids.point)):
        x = centroids.point[c]
        gap = x - min(max(x, centroids.lows[at, c]), centroids.highs[at, c])
        squared += gap * gap
    return squared


@inline
def _nearest(centroids: Centroids, a: int, limit: float) -> tuple[int, float]:
    keep_loops()
    _, _, reach, slabs, _, _, node_reach, leaf_slabs, point, stack, scanned = centroids
    for c in range(len(point)):
        point[c] = slabs[a // SLAB, c, a % SLAB]
    slabs[a // SLAB, 0, a % SLAB] = np.inf  # hides the cluster from itself

    # Start in the cluster's own leaf, and look into the sibling of each node on the way up.
    found, lowest, own, leaves = 0, limit, reach[a], len(node_reach) // 2
    node = climbed = _leaf_of(centroids, a)
    waiting = 0
    while node:
        most = node_reach[uintp(node)]
        if most > 0 and _squared_gap(centroids, node) < lowest * (own + most):
            if node < leaves:
                node *= 2
                stack[uintp(waiting)] = node + 1
                waiting += 1
                continue
            scanned[0] += leaf_slabs
            for s in range((node - leaves) * leaf_slabs, (node - leaves + 1) * leaf_slabs):
                squared = slab_distances(EUCLIDEAN, point, slabs, s)
                costs = squared / (load_panel(reach, s * SLAB) + own)
                if least(costs) < lowest:
                    lowest = least(costs)
                    found = s * SLAB + first_true(costs == lowest)
        if waiting:
            waiting -= 1
            node = stack[uintp(waiting)]
        else:
            node, climbed = climbed ^ 1, climbed >> 1

    slabs[a // SLAB, 0, a % SLAB] = point[0]
    return found, lowest


@inline
def _refresh_reach(centroids: Centroids, node: int) -> None:
    """Bring a leaf's greatest reach up to date, and its ancestors'."""
    keep_loops()
    node_reach, leaf_slabs = centroids.node_reach, centroids.leaf_slabs
    first, most = (node - len(node_reach) // 2) * leaf_slabs, 0.0
    for s in range(first, first + leaf_slabs):
        most = max(most, -least(load_panel(centroids.reach, s * SLAB) * -1.0))
    while node and node_reach[uintp(node)] != most:
        node_reach[uintp(node)] = most
        most = max(most, node_reach[uintp(node ^ 1)])
        node >>= 1


@inline
def _merge(centroids: Centroids, a: int, b: int, cost: float) -> None:
    keep_loops()
    method, sizes, reach, slabs, lows, highs, _, _, _, _, _ = centroids
    size = sizes[a] + sizes[b]
    pull = 0.5 if method == MEDIAN else sizes[a] / size
    for c in range(slabs.shape[1]):
        x = slabs[b // SLAB, c, b % SLAB]
        x += (slabs[a // SLAB, c, a % SLAB] - x) * pull
        slabs[b // SLAB, c, b % SLAB] = x
        node = uintp(_leaf_of(centroids, b))
        while node and not lows[node, c] <= x <= highs[node, c]:
            lows[node, c], highs[node, c] = min(x, lows[node, c]), max(x, highs[node, c])
            node >>= uintp(1)
    slabs[a // SLAB, 0, a % SLAB] = np.inf
    sizes[a], reach[a] = 0, 0
    sizes[b], reach[b] = size, 0.5 / size if method == WARD else 0.5
    for slot in (a, b):
        _refresh_reach(centroids, _leaf_of(centroids, slot))


follow_chain = chaining(_nearest, _merge, evenly=True)
take_offers = cheapest_first(_nearest, _merge)
