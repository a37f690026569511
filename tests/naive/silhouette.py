"""The silhouette, read off the whole matrix of distances."""

import numpy as np


def silhouettes(distances, labels):
    scores = np.zeros(len(labels))
    for i, label in enumerate(labels):
        own = labels == label
        if own.sum() > 1:
            within = distances[i, own].sum() / (own.sum() - 1)
            between = min(distances[i, labels == other].mean() for other in set(labels[~own]))
            scores[i] = (between - within) / (max(within, between) or 1)
    return scores
