"""A whole run on a million rows, against scikit-learn's k-means fits alone."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.datasets import overlapping
from benchmarks.harness import Case

ROWS, COLUMNS, GROUPS = 1_000_000, 20, 6
WARM_UP_ROWS = 40_000


def clear(n: int, d: int, k: int):
    from sklearn.datasets import make_blobs

    return make_blobs(n, d, centers=k, random_state=0)


def saved(make):
    """A folder that is removed once it is dropped, a Parquet file in it, its rows and groups."""
    import polars as pl

    folder, (X, groups) = tempfile.TemporaryDirectory(), make(ROWS, COLUMNS, GROUPS)
    frame = pl.DataFrame(X, [f"measure_{place}" for place in range(COLUMNS)])
    frame.write_parquet(Path(folder.name, "large.parquet"))
    frame[:WARM_UP_ROWS].write_parquet(Path(folder.name, "small.parquet"))
    return folder, "large.parquet", X, groups


def warm_up(data):
    folder, _, X, groups = data
    return folder, "small.parquet", X[:WARM_UP_ROWS], groups[:WARM_UP_ROWS]


def with_covey(data):
    import covey

    folder, name, _, groups = data
    result = covey.cluster(Path(folder.name, name))
    result.save(Path(folder.name, "out"))
    return result.labels, groups


def with_scikit_learn(data):
    from sklearn.cluster import KMeans

    *_, X, groups = data
    fits = {k: KMeans(k, random_state=0).fit(X) for k in range(2, 11)}
    return fits[GROUPS].labels_, groups


def check(ours, theirs, peer: str) -> tuple[bool, str]:
    from sklearn.metrics import adjusted_rand_score

    found, told = (adjusted_rand_score(*answer) for answer in (ours, theirs))
    k = len(np.unique(ours[0][ours[0] >= 0]))
    return found >= told - 0.05, f"ARI {found:.3f} at k={k}; k-means told the true k, {told:.3f}"


CASES = [
    Case(
        f"Parquet to all four outputs, 1,000,000 x 20, {name} groups",
        1,
        lambda make=make: saved(make),
        warm_up,
        {"covey": with_covey, "scikit-learn, k=2-10": with_scikit_learn},
        check,
    )
    for name, make in (("overlapping", overlapping), ("clear", clear))
]
