"""The metrics that have a fast path: each is one of three norms, once the rows are embedded.

Kernels work on reduced distances, which sort as the true ones do but need no root or arc.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.errors import CoveyError
from covey.kernels.tiles import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from covey.runtime.gate import Floats

# Angles stored as float32 may pass their limit by this share.
_ANGLE_ROUNDING = 1 + 2.0**-22


class Geometry(NamedTuple):
    """`embed` gives float64 points. `reduce` and `restore` convert distances or arrays."""

    name: str
    norm: int
    embed: Callable[[Floats], Floats]
    reduce: Callable[[Any], Any]
    restore: Callable[[Any], Any]


def _as_they_are(X: Floats) -> Floats:
    return np.asarray(X, np.float64)


def _directions(X: Floats) -> Floats:
    """Unit vectors. A zero row points along an added axis, at distance 1 from all the others."""
    largest = np.abs(X).max(axis=1)
    points = np.empty((len(X), X.shape[1] + 1))
    np.divide(X, np.where(largest > 0, largest, 1)[:, None], out=points[:, :-1], dtype=np.float64)
    points[:, -1] = largest == 0
    points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return points


def _on_sphere(X: Floats) -> Floats:
    if X.shape[1] != 2:
        raise CoveyError(
            f"The haversine metric needs 2 columns, latitude then longitude, not {X.shape[1]}."
        )
    angles = np.asarray(X, np.float64)
    outside = np.abs(angles) > np.array([math.pi / 2, 2 * math.pi]) * _ANGLE_ROUNDING
    if outside.any():
        row, column = divmod(int(outside.argmax()), 2)
        raise CoveyError(
            f"The {('latitude', 'longitude')[column]} in row {row} is {angles[row, column]:g}, "
            "out of range. Haversine takes latitude then longitude, in radians: "
            "convert degrees with numpy.radians."
        )
    latitude, longitude = angles.T
    across = np.cos(latitude)
    return np.column_stack(
        [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    )


def _squared_chord(angle: Any) -> Any:
    return np.where(angle < math.pi, np.square(2 * np.sin(np.minimum(angle, math.pi) / 2)), np.inf)


def _arc(squared_chord: Any) -> Any:
    return 2 * np.arcsin(np.minimum(np.sqrt(squared_chord) / 2, 1))


def _doubled(value: Any) -> Any:
    return value * 2


def _halved(value: Any) -> Any:
    return value / 2


def _squared(value: Any) -> Any:
    return value * value


_GEOMETRIES = {
    geometry.name: geometry
    for geometry in [
        Geometry("euclidean", EUCLIDEAN, _as_they_are, _squared, np.sqrt),
        Geometry("sqeuclidean", EUCLIDEAN, _as_they_are, np.positive, np.positive),
        Geometry("manhattan", MANHATTAN, _as_they_are, np.positive, np.positive),
        Geometry("chebyshev", CHEBYSHEV, _as_they_are, np.positive, np.positive),
        Geometry("cosine", EUCLIDEAN, _directions, _doubled, _halved),
        Geometry("haversine", EUCLIDEAN, _on_sphere, _squared_chord, _arc),
    ]
}
_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "infinity": "chebyshev"}
_POWERS = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}

PLAIN = _GEOMETRIES["euclidean"]


def geometry_of(metric: object, p: float = 2) -> Geometry | None:
    """The geometry of a metric's name, or None if it has no fast path. `p` is Minkowski's power."""
    if not isinstance(metric, str):
        return None
    name = _POWERS.get(p, "") if metric in ("minkowski", "p") else _ALIASES.get(metric, metric)
    return _GEOMETRIES.get(name)
