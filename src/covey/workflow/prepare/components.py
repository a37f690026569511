"""Reduces a wide table to its principal components."""

import numpy as np

from covey.runtime.gate import Floats

# Further components are mostly noise, and slow every later stage.
MOST_COMPONENTS = 30


def fit_components(sample: Floats) -> Floats:
    """The directions of greatest variance, one in each row."""
    centred = sample - sample.mean(axis=0)
    is_tall = centred.shape[0] >= centred.shape[1]
    variances, vectors = np.linalg.eigh(centred.T @ centred if is_tall else centred @ centred.T)
    count = np.clip((variances > 1e-10 * variances[-1]).sum(), 1, MOST_COMPONENTS)
    directions = vectors.T[::-1][:count] if is_tall else vectors.T[::-1][:count] @ centred
    directions = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    # The solver's signs are arbitrary.
    lean = directions @ np.sin(1 + np.arange(directions.shape[1]))
    return directions * np.where(lean < 0, -1, 1)[:, None]
