"""Each cluster's cheapest partner under Ward's method, by brute force on packed sketches.

The sketches give a lower bound on every cost (see `kernels.sketch`), and only the pairs that might
beat the best so far are measured exactly. `reach` is as in `kernels.centroids`.
"""

from typing import NamedTuple

import numpy as np

from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.masks import lowest_bit, store_masks
from covey.kernels.rows import exact_distance
from covey.kernels.sketch import FAR, GROW, TINY, Rows
from covey.kernels.slabs import least
from covey.kernels.tiles import products
from covey.kernels.vectors import column, load, multiply_add, vector_like
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel, phase


class Field(NamedTuple):
    """All the centroids, sketched at `scale`. `rough_reach` is float32, and fills whole tiles."""

    rows: Rows
    tiles: Floats
    scale: float
    reach: Floats
    rough_reach: Floats


@phase
def _try_partners(
    field: Field, i: int, first: int, lanes: int, partners: Integers, costs: Floats
) -> float:
    """Measure `i` against some lanes of a tile. Return its best cost in the sketch's units."""
    points, reach = field.rows.exact, field.reach
    while lanes:
        j = first + lowest_bit(lanes)
        lanes &= lanes - 1
        if j != i and j < len(reach):
            cost = exact_distance(points, i, points, points, j) / (reach[i] + reach[j])
            if cost < costs[i]:
                partners[i], costs[i] = j, cost
    return float(costs[i] * field.scale * field.scale * GROW + TINY if costs[i] else -FAR)


@kernel
def find_partners(
    field: Field,
    picks: Integers,
    partners: Integers,
    costs: Floats,
    limits: Floats,
    masks: Integers,
) -> None:
    """Give each pick its partner, if that is cheaper than its `costs`.

    `picks` fills whole panels. `limits` (float32) and `masks` have a place for each row of a panel.
    """
    sketch, lengths, reach = field.rows.sketch, field.rows.lengths, field.rough_reach
    for at in range(0, len(picks), HEIGHT):
        for row in range(HEIGHT):
            limits[row] = np.inf
        for t in range(len(field.tiles)):
            floors = products(sketch, (picks, at), field.tiles, t)
            floors = multiply_add(floors, vector_like(lengths, -2), load(lengths, t * LANES))
            spans = column(reach, (picks, at)) + load(reach, t * LANES)
            excess = floors + column(lengths, (picks, at)) - spans * column(limits, 0)
            if least(excess) <= 0:
                store_masks(masks, 0, excess <= 0)
                for row in range(HEIGHT):
                    if masks[row]:
                        i = picks[at + row]
                        limits[row] = _try_partners(
                            field, i, t * LANES, masks[row], partners, costs
                        )
