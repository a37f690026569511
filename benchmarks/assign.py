"""`Model.assign` against the `predict` of a fitted scikit-learn Pipeline that ends in k-means.

covey also scores each row as an outlier, which the Pipeline does not.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Case

_FITTED_ROWS, _CLUSTERS = 5_000, 6
_REGIONS = np.array(["north", "east", "south", "west", "centre", "abroad"], object)


class Work(NamedTuple):
    """What each side has fitted, and the `rows` to label."""

    model: Any
    pipeline: Any
    rows: Any


def _table(n: int, d: int, form: str) -> Any:
    """Plain numbers, or a frame with a skewed column, blanks and two categories."""
    import pandas as pd

    rng = np.random.default_rng(0)
    centres, labels = 4 * rng.normal(size=(_CLUSTERS, d)), rng.integers(_CLUSTERS, size=n)
    X = centres[labels] + rng.normal(size=(n, d))
    if form == "array":
        return X
    frame = pd.DataFrame(X).add_prefix("measure_")
    if form == "mixed":
        frame["measure_0"] = np.exp(X[:, 0] / 5)
        frame.loc[rng.random(n) < 0.05, "measure_1"] = np.nan
        frame["region"] = _REGIONS[np.where(rng.random(n) < 0.9, labels, rng.integers(6, size=n))]
        frame["plan"] = np.array(["basic", "plus", "max"], object)[labels % 3]
    return frame


def _work(n: int, d: int, form: str, algorithm: str) -> Work:
    from sklearn.cluster import KMeans
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    import covey

    table = _table(_FITTED_ROWS + n, d, form)
    old, new = table[:_FITTED_ROWS], table[_FITTED_ROWS:]
    preparing = StandardScaler()
    if form == "mixed":
        preparing = make_column_transformer(
            (make_pipeline(SimpleImputer(), preparing), list(table.columns[:d])),
            (OneHotEncoder(handle_unknown="ignore"), list(table.columns[d:])),
        )
    pipeline = make_pipeline(preparing, KMeans(_CLUSTERS, n_init=10, random_state=0)).fit(old)
    model = covey.cluster(old, k=_CLUSTERS, algorithm=algorithm).model
    if n > 1:
        return Work(model, pipeline, new)
    # Each side is handed the row in the form that it reads fastest.
    (row,) = (
        new.to_dict("records")
        if form != "array"
        else [dict(zip(_names(d), new[0].tolist(), strict=True))]
    )
    return Work(model, pipeline, (row, new))


def _names(d: int) -> list[str]:
    return [f"x{place}" for place in range(d)]


def _covey(work: Work) -> np.ndarray:
    return work.model.assign(work.rows[0] if isinstance(work.rows, tuple) else work.rows).labels


def _pipeline(work: Work) -> np.ndarray:
    return work.pipeline.predict(work.rows[1] if isinstance(work.rows, tuple) else work.rows)


def _check(ours: np.ndarray, theirs: np.ndarray, _: str) -> tuple[bool, str]:
    from covey.metrics import adjusted_rand_score

    if len(ours) == 1:
        return bool(ours[0] >= 0), "the row has a cluster"
    score = adjusted_rand_score(ours, theirs)
    return score > 0.98, f"ARI {score:.4f}"


def _case(n: int, d: int, form: str, algorithm: str = "kmeans") -> Case:
    return Case(
        f"assign {'one row' if n == 1 else f'{n:,} rows'}, {d} numbers, {form}, {algorithm}",
        1 if n == 1 else 2,
        partial(_work, n, d, form, algorithm),
        lambda work: work if n == 1 else work._replace(rows=work.rows[:100_000]),
        {"covey": _covey, "scikit-learn": _pipeline},
        _check,
    )


CASES = [
    _case(1, 10, "array"),
    _case(1, 10, "frame"),
    _case(1, 10, "mixed", "gmm"),
    _case(1_000_000, 10, "array"),
    _case(1_000_000, 20, "frame"),
    _case(1_000_000, 10, "frame", "gmm"),
    _case(1_000_000, 10, "mixed"),
]
