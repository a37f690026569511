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
from covey.kernels.pairwise import fill_distances
from covey.kernels.sketch import own_distances
from covey.kernels.tiles import tiles_of, whole_panels
from covey.runtime.gate import Floats, Integers, Points, SparseRows, as_points, frozen
from covey.runtime.threads import map_threads

NO_DISTANCES = np.empty(0)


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
    return np.concatenate(_assign(X, centres, None)[0])


def inertia_around(X: Points, centres: Floats, weights: Floats) -> float:
    """The weighted sum of squared distances from rows to their nearest centres."""
    return sum(_assign(X, centres, weights)[1])


def centre_distances(X: Points, centres: Floats) -> Floats:
    """The Euclidean distance from each row to each centre, in the float type of `X`."""
    points = as_points(X)
    distances = np.empty((points.shape[0], len(centres)), points.dtype)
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
            rows = np.zeros((whole_panels(span.stop - span.start), points.shape[1]))
            rows[: span.stop - span.start] = points[span]
            fill_distances(rows, tiles, np.empty(HEIGHT * tiles.shape[2]), distances[span])

    map_threads(fill, block_spans(points, len(centres)))
    return distances
