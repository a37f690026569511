"""The whole default `KMeans.fit`, seeding included, summed over a few seeds."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.datasets import large_shape, overlapping, tf_idf
from benchmarks.harness import Case

MODULES = {"covey": "covey", "scikit-learn": "sklearn.cluster", "intelex": "sklearnex.cluster"}

Fits = list[tuple[np.ndarray, float, bool]]


def _fit(module: str, k: int, seeds: int, X: Any) -> Fits:
    estimator = import_module(module).KMeans
    models = (estimator(min(k, X.shape[0] // 8), random_state=seed).fit(X) for seed in range(seeds))
    # Only the first labels are kept, so that the peak memory is that of one fit.
    return [
        (model.labels_[: 0 if seed else None].copy(), model.inertia_, X.dtype == np.float64)
        for seed, model in enumerate(models)
    ]


def _check(ours: Fits, theirs: Fits, peer: str) -> tuple[bool, str]:
    ratio = sum(fit[1] for fit in ours) / sum(fit[1] for fit in theirs)
    if peer == "scikit-learn" and ours[0][2]:
        same = np.mean(ours[0][0] == theirs[0][0])
        return same > 0.999 and abs(
            ratio - 1
        ) < 1e-5, f"{same:.3%} same labels, inertia {ratio:.6f}"
    return ratio < 1.02, f"inertia {ratio:.4f} of theirs"


def _case(
    name: str, data: Callable[[], Any], k: int, seeds: int, goal: float, peers: int = 2
) -> Case:
    libraries = list(MODULES.items())[: 1 + peers]
    contenders = {library: partial(_fit, module, k, seeds) for library, module in libraries}
    title = f"k-means, {name}, k={k:,}, {seeds} seed{'s' * (seeds > 1)}"
    return Case(title, goal, data, lambda X: X[:300], contenders, _check)


def _gaussians(n: int, d: int, k: int, seeds: int, goal: float, dtype: str = "float64") -> Case:
    return _case(f"{n:,} x {d} {dtype}", lambda: overlapping(n, d, k, dtype)[0], k, seeds, goal)


CASES = [
    _gaussians(300, 2, 3, seeds=10, goal=3),
    _gaussians(10_000, 8, 8, seeds=10, goal=2),
    _gaussians(1_000_000, 2, 16, seeds=5, goal=5),
    _gaussians(1_000_000, 16, 32, seeds=3, goal=5),
    _gaussians(200_000, 128, 256, seeds=1, goal=3, dtype="float32"),
    _gaussians(100_000, 768, 1000, seeds=1, goal=2, dtype="float32"),
    _case("TF-IDF 50,000 x 20,000", partial(tf_idf, 50_000, 20_000, 20), 20, 3, goal=2, peers=1),
    _case("birch1", partial(large_shape, "birch1"), 100, seeds=5, goal=2),
    _case("birch2", partial(large_shape, "birch2"), 100, seeds=5, goal=2),
    _case("worms_2", partial(large_shape, "worms_2"), 35, seeds=5, goal=2),
]
