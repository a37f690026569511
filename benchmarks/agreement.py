"""Scores against known labels."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.harness import Case

MODULES = {"covey": "covey.metrics", "scikit-learn": "sklearn.metrics"}

Labels = tuple[np.ndarray, np.ndarray]


def _labels(n: int, k: int, text: bool) -> Labels:
    """Known labels, and clusters that have about 70% of them right and call some rows noise."""
    rng = np.random.default_rng([n, k])
    known = rng.integers(k, size=n)
    found = np.where(rng.random(n) < 0.7, known, rng.integers(-1, k, size=n))
    names = np.array([f"group {code}" for code in range(k)], object)
    return names[known] if text else known, found


def _score(module: str, name: str, labels: Labels) -> float:
    return getattr(import_module(module), name)(*labels)


def _check(ours: float, theirs: float, peer: str) -> tuple[bool, str]:
    return abs(ours - theirs) < 1e-9, f"differs by {abs(ours - theirs):.0e}"


def _case(name: str, n: int, k: int, goal: float, text: bool = False) -> Case:
    return Case(
        f"{name}, {n:,} rows, {k:,} {'names' if text else 'numbers'}",
        goal,
        partial(_labels, n, k, text),
        lambda labels: (labels[0][:500], labels[1][:500]),
        {library: partial(_score, module, name) for library, module in MODULES.items()},
        _check,
    )


CASES = [
    _case("adjusted_rand_score", 5_000_000, 20, goal=10),
    _case("normalized_mutual_info_score", 5_000_000, 20, goal=10),
    _case("adjusted_rand_score", 5_000_000, 1000, goal=10),
    _case("adjusted_rand_score", 500_000, 20, goal=1, text=True),
    _case("adjusted_rand_score", 1000, 3, goal=1),
    _case("adjusted_mutual_info_score", 200_000, 100, goal=1),
]
