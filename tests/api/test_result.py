import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import covey

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"


@pytest.fixture(scope="module")
def result():
    return covey.cluster(EXAMPLE, compare="churned")


def test_saving_writes_the_four_files(result, tmp_path):
    labelled, _, _, summary = paths = result.save(tmp_path)
    assert sorted(paths) == sorted(tmp_path.iterdir())
    assert json.loads(summary.read_text()).items() > result.summary().items()
    rows = pl.read_csv(labelled)
    assert rows["cluster"].to_list() == result.labels.tolist()
    assert rows["cluster_name"].to_list() == [result.cluster(i).name for i in result.labels]
    assert rows["confidence"].to_numpy() == pytest.approx(result.confidence, abs=1e-3)
    assert rows["outlier_score"].to_numpy() == pytest.approx(result.outlier_scores, abs=1e-3)


def test_the_same_run_writes_the_same_bytes(result, tmp_path):
    again = covey.cluster(EXAMPLE, compare="churned").save(tmp_path / "again")
    for first, second in zip(result.save(tmp_path / "first"), again, strict=True):
        assert first.read_bytes() == second.read_bytes()


def test_only_used_and_compared_columns_show_values_and_paths_are_names(result, tmp_path):
    row = pl.read_csv(EXAMPLE).row(0, named=True)
    for path in result.save(tmp_path)[1:]:
        for hidden in (row["customer_id"], row["joined"], str(EXAMPLE.parent)):
            assert hidden.encode() not in path.read_bytes()
    profiled = {one["column"] for one in result.summary()["description"]["profiles"]}
    assert profiled == {column.name for column in result.columns if column.used} | {"churned"}


def test_a_loaded_model_gives_the_training_rows_their_own_labels(result, tmp_path):
    result.model.save(tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")
    assignment = model.assign(EXAMPLE)
    assert np.array_equal(assignment.labels, result.labels)
    assert np.array_equal(assignment.confidence, result.confidence)
    assert np.array_equal(assignment.outlier_scores, result.outlier_scores)
    assert model.names == {cluster.id: cluster.name for cluster in result.clusters}


def test_a_rows_label_does_not_depend_on_the_other_rows(result):
    rows = pl.read_csv(EXAMPLE).select(reversed(result.model.columns)).head(20)
    alone = [result.model.assign(row).labels[0] for row in rows.iter_rows(named=True)]
    assert alone == result.labels[:20].tolist()


def test_a_missing_column_is_named(result):
    with pytest.raises(covey.CoveyError, match='"age"'):
        result.model.assign(pl.read_csv(EXAMPLE).drop("age"))


@pytest.mark.parametrize("id", [-1, 99])
def test_only_a_clusters_own_number_finds_it(result, id):
    with pytest.raises(covey.CoveyError, match="Give a number from 0"):
        result.cluster(id)


def test_every_figure_is_valid_plotly_or_says_why_there_is_none(result):
    for name in {name for name in dir(result.plot) if name[0] != "_"} - {"k_distances"}:
        assert len(getattr(result.plot, name)().data) > 0
    with pytest.raises(covey.CoveyError, match="DBSCAN"):
        result.plot.k_distances()


def test_a_cluster_has_one_colour_in_every_figure(result):
    colours = [trace.marker.color for trace in result.plot.map().data if trace.meta is not None]
    assert len(set(colours)) == len(result.clusters)
    assert [trace.fillcolor for trace in result.plot.silhouettes().data] == colours
    assert list(result.plot.stability().data[0].marker.color) == colours
    assert set(result.plot.dendrogram().data[-1].marker.color) == set(colours)


def test_the_elbow_curve_only_falls(result):
    assert (np.diff(result.plot.elbow().data[0].y) <= 0).all()


def test_any_row_is_explained_with_its_runner_up(result):
    rows = pl.read_csv(EXAMPLE)
    for index in (0, int(result.confidence.argmin()), int(result.outlier_scores.argmax())):
        explanation = result.explain(index + 2)
        assert explanation == result.explain(index=index)
        assert explanation.cluster == result.labels[index] != explanation.runner_up
        assert result.cluster(explanation.runner_up).name in explanation.text
        for reason in explanation.reasons:
            column, value = reason.partition(" (")[0].split(" is ")
            assert str(rows[column][index]).startswith(value)
    assert explanation.oddities
    with pytest.raises(covey.CoveyError, match="from 2 to 2001"):
        result.explain(0)


def test_a_labelled_workbook_gains_a_sheet_of_profiles(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["spend", 10, 12, 14, 90, 96])
    labelled = covey.cluster(tmp_path / "shop.xlsx", k=2).save(tmp_path / "out")[0]
    book = CalamineWorkbook.from_path(labelled)
    rows = book.get_sheet_by_name("Profiles", load_merged_cells=False).to_python()
    assert rows[0][3:] == ["Low spend", "High spend"]
    assert ["spend", "median", 14, 12, 93] in rows


def test_the_summary_has_the_versions_that_repeat_the_run(result):
    libraries = result.summary()["libraries"]
    assert list(libraries) == ["Python", "NumPy", "Numba", "Polars"]
    assert libraries["Polars"] == pl.__version__


def test_the_map_can_show_two_columns(result):
    trace = result.plot.map(x="orders_per_year", y="days_since_order").data[0]
    rows = pl.read_csv(EXAMPLE)[np.array(trace.customdata) - 2]
    assert list(trace.x) == rows["orders_per_year"].to_list()
    with pytest.raises(covey.CoveyError, match="customer_id"):
        result.plot.map(x="customer_id")


def test_a_notebook_shows_every_cluster(result):
    assert all(cluster.name in result._repr_html_() for cluster in result.clusters)
