import sqlite3

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.cluster import DBSCAN

import covey
from covey.metrics import adjusted_rand_score
from tests.places import KM, laid, towns


@pytest.fixture(scope="module")
def date_line():
    frame, town = towns(-17, 180)
    return frame, town, covey.cluster(frame)


def selected(frame, query, engine="duckdb"):
    database = duckdb.connect() if engine == "duckdb" else sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (lat DOUBLE, lon DOUBLE)")
    database.executemany("INSERT INTO data VALUES (?, ?)", frame.rows())
    return database.execute(query).fetchall()


@pytest.mark.parametrize("spot", [(0, 30), (70, 20)])
def test_a_pattern_gives_the_same_clusters_anywhere(date_line, spot):
    _, town, result = date_line
    assert (result.verdict, adjusted_rand_score(town, result.labels)) == ("distinct", 1)
    assert np.array_equal(covey.cluster(towns(*spot)[0]).labels, result.labels)


def test_names_and_rules_hold_across_the_date_line(date_line):
    frame, _, result = date_line
    astride = result.cluster(0)
    assert astride.name == "Near 17°S 180°"
    # Half of a round Gaussian lies within 1.18 deviations.
    assert astride.traits[0].detail.endswith("within 1.2 km")
    for cluster in result.clusters:
        passed = np.ravel(selected(frame, f"SELECT {cluster.rule.sql} FROM data"))
        assert np.array_equal(passed, result.labels == cluster.id)


def test_the_map_is_not_torn_by_the_date_line_and_keeps_proportion(date_line):
    drawn = date_line[2].plot.map()
    assert np.ptp(np.concatenate([trace.x for trace in drawn.data])) < 1
    assert drawn.layout.yaxis.scaleratio == pytest.approx(1 / np.cos(np.radians(17)), rel=1e-3)
    assert {"179.95°E", "180°", "179.95°W"} <= set(drawn.layout.xaxis.ticktext)


def test_a_saved_model_reads_either_numbering_of_meridians(date_line, tmp_path):
    frame, _, result = date_line
    result.model.save(tmp_path / "model.covey")
    later = frame.with_columns(pl.col("lon") % 360)
    assignment = covey.load(tmp_path / "model.covey").assign(later)
    assert np.array_equal(assignment.labels, result.labels)
    assert not assignment.drift.detected


def test_an_odd_place_is_told_in_kilometres():
    frame = pl.concat([towns(70, 20)[0], laid(np.zeros(1), np.array([-12.0]), 70, 20)])
    result = covey.cluster(
        frame.with_columns(kind=np.resize(["a", "b"], 301)), k=3, weights={"kind": 0.01}
    )
    assert "12 km from the middle of" in result.explain(300).oddities[0]


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
@pytest.mark.parametrize("apart", [2, 6000])
def test_sql_labels_places_as_the_model_does(engine, apart):
    slips = pl.DataFrame({"lat": [None, 95.0, 60.0], "lon": [3.0, 3.0, 180.0]})
    frame = towns(60, 180, apart=apart)[0]
    model = covey.cluster(frame, k=3, algorithm="kmeans", noise="assign").model
    rng = np.random.default_rng(1)
    later = pl.concat([slips, laid(*rng.normal(0, apart, (2, 200)), 60, 180)])
    labels = [row[2] for row in selected(later, model.to_sql(engine), engine)]
    assert labels == model.assign(later).labels.tolist()


@pytest.mark.parametrize(("eps", "length"), [("500m", 0.5), ("0.8 km", 0.8)])
def test_eps_in_metres_is_dbscan_on_great_circles(eps, length):
    frame = towns(70, 180)[0]
    peer = DBSCAN(eps=length / KM, metric="haversine").fit(np.radians(frame.to_numpy()))
    unplaced = pl.DataFrame({"lat": [None] * 6, "lon": [1.0] * 6}, frame.schema)
    table = pl.concat([frame, unplaced]).with_columns(depth=pl.col("lon").sin())
    result = covey.cluster(table, eps=eps)
    assert np.array_equal(result.labels < 0, [*(peer.labels_ < 0), *[True] * 6])
    cores = peer.core_sample_indices_
    assert adjusted_rand_score(peer.labels_[cores], result.labels[cores]) == 1
    summary = result.summary()
    assert summary["settings"]["eps"] == eps.replace(" ", "")
    assert summary["evidence"]["k_distances"]["eps"] == pytest.approx(length)


@pytest.mark.parametrize(
    ("columns", "eps", "message"),
    [
        ({"lat": "a"}, "500m", "no latitude and longitude"),
        ({}, "5 furlongs", 'such as "500m"'),
        ({}, "0m", 'such as "500m"'),
        ({}, "1m", r"With eps 1 m, DBSCAN finds only noise. About [\d.]+ k?m suits"),
    ],
)
def test_an_eps_that_cannot_work_is_explained(columns, eps, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(towns(0, 30)[0].rename(columns), eps=eps)
