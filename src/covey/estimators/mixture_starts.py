"""Where a mixture's fit starts: scikit-learn's four ways, and the parameters that a user gives."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from covey.algorithms.gaussians import Mixture, Shape
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import (
    Spread,
    local_blocks,
    mixture_around,
    mixture_of_labels,
    mixture_of_shares,
    mixture_with,
)
from covey.algorithms.mixture_block import MixtureBlock
from covey.algorithms.spread_out import SpreadRows, spread_kmeans
from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input
from covey.runtime.blocks import Blocks
from covey.runtime.gate import Floats

# How far from 1 given weights may add up, by the size of their float type.
_WEIGHT_SLACK = {4: 1e-6, 8: 1e-8}


def stack_shape(shape: Shape, k: int, d: int) -> tuple[int, ...]:
    """The shape of a `Mixture`'s covariances."""
    return {"full": (k, d, d), "tied": (1, d, d), "diag": (k, d), "spherical": (k, 1)}[shape]


def attribute_shape(shape: Shape, k: int, d: int) -> tuple[int, ...]:
    """The shape of scikit-learn's covariances and precisions."""
    return {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}[shape]


def drawn_start(
    X: Floats,
    blocks: Blocks[MixtureBlock],
    k: int,
    spread: Spread,
    method: str,
    random_state: np.random.RandomState,
) -> Mixture:
    """A first mixture. Random numbers are used as scikit-learn uses them."""
    n, d = X.shape
    if method == "kmeans":
        clusters = kmeans(X, k, random_state)
        return mixture_of_labels(blocks, clusters.labels, clusters.centres, spread)
    if method == "random":
        shares = random_state.uniform(size=(n, k))
        shares /= shares.sum(axis=1, keepdims=True)
        return mixture_of_shares(blocks, lambda rows: shares[rows].T, X[:k], spread)

    if method == "k-means++":
        means = kmeans(X, k, random_state, max_iter=0).centres.astype(np.float64)
    else:
        means = X[random_state.choice(n, k, replace=False)].astype(np.float64)
    scatters = np.zeros(stack_shape(spread.shape, k, d))
    if spread.shape == "tied":
        # scikit-learn counts the rows that no component holds as scatter about the origin.
        scatters += (_gram(X) - _gram(means)) / k
    return mixture_with(np.full(k, 1 / n), means, scatters, spread)


def spread_start(
    rows: SpreadRows,
    blocks: Blocks[MixtureBlock],
    k: int,
    spread: Spread,
    method: str,
    random_state: np.random.RandomState,
) -> Mixture:
    """The same for rows on a cluster. Starts other than k-means are drawn from their sample."""
    if method != "kmeans":
        local = local_blocks(rows.sample, k, spread.full)
        return drawn_start(rows.sample, local, k, spread, method, random_state)
    return mixture_around(blocks, spread_kmeans(rows, k, random_state)[0].centres, spread)


def _gram(rows: Floats) -> Floats:
    """`rows.T @ rows`, with the same bits on any number of threads."""
    return np.einsum("ij,ik->jk", rows, rows, dtype=np.float64)


def given_start(
    weights: Any, means: Any, precisions: Any, shape: Shape, k: int, d: int
) -> dict[str, Floats]:
    """The fields of a `Mixture` that the user's parameters settle."""
    given = {}
    if weights is not None:
        given["weights"] = _checked_weights(_checked(weights, "weights", (k,)))
    if means is not None:
        given["means"] = _checked(means, "means", (k, d)).astype(np.float64)
    if precisions is not None:
        stack = _checked(precisions, f"{shape} precision", attribute_shape(shape, k, d))
        stack = stack.astype(np.float64).reshape(stack_shape(shape, k, d))
        given["factors"] = _factors_of(stack, shape)
        given["covariances"] = np.linalg.inv(stack) if stack.ndim == 3 else 1 / stack
    return given


def _checked(values: Any, name: str, shape: tuple[int, ...]) -> Floats:
    with blaming_the_input():
        array = check_array(
            values, dtype=[np.float64, np.float32], ensure_2d=False, allow_nd=True, input_name=name
        )
    if array.shape != shape:
        raise CoveyError(
            f"The parameter '{name}' should have the shape of {shape}, but got {array.shape}."
        )
    return array


def _checked_weights(weights: Floats) -> Floats:
    if weights.min() < 0 or weights.max() > 1:
        raise CoveyError(
            "The parameter 'weights' should be in the range [0, 1], but weights_init runs from "
            f"{weights.min():.5f} to {weights.max():.5f}."
        )
    if abs(weights.sum() - 1) > _WEIGHT_SLACK[weights.itemsize]:
        raise CoveyError(
            "The parameter 'weights' should be normalized, but got sum(weights) = "
            f"{weights.sum():.5f}. Divide weights_init by its sum."
        )
    return weights.astype(np.float64)


def _factors_of(precisions: Floats, shape: Shape) -> Floats:
    matrices = precisions.ndim == 3
    if matrices:
        symmetric = np.isclose(precisions, precisions.mT).all(axis=(1, 2))
        valid = symmetric & (np.linalg.eigvalsh(precisions) > 0).all(axis=1)
    else:
        valid = (precisions > 0).all(axis=1)
    if not valid.all():
        wanted = "symmetric, positive-definite" if matrices else "positive"
        raise CoveyError(
            f"'{shape} precision' should be {wanted}, and that of component {valid.argmin()} in "
            "precisions_init is not."
        )
    if not matrices:
        return np.sqrt(precisions)
    # Reversing the columns turns the lower factor into the upper one.
    return np.linalg.cholesky(precisions[:, ::-1, ::-1])[:, ::-1, ::-1]
