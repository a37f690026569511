"""Density-based clustering validation, or DBCV (Moulavi and others, 2014).

A cluster is good if its sparsest inner place is denser than the gap to any other, whatever its
shape. Many spanning trees are equally short, and the score depends on which is taken. Here rows are
ordered from the densest, and ties go to the first, so the order of the input makes no difference.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.algorithms.geometry import PLAIN, Geometry
from covey.kernels.slabs import slabs_of, whole_slabs
from covey.kernels.validity import (
    ARC,
    AS_IT_IS,
    ROOT,
    Cloud,
    Growth,
    find_cores,
    find_gaps,
    grow_tree,
)
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.progress import announce, heed
from covey.runtime.threads import map_threads, split

_FINISHES = {"euclidean": ROOT, "haversine": ARC}

# One call of a kernel reads about this many values: a few milliseconds, so Ctrl-C is prompt.
_CALL_VALUES = 1 << 23


class Interior(NamedTuple):
    """The points of a cluster that are not leaves of its tree, and the longest edge among them."""

    points: Floats
    cores: Floats
    sparseness: float


def cluster_validities(
    points: Floats, labels: Integers, d: int, geometry: Geometry = PLAIN
) -> Floats:
    """Each cluster's validity, from -1 to 1, for points that `geometry` embedded from `d` columns.

    Labels are from 0, and name two clusters or more, each of two rows or more.
    """
    # A key at a time, since `lexsort` would keep Ctrl-C waiting.
    order = np.arange(len(points))
    for key in (*points.T[::-1], labels):
        order = order[key[order].argsort(kind="stable")]
    clusters = np.split(points[order], np.cumsum(np.bincount(labels))[:-1])
    announce("Measuring density validity")
    interiors = map_threads(_interior, clusters, d, geometry)

    inner_points, cores, sparseness = zip(*interiors, strict=True)
    sizes = list(map(len, cores))
    owners = _padded(np.repeat(np.arange(len(sizes)), sizes))
    cloud = _cloud(np.concatenate(inner_points), geometry)
    gaps = _for_each_point(find_gaps, cloud, _padded(np.concatenate(cores)), owners)
    separations = np.minimum.reduceat(gaps, np.cumsum(sizes) - sizes)
    larger = np.maximum(separations, sparseness)
    return np.divide(separations - sparseness, larger, out=np.zeros(len(sizes)), where=larger > 0)


def _interior(points: Floats, d: int, geometry: Geometry) -> Interior:
    cores = _for_each_point(find_cores, _cloud(points, geometry), d)
    order = cores.argsort(kind="stable")
    points, cores = points[order], cores[order]
    parents, lengths = _spanning_tree(_cloud(points, geometry), cores)

    children = np.arange(1, len(points))
    inner = np.bincount(np.concatenate([parents, children])) > 1
    inner_edges = inner[parents] & inner[children]
    # As in the authors' code, a tree with no inner edge or point falls back on what it has.
    sparseness = (lengths[inner_edges] if inner_edges.any() else lengths).max()
    inner |= not inner.any()
    return Interior(points[inner], cores[inner], sparseness)


def _spanning_tree(cloud: Cloud, cores: Floats) -> tuple[Integers, Floats]:
    """The parent of each point after the first, and the length of the edge to it."""
    n, row = len(cores), _padded(cores)
    growth = Growth(row.copy(), *np.full((3, len(row)), np.inf))
    newest = 0
    for span in _calls(cloud):
        heed()
        newest = grow_tree(cloud, newest, span.stop - span.start, row, growth)
    return growth.parents[1:n].astype(np.intp), growth.edges[1:n]


def _for_each_point(find: Callable[..., None], cloud: Cloud, *args: object) -> Floats:
    found = np.empty(len(cloud.points))

    def fill(span: slice) -> None:
        find(cloud, span.start, np.empty(whole_slabs(len(found))), *args, found[span])

    map_threads(fill, _calls(cloud))
    return found


def _calls(cloud: Cloud) -> list[slice]:
    return split(len(cloud.points), max(1, _CALL_VALUES // cloud.points.size))


def _cloud(points: Floats, geometry: Geometry) -> Cloud:
    finish = _FINISHES.get(geometry.name, AS_IT_IS)
    return Cloud(frozen(points), slabs_of(points), geometry.norm, finish)


def _padded(values: Floats | Integers) -> Floats:
    padded = np.full(whole_slabs(len(values)), np.inf)
    padded[: len(values)] = values
    return padded
