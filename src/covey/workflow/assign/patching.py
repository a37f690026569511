"""Fits a Gaussian patch to each piece of a cluster, and finds where its rows end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covey.kernels.patches import DISTANCE, EDGE, GAP, GAP_EDGE, GAP_LIMIT, HANDICAP, LIMIT, PATCH
from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.assign.outliers import Outliers
from covey.workflow.assign.pieces import Piece, chi_quantile, covariance_of
from covey.workflow.assign.space import Space

# A patch watches the way to this many neighbours, of those at least this many deviations off.
_MOST_NEIGHBOURS, _DISTINCT = 12, 6.0

# In normal deviations: the edge of 95% of a patch, its least limit, and that toward a neighbour.
_EDGE, _FAR, _IN_THE_GAP = 1.645, 4.5, 3.5

# Toward a farther neighbour, the gap starts only this much of the way there. Otherwise a cluster
# with many neighbours would lose a little of its tail to each.
_OF_THE_WAY = 0.35

# A tail goes on while each row is at most this many times as far out as the one before it.
_TAIL_STEP, _GAP_STEP = 1.6, 1.25

# No more than this share of a patch's rows are past its limit.
_MOST_LEFT_OUT = 0.1

# A tail ends this many times as far beyond the median as that share starts, or a thin scatter over
# the whole table would count as one. A Gaussian's limit is at about 4.
_LONGEST_TAIL = 10.0

# A sparse patch keeps at least this much of the way to its edge.
_LEAST_EDGE = 0.5

# A cluster is rare below this share of the rows, and this share of a typical row's cluster. Each
# halving from there adds 1 to its rows' oddity, up to the last figure.
_RARE, _RARE_AMONG_OTHERS, _MOST_HANDICAP = 0.08, 1 / 3, 1.5

# The share of a cluster's values that lie outside its usual range at each end.
_UNUSUAL = 0.01


def fit_patches(
    space: Space, plain: Floats, points: Floats, labels: Integers, pieces: Sequence[Piece]
) -> Outliers:
    """Patches for these rows, whose marks are those of Gaussian rows."""
    sizes, ridge = np.array([len(piece.rows) for piece in pieces]), space.ridge(points)
    owners = np.array([piece.label for piece in pieces])
    means = np.array([points[piece.rows].mean(axis=0) for piece in pieces])
    scatters = np.array([covariance_of(points[piece.rows]) for piece in pieces])
    covariances = _shrunk(scatters, sizes) + np.diag(ridge)
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).mT
    maps = np.concatenate([whiteners, _ways_to_neighbours(means, whiteners, owners)], axis=2)

    # A coordinate in which a patch hardly varies adds next to nothing to its rows' distances.
    d = np.maximum(space.width - np.square(whiteners).sum(axis=2) @ ridge, 1)
    marks, doubt = np.zeros((len(pieces), HANDICAP + 1)), 1 + 3 / sizes
    marks[:, EDGE], marks[:, LIMIT] = chi_quantile(d, _EDGE), chi_quantile(d, _FAR) * doubt
    marks[:, GAP_EDGE] = _IN_THE_GAP * chi_quantile(d, _EDGE) / chi_quantile(d, _IN_THE_GAP - 0.5)
    marks[:, GAP_LIMIT] = _IN_THE_GAP * doubt
    densities = np.log(sizes) + np.log(whiteners.diagonal(0, 1, 2)).sum(axis=1)
    marks[:, EDGE] = _on_one_contour(marks[:, EDGE], densities, sizes, owners)
    usual = [_usual(plain[labels == label]) for label in range(owners[-1] + 1)]
    return Outliers(space, owners, means, maps, marks, np.array(usual))


def with_marks(
    outliers: Outliers,
    found: Floats,
    clustered: Floats,
    pieces: Sequence[Piece],
    sizes: Integers,
    spared: Mask,
) -> Outliers:
    """Move the marks out to suit what was `found` of the `clustered` rows. The `spared` all fit.

    `sizes` are the clusters' numbers of rows.
    """
    marks, d = outliers.marks.copy(), outliers.means.shape[1]
    patches, distances, gaps = found[PATCH].astype(np.intp), found[DISTANCE], found[GAP]
    # A row that shaped its patch lies nearer than a fresh one would (Sherman and Morrison).
    fresh = distances.astype(np.float64)
    for piece in pieces:
        count = len(piece.rows) + _prior_rows(d)
        fresh[piece.rows] /= np.sqrt(np.maximum(1 - np.square(fresh[piece.rows]) / count, 0.25))
    order = np.flatnonzero(clustered)[np.argsort(patches[clustered], kind="stable")]
    groups = np.split(order, np.searchsorted(patches[order], np.arange(1, len(marks))))
    for mark, rows in zip(marks, groups, strict=True):
        if not len(rows):
            continue
        own, middle = np.sort(fresh[rows]), np.median(fresh[rows])
        last = _end_of_tail(own - middle, mark[LIMIT] - middle, _TAIL_STEP)
        spread = np.quantile(own, 1 - _MOST_LEFT_OUT) - middle
        mark[LIMIT] = max(mark[LIMIT], middle + min(_TAIL_STEP * last, _LONGEST_TAIL * spread))
        within = rows[distances[rows] <= mark[LIMIT]]
        last = _end_of_tail(np.sort(gaps[within]), _GAP_STEP * mark[GAP_LIMIT], _GAP_STEP)
        mark[GAP_LIMIT] = max(mark[GAP_LIMIT], last)
        for column, values in (LIMIT, distances), (GAP_LIMIT, gaps):
            mark[column] = values[rows[spared[rows]]].max(initial=0).clip(mark[column])
    counts = np.where([p.apart for p in pieces], list(map(len, groups)), sizes[outliers.labels])
    marks[:, HANDICAP] = _handicaps(counts, sizes)
    return replace(outliers, marks=marks)


def _prior_rows(d: int) -> int:
    return d


def _shrunk(scatters: Floats, sizes: Integers) -> Floats:
    """Each covariance, drawn toward the shape of them all, and that toward no correlation."""
    prior, freedom = _prior_rows(scatters.shape[1]), sizes - 1.0
    pooled = np.tensordot(sizes, scatters, 1) / max(freedom.sum(), 1)
    doubt = prior / (prior + freedom.sum())
    pooled = (1 - doubt) * pooled + doubt * np.diag(pooled.diagonal())
    # Its own size is soon known, so one more row's worth of the others' is enough.
    scales = (sizes * scatters.trace(0, 1, 2) / (pooled.trace() or 1) + 1 / sizes) / (
        freedom + 1 / sizes
    )
    sums = sizes[:, None, None] * scatters + prior * scales[:, None, None] * pooled
    return sums / (freedom + prior)[:, None, None]


def _ways_to_neighbours(means: Floats, whiteners: Floats, owners: Integers) -> Floats:
    """For each patch, Fisher's directions to its nearest distinct patches in other clusters."""
    ways = np.zeros((*means.shape, min(_MOST_NEIGHBOURS, len(means) - 1)))
    for p, whitener in enumerate(whiteners):
        offsets = (means[owners != owners[p]] - means[p]) @ whitener
        lengths = np.linalg.norm(offsets, axis=1)
        order = np.argsort(lengths, kind="stable")
        near = order[lengths[order] >= _DISTINCT][:_MOST_NEIGHBOURS]
        reaches = (_OF_THE_WAY * lengths[near]).clip(_IN_THE_GAP, _FAR) / _IN_THE_GAP
        ways[p, :, : len(near)] = whitener @ (offsets[near].T / (lengths[near] * reaches))
    return ways


