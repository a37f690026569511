"""The densest path from one cluster to another, through rows of any cluster.

It runs along the spanning tree of mutual reachability, as in robust single linkage (Chaudhuri and
Dasgupta, "Rates of convergence for the cluster tree", 2010). A spot's sparseness is the radius of a
ball around it that holds a few rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.algorithms.spanning_tree import SpanningTree
from covey.runtime.gate import Floats
from covey.workflow.verify.distances import squared_distances
from covey.workflow.verify.specimen import Specimen

# Narrow rows are cheap, and their shapes need more to show.
_ROWS, _NARROW_ROWS, _NARROW = 1_200, 4_000, 3


class _Scale(NamedTuple):
    """Balls of so many `rows`, whose `quantile` within a cluster is its usual sparseness.

    Along an even band, chance seldom makes the sparsest spot `even` times that. From `broken`
    times, no band joins two clusters, however their border looks.
    """

    rows: int
    quantile: float
    even: float
    broken: float


# Small balls see narrow gaps, and larger ones see past stray rows. The largest are steady enough to
# be set against a cluster's peak.
_MIDDLING = _Scale(13, 0.5, 1.45, 2.2)
_SCALES = _MIDDLING, _Scale(5, 0.5, 1.8, 3.0), _Scale(40, 0.2, 1.4, 2.2)

# Past this many dimensions, the same fall in density widens a ball less, so `even` shrinks.
_FLAT = 2.5

# A path goes around if the straight way is this many times as sparse. Between Gaussians it is not.
_DETOUR = 1.3

# Past this many times, the path is a long one, along which chance leaves wider gaps. `even` then
# grows in step, up to the second figure.
_WINDING, _MOST_SLACK = 2.0, 1.35

_STEPS = np.linspace(0, 1, 9)[:, None]


class Path(NamedTuple):
    """Whether it is about as dense as the clusters, plainly not, and off the straight way."""

    is_even: bool = False
    is_broken: bool = False
    goes_around: bool = False


def densest_paths(
    specimen: Specimen, pairs: Sequence[tuple[int, int]], k: int
) -> dict[tuple[int, int], Path]:
    """Nothing is known of a path in one column, or with too few rows."""
    width = specimen.numbers.shape[1]
    size = _NARROW_ROWS if width <= _NARROW else _ROWS
    X, labels = specimen.numbers[:size], specimen.labels[:size]
    paths = dict.fromkeys(pairs, Path())
    if width < 2 or len(X) <= _MIDDLING.rows:
        return paths
    neighbours, scales = TreeNeighbours(X, PLAIN), [s for s in _SCALES if s.rows < len(X)]
    trees = [neighbours.spanning_tree(scale.rows, 1.0) for scale in scales]
    _, quantiles, even, broken = np.array(scales).T
    radii = np.array([tree.core_distances for tree in trees])
    even = even ** min(1, _FLAT / _dimension(radii, scales))
    peaks, means, usual = {}, {}, {}
    for label in np.unique(labels).tolist():
        rows = np.flatnonzero(labels == label)
        peaks[label], means[label] = int(rows[radii[0, rows].argmin()]), X[rows].mean(axis=0)
        ranks = (quantiles * len(rows)).astype(int)
        usual[label] = np.sort(radii[:, rows])[range(len(scales)), ranks]
    sparsest = np.array([_sparsest(tree, peaks, k) for tree in trees])
    for a, b in (pair for pair in pairs if peaks.keys() >= set(pair)):
        worst, lower = sparsest[:, a, b], np.maximum(usual[a], usual[b])
        detour = 1.0
        if (worst < _MOST_SLACK * even * lower).all():
            ends = X[[peaks[a], peaks[b]]], np.array([means[a], means[b]])
            detour = _straight(X, *ends) / max(float(worst[0]), 1e-100)
        is_even = bool((worst < np.clip(detour / _WINDING, 1, _MOST_SLACK) * even * lower).all())
        goes_around = is_even and detour > _DETOUR
        paths[a, b] = Path(is_even, bool((worst > broken * lower).any()), goes_around)
    return paths


def _dimension(radii: Floats, scales: Sequence[_Scale]) -> float:
    """The power of its radius by which the rows in a typical ball grow."""
    growth = np.log(np.median(radii, axis=1).clip(1e-300))
    return float(np.ptp(np.log([scale.rows - 1 for scale in scales])) / (np.ptp(growth) + 1e-9))


def _straight(X: Floats, *ends: Floats) -> float:
    """The greatest sparseness on the straight lines between these pairs of points."""
    spots = np.concatenate([start + _STEPS * (stop - start) for start, stop in ends])
    rank = _MIDDLING.rows - 2
    return float(np.sqrt(np.partition(squared_distances(spots, X), rank)[:, rank].max()))


def _sparsest(tree: SpanningTree, peaks: dict[int, int], k: int) -> Floats:
    """For each two clusters, the longest edge on the tree's path between their peaks."""
    longest, parents = np.zeros((k, k)), list(range(len(tree.core_distances)))
    held = {row: [label] for label, row in peaks.items()}

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for edge, length in zip(tree.edges.tolist(), tree.lengths.tolist(), strict=True):
        kept, merged = map(root, edge)
        parents[merged] = kept
        if merged in held:
            arriving = held.pop(merged)
            longest[np.ix_(held.setdefault(kept, []), arriving)] = length
            held[kept] += arriving
    return np.maximum(longest, longest.T)
