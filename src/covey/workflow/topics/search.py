"""Finds the clusters among embeddings, on a sample that misses no small topic."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.directions import AXIS_STEPS, first_copies, on_grid
from covey.algorithms.graph import Graph, dense
from covey.algorithms.kmeans import kmeans
from covey.algorithms.rank_graph import most_similar, ranked_neighbours
from covey.algorithms.topics import means_of, topics_of, tree_above
from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.workflow.prepare.order import Places
from covey.workflow.search import MOST_CLUSTERS, Search
from covey.workflow.topics.prototypes import nearest_points

# The graph's cost is quadratic, so more rows are sampled. This many hold 20 of a topic of one row
# in 1,000. A first look at a few of them shows which other rows should join them.
_MOST_ROWS, _FIRST_ROWS = 20_000, 4_000

# Topics that the sample missed are sought among this many of the rows that fit worst. A row shows
# one if this many of those are nearer to it than its cluster's centre is.
_MISFITS, _COMPANIONS = 4_000, 8

# Rows without topics are cut into this many slices, of at least this many rows.
_SLICES, _ROWS_PER_SLICE = 4, 8

# Where rows are so few kinds, each with so many copies, each kind is a topic.
_FEW_KINDS, _COPIES = 12, 10


class Found(NamedTuple):
    """The different rows that were searched, and the `topics` that their graph shows."""

    rows: Places
    X: Floats
    graph: Graph
    topics: Integers
    is_sample: bool = False

    @property
    def k(self) -> int:
        return int(self.topics.max()) + 1


def find_topics(X: Floats, shuffled: Places, search: Search) -> Found:
    """`X` holds all the rows' coordinates. Copies of a row would be all its nearest neighbours."""
    announce("Finding the topics")
    filled = shuffled[np.asarray(X.any(axis=1))[shuffled]]
    rows = _different(X, filled, _MOST_ROWS + 1)
    if len(rows) < 2:
        raise CoveyError("All the rows point the same way, so there is nothing to tell apart.")
    search.counts(len(rows))
    if len(rows) <= _FEW_KINDS and len(filled) >= _COPIES * len(rows):
        return _searched(X, rows)._replace(topics=np.arange(len(rows)))
    if len(rows) <= _MOST_ROWS:
        return _searched(X, rows)
    rows = np.append(rows, _missed(X, filled, _searched(X, rows[:_FIRST_ROWS])))
    return _searched(X, _different(X, rows, len(rows)))._replace(is_sample=True)


def wanted_count(found: Found, search: Search) -> int:
    """The number of topics, or the nearest to it that was asked for."""
    slices = int(np.clip(len(found.rows) // _ROWS_PER_SLICE, 2, _SLICES))
    asked = search.asked or range(2, MOST_CLUSTERS + 1)
    return int(np.clip(found.k if found.k > 1 else slices, asked[0], asked[-1]))


def with_count(X: Floats, graph: Graph, topics: Integers, k: int) -> Integers:
    """Exactly `k` clusters: the topics merged along their tree, or the widest of them halved."""
    if topics.max() >= k:
        return tree_above(X, graph, topics).cut(k)
    labels, random = topics.copy(), np.random.RandomState(0)
    scatter = [_scatter(X[labels == label]) for label in range(labels.max() + 1)]
    while len(scatter) < k and max(scatter) > 0:
        widest = int(np.argmax(scatter))
        rows = np.flatnonzero(labels == widest)
        is_second = kmeans(X[rows].astype(np.float64), 2, random, starts=3, max_iter=20).labels > 0
        labels[rows[is_second]] = len(scatter)
        scatter[widest] = _scatter(X[rows[~is_second]])
        scatter.append(_scatter(X[rows[is_second]]))
    return dense(labels)


def _scatter(X: Floats) -> float:
    return float(len(X) * X.var(axis=0, dtype=np.float64).sum())


def _searched(X: Floats, rows: Places) -> Found:
    sample = X[rows]
    graph = ranked_neighbours(sample).graph()
    return Found(rows, sample, graph, topics_of(sample, graph))


def _different(X: Floats, rows: Places, most: int) -> Places:
    """The first of these rows that are no copies."""
    kept, done = rows[:0], 0
    while done < len(rows) and len(kept) < most:
        kept, done = np.append(kept, rows[done : done + most]), done + most
        kept = kept[np.unique(first_copies(X[kept]))]
    return kept[:most]


def _missed(X: Floats, filled: Places, found: Found) -> Places:
    """Rows that are more like each other than like any topic."""
    centres = on_grid(means_of(found.X, found.topics), AXIS_STEPS)
    nearest, fits = nearest_points(X, centres)
    shortfalls = fits[filled] - np.square(centres).sum(axis=1)[nearest[filled]]
    rows = _different(
        X, filled[np.sort(np.argsort(shortfalls, kind="stable")[:_MISFITS])], _MISFITS
    )
    if len(rows) <= _COMPANIONS:
        return rows[:0]
    misfits = X[rows]
    companions = misfits[most_similar(misfits, _COMPANIONS)[:, -1]]
    offsets = misfits - companions, misfits - centres[nearest[rows]]
    is_new = np.square(offsets[0]).sum(axis=1) < np.square(offsets[1]).sum(axis=1)
    return rows[is_new]
