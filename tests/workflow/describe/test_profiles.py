import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from covey.table.cells import Labels
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.phrasing import percent, shortened, told_apart, value_text
from covey.workflow.summary import plain


def test_profiles_and_drivers_say_how_much_each_column_explains(described):
    description = described({"a": [0, 1, 10, 11], "b": [1, 2, 1, 2], "c": [7] * 4}, [0, 0, 1, 1])
    a, b = description.profiles
    assert (a.explained, b.explained) == pytest.approx((100 / 101, 0))
    assert (description.drivers.leading, description.drivers.idle) == (("a",), ("b",))


@pytest.mark.parametrize("seed", range(8))
def test_a_numbers_profile_is_the_naive_one(described, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(41 + seed) % 4 - 1)
    values = rng.normal(labels, 2).round(seed % 2)
    values[:5] = np.nan
    profiles = described({"v": values, "w": rng.normal(size=len(labels))}, labels).profiles
    profile = next(one for one in profiles if one.column == "v")
    values, labels = values[5:], labels[5:]
    assert profile.overall.median == pytest.approx(np.median(values))
    for cluster, spread in enumerate(profile.clusters):
        own, others = values[labels == cluster], values[labels != cluster]
        delta = np.sign(own[:, None] - others).mean()
        expected = [*np.quantile(own, [0.25, 0.5, 0.75]), own.mean(), np.median(others), delta]
        assert list(plain(spread).values()) == pytest.approx(expected)


def test_a_category_is_profiled_by_its_shares_in_its_own_order(described):
    table = {"x": [0, 1, 2.5, 3, 50, 51], "risk": ["low"] * 3 + ["medium", "high", "high"]}
    profiles = described(table, [0, 0, 0, 0, 1, 1]).profiles
    risk = next(one for one in profiles if one.column == "risk")
    shares = [(one.level, one.share, one.others) for one in risk.clusters[0]]
    assert shares == [("low", 0.75, 0), ("medium", 0.25, 0), ("high", 0, 1)]
    assert risk.explained == pytest.approx(13 / 22)


def test_compared_numbers_and_dates_are_profiled_and_other_columns_show_nothing(described):
    labels = np.arange(80) % 2
    table = {
        "spend": labels * 50 + np.arange(80) / 9,
        "revenue": labels * 1000.0 + np.arange(80),
        "left": [f"202{label}-03-01" for label in labels],
        "joined": ["1987-06-05", "1986-06-05"] * 40,
        "secret": ["hush", "shush"] * 40,
    }
    description = described(table, labels, compare=["revenue", "left"], ignore=["secret"])
    profiles = {one.column: one for one in description.profiles}
    assert [spread.mean for spread in profiles["revenue"].clusters] == [39, 1040]
    assert value_text(profiles["left"].clusters[1].median, profiles["left"].role) == "2021-03-01"
    assert [one.column for one in description.comparisons] == ["left"]
    for cluster in description.clusters:
        assert {trait.column for trait in cluster.traits + cluster.rule.conditions} == {"spend"}
    assert not any(word in json.dumps(plain(description)) for word in ("hush", "joined", "1987-"))


def test_typical_rows_are_central_complete_and_not_copies(described):
    table = {
        "who": list("abcdefghi"),
        "x": [0, 4, 5, 5, 7, 9, 5.1, 90, 95],
        "y": [1, 1, 1, 1, 1, 1, None, 30, 32],
    }
    description = described(table, [0] * 7 + [1] * 2, row_label="who", scale="none")
    typical = description.clusters[0].typical
    assert description.typical_columns == ("y", "x")
    assert [row.values for row in typical] == [("1", "5"), ("1", "4"), ("1", "7")]
    assert [row.label for row in typical] == [table["who"][row.row] for row in typical]


def test_without_rows_a_tiny_cluster_shows_no_value(described):
    table = {"pay": [*range(10, 30), 77777], "job": ["clerk", "cook"] * 10 + ["queen"]}
    description = described(table, [0] * 20 + [1], shows_rows=False)
    large, tiny = description.clusters
    assert (large.typical, tiny.typical, tiny.traits, tiny.rule.conditions) == ((), (), (), ())
    assert [profile.clusters[1] for profile in description.profiles] == [None, None]
    assert not any(text in json.dumps(plain(description)) for text in ("77777", "77,777", "queen"))


