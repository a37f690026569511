"""Joining the edges of a spanning tree under a condition. Edges come shortest first."""

from covey.kernels.union_find import find, union
from covey.runtime.gate import Integers
from covey.runtime.jit import kernel


@kernel
def order_by_genie(edges: Integers, limit: float, space: Integers, order: Integers) -> None:
    """The `order` in which Genie joins the edges, holding the sizes' Gini index under `limit`.

    `space` has four int32 rows of zeros, each one longer than the number of rows.
    """
    n = len(edges) + 1
    parents, sizes, tally, present = space[0], space[1], space[2], space[3]
    for row in range(n):
        parents[row], sizes[row] = row, 1
    # `present` lists the sizes that occur, and `spread` sums all their pairs' differences.
    tally[1], present[0], kinds, spread = n, 1, 1, 0
    shortest, smallest, sought = 0, 1, 0
    for step in range(n - 1):
        while find(parents, edges[shortest, 0]) == find(parents, edges[shortest, 1]):
            shortest += 1
        while tally[smallest] == 0:
            smallest, sought = smallest + 1, 0
        is_uneven = spread > limit * (n - step - 1) * n
        edge = max(shortest, sought) if is_uneven else shortest
        while True:
            a, b = find(parents, edges[edge, 0]), find(parents, edges[edge, 1])
            if not is_uneven or (a != b and min(sizes[a], sizes[b]) == smallest):
                break
            edge = sought = edge + 1
        order[step] = edge

        left, right = sizes[a], sizes[b]
        tally[left] -= 1
        tally[right] -= 1
        spread -= abs(left - right)
        kept = 0
        for kind in range(kinds):
            size = present[kind]
            change = abs(size - left - right) - abs(size - left) - abs(size - right)
            spread += tally[size] * change
            present[kept] = size
            kept += tally[size] > 0
        present[kept] = left + right
        kinds = kept + (tally[left + right] == 0)
        tally[left + right] += 1
        parents[max(a, b)], sizes[min(a, b)] = min(a, b), left + right


@kernel
def spread_labels(edges: Integers, parents: Integers, labels: Integers) -> None:
    """Give each row labelled -1 the label that reaches it over the shortest edges.

    `parents` is int32, and starts as the numbers of the rows.
    """
    for edge in range(len(edges)):
        a, b = find(parents, edges[edge, 0]), find(parents, edges[edge, 1])
        if min(labels[a], labels[b]) < 0:
            labels[min(a, b)], labels[max(a, b)] = max(labels[a], labels[b]), -1
            union(parents, a, b)
    for row in range(len(labels)):
        labels[row] = labels[find(parents, row)]
