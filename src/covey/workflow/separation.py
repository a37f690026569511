"""How tight and how far apart clusters are. Noise is no cluster, and is left out."""

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.scores.silhouette import silhouettes
from covey.workflow.summary import NOISE


def clustered_silhouettes(X: Floats, labels: Integers) -> Floats | None:
    """The silhouette of each row that is not noise, or None with fewer than two clusters."""
    clustered = labels != NOISE
    present, codes = np.unique(labels[clustered], return_inverse=True)
    return silhouettes(X[clustered], codes) if len(present) > 1 else None


def unexplained(X: Floats, labels: Integers) -> float:
    """The share of the clustered rows' variance that lies within clusters: the elbow curve."""
    clustered = labels != NOISE
    if not clustered.any():
        return 1.0
    centred, codes = X[clustered] - X[clustered].mean(axis=0), labels[clustered]
    sums = np.array([np.bincount(codes, column) for column in centred.T])
    between = (np.square(sums).sum(axis=0) / np.bincount(codes).clip(1)).sum()
    return max(0.0, float(1 - between / (np.square(centred).sum() or 1)))
