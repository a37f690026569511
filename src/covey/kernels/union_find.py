"""Union-find that several threads may share. A set's root is its lowest member.

So the outcome does not depend on who joined what first (Anderson and Woll, "Wait-free parallel
algorithms for the union-find problem", 1991).
"""

from typing import Any

from numba import int32, types
from numba.extending import intrinsic

from covey.kernels.instructions import address
from covey.runtime.gate import Integers
from covey.runtime.jit import inline, kernel


@intrinsic
def _read(_: Any, parents: Any, i: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature.args, args), "monotonic", 4)

    return types.int32(parents, i), emit


@intrinsic
def _write(_: Any, parents: Any, i: Any, parent: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store_atomic(
            args[2], address(context, builder, signature.args, args), "monotonic", 4
        )

    return types.none(parents, i, types.int32), emit


@intrinsic
def _adopt(_: Any, parents: Any, root: Any, parent: Any) -> Any:
    """Give `root` a parent, unless another thread just has."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = address(context, builder, signature.args, args)
        return builder.extract_value(builder.cmpxchg(place, args[1], args[2], "monotonic"), 1)

    return types.boolean(parents, types.int32, types.int32), emit


@inline
def find(parents: Integers, i: int) -> int:
    """The root of `i` in int32 `parents`. The path to it is halved on the way."""
    node = int32(i)
    while True:
        parent = _read(parents, node)
        above = _read(parents, parent)
        if above == parent:
            return parent
        _write(parents, node, above)
        node = above


@inline
def union(parents: Integers, i: int, j: int) -> bool:
    """Join the sets of `i` and `j`. Return whether they were two."""
    while True:
        a, b = find(parents, i), find(parents, j)
        if a == b:
            return False
        if _adopt(parents, a if a > b else b, b if a > b else a):
            return True


@kernel
def flatten(parents: Integers) -> None:
    """Point every member straight at its root."""
    for i in range(len(parents)):
        parents[i] = _read(parents, _read(parents, i))


@kernel
def join_edges(parents: Integers, edges: Integers) -> None:
    """Join the two ends of every edge."""
    for edge in range(len(edges)):
        union(parents, edges[edge, 0], edges[edge, 1])
