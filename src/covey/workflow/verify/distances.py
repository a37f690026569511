"""Distances between two small sets of rows."""

import numpy as np

from covey.runtime.gate import Floats


def squared_distances(X: Floats, others: Floats) -> Floats:
    """From each row of `X` to each of `others`, by a matrix product about the others' first."""
    X, others = X - others[0], others - others[0]
    squares = X @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", X, X)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)
