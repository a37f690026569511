"""Replays a hierarchy on the full matrix of distances. Ties cannot break what this checks."""

import numpy as np
from scipy.spatial.distance import squareform


def distances_to_union(method, x, y, gap, nx, ny, sizes):
    n = nx + ny
    match method:
        case "single":
            return np.minimum(x, y)
        case "complete":
            return np.maximum(x, y)
        case "average":
            return (nx * x + ny * y) / n
        case "weighted":
            return (x + y) / 2
        case "ward":
            squared = ((nx + sizes) * x**2 + (ny + sizes) * y**2 - sizes * gap**2) / (n + sizes)
        case "centroid":
            squared = (nx * x**2 + ny * y**2) / n - nx * ny * gap**2 / n**2
        case "median":
            squared = (x**2 + y**2) / 2 - gap**2 / 4
    return np.sqrt(squared)


def assert_each_merge_is_a_closest_pair(merges, condensed, method):
    distances = squareform(condensed)
    n, rounding = len(distances), 1e-12 * np.abs(condensed).max()
    np.fill_diagonal(distances, np.inf)
    slots, sizes = {node: node for node in range(n)}, np.ones(n)
    assert merges.shape == (n - 1, 4)
    for node, (left, right, height, size) in enumerate(merges, n):
        a, b = slots.pop(left), slots.pop(right)
        gap = distances[a, b]
        assert abs(height - gap) <= rounding + 1e-9 * abs(gap)
        assert gap <= distances.min() + rounding + 1e-9 * abs(gap)
        union = distances_to_union(method, *distances[[a, b]], gap, sizes[a], sizes[b], sizes)
        distances[b] = distances[:, b] = union
        distances[a] = distances[:, a] = distances[b, b] = np.inf
        slots[node], sizes[b] = b, sizes[a] + sizes[b]
        assert size == sizes[b]


def clusters_left(children, n, k):
    clusters = {row: frozenset([row]) for row in range(n)}
    for node, (left, right) in enumerate(children[: n - k], n):
        clusters[node] = clusters.pop(left) | clusters.pop(right)
    return set(clusters.values())
