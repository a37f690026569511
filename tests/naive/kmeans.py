import numpy as np


def squared_distances(X, centres):
    return ((X[:, None, :].astype(float) - centres[None, :, :]) ** 2).sum(axis=2)


def lloyd(X, centres, weights, iterations):
    """Assumes that no cluster goes empty."""
    for _ in range(iterations):
        labels = squared_distances(X, centres).argmin(axis=1)
        members = [labels == j for j in range(len(centres))]
        centres = np.array([np.average(X[rows], axis=0, weights=weights[rows]) for rows in members])
    return centres, squared_distances(X, centres).argmin(axis=1)
