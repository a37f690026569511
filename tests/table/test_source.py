import datetime
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from covey import CoveyError
from covey.table.source import ReadOptions, open_table

FRAME = pl.DataFrame(
    {
        "size": [1.125, None, 30.0, 4.5],
        "kind": ["a", "b", None, "a"],
        "day": [datetime.date(1970, 1, day) for day in (1, 2, 3, 14)],
    }
)
TEXT_FRAME = FRAME.with_columns(pl.col("day").cast(pl.String))


def write_ods(path):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'
        return "<table:table-cell/>" if value is None else text + "</table:table-cell>"

    rows = [TEXT_FRAME.columns, *TEXT_FRAME.rows()]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet>",
        )


def write_book(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


WRITERS = {
    "a.parquet": FRAME.write_parquet,
    "a.arrow": FRAME.write_ipc,
    "a.arrows": FRAME.write_ipc_stream,
    "a.xlsx": FRAME.write_excel,
    "a.ods": write_ods,
    "a.json": FRAME.write_json,
    "a.jsonl": FRAME.write_ndjson,
    "no suffix": FRAME.write_parquet,
    "wrapped.json": lambda path: path.write_text(
        json.dumps({"n": 4, "rows": TEXT_FRAME.to_dicts()})
    ),
    "lists.json": lambda path: path.write_text(json.dumps(TEXT_FRAME.to_dict(as_series=False))),
    "columns.json": TEXT_FRAME.to_pandas().to_json,
    "split.json": lambda path: TEXT_FRAME.to_pandas().to_json(path, orient="split"),
    "index.json": lambda path: TEXT_FRAME.to_pandas().to_json(path, orient="index"),
}
OBJECTS = {
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "categorical": FRAME.cast({"kind": pl.Categorical, "size": pl.Decimal(9, 3)}),
    "arrow": FRAME.to_arrow(),
    "pandas": FRAME.to_pandas(),
    "pandas objects": FRAME.to_pandas().astype(object),
    "pandas nullable": FRAME.to_pandas().convert_dtypes().astype({"kind": "category"}),
    "pandas on arrow": FRAME.to_pandas(use_pyarrow_extension_array=True),
    "columns": FRAME.to_dict(as_series=False),
    "records": FRAME.to_dicts(),
}


def assert_is_the_frame(table):
    assert table.columns == ("size", "kind", "day")
    np.testing.assert_array_equal(table.whole.numbers("size"), [1.125, np.nan, 30, 4.5])
    assert table.whole.labels("kind").codes.tolist() == [0, 1, -1, 0]
    assert table.whole.dates("day").tolist() == [0, 1, 2, 13]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_frame(open_table(tmp_path / name))


@pytest.mark.parametrize("kind", OBJECTS)
def test_every_kind_of_object_gives_the_same_table(kind):
    assert_is_the_frame(open_table(OBJECTS[kind]))


def test_standard_input_is_read_like_a_file(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FRAME.write_csv().encode())))
    table = open_table("-")
    assert_is_the_frame(table)
    assert (table.name, table.path) == ("standard input", None)


def test_a_pandas_frame_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd\n"
        "from covey.table.source import open_table\n"
        "frame = pd.DataFrame({'a': ['x', None], 'b': pd.array([1, 2], 'Int64')})\n"
        "print(open_table(frame).whole.labels('a').codes)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[ 0 -1]"


def test_arrays_are_bare_and_a_flat_list_is_one_column(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(3, dtype=">f4"))
    for data, columns in [(tmp_path / "a.npy", 3), ([1, 2, 5], 1), ([[1, 2], [3, None]], 2)]:
        table = open_table(data)
        assert (table.bare, len(table.columns)) == (True, columns)
    assert not open_table(np.array([["a", "1"], ["b", "2"]])).bare


