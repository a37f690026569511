import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import skew

from covey import CoveyError
from covey.table.source import open_table
from covey.workflow.prepare import Preparation, PrepareOptions, prepare
from covey.workflow.prepare.order import order_rows

ROWS = 400
RNG = np.random.default_rng(0)
GROUP = RNG.integers(3, size=ROWS)
SHOPPERS = pl.DataFrame(
    {
        "email": [f"secret{row}@example.org" for row in range(ROWS)],
        "spend": np.exp(RNG.normal(6 + GROUP, 0.4)).round(2),
        "age": np.where(RNG.random(ROWS) < 0.05, 999, RNG.normal(30 + 15 * GROUP, 4).round()),
        "plan": np.array(["Basic", "Plus", "Family"])[(GROUP + (RNG.random(ROWS) < 0.2)) % 3],
        "active": RNG.random(ROWS) < 0.2 + 0.3 * GROUP,
    }
)


def matrix(data, **options):
    table = open_table(data)
    return prepare(table, PrepareOptions(**options)).matrix(table.whole)


@pytest.fixture(scope="module")
def fitted():
    preparation = prepare(open_table(SHOPPERS))
    return preparation, preparation.matrix(open_table(SHOPPERS).whole)


def test_it_survives_json_and_holds_nothing_of_unused_columns(fitted):
    text = json.dumps(fitted[0].to_json(), allow_nan=False)
    assert Preparation.from_json(json.loads(text)) == fitted[0]
    assert "secret" not in text


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.pop("donors"),
        lambda data: data.update(scale=3),
        lambda data: data["donors"][0].pop(),
        lambda data: data["encodings"][0].update(spread=0),
        lambda data: data["encodings"][0].update(centre=float("nan")),
        lambda data: data["encodings"][0]["parsing"].update(kind="category"),
        lambda data: data["encodings"][-1]["points"].clear(),
    ],
)
def test_damaged_json_is_refused(fitted, damage):
    damage(data := fitted[0].to_json())
    with pytest.raises(CoveyError, match="damaged"):
        Preparation.from_json(data)


def test_a_row_is_prepared_the_same_alone_as_in_its_table(fitted):
    preparation, expected = fitted
    rows = [preparation.matrix(open_table(row).whole)[0] for row in SHOPPERS.head(60).to_dicts()]
    np.testing.assert_array_equal(rows, expected[:60])


def test_a_later_file_may_be_spelled_and_ordered_differently(fitted, tmp_path):
    later = SHOPPERS.select(
        pl.col("active").replace_strict({True: "Yes", False: "No"}),
        pl.col("plan").str.to_uppercase(),
        "age",
        "spend",
        extra=1,
    )
    later.write_csv(tmp_path / "a.csv", separator=";", decimal_comma=True)
    np.testing.assert_array_equal(fitted[0].matrix(open_table(tmp_path / "a.csv").whole), fitted[1])


def test_the_stored_decimal_mark_settles_a_lone_ambiguous_cell():
    preparation = prepare(open_table({"a": ["1.200,5", "3,25", "900"]}))
    assert preparation.values(open_table({"a": "1.500"}).whole, "a").tolist() == [1500]


def test_an_unseen_level_is_filled_like_a_blank(fitted):
    row = SHOPPERS.row(0, named=True)
    unseen, blank = (fitted[0].matrix(open_table(row | {"plan": p}).whole) for p in ("New", None))
    assert np.isfinite(unseen).all()
    np.testing.assert_array_equal(unseen, blank)


def test_a_missing_column_is_named_with_the_closest(fitted):
    with pytest.raises(CoveyError, match=r'"spend" is missing .* closest name is "Spend \(\$\)"'):
        fitted[0].matrix(open_table(SHOPPERS.rename({"spend": "Spend ($)"})).whole)


def test_a_later_column_that_holds_something_else_is_refused(fitted):
    with pytest.raises(CoveyError, match=r'"spend" .* should hold numbers, but row 0 has "lots"'):
        fitted[0].check_readable(open_table(SHOPPERS.with_columns(spend=pl.lit("lots"))))


@pytest.mark.parametrize("side", [1, -1])
def test_skew_is_corrected(side):
    values = side * RNG.lognormal(0, 1.2, 2000)
    assert abs(skew(matrix({"a": values})[:, 0])) < 0.9