def test_the_nearest_cluster_comes_with_what_tells_them_apart(described):
    labels, rng = np.repeat([0, 1, 2], 30), np.random.default_rng(0)
    table = {"fee": rng.normal(np.array([0, 0, 90])[labels]), "age": rng.normal(30 + 8 * labels)}
    nearest = described(table, labels, ids=(3, 8, 5), scale="none").clusters[0].nearest
    assert nearest.cluster == 8
    assert [(one.column, one.phrase) for one in nearest.differences] == [("age", "younger")]


def test_a_column_that_marks_only_a_small_cluster_is_not_idle(described):
    labels, rng = np.repeat([0, 1, 2], [2000, 2000, 20]), np.random.default_rng(0)
    table = {"main": rng.normal(9 * (labels == 1)), "rare": rng.normal(2.5 * (labels == 2))}
    drivers = described(table | {"noise": rng.normal(size=4020)}, labels).drivers
    assert (drivers.leading, drivers.idle) == (("main",), ("noise",))


def test_a_wide_table_profiles_its_best_columns(described):
    labels = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 130))
    X[:, 129] += 9 * labels
    description = described({f"x{i}": column for i, column in enumerate(X.T)}, labels)
    assert (len(description.profiles), description.unprofiled) == (100, 30)
    assert description.drivers.leading == ("x129",)


def test_descriptions_do_not_depend_on_the_order_of_rows_or_columns(described):
    rng, labels = np.random.default_rng(0), np.arange(3000) % 3
    frame = pl.DataFrame({name: rng.normal(labels).round(1) for name in ("one", "two", "six")})
    frame = frame.with_columns(kind=pl.Series(rng.integers(3, size=3000) + labels).cast(str) + "a")
    first = described(frame, labels).clusters
    second = described(frame.reverse()[:, ::-1], labels[::-1]).clusters
    assert [(c.name, c.rule, c.nearest) for c in first] == [
        (c.name, c.rule, c.nearest) for c in second
    ]


def test_the_cross_table_joins_batches_and_skips_blanks():
    batches = [Labels(np.array([0, -1]), ("b",)), Labels(np.array([1, 0]), ("a", "b"))]
    found = compare("known", "category", batches, np.array([0, 0, 0, 1]), k=2)
    assert (found.levels, found.counts, found.rows) == (("a", "b"), ((0, 2), (1, 0)), 3)
    assert (found.ari, found.nmi, found.clustered_ari) == (1, 1, None)


def test_agreement_is_given_with_and_without_noise():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 3, 200)
    known, kept = (labels + (rng.random(200) < 0.2)) % 3, labels >= 0
    found = compare("known", "number", [known.astype(float)], labels, k=3)
    assert (found.noise_rows, sum(found.counts[3])) == (200 - kept.sum(),) * 2
    assert [found.ari, found.nmi, found.clustered_ari, found.clustered_nmi] == pytest.approx(
        [
            score(known[rows], labels[rows])
            for rows in (slice(None), kept)
            for score in (adjusted_rand_score, normalized_mutual_info_score)
        ]
    )


def test_a_measurement_is_not_cross_tabulated_but_a_code_is():
    labels = np.arange(100) % 2
    assert compare("revenue", "number", [np.arange(100.0)], labels, k=2) is None
    assert compare("code", "number", [labels + 1000.0], labels, k=2).levels == ("1000", "1001")


def test_values_read_naturally():
    values = [0.12345, 12.345, 2008.0, 61234.5, -0.0]
    assert list(map(value_text, values)) == ["0.123", "12.3", "2008", "61,234", "0"]
    assert [value_text(days, "date") for days in (366, 0.75)] == ["1971-01-02", "18:00"]
    assert list(map(percent, [0, 0.001, 0.999, 1])) == ["0%", "<1%", ">99%", "100%"]
    assert told_apart([0.99712, 0.99688], "number", "") == ["0.9971", "0.9969"]


def test_a_rings_typical_rows_lie_on_it_and_not_nearest_its_middle(described):
    rng = np.random.default_rng(0)
    angles, radii = rng.uniform(0, 2 * np.pi, 600), rng.normal(10, 0.1, 600)
    radii[:5] = 4
    (ring,) = described(
        {"x": radii * np.cos(angles), "y": radii * np.sin(angles)}, [0] * 600
    ).clusters
    assert [row.row >= 5 for row in ring.typical] == [True] * 3


def test_shortening_keeps_the_joiners_that_scripts_are_spelled_with():
    assert shortened("a\u200cb\u200dc\u202ed\x1be", 20) == "a\u200cb\u200dc d e"
