"""Communities of a graph, at every scale.

Small ones come from the Louvain method (Blondel, Guillaume, Lambiotte and Lefebvre, 2008). They are
merged as in Bonald, Charpentier, Galland and Hollocou, "Hierarchical graph clustering using node
pair sampling", 2018, and the borders of a cut are then settled row by row.
"""

import numpy as np

from covey.algorithms.graph import Graph, Hierarchy, dense, graph_of, merge_parts
from covey.kernels.communities import move_nodes
from covey.runtime.gate import Floats, Integers

# Well above modularity's 1, so that no small community straddles two clusters.
_RESOLUTION = 3.0

_MOST_SWEEPS = 6


def small_communities(graph: Graph) -> Integers:
    """Label the rows by the Louvain method."""
    volumes = graph.volumes
    return louvain(graph, volumes, _RESOLUTION / volumes.sum())


def louvain(graph: Graph, volumes: Floats, price: float) -> Integers:
    """Communities in which two rows cost `price` times the product of their `volumes`."""
    labels: Integers = np.arange(len(volumes))
    while True:
        found = moved_rows(graph, volumes, price, np.arange(len(volumes)))
        count = int(found.max()) + 1
        if count == len(volumes):
            return labels
        ours, theirs = found[graph.sources], found[graph.targets]
        crossing = ours < theirs
        pairs, places = np.unique((ours * count + theirs)[crossing], return_inverse=True)
        weights = np.bincount(places, graph.weights[crossing]).astype(float)
        labels, volumes = found[labels], np.bincount(found, volumes).astype(float)
        graph = graph_of(pairs // count, pairs % count, weights, weights, volumes)


def merge_communities(graph: Graph, parts: Integers, evenness: float) -> Hierarchy:
    """Merge first the parts whose link is heaviest for their volumes.

    With an `evenness` of 1 both volumes count, as in modularity. With 0, only the smaller does.
    """
    count = int(parts.max()) + 1
    cells = parts[graph.sources] * count + parts[graph.targets]
    links = np.bincount(cells, graph.weights, count * count).astype(float).reshape(count, count)

    def cost(link: Floats, ours: Floats, theirs: Floats, *_: Floats) -> Floats:
        return np.minimum(ours, theirs) * np.maximum(ours, theirs) ** evenness / link

    return merge_parts(parts, links, np.bincount(parts, graph.volumes).astype(float), np.add, cost)


def settled(graph: Graph, labels: Integers) -> Integers:
    """Move rows to the cluster that their edges favour, unless that would empty one."""
    volumes = graph.volumes
    moved = moved_rows(graph, volumes, 1 / volumes.sum(), labels.astype(np.intp))
    return moved if moved.max() == labels.max() else labels


def moved_rows(graph: Graph, volumes: Floats, price: float, labels: Integers) -> Integers:
    totals = np.bincount(labels, volumes).astype(float)
    edges, pulls = (graph.starts, graph.targets, graph.weights), np.zeros(len(totals))
    for _ in range(_MOST_SWEEPS):
        if not move_nodes(*edges, volumes, price, labels, totals, pulls):
            break
    return dense(labels)
