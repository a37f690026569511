import os
import pickle
import signal
import time

import dask.array as da
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey.estimators import dask_arrays
from covey.runtime.threads import thread_limit
from covey.runtime.workers import local_cluster

RNG = np.random.default_rng(0)
X = RNG.normal(size=(6000, 5)) + 3 * RNG.normal(size=(4, 5))[np.sort(RNG.integers(4, size=6000))]
UNEVEN = ((0, 1, 2500, 0, 499, 3000), (2, 3))


@pytest.fixture(scope="module")
def client():
    with thread_limit(2), local_cluster() as cluster, Client(cluster) as client:
        yield client


def spread(rows):
    return da.from_array(rows, UNEVEN)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    "options",
    [{"init": X[:7]}, {}, {"n_init": 4}, {"init": np.vstack([X[:6], np.full(5, 1e3)])}],
    ids=["given", "seeded", "several starts", "an empty cluster"],
)
def test_kmeans_gives_the_answer_that_it_gives_in_memory(options):
    ours = covey.KMeans(7, random_state=1, **options).fit(spread(X))
    held = covey.KMeans(7, random_state=1, **options).fit(X)
    assert isinstance(ours.labels_, da.Array)
    assert_array_equal(ours.labels_.compute(), held.labels_)
    assert_allclose(ours.cluster_centers_, held.cluster_centers_, atol=1e-10)
    assert (ours.inertia_, ours.n_iter_) == (pytest.approx(held.inertia_), held.n_iter_)


@pytest.mark.usefixtures("client")
def test_weights_and_blocks_of_unknown_size():
    kept, weights = X[:, 0] > X[:, 0].mean(), RNG.integers(3, size=len(X))
    rows = spread(X)[spread(X)[:, 0] > X[:, 0].mean()]
    ours = covey.KMeans(3, random_state=0).fit(rows, sample_weight=weights[kept])
    held = covey.KMeans(3, random_state=0).fit(X[kept], sample_weight=weights[kept])
    assert_allclose(ours.cluster_centers_, held.cluster_centers_, atol=1e-10)
    assert_allclose(ours.transform(rows).compute(), held.transform(X[kept]))
    assert ours.score(rows, sample_weight=weights[kept]) == pytest.approx(-held.inertia_)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("shape", ["full", "diag"])
def test_a_mixture_gives_the_answer_that_it_gives_in_memory(shape):
    options = {"covariance_type": shape, "random_state": 0, "n_init": 2}
    ours = covey.GaussianMixture(4, **options).fit(spread(X))
    held = covey.GaussianMixture(4, **options).fit(X)
    assert_allclose(ours.means_, held.means_, atol=1e-9)
    assert_allclose(ours.covariances_, held.covariances_, atol=1e-9)
    assert_array_equal(ours.predict(spread(X)).compute(), held.predict(X))
    assert_allclose(ours.predict_proba(spread(X)).compute(), held.predict_proba(X), atol=1e-9)
    assert ours.bic(spread(X)) == pytest.approx(held.bic(X))


@pytest.mark.usefixtures("client")
def test_starts_from_a_sample_reach_as_good_a_fit():
    ours = covey.KMeans(4, init="random", random_state=0).fit(spread(X))
    assert ours.inertia_ == pytest.approx(covey.KMeans(4, random_state=0).fit(X).inertia_, 1e-3)
    mixture = covey.GaussianMixture(4, init_params="k-means++", n_init=3, random_state=0)
    assert mixture.fit(spread(X)).score(X) == pytest.approx(mixture.fit(X).score(X), 1e-3)


def test_the_workers_are_left_empty_and_the_model_pickles(client):
    model = covey.KMeans(3, random_state=0).fit(spread(X))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    for _ in range(50):
        if not any(left := client.run(lambda dask_worker: len(dask_worker.state.actors)).values()):
            break
        time.sleep(0.1)
    assert not any(left)


@pytest.mark.usefixtures("client")
def test_bad_input_is_named():
    rows = X.copy()
    rows[2600, 4] = np.nan
    with pytest.raises(covey.CoveyError, match="of X contains NaN at row 99, column 4"):
        covey.KMeans(2).fit(spread(rows))
    with pytest.raises(covey.CoveyError, match="no rows"):
        covey.KMeans(2).fit(spread(X)[:0])
    with pytest.raises(covey.CoveyError, match="not negative"):
        covey.KMeans(2).fit(spread(X), sample_weight=-np.ones(len(X)))
    with pytest.raises(covey.CoveyError, match="4 features"):
        covey.KMeans(2).fit(X).predict(spread(X)[:, :4])


@pytest.mark.usefixtures("client")
def test_workers_with_other_vectors_are_refused(monkeypatch):
    monkeypatch.setattr(dask_arrays, "VECTOR_BYTES", 16)
    with pytest.raises(covey.CoveyError, match="128 bits here, but the worker"):
        covey.KMeans(2).fit(spread(X))


def test_a_lost_worker_ends_the_fit_with_an_error(client):
    def kill_then_start(rows, k, random_state):
        for pid in client.run(os.getpid).values():
            os.kill(pid, signal.SIGKILL)
        return rows[:k]

    with pytest.raises(covey.CoveyError, match="worker was lost"):
        covey.KMeans(2, init=kill_then_start, n_init=1).fit(spread(X))
