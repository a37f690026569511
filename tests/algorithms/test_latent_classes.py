import numpy as np
from scipy.stats import norm

from covey.algorithms.latent_classes import design_of, latent_classes
from covey.metrics import adjusted_rand_score


def mixed(n=4000):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n)
    numbers = rng.normal(2.0 * truth, 1 + truth, (2, n))
    codes = np.where(rng.random((5, n)) < 0.7, truth, rng.integers(3, size=(5, n)))
    numbers[0, ::9], codes[0, ::7] = np.nan, -1
    return numbers, codes, truth


def test_a_class_scores_rows_by_its_own_gaussians_and_shares_and_skips_blanks():
    numbers, codes, truth = mixed()
    design = design_of(numbers, np.zeros(2), codes)
    found = design.statistics @ design.coefficients(design.statistics[truth == 1].sum(0)[None])[0]
    naive = np.zeros(len(truth))
    for x in numbers:
        own = x[truth == 1]
        densities = norm.logpdf(x, np.nanmean(own), np.nanstd(own)) + np.log(2 * np.pi) / 2
        naive += np.nan_to_num(densities)
    for column in codes:
        counts = np.bincount(column[(truth == 1) & (column >= 0)])
        naive += np.where(column >= 0, np.log(counts / counts.sum())[column], 0)
    np.testing.assert_allclose(found, naive, atol=0.02)


def test_classes_are_recovered_from_a_poor_start():
    numbers, codes, truth = mixed()
    start = np.where(np.arange(len(truth)) % 3, truth, 1 - truth)
    labels = latent_classes(design_of(numbers, np.zeros(2), codes), start)
    assert adjusted_rand_score(start, truth) < 0.2 < 0.95 < adjusted_rand_score(labels, truth)
