"""The whole `DBSCAN.fit`, `min_samples` 5, at a small, a sensible and a far too large `eps`."""

from functools import partial
from importlib import import_module

import numpy as np
from scipy.spatial import KDTree

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

MIN_SAMPLES = 5

# The share of rows that `eps` makes core rows, and a factor on that `eps`.
REACHES = {"small": (0.1, 1), "sensible": (0.9, 1), "far too large": (0.9, 30)}

Input = tuple[np.ndarray, float]
Answer = tuple[np.ndarray, np.ndarray]


def _data(n: int, d: int, share: float, factor: float) -> Input:
    X = overlapping(n, d, 10)[0]
    distances = KDTree(X, balanced_tree=False).query(X[:300], MIN_SAMPLES)[0][:, -1]
    return X, float(np.quantile(distances, share) * factor)


def _estimator(module: str, data: Input) -> Answer:
    # Starting threads costs scikit-learn more than a small fit does.
    X, eps = data
    n_jobs = -1 if len(X) > 1000 else None
    model = import_module(module).DBSCAN(eps, min_samples=MIN_SAMPLES, n_jobs=n_jobs).fit(X)
    return model.labels_, model.core_sample_indices_


def _dbscan_package(data: Input) -> Answer:
    labels, is_core = import_module("dbscan").DBSCAN(data[0], eps=data[1], min_samples=MIN_SAMPLES)
    return labels, np.flatnonzero(is_core)


def _check(ours: Answer, theirs: Answer, peer: str) -> tuple[bool, str]:
    """A border row between two clusters may go to either, so core rows and noise must match."""
    if not np.array_equal(ours[1], theirs[1]) or ((ours[0] < 0) != (theirs[0] < 0)).any():
        return False, "other core rows or noise"
    labels, others = ours[0][ours[1]], theirs[0][ours[1]]
    pairs = len(np.unique(labels.astype(np.int64) << 32 | others))
    same = pairs == len(np.unique(labels)) == len(np.unique(others))
    return same, "the same labels" if np.array_equal(
        ours[0], theirs[0]
    ) else "clusters of core rows"


def _case(n: int, d: int, goal: float, reach: str) -> Case:
    contenders = {
        "covey": partial(_estimator, "covey"),
        "scikit-learn": partial(_estimator, "sklearn.cluster"),
    }
    if n > 1000:
        contenders["intelex"] = partial(_estimator, "sklearnex.cluster")
        contenders |= {"dbscan": _dbscan_package} if 2 <= d <= 20 else {}
    data = partial(_data, n, d, *REACHES[reach])
    name = f"DBSCAN, {n:,} x {d}, {reach} eps"
    return Case(name, goal, data, lambda data: (data[0][:500], data[1]), contenders, _check)


SHAPES = [(1000, 2, 3), (50_000, 2, 2), (10**6, 2, 2), (300_000, 3, 2)]
SHAPES += [(100_000, 8, 5), (50_000, 16, 5), (30_000, 128, 3)]
CASES = [_case(*shape, reach) for reach in REACHES for shape in SHAPES]
