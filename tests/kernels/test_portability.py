"""The kernels at other vector widths, and with every index checked."""

import os
import platform
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from scipy.spatial.distance import cdist
from covey.kernels import instructions
if {wide}:
    # LLVM splits vectors that are wider than the registers, so any processor can run these.
    instructions.VECTOR_BYTES, instructions.LANES, instructions.DOUBLE_LANES = 64, 16, 8
from covey.algorithms.centres import centre_distances
from covey.algorithms.geometry import PLAIN
from covey.algorithms.kmeans import kmeans
from covey.algorithms.neighbours import TreeNeighbours
from covey.scores.silhouette import silhouettes
from sklearn.metrics import silhouette_samples
from tests.naive import density

for d, k in [(3, 21), (37, 41)]:
    X = np.random.default_rng(d).normal(size=(777, d))
    fit = kmeans(X, k, np.random.RandomState(0))
    assert (fit.labels == cdist(X, fit.centres).argmin(axis=1)).all()
    assert np.allclose(centre_distances(X, fit.centres), cdist(X, fit.centres))
    assert np.allclose(silhouettes(X, fit.labels), silhouette_samples(X, fit.labels))
X = X[:, :3].copy()
neighbours, distances = TreeNeighbours(X, PLAIN), cdist(X, X)
assert (neighbours.dense_regions(0.4, 5, None)[0] == density.dbscan(distances, 0.4, 5)[0]).all()
lengths = density.spanning_lengths(density.mutual_reachability(distances, 4))
assert np.allclose(neighbours.spanning_tree(4, 1.0).lengths, lengths)
"""


def run(wide, **settings):
    environment = {**os.environ, **settings}
    if wide:
        environment["COVEY_CACHE_DIR"] = os.devnull  # these kernels must not reach other processes
    command = [sys.executable, "-c", SCRIPT.format(wide=wide)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_sixteen_lanes_with_bounds_checked():
    finished = run(wide=True, NUMBA_BOUNDSCHECK="1")
    assert finished.returncode == 0, finished.stderr


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names an x86 processor")
def test_sixteen_byte_registers_without_multiply_add():
    finished = run(wide=False, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2")
    assert finished.returncode == 0, finished.stderr