@pytest.mark.parametrize(
    "data",
    [
        pl.DataFrame({"^a.*$": ["1", "2"], "*": [3, 4]}),
        pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Object)}),
        pd.DataFrame({("a", "b"): [1, 2], ("a", "c"): pd.to_timedelta([1, 2], "D")}),
        pd.Series([1, 2]),
        np.array([(1, "x"), (2, "y")], [("a", int), ("b", "U1")]),
        np.ma.masked_equal([[1, 9], [2, 3]], 9),
    ],
)
def test_unusual_frames_and_arrays_are_read(data):
    table = open_table(data)
    assert table.whole.numbers(table.columns[0]).tolist() == [1, 2]


def test_one_row_may_be_a_dictionary_with_nested_fields():
    table = open_table({"age": 31, "home": {"city": "Oslo"}, "income": None})
    assert (table.rows, table.columns) == (1, ("age", "home.city", "income"))


def test_a_frame_keeps_a_place_for_rows_that_are_not_data():
    frame = pd.DataFrame({"shop": ["a", None, "b", "c", "Total"], "n": [1, None, 2, 4, 7]})
    table = open_table(frame)
    assert table.per_row(np.arange(3), -1).tolist() == [0, -1, 1, 2, -1]
    assert table.row_number(1) == 2


def test_batches_can_be_read_again_and_cover_the_rows_in_order():
    table = open_table(np.arange(10.0))
    for _ in range(2):
        batches = [batch.numbers("x0").tolist() for batch in table.batches(4)]
        assert batches == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert list(table.batches(4))[1].take(np.array([3, 0])).numbers("x0").tolist() == [7, 4]


def test_the_sheet_with_the_table_is_chosen_unless_there_are_two(tmp_path):
    rows = [["x", "y"], *[[row, row % 7] for row in range(30)]]
    path = write_book(tmp_path / "a.xlsx", {"Notes": [["Read me"]] * 50, "Data": rows})
    assert open_table(path).columns == ("x", "y")
    path = write_book(tmp_path / "b.xlsx", {"2023": rows, "2024": rows[:20]})
    with pytest.raises(CoveyError, match=r'"2023" and "2024".*--sheet'):
        open_table(path)
    assert open_table(path, ReadOptions(sheet="2024")).rows == 19
    with pytest.raises(CoveyError, match='closest names are "2024"'):
        open_table(path, ReadOptions(sheet="2024 x"))


def test_a_workbook_column_may_mix_numbers_and_text(tmp_path):
    path = write_book(tmp_path / "a.xlsx", {"S": [["x"], [1.125], ["2,5"], ["3,5"], ["n/a"], [7]]})
    np.testing.assert_array_equal(open_table(path).whole.numbers("x"), [1.125, 2.5, 3.5, np.nan, 7])


@pytest.mark.parametrize("keep", [10, 2000, -30])
def test_a_workbook_that_is_cut_short_is_refused(tmp_path, keep):
    FRAME.write_excel(path := tmp_path / "a.xlsx")
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(CoveyError, match=r"a\.xlsx is damaged"):
        open_table(path)


def test_a_workbook_with_a_stray_cell_far_away_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(CoveyError, match="XFD1048576"):
        open_table(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("no such file.csv", "There is no file"),
        (".", "is a folder"),
        (3.5, "not a table"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((0, 2)), "no rows"),
        ([], "no rows"),
        (pd.DataFrame(), "no rows"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [1]}, "same number"),
        (np.full((3, 2), np.nan), "Every row"),
    ],
)
def test_what_is_not_a_table_gets_its_cause(data, message):
    with pytest.raises(CoveyError, match=message):
        open_table(data)


SHAPES = {
    "air_quality.csv": (9357, 15),
    "airline_members.xlsx": (3999, 12),
    "bank_calls.csv": (4119, 21),
    "banknotes_spaces.txt": (200, 7),
    "marketing_tabs.csv": (2240, 29),
    "seoul_bikes.csv": (8760, 15),
    "sportswear_sales.xlsx": (9648, 13),
    "wheat_seeds_no_header.csv": (210, 8),
    "wikipedia_embeddings.npy": (1255, 1),
}


@pytest.mark.parametrize("name", SHAPES)
def test_public_files_read_with_no_options(public_data, name):
    table = open_table(public_data / "messy" / name)
    assert (table.rows, len(table.columns)) == SHAPES[name]
