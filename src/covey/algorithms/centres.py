"""Rows against fixed centres: the nearest one, the inertia, and every distance."""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.assignment import Assignment
from covey.algorithms.sketching import (
    block_spans,
    centres_at,
    frame_for,
    rows_in,
    sketched,
)
from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.pairwise import fill_distances, find_nearest_centres
from covey.kernels.sketch import own_distances
from covey.kernels.tiles import tiles_of, whole_panels
from covey.runtime.gate import Floats, Integers, Points, SparseRows, as_points, frozen
from covey.runtime.memory import check_memory
from covey.runtime.threads import map_threads, split

NO_DISTANCES = np.empty(0)

# Sketching pays from this many centres, and one more for every few columns, up to a limit.
_FEW_CENTRES, _COLUMNS_PER_CENTRE, _MANY_CENTRES = 20, 4, 48

# Rows are widened this many values at a time, which stay in the cache.
_RUN_VALUES = 1 << 16

# The nearest centres are picked for this many rows at a time.
_CHUNK = 5 * HEIGHT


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
    is_direct = n < HEIGHT or k <= min(_FEW_CENTRES + d // _COLUMNS_PER_CENTRE, _MANY_CENTRES)
    if isinstance(points, SparseRows) or not is_direct:
        return np.concatenate(_assign(points, centres, None)[0])
    labels, exact = np.empty(n, np.int32), frozen(np.asarray(centres, np.float64))
    tiles = frozen(tiles_of(exact) if n >= HEIGHT else np.empty((0, d, DOUBLE_LANES)))

    def label(span: slice) -> None:
        work = np.empty(HEIGHT * DOUBLE_LANES), np.empty((len(tiles) * DOUBLE_LANES + 1, _CHUNK))
        for run, rows in _runs(points[span]):
            find_nearest_centres(rows, tiles, exact, *work, labels[span][run])

    map_threads(label, block_spans(points, k))
    return labels


def _runs(block: Floats) -> Iterator[tuple[slice, Floats]]:
    """Spans of rows, in float64 and padded to whole panels."""
    n, d = block.shape
    for run in split(n, max(HEIGHT, _RUN_VALUES // d), HEIGHT):
        rows = block[run]
        if rows.dtype != np.float64 or len(rows) % HEIGHT:
            rows = np.empty((whole_panels(size := len(rows)), d))
            rows[:size], rows[size:] = block[run], 0
        yield run, frozen(rows)


def inertia_around(X: Points, centres: Floats, weights: Floats) -> float:
    """The weighted sum of squared distances from rows to their nearest centres."""
    return sum(_assign(X, centres, weights)[1])


def centre_distances(X: Points, centres: Floats) -> Floats:
    """The Euclidean distance from each row to each centre, in the float type of `X`."""
    points = as_points(X)
    n = points.shape[0]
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
            work = np.empty(HEIGHT * tiles.shape[2])
            for run, rows in _runs(points[span]):
                fill_distances(rows, tiles, work, distances[span][run])

    map_threads(fill, block_spans(points, len(centres)))
    return distances
