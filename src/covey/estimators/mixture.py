"""`GaussianMixture`, with scikit-learn's interface."""

import math
import time
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey.algorithms.gaussians import (
    Mixture,
    Shape,
    component_shares,
    likeliest_components,
    log_densities,
)
from covey.algorithms.mixture import MixtureFit, Spread, fit_mixture, local_blocks
from covey.algorithms.mixture_block import MixtureBlock
from covey.algorithms.spread_out import mixture_block
from covey.errors import CoveyError
from covey.estimators.dask_arrays import blockwise, is_dask, on_cluster
from covey.estimators.inputs import points_to_apply, points_to_fit
from covey.estimators.mixture_starts import (
    attribute_shape,
    drawn_start,
    given_start,
    spread_start,
    stack_shape,
)
from covey.estimators.parameters import (
    ARRAY,
    FLAG,
    NONE,
    SEED,
    check_parameters,
    either,
    number,
    one_of,
    random_state_for,
    whole,
)
from covey.runtime.blocks import Blocks
from covey.runtime.gate import Floats, Integers

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)

_RULES = {
    "n_components": whole(1),
    "covariance_type": one_of("full", "tied", "diag", "spherical"),
    "tol": number(0),
    "reg_covar": number(0),
    "max_iter": whole(0),
    "n_init": whole(1),
    "init_params": one_of("kmeans", "k-means++", "random", "random_from_data"),
    "weights_init": either(NONE, ARRAY),
    "means_init": either(NONE, ARRAY),
    "precisions_init": either(NONE, ARRAY),
    "random_state": SEED,
    "warm_start": FLAG,
    "verbose": either(whole(0), FLAG),
    "verbose_interval": whole(1),
}


