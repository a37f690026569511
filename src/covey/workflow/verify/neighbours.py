"""Which pairs of clusters are neighbours, and so are to be tested."""

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.grouping import Grouping
from covey.workflow.verify.distances import squared_distances

# Each cluster is outlined by a few of its rows, and fewer if there are many clusters.
_OUTLINE_ROWS = 1_500
_MOST_PER_CLUSTER = 100

_NEAREST = 2


def neighbouring_pairs(grouping: Grouping) -> list[tuple[int, int]]:
    """Each cluster with its two nearest, and the closest contacts that join them all."""
    k, labels = grouping.k, grouping.labels[grouping.shuffled]
    each = min(_MOST_PER_CLUSTER, _OUTLINE_ROWS // k + 1)
    # Noise sorts first. Sixteen bits let NumPy sort by radix.
    grouped = grouping.shuffled[np.argsort(labels.astype(np.int16), kind="stable")]
    outlines = [rows[:each] for rows in np.split(grouped, np.cumsum(np.bincount(labels + 1)))[1:-1]]
    sizes = np.array([len(rows) for rows in outlines])
    starts, points = np.cumsum(sizes) - sizes, grouping.points(np.concatenate(outlines))
    to_clusters = np.sqrt(np.minimum.reduceat(squared_distances(points, points), starts, axis=1))
    typical = np.add.reduceat(to_clusters, starts) / sizes[:, None]
    np.fill_diagonal(typical, np.inf)
    nearest = np.argsort(typical, axis=1, kind="stable")[:, : min(_NEAREST, k - 1)]
    pairs = [(a, b) for a, others in enumerate(nearest.tolist()) for b in others]
    pairs += _spanning_pairs(np.minimum.reduceat(to_clusters, starts))
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _spanning_pairs(distances: Floats) -> list[tuple[int, int]]:
    """Prim's minimum spanning tree."""
    outside = np.arange(len(distances)) > 0
    parents, reach, pairs = np.zeros(len(distances), int), distances[0].copy(), []
    while outside.any():
        joined = int(np.where(outside, reach, np.inf).argmin())
        pairs.append((int(parents[joined]), joined))
        outside[joined] = False
        parents[distances[joined] < reach] = joined
        reach = np.minimum(reach, distances[joined])
    return pairs
