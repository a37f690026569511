"""Exact silhouettes in linear memory (Rousseeuw, "Silhouettes", 1987)."""

import math

import numpy as np

from covey.algorithms.geometry import PLAIN, Geometry
from covey.kernels.instructions import HEIGHT
from covey.kernels.silhouette import SUM_DISTANCES, Segments
from covey.kernels.tiles import tile_width, tiles_of
from covey.runtime.gate import Floats, Integers, as_points, frozen, largest_magnitude
from covey.runtime.memory import check_memory
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads
from covey.scores.dispersion import dispersion_of, distances_to_means

# A segment is short enough to sum in float32, and for a pair of them to stay in the cache.
_SEGMENT_ROWS = 256
_SEGMENT_VALUES = 1 << 14

# Segments are measured this many at a time. Each holds a float for every row until its turn.
_WAVE = 16

# A segment with fewer multiply-adds than this is not worth handing to a thread.
_THREAD_WORK = 1 << 20

# One with more than this, a few tenths of a second, would keep Ctrl-C waiting.
_MOST_WORK = 1 << 31


def silhouettes(X: Floats, labels: Integers, geometry: Geometry = PLAIN) -> Floats:
    """Each row's silhouette, for labels from 0 that name two clusters or more.

    A row alone in its cluster scores 0.
    """
    sizes = np.bincount(labels)
    labels, sizes = (np.cumsum(sizes > 0) - 1)[labels], sizes[sizes > 0]
    if geometry.name in SUM_DISTANCES:
        own, between = _by_pairs(X, labels, sizes, geometry)
    else:
        own, between = _by_means(geometry.embed(X), labels)
    others = sizes[labels] - 1
    within = own / np.maximum(others, 1)
    larger = np.maximum(within, between)
    scored = (others > 0) & (larger > 0)
    if geometry.name == "cosine":
        scored &= X.any(axis=1)  # a zero row has no direction, so no cluster is nearer than another
    return np.divide(between - within, larger, out=np.zeros(len(labels)), where=scored)


def _by_means(points: Floats, labels: Integers) -> tuple[Floats, Floats]:
    """As `_by_pairs`, in linear time, for metrics that are multiples of a squared distance.

    The mean squared distance to a cluster's rows is that to their mean, plus their variance.
    """
    sizes, means, squares = dispersion_of(points, labels)
    variances, between = np.bincount(labels, squares) / sizes, np.empty(len(points))
    for span, distances in distances_to_means(points, means):
        averages = np.square(distances) + variances
        averages[np.arange(len(averages)), labels[span]] = np.inf
        between[span] = averages.min(axis=1)
    return (squares + variances[labels]) * sizes[labels], between


def _by_pairs(
    X: Floats, labels: Integers, sizes: Integers, geometry: Geometry
) -> tuple[Floats, Floats]:
    """Each row's sum of distances within its cluster, and its least mean distance to another."""
    on_sphere, sum_distances = geometry.name == "haversine", SUM_DISTANCES[geometry.name]
    points = geometry.embed(X) if on_sphere else _rescaled(X)
    segments, places = _segments(points, labels, sizes)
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
    return own[places], nearest[places]


def _rescaled(X: Floats) -> Floats:
    """Silhouettes have no unit, so an exact rescaling can keep the squares in range."""
    points = np.asarray(as_points(X))
    return np.ldexp(points, 40 - math.frexp(largest_magnitude(points))[1])


def _segments(X: Floats, labels: Integers, sizes: Integers) -> tuple[Segments, Integers]:
    """Sort and pad the rows. Also return where each row went."""
    unit = max(HEIGHT, tile_width(X.dtype))
    fitting = min(_SEGMENT_VALUES // X.shape[1], _MOST_WORK // X.size)
    length = min(_SEGMENT_ROWS, max(1, fitting // unit) * unit)
    room = -(-sizes // unit) * unit
    ends = np.cumsum(room)
    needed = int(ends[-1]) * (2 * X.shape[1] * X.itemsize + 8 * (_WAVE + 6))
    check_memory(needed, f"The silhouette of {len(X):,} rows", "Give a sample_size.")

    places = np.empty(len(labels), np.intp)
    padding_before = np.repeat(ends - room - (np.cumsum(sizes) - sizes), sizes)
    places[np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")] = (
        np.arange(len(labels)) + padding_before
    )
    points, real = np.zeros((ends[-1], X.shape[1]), X.dtype), np.zeros(ends[-1], X.dtype)
    points[places], real[places] = X, 1

    starts = [np.arange(end - rows, end, length) for end, rows in zip(ends, room, strict=True)]
    closes = np.zeros(sum(map(len, starts)), np.int64)
    closes[np.cumsum([len(cluster) for cluster in starts]) - 1] = sizes
    bounds = np.concatenate([*starts, ends[-1:]])
    return Segments(frozen(points), tiles_of(points), real, bounds, closes), places
