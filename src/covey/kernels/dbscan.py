"""The three searches of DBSCAN: count neighbours, join core rows, and label the rest.

Each stops as soon as more neighbours could change nothing, and only a row's first few are stored.
"""

from typing import Any

from numba import uintp

from covey.kernels.instructions import LANES
from covey.kernels.masks import bits_of, lowest_bit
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
    seen: Integers,
    listed: Integers,
) -> None:
    """Add up the weights within `reach` of each row, until they are `enough`. No weights mean 1.

    `seen` starts at zero and counts the neighbours, the first of which are `listed`.
    """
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
                    i = uintp(start + r)
                    total, found = totals[i], seen[i]
                    while hits and total < enough:
                        j = other * LEAF + lowest_bit(hits)
                        hits &= hits - 1
                        if distance(tree.norm, tree.exact, start + r, tree.exact, j) <= reach:
                            total += weights[uintp(j)] if len(weights) else 1.0
                            if found < listed.shape[1]:
                                listed[i, uintp(found)] = j
                            found += 1
                    totals[i], seen[i] = total, found
                    if total >= enough:
                        search.limits[r] = DONE
                        wanting -= 1


@kernel
def join_listed(
    is_core: Any, seen: Integers, listed: Integers, parents: Integers, first: int, stop: int
) -> None:
    """Join each core row to the core rows in its list."""
    keep_loops()
    for i in range(uintp(first), uintp(stop)):
        for place in range(min(seen[i], listed.shape[1]) if is_core[i] else 0):
            if is_core[uintp(listed[i, place])]:
                union(parents, i, listed[i, place])


@kernel
def join_cores(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    reach: float,
    passive: int,
    groups: Integers,
    node_groups: Integers,
    parents: Integers,
) -> None:
    """Join the core rows within `reach` of each other. Those in the `passive` group do not search.

    If that is `NO_GROUP`, each leaf tries only the one before it. `groups` has each core row's root
    as it was before this pass, and `NO_GROUP` for other rows.
    """
    keep_loops()
    for leaf in range(first, stop):
        start, ours = leaf * LEAF, node_groups[leaf]
        if ours in (passive, NO_GROUP):
            continue
        for r in range(LEAF):
            waits = groups[uintp(start + r)] == NO_GROUP or groups[uintp(start + r)] == passive
            search.limits[r] = DONE if waits else limit_for(tree, start + r, reach)
        count, search.lists[0, 0] = int(leaf > 0), leaf - 1
        if passive != NO_GROUP:
            limit, skipped = widest_limit(search), NO_GROUP if ours == MIXED else ours
            count = near_leaves(
                queries, leaf, tree, search.lists, DONE, limit, node_groups, skipped
            )
        for at in range(count):
            other = search.lists[0, at]
            theirs = node_groups[other]
            whole = ours != MIXED and theirs != MIXED
            # A later leaf will come looking for this one, unless its rows may be passive.
            if theirs == NO_GROUP or (other > leaf and theirs != MIXED and theirs != passive):
                continue
            if whole and find(parents, ours) == find(parents, theirs):
                continue
            for p in range(screen(queries, leaf, tree, other, search)):
                i, hits = start + search.picks[p], candidates(tree, other, search, p)
                if hits:
                    hits &= outsiders(groups, other, groups[uintp(i)])
                joined = False
                while hits:
                    j = other * LEAF + lowest_bit(hits)
                    hits &= hits - 1
                    if distance(tree.norm, tree.exact, i, tree.exact, j) <= reach:
                        union(parents, i, j)
                        hits &= outsiders(groups, other, groups[uintp(j)])
                        joined = True
                if joined and whole:
                    break


@kernel
def label_listed(
    clusters: Integers, seen: Integers, listed: Integers, unlabelled: int, labels: Integers
) -> None:
    """Give each row in no cluster the least one in its list, if that is whole, or `unlabelled`.

    Other rows get -1, as does a row whose list has no cluster.
    """
    keep_loops()
    for i in range(len(labels)):
        least = unlabelled
        for place in range(
            seen[i] if clusters[i] == NO_GROUP and seen[i] <= listed.shape[1] else 0
        ):
            cluster = clusters[uintp(listed[i, place])]
            least = cluster if NO_GROUP < cluster < least else least
        must_search = clusters[i] == NO_GROUP and seen[i] > listed.shape[1]
        labels[i] = least if least < unlabelled or must_search else -1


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
    """Lower each query's label to the least group within `reach`. Negative labels stay."""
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
    starts: Integers, neighbours: Integers, is_core: Any, labels: Integers, stack: Integers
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
