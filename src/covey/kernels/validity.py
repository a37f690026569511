"""The three quadratic steps of DBCV. Each measures one point against all, so memory is linear."""

from typing import NamedTuple

import numpy as np

from covey.kernels.arcs import arcs
from covey.kernels.reductions import lane_sums, total
from covey.kernels.slabs import SLAB, first_true, least, load_panel, slab_distances
from covey.kernels.vectors import keep_loops, maximum, panel_like, square_root, store, where
from covey.runtime.gate import Floats
from covey.runtime.jit import kernel, phase

# How a distance in a norm becomes the metric's, up to a factor.
AS_IT_IS, ROOT, ARC = range(3)


class Cloud(NamedTuple):
    """Points, also laid out as slabs. Arrays with a value for each are padded to whole slabs."""

    points: Floats
    slabs: Floats
    norm: int
    finish: int


class Growth(NamedTuple):
    """Prim's tree as it grows. A point outside it is `lengths` from the point `parents` inside.

    Points inside have infinity in `lengths` and `cores`, and their edge's length in `edges`.
    """

    cores: Floats
    lengths: Floats
    parents: Floats
    edges: Floats


@phase
def _measure(cloud: Cloud, i: int, row: Floats) -> None:
    keep_loops()
    for s in range(len(cloud.slabs)):
        distances = slab_distances(cloud.norm, cloud.points[i], cloud.slabs, s)
        if cloud.finish == ROOT:
            distances = square_root(distances)
        elif cloud.finish == ARC:
            distances = arcs(distances)
        store(row, s * SLAB, distances)
    for j in range(len(cloud.points), len(row)):
        row[j] = np.inf


@kernel
def find_cores(cloud: Cloud, first: int, row: Floats, power: int, cores: Floats) -> None:
    """From point `first` on: the power mean, with exponent -`power`, of distances to the others.

    Equal points add nothing to the sum. Distances are divided by the least, so no power overflows.
    """
    keep_loops()
    for i in range(len(cores)):
        _measure(cloud, first + i, row)
        nearest = np.inf
        for j in range(0, len(row), SLAB):
            distances = where(
                load_panel(row, j) == 0.0, panel_like(row, np.inf), load_panel(row, j)
            )
            store(row, j, distances)
            nearest = min(nearest, least(distances))
        if nearest == np.inf:
            cores[i] = 0
            continue
        density = 0.0
        for j in range(0, len(row), SLAB):
            ratios, powers, bits = (
                panel_like(row, nearest) / load_panel(row, j),
                panel_like(row, 1),
                power,
            )
            while bits:
                powers = powers * ratios if bits & 1 else powers
                ratios, bits = ratios * ratios, bits >> 1
            density += total(lane_sums(powers))
        cores[i] = nearest * ((len(cloud.points) - 1) / density) ** (1 / power)


@kernel
def grow_tree(cloud: Cloud, newest: int, steps: int, row: Floats, growth: Growth) -> int:
    """Take `newest` into the tree of mutual reachability, and so on for `steps`. Return the next.

    Of equally near points the first joins, and of equally near parents it takes the first.
    """
    keep_loops()
    cores, lengths, parents, edges = growth
    for _ in range(steps):
        i, core, lowest = newest, cores[newest], np.inf
        edges[i], lengths[i], cores[i] = lengths[i], np.inf, np.inf
        _measure(cloud, i, row)
        for j in range(0, len(row), SLAB):
            reach = maximum(maximum(load_panel(row, j), load_panel(cores, j)), core)
            known, own, offered = load_panel(lengths, j), load_panel(parents, j), panel_like(row, i)
            better = (reach < known) | ((reach == known) & (offered < own) & (reach < np.inf))
            known = where(better, reach, known)
            store(lengths, j, known)
            store(parents, j, where(better, offered, own))
            if least(known) < lowest:
                lowest = least(known)
                newest = j + first_true(known == lowest)
    return newest


@kernel
def find_gaps(
    cloud: Cloud, first: int, row: Floats, cores: Floats, labels: Floats, gaps: Floats
) -> None:
    """From point `first` on: the least mutual reachability to a point with another label."""
    keep_loops()
    for i in range(first, first + len(gaps)):
        _measure(cloud, i, row)
        gap = np.inf
        for j in range(0, len(row), SLAB):
            reach = maximum(load_panel(row, j), load_panel(cores, j))
            same = load_panel(labels, j) == labels[i]
            gap = min(gap, least(where(same, panel_like(row, np.inf), reach)))
        gaps[i - first] = max(gap, cores[i])
