"""DBCV on the whole matrix of distances. Ties go to the denser row."""

import numpy as np


def dbcv(distances, labels, d):
    cores, inner, sparseness = np.zeros(len(labels)), {}, {}
    for label in set(labels) - {-1}:
        rows = np.flatnonzero(labels == label)
        for i in rows:
            cores[i] = np.mean(distances[i, rows[rows != i]] ** -d) ** (-1 / d)
    reach = np.maximum(distances, np.maximum.outer(cores, cores))

    for label in set(labels) - {-1}:
        rows = sorted(np.flatnonzero(labels == label), key=lambda i: cores[i])
        tree, edges = {rows[0]}, []
        while len(tree) < len(rows):
            crossing = [(i, j) for j in rows if j not in tree for i in rows if i in tree]
            edges.append(min(crossing, key=lambda edge: reach[edge]))
            tree.add(edges[-1][1])
        inner[label] = [i for i in rows if np.ravel(edges).tolist().count(i) > 1] or rows
        inner_edges = [edge for edge in edges if set(edge) <= set(inner[label])] or edges
        sparseness[label] = max(reach[edge] for edge in inner_edges)

    score = 0
    for label, own in inner.items():
        gap = min(reach[np.ix_(own, inner[other])].min() for other in inner if other != label)
        score += np.mean(labels == label) * (gap - sparseness[label]) / max(gap, sparseness[label])
    return score
