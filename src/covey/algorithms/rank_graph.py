"""The neighbour graph of embeddings, weighted by rank, since their distances all look alike."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.graph import Graph, graph_of
from covey.kernels.affinities import keep_largest
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split

# The neighbour of rank r weighs r to this power. The first few then decide, as they are likeliest
# to share a row's topic, and the rest still tie a large topic together.
_NEIGHBOURS, _FALL = 30, -1.5

# Rows are lifted by this share of their spread, so that those at the centre keep a direction.
_LIFT = 0.25

# The products of two blocks stay in the processor's cache.
_BLOCK_ROWS = 768


class Ranked(NamedTuple):
    """Each row's `neighbours`, nearest first, and the `weights` of the ranks, which sum to 1."""

    neighbours: Integers
    weights: Floats

    def graph(self) -> Graph:
        rows, count = self.neighbours.shape
        weights, ours = np.tile(self.weights, rows), np.arange(rows).repeat(count)
        return graph_of(ours, self.neighbours.ravel(), weights, weights, np.ones(rows))


def ranked_neighbours(X: Floats) -> Ranked:
    """Rank two rows or more by their angle as seen from the rows' centre.

    Seen from the origin, a few central rows would be everyone's neighbours.
    """
    offsets = X - X.mean(axis=0)
    lift = _LIFT * np.sqrt(np.square(offsets).sum() / len(X)) or 1.0
    directions = np.column_stack([offsets, np.full(len(X), lift)]).astype(np.float32)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    count = min(_NEIGHBOURS, len(X) - 1)
    weights = np.arange(1, count + 1) ** _FALL
    return Ranked(most_similar(directions, count), weights / weights.sum())


def most_similar(X: Floats, count: int) -> Integers:
    """For each row of float32, the `count` others with which its dot product is largest."""
    places = np.empty((len(X), count), np.intp)

    def search(span: slice) -> None:
        kept = np.full(places[span].shape, -np.inf, np.float32)
        for others in spans:
            scores = X[span] @ X[others].T
            if others is span:
                np.fill_diagonal(scores, -np.inf)
            keep_largest(scores, others.start, places[span], kept)

    spans = split(len(X), _BLOCK_ROWS)
    map_threads(search, spans)
    return places
