import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array, random_array
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyError, KMeans
from covey.metrics import adjusted_rand_score, silhouette_score
from covey.runtime.threads import thread_limit

# scikit-learn's own class fails these too: a weight changes which rows a seed draws.
SEEDED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "seeding" for kind in ("dense", "sparse")
}


def column(*values, dtype=np.float64):
    return np.array(values, dtype)[:, None]


def assert_same_fit(ours, theirs, tolerance=1e-9):
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=tolerance)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=tolerance)
    assert ours.n_iter_ == theirs.n_iter_
    assert (ours.labels_.dtype, ours.cluster_centers_.dtype) == (
        theirs.labels_.dtype,
        theirs.cluster_centers_.dtype,
    )


@parametrize_with_checks([KMeans(2, n_init=2)], expected_failed_checks=lambda _: SEEDED)
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_has_scikit_learns_parameters_and_defaults():
    assert KMeans().get_params() == cluster.KMeans().get_params()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n", "d", "k"), [(300, 2, 3), (3000, 9, 40), (1500, 50, 12), (140_000, 1, 4)]
)
def test_a_seed_gives_scikit_learns_fit(n, d, k, seed):
    X = make_blobs(n, d, centers=k, cluster_std=4, random_state=seed)[0]
    weights = np.random.default_rng(seed).integers(4, size=n) if seed else None
    fits = [
        kind(k, random_state=seed).fit(X, sample_weight=weights)
        for kind in (KMeans, cluster.KMeans)
    ]
    assert_same_fit(*fits)


@pytest.mark.parametrize(
    "options",
    [
        {"n_init": 4},
        {"init": "random"},
        {
            "init": lambda X, k, random_state: csr_array(X).toarray()[
                random_state.permutation(500)[:k]
            ]
        },
        {"max_iter": 2},
        {"tol": 0},
        {"tol": 0.05},
        {"algorithm": "elkan"},
    ],
)
@pytest.mark.parametrize("sparse", [False, True])
def test_each_option_gives_scikit_learns_fit(options, sparse):
    X = random_array((500, 12), density=0.6, rng=0, format="csr")
    X = X if sparse else X.toarray()
    ours, theirs = (kind(6, random_state=1, **options).fit(X) for kind in (KMeans, cluster.KMeans))
    assert_same_fit(ours, theirs)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-7)
    assert ours.score(X[:50], sample_weight=np.arange(50)) == pytest.approx(
        theirs.score(X[:50], sample_weight=np.arange(50))
    )


def test_a_shared_generator_is_left_where_scikit_learn_leaves_it():
    X, generators = make_blobs(100, random_state=0)[0], [np.random.RandomState(5) for _ in range(2)]
    KMeans(4, n_init=2, random_state=generators[0]).fit(X)
    cluster.KMeans(4, n_init=2, random_state=generators[1]).fit(X)
    assert generators[0].random_sample() == generators[1].random_sample()


@pytest.mark.parametrize("peer", ["sklearn.cluster", "sklearnex.cluster"])
@pytest.mark.parametrize("d", [4, 64])
def test_in_float32_the_same_start_gives_a_peers_fit(peer, d):
    X = make_blobs(2000, d, centers=7, cluster_std=5, random_state=0)[0].astype(np.float32)
    ours, theirs = (
        kind(7, init=X[:7].copy(), tol=0).fit(X)
        for kind in (KMeans, pytest.importorskip(peer).KMeans)
    )
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-4)
    assert ours.cluster_centers_.dtype == np.float32


def test_empty_clusters_are_refilled_as_scikit_learn_refills_them():
    X = make_blobs(400, random_state=0)[0]
    init = np.array([[0, 0], [1e3, 0], [0, 1e3], [-1e3, 0]])
    assert_same_fit(KMeans(4, init=init).fit(X), cluster.KMeans(4, init=init).fit(X))


def test_textbook_blobs():
    X, truth = make_blobs(360, centers=3, cluster_std=0.85, random_state=42)
    X = StandardScaler().fit_transform(X)
    fits = [KMeans(k, random_state=42).fit(X) for k in (2, 3, 4, 5)]
    assert [round(fit.inertia_, 1) for fit in fits] == [417.4, 16.4, 14.6, 11.9]
    assert [round(silhouette_score(X, fit.labels_), 3) for fit in fits] == [
        0.527,
        0.869,
        0.690,
        0.532,
    ]
    assert fits[1].cluster_centers_.round(2).tolist() == [
        [-0.20, 1.17],
        [-1.09, -1.25],
        [1.29, 0.08],
    ]
    assert adjusted_rand_score(truth, fits[1].labels_) == 1


def test_textbook_moons():
    X, truth = make_moons(400, noise=0.08, random_state=42)
    labels = KMeans(2, random_state=42).fit_predict(StandardScaler().fit_transform(X))
    assert round(adjusted_rand_score(truth, labels), 3) == 0.475


def test_textbook_prediction():
    X = make_blobs(300, centers=3, cluster_std=0.8, random_state=42)[0]
    model = KMeans(3, random_state=42).fit(X)
    assert round(silhouette_score(X, model.labels_), 3) == 0.878
    assert model.predict([[0, 0], [5, 5], [-5, 5]]).tolist() == [2, 2, 0]


def test_textbook_penguins(public_data):
    penguins = pd.read_csv(public_data / "labelled" / "penguins.csv").dropna()
    X = StandardScaler().fit_transform(penguins.filter(regex="_mm|_g"))
    two, three = (KMeans(k, n_init=10, random_state=42).fit_predict(X) for k in (2, 3))
    assert round(adjusted_rand_score(penguins["species"], three), 3) == 0.799
    assert [round(silhouette_score(X, labels), 3) for labels in (two, three)] == [0.531, 0.446]


