"""Checks the arrays of a model file against the shapes that a part of the model needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


def checked(arrays: Arrays, name: str, *shape: int | None, above: float = -np.inf) -> NDArray[Any]:
    """The floats of this name. None in `shape` is any length but 0. Raises ValueError."""
    array = np.array(arrays[name], np.float64)
    fits = all(wanted in (None, length) for length, wanted in zip(array.shape, shape, strict=True))
    if not (fits and array.size and np.isfinite(array).all() and array.min() > above):
        raise ValueError(f"{name} has the wrong shape, or a value out of range")
    return array


def checked_labels(arrays: Arrays, count: int, k: int) -> NDArray[np.intp]:
    """The `count` "labels", among which is every cluster. Raises ValueError."""
    labels = checked(arrays, "labels", count)
    if set(labels.tolist()) != set(range(k)):
        raise ValueError("the labels do not fit the clusters")
    return labels.astype(np.intp)