def test_an_absurd_value_neither_sets_the_scale_nor_lies_far_out():
    values = RNG.normal(50, 5, 200)
    scores = matrix({"a": np.append(values, 50_000)})[:, 0]
    assert scores[:-1].std() == pytest.approx(1)
    assert scores[-1] == pytest.approx(4)


def test_filled_rows_join_a_group_rather_than_lie_between_two():
    side = np.arange(600) % 2
    a, b = RNG.normal(20 * side, 1, (2, 600)) * [[1], [0]] + [[0], [1]] * RNG.normal(size=(2, 600))
    a[:200] = np.nan
    scores = matrix({"a": a, "b": b}, weights={"b": 0.01})
    assert np.abs(scores[:, scores.std(axis=0).argmax()]).min() > 0.6


def test_rare_levels_are_pooled_and_two_levels_are_as_far_apart_as_two_numbers():
    levels = ["a"] * 200 + ["b"] * 196 + ["w", "x", "y", "z"]
    points = np.unique(matrix({"kind": levels}), axis=0)
    np.testing.assert_allclose(pdist(points), [np.sqrt(2)] * 3, rtol=1e-6)


def test_a_repeated_column_adds_nothing(fitted):
    repeated = SHOPPERS.with_columns(cents=pl.col("spend") * 100, tier=pl.col("plan") + " plan")
    np.testing.assert_array_equal(matrix(repeated), fitted[1])


def test_a_rounded_copy_shares_the_say_of_its_original(fitted):
    rounded = matrix(SHOPPERS.with_columns(euros=(pl.col("spend") * 0.92).round()))
    assert rounded.var(axis=0).sum() == pytest.approx(fitted[1].var(axis=0).sum(), rel=0.02)


def test_noise_is_silenced_but_a_column_with_groups_of_its_own_is_not():
    more = {"noise": RNG.normal(size=ROWS), "peaks": RNG.normal(6 * RNG.integers(2, size=ROWS))}
    encodings = prepare(open_table(SHOPPERS.with_columns(**more))).encodings
    weights = {encoding.parsing.name: encoding.weight for encoding in encodings}
    assert weights["noise"] < 0.3
    assert weights["peaks"] == weights["spend"] == 1


def test_the_user_sets_the_scaling_and_the_weights():
    data = {"a": [1.0, 2, 4, 900], "b": [5, 3, 9, 1]}
    assert sorted(matrix(data, scale="none").T.tolist()) == sorted(data.values())
    deviations = matrix(data, scale="standard", weights={"a": 3}).std(axis=0)
    assert sorted(deviations) == pytest.approx([1, 3])


def test_an_array_keeps_its_geometry_unless_its_spreads_are_unlike():
    points = RNG.random((100, 2)) * [3, 1]
    ratios = pdist(matrix(points)) / pdist(points)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)
    assert matrix(points * [1e4, 1]).std(axis=0) == pytest.approx([1, 1])


@pytest.mark.parametrize("rows", [40, 300])
def test_a_wide_table_is_reduced_and_keeps_its_distances(rows):
    points = RNG.normal(size=(rows, 4)) @ RNG.normal(size=(4, 80)) + RNG.normal(0, 0.1, (rows, 80))
    reduced = matrix(points)
    assert reduced.shape == (rows, 30)
    assert np.corrcoef(pdist(reduced), pdist(points))[0, 1] > 0.98


CELLS = st.one_of(
    st.none(),
    st.integers(-3, 3),
    st.floats(-1e12, 1e12),
    st.sampled_from([999, 1e-300, "a", "None", "1,5", "2024-01-02", " ", True, float("inf")]),
)


@given(st.lists(st.tuples(CELLS, st.floats(-9, 9), st.integers(0, 2)), min_size=3, max_size=40))
def test_any_cells_give_a_finite_matrix_or_a_message(rows):
    try:
        prepared = matrix(dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True)))
    except CoveyError:
        return
    assert np.isfinite(prepared).all()


@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1, 2, np.nan])] * 3), min_size=1, max_size=50))
def test_rows_are_ordered_as_a_plain_sort_orders_them(rows):
    rows = np.array(rows)
    expected = rows[np.lexsort(rows.T[::-1])]
    np.testing.assert_array_equal(rows[order_rows(list(rows.T))], expected)
    wanted = np.arange(0, len(rows), 4)
    np.testing.assert_array_equal(rows[order_rows(list(rows.T), wanted)], expected[wanted])
