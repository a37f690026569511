"""The three searches of DBSCAN: count neighbours, join core rows, and label the rest.

None stores a list of neighbours, and each stops as soon as more of them could change nothing.
"""

from numba import uintp

from covey.kernels.instructions import LANES
from covey.kernels.masks import bits_of, lowest_bit, popcount
from covey.kernels.nearest import home_bits, round_of_leaves
from covey.kernels.search import (
    DONE,
    MIXED,
    NO_GROUP,
    ROUNDS,
    Search,
    candidates,
    distance,
    limit_for,
    near_leaves,
    outsiders,
    screen,
    widest_limit,
)
from covey.kernels.tree import LEAF, Tree
from covey.kernels.union_find import find, union
from covey.kernels.vectors import keep_loops, load, vector_like
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# How far `join_cores` looks from a leaf.
WITHIN, NEXT_DOOR, EVERYWHERE = range(3)


@kernel
def count_neighbours(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    reach: float,
    weights: Floats,
    enough: float,
    totals: Floats,
) -> None:
    """Add up the weights within `reach` of each row, until they are `enough`. No weights mean 1."""
    keep_loops()
    bits = home_bits(enough if enough < tree.size else 1)
    for leaf in range(first, stop):
        start, wanting, done = leaf * LEAF, 0, DONE
        for r in range(LEAF):
            totals[uintp(start + r)] = 0
            search.limits[r] = limit_for(tree, start + r, reach) if start + r < tree.size else DONE
            wanting += start + r < tree.size
        # The limits do not shrink, so the middle round would gain nothing.
        for turn in range(0, ROUNDS, ROUNDS - 1):
            count, done = round_of_leaves(queries, leaf, tree, search, turn, leaf, bits, done)
            for at in range(count):
                other = search.lists[0, at]
                if not wanting or (turn and other >> bits == leaf >> bits):
                    continue
                for p in range(screen(queries, leaf, tree, other, search)):
                    r, hits = search.picks[p], candidates(tree, other, search, p)
                    if not hits:
                        continue
                    total = totals[uintp(start + r)]
                    while hits and total < enough:
                        j = other * LEAF + lowest_bit(hits)
                        hits &= hits - 1
                        if distance(tree.norm, tree.exact, start + r, tree.exact, j) <= reach:
                            total += weights[uintp(j)] if len(weights) else 1.0
                    totals[uintp(start + r)] = total
                    if total >= enough:
                        search.limits[r] = DONE
                        wanting -= 1


@kernel
def join_cores(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    reach: float,
    scope: int,
    groups: Integers,
    node_groups: Integers,
    parents: Integers,
) -> None:
    """Join the core rows within `reach` of each other, looking as far as `scope` says.

    `groups` has each core row's root as it was before this pass, and `NO_GROUP` for other rows.
    """
    keep_loops()
    for leaf in range(first, stop):
        start, ours = leaf * LEAF, node_groups[leaf]
        if ours == NO_GROUP:
            continue
        for r in range(LEAF):
            is_core = groups[uintp(start + r)] != NO_GROUP
            search.limits[r] = limit_for(tree, start + r, reach) if is_core else DONE
        if scope == EVERYWHERE:
            limit, skipped = widest_limit(search), NO_GROUP if ours == MIXED else ours
            count = near_leaves(
                queries, leaf, tree, search.lists, DONE, limit, node_groups, skipped
            )
        else:
            count, search.lists[0, 0] = int(leaf >= scope), leaf - scope
        for at in range(count):
            other = search.lists[0, at]
            if scope == EVERYWHERE and other >= leaf - 1:
                break
            theirs = node_groups[other]
            whole = ours != MIXED and theirs != MIXED
            if theirs == NO_GROUP or (whole and find(parents, ours) == find(parents, theirs)):
                continue
            # Within a leaf, rows are taken in the order they are reached, and each only once.
            unreached, waiting = outsiders(groups, other, NO_GROUP), 0
            picked = screen(queries, leaf, tree, other, search)
            cores = unreached
            for turn in range(picked):
                p = turn
                if scope == WITHIN:
                    waiting = waiting or unreached & -unreached
                    unreached &= ~waiting
                    p = popcount(cores & ((waiting & -waiting) - 1))
                    waiting &= waiting - 1
                i = start + search.picks[uintp(p)]
                hits = candidates(tree, other, search, uintp(p)) & unreached
                if hits and scope != WITHIN:
                    hits &= outsiders(groups, other, groups[uintp(i)])
                joined = False
                while hits:
                    bit, j = hits & -hits, other * LEAF + lowest_bit(hits)
                    hits ^= bit
                    if distance(tree.norm, tree.exact, i, tree.exact, j) <= reach:
                        union(parents, i, j)
                        joined = True
                        if scope == WITHIN:
                            unreached, waiting = unreached ^ bit, waiting | bit
                        else:
                            hits &= outsiders(groups, other, groups[uintp(j)])
                if (joined and whole) or not unreached:
                    break


@kernel
def label_borders(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    reach: float,
    groups: Integers,
    node_groups: Integers,
    labels: Integers,
) -> None:
    """Lower each query's label to the least group within `reach`. Negative labels are left alone."""
    keep_loops()
    for leaf in range(first, stop):
        start = leaf * LEAF
        for r in range(LEAF):
            wanted = labels[uintp(start + r)] >= 0
            search.limits[r] = limit_for(queries, start + r, reach) if wanted else DONE
        limit = widest_limit(search)
        if limit < 0:
            continue
        for at in range(
            near_leaves(queries, leaf, tree, search.lists, DONE, limit, node_groups, NO_GROUP)
        ):
            other = search.lists[0, at]
            # A leaf in one group matters only to the rows that have no lower label yet.
            useful = 0
            for r in range(0, LEAF, LANES):
                useful |= bits_of(vector_like(labels, node_groups[other]) < load(labels, start + r))
            for p in range(screen(queries, leaf, tree, other, search) if useful else 0):
                i, hits = uintp(start + search.picks[p]), candidates(tree, other, search, p)
                while hits:
                    j = other * LEAF + lowest_bit(hits)
                    hits &= hits - 1
                    group = groups[uintp(j)]
                    if (
                        NO_GROUP < group < labels[i]
                        and distance(tree.norm, queries.exact, i, tree.exact, j) <= reach
                    ):
                        labels[i] = group


@kernel
def expand_clusters(
    starts: Integers, neighbours: Integers, is_core: Integers, labels: Integers, stack: Integers
) -> None:
    """Label a graph of neighbourhoods as the textbook does. `labels` start at -1."""
    label = 0
    for seed in range(len(labels)):
        if labels[seed] >= 0 or not is_core[seed]:
            continue
        labels[seed], stack[0], height = label, seed, 1
        while height:
            height -= 1
            i = stack[height]
            for at in range(starts[i], starts[i + 1] if is_core[i] else 0):
                if labels[neighbours[at]] < 0:
                    labels[neighbours[at]], stack[height] = label, neighbours[at]
                    height += 1
        label += 1


@kernel
def number_clusters(roots: Integers, order: Integers, firsts: Integers) -> None:
    """Lower `firsts[root]` to the least original number among the rows under each root."""
    for i in range(len(order)):
        if roots[i] != NO_GROUP and order[i] < firsts[roots[i]]:
            firsts[roots[i]] = order[i]
