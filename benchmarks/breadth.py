"""Many small cases that nothing was tuned to, each timed beside its peers in one process."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics, mixture

import covey
import covey.metrics
from benchmarks.datasets import overlapping

# Quick work is repeated for this long, and its best time is taken.
_REPEAT_SECONDS = 0.05

# covey should be this many times as fast as the fastest peer, and never slower than the first.
_GOAL = 2

# Two labellings agree from this adjusted Rand index. Close calls and ties may go either way.
_AGREEING = 0.97

Work = Callable[[], Any]


class Case(NamedTuple):
    """`prepare` makes the data and returns covey's work, then each peer's."""

    name: str
    prepare: Callable[[], list[Work]]


@cache
def _rows(n: int, d: int, form: str = "") -> Any:
    X, labels = overlapping(n, d, 6)
    X += 3 * np.random.default_rng(0).normal(size=(6, d))[labels] / np.sqrt(d)
    forms: dict[str, Work] = {
        "": lambda: X,
        "float32": lambda: X.astype(np.float32),
        "Fortran": lambda: np.asfortranarray(X),
        "frame": lambda: pd.DataFrame(X).add_prefix("x"),
        "integers": lambda: (100 * X).astype(np.int64),
        "duplicates": lambda: X[np.arange(n) % 200],
        "sorted": lambda: X[X[:, 0].argsort()],
        "unequal": lambda: X * np.where(np.arange(n) % 100, 1, 30)[:, None],
    }
    return forms[form]()


def _inputs(n: int) -> list[tuple[int, int, str]]:
    forms = ["float32", "Fortran", "frame", "integers", "duplicates", "sorted", "unequal"]
    widths = [(100, 3), (n, 1), (n, 3), (n, 7), (n // 2, 33), (n // 5, 300)]
    return [(*shape, "") for shape in widths] + [(n, 7, form) for form in forms]


def _title(what: str, n: int, d: int, form: str = "", **options: Any) -> str:
    details = [f"{n:,} x {d} {form}".strip(), *(f"{key}={value}" for key, value in options.items())]
    return ", ".join([what, *details])


def _both(name: str, **options: Any) -> list[Any]:
    if name in ("KMeans", "GaussianMixture"):
        options["random_state"] = 0
    peer = getattr(mixture if name == "GaussianMixture" else cluster, name)
    return [getattr(covey, name)(**options), peer(**options)]


def _fit(name: str, n: int, d: int, form: str = "", **options: Any) -> Case:
    def prepare() -> list[Work]:
        X, settings = _rows(n, d, form), dict(options)
        if share := settings.pop("reach", None):
            rows, metric = np.asarray(X), options.get("metric", "euclidean")
            distances = cdist(rows[:: n // 50], rows, metric.replace("manhattan", "cityblock"))
            settings["eps"] = np.quantile(distances[distances > 1e-9], share) * 1.0001
        if name == "KMeans" and form == "float32":
            settings["init"] = X[: settings["n_clusters"]]
        return [partial(model.fit_predict, X) for model in _both(name, **settings)]

    return Case(_title(name, n, d, form, **options), prepare)


def _apply(name: str, method: str, n: int, d: int, form: str = "", **options: Any) -> Case:
    def prepare() -> list[Work]:
        X = _rows(max(n, 4000), d, form)
        start = {"init": X[: options["n_clusters"]]} if name == "KMeans" else {}
        models = _both(name, max_iter=2, **start, **options)
        return [partial(getattr(model.fit(X[:4000]), method), X[:n]) for model in models]

    return Case(_title(f"{name}.{method}", n, d, form, **options), prepare)


def _linkage(n: int, d: int, method: str) -> Case:
    def prepare() -> list[Work]:
        import fastcluster

        links = [covey.linkage, hierarchy.linkage, fastcluster.linkage]
        if method in ("single", "ward", "centroid", "median"):
            links.append(fastcluster.linkage_vector)
        return [lambda link=link: link(_rows(n, d), method)[:, 2] for link in links]

    return Case(_title("linkage", n, d, method=method), prepare)


def _score(name: str, n: int, d: int, k: int, form: str = "", **options: Any) -> Case:
    def prepare() -> list[Work]:
        ours, theirs = np.random.default_rng(0).integers(k, size=(2, n))
        given = _rows(n, d, form) if d else np.where(np.arange(n) % 2, ours, theirs)
        scores = (getattr(module, name) for module in (covey.metrics, metrics))
        return [partial(score, given, ours, **options) for score in scores]

    return Case(_title(name, n, d or 1, form, k=k, **options), prepare)


def _cases() -> Iterator[Case]:
    for shape in _inputs(10_000):
        yield _fit("KMeans", *shape, n_clusters=6)
    yield _fit("KMeans", 100_000, 3, n_clusters=2)
    yield _fit("KMeans", 10_000, 7, n_clusters=2000)
    for n, d, k in [
        (1, 7, 8),
        (1, 300, 200),
        (1_000_000, 3, 8),
        (20_000, 300, 2),
        (20_000, 300, 20),
    ]:
        yield _apply("KMeans", "predict", n, d, n_clusters=k)
        yield _apply("KMeans", "transform", n, d, n_clusters=k)
    yield _apply("KMeans", "predict", 1, 7, "frame", n_clusters=8)
    yield _apply("KMeans", "predict", 20_000, 300, "float32", n_clusters=20)
    for shape in _inputs(3000):
        yield _fit("GaussianMixture", *shape, n_components=3)
        yield _fit("DBSCAN", *shape, reach=0.01)
        yield _fit("HDBSCAN", *shape, min_cluster_size=25, min_samples=2)
        yield _fit("AgglomerativeClustering", *shape, n_clusters=6)
        yield _score("silhouette_score", *shape[:2], 6, shape[2])
    for shape in ("full", "tied", "diag", "spherical"):
        options = {"n_components": 6, "covariance_type": shape}
        yield _fit("GaussianMixture", 2000, 100, **options)
        for n, d in [(1, 7), (200_000, 3), (10_000, 200)]:
            yield _apply("GaussianMixture", "predict", n, d, **options)
    yield _fit("GaussianMixture", 3000, 7, n_components=6, init_params="k-means++")
    for metric in ("manhattan", "cosine", "chebyshev", "canberra"):
        yield _fit("DBSCAN", 2000, 7, reach=0.01, metric=metric)
        yield _fit("HDBSCAN", 2000, 7, min_cluster_size=25, min_samples=2, metric=metric)
        yield _fit("AgglomerativeClustering", 2000, 7, linkage="average", metric=metric)
        yield _score("silhouette_score", 2000, 7, 6, metric=metric)
    yield _fit("DBSCAN", 5000, 3, reach=0.5)
    yield _fit("DBSCAN", 5000, 3, reach=0.1, min_samples=500)
    yield _fit("HDBSCAN", 5000, 3, min_cluster_size=500)
    for method in ("single", "average", "ward", "centroid"):
        for n, d in [(20, 3), (200, 3), (400, 33), (1000, 7), (1000, 100)]:
            yield _linkage(n, d, method)
    yield _score("silhouette_score", 3000, 7, 1000)
    for n, d, k in [(100, 3, 2), (100_000, 7, 6), (10_000, 300, 6), (10_000, 7, 2000)]:
        yield _score("calinski_harabasz_score", n, d, k)
        yield _score("davies_bouldin_score", n, d, k)
    for name in ("adjusted_rand", "adjusted_mutual_info", "v_measure", "fowlkes_mallows"):
        for n, k in [(100, 2), (200_000, 6), (4000, 300)]:
            yield _score(f"{name}_score", n, 0, k)


def _timed(work: Work) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < _REPEAT_SECONDS:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _agree(ours: Any, theirs: Any) -> bool:
    if np.asarray(ours).dtype.kind == "i":
        return metrics.adjusted_rand_score(ours, theirs) >= _AGREEING
    return np.allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def report(match: str) -> bool:
    """Print a line for each case. Return whether every answer agreed with the first peer's."""
    warnings.simplefilter("ignore")
    print("\nbreadth: covey's time, then how many times as fast as scikit-learn or SciPy, and all")
    ratios, confirmed = [], True
    for case in (case for case in _cases() if match in case.name):
        works = case.prepare()
        works[0]()
        (ours, answer), (theirs, expected), *others = map(_timed, works)
        fastest = min([theirs, *(seconds for seconds, _ in others)])
        ratios.append((theirs / ours, fastest / ours))
        confirmed &= (agrees := _agree(answer, expected))
        remarks = " SHORT" * (fastest < _GOAL * ours) + " DIFFERS" * (not agrees)
        figures = "{:6.1f}x {:6.1f}x".format(*ratios[-1])
        print(f"  {case.name:<84}{1000 * ours:9.3f} ms {figures}{remarks}", flush=True)
    if ratios:
        first, best = np.array(ratios).T
        print(
            f"  {len(best)} cases: median {np.median(best):.1f}x the fastest peer, "
            f"{(best >= _GOAL).sum()} at {_GOAL}x or more, "
            f"{(first < 1).sum()} slower than scikit-learn or SciPy"
        )
    return confirmed
