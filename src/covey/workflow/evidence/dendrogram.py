"""A second opinion on the clusters: a tree of sampled rows (Ward, 1963)."""

import numpy as np

from covey.algorithms.hierarchy import cut, link_centroids, link_rows
from covey.scores.agreement import adjusted_rand, cross_table
from covey.workflow.grouping import Grouping
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Dendrogram, Twig

# The top of the tree settles with this many rows, given a few from each cluster.
_ROWS = 600
_ROWS_PER_CLUSTER = 8

# The tree is shown down to this many ends, or two to a cluster as far as they can be told apart.
_TWIGS, _MOST_TWIGS = 32, 160


def dendrogram_of(grouping: Grouping, method: str = "ward") -> Dendrogram | None:
    """The tree of a sample of the rows that are in clusters, unless those are all alike."""
    k, shuffled = grouping.k, grouping.shuffled
    clustered = shuffled[grouping.labels[shuffled] != NOISE]
    sample = stratified(clustered, grouping.labels, max(_ROWS, _ROWS_PER_CLUSTER * k))
    X, n = grouping.points(sample.indices), len(sample.indices)
    if n < 2:
        return None
    tree = link_centroids(X, method) if method == "ward" else link_rows(X, method)
    children, heights = tree[:, :2].astype(np.intp), tree[:, 2]
    # Merges of equal rows have no height, and would only draw a flat line.
    ends = min(max(_TWIGS, min(2 * k, _MOST_TWIGS)), 1 + int(np.count_nonzero(heights)))
    if ends < 2:
        return None

    twig_of_row = cut(children, n, ends)
    nodes = np.concatenate([twig_of_row, np.arange(n - 1) - (n - ends) + ends])
    for node in range(n - ends):
        nodes[n + node] = nodes[children[node, 0]]
    top = zip(nodes[children[n - ends :]].tolist(), heights[n - ends :].tolist(), strict=True)
    return Dendrogram(
        method=method,
        twigs=tuple(
            Twig(int(row.sum()), grouping.ids[row.argmax()], float(row.max() / row.sum()))
            for row in cross_table(twig_of_row, sample.labels)
        ),
        merges=tuple((left, right, float(f"{height:.4g}")) for (left, right), height in top),
        cut_height=float(heights[n - k - 1 : n - k + 1].mean()) if 1 < k < ends else None,
        agreement=adjusted_rand(cut(children, n, k), sample.labels),
        rows=n,
    )
