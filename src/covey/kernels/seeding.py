"""The steps of greedy k-means++: draw trial centres, weigh them all in one pass, keep one."""

from typing import NamedTuple

from numba import uintp

from covey.kernels.instructions import DOUBLE_LANES, HEIGHT, LANES
from covey.kernels.masks import WORD, lowest_bit, rows_with_bit, store_masks
from covey.kernels.reductions import lane_of, lane_sums, total
from covey.kernels.rows import exact_distance
from covey.kernels.sketch import GROW, TINY, Centres, Frame, Rows
from covey.kernels.tiles import products
from covey.kernels.vectors import (
    column,
    keep_loops,
    load,
    minimum,
    multiply_add,
    vector_like,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# Rows are summed in runs: short enough for float32, and to search one at each draw.
RUN = 256


class Seeding(NamedTuple):
    """What a block knows of the centres chosen so far. Its rows are padded to whole runs.

    `closest` is each row's squared distance to the nearest of them, and `reach` the same in the
    sketch, less the row's own squared length. `shares` are the weights in float32, at most 1.
    `masses` has the weighted sum of `closest` over each run. `hopes[t, i]` has a bit for each
    trial centre in tile `t` that may be closer to row `i`.
    """

    closest: Floats
    reach: Floats
    shares: Floats
    masses: Floats
    hopes: Integers
    picked: Integers


@kernel
def draw_row(masses: Floats, closest: Floats, weights: Floats, target: float) -> int:
    """The row at which the running sum of weighted `closest` passes `target`.

    Rounding can leave it unreached. The last row with any mass then stands in, or else row 0.
    """
    first = 0
    for run in range(len(masses)):
        if masses[run] > 0:
            first = run * RUN
            if target < masses[run]:
                break
            target -= masses[run]
    row = 0
    for i in range(first, first + RUN):
        mass = weights[i] * closest[i]
        if mass > 0:
            row = i
            if target < mass:
                break
            target -= mass
    return row


@kernel
def weigh_trials(rows: Rows, state: Seeding, trials: Centres, gains: Floats) -> None:
    """Add to `gains` an upper bound on the inertia that each trial saves, and set `hopes`.

    The gains are in the units of the sketch and of `shares`.
    """
    keep_loops()
    n, twice_less = rows.exact.shape[0], vector_like(trials.lengths, -2)
    for start in range(0, n, RUN):
        for t in range(len(trials.tiles)):
            lengths = load(trials.lengths, t * LANES)
            change = vector_like(trials.lengths, 0)
            for i in range(start, start + RUN if start + RUN < n else n, HEIGHT):
                excess = multiply_add(
                    products(rows.sketch, i, trials.tiles, t), twice_less, lengths
                )
                excess = excess - column(state.reach, i)
                store_masks(state.hopes, (t, i), excess < 0)
                change = change + lane_sums(minimum(excess, 0) * column(state.shares, i))
            for lane in range(LANES):
                gains[t * LANES + lane] -= lane_of(change, lane)


@kernel
def try_centre(
    rows: Rows, state: Seeding, trials: Centres, frame: Frame, j: int, keep: bool
) -> float:
    """Return the inertia that trial `j` saves, exactly; or `keep` it, and return what is left."""
    t, lane = j // LANES, j % LANES
    units = frame.scale * frame.scale * GROW
    saved = left = 0.0
    for run in range(len(state.masses)):
        start = run * RUN
        count = 0
        for i in range(start, start + RUN, WORD):
            hopeful = rows_with_bit(state.hopes, (t, i), lane)
            while hopeful:
                state.picked[uintp(count)] = i + lowest_bit(hopeful)
                hopeful &= hopeful - 1
                count += 1
        for p in range(count):
            row = state.picked[p]
            distance = exact_distance(rows.exact, row, trials.exact, trials.exact_lengths, j)
            before = state.closest[row]
            after = distance if distance < before else before
            if keep:
                state.closest[row] = after
                state.reach[row] = after * units - rows.lengths[row] + TINY
            else:
                saved += rows.weights[row] * (before - after)
        if keep and count:
            mass = vector_like(state.closest, 0)
            for i in range(start, start + RUN, DOUBLE_LANES):
                mass = multiply_add(load(rows.weights, i), load(state.closest, i), mass)
            state.masses[run] = total(mass)
        left += state.masses[run]
    return left if keep else saved
