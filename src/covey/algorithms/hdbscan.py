"""HDBSCAN and its outlier score GLOSH.

Campello, Moulavi, Zimek and Sander, "Hierarchical density estimates for data clustering,
visualization, and outlier detection", 2015. The `epsilon` rule is from Malzer and Baum, "A hybrid
approach to hierarchical density-based cluster selection", 2020.
"""

from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.dense_regions import NOISE
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.spanning_tree import SpanningTree, linkage_of
from covey.kernels.condensed import CondensedTree, condense, inherit, weigh_clusters
from covey.kernels.dendrogram import orient_edges
from covey.kernels.union_find import flatten, join_edges
from covey.runtime.gate import Floats, Integers


class Selection(NamedTuple):
    """Which clusters to keep: the most stable, or with `leaves` the finest.

    Clusters closer than `epsilon` stay together. The root counts only if `allow_root`.
    """

    min_size: int
    max_size: int | None = None
    leaves: bool = False
    epsilon: float = 0.0
    allow_root: bool = False


class HDBSCANFit(NamedTuple):
    """Strengths and outlier scores run from 0 to 1. A row joins cluster `c` below `limits[c]`."""

    labels: Integers
    strengths: Floats
    outlier_scores: Floats
    limits: Floats
    condensed: CondensedTree
    spanning: SpanningTree


def hdbscan(spanning: SpanningTree, selection: Selection) -> HDBSCANFit:
    """Cluster two rows or more, given their tree of mutual reachability."""
    tree = condensed_tree(spanning, selection.min_size)
    count = len(tree.parents)
    worthy, floors = np.empty(count, bool), tree.deaths.copy()
    weigh_clusters(tree, selection.max_size or len(tree.homes), np.zeros(count), worthy, floors)
    if selection.leaves:
        worthy = np.bincount(tree.parents[1:], minlength=count) == 0
    worthy[0] &= selection.allow_root and not selection.leaves
    owners = _owners(tree, worthy)
    if selection.epsilon:
        owners = _owners(tree, _merged(tree, owners == np.arange(count), selection))

    kept = np.flatnonzero(owners == np.arange(count))
    numbers = np.full(count + 1, NOISE)
    numbers[kept] = np.arange(len(kept))
    labels, limits = numbers[owners].take(tree.homes), tree.births[kept]
    if owners[0] == 0:
        # The root holds every row, so it keeps only those that last as long as it does.
        limits = np.nextafter([selection.epsilon or tree.deaths[0]], np.inf)
        labels[tree.exits >= limits[0]] = NOISE

    strengths = _share(tree.deaths[owners].take(tree.homes), tree.exits) * (labels != NOISE)
    outlier_scores = 1 - _share(floors.take(tree.homes), tree.exits)
    return HDBSCANFit(labels, strengths, outlier_scores, limits, tree, spanning)


def condensed_tree(spanning: SpanningTree, min_size: int) -> CondensedTree:
    """The clusters of at least `min_size` rows that appear as edges are cut, longest first."""
    n, edges = len(spanning.core_distances), spanning.edges.copy()
    orient_edges(edges, np.zeros(n, np.int32), np.zeros(n, np.int32))
    most = 2 * (n // min_size) + 1
    tree = CondensedTree(
        parents=np.zeros(most, np.int32),
        sizes=np.full(most, n, np.int32),
        births=np.full(most, np.inf),
        deaths=np.full(most, np.inf),
        stabilities=np.zeros(most),
        homes=np.empty(n, np.int32),
        exits=np.empty(n),
    )
    linkage = linkage_of(edges, spanning.lengths)
    count = condense(linkage, min_size, tree, np.empty((4, n), np.int32), np.empty(n))
    trimmed: list[Any] = [values[:count].copy() for values in tree[:-2]] + [tree.homes, tree.exits]
    return CondensedTree(*trimmed)


def place_rows(
    neighbours: Neighbours,
    fit: HDBSCANFit,
    queries: Any,
    min_samples: int,
    alpha: float = 1.0,
    unit: float = 1.0,
) -> Integers:
    """Attach each new row where it would join the tree, whose lengths are in `unit`s.

    It takes that row's label if the edge is shorter than the one that parts the cluster from the
    rest. A fitted row attaches to itself, and so gets its own label.
    """
    distances, rows, cores = neighbours.nearest(
        min(2 * min_samples, len(fit.labels)), min_samples, queries
    )
    reach = np.maximum(
        np.maximum(distances / alpha, cores[:, None]) / unit, fit.spanning.core_distances[rows]
    )
    best = np.arange(len(rows)), reach.argmin(axis=1)
    labels = fit.labels[rows[best]]
    return np.where(reach[best] < np.append(fit.limits, 0)[labels], labels, NOISE)


def cut_at(spanning: SpanningTree, height: float, min_size: int) -> Integers:
    """Label the parts of at least `min_size` rows that edges under `height` hold together."""
    parents = np.arange(len(spanning.core_distances), dtype=np.int32)
    join_edges(parents, spanning.edges[: spanning.lengths.searchsorted(height)].copy())
    flatten(parents)
    large = np.bincount(parents, minlength=len(parents)) >= max(min_size, 1)
    return np.where(large, large.cumsum() - 1, NOISE)[parents]


def _owners(tree: CondensedTree, marked: Any) -> Integers:
    """Each cluster's topmost marked ancestor, counting itself, or -1."""
    owners = np.where(marked, np.arange(len(marked)), -1)
    inherit(tree.parents, owners, True)
    return owners


def _merged(tree: CondensedTree, kept: Any, selection: Selection) -> Any:
    """Swap each kept cluster that was born below `epsilon` for its first ancestor born above."""
    stops = tree.births > selection.epsilon
    stops[0] = True
    if not selection.allow_root:
        stops |= tree.parents == 0
    ancestors = np.where(stops, np.arange(len(stops)), -1)
    inherit(tree.parents, ancestors, False)
    merged = kept & (tree.births >= selection.epsilon)
    merged[ancestors[kept & ~merged]] = True
    return merged


def _share(heights: Floats, exits: Floats) -> Floats:
    """The density at `exits` as a share of that at `heights`, at most 1."""
    return np.divide(heights, exits, out=np.ones(len(exits)), where=exits > heights)
