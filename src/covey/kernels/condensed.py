"""HDBSCAN's condensed tree: the clusters that a hierarchy holds, and which of them to keep.

All merges of one height are undone together, so the order of tied edges, and with it the order of
the rows, makes no difference. Nothing recurses.
"""

from typing import NamedTuple

from numba import uintp

from covey.kernels.vectors import keep_loops
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# Stabilities closer than this share are equal. Their sums round differently in different orders.
_TIED = 1e-12

# What becomes of a merge's rows when it is undone.
_CONTINUE, _SPLIT, _FALLEN = range(3)


class CondensedTree(NamedTuple):
    """Clusters, numbered from the root down, and where each row leaves them. All are heights.

    A cluster appears at `births` and has lost its last own row, or split, by `deaths`. Row `i`
    falls out of cluster `homes[i]` at `exits[i]`. Stability is in density: one over height.
    """

    parents: Integers
    sizes: Integers
    births: Floats
    deaths: Floats
    stabilities: Floats
    homes: Integers
    exits: Floats


@kernel
def condense(linkage: Floats, least: int, tree: CondensedTree, work: Integers, fell: Floats) -> int:
    """Fill in the tree below its root, and count its clusters. None has fewer than `least` rows.

    `work` has four rows and `fell` one value for each merge.
    """
    keep_loops()
    n = len(linkage) + 1
    # How many large parts are left when a merge, and those tied with it below, are undone.
    for merge in range(n - 1):
        large = 0
        for side in range(2):
            child = int(linkage[merge, side]) - n
            if child >= 0 and linkage[uintp(child), 2] == linkage[merge, 2]:
                large += work[0, uintp(child)]
            elif child >= 0:
                large += linkage[uintp(child), 3] >= least
        work[0, merge] = large

    # Breadth first, which numbers the clusters as scikit-learn does.
    work[1, 0], work[2, 0], work[3, 0] = n - 2, 0, _SPLIT if work[0, n - 2] > 1 else _CONTINUE
    count = queued = 1
    for turn in range(n - 1):
        merge, cluster, fate = uintp(work[1, turn]), uintp(work[2, turn]), work[3, turn]
        height = fell[turn] if fate == _FALLEN else linkage[merge, 2]
        for side in range(2):
            child = int(linkage[merge, side]) - n
            home, next_fate = work[2, turn], fate
            if fate != _FALLEN and (child < 0 or linkage[uintp(child), 2] != height):
                size = linkage[uintp(child), 3] if child >= 0 else 1.0
                next_fate = _FALLEN
                if size >= least:
                    next_fate = _SPLIT if work[0, uintp(child)] > 1 else _CONTINUE
                if size < least or fate == _SPLIT:
                    if 1 / height > 1 / tree.births[cluster]:
                        tree.stabilities[cluster] += size * (1 / height - 1 / tree.births[cluster])
                    tree.deaths[cluster] = (
                        height if height < tree.deaths[cluster] else tree.deaths[cluster]
                    )
                if size >= least and fate == _SPLIT:
                    tree.parents[count], tree.sizes[count], tree.births[count] = home, size, height
                    home = count
                    count += 1
            if child < 0:
                tree.homes[uintp(child + n)], tree.exits[uintp(child + n)] = home, height
            else:
                work[1, queued], work[2, queued], work[3, queued] = child, home, next_fate
                fell[queued] = height
                queued += 1
    return count


@kernel
def weigh_clusters(
    tree: CondensedTree, largest: int, below: Floats, worthy: Integers, floors: Floats
) -> None:
    """Mark as `worthy` the clusters that are as stable as any choice among their descendants.

    None is larger than `largest`. `below` starts at zero. `floors` starts as the deaths, and ends
    as the lowest height under each cluster.
    """
    keep_loops()
    for cluster in range(len(below) - 1, -1, -1):
        own = tree.stabilities[cluster]
        worthy[cluster] = below[cluster] <= own * (1 + _TIED) and tree.sizes[cluster] <= largest
        if cluster:
            parent = uintp(tree.parents[cluster])
            below[parent] += own if worthy[cluster] else below[cluster]
            floors[parent] = floors[cluster] if floors[cluster] < floors[parent] else floors[parent]


@kernel
def inherit(parents: Integers, marks: Integers, topmost: bool) -> None:
    """Pass marks, which are not negative, down to the unmarked, or with `topmost` to all below."""
    for cluster in range(1, len(parents)):
        above = marks[uintp(parents[cluster])]
        if marks[cluster] < 0 or (topmost and above >= 0):
            marks[cluster] = above
