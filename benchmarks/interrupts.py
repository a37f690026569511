"""How long fits that would run for minutes take to stop after Ctrl-C."""

import _thread
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

import covey
from covey import metrics

# Each fit is interrupted this many seconds after it starts, in turn.
_MOMENTS = (0.4, 1.5)


def _halves(score: Callable[..., float]) -> Callable[[Any], float]:
    return lambda X: score(X, np.arange(len(X)) % 2)


def _many_centres(X: Any) -> Any:
    return covey.KMeans(len(X) // 8, init=X[: len(X) // 8]).fit(X)


_JOBS: list[tuple[str, Callable[[Any], Any], int, int]] = [
    ("k-means, seeding", lambda X: covey.KMeans(len(X) // 100).fit(X), 1_000_000, 16),
    ("k-means, 20,000 centres", _many_centres, 160_000, 200),
    ("mixture, wide", covey.GaussianMixture(4, init_params="random").fit, 20_000, 1500),
    ("mixture, factorising", covey.GaussianMixture(2, init_params="random").fit, 300, 2500),
    ("DBSCAN", covey.DBSCAN(eps=5).fit, 500_000, 50),
    ("HDBSCAN", covey.HDBSCAN().fit, 500_000, 50),
    ("HDBSCAN, large clusters", lambda X: covey.HDBSCAN(len(X) // 10).fit(X), 1_000_000, 2),
    ("HDBSCAN, Canberra", covey.HDBSCAN(metric="canberra").fit, 50_000, 20),
    ("Ward", covey.AgglomerativeClustering().fit, 300_000, 50),
    ("average linkage", lambda X: covey.linkage(X, "average"), 25_000, 200),
    ("silhouette", _halves(metrics.silhouette_score), 1_000_000, 30),
    ("DBCV", _halves(metrics.dbcv_score), 300_000, 30),
]


def _wait(job: Callable[[Any], Any], X: Any, moment: float) -> float:
    timer, start = threading.Timer(moment, _thread.interrupt_main), time.perf_counter()
    timer.start()
    with suppress(KeyboardInterrupt):
        job(X)
        timer.cancel()
    return time.perf_counter() - start - moment


def report(match: str) -> None:
    warnings.simplefilter("ignore")
    print("\nseconds from Ctrl-C until a fit has stopped; goal under 1")
    for name, job, n, d in (job for job in _JOBS if match in job[0]):
        X = np.random.default_rng(0).normal(size=(n, d))
        job(X[:1000, :50].copy())
        waits = "".join(f"{_wait(job, X, moment):7.2f}" for moment in _MOMENTS)
        print(f"  {f'{name}, {n:,} x {d:,}':<50}{waits}", flush=True)
