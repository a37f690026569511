"""Rows of the kinds that break fast algorithms."""

import numpy as np
from hypothesis import strategies as st

KINDS = {
    "blobs": lambda rng, n, d: (
        rng.normal(size=(n, d)) + 4 * rng.normal(size=(5, d))[rng.integers(5, size=n)]
    ),
    "ties": lambda rng, n, d: rng.integers(4 + 12 // d, size=(n, d)).astype(float),
    "duplicates": lambda rng, n, d: rng.normal(size=(9, d))[rng.integers(9, size=n)],
    "far apart": lambda rng, n, d: rng.normal(size=(n, d)) + 1e7 * rng.integers(-1, 2, size=(n, 1)),
    "heavy tails": lambda rng, n, d: rng.standard_cauchy(size=(n, d)) ** 3,
    "one long column": lambda rng, n, d: rng.normal(size=(n, d)) * ([1e4] + [1] * (d - 1)),
    "one absurd row": lambda rng, n, d: np.vstack([rng.normal(size=(n - 1, d)), [1e40] * d]),
    "huge": lambda rng, n, d: rng.normal(size=(n, d)) * 1e100,
    "tiny": lambda rng, n, d: rng.normal(size=(n, d)) * 1e-100,
}


@st.composite
def awkward_rows(draw, fewest=2, most=300, widths=(1, 2, 3, 7, 13, 33)):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    kind = KINDS[draw(st.sampled_from(list(KINDS)))]
    return kind(rng, int(rng.integers(fewest, most + 1)), draw(st.sampled_from(widths)))
