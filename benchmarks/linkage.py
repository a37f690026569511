"""The whole hierarchy from rows, against both of fastcluster's entry points."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

ENTRY_POINTS = {
    "covey": ("covey", "linkage"),
    "fastcluster": ("fastcluster", "linkage"),
    "fastcluster, vector": ("fastcluster", "linkage_vector"),
}
CLUSTERS = 10

# Enough rows to take the same route as the full input, so that nothing compiles while timed.
WARM_UP_ROWS = 2000


def _link(entry_point: str, method: str, X: np.ndarray) -> np.ndarray:
    module, function = ENTRY_POINTS[entry_point]
    return getattr(import_module(module), function)(X, method)


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    same = np.mean(np.sort(ours[:, :2]) == np.sort(theirs[:, :2]))
    error = np.abs(ours[:, 2] / theirs[:, 2] - 1).max()
    return same > 0.999 and error < 1e-9, f"{same:.3%} same merges, heights within {error:.0e}"


def _case(method: str, n: int, d: int, goal: float) -> Case:
    names = list(ENTRY_POINTS)[: 3 if method in ("ward", "single") else 2]
    return Case(
        f"{method} linkage, {n:,} x {d}",
        goal,
        lambda: overlapping(n, d, CLUSTERS)[0],
        lambda X: X[:WARM_UP_ROWS],
        {name: partial(_link, name, method) for name in names},
        _check,
    )


def _unexplained(entry_point: str, share: int, X: np.ndarray) -> float:
    """How far Ward's heights are from adding up to the sum of squares, on a share of the rows."""
    X = X[: len(X) // share]
    return abs(
        np.square(_link(entry_point, "ward", X)[:, 2]).sum() / 2 / X.var(0).sum() / len(X) - 1
    )


MILLION_ROWS = Case(
    "ward linkage, 1,000,000 x 2, against the peer on a tenth of the rows",
    1,
    lambda: overlapping(1_000_000, 2, CLUSTERS)[0],
    lambda X: X[:WARM_UP_ROWS],
    {
        name: partial(_unexplained, name, share)
        for name, share in [("covey", 1), ("fastcluster, vector", 10)]
    },
    lambda ours, theirs, peer: (max(ours, theirs) < 1e-9, f"sum of squares within {ours:.0e}"),
)

CASES = [
    _case("ward", 1_000, 4, goal=2),
    _case("ward", 20_000, 2, goal=10),
    _case("ward", 20_000, 16, goal=4),
    _case("ward", 10_000, 128, goal=3),
    MILLION_ROWS,
    _case("single", 20_000, 2, goal=10),
    _case("single", 20_000, 16, goal=3),
    *(
        _case(method, n, d, goal=2)
        for method in ("average", "complete")
        for n, d in [(20_000, 2), (20_000, 16), (10_000, 128)]
    ),
]
