"""The whole default `GaussianMixture.fit`, its k-means start included, and `predict_proba`."""

from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

MODULES = {"covey": "covey", "scikit-learn": "sklearn.mixture"}

# Enough rows for a warm-up in which no component is singular, and for a model to predict with.
_FEW_ROWS = 2000


def _fit(module: str, k: int, shape: str, X: np.ndarray) -> Any:
    return import_module(module).GaussianMixture(k, covariance_type=shape, random_state=0).fit(X)


def _means(module: str, k: int, shape: str, X: np.ndarray) -> np.ndarray:
    return _fit(module, k, shape, X).means_


@cache
def _model(module: str, d: int, k: int) -> Any:
    return _fit(module, k, "full", overlapping(_FEW_ROWS, d, k)[0])


def _shares(module: str, k: int, X: np.ndarray) -> np.ndarray:
    return _model(module, X.shape[1], k).predict_proba(X)


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    gap = np.abs(ours - theirs).max()
    return gap < 1e-8, f"differs by {gap:.0e} at most"


def _case(name: str, n: int, d: int, k: int, goal: float, work: Any, *args: str) -> Case:
    return Case(
        f"mixture, {name}, {n:,} x {d}, k={k}",
        goal,
        lambda: overlapping(n, d, k)[0],
        lambda X: X[:_FEW_ROWS],
        {library: partial(work, module, k, *args) for library, module in MODULES.items()},
        _check,
    )


CASES = [
    _case("full", 200_000, 8, 10, 12, _means, "full"),
    _case("full", 50_000, 64, 10, 4, _means, "full"),
    _case("full", 1_000, 4, 3, 4, _means, "full"),
    *(_case(shape, 100_000, 20, 6, 1, _means, shape) for shape in ["tied", "diag", "spherical"]),
    _case("predict_proba", 200_000, 8, 10, 1, _shares),
]
