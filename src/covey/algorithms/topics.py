"""Topics among embeddings: small communities of their graph, joined where no gap parts them.

The communities are those of the constant Potts model (Traag, Van Dooren and Nesterov, 2011), whose
size does not grow with the number of rows. The gap is Ashman's D (Ashman, Bird and Zepf, 1994).
"""

import numpy as np
import scipy

from covey.algorithms.communities import louvain, moved_rows
from covey.algorithms.graph import Graph, Hierarchy, dense, merge_parts
from covey.runtime.gate import Floats, Integers

# Rows form a community if they are linked more densely than this many would be if each were linked
# evenly to all. That gives communities of a few dozen rows.
_REACH = 450

# Fewer rows have no others to spread their links over, so they are held to a share of even linking:
# all of it for a handful, falling to half over this many rows.
_FEW_ROWS = 60

# Two parts of one hill are up to 3 deviations apart, and have a tenth of their links in common.
# Topics that touch are as close, but share far fewer. So the gap is discounted by this many times
# the shared links, and must then reach this many deviations.
_DISCOUNT, _LEAST_GAP = 3.0, 2.3

# A gap is measured on this many rows of each side.
_GAP_ROWS = 200

# Topics that share no link are drawn together by a faint one, which grows this steeply with the
# cosine of their centres.
_FAINT, _STEEPNESS = 1e-3, 6.0


def topics_of(X: Floats, graph: Graph, share: float = 1.0) -> Integers:
    """Label rows that are in random order. They may be this `share` of those that set the scale."""
    volumes = np.full(len(X), 2.0)
    resolution = max(len(X) / share / _REACH, 0.5, 1 - 0.5 * len(X) / _FEW_ROWS)
    price = resolution / volumes.sum()
    labels = moved_rows(graph, volumes, price, louvain(graph, volumes, price))
    moments, changed = np.empty((2, labels.max() + 1, labels.max() + 1)), np.unique(labels)
    while labels.max():
        links, volumes = _links(graph, labels)
        shared = links / np.minimum(volumes, volumes[:, None])
        gaps = _gaps(X, labels, moments, changed)
        costs = np.where(links > 0, gaps.clip(0) * (1 - _DISCOUNT * shared), np.inf)
        if costs.min() >= _LEAST_GAP:
            break
        joined = _paired_off(costs)
        _, firsts, halves = np.unique(joined, return_index=True, return_counts=True)
        labels, changed = joined[labels], np.flatnonzero(halves > 1)
        moments = moments[:, firsts[:, None], firsts]
    return labels


def _gaps(X: Floats, labels: Integers, moments: Floats, changed: Integers) -> Floats:
    """How many deviations apart each two groups lie, on the line through their means.

    `moments` holds the mean and variance of each group's lead over each other, and is brought up to
    date for those that have `changed`. A row is left out of its own group's mean, to which it would
    otherwise seem near in many columns.
    """
    sizes, means = np.bincount(labels), means_of(X, labels)
    is_taken, groups = ranks_within(labels) < _GAP_ROWS, np.arange(len(sizes))
    for ours, theirs in ((changed, groups), (np.setdiff1d(groups, changed), changed)):
        if not len(rows := np.flatnonzero(is_taken & np.isin(labels, ours))):
            continue
        points, own, size = X[rows], np.searchsorted(ours, labels[rows]), sizes[labels[rows]]
        near = np.einsum("ij,ij->i", points, means[labels[rows]]) * size
        near = (near - np.einsum("ij,ij->i", points, points)) / (size - 1).clip(1)
        leads = points @ means[theirs].T
        np.subtract(near[:, None].astype(X.dtype), leads, out=leads)
        centres, counts = means_of(leads, own), np.bincount(own)[:, None]
        spreads = (means_of(np.square(leads, out=leads), own) - np.square(centres)).clip(1e-12)
        moments[:, ours[:, None], theirs] = centres, spreads * counts / (counts - 1).clip(1)
    return (moments[0] + moments[0].T) / np.sqrt((moments[1] + moments[1].T) / 2)


def tree_above(X: Floats, graph: Graph, labels: Integers) -> Hierarchy:
    """Merge first the groups whose links are heaviest for their sizes."""
    links, volumes = _links(graph, labels)
    centres = means_of(X, labels) - X.mean(axis=0)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-12)
    even = np.outer(volumes, volumes) / volumes.sum()
    links += _FAINT * even * np.exp(_STEEPNESS * centres @ centres.T)
    return merge_parts(labels, links, volumes, np.add, lambda link, a, b, *_: a * b / link)


def means_of(X: Floats, labels: Integers, weights: Floats | None = None) -> Floats:
    """Each group's mean, in the type of `X`."""
    weights = np.ones(len(X)) if weights is None else weights
    shares = (weights / np.bincount(labels, weights)[labels]).astype(X.dtype)
    return scipy.sparse.csr_array((shares, (labels, np.arange(len(X))))) @ X


def ranks_within(labels: Integers) -> Integers:
    """How many earlier rows have each row's label."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), np.intp)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def _links(graph: Graph, labels: Integers) -> tuple[Floats, Floats]:
    """The weight of the edges between each two groups, and of all of each group's edges."""
    count = int(labels.max()) + 1
    cells = labels[graph.sources].astype(np.intp) * count + labels[graph.targets]
    links = np.bincount(cells, graph.weights, count * count).astype(float).reshape(count, count)
    volumes = links.sum(axis=1)
    np.fill_diagonal(links, 0)
    return links, volumes


def _paired_off(costs: Floats) -> Integers:
    """Each group's new label once it has joined its cheapest partner, if both were still free."""
    partners, least = costs.argmin(axis=1), costs.min(axis=1)
    joined, is_free = np.arange(len(costs)), np.ones(len(costs), bool)
    for group in np.argsort(least, kind="stable")[: np.count_nonzero(least < _LEAST_GAP)]:
        if is_free[group] and is_free[partners[group]]:
            joined[group] = partners[group]
            is_free[[group, partners[group]]] = False
    return dense(joined)
