"""Queries run on real engines. PostgreSQL joins in when COVEY_POSTGRES is a connection string."""

import csv
import datetime
import io
import os
import sqlite3
import subprocess

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from sklearn.datasets import make_moons

import covey
from covey.api.model import segmentation_of
from covey.cli.main import main

LEVELS = ["O'Brien", "São Paulo", 'say "hi"', "a\\b; --", "Straße  1"]
SPEND, AGE, PLACE, MEMBER, JOINED = 'spend "net" ($)', "select", "город.name", "_x0", "joined on"


def on_duckdb(query, frame):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("data", frame)
        return database.sql(query).pl()


def on_sqlite(query, frame):
    frame = frame.with_columns(pl.col(pl.Date, pl.Datetime, pl.Time).cast(pl.String))
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE data ({_definitions(frame)})")
    database.executemany(f"INSERT INTO data VALUES ({','.join('?' * frame.width)})", frame.rows())
    cursor = database.execute(query)
    names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    database.close()
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


def on_postgres(query, frame):
    if not (address := os.environ.get("COVEY_POSTGRES")):
        pytest.skip("COVEY_POSTGRES names no server")
    script = (
        f"CREATE TEMP TABLE data ({_definitions(frame)});\n"
        f"COPY data FROM STDIN (FORMAT csv, HEADER);\n{frame.write_csv()}\\.\n{query};"
    )
    command = ["psql", "-Xq", "--csv", "-v", "ON_ERROR_STOP=1", address]
    done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
    assert not done.returncode, done.stderr
    names, *rows = csv.reader(io.StringIO(done.stdout))
    return pl.DataFrame(rows, names, orient="row")


def _definitions(frame):
    kinds = {pl.Float64: "FLOAT", pl.Int64: "BIGINT", pl.Boolean: "BOOLEAN", pl.Date: "DATE"}
    kinds |= {pl.Datetime: "TIMESTAMP", pl.Time: "TIME", pl.String: "TEXT"}
    quoted = ('"' + name.replace('"', '""') + '"' for name in frame.columns)
    return ", ".join(
        f"{n} {kinds[t.base_type()]}" for n, t in zip(quoted, frame.dtypes, strict=True)
    )


RUNNERS = {"duckdb": on_duckdb, "sqlite": on_sqlite, "postgresql": on_postgres}
ENGINES = pytest.mark.parametrize("engine", RUNNERS)


def labels_by(engine, model, frame, column="cluster"):
    return RUNNERS[engine](model.to_sql(engine), frame)[column].cast(pl.Int64).to_numpy()


def assert_agrees(engine, model, frame):
    """The query gives assign's label, and where that is -1, the nearest cluster."""
    assignment = model.assign(frame)
    nearest = np.array(assignment.clusters)[assignment.memberships.argmax(axis=1)]
    assert (assignment.labels >= 0).mean() > 0.5
    assert len(set(assignment.labels) - {-1}) > 1
    np.testing.assert_array_equal(labels_by(engine, model, frame), nearest)


