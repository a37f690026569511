"""Every row's exact silhouette."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case


def _score(module: str, data: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return import_module(module).silhouette_samples(*data)


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    gap = np.abs(ours - theirs).max()
    return gap < 1e-9, f"differs by {gap:.0e} at most"


CASES = [
    Case(
        f"silhouette, 30,000 x {d}, 10 clusters",
        goal,
        partial(overlapping, 30_000, d, 10),
        lambda data: (data[0][:500], data[1][:500]),
        {
            "covey": partial(_score, "covey.metrics"),
            "scikit-learn": partial(_score, "sklearn.metrics"),
        },
        _check,
    )
    for d, goal in [(2, 40), (16, 15), (128, 3)]
]
