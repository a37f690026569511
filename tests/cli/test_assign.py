import datetime
import gzip
import io
import shlex

import polars as pl
import pytest

import covey
from covey.cli.main import main
from covey.table import blocks, columnar
from tests.tables import groups, spread_over_files

NEW = groups(1500, seed=1).with_columns(code=pl.format("00{}", pl.int_range(pl.len())))
READERS = {
    "csv": lambda path: pl.read_csv(path, schema_overrides={"code": pl.String}),
    "tsv": lambda path: pl.read_csv(path, schema_overrides={"code": pl.String}, separator="\t"),
    "parquet": pl.read_parquet,
    "arrow": pl.read_ipc,
    "jsonl": pl.read_ndjson,
    "xlsx": lambda path: pl.DataFrame(covey.table.source.open_table(path).whole.cells.columns),
}


@pytest.fixture(scope="module")
def model():
    return covey.cluster(groups(900), ignore="group", k=3, algorithm="kmeans").model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(columnar, "PART_CELLS", 1600)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "300")
    model.save("model.covey")
    NEW.write_csv("new.csv")
    NEW.write_parquet("new.parquet")
    return tmp_path


def assign(arguments):
    with pytest.raises(SystemExit) as stop:
        main(["assign", "model.covey", *shlex.split(arguments)])
    return stop.value.code


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("source", ["new.csv", "new.parquet", "parts"])
def test_any_input_is_written_as_any_output_twice(folder, model, source, kind):
    spread_over_files(NEW, folder / "parts", "csv")
    assert assign(f"{source} -o out.{kind}") == assign(f"{source} -q -o out.{kind}") == 0
    written, expected = READERS[kind](f"out.{kind}"), model.assign(NEW)
    assert written[:, : NEW.width].equals(NEW)
    assert written["cluster"].to_list() == expected.labels.tolist()
    assert written["confidence"].to_list() == expected.confidence.round(3).tolist()
    assert written.columns[NEW.width + 1 :] == ["cluster_name", "confidence", "outlier_score"]


def test_a_pipe_gets_the_rows_alone(monkeypatch, capfd):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(NEW.write_csv().encode())))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert assign("- -o -") == 0
    out, notes = capfd.readouterr()
    assert pl.read_csv(out.encode()).shape == (1500, NEW.width + 4)
    assert "Share" in notes


def test_drift_reasons_and_memberships(folder, capsys):
    pl.concat([NEW[:700], NEW[:1].with_columns(spend=9400.0)]).write_csv("new.csv")
    assert assign("new.csv --reasons --memberships -q") == 0
    out, notes = capsys.readouterr()
    assert (out, notes[:8]) == ("", "Warning:")
    written = pl.read_csv(folder / "out" / "assigned.csv", infer_schema_length=None)
    assert written["cluster"][-1] == -1
    assert written["outlier_reason"][-1].startswith("spend 9")
    shares = written.select(pl.sum_horizontal("^membership_[012]$")).to_series()
    assert shares.is_between(0.998, 1.002).all()


def test_a_column_takes_the_type_that_its_last_part_needs(folder):
    notes = pl.Series("note", [None] * 1499 + ["late"])
    NEW.with_columns(
        notes, count=pl.Series([1] * 1499 + [1.5], strict=False).cast(str).str.strip_suffix(".0")
    ).write_csv("new.csv")
    assert assign("new.csv -o out.parquet") == 0
    assert pl.read_parquet("out.parquet").select("note", "count")[[0, -1]].rows() == [
        (None, 1),
        ("late", 1.5),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("new.csv -o new.csv", "is the input"),
        ("new.csv -o new.parquet", "not written by covey"),
        ("new.csv -o out.doc", "does not say what to write"),
        ("short.csv -o out.csv", '"visits" is missing from short.csv'),
        ("torn.csv -o out.parquet", "1,502"),
        ("absent.csv", "There is no file"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(folder, capsys, arguments, message):
    NEW.drop("visits").write_csv("short.csv")
    (folder / "torn.csv").write_text(NEW.write_csv() + "1,2,3,4,5,6\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert assign(arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_sheet_gets_as_text_what_it_cannot_hold_as_a_value():
    odd = {"key": 2**60 + 1, "far": float("inf"), "born": datetime.date(1850, 1, 2)}
    odd |= {"markup": "<r>a&b</r>", "formula": "=1+1", "escape": "_x0041_"}
    NEW[:3].with_columns(**{n: pl.lit(v) for n, v in odd.items()}).write_parquet("odd.parquet")
    assert assign("odd.parquet -o out.xlsx") == 0
    assert READERS["xlsx"]("out.xlsx").select(*odd).row(0) == tuple(map(str, odd.values()))
