"""Sums of distances between clusters. Each pair of rows is measured once and serves both."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import uintp

from covey.kernels.arcs import arcs
from covey.kernels.instructions import HEIGHT
from covey.kernels.reductions import lane_sums, row_sums
from covey.kernels.tiles import chebyshev_distances, manhattan_distances, squared_distances
from covey.kernels.vectors import (
    column,
    load,
    multiply_add,
    panel_like,
    square_root,
    store,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, kernel


class Segments(NamedTuple):
    """Rows in order of cluster, cut into segments that each lie within one cluster.

    Every cluster is padded to whole panels and tiles, and `real` is 0 for the padding, else 1.
    Segment `s` is rows `starts[s]` to `starts[s + 1]`. If it is the last of its cluster then
    `closes[s]` is the cluster's size, and otherwise 0.
    """

    points: Floats
    tiles: Floats
    real: Floats
    starts: Integers
    closes: Integers


def _summing(name: str, measure: Callable[..., Any]) -> Callable[..., None]:
    """Make the kernel that measures segment `s` against itself and every later row.

    Its own rows get in `own` their sum over the rest of their cluster, and in `nearest` their least
    mean over a later cluster. Later rows get in `sums` their sum over the segment. `work` has two
    zeroed rows, each as long as any segment.
    """

    def sum_distances(
        segments: Segments, s: int, work: Floats, own: Floats, nearest: Floats, sums: Floats
    ) -> None:
        points, tiles, real, starts, closes = segments
        width = tiles.shape[2]
        first, size = starts[s], starts[s + 1] - starts[s]
        at_home = True
        for other in range(s, len(closes)):
            start, stop = starts[other], starts[other + 1]
            for i in range(first, first + size, HEIGHT):
                across = panel_like(points, 0)
                t = start // width
                for j in range(start, stop, width):
                    distances = measure(points, i, tiles, t)
                    across = multiply_add(distances, load(real, j), across)
                    down = lane_sums(distances * column(real, i))
                    store(work, (0, j - start), load(work, (0, j - start)) + down)
                    t += 1
                store(work, (1, i - first), row_sums(across))

            # The segment's own places in `sums` hold its running sums over the current cluster.
            for j in range(stop - start):
                if other > s:
                    sums[uintp(start + j)] = work[0, j]
                work[0, j] = 0
            for r in range(size):
                i = uintp(first + r)
                sums[i] += work[1, r]
                if closes[other]:
                    if at_home:
                        own[i] = sums[i]
                    elif sums[i] < nearest[i] * closes[other]:
                        nearest[i] = sums[i] / closes[other]
                    sums[i] = 0
            at_home &= closes[other] == 0

    sum_distances.__qualname__ = f"sum_{name}"  # which names it in the cache
    return kernel(sum_distances)


@inline
def _straight(points: Floats, i: int, tiles: Floats, t: int) -> Any:
    return square_root(squared_distances(points, i, tiles, t))


@inline
def _along_sphere(points: Floats, i: int, tiles: Floats, t: int) -> Any:
    return arcs(squared_distances(points, i, tiles, t))


# A kernel for each metric, so that a user waits only for theirs to compile.
SUM_DISTANCES = {
    name: _summing(name, measure)
    for name, measure in [
        ("euclidean", _straight),
        ("manhattan", manhattan_distances),
        ("chebyshev", chebyshev_distances),
        ("haversine", _along_sphere),
    ]
}
