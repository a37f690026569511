"""One round of Borůvka's algorithm: each component's shortest edge to another, then the merges.

An edge is as long as the largest of its rows' core distances and their distance times `stretch`.
Edges are looked for among the stored neighbours first, and in the tree only for rows whose unlisted
edges might be shorter still. Tied edges may close a cycle, and the merge drops those.
"""

import math
from typing import NamedTuple

from numba import uintp

from covey.kernels.masks import lowest_bit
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
    round_limit,
    screen,
)
from covey.kernels.tree import LEAF, Tree
from covey.kernels.union_find import union
from covey.kernels.vectors import keep_loops
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


class Forest(NamedTuple):
    """What each row knows, in tree order and in reduced distances.

    `groups` numbers the components. `partners` and `lengths` are a row's best known edge out of its
    component. No edge out of it that is missing from `neighbours` is shorter than `floors`. A
    partner of -1 means that all of a row's listed neighbours are inside its component.
    """

    cores: Floats
    neighbours: Integers
    distances: Floats
    groups: Integers
    partners: Integers
    lengths: Floats
    floors: Floats
    stretch: float


@kernel
def offer_listed(tree: Tree, forest: Forest, first: int, stop: int) -> None:
    """Renew the edges of the rows whose partners have joined them, from their lists."""
    keep_loops()
    cores, neighbours, distances, groups, partners, lengths, _, stretch = forest
    for i in range(uintp(first), uintp(stop)):
        group, partner, best = groups[i], partners[i], math.inf
        if partner >= 0 and groups[uintp(partner)] != group:
            continue
        listed, partner = neighbours.shape[1] if partner >= 0 else 0, -1
        for place in range(listed):
            j = uintp(neighbours[i, place])
            length = distances[i, place] * stretch
            length = cores[j] if cores[j] > length else length
            length = length if groups[j] != group else math.inf
            partner = neighbours[i, place] if length < best else partner
            best = length if length < best else best
        partners[i], lengths[i] = partner, cores[i] if cores[i] > best else best


@kernel
def bound_groups(
    tree: Tree, forest: Forest, bounds: Floats, ends: Integers, sizes: Integers, fresh: bool
) -> None:
    """Lower each component's bound to its rows' shortest edge, and note that edge's `ends`.

    If `fresh`, count the rows too, and try the edges between rows that are next to each other in
    the tree, so that every component has some edge.
    """
    keep_loops()
    cores, _, _, groups, partners, lengths, _, stretch = forest
    for i in range(tree.size):
        group = uintp(groups[i])
        if lengths[i] < bounds[group]:
            bounds[group], ends[group, 0], ends[group, 1] = lengths[i], i, partners[i]
    for i in range(tree.size if fresh else 0):
        sizes[uintp(groups[i])] += 1
        if i and groups[i] != groups[i - 1]:
            length = distance(tree.norm, tree.exact, i, tree.exact, i - 1) * stretch
            length = cores[i] if cores[i] > length else length
            length = cores[i - 1] if cores[i - 1] > length else length
            for side in range(i - 1, i + 1):
                group = uintp(groups[side])
                if length < bounds[group]:
                    bounds[group], ends[group, 0], ends[group, 1] = length, i - 1, i


@kernel
def offer_searched(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    forest: Forest,
    node_groups: Integers,
    bounds: Floats,
    held: Integers,
    tightened: Floats,
) -> None:
    """Search for edges shorter than their components' `bounds`.

    Bounds that tighten are kept in a small table of this call's own, `held` and `tightened`, so
    that what is found does not depend on other threads.
    """
    keep_loops()
    cores, _, _, groups, partners, lengths, floors, stretch = forest
    slots = len(held) - 1
    for leaf in range(first, stop):
        start, size = (
            leaf * LEAF,
            LEAF if (leaf + 1) * LEAF < tree.size else tree.size - leaf * LEAF,
        )
        skipped = NO_GROUP if node_groups[leaf] == MIXED else node_groups[leaf]
        done, at, count, turn, stale = DONE, 0, 0, 0, True
        while True:
            if stale:
                for r in range(LEAF):
                    search.limits[r] = DONE
                for r in range(size):
                    i = uintp(start + r)
                    group = groups[i]
                    bound = (
                        tightened[group & slots]
                        if held[group & slots] == group
                        else bounds[uintp(group)]
                    )
                    if floors[i] < bound:
                        search.limits[r] = limit_for(tree, i, bound / stretch)
                stale = False
            if at == count:
                turn += 1
                limit = round_limit(search, turn)
                if turn == ROUNDS or limit < 0:
                    break
                at, count = (
                    0,
                    near_leaves(
                        queries, leaf, tree, search.lists, done, limit, node_groups, skipped
                    ),
                )
                done = limit
                continue
            other = search.lists[0, uintp(at)]
            at += 1
            for p in range(screen(queries, leaf, tree, other, search)):
                i, hits = uintp(start + search.picks[p]), candidates(tree, other, search, p)
                if not hits:
                    continue
                group = groups[i]
                hits &= outsiders(groups, other, group)
                slot = uintp(group & slots)
                bound = tightened[slot] if held[slot] == group else bounds[uintp(group)]
                bound = lengths[i] if lengths[i] < bound else bound
                while hits and floors[i] < bound:
                    j = other * LEAF + lowest_bit(hits)
                    hits &= hits - 1
                    if cores[uintp(j)] >= bound:
                        continue
                    length = distance(tree.norm, tree.exact, i, tree.exact, j) * stretch
                    if length < bound:
                        bound = cores[uintp(j)] if cores[uintp(j)] > length else length
                        bound = cores[i] if cores[i] > bound else bound
                        lengths[i], partners[i] = bound, j
                        held[slot], tightened[slot], stale = group, bound, True


@kernel
def raise_floors(forest: Forest, bounds: Floats, size: int) -> None:
    """No edge out of a component is shorter than its shortest."""
    for i in range(size):
        bound = bounds[uintp(forest.groups[i])]
        forest.floors[i] = bound if bound > forest.floors[i] else forest.floors[i]


@kernel
def merge_groups(
    groups: Integers,
    bounds: Floats,
    ends: Integers,
    parents: Integers,
    edges: Integers,
    lengths: Floats,
) -> int:
    """Join each component along its edge, unless its bound is negative. Return how many edges.

    They are written to `edges` and `lengths`, and `parents` ends up as the components' new numbers.
    """
    keep_loops()
    count = 0
    for group in range(len(bounds)):
        a, b = ends[group, 0], ends[group, 1]
        if bounds[group] >= 0 and union(parents, groups[a], groups[b]):
            edges[count, 0], edges[count, 1], lengths[count] = a, b, bounds[group]
            count += 1
    # Parents come before their children, so they have their new numbers by then.
    number = 0
    for group in range(len(bounds)):
        is_root = parents[group] == group
        parents[group] = number if is_root else parents[uintp(parents[group])]
        number += is_root
    return count
