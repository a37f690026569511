"""Exact silhouettes in linear memory (Rousseeuw, "Silhouettes", 1987)."""

import math

import numpy as np

from covey.kernels.instructions import HEIGHT
from covey.kernels.silhouette import Segments, sum_distances
from covey.kernels.tiles import tile_width, tiles_of
from covey.runtime.gate import Floats, Integers, frozen, largest_magnitude
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads

# A segment is short enough to sum in float32, and for a pair of them to stay in the cache.
_SEGMENT_ROWS = 256
_SEGMENT_VALUES = 1 << 14

# Segments are measured this many at a time. Each holds a float for every row until its turn.
_WAVE = 16

# A segment with fewer multiply-adds than this is not worth handing to a thread.
_THREAD_WORK = 1 << 20


def silhouettes(X: Floats, labels: Integers) -> Floats:
    """Each row's Euclidean silhouette, for labels from 0 that name two clusters or more.

    A row alone in its cluster scores 0.
    """
    sizes = np.bincount(labels)
    segments, places = _segments(X, labels, sizes)
    count, (rows, d) = len(segments.closes), segments.points.shape
    own, nearest, pending = np.zeros(rows), np.full(rows, np.inf), np.zeros(rows)

    def measure(s: int) -> Floats:
        work, sums = np.zeros((2, _SEGMENT_ROWS), segments.points.dtype), spare[s % wave]
        sums[segments.starts[s] : segments.starts[s + 1]] = 0
        sum_distances(segments, s, work, own, nearest, sums)
        return sums

    wave = _WAVE if rows * rows * (d + HEIGHT) > 2 * _THREAD_WORK * count else 1
    opened, spare = 0, np.empty((min(wave, count), rows))
    for first in range(0, count, wave):
        announce("Measuring silhouettes", first, count)
        batch = range(first, min(first + wave, count))
        for s, sums in zip(batch, map_threads(measure, batch), strict=True):
            stop = segments.starts[s + 1]
            pending[stop:] += sums[stop:]
            if size := segments.closes[s]:
                own[opened:stop] += pending[opened:stop]
                np.minimum(nearest[stop:], pending[stop:] / size, out=nearest[stop:])
                pending[stop:], opened = 0, stop

    others = sizes[labels] - 1
    within, between = own[places] / np.maximum(others, 1), nearest[places]
    larger = np.maximum(within, between)
    scored = (others > 0) & (larger > 0)
    return np.divide(between - within, larger, out=np.zeros(len(labels)), where=scored)


def _segments(X: Floats, labels: Integers, sizes: Integers) -> tuple[Segments, Integers]:
    """Sort and pad the rows. Also return where each row went."""
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    unit = max(HEIGHT, tile_width(dtype))
    length = min(_SEGMENT_ROWS, max(1, _SEGMENT_VALUES // (X.shape[1] * unit)) * unit)
    sizes = sizes[sizes > 0]
    room = -(-sizes // unit) * unit
    ends = np.cumsum(room)

    places = np.empty(len(labels), np.intp)
    padding_before = np.repeat(ends - room - (np.cumsum(sizes) - sizes), sizes)
    places[np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")] = (
        np.arange(len(labels)) + padding_before
    )
    points, real = np.zeros((ends[-1], X.shape[1]), dtype), np.zeros(ends[-1], dtype)
    points[places], real[places] = X, 1
    # Silhouettes have no unit, so an exact rescaling can keep the squares in range.
    np.ldexp(points, 40 - math.frexp(largest_magnitude(points))[1], out=points)

    starts = [np.arange(end - rows, end, length) for end, rows in zip(ends, room, strict=True)]
    closes = np.zeros(sum(map(len, starts)), np.int64)
    closes[np.cumsum([len(cluster) for cluster in starts]) - 1] = sizes
    bounds = np.concatenate([*starts, ends[-1:]])
    return Segments(frozen(points), tiles_of(points), real, bounds, closes), places
