"""Inputs for the benchmarks. Clusters overlap, because well-separated ones flatter pruning."""

from pathlib import Path
from typing import Any

import numpy as np

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"

# The share of rows that lie nearer to another cluster's centre than to their own.
OVERLAP = 0.2


def overlapping(n: int, d: int, k: int, dtype: Any = np.float64) -> tuple[np.ndarray, np.ndarray]:
    """Rows from `k` round Gaussians whose centres are spread just far enough for `OVERLAP`."""
    rng = np.random.default_rng([n, d, k])
    centres, labels = rng.normal(size=(k, d)), rng.integers(k, size=n)
    X = rng.standard_normal((n, d), dtype=dtype)

    # A row strays to centre j until the spread passes 2 x·(c_j - c) / |c_j - c|².
    own, gram, along = labels[:2000], centres @ centres.T, X[:2000] @ centres.T
    apart = np.diag(gram)[own, None] + np.diag(gram) - 2 * gram[own]
    strays_until = 2 * (along - along[np.arange(len(own)), own, None]) / np.maximum(apart, 1e-9)
    X += (centres * np.quantile(strays_until.max(axis=1), 1 - OVERLAP)).astype(dtype)[labels]
    return X, labels


def tf_idf(documents: int, words: int, topics: int) -> Any:
    """Documents of about 150 words: 30% from their topic, the rest common, all by Zipf's law."""
    from scipy.sparse import coo_array
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(documents, dtype=np.int32), rng.poisson(150, documents))
    zipf = 1 / np.arange(1, words + 1)
    ranks = rng.choice(words, len(rows), p=zipf / zipf.sum())
    vocabularies = np.array([rng.permutation(words) for _ in range(topics + 1)], np.int32)
    source = np.where(
        rng.random(len(rows)) < 0.3, rng.integers(topics, size=documents)[rows], topics
    )
    counts = coo_array(
        (np.ones(len(rows)), (rows, vocabularies[source, ranks])), (documents, words)
    )
    return TfidfTransformer().fit_transform(counts.tocsr())


def large_shape(name: str) -> np.ndarray:
    """One of the public sets of about 100,000 points in the plane."""
    return np.loadtxt(PUBLIC_DATA / "shapes_large" / "sipu" / f"{name}.data.gz")
