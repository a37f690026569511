"""Assigns narrow rows among few centres, where measuring them all is cheaper than keeping bounds.

Here the rows are in tiles and the centres are the panel's rows, so every step is a whole vector.
Close calls are measured in float64, and of centres equally near, the first wins.
"""

from numba import uintp

from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.masks import append_lanes
from covey.kernels.membership import (
    UNSURE,
    Membership,
    ceiling_of,
    move_rows,
    nearest_exactly,
)
from covey.kernels.reductions import tagged_by_row, tags_of, two_smallest_by_lane
from covey.kernels.sketch import FAR, Centres, Frame, Rows
from covey.kernels.tiles import products
from covey.kernels.vectors import (
    column,
    keep_loops,
    load,
    maximum,
    minimum,
    multiply_add,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats
from covey.runtime.jit import kernel


@kernel
def sweep_rows(
    rows: Rows, state: Membership, tiles: Floats, found: Floats, centres: Centres, frame: Frame
) -> int:
    """Bring labels and totals up to date with the centres. Return how many rows changed cluster.

    `tiles` is the sketch of the rows, and the centres are in one group. `found` has room for
    the least and second least sketched distance of each row in a chunk.
    """
    keep_loops()
    n, k, chunk_rows = rows.exact.shape[0], len(centres.exact), len(state.proposed)
    mask, twice_less = (1 << centres.group_bits) - 1, vector_like(tiles, -2)
    changed, longest = 0, centres.longest[0]
    for start in range(0, n, chunk_rows):
        size = chunk_rows if start + chunk_rows < n else n - start
        for j in range(0, k, HEIGHT):
            for r in range(0, size, LANES):
                keys = products(centres.sketch, j, tiles, uintp(start + r) // uintp(LANES))
                keys = multiply_add(keys, twice_less, load(rows.lengths, start + r))
                keys = tagged_by_row(keys + column(centres.lengths, j), j, mask)
                best, runner_up = two_smallest_by_lane(keys)
                if j:
                    known = load(found, (0, r))
                    runner_up = minimum(
                        minimum(runner_up, load(found, (1, r))), maximum(best, known)
                    )
                    best = minimum(best, known)
                store(found, (0, r), best)
                store(found, (1, r), runner_up)

        count = 0
        for r in range(0, size, LANES):
            best, runner_up = load(found, (0, r)), load(found, (1, r))
            lengths = load(rows.lengths, start + r)
            ceiling = ceiling_of(best, lengths, centres.blur, frame.error, longest)
            labels = where(ceiling < runner_up * (1 - centres.blur), tags_of(best, mask), UNSURE)
            store(state.proposed, r, labels)
            moves = labels != load(state.labels, start + r)
            count += append_lanes(state.picks, count, moves & (lengths < FAR), r)
        for p in range(count):
            row = state.picks[p]
            if state.proposed[row] == UNSURE:
                state.proposed[row] = nearest_exactly(rows, start + row, centres, 0, k)[0]
        changed += move_rows(rows, state, frame, start, count)
    return changed