def customers(n, seed):
    """Groups that overlap in every column, so that a slip in any one changes labels."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n)
    near = kind + rng.normal(0, 0.7, (7, n))
    days = (19_000 + 200 * near[4]).astype("datetime64[D]")
    frame = pl.DataFrame(
        {
            SPEND: np.exp(3 + near[0]).round(2),
            AGE: np.where(rng.random(n) < 0.05, 999, 40 + 8 * near[1]).astype(int),
            PLACE: np.array(LEVELS)[np.clip(1 + near[2].round(), 0, 4).astype(int)],
            MEMBER: near[3] > 1,
            JOINED: days,
            "size": np.array(["low", "medium", "high"])[near[5].round().clip(0, 2).astype(int)],
            "branch": np.array([7, 12, 30])[near[6].round().clip(0, 2).astype(int)],
        }
    )
    gaps = (pl.when(pl.Series(rng.random(n) > 0.06)).then(frame[c]).alias(c) for c in frame.columns)
    return frame.select(gaps)


def fitted(frame, algorithm, **options):
    options |= {"use": frame.columns, "roles": {"branch": "category"}}
    return covey.cluster(frame, k=3, algorithm=algorithm, **options).model


@pytest.fixture(scope="module")
def models():
    frame = customers(400, 0)
    rare = pl.Series(["Oslo", "Lima", "Pune", *[None] * 397])
    pooled = frame.with_columns(pl.coalesce(rare, PLACE).alias(PLACE))
    return {"kmeans": fitted(frame, "kmeans", scale="standard"), "gmm": fitted(pooled, "gmm")}


@pytest.fixture(scope="module")
def awkward():
    frame = customers(600, 1)
    spellings = ["o'brien ", "SÃO PAULO", "Sa\u0303o\xa0Paulo", "STRASSE 1", "\tA\\B; --", "N/A"]
    spellings += ["", "Atlantis", "'; DROP TABLE data; --", "\u200bO'Brien"]
    spends = [float("inf"), float("nan"), -5.0, 0.0, 1e300, 999.0]
    return frame.with_columns(
        frame[PLACE].scatter(range(200), spellings * 20),
        frame[SPEND].scatter(range(150, 210), spends * 10),
        frame["branch"].scatter(range(300, 320), 99),
        frame["size"].scatter(range(310, 340), [" HIGH", "huge", "Low"] * 10),
    )


@ENGINES
@pytest.mark.parametrize("algorithm", ["kmeans", "gmm"])
def test_awkward_names_and_values_get_assigns_labels(engine, models, awkward, algorithm):
    assert_agrees(engine, models[algorithm], awkward)


@ENGINES
def test_the_rows_come_back_whole_with_their_clusters_names(engine, models):
    model, frame = covey.Model(segmentation_of(models["gmm"])), customers(20, 2)
    model.rename({0: 'Bob\'s \\ "best"; -- _cluster0'})
    found = RUNNERS[engine](model.to_sql(engine), frame)
    assert found.columns == [*frame.columns, "cluster", "cluster_name"]
    assert found[PLACE].fill_null("").to_list() == frame[PLACE].fill_null("").to_list()
    assert found["cluster_name"].to_list() == [model.names[int(c)] for c in found["cluster"]]


def wide(rng):
    X = rng.normal(size=(300, 40)) + rng.integers(3, size=(300, 1)) * rng.normal(0, 0.5, 40)
    return pl.DataFrame(np.where(rng.random(X.shape) < 0.01, np.nan, X))


def stretched(rng):
    kind = rng.integers(3, size=400)
    X = np.einsum("ni,nij->nj", rng.normal(size=(400, 4)), rng.normal(size=(3, 4, 4))[kind])
    return pl.DataFrame(X + 2 * kind[:, None])


def clocked(rng):
    hours = np.clip(8 + 5 * rng.integers(3, size=300) + rng.normal(0, 2, 300), 0, 23.9)
    moments = [
        datetime.datetime(2024, 5, 1) + datetime.timedelta(seconds=int(3600 * h)) for h in hours
    ]
    return pl.DataFrame({"at": moments, "clock": [moment.time() for moment in moments]})


def placed(rng):
    longitudes = 178 + 2 * rng.integers(3, size=300) + rng.normal(size=300)
    return pl.DataFrame({"lat": rng.normal(-17, 1, 300), "lon": (longitudes + 180) % 360 - 180})


@pytest.fixture(scope="module", params=[wide, stretched, clocked, placed])
def special(request):
    frame = request.param(np.random.default_rng(0))
    algorithm = "gmm" if request.param is stretched else "kmeans"
    return covey.cluster(frame, k=3, algorithm=algorithm, use=frame.columns).model, frame


@ENGINES
def test_components_covariances_times_and_places_carry_over(engine, special):
    assert_agrees(engine, *special)


@pytest.fixture(scope="module")
def moons():
    frame = pl.DataFrame(make_moons(300, noise=0.05, random_state=0)[0], ["cluster", "it's"])
    return frame, covey.cluster(frame, algorithm="hdbscan", use=frame.columns)


@ENGINES
def test_other_models_export_rules_that_agree_as_often_as_is_stated(engine, moons):
    frame, result = moons
    column = RUNNERS[engine](result.model.to_sql(engine), frame).columns[2]
    agreed = (labels_by(engine, result.model, frame, column) == result.labels)[result.labels >= 0]
    assert 0.7 < agreed.mean() == segmentation_of(result.model).rule_agreement
    assert f" {np.floor(1000 * agreed.mean()) / 10:g}% " in result.model.to_sql(engine)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_the_dialects_that_cannot_be_run_parse_and_quote_their_names(dialect, models):
    query = models["kmeans"].to_sql(dialect, "shop.new rows")
    (tree,) = sqlglot.parse(query, dialect)
    columns = {".".join(part.name for part in c.parts) for c in tree.find_all(sqlglot.exp.Column)}
    assert columns >= {f"input_row.{name}" for name in models["kmeans"].columns}
    assert ("shop", "new rows") in {(t.db, t.name) for t in tree.find_all(sqlglot.exp.Table)}
    assert {"o'brien", "a\\b; --"} <= {t.this for t in tree.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["oracle"], 'no SQL dialect "oracle"'), (["duckdb", "a..b"], "Give a name such as")],
)
def test_a_wrong_dialect_or_table_is_named(models, arguments, message):
    with pytest.raises(covey.CoveyError, match=message):
        models["kmeans"].to_sql(*arguments)


def test_the_command_prints_the_query_or_writes_it(models, tmp_path, capfd):
    models["gmm"].save(path := tmp_path / "model.covey")
    for more in [], ["-o", str(tmp_path / "label.sql")]:
        with pytest.raises(SystemExit, match="0"):
            main(["export", str(path), "--sql", "SQLite", *more])
    printed, query = capfd.readouterr(), models["gmm"].to_sql("sqlite")
    assert printed.out == (tmp_path / "label.sql").read_text("utf-8") == query
    assert "the cluster that covey assign does" in " ".join(printed.err.split())
