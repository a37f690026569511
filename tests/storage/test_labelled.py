import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from covey.storage.labelled import labelled_frame, labelled_name, write_labelled
from covey.storage.labelled_workbook import write_workbook
from covey.table import body
from covey.table.grid import Sheet
from covey.table.source import open_table

ADDED = {
    "cluster": np.array([1, 0, 1]),
    "name": ["B", "=A", "B"],
    "share": np.array([0.5, 1, 0.25]),
}


def sales_sheet(path):
    book = CalamineWorkbook.from_path(path)
    return book.get_sheet_by_name("Sales", load_merged_cells=False).to_python()


@pytest.fixture
def label(tmp_path):
    def label(data, added=ADDED):
        if isinstance(data, bytes):
            (tmp_path / "in.csv").write_bytes(data)
            data = tmp_path / "in.csv"
        table = open_table(data)
        write_labelled(table, added, path := tmp_path / labelled_name(table))
        return path

    return label


@pytest.mark.parametrize("piece_bytes", [10, 10_000])
def test_delimited_text_keeps_its_rows_marks_and_cells(label, monkeypatch, piece_bytes):
    monkeypatch.setattr(body, "_PIECE_BYTES", piece_bytes)
    lines = [
        "Übersicht für März",
        "id;sum €;note",
        "007;1,50; é ",
        ";;",
        '008;2,00;"a;b"',
        "009;4;=x",
        "Total;7,5;",
    ]
    written = label("\r\n".join(lines).encode("cp1252")).read_bytes()
    assert written.decode().split("\r\n") == [
        "\ufeffÜbersicht für März",
        "id;sum €;note;cluster;name;share",
        "007;1,50; é ;1;B;0,5",
        ";;;;;",
        '008;2,00;"a;b";0;\'=A;1,0',
        "009;4;=x;1;B;0,25",
        "Total;7,5;;;;",
        "",
    ]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_utf8_has_a_byte_order_mark_only_if_it_had_one(label, mark):
    written = label(f"{mark}café,b\n1,2\n3,4\n5,6\n".encode()).read_bytes().decode()
    assert written.startswith(f"{mark}café,b,cluster")


def test_a_column_named_cluster_is_kept(label):
    written = label(b"cluster,cluster_2\n7,2\n8,4\n9,6\n").read_text().splitlines()
    assert written[:2] == ["cluster,cluster_2,cluster_3,name,share", "7,2,1,B,0.5"]


def test_a_file_with_no_header_gains_one_and_reads_back(label):
    table = open_table(label(b"1  2\n3  4\n5  9\n", ADDED | {"name": ["a b", "c", "d"]}))
    assert table.columns == ("column_1", "column_2", "cluster", "name", "share")
    assert table.whole.labels("name").levels == ("a b", "c", "d")


def test_a_workbook_keeps_each_cell_and_its_type(label, tmp_path):
    day, noon = datetime.date(2024, 3, 5), datetime.datetime(2024, 3, 5, 12, 30)
    rows = [
        ["Title", "", ""],
        ["a", "b", "c"],
        ["007", 0.25, day],
        [7, 2, noon],
        ["=1+1", 3, True],
    ]
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", options) as book:
        sheet = book.add_worksheet("Sales")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    before = sales_sheet(tmp_path / "in.xlsx")
    after = sales_sheet(label(tmp_path / "in.xlsx"))
    assert [list(map(repr, row[:3])) for row in after] == [list(map(repr, row)) for row in before]
    assert [row[3:5] for row in after[1:]] == [
        ["cluster", "name"],
        [1, "B"],
        [0, "=A"],
        [1, "B"],
    ]


def test_a_workbook_keeps_every_digit(tmp_path):
    rows = [["a"], [0.1 + 0.2], [1e-7], [1e22]]
    write_workbook(Sheet("Sales", rows, 1, 0), pl.DataFrame({"b": [1, 2, 3]}), tmp_path / "a.xlsx")
    assert [row[:1] for row in sales_sheet(tmp_path / "a.xlsx")] == rows


def test_other_inputs_give_parquet_with_their_own_types(label):
    frame = pl.DataFrame(
        {"a": pl.Series([1, None, 2, 3], dtype=pl.Int8), "b": ["x", None, "y", "z"]}
    )
    written = pl.read_parquet(label(frame))
    assert written.select("a", "b").equals(frame)
    assert written["cluster"].to_list() == [1, -1, 0, 1]


@pytest.mark.parametrize("data", [b"a\tb\n1\t2\n3\t4\n5\t6\n", b'{"a":[1,3,5],"b":[[2],[4],[6]]}'])
def test_standard_input_gives_csv(label, monkeypatch, data):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    path = label("-")
    assert path.name == "labelled.csv"
    assert open_table(path).whole.numbers("cluster").tolist() == [1, 0, 1]


def test_a_pandas_frame_comes_back_with_its_index():
    frame = pd.DataFrame({"a": [1, 2, 4]}, index=list("xyz"))
    assert labelled_frame(open_table(frame), ADDED)["cluster"].to_dict() == {"x": 1, "y": 0, "z": 1}
    assert list(frame) == ["a"]


def test_the_frame_of_a_file_has_numbers_as_numbers_and_codes_as_text(tmp_path):
    (tmp_path / "a.csv").write_text("id;n;x\n0001;1;1,5\n0002;2;n/a\n0003;5;2\n")
    frame = labelled_frame(open_table(tmp_path / "a.csv"), ADDED)
    assert frame.row(0)[:4] == ("0001", 1, 1.5, 1)
    assert frame.dtypes[:3] == [pl.String, pl.Int64, pl.Float64]
