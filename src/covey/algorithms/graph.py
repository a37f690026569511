"""The graph that joins each row to its nearest neighbours, and hierarchies of its parts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.algorithms.neighbours import Nearest
from covey.algorithms.spanning_tree import SpanningTree
from covey.runtime.gate import Floats, Integers

# No edge weighs less, so that the graph is connected however wide its gaps.
_FAINTEST = 1e-4


class Graph(NamedTuple):
    """Edges in both directions, sorted by source. Those from row `i` begin at `starts[i]`.

    `stretches` are their lengths against the `radii` of their ends, which are the rows' mean
    distances to their neighbours.
    """

    starts: Integers
    sources: Integers
    targets: Integers
    weights: Floats
    stretches: Floats
    radii: Floats

    @property
    def volumes(self) -> Floats:
        """The weight of each row's edges."""
        return np.bincount(self.sources, self.weights, len(self.radii)).astype(float)

    def smoothed(self, values: Floats, rounds: int) -> Floats:
        """Each row's value, averaged with its neighbours' so many times."""
        volumes = self.volumes + 1
        for _ in range(rounds):
            values = values + np.bincount(self.sources, self.weights * values[self.targets])
            values /= volumes
        return values


class Hierarchy(NamedTuple):
    """Each row's part, and the pairs of parts in the order of merging, with their `costs`.

    The second of a pair joins the first.
    """

    parts: Integers
    merges: Integers
    costs: Floats

    def cut(self, k: int) -> Integers:
        """Label the rows by the `k` clusters that are left, if there are so many parts."""
        owners = np.arange(len(self.merges) + 1)
        for kept, joined in self.merges[: max(0, len(owners) - k)][::-1].tolist():
            owners[joined] = owners[kept]
        return dense(owners)[self.parts]


def dense(labels: Integers) -> Integers:
    """The same labels, none negative, renumbered from 0 without gaps."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def neighbour_graph(nearest: Nearest, spanning: SpanningTree, neighbours: int) -> Graph:
    """Join rows to so many of their `nearest`, and along the `spanning` tree.

    Weights fall with length against the local scale (Zelnik-Manor and Perona, 2004).
    """
    rows, distances = (found[:, 1 : neighbours + 1] for found in (nearest.rows, nearest.distances))
    radii = distances.mean(axis=1)
    radii = radii.clip(1e-6 * spanning.lengths[-1] or 1.0)
    ours = np.append(np.arange(len(rows)).repeat(rows.shape[1]), spanning.edges[:, 0])
    theirs = np.append(rows, spanning.edges[:, 1]).astype(np.intp)
    stretches = np.append(distances, spanning.lengths) / np.sqrt(radii[ours] * radii[theirs])
    weights = np.exp(-np.square(stretches).clip(0, 50)) + _FAINTEST / (1 + stretches)
    return graph_of(ours, theirs, weights, stretches, radii)


def graph_of(
    ours: Integers, theirs: Integers, weights: Floats, stretches: Floats, radii: Floats
) -> Graph:
    """The graph of edges that are each given in one direction."""
    sources, targets = np.append(ours, theirs), np.append(theirs, ours)
    order = np.argsort(sources.astype(np.min_scalar_type(len(radii))), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(sources, minlength=len(radii))))
    given = order % max(1, len(ours))
    return Graph(starts, sources[order], targets[order], weights[given], stretches[given], radii)


def merge_parts(
    parts: Integers,
    links: Floats,
    values: Floats,
    combine: np.ufunc,
    cost: Callable[[Floats, Floats, Floats, Floats, Floats], Floats],
) -> Hierarchy:
    """Merge the two linked parts that cost least, until one is left.

    A merged part's `links` and `values` are those of its halves, put through `combine`. `cost`
    takes the links, the two sides' values and the two sides' sizes. The arrays are overwritten.
    """
    count, sizes = len(values), np.bincount(parts).astype(float)
    merges, paid = np.empty((count - 1, 2), np.intp), np.empty(count - 1)
    np.fill_diagonal(links, 0)
    with np.errstate(divide="ignore"):
        costs = cost(links, values[:, None], values, sizes[:, None], sizes)
        for step in range(count - 1):
            a, b = merges[step] = divmod(int(costs.argmin()), count)
            paid[step], values[a] = costs[a, b], combine(values[a], values[b])
            sizes[a] += sizes[b]
            joined = combine(links[a], links[b])
            joined[a] = joined[b] = links[:, b] = 0
            links[a] = links[:, a] = joined
            costs[b] = costs[:, b] = np.inf
            costs[a] = costs[:, a] = cost(joined, values[a], values, sizes[a], sizes)
    return Hierarchy(parts, merges, paid)