def test_distances_do_not_cancel_far_from_the_origin():
    X = column(10000, 10000.5, 10002, 10002.5, dtype=np.float32)
    model = KMeans(4, n_init=10, random_state=0).fit(np.vstack([X, -X]))
    assert model.inertia_ == 0.5
    assert sorted(model.cluster_centers_.ravel()) == [-10002.25, -10000.25, 10000.25, 10002.25]


def test_threads_do_not_change_a_seeded_result():
    X, centres = np.random.default_rng(0).random((20000, 2)).astype(np.float32), set()
    for threads in (1, 2):
        with thread_limit(threads):
            centres.add(KMeans(8, random_state=0).fit(X).cluster_centers_.tobytes())
    assert len(centres) == 1


def test_an_empty_cluster_is_refilled():
    X = column(*[0] * 100, 1)
    assert KMeans(2, init=column(0, 0)).fit(X).cluster_centers_.ravel().tolist() == [0, 1]
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        assert len(set(KMeans(3, init=column(0, 0, 0)).fit_predict(X))) == 2


@pytest.mark.parametrize("fitted", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("asked", [np.float64, np.float32, np.int64])
def test_predict_takes_any_number_type(fitted, asked):
    model = KMeans(2, init=column(0, 10)).fit(column(0, 1, 10, 11, dtype=fitted))
    assert model.predict(column(0, 1, 10, 11, dtype=asked)).tolist() == [0, 0, 1, 1]


def inertia_of_copies(copies):
    with thread_limit(2):
        return KMeans(2, random_state=0).fit(column(0, 1, 10, 11).repeat(copies, axis=0)).inertia_


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.parametrize("copies", [500, 100_000])
def test_a_forked_child_can_fit(copies):
    assert inertia_of_copies(copies) == copies
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()
    child = context.Process(target=lambda: sender.send(inertia_of_copies(copies)), daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    assert receiver.poll(60)
    assert receiver.recv() == copies


def test_fits_in_several_threads_do_not_disturb_each_other():
    X = np.random.default_rng(0).random((150_000, 2))

    def inertia(seed):
        return KMeans(5, random_state=seed, max_iter=5).fit(X).inertia_

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(inertia, range(8))) == [inertia(seed) for seed in range(8)]


def test_any_layout_gives_the_same_fit_and_is_left_unchanged():
    X = np.random.default_rng(0).integers(1, 1000, size=(200, 4)).astype(float)
    halves = coo_array(X / 2)
    repeated = coo_array((np.tile(halves.data, 2), np.tile(halves.coords, 2)), X.shape)
    wide_indices = csr_array(X)
    wide_indices.indices, wide_indices.indptr = (
        wide_indices.indices.astype(int),
        wide_indices.indptr.astype(int),
    )
    expected, before = KMeans(5, random_state=0).fit(X), X.copy()
    for layout in [
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        X.astype(">f8"),
        X.tolist(),
        pd.DataFrame(X),
        repeated,
        wide_indices,
    ]:
        assert_same_fit(KMeans(5, random_state=0, copy_x=False).fit(layout), expected)
    np.testing.assert_array_equal(X, before)


def test_a_refit_forgets_the_old_columns():
    model = KMeans(2, random_state=0).fit(pd.DataFrame({"a": [0, 1, 9], "b": [1, 1, 1]}))
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert not hasattr(model.fit(column(0, 1, 9)), "feature_names_in_")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[0, 1], [2, 3], [4, np.nan]]), "NaN at row 2, column 1"),
        (
            pd.DataFrame({"age": [1, 2, 3], "pay": [1, -np.inf, 3]}),
            'infinity at row 1, column "pay"',
        ),
        (csr_array([[0, 1], [0, 0], [np.nan, 0]]), "NaN at row 2, column 0"),
        (np.empty((0, 3)), "no rows"),
        (column(1), "n_samples=1 should be >= n_clusters=2"),
        (column(1, 2, 1e200), r"1e\+200 at row 2, column 0, too large"),
        (column(0, 1e-200, 2e-200), "too small to square"),
        ([["a"], ["b"]], "could not convert string"),
    ],
)
def test_bad_data_is_named_with_its_place(X, message):
    with pytest.raises(CoveyError, match=message):
        KMeans(2).fit(X)


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({"n_clusters": 0}, None, "'n_clusters' parameter of KMeans must be a whole number"),
        ({"init": "best"}, None, "'init' parameter"),
        ({"init": column(1, 2, 3)}, None, "does not match the number of clusters 2"),
        ({"init": column(1, np.nan)}, None, "init contains NaN at row 1"),
        ({}, [1, -1, 1], "sample_weight is -1.0 at row 1"),
        ({}, [1, 1], r"expected \(3,\)"),
        ({"init": "random"}, [1, 0, 0], "needs 2 rows with a weight"),
    ],
)
def test_bad_options_are_named(options, weights, message):
    with pytest.raises(CoveyError, match=message):
        KMeans(**{"n_clusters": 2, **options}).fit(column(0, 1, 2), sample_weight=weights)


def test_verbose_prints_each_iteration(capsys):
    KMeans(2, init=column(0, 1), tol=0, verbose=1).fit(column(0, 1, 10, 11))
    printed = capsys.readouterr().out
    assert "Iteration 0, inertia 181.0." in printed
    assert "strict convergence" in printed
