"""From the edges of a spanning tree to SciPy's linkage matrix."""

from numba import uintp

from covey.kernels.union_find import find
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def link_edges(
    edges: Integers, lengths: Floats, parents: Integers, nodes: Integers, linkage: Floats
) -> None:
    """Merge along `edges`, sorted by length. Each merge keeps its edge's two sides in order.

    `parents` and `nodes` are int32, and start as the numbers of the rows.
    """
    n = len(parents)
    for merge in range(n - 1):
        a, b = find(parents, edges[merge, 0]), find(parents, edges[merge, 1])
        left, right = nodes[uintp(a)], nodes[uintp(b)]
        left_size = linkage[uintp(left - n), 3] if left >= n else 1.0
        right_size = linkage[uintp(right - n), 3] if right >= n else 1.0
        linkage[merge, 0], linkage[merge, 1] = left, right
        linkage[merge, 2], linkage[merge, 3] = lengths[merge], left_size + right_size
        root, child = (a, b) if left_size >= right_size else (b, a)
        parents[uintp(child)], nodes[uintp(root)] = root, n + merge


@kernel
def orient_edges(edges: Integers, degrees: Integers, incident: Integers) -> None:
    """Turn every edge of a spanning tree to lead away from row 0. The other arrays start at zero.

    Leaves are peeled off one by one. `incident` holds the exclusive or of a row's remaining edges,
    which is the edge itself when one is left.
    """
    for edge in range(len(edges)):
        for side in range(2):
            degrees[uintp(edges[edge, side])] += 1
            incident[uintp(edges[edge, side])] ^= edge
    for start in range(1, len(degrees)):
        row = start
        while row and degrees[uintp(row)] == 1:
            edge = incident[uintp(row)]
            inner = edges[uintp(edge), 0] ^ edges[uintp(edge), 1] ^ row
            edges[uintp(edge), 0], edges[uintp(edge), 1] = inner, row
            degrees[uintp(row)] = 0
            degrees[uintp(inner)] -= 1
            incident[uintp(inner)] ^= edge
            row = inner
