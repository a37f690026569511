import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist


def gini(sizes):
    return np.abs(sizes - sizes[:, None]).sum() / 2 / ((len(sizes) - 1) * sizes.sum())


def genie(X, limit, k):
    tree = minimum_spanning_tree(cdist(X, X)).tocoo()
    edges, labels = sorted(zip(tree.data, tree.row, tree.col, strict=True)), np.arange(len(X))
    for _ in range(len(X) - k):
        sizes = np.bincount(labels)
        present = sizes[sizes > 0]
        largest = present.min() if gini(present) > limit else len(X)
        pairs = (labels[[a, b]] for _, a, b in edges)
        a, b = next(pair for pair in pairs if pair[0] != pair[1] and sizes[pair].min() <= largest)
        labels[labels == b] = a
    return labels
