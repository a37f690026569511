"""Neighbours from distances that are given, or that any function measures, a slab at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from covey.algorithms.dense_regions import NOISE, UNLABELLED
from covey.algorithms.neighbours import Nearest
from covey.algorithms.prim import grown_chain
from covey.algorithms.spanning_tree import SpanningTree, sorted_tree
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads

# A slab of this many distances takes 8 MB, and repays a slow call to the measuring function.
_SLAB_VALUES = 1 << 20

# Up to this many rows, a spanning tree keeps the 70 MB of distances that it would measure twice.
_MOST_HELD = 3000


class MatrixNeighbours:
    """`measure(rows, data)` gives distances to all of `data`. With none, rows are distances.

    It is called from several threads at once if it is `shared`, which a user's function cannot be.
    """

    def __init__(
        self, data: Any, measure: Callable[[Any, Any], Floats] | None = None, *, shared: bool = True
    ) -> None:
        self._data, self._measure, self._is_shared = data, measure, shared
        self._size: int = data.shape[0 if measure else 1]

    def nearest(self, listed: int, rank: int, queries: Any = None) -> Nearest:
        def smallest(distances: Floats) -> tuple[Any, Any, Any]:
            ranked = np.partition(distances, rank - 1)[:, rank - 1].astype(np.float64)
            if not listed:
                return distances[:, :0].copy(), np.empty((len(ranked), 0), np.intp), ranked
            rows = distances.argpartition(listed - 1)[:, :listed]
            near = np.take_along_axis(distances, rows, 1)
            return np.sort(near), np.take_along_axis(rows, near.argsort(), 1), ranked

        return Nearest(*map(np.concatenate, zip(*self._map(smallest, queries), strict=True)))

    def dense_regions(
        self, eps: float, enough: float, weights: Floats | None
    ) -> tuple[Integers, Any]:
        def weigh(distances: Floats) -> Any:
            near = distances <= eps
            return np.count_nonzero(near, axis=1) if weights is None else near @ weights

        is_core = np.concatenate(self._map(weigh, None)) >= enough
        labels, label = np.full(self._size, NOISE), 0
        for seed in np.flatnonzero(is_core):
            if labels[seed] != NOISE:
                continue
            labels[seed], frontier = label, np.array([seed])
            while len(frontier):
                reached = np.zeros(self._size, bool)
                for rows in self._slabs(frontier):
                    reached |= (self._own_distances(rows) <= eps).any(axis=0)
                reached &= labels == NOISE
                labels[reached], frontier = label, np.flatnonzero(reached & is_core)
            label += 1
        return labels, is_core

    def least_label(self, queries: Any, eps: float, labels: Integers) -> Integers:
        offered = np.where(labels < 0, UNLABELLED, labels).astype(np.int32)
        found = self._map(
            lambda near: np.where(near <= eps, offered, UNLABELLED).min(axis=1), queries
        )
        least = np.concatenate(found)
        return np.where(least == UNLABELLED, NOISE, least)

    def spanning_tree(self, min_samples: int, alpha: float) -> SpanningTree:
        """As a chain with the same parts at every length, from one row of distances at a time."""
        n = self._size
        if self._measure and n <= _MOST_HELD:
            held = np.concatenate(self._map(lambda distances: distances, None))
            return MatrixNeighbours(held).spanning_tree(min_samples, alpha)
        cores = self.nearest(0, min_samples).ranked

        def reach(row: int, others: Integers) -> Floats:
            if self._measure is None:
                distances = self._data[row].take(others)
            else:
                distances = self._measure(self._data[row : row + 1], self._data[others])[0]
            return np.maximum(np.maximum(distances / alpha, cores.take(others)), cores[row])

        chain = grown_chain(n, reach)
        edges = np.stack([chain.sources, chain.targets], axis=1, dtype=np.int32)
        return sorted_tree(edges, chain.costs, cores)

    def _slabs(self, rows: Integers) -> Iterator[Integers]:
        step = max(1, _SLAB_VALUES // self._size)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def _own_distances(self, rows: Integers) -> Floats:
        if self._measure is None:
            return self._data[rows]
        distances = self._measure(self._data[rows], self._data)
        distances[np.arange(len(rows)), rows] = 0  # some metrics leave a rounding error there
        return distances

    def _map(self, step: Callable[[Floats], Any], queries: Any) -> list[Any]:
        source = self._data if queries is None else queries
        slabs = list(self._slabs(np.arange(source.shape[0])))

        def on_slab(rows: Integers) -> Any:
            announce("Measuring distances", rows[0], source.shape[0])
            if self._measure is None:
                return step(source[rows[0] : rows[-1] + 1])
            is_own = queries is None
            return step(
                self._own_distances(rows) if is_own else self._measure(queries[rows], self._data)
            )

        return map_threads(on_slab, slabs) if self._is_shared else list(map(on_slab, slabs))
