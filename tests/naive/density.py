"""DBSCAN and HDBSCAN from their definitions, on a full matrix of distances."""

import numpy as np
from scipy.sparse.csgraph import connected_components


def dbscan(distances, eps, min_samples, weights=1.0):
    near = distances <= eps
    core = (near * weights).sum(axis=1) >= min_samples
    labels = np.full(len(near), -1)
    labels[core] = connected_components(near[core][:, core])[1]
    for row in np.flatnonzero(~core & near[:, core].any(axis=1)):
        labels[row] = labels[core & near[row]].min()
    return labels, core


def mutual_reachability(distances, min_samples):
    cores = np.sort(distances)[:, min_samples - 1]
    return np.maximum(distances, np.maximum(cores, cores[:, None]))


def spanning_lengths(weights):
    inside, lengths = np.arange(len(weights)) == 0, []
    while not inside.all():
        best = np.where(inside, np.inf, weights[inside].min(axis=0))
        lengths.append(best.min())
        inside[best.argmin()] = True
    return np.sort(lengths)


def hdbscan(distances, min_size, min_samples):
    """Removes all the edges of one length together, and keeps the most stable clusters."""
    reach = mutual_reachability(distances, min_samples)

    def best_clusters(rows, birth):
        alive, stability, parts = rows, 0.0, []
        while len(alive):
            height = spanning_lengths(reach[np.ix_(alive, alive)]).max()
            names = connected_components(reach[np.ix_(alive, alive)] < height)[1]
            parts = [
                alive[names == name] for name in np.flatnonzero(np.bincount(names) >= min_size)
            ]
            left = parts[0] if len(parts) == 1 else alive[:0]
            density = 1 / height if height else np.inf
            stability += (len(alive) - len(left)) * (density - birth)
            alive = left
        below = [best_clusters(part, density) for part in parts]
        total = sum(value for value, _ in below)
        if birth == 0 or total > stability * (1 + 1e-9):
            return total, [cluster for _, clusters in below for cluster in clusters]
        return stability, [rows]

    labels = np.full(len(reach), -1)
    for label, rows in enumerate(best_clusters(np.arange(len(reach)), 0)[1]):
        labels[rows] = label
    return labels


def same_clusters(labels, others):
    """Equal up to renaming, with the same noise."""
    labels, others = np.asarray(labels), np.asarray(others)
    pairs = len(set(zip(labels.tolist(), others.tolist(), strict=True)))
    return np.array_equal(labels < 0, others < 0) and pairs == len(set(labels)) == len(set(others))
