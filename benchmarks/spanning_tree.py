"""The spanning tree of mutual reachability alone, with `min_samples` 5."""

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case


def _ours(X: np.ndarray) -> float:
    from covey.algorithms.geometry import PLAIN
    from covey.algorithms.neighbours import TreeNeighbours

    return TreeNeighbours(X, PLAIN).spanning_tree(5, 1.0).lengths.sum()


def _theirs(X: np.ndarray) -> float:
    from quitefastmst import mst_euclid

    return mst_euclid(X, M=4)[0].sum()


def _check(ours: float, theirs: float, peer: str) -> tuple[bool, str]:
    gap = abs(ours / theirs - 1)
    return gap < 1e-9, f"total length differs by {gap:.0e}"


CASES = [
    Case(
        f"spanning tree, {n:,} x {d}",
        goal,
        lambda n=n, d=d: overlapping(n, d, 10)[0],
        lambda X: X[:500],
        {"covey": _ours, "quitefastmst": _theirs},
        _check,
    )
    for n, d, goal in [(500_000, 2, 1), (100_000, 5, 1), (50_000, 16, 2), (10_000, 128, 2)]
]
