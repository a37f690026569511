"""k-means on a Dask cluster against dask-ml's, and the bytes that an iteration moves.

pip install dask-ml; python -m benchmarks.many_machines
"""

import argparse
import pickle
import sys
import time
import warnings
from unittest import mock

import dask.array as da
import numpy as np
from distributed import Client, wait

import covey
from benchmarks.datasets import overlapping
from covey.runtime.remote import RemoteBlocks
from covey.runtime.workers import local_cluster

COLUMNS, K, ITERATIONS, BLOCK_ROWS = 20, 16, 20, 250_000
GOAL = 5


def bytes_moved(X, start, iterations: int) -> np.ndarray:
    """The bytes of the steps that a fit sends, and of their answers, without Dask's envelopes."""
    moved, send = np.zeros(2), RemoteBlocks._send

    def counting(blocks, seats, method, message):
        answers = send(blocks, seats, method, message)
        moved[:] += len(pickle.dumps(message, 5)) * len(seats), sum(map(len, answers))
        return answers

    with mock.patch.object(RemoteBlocks, "_send", counting):
        covey.KMeans(K, init=start, max_iter=iterations, tol=0).fit(X)
    return moved


def timed(estimator, X):
    began = time.perf_counter()
    estimator.fit(X).labels_.compute()
    return time.perf_counter() - began, estimator


def main() -> int:
    from dask_ml.cluster import KMeans as Peer

    parser = argparse.ArgumentParser("python -m benchmarks.many_machines")
    parser.add_argument("--rows", type=int, default=2_000_000)
    rows = overlapping(parser.parse_args().rows, COLUMNS, K)[0]
    warnings.simplefilter("ignore")
    start = rows[:K].copy()
    same = {"n_clusters": K, "max_iter": ITERATIONS, "tol": 0}
    with local_cluster() as cluster, Client(cluster) as client:
        wait(X := da.from_array(rows, (BLOCK_ROWS, -1)).persist())
        for kind in (covey.KMeans, Peer):
            timed(kind(K, init=start.copy(), max_iter=2), X)
        ours, fit = timed(covey.KMeans(init=start.copy(), **same), X)
        theirs, peer = timed(Peer(init=start.copy(), **same), X)
        seeded, _ = timed(covey.KMeans(K, random_state=0), X)
        sent, answered = (bytes_moved(X, start, 6) - bytes_moved(X, start, 2)) / 4
        workers = len(client.nthreads())
    # dask-ml reports the inertia before its last move, so both are measured here.
    held = covey.KMeans(K, init=start, max_iter=1).fit(rows[:100])
    scores = []
    for model in (fit, peer):
        held.cluster_centers_ = np.asarray(model.cluster_centers_)
        scores.append(-held.score(rows))
    agrees = abs(scores[0] / scores[1] - 1) < 1e-6 and fit.n_iter_ == peer.n_iter_
    print(f"{len(rows):,} x {COLUMNS}, k={K}, {fit.n_iter_} iterations, {workers} workers")
    print(f"  covey {ours:.2f} s, dask-ml {theirs:.2f} s: {theirs / ours:.1f}x; goal {GOAL}x")
    print(f"  inertia {scores[0]:.9g} and {scores[1]:.9g}: {'agrees' if agrees else 'DIFFERS'}")
    print(f"  covey with its own seeding, to convergence: {seeded:.2f} s")
    print(f"  an iteration sends {sent / workers:,.0f} bytes to each worker,")
    print(f"  and gets back {answered / X.numblocks[0]:,.0f} for each block")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
