"""Small, far-off groups, which are too few rows to sway the choice and too odd to leave in."""

import numpy as np

from covey.algorithms.genie import cut_edges
from covey.algorithms.graph import dense
from covey.workflow.propose import Candidate
from covey.workflow.views import View

# Fewer rows than this are outliers, and more than this share are for the choice to find.
_FEWEST_ROWS, _LARGEST_SHARE = 5, 0.02

# An island lies this many times farther from every other row than it is wide, and than rows at
# the sparse edge of a group lie from each other. It also lies the table's own radius away.
_APART, _SPARSE_EDGE = 3.0, 0.98


def with_islands(candidate: Candidate, view: View) -> Candidate:
    """The candidate, with each island in `view` as a cluster of its own."""
    points, edges = view.loose, view.spanning.edges
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    gap = max(_radius(points), _APART * np.quantile(lengths, _SPARSE_EDGE))
    is_long = lengths > gap
    if not is_long.any():
        return candidate
    parts, labels = cut_edges(edges, 1 + int(is_long.sum())), candidate.labels.copy()
    sizes, shores = np.bincount(parts), parts[edges[is_long]]
    for part in np.flatnonzero((sizes >= _FEWEST_ROWS) & (sizes <= _LARGEST_SHARE * len(parts))):
        is_member, distance = parts == part, lengths[is_long][(shores == part).any(axis=1)].min()
        is_hosted = np.isin(labels, labels[is_member]).sum() > 2 * sizes[part]
        if is_hosted and distance > _APART * _radius(points[is_member]):
            labels[is_member] = labels.max() + 1
    if labels.max() < candidate.k:
        return candidate
    return candidate._replace(labels=dense(labels), centres=None, mixture=None)


def _radius(points: np.ndarray) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))
