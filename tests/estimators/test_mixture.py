import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn.mixture
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyError, GaussianMixture
from covey.runtime.threads import thread_limit

SHAPES = ["full", "tied", "diag", "spherical"]
STARTS = ["kmeans", "k-means++", "random", "random_from_data"]
ATTRIBUTES = [
    "weights_",
    "means_",
    "covariances_",
    "precisions_",
    "precisions_cholesky_",
    "lower_bounds_",
]
X = make_blobs(400, 3, centers=4, cluster_std=[1, 2, 3, 0.5], random_state=1)[0]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def both(*args, **options):
    return GaussianMixture(*args, **options), sklearn.mixture.GaussianMixture(*args, **options)


def assert_same_fit(ours, theirs):
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    assert ours.lower_bound_ == pytest.approx(theirs.lower_bound_)
    for name in ATTRIBUTES:
        assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-6, 1e-7, strict=True)


@parametrize_with_checks([GaussianMixture(), GaussianMixture(2, covariance_type="diag")])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_has_scikit_learns_parameters():
    ours, theirs = (inspect.signature(type(model)).parameters.values() for model in both())
    assert [(p.name, p.default, p.kind) for p in ours] == [
        (p.name, p.default, p.kind) for p in theirs
    ]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("start", STARTS)
def test_a_seed_gives_scikit_learns_answers(shape, start):
    ours, theirs = both(5, covariance_type=shape, init_params=start, n_init=2, random_state=7)
    assert_array_equal(ours.fit_predict(X), theirs.fit_predict(X))
    assert_same_fit(ours, theirs)
    for method in ["predict", "predict_proba", "score_samples", "score", "bic", "aic"]:
        assert_allclose(getattr(ours, method)(X + 1), getattr(theirs, method)(X + 1), 1e-7, 1e-8)
    for mine, wanted in zip(ours.sample(30), theirs.sample(30), strict=True):
        assert_allclose(mine, wanted, atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_many_blocks_give_scikit_learns_answer_on_any_number_of_threads(shape):
    rows = make_blobs(30_000, 11, centers=3, cluster_std=8, random_state=0)[0]
    ours, theirs = both(3, covariance_type=shape, random_state=0)
    with thread_limit(1):
        alone = ours.fit(rows).covariances_, ours.predict_proba(rows)
    assert_same_fit(ours, theirs.fit(rows))
    with thread_limit(3):
        assert_array_equal(ours.fit(rows).covariances_, alone[0])
        assert_array_equal(ours.predict_proba(rows), alone[1])
    assert_allclose(alone[1], theirs.predict_proba(rows), atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("given", ["weights", "means", "precisions", "weights means precisions"])
def test_starts_from_given_parameters(shape, given):
    source = GaussianMixture(3, covariance_type=shape, random_state=0).fit(X[:80])
    options = {f"{name}_init": getattr(source, f"{name}_") for name in given.split()}
    assert_same_fit(*(m.fit(X) for m in both(3, covariance_type=shape, random_state=1, **options)))


def test_no_iterations_give_the_start():
    assert_same_fit(*(model.fit(X) for model in both(3, max_iter=0, n_init=2, random_state=0)))


def test_a_warm_start_goes_on_and_an_unfinished_fit_warns():
    models = both(4, max_iter=1, tol=1e-9, warm_start=True, random_state=0)
    for model in models * 3:
        with pytest.warns(ConvergenceWarning, match="did not converge"):
            model.fit(X)
    assert_same_fit(*models)
    with pytest.raises(CoveyError, match="warm_start"):
        models[0].fit(X[:, :2])


def test_prints_what_scikit_learn_prints(capsys):
    printed = []
    for model in both(4, verbose=1, verbose_interval=2, n_init=2, random_state=0):
        model.fit(X)
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != ""


def test_attributes_may_be_set_by_hand():
    model = GaussianMixture(2, covariance_type="spherical")
    model.weights_, model.means_, model.precisions_cholesky_ = [1, 0], [[0], [5]], [1, 1]
    assert model.score([[5]]) == pytest.approx(-12.5 - np.log(2 * np.pi) / 2)


def test_nothing_outlives_a_refit():
    model = GaussianMixture(2, random_state=0).fit(pd.DataFrame(X, columns=list("abc")))
    model.set_params(n_components=3, covariance_type="diag").fit(X[:, :2])
    fresh = GaussianMixture(3, covariance_type="diag", random_state=0).fit(X[:, :2])
    np.testing.assert_equal(vars(model), vars(fresh))


@pytest.mark.parametrize("shape", SHAPES)
def test_variance_does_not_cancel_far_from_the_origin(shape):
    rows = np.float32([0, 0, 0, 10001, 10001, 10001])[:, None]
    model = GaussianMixture(2, covariance_type=shape, reg_covar=0.25, random_state=0).fit(rows)
    assert model.covariances_.dtype == model.predict_proba(rows).dtype == np.float32
    assert_array_equal(model.covariances_, 0.25)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e5), (1e25, 0)])
def test_float32_gives_the_fit_of_float64(shape, scale, shift):
    rows = (X * scale + shift).astype(np.float32)
    model = GaussianMixture(4, covariance_type=shape, random_state=0)
    wanted = model.fit(rows.astype(float) - shift).covariances_
    assert_allclose(model.fit(rows).covariances_, wanted, rtol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ridge", [0, 1e-6])
def test_components_may_collapse_onto_equal_rows(shape, ridge):
    rows = np.repeat([[0, 0], [1e9, 3e9], [7, 1e9]], [5, 10, 5], axis=0)
    model = GaussianMixture(4, covariance_type=shape, reg_covar=ridge, random_state=0).fit(rows)
    assert_array_equal(model.means_[model.predict(rows)], rows)
    assert_allclose(np.sort(model.weights_), [0, 0.25, 0.25, 0.5], atol=1e-12)
    assert_allclose(model.predict_proba([[1e140, -1e140]]).sum(), 1)


@pytest.mark.parametrize("shape", ["full", "tied"])
def test_large_collinear_columns_are_fitted(shape):
    x = np.random.default_rng(0).normal(np.repeat([0, 20], 100)) * 1e8
    rows = np.c_[x, 3 * x, x / 7]
    model = GaussianMixture(2, covariance_type=shape, random_state=0).fit(rows)
    assert model.converged_
    assert_array_equal(model.predict(rows) == model.predict(rows[:1]), np.arange(200) < 100)
    assert np.linalg.eigvalsh(model.covariances_).min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 401}, "n_components = 401, n_samples = 400"),
        ({"covariance_type": "round"}, "'covariance_type' parameter"),
        ({"weights_init": [0.5, 0.5]}, r"shape of \(1,\)"),
        ({"weights_init": [0.5]}, "normalized"),
        ({"weights_init": [2]}, r"range \[0, 1\]"),
        ({"means_init": [[0, np.nan, 0]]}, "NaN"),
        ({"precisions_init": [-np.eye(3)]}, "positive-definite"),
        ({"precisions_init": [0], "covariance_type": "spherical"}, "positive"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(CoveyError, match=message):
        GaussianMixture(**options).fit(X)


def test_sampling_needs_a_fit_and_a_count():
    with pytest.raises(NotFittedError):
        GaussianMixture().sample()
    with pytest.raises(CoveyError, match="n_samples"):
        GaussianMixture().fit(X).sample(0)
