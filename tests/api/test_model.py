import numpy as np
import polars as pl
import pytest

import covey
from covey.api import model as api
from covey.workflow.search import ALGORITHMS


def shoppers(n, seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    plans = np.array(["Basic", "Plus", "Max"])[np.where(rng.random(n) < 0.9, kind, 0)]
    frame = pl.DataFrame(
        {
            "spend": rng.lognormal(6 + kind, 0.2).round(2),
            "age": np.where(rng.random(n) < 0.04, 999, rng.normal(30 + 15 * kind, 3)).astype(int),
            "visits": rng.normal(np.array([30, 5, 18])[kind], 2).round(1),
            "plan": plans,
        }
    )
    return frame.with_columns(frame["visits"].scatter(range(3, n, 29), None)), kind


OLD, (NEW, KIND) = shoppers(300, 0)[0], shoppers(200, 1)


@pytest.fixture(scope="module")
def result():
    return covey.cluster(OLD, k=3)


@pytest.fixture(scope="module")
def expected(result):
    assignment = result.model.assign(NEW)
    assert np.mean(assignment.labels == KIND) > 0.98
    return assignment


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_any_winners_saved_model_gives_the_rows_their_labels_in_any_batch(algorithm, tmp_path):
    result = covey.cluster(OLD, algorithm=algorithm)
    result.model.save(tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")
    again, some = model.assign(OLD), model.assign(OLD[::-7])
    for name in "labels", "confidence", "outlier_scores":
        np.testing.assert_array_equal(getattr(again, name), getattr(result, name))
        np.testing.assert_array_equal(getattr(some, name), getattr(result, name)[::-7])
    assert [model.assign(row).labels[0] for row in OLD.to_dicts()] == result.labels.tolist()
    assert not again.drift.detected

    fits = again.labels >= 0
    np.testing.assert_allclose(again.memberships.sum(axis=1), 1)
    np.testing.assert_array_equal(again.memberships.argmax(axis=1)[fits], again.labels[fits])
    np.testing.assert_array_equal(again.memberships.max(axis=1) * fits, again.confidence)


def test_columns_go_by_name_whatever_the_format_order_or_spelling(result, expected, tmp_path):
    other = NEW.select(reversed(NEW.columns)).with_columns(note=pl.lit("extra"))
    other.write_parquet(tmp_path / "new.parquet")
    other.write_csv(tmp_path / "commas.csv", separator=";", decimal_comma=True)
    other.with_columns(
        spend=pl.Series([f"${value:,.2f}" for value in NEW["spend"]]),
        plan=pl.col("plan").str.to_uppercase() + " ",
    ).rename({"age": "Age "}).write_csv(tmp_path / "money.csv", null_value="N/A")
    for data in other, other.to_pandas(), other.to_arrow(), other.to_dicts(), *tmp_path.iterdir():
        found = result.model.assign(data)
        np.testing.assert_array_equal(found.outlier_scores, expected.outlier_scores)
        np.testing.assert_array_equal(found.labels, expected.labels)


def test_a_missing_code_stays_one_where_nothing_in_the_batch_would_show_it(result):
    row = NEW.row(0, named=True)
    for data in row | {"age": 999}, row | {"age": "999"}, pl.DataFrame([row | {"age": 999}]):
        found = result.model.assign(data)
        assert found.labels[0] == KIND[0]
        assert found.outlier_scores == result.model.assign(row | {"age": None}).outlier_scores


def test_blanks_and_unseen_levels_are_placed_by_the_rest_and_noted(result):
    odd = NEW.with_columns(plan=pl.lit("Student"), age=None)
    assignment = result.model.assign(odd)
    assert np.mean(assignment.labels == KIND) > 0.95
    assert assignment.notes == (
        '"age" is blank in every row, so they are placed by their other columns.',
        'In "plan", 200 rows have a new level, such as "Student". Such levels count as blank.',
    )


def test_a_missing_or_unreadable_column_is_named(result):
    renamed = NEW.rename({"spend": "spend ($)"})
    for data in renamed, renamed.row(0, named=True):
        with pytest.raises(covey.CoveyError, match=r'"spend" is missing.*"spend \(\$\)"'):
            result.model.assign(data)
    with pytest.raises(covey.CoveyError, match=r'"spend".*should hold numbers'):
        result.model.assign(NEW.with_columns(spend="plan"))


def test_a_small_file_may_go_but_a_large_one_must_not_change(
    result, expected, tmp_path, monkeypatch
):
    NEW.write_csv(path := tmp_path / "new.csv")
    small = result.model.assign(path)
    monkeypatch.setattr(api, "_KEPT_VALUES", 100)
    large = result.model.assign(path)
    np.testing.assert_array_equal(large.memberships, expected.memberships)
    NEW.reverse().write_csv(path)
    np.testing.assert_array_equal(small.confidence, expected.confidence)
    with pytest.raises(covey.CoveyError, match="have changed"):
        _ = large.confidence


def test_a_name_passes_through_the_file_to_next_month_and_its_sql(result, tmp_path):
    model = covey.Model(api.segmentation_of(result.model)).rename({2: "Big spenders"})
    model.save(tmp_path / "january.covey")
    later = covey.cluster(NEW.filter(KIND > 0), k=2, previous=tmp_path / "january.covey")
    assert np.mean(later.labels == KIND[KIND > 0]) > 0.98
    assert later.cluster(2).name == later.model.names[2] == "Big spenders"
    assert later.model.assign(NEW).clusters == (1, 2)
    assert "WHEN 2 THEN 'Big spenders'" in later.model.to_sql("sqlite")
    assert later.summary()["settings"]["previous"] == "january.covey"
    assert later.summary()["changes"][0]["kind"] == "went"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({3: "More"}, "no cluster 3"),
        ({0: " "}, "Give text"),
        ({0: "Same", 1: "same"}, "is taken"),
        ({0: "=1+1"}, "formula"),
        (["Regulars"], "by number"),
    ],
)
def test_a_bad_name_changes_nothing(result, names, message):
    before = result.model.names
    with pytest.raises(covey.CoveyError, match=message):
        result.model.rename(names)
    assert result.model.names == before


def test_a_previous_that_is_no_model_is_named(result):
    with pytest.raises(covey.CoveyError, match="A Result is not a model"):
        covey.cluster(NEW, previous=result)
