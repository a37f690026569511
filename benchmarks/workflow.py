"""The whole workflow, verdict and descriptions included, against the textbook recipe."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

_COLUMNS, _GROUPS = 20, 6


def _data(n: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, truth = overlapping(n, _COLUMNS, _GROUPS)
    return pd.DataFrame(X).add_prefix("measure_"), truth


def _covey(data: tuple[pd.DataFrame, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    import covey

    return covey.cluster(data[0]).labels, data[1]


def _recipe(data: tuple[pd.DataFrame, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    from benchmarks.recipe import recipe, scaled

    return recipe(scaled(data[0])), data[1]


def _check(ours: tuple, theirs: tuple, peer: str) -> tuple[bool, str]:
    """The two choose for themselves, so covey need only do as well."""
    from covey.metrics import adjusted_rand_score

    a, b = adjusted_rand_score(*ours), adjusted_rand_score(*theirs)
    return a > b - 0.03, f"ARI {a:.3f} against {b:.3f}"


CASES = [
    Case(
        f"workflow, {n:,} x {_COLUMNS}",
        goal,
        partial(_data, n),
        lambda data: (data[0][:3000], data[1][:3000]),
        {"covey": _covey, "recipe": _recipe},
        _check,
    )
    for n, goal in [(10_000, 2), (50_000, 20)]
]