class GaussianMixture(DensityMixin, BaseEstimator):
    """A mixture of Gaussians fitted by EM, a drop-in for `sklearn.mixture.GaussianMixture`.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
        A matrix for each component, one matrix for all, a variance for each component and column,
        or one variance for each component.
    tol : float, default=1e-3
        A start stops when the rows' mean log-likelihood moves by less than this.
    reg_covar : float, default=1e-6
        Added to every variance.
    max_iter, n_init : int, default=100 and 1
        The most iterations of one start, and how many starts to try. The likeliest wins.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, default="kmeans"
        Start from k-means clusters, from rows far apart, from random shares or from random rows.
    weights_init, means_init, precisions_init : array-like, optional
        Replace that part of each start. They have the shapes of the attributes.
    random_state : int, RandomState or None, default=None
        The source of the starts and of `sample`. In float64, a seed gives scikit-learn's result.
    warm_start : bool, default=False
        Whether `fit` goes on from the last fit.
    verbose, verbose_interval : int, default=0 and 10
        1 prints each start and every so many iterations. 2 adds times and likelihoods.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
    means_ : ndarray of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (k, d, d) if full, (d, d) if tied, (k, d) if diagonal and (k,) if spherical.
    converged_ : bool
    n_iter_ : int
    lower_bound_, lower_bounds_ : float, list of float
        The rows' mean log-likelihood before the last iteration, and before each.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if `X` had column names.

    Examples
    --------
    >>> import covey
    >>> model = covey.GaussianMixture(2, random_state=0).fit([[0.0], [1.0], [10.0], [11.0]])
    >>> model.means_.ravel().tolist()
    [10.5, 0.5]
    >>> model.predict_proba([[2.0], [5.5]]).round(2).tolist()
    [[0.0, 1.0], [0.5, 0.5]]
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: Shape = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the mixture to `X`, an array, a Dask array or a data frame. `y` is ignored."""
        check_parameters("GaussianMixture", _RULES, vars(self))
        k, shape = int(self.n_components), self.covariance_type
        rows = on_cluster(X, k)
        points = np.asarray(points_to_fit(self, rows.sample if rows else X, sparse=False))
        n, d = rows.n if rows else len(points), points.shape[1]
        if n < max(k, 2):
            raise CoveyError(
                f"Expected n_samples >= n_components and at least 2, but got n_components = {k}, "
                f"n_samples = {n}: X has only {n} sample(s). Add rows or ask for fewer components."
            )
        given = given_start(self.weights_init, self.means_init, self.precisions_init, shape, k, d)
        spread = Spread(shape, float(self.reg_covar))
        random_state = random_state_for(self.random_state)
        blocks = rows.chunks.made(mixture_block) if rows else local_blocks(points, k, spread.full)

        def start() -> Mixture:
            if len(given) == len(Mixture._fields):
                return Mixture(**given)
            drawing = k, spread, self.init_params, random_state
            drawn = (
                spread_start(rows, blocks, *drawing)
                if rows
                else drawn_start(points, blocks, *drawing)
            )
            return drawn._replace(**given)

        if self.warm_start and hasattr(self, "converged_"):
            best = self._improve(0, blocks, self._resumed(k, d), spread, self.lower_bound_)
        else:
            fits = (self._improve(i, blocks, start(), spread, -np.inf) for i in range(self.n_init))
            # With no iterations there is nothing to compare, and the last start is kept.
            best = max(fits, key=lambda fit: fit.bounds[-1]) if self.max_iter else [*fits][-1]
        if self.max_iter and not best.converged:
            warnings.warn(
                f"Best performing initialization did not converge in {self.max_iter} iterations. "
                "Raise max_iter or tol, or try another init_params.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._keep(best, points.dtype)
        return self

    def fit_predict(self, X: Any, y: object = None) -> Integers:
        """Fit, and return each row's likeliest component."""
        return self.fit(X).predict(X)

    @blockwise
    def predict(self, X: Any) -> Integers:
        """Return each row's likeliest component."""
        return likeliest_components(self._points(X), self._mixture())

    @blockwise
    def predict_proba(self, X: Any) -> Floats:
        """Return, for each row, the probability that each component produced it."""
        points = self._points(X)
        return component_shares(points, self._mixture()).astype(self._dtype(points), copy=False)

    @blockwise
    def score_samples(self, X: Any) -> Floats:
        """Return the logarithm of the density at each row."""
        points = self._points(X)
        return log_densities(points, self._mixture()).astype(self._dtype(points), copy=False)

    def score(self, X: Any, y: object = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """Return the Bayesian information criterion. Lower is better."""
        total, n = self._likelihood(X)
        return self._n_parameters() * math.log(n) - 2 * total

    def aic(self, X: Any) -> float:
        """Return Akaike's information criterion. Lower is better."""
        total, _ = self._likelihood(X)
        return 2 * self._n_parameters() - 2 * total

    def sample(self, n_samples: int = 1) -> tuple[Floats, Integers]:
        """Draw rows from the mixture. Return them in order of component, and their components."""
        check_is_fitted(self)
        check_parameters("sample", {"n_samples": whole(1)}, {"n_samples": n_samples})
        random_state, mixture = random_state_for(self.random_state), self._mixture()
        weights = np.asarray(mixture.weights, np.float64)
        counts, parts = random_state.multinomial(n_samples, weights / weights.sum()), []
        for j, (mean, count) in enumerate(zip(mixture.means, counts, strict=True)):
            spread = mixture.covariances[j % len(mixture.covariances)]
            if spread.ndim == 2:
                parts.append(random_state.multivariate_normal(mean, spread, count, "ignore"))
            else:
                parts.append(mean + random_state.standard_normal((count, len(mean))) * spread**0.5)
        return np.concatenate(parts), np.repeat(np.arange(len(counts)), counts)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "means_")

    @blockwise
    def _log_densities(self, X: Any) -> Any:
        return log_densities(self._points(X), self._mixture())

    def _likelihood(self, X: Any) -> tuple[float, int]:
        """The log-likelihood of all the rows, and their number."""
        logs = self._log_densities(X)
        if not is_dask(logs):
            return float(logs.sum()), len(logs)
        logs = logs.persist()
        return float(logs.sum()), len(logs.compute_chunk_sizes())

    def _n_parameters(self) -> int:
        return self._mixture().parameter_count

    def _points(self, X: Any) -> Floats:
        points = np.asarray(points_to_apply(self, X, "means_", sparse=False))
        # A mixture whose attributes were set by hand has no `n_features_in_` to check against.
        if points.shape[1] != (d := np.shape(self.means_)[1]):
            raise CoveyError(f"X has {points.shape[1]} features, but means_ has {d}.")
        return points

    def _dtype(self, points: Floats) -> np.dtype[Any]:
        return np.promote_types(points.dtype, np.asarray(self.means_).dtype)

    def _mixture(self) -> Mixture:
        """The attributes, read afresh because users set them by hand."""
        means, factors = np.asarray(self.means_), np.asarray(self.precisions_cholesky_)
        stack = stack_shape(self.covariance_type, *means.shape)
        if factors.size != math.prod(stack) or np.shape(self.weights_) != means.shape[:1]:
            raise CoveyError(
                f"The fitted attributes do not suit covariance_type={self.covariance_type!r} and "
                "each other. Fit again, without warm_start."
            )
        covariances = np.reshape(getattr(self, "covariances_", factors * np.nan), stack)
        return Mixture(np.asarray(self.weights_), means, covariances, factors.reshape(stack))

    def _resumed(self, k: int, d: int) -> Mixture:
        if self.means_.shape != (k, d):
            raise CoveyError(
                f"warm_start cannot go on from means of shape {self.means_.shape} to {k} "
                f"components in {d} columns. Set warm_start=False."
            )
        return self._mixture()

    def _improve(
        self, index: int, blocks: Blocks[MixtureBlock], start: Mixture, spread: Spread, bound: float
    ) -> MixtureFit:
        began = time.perf_counter()

        def report(message: str, name: str, value: float) -> None:
            details = f"\t time lapse {time.perf_counter() - began:.5f}s\t {name} {value:.5f}"
            print(message + details * (self.verbose > 1))

        def watch(iteration: int, change: float) -> None:
            if self.verbose and iteration % self.verbose_interval == 0:
                report(f"  Iteration {iteration}", "ll change", change)

        if self.verbose:
            print(f"Initialization {index}")
        fit = fit_mixture(
            blocks, start, spread, max_iter=self.max_iter, tol=self.tol, bound=bound, watch=watch
        )
        if self.verbose and fit.bounds:
            outcome = "converged" if fit.converged else "did not converge"
            report(f"Initialization {outcome}.", "lower bound", fit.bounds[-1])
        return fit

    def _keep(self, fit: MixtureFit, dtype: np.dtype[Any]) -> None:
        weights, means, covariances, factors = fit.mixture
        precisions = (
            np.einsum("kac,kbc->kab", factors, factors) if factors.ndim == 3 else factors**2
        )
        if dtype == np.float32 and max(covariances.max(), precisions.max()) > _LARGEST_FLOAT32:
            dtype = np.dtype(np.float64)
        shape = attribute_shape(self.covariance_type, *means.shape)
        self.weights_, self.means_ = weights.astype(dtype), means.astype(dtype)
        self.covariances_, self.precisions_, self.precisions_cholesky_ = (
            stack.astype(dtype).reshape(shape) for stack in (covariances, precisions, factors)
        )
        self.converged_, self.n_iter_, self.lower_bounds_ = (
            fit.converged,
            len(fit.bounds),
            fit.bounds,
        )
        self.lower_bound_: float = fit.bounds[-1] if fit.bounds else -np.inf
