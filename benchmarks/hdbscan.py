"""The whole `HDBSCAN.fit`, with `min_cluster_size` 15 and `min_samples` 5."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

# Two peers do not count a row among its own neighbours, and one approximates unless told not to.
CONTENDERS: dict[str, tuple[str, dict[str, Any]]] = {
    "covey": ("covey", {"min_samples": 5}),
    "fast_hdbscan": ("fast_hdbscan", {"min_samples": 4}),
    "hdbscan": ("hdbscan", {"min_samples": 4, "approx_min_span_tree": False}),
    "scikit-learn": ("sklearn.cluster", {"min_samples": 5, "n_jobs": -1}),
}


def _fit(module: str, options: dict[str, Any], X: np.ndarray) -> np.ndarray:
    if len(X) <= 1000:  # starting threads costs scikit-learn more than a small fit does
        options = {name: value for name, value in options.items() if name != "n_jobs"}
    return import_module(module).HDBSCAN(min_cluster_size=15, **options).fit(X).labels_


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    """Peers settle tied heights by row order, which moves a few rows and so a few clusters."""
    same = np.mean((ours < 0) == (theirs < 0))
    return same > 0.95, f"{ours.max() + 1} and {theirs.max() + 1} clusters, noise {same:.1%} alike"


def _contenders(d: int) -> dict[str, Any]:
    """Past 30 columns, fast_hdbscan has only an approximate method."""
    names = [name for name in CONTENDERS if name != "fast_hdbscan" or d <= 30]
    return {name: partial(_fit, *CONTENDERS[name]) for name in names}


CASES = [
    Case(
        f"HDBSCAN, {n:,} x {d}",
        goal,
        lambda n=n, d=d: overlapping(n, d, 10)[0],
        lambda X: X[:500],
        _contenders(d),
        _check,
    )
    for n, d, goal in [
        (1000, 2, 3),
        (500_000, 2, 8),
        (100_000, 5, 5),
        (50_000, 16, 4),
        (10_000, 128, 6),
    ]
]
