"""One iteration of EM, straight from the textbook."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def expect(X, weights, means, covariances):
    """Each component's share of each row, and each row's log density."""
    logs = np.log(weights) + np.column_stack(
        [
            multivariate_normal(*gaussian).logpdf(X)
            for gaussian in zip(means, covariances, strict=True)
        ]
    )
    densities = logsumexp(logs, axis=1)
    return np.exp(logs - densities[:, None]), densities


def maximise(X, shares, shape, ridge):
    """Weights, means, and a whole covariance matrix for each component."""
    weights, identity = shares.mean(axis=0), np.eye(X.shape[1])
    means = np.array([np.average(X, axis=0, weights=own) for own in shares.T])
    scatters = np.array([np.atleast_2d(np.cov(X.T, aweights=own, ddof=0)) for own in shares.T])
    covariances = {
        "full": scatters,
        "tied": np.array([np.average(scatters, axis=0, weights=weights)] * len(weights)),
        "diag": scatters * identity,
        "spherical": np.array([np.diag(scatter).mean() * identity for scatter in scatters]),
    }[shape]
    return weights, means, covariances + ridge * identity
