"""Neighbours from distances that are given, or that any function measures, a slab at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from covey.algorithms.dense_regions import NOISE, UNLABELLED
from covey.algorithms.neighbours import Nearest
from covey.algorithms.spanning_tree import SpanningTree, sorted_tree
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads

# A slab of this many distances takes 16 MB, and repays a slow call to the measuring function.
_SLAB_VALUES = 1 << 21


class MatrixNeighbours:
    """`measure(rows, data)` gives distances to all of `data`. With none, rows are distances."""

    def __init__(self, data: Any, measure: Callable[[Any, Any], Floats] | None = None) -> None:
        self._data, self._measure = data, measure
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
        """Prim's algorithm, which needs one row of distances at a time."""
        n, cores = self._size, self.nearest(0, min_samples).ranked
        edges, lengths = np.empty((n - 1, 2), np.int32), np.empty(n - 1)
        outside, best, sources = np.ones(n, bool), np.full(n, np.inf), np.zeros(n, np.int32)
        row = 0
        for edge in range(n - 1):
            announce("Joining rows", edge, n - 1)
            outside[row], best[row] = False, np.inf
            reach = np.maximum(self._own_distances(np.array([row]))[0] / alpha, cores)
            np.maximum(reach, cores[row], out=reach)
            closer = (reach < best) & outside
            np.copyto(best, reach, where=closer)
            sources[closer] = row
            row = int(best.argmin())
            if not outside[row]:  # all that are left are infinitely far
                row = int(outside.argmax())
            edges[edge], lengths[edge] = (sources[row], row), best[row]
        return sorted_tree(edges, lengths, cores)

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
        if self._measure is None:
            return map_threads(lambda rows: step(source[rows[0] : rows[-1] + 1]), slabs)
        # A user's function need not be safe to call from several threads.
        if queries is None:
            return [step(self._own_distances(rows)) for rows in slabs]
        return [step(self._measure(queries[rows], self._data)) for rows in slabs]
