"""Distances in any of SciPy's metrics, a block of rows at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.geometry import geometry_of
from covey.errors import CoveyError
from covey.kernels.tiles import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from covey.runtime.gate import LARGEST_VALUE, Floats
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads, split

Metric = str | Callable[[Floats, Floats], float]

_REDUCED_NORMS = {EUCLIDEAN: "sqeuclidean", MANHATTAN: "cityblock", CHEBYSHEV: "chebyshev"}

# A block compares about this many values, which the slower metrics do in a few milliseconds.
_BLOCK_VALUES = 1 << 21


class Ruler(NamedTuple):
    """SciPy's `metric` with its `options`, for rows that have been through `embed`."""

    metric: Metric
    options: dict[str, Any]
    embed: Callable[[Floats], Floats]
    restore: Callable[[Any], Any]

    def between(self, rows: Floats, others: Floats) -> Floats:
        """The distance from each embedded row to each of the others."""
        return self._measured("cdist", rows, others)

    def within(self, points: Floats) -> Floats:
        """The condensed matrix of embedded points."""
        n = len(points)
        if callable(self.metric) or n * points.size <= 2 * _BLOCK_VALUES:
            return self._measured("pdist", points)
        condensed = np.empty(n * (n - 1) // 2)

        def fill(span: slice) -> None:
            announce("Measuring distances", span.start, n)
            for i, row in enumerate(self.between(points[span], points[span.start :]), span.start):
                start = i * (2 * n - i - 1) // 2
                condensed[start : start + n - i - 1] = row[i - span.start + 1 :]

        map_threads(fill, blocks_against(n, points))
        return condensed

    def _measured(self, name: str, *points: Floats) -> Floats:
        # Imported here because a plain run, whose trees need no matrix, does without SciPy.
        from scipy.spatial import distance

        function = getattr(distance, name)
        try:
            distances = self.restore(function(*points, self.metric, **self.options))
        except ValueError as error:
            if callable(self.metric):
                raise
            raise CoveyError(
                f"The metric {self.metric!r} cannot be used: {str(error).rstrip('.')}. "
                "Choose one that scipy.spatial.distance.pdist takes."
            ) from None
        if not -LARGEST_VALUE <= distances.min() <= distances.max() <= LARGEST_VALUE:
            raise CoveyError(
                f"The metric {self.metric!r} gives a distance that is not finite, as some do for "
                "a constant row or column. Drop those, or choose another metric."
            )
        return distances


def blocks_against(n: int, others: Floats) -> list[slice]:
    """Spans of `n` rows, each short enough to measure against all of `others` at once."""
    return split(n, max(1, _BLOCK_VALUES // others.size))


def ruler_for(X: Floats, metric: Metric) -> Ruler:
    """The ruler of a metric. One that is scaled by the data takes its scale from all of `X`."""
    if geometry := geometry_of(metric):
        return Ruler(_REDUCED_NORMS[geometry.norm], {}, geometry.embed, geometry.restore)
    name = metric.lower() if isinstance(metric, str) else getattr(metric, "__name__", "")
    options = {}
    if name in ("seuclidean", "se", "s"):
        options["V"] = np.var(X, axis=0, ddof=1, dtype=np.float64)
    elif name in ("mahalanobis", "mahal", "mah"):
        options["VI"] = _inverse_covariance(X)
    return Ruler(metric, options, lambda rows: np.asarray(rows, np.float64), np.asarray)


def _inverse_covariance(X: Floats) -> Floats:
    covariance = np.atleast_2d(np.cov(X.T, dtype=np.float64))
    if len(X) <= X.shape[1] or np.linalg.slogdet(covariance).sign == 0:
        raise CoveyError(
            "The Mahalanobis distance needs more rows than columns, and no column that is constant "
            "or follows from the others. Drop such columns, or choose another metric."
        )
    return np.linalg.inv(covariance).T
