"""Neighbours from a sparse matrix of distances, in which a missing entry is too far to count."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from covey.algorithms.dense_regions import NOISE, UNLABELLED
from covey.algorithms.neighbours import Nearest
from covey.algorithms.spanning_tree import SpanningTree, sorted_tree
from covey.errors import CoveyError
from covey.kernels.dbscan import expand_clusters
from covey.runtime.gate import Floats, Integers, SparseRows


def _entry_rows(graph: SparseRows) -> Integers:
    return np.repeat(np.arange(graph.shape[0]), np.diff(graph.starts))


class GraphNeighbours:
    """A row with too few entries to have a core distance gets `farthest`."""

    def __init__(self, graph: SparseRows, farthest: float = np.inf) -> None:
        self._graph, self._farthest = graph, farthest

    def nearest(self, listed: int, rank: int, queries: SparseRows | None = None) -> Nearest:
        graph = self._graph if queries is None else queries
        owners = _entry_rows(graph)
        order = np.lexsort((graph.values, owners))
        places = np.arange(len(order)) - graph.starts[owners]
        distances = np.full((graph.shape[0], listed), np.inf)
        rows, ranked = np.zeros(distances.shape, np.intp), np.full(graph.shape[0], self._farthest)
        kept, at_rank = places < listed, places == rank - 1
        distances[owners[kept], places[kept]] = graph.values[order[kept]]
        rows[owners[kept], places[kept]] = graph.columns[order[kept]]
        ranked[owners[at_rank]] = graph.values[order[at_rank]]
        return Nearest(distances, rows, ranked)

    def dense_regions(
        self, eps: float, enough: float, weights: Floats | None
    ) -> tuple[Integers, Any]:
        graph, n = self._graph, self._graph.shape[0]
        owners = _entry_rows(graph)
        # A row is its own neighbour whether or not the diagonal is stored.
        near = (graph.values <= eps) & (graph.columns != owners)
        owners, neighbours = owners[near], graph.columns[near]
        counts = np.bincount(owners, minlength=n)
        totals = (
            counts + 1 if weights is None else np.bincount(owners, weights[neighbours], n) + weights
        )
        labels, is_core = np.full(n, NOISE), totals >= enough
        starts = np.concatenate([[0], counts.cumsum()])
        expand_clusters(starts, neighbours, is_core, labels, np.empty(n, np.int64))
        return labels, is_core

    def least_label(self, queries: SparseRows, eps: float, labels: Integers) -> Integers:
        offered = labels[queries.columns]
        near = (queries.values <= eps) & (offered >= 0)
        least = np.full(queries.shape[0], UNLABELLED)
        np.minimum.at(least, _entry_rows(queries)[near], offered[near])
        return np.where(least == UNLABELLED, NOISE, least)

    def spanning_tree(self, min_samples: int, alpha: float) -> SpanningTree:
        graph, cores = self._graph, self.nearest(0, min_samples).ranked
        if np.isinf(cores).any():
            raise CoveyError(
                f"There exists points with fewer than {min_samples} neighbors, such as row "
                f"{np.isinf(cores).argmax()}. Store more distances for each row, or set "
                '`metric_params={"max_distance": ...}` to stand in for the missing ones.'
            )
        reach = np.maximum(cores[_entry_rows(graph)], cores[graph.columns])
        # SciPy takes a length of 0 for no edge, so it is given ranks from 1.
        lengths, ranks = np.unique(np.maximum(reach, graph.values / alpha), return_inverse=True)
        entries = graph.columns.astype(np.int32), graph.starts.astype(np.int32)
        tree = minimum_spanning_tree(csr_array((ranks + 1.0, *entries), graph.shape)).tocoo()
        if (parts := graph.shape[0] - tree.nnz) > 1:
            raise CoveyError(
                f"The sparse distances fall into {parts} connected components, and HDBSCAN cannot "
                "be performed on a disconnected graph. Store more distances, or fit each part."
            )
        edges = np.column_stack(tree.coords).astype(np.int32)
        return sorted_tree(edges, lengths[tree.data.astype(np.intp) - 1], cores)
