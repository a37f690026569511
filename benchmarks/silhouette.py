"""Every row's exact silhouette."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case


def _score(module: str, metric: str, data: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return import_module(module).silhouette_samples(*data, metric=metric)


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    gap = np.abs(ours - theirs).max()
    return gap < 1e-9, f"differs by {gap:.0e} at most"


def _data(n: int, d: int, metric: str) -> tuple[np.ndarray, np.ndarray]:
    X, labels = overlapping(n, d, 10)
    return X / np.abs(X).max() if metric == "haversine" else X, labels


def _case(n: int, d: int, goal: float, metric: str = "euclidean") -> Case:
    return Case(
        f"silhouette, {n:,} x {d}, 10 clusters, {metric}",
        goal,
        partial(_data, n, d, metric),
        lambda data: (data[0][:500], data[1][:500]),
        {
            "covey": partial(_score, "covey.metrics", metric),
            "scikit-learn": partial(_score, "sklearn.metrics", metric),
        },
        _check,
    )


CASES = [
    _case(30_000, 2, goal=40),
    _case(30_000, 16, goal=15),
    _case(30_000, 128, goal=3),
    *(_case(10_000, 16, 1, metric) for metric in ["manhattan", "chebyshev", "cosine"]),
    _case(10_000, 2, 1, "haversine"),
]
