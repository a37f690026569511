"""Rows against fixed centres: the nearest one, the inertia, and every distance."""

import numpy as np

from covey.algorithms.assignment import Assignment
from covey.algorithms.sketching import (
    block_spans,
    centres_at,
    frame_for,
    rows_in,
    sketched,
)
from covey.kernels.instructions import HEIGHT
from covey.kernels.pairwise import fill_distances, find_nearest_centres
from covey.kernels.sketch import own_distances
from covey.kernels.tiles import tiles_of, whole_panels
from covey.runtime.gate import Floats, Integers, Points, SparseRows, as_points, frozen
from covey.runtime.memory import check_memory
from covey.runtime.threads import map_threads, split

NO_DISTANCES = np.empty(0)

# Sketching a row costs as much as measuring it against this many centres, once it has this many
# columns to fill vectors. Sketching the centres costs as much as measuring this many rows.
_FEW_CENTRES, _WIDE, _FEW_ROWS = 12, 32, 8

# Rows are widened this many values at a time, which stay in the cache.
_RUN_VALUES = 1 << 16


def _assign(
    X: Points, positions: Floats, weights: Floats | None
) -> tuple[list[Integers], list[float]]:
    points = as_points(X)
    frame = frame_for(points, positions)
    centres = centres_at(positions, frame)

    def assign(span: slice) -> tuple[Integers, float]:
        block_weights = frozen(NO_DISTANCES if weights is None else weights[span])
        rows, _ = sketched(rows_in(points, span), block_weights, frame)
        assignment = Assignment(rows, centres, frame, totals=False)
        assignment.update(centres)
        labels = assignment.labels
        if weights is None:
            return labels, 0.0
        return labels, own_distances(rows, centres, labels, NO_DISTANCES)

    blocks = map_threads(assign, block_spans(points, len(positions)))
    return [labels for labels, _ in blocks], [inertia for _, inertia in blocks]


def nearest_centre(X: Points, centres: Floats) -> Integers:
    """The number of each row's nearest centre. Of centres equally near, the first wins."""
    points, k = as_points(X), len(centres)
    n, d = points.shape
    if isinstance(points, SparseRows) or not (n <= _FEW_ROWS or (k <= _FEW_CENTRES and d >= _WIDE)):
        return np.concatenate(_assign(points, centres, None)[0])
    labels, exact = np.zeros(n, np.int32), frozen(np.asarray(centres, np.float64))
    map_threads(
        lambda span: find_nearest_centres(points[span], exact, labels[span]), block_spans(points, k)
    )
    return labels


def inertia_around(X: Points, centres: Floats, weights: Floats) -> float:
    """The weighted sum of squared distances from rows to their nearest centres."""
    return sum(_assign(X, centres, weights)[1])


def centre_distances(X: Points, centres: Floats) -> Floats:
    """The Euclidean distance from each row to each centre, in the float type of `X`."""
    points = as_points(X)
    n, d = points.shape
    check_memory(
        n * len(centres) * points.dtype.itemsize,
        f"Measuring {n:,} rows against {len(centres):,} centres",
        "Pass fewer rows at a time.",
    )
    distances = np.empty((n, len(centres)), points.dtype)
    exact = np.asarray(centres, np.float64)
    # Rows are widened to float64, since float32 squares may overflow.
    if isinstance(points, SparseRows):
        from scipy.sparse import csr_array

        against, lengths = np.ascontiguousarray(-2 * exact.T), np.square(exact).sum(axis=1)

        def fill(span: slice) -> None:
            values, columns, starts, shape = rows_in(points, span)
            rows = csr_array((values.astype(np.float64), columns, starts), shape)
            squared = rows @ against + lengths + rows.power(2).sum(axis=1)[:, None]
            np.sqrt(np.maximum(squared, 0, out=squared), out=distances[span])
    else:
        tiles = tiles_of(exact)

        def fill(span: slice) -> None:
            block, work = points[span], np.empty(HEIGHT * tiles.shape[2])
            for run in split(len(block), max(HEIGHT, _RUN_VALUES // d), HEIGHT):
                rows = block[run]
                if rows.dtype != np.float64 or len(rows) % HEIGHT:
                    rows = np.zeros((whole_panels(len(rows)), d))
                    rows[: run.stop - run.start] = block[run]
                fill_distances(frozen(rows), tiles, work, distances[span][run])

    map_threads(fill, block_spans(points, len(centres)))
    return distances
