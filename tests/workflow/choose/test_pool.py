import numpy as np
from sklearn.metrics import adjusted_rand_score

from covey.workflow.choose.pool import Pool

PARTITIONS = [np.random.default_rng(k).permutation(np.arange(200) % k) for k in (2, 3, 7, 30)]


def test_a_renumbered_partition_is_held_once():
    pool = Pool([*PARTITIONS, 2 - PARTITIONS[1]], standing=5)
    assert pool.places.tolist() == [0, 1, 2, 3, 1]


def test_agreement_is_the_adjusted_rand_index():
    expected = [[adjusted_rand_score(a, b) for a in PARTITIONS] for b in PARTITIONS]
    np.testing.assert_allclose(Pool(PARTITIONS, 4).overlaps.agreement, expected, atol=1e-9)


def test_each_cluster_has_its_sums_and_its_share_in_its_host():
    pool, values = Pool(PARTITIONS, 4), np.random.default_rng(0).normal(size=(200, 3))
    members = np.vstack([labels == np.unique(labels)[:, None] for labels in pool.labels])
    np.testing.assert_allclose(pool.sums(values), members @ values)
    held = [
        [np.bincount(labels[own]).max() / own.sum() for own in members] for labels in pool.labels
    ]
    np.testing.assert_allclose(pool.overlaps.held, held, rtol=1e-6)
