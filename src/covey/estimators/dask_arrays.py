"""Lets an estimator take a Dask array. Dask is never imported unless the caller has done so."""

import sys
from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

from covey import __version__
from covey.algorithms.spread_out import SpreadRows, spread_rows
from covey.errors import CoveyError
from covey.kernels.instructions import VECTOR_BYTES
from covey.runtime.gate import LARGEST_VALUE
from covey.runtime.remote import chunks_on
from covey.runtime.threads import thread_limit
from covey.runtime.workers import check_workers

Method = TypeVar("Method", bound=Callable[..., Any])

# Starts that are drawn from the rows are drawn from this many, or this many for each cluster.
_SAMPLE_ROWS, _ROWS_PER_CLUSTER = 4096, 16


def is_dask(X: Any) -> bool:
    return (module := sys.modules.get("dask.array")) is not None and isinstance(X, module.Array)


def on_cluster(X: Any, k: int, sample_weight: Any = None) -> SpreadRows | None:
    """The rows on the workers, or None unless `X` is a Dask array and there is a client."""
    if not is_dask(X) or (client := _client()) is None:
        return None
    check_workers(client, "version of covey and width of the processor's vectors", _build)
    X = _sized(client.persist(_in_rows(X)))
    if not all(X.shape):
        raise CoveyError(f"X has no rows or no columns: its shape is {X.shape}.")
    weights = None if sample_weight is None else _weights(sample_weight, X)
    if weights is not None:
        least, heaviest = client.compute([weights.min(), weights.max()], sync=True)
        if not (least >= 0 and 0 < heaviest <= LARGEST_VALUE):
            raise CoveyError("Weights must be finite, not negative, and not all zero.")
    most = max(_SAMPLE_ROWS, _ROWS_PER_CLUSTER * k)
    return spread_rows(chunks_on(client, X, weights), X.shape[0], most)


def blockwise(method: Method) -> Method:
    """Make a method that answers row by row return a lazy array for a Dask array."""

    @wraps(method)
    def answer(self: Any, X: Any) -> Any:
        if not is_dask(X):
            return method(self, X)
        X = _in_rows(X)
        # One row checks the estimator and the width now, and shows what an answer looks like.
        empty = np.asarray(method(self, np.zeros((1, X.shape[1]), X.dtype)))[:0]
        shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
        return X.map_blocks(_Answer(_travelling(self), method.__name__, empty), meta=empty, **shape)

    return cast("Method", answer)


def weighted_sum(estimator: Any, method: str, X: Any, sample_weight: Any) -> float:
    """The sum of `method(block, sample_weight=...)` over the blocks of a Dask array."""
    from dask.base import compute
    from dask.delayed import delayed

    X = _sized(_in_rows(X))
    weights = _weights(1.0 if sample_weight is None else sample_weight, X)
    blocks = zip(X.to_delayed().ravel(), weights.to_delayed(), strict=True)
    part = delayed(partial(_weighted, getattr(_travelling(estimator), method)))
    return float(sum(compute(*(part(block, shares) for block, shares in blocks))))


def _weighted(method: Callable[..., float], block: Any, weights: Any) -> float:
    return method(block, sample_weight=weights) if weights.any() else 0.0


def _travelling(estimator: Any) -> Any:
    """The estimator as it is now, without the labels of the rows that it was fitted on."""
    vars(fitted := copy(estimator)).pop("labels_", None)
    return deepcopy(fitted)


class _Answer:
    def __init__(self, estimator: Any, method: str, empty: Any) -> None:
        self._estimator, self._method, self._empty = estimator, method, empty

    def __call__(self, block: Any) -> Any:
        # Dask already has a block on each thread.
        with thread_limit(1):
            answer = getattr(self._estimator, self._method)
            return np.asarray(answer(block)) if len(block) else self._empty


def _client() -> Any:
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    try:
        return distributed.default_client()
    except ValueError:
        return None


def _build() -> str:
    """Centres are laid out here for the kernels that run there."""
    return f"{__version__}, {8 * VECTOR_BYTES} bits"


def _in_rows(X: Any) -> Any:
    if X.ndim != 2 or X.dtype.kind not in "fiub":
        raise CoveyError(f"X is a {X.ndim}D array of {X.dtype}. Give a 2D array of numbers.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def _sized(X: Any) -> Any:
    # The copy is of the graph alone, and spares the caller's array from being changed.
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X


def _weights(sample_weight: Any, X: Any) -> Any:
    import dask.array as da

    if np.isscalar(sample_weight):
        return da.full(X.shape[:1], sample_weight, np.float64, chunks=X.chunks[:1])
    weights = _sized(da.asarray(sample_weight))
    if weights.shape != X.shape[:1]:
        raise CoveyError(
            f"sample_weight.shape == {weights.shape}, expected {X.shape[:1]}: one for each row."
        )
    return weights.astype(np.float64).rechunk(X.chunks[:1])