def _on_one_contour(edges: Floats, densities: Floats, sizes: Integers, owners: Integers) -> Floats:
    """Draw each edge in to where its patch is as dense as its cluster's typical one is at its own.

    Otherwise outliers that are enough for a patch would pass for ordinary rows in it.
    """
    typical = [np.median(densities.repeat(sizes * (owners == c))) for c in range(owners[-1] + 1)]
    shortfalls = np.maximum(np.take(typical, owners) - densities, 0)
    return np.sqrt(np.maximum(edges**2 - 2 * shortfalls, (_LEAST_EDGE * edges) ** 2))


def _end_of_tail(ordered: Floats, least: float, step: float) -> float:
    """The last value before the first one that is past `least`, and `step` times the one before."""
    tail = ordered[-1 - min(int(np.ceil(_MOST_LEFT_OUT * len(ordered))), len(ordered) // 2) :]
    breaks = np.flatnonzero(tail[1:] > np.maximum(least, step * tail[:-1]))
    return float(tail[breaks[0] if len(breaks) else -1])


def _handicaps(counts: Integers, sizes: Integers) -> Floats:
    typical = np.median(np.repeat(sizes, sizes))
    rare = min(_RARE * sizes.sum(), _RARE_AMONG_OTHERS * typical)
    return np.log2(rare / np.maximum(counts, 1)).clip(0, _MOST_HANDICAP)


def _usual(plain: Floats) -> Floats:
    """The ends of most of the values, and their mean. Even few values lose their most extreme."""
    trim = min(int(np.ceil(_UNUSUAL * len(plain))), len(plain) // 5)
    return np.vstack([np.sort(plain, axis=0)[[trim, -1 - trim]], plain.mean(axis=0)])
