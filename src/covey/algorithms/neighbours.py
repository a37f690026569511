"""Neighbour search as an object that is built once, and that the density methods share."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from covey.algorithms.dense_regions import UNLABELLED, dense_regions, lowered_labels
from covey.algorithms.geometry import Geometry
from covey.algorithms.nearest import nearest_in_tree
from covey.algorithms.spanning_tree import SpanningTree, spanning_tree
from covey.algorithms.tree import SortedRows, build_tree
from covey.kernels.search import NO_GROUP
from covey.runtime.gate import Floats, Integers


class Nearest(NamedTuple):
    """Each row's nearest `rows` and their `distances`, nearest first, and the `ranked` distance."""

    distances: Floats
    rows: Integers
    ranked: Floats


class Neighbours(Protocol):
    """A set of rows under some metric. A row is its own nearest neighbour."""

    def nearest(self, listed: int, rank: int, queries: Any = None) -> Nearest:
        """The `listed` nearest rows to each query, or to each row, and how far the `rank`-th is."""

    def dense_regions(
        self, eps: float, enough: float, weights: Floats | None
    ) -> tuple[Integers, Any]:
        """DBSCAN's labels, and which rows are core: those with `enough` weight within `eps`."""

    def least_label(self, queries: Any, eps: float, labels: Integers) -> Integers:
        """The least of the `labels` within `eps` of each query, leaving out `NOISE`."""

    def spanning_tree(self, min_samples: int, alpha: float) -> SpanningTree:
        """The minimum spanning tree of max(core distances, distance / `alpha`)."""


class TreeNeighbours:
    """Dense rows under a metric that has a `Geometry`, searched in a k-d tree."""

    def __init__(self, X: Floats, geometry: Geometry, *, embedded: bool = False) -> None:
        self._geometry = geometry
        self._rows = build_tree(X if embedded else geometry.embed(X), geometry.norm)

    def __getstate__(self) -> tuple[Floats, Geometry]:
        # Tiles suit one processor's vectors, so only the rows travel.
        return self._rows.restored(self._rows.tree.exact), self._geometry

    def __setstate__(self, state: tuple[Floats, Geometry]) -> None:
        TreeNeighbours.__init__(self, *state, embedded=True)

    def nearest(self, listed: int, rank: int, queries: Floats | None = None) -> Nearest:
        asking = self._rows if queries is None else self._sorted(queries)
        found = nearest_in_tree(asking, self._rows, max(listed, 1), rank)
        distances, rows, ranked = (asking.restored(values) for values in found)
        restore = self._geometry.restore
        return Nearest(restore(distances), self._rows.order.take(rows), restore(ranked))

    def dense_regions(
        self, eps: float, enough: float, weights: Floats | None
    ) -> tuple[Integers, Any]:
        return dense_regions(self._rows, float(self._geometry.reduce(eps)), enough, weights)

    def least_label(self, queries: Floats, eps: float, labels: Integers) -> Integers:
        asking, reach = self._sorted(queries), float(self._geometry.reduce(eps))
        clusters = self._rows.arranged(
            np.where(labels < 0, NO_GROUP, labels).astype(np.int32), NO_GROUP
        )
        wanted = np.full(len(asking.tree.exact), UNLABELLED, np.int32)
        return asking.restored(lowered_labels(asking, self._rows, reach, clusters, wanted))

    def spanning_tree(self, min_samples: int, alpha: float) -> SpanningTree:
        reduce, restore = self._geometry.reduce, self._geometry.restore
        edges, lengths, cores = spanning_tree(
            self._rows, min_samples, float(reduce(1.0) / reduce(alpha))
        )
        return SpanningTree(edges, restore(lengths), restore(cores))

    def _sorted(self, queries: Any) -> SortedRows:
        dense = queries if isinstance(queries, np.ndarray) else queries.toarray()
        return build_tree(self._geometry.embed(dense), self._geometry.norm, self._rows)
