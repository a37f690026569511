import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from covey.algorithms.gaussians import component_shares, likeliest_components, log_densities
from covey.algorithms.mixture import Spread, fit_mixture, local_blocks, mixture_of_labels
from covey.algorithms.mixture_block import MixtureBlock
from covey.runtime.blocks import LocalBlocks
from tests.naive import mixture as naive

SHAPES = ["full", "tied", "diag", "spherical"]


def start(X, k, spread, blocks=None):
    labels = np.arange(len(X)) % k
    return mixture_of_labels(blocks or local_blocks(X, k), labels, X[:k], spread)


@given(
    st.integers(12, 300),
    st.sampled_from([1, 2, 5, 8, 9, 27, 70]),
    st.integers(1, 5),
    st.sampled_from(SHAPES),
)
def test_an_iteration_is_the_textbooks(n, d, k, shape):
    rng = np.random.default_rng([n, d, k])
    X, spread = rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) / d**0.5, Spread(shape, 0.1)
    first = naive.maximise(X, np.eye(k)[np.arange(n) % k], shape, 0.1)
    shares, densities = naive.expect(X, *first)
    second = naive.maximise(X, shares, shape, 0.1)

    fit = fit_mixture(local_blocks(X, k), start(X, k, spread), spread, max_iter=1)
    assert fit.bounds == [pytest.approx(densities.mean())]
    assert_allclose(fit.mixture.weights, second[0], atol=1e-10)
    assert_allclose(fit.mixture.means, second[1], atol=1e-10)
    shares, densities = naive.expect(X, *second)
    assert_allclose(component_shares(X, fit.mixture), shares, atol=1e-9)
    assert_allclose(log_densities(X, fit.mixture), densities, atol=1e-9)
    assert_array_equal(likeliest_components(X, fit.mixture), shares.argmax(axis=1))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_likelihood_never_falls(shape):
    X, spread = np.random.default_rng(0).lognormal(size=(500, 3)), Spread(shape, 0)
    fit = fit_mixture(local_blocks(X, 4), start(X, 4, spread), spread, max_iter=40, tol=0)
    assert len(fit.bounds) == 40
    assert np.diff(fit.bounds).min() > -1e-12


def test_any_cut_into_blocks_gives_the_same_fit_even_with_an_empty_one():
    X, spread = np.random.default_rng(0).lognormal(size=(100, 2)), Spread("full", 1e-6)
    cut = LocalBlocks([MixtureBlock(X[a:b], a) for a, b in [(0, 7), (7, 7), (7, 100)]])
    fits = [fit_mixture(b, start(X, 3, spread, b), spread) for b in (cut, local_blocks(X, 3))]
    for ours, whole in zip(*(fit.mixture for fit in fits), strict=True):
        assert_allclose(ours, whole, rtol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_poor_guess_at_the_means_costs_no_precision(shape):
    X = 1e12 + np.array([[0.0], [1.0], [2.0]])
    labels, guess = np.zeros(3, int), np.zeros((1, 1))
    mixture = mixture_of_labels(local_blocks(X, 1), labels, guess, Spread(shape, 0))
    assert mixture.covariances.item() == pytest.approx(2 / 3, rel=1e-12)


def test_pooled_rows_draw_each_covariance_toward_the_tied_one():
    X = np.random.default_rng(0).normal(size=(20, 3))
    own, tied = (start(X, 2, Spread(shape, 0)).covariances for shape in ("full", "tied"))
    assert_allclose(start(X, 2, Spread("full", 0, 5)).covariances, (10 * own + 5 * tied) / 15)
