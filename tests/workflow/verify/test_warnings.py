import numpy as np
import pytest
from sklearn.datasets import make_circles

from covey.workflow.verify import cautions

ROWS = np.arange(400)


@pytest.fixture
def table():
    return dict(zip("abc", np.random.default_rng(0).normal(size=(3, len(ROWS))), strict=True))


def test_sound_clusters_get_no_warning(grouped, table):
    labels = ROWS % 2
    parted = {name: values + 6 * labels for name, values in table.items()}
    assert cautions(grouped(parted | {"kind": np.where(labels, "x", "y")}, labels)) == ()


def test_rings_are_no_bands_of_one_column(grouped):
    assert cautions(grouped(*make_circles(800, noise=0.04, factor=0.4, random_state=0))) == ()


def test_a_cluster_that_is_one_value(grouped, table):
    table["plan"] = np.array(["gold", "free", "free", "trial"])[ROWS % 4]
    labels = np.where(ROWS % 4 == 0, 2, table["a"] > 0)
    (warning,) = cautions(grouped(table, labels))
    assert warning.startswith('Cluster 2 is only the rows in which "plan" is gold')


def test_clusters_that_are_a_columns_levels(grouped, table):
    (warning,) = cautions(grouped(table | {"sex": np.where(ROWS % 2, "f", "m")}, ROWS % 2))
    assert warning.startswith('Clusters 0 and 1 are each only one value of "sex"')


def test_a_cluster_of_blanks(grouped, table):
    table["b"][:100] = np.nan
    found = cautions(grouped(table, ROWS < 100))
    assert found[0].startswith('Cluster 1 is the rows in which "b" is blank')


def test_a_cluster_of_outliers_beside_a_giant(grouped, table):
    table["c"][:3] = 40, 90, 300
    giant, outliers = cautions(grouped(table, ROWS < 3))
    assert giant.startswith("Cluster 0 holds 99% of the rows")
    assert outliers.startswith("Cluster 1 is only outliers: 3 rows")
    assert '"c"' in outliers


def test_a_small_tight_group_is_not_outliers(grouped, table):
    found = cautions(grouped({name: x + 20 * (ROWS < 10) for name, x in table.items()}, ROWS < 10))
    assert not any("outliers" in warning for warning in found)


def test_mostly_noise(grouped, table):
    (warning,) = cautions(grouped(table, np.where(ROWS < 100, 0, -1)))
    assert warning.startswith("Most rows (75%) are in no cluster")


def test_an_unscaled_column_that_dominates(grouped, table):
    table["a"] *= 1000
    (warning,) = cautions(grouped(table, table["a"] > 0, scale="none"))
    assert warning.startswith('"a" makes')
    assert "Set scale" in warning


def test_too_few_rows_for_the_columns(grouped):
    X = np.random.default_rng(0).normal(size=(30, 40))
    (warning,) = cautions(grouped(X, np.arange(30) % 2))
    assert warning.startswith("There are only 30 rows for 40 columns")
