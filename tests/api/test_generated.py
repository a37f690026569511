"""Any table gives a whole result or a CoveyError."""

import json

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import covey
from covey.workflow.search import ALGORITHMS

COLUMNS = {
    "groups": lambda rng, n: rng.normal(size=n) + 9 * (np.arange(n) % 3),
    "heavy": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "huge": lambda rng, n: rng.normal(size=n) * 1e300,
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-300,
    "offset": lambda rng, n: 1e15 + rng.integers(3, size=n),
    "zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.05),
    "infinite": lambda rng, n: rng.choice([np.inf, -np.inf, 0.5, 1.5, 7], n),
    "constant": lambda rng, n: np.ones(n),
    "flag": lambda rng, n: rng.random(n) < 0.2,
    "level": lambda rng, n: rng.choice(["a", "B", "=1", "<b>"], n),
    "rare": lambda rng, n: np.char.add("level ", rng.zipf(1.5, n).astype(str)),
    "day": lambda rng, n: rng.integers(20_000, size=n).astype("datetime64[D]"),
    "lat": lambda rng, n: rng.uniform(-90, 90, n),
    "lon": lambda rng, n: rng.uniform(-180, 180, n),
}
OPTIONS = {
    "k": st.integers(1, 9) | st.just((2, 5)),
    "algorithm": st.sampled_from(sorted(ALGORITHMS)),
    "scale": st.sampled_from(["standard", "range", "none"]),
    "noise": st.just("assign"),
    "rows": st.just(False),
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows, blanks = draw(st.sampled_from([3, 4, 9, 30, 120])), draw(st.sampled_from([0, 0.1, 0.45]))
    names = draw(st.lists(st.sampled_from(sorted(COLUMNS)), min_size=1, max_size=5, unique=True))
    columns = [pl.Series(name, COLUMNS[name](rng, rows)) for name in names]
    frame = pl.DataFrame([c.set(pl.Series(rng.random(rows) < blanks), None) for c in columns])
    return frame[rng.integers(rows // 3, size=rows)] if draw(st.integers(0, 4)) == 4 else frame


@settings(max_examples=80)
@given(tables(), st.fixed_dictionaries({}, optional=OPTIONS))
def test_any_table_is_clustered_or_refused(tmp_path_factory, frame, options):
    try:
        result = covey.cluster(frame, **options)
    except covey.CoveyError:
        return
    assert len(result.labels) == len(frame)
    assert sum(cluster.size for cluster in result.clusters) == (result.labels >= 0).sum()
    for scores in result.confidence, result.outlier_scores:
        assert ((scores >= 0) & (scores <= 1)).all()
    json.dumps(result.summary(), allow_nan=False)
    result.save(folder := tmp_path_factory.mktemp("out"))
    again = covey.load(folder / "model.covey").assign(frame)
    assert again.labels.tolist() == result.labels.tolist()
