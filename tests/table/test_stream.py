import gzip
import io
import json
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from covey import CoveyError
from covey.table import blocks, body, columnar, limits
from covey.table.source import ReadOptions, open_table
from covey.table.stream import open_stream

RNG = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "shop": [f"Café {row}" for row in range(600)],
        "sales": RNG.uniform(1, 900, 600).round(2),
        "visits": RNG.integers(1, 50, 600),
    }
)
CLEAN = FRAME.write_csv()
HEADER, *LINES = CLEAN.splitlines()


def total(label, rows):
    return f"{label},{FRAME['sales'][rows].sum():.2f},{FRAME['visits'][rows].sum()}"


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("shops.csv", text)
    return packed.getvalue()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def arrow_stream(file):
    table = FRAME.with_columns(pl.col("shop").cast(pl.Categorical)).to_arrow()
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=25)


SAVED = {
    "plain": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "European": CLEAN.replace(",", ";").replace(".", ","),
    "two lines in a cell": FRAME.with_columns(pl.col("shop") + '\n"a", b').write_csv(),
    "stray quotes": CLEAN.replace("Café 3", 'Café 3"').replace("Café 77", '"Café\n77"'),
    "escaped quotes": FRAME.with_columns(pl.col("shop") + '"x\ny').write_csv().replace('""', r"\""),
    "UTF-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "title and footnote": f"Shops\n\n{CLEAN}\nSource: the tills\n",
    "no header": "\n".join(LINES),
    "repeated header": "\n".join([HEADER, *LINES[:300], HEADER, *LINES[300:]]),
    "many empty rows": CLEAN + ",,\n" * 3000,
    "totals": CLEAN + total("Total", slice(None)),
    "unlabelled totals": CLEAN + total("", slice(None)),
    "totals first": "\n".join([HEADER, total("Total", slice(None)), *LINES]),
    "a shop called Total": CLEAN.replace("Café 400", "Total"),
    "subtotals": "\n".join(
        [
            *(HEADER, *LINES[:250], total("Subtotal", slice(250))),
            *(*LINES[250:], total("Subtotal", slice(250, None)), total("Total", slice(None))),
        ]
    ),
    "JSON Lines": FRAME.write_ndjson(),
    "Parquet": written(FRAME.write_parquet),
    "Parquet with totals": written(
        FRAME.vstack(FRAME.sum().with_columns(shop=pl.lit("Total"))).write_parquet
    ),
    "packed Parquet": gzip.compress(written(FRAME.write_parquet)),
    "Arrow": written(FRAME.write_ipc),
    "Arrow stream": written(arrow_stream),
    "NumPy": written(lambda file: np.save(file, RNG.random((600, 3)))),
    "NumPy by columns": written(lambda file: np.save(file, RNG.random((3, 600)).T)),
}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2001)
    monkeypatch.setattr(columnar, "PART_CELLS", 300)


@pytest.fixture
def save(tmp_path):
    def save(content, name="shops [1].dat"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def rows_of(tables):
    """Each data row's number and values."""
    return [
        (table.row_number(place), *row)
        for table in tables
        for place, row in enumerate(
            zip(
                table.whole.cells.columns[table.columns[0]],
                *(table.whole.numbers(name) for name in table.columns[1:]),
                strict=True,
            )
        )
    ]


@pytest.mark.parametrize("form", SAVED)
def test_the_parts_hold_the_rows_of_the_whole(save, form):
    path = save(SAVED[form])
    parts, whole = list(open_stream(path)), open_table(path)
    assert len(parts) > 3
    assert whole.rows == 600
    assert rows_of(parts) == rows_of([whole])
    assert sum(part.skipped_rows for part in parts) == whole.skipped_rows


@pytest.mark.parametrize("form", ["plain", "gzip", "zip", "Parquet", "JSON Lines"])
def test_a_pipe_is_read_in_parts_and_only_once(save, monkeypatch, form):
    path = save(SAVED[form])
    pipe = io.BufferedReader(io.BytesIO(path.read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
    assert rows_of(open_stream("-")) == rows_of(open_stream(path))
    assert (open_stream("-").is_repeatable, open_stream(path).is_repeatable) == (False, True)


def test_a_short_file_may_have_any_encoding_and_a_long_one_must_say(save):
    path = save("\n".join([HEADER, "São Paulo,1,2", "Zürich,3,4"]).encode("cp1252"))
    assert [row[1] for row in rows_of(open_stream(path))] == ["São Paulo", "Zürich"]
    path = save(CLEAN.replace("Café", "Cafe", 500).encode("cp1252"))
    with pytest.raises(CoveyError, match=r"Line 502 .* not utf-8 .* --encoding"):
        list(open_stream(path))
    assert rows_of(open_stream(path, ReadOptions(encoding="cp1252")))[-1][1] == "Café 599"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("Café 400", "Café, 400"), "Row 402 .* has 4 cells"),
        (CLEAN.replace("Café 400", '"Café 400'), "quote opens in row 402"),
        (CLEAN.replace("Café 400", '"Café 400') + CLEAN * 3, "Row 402 .* over the limit"),
        (SAVED["JSON Lines"].replace('"Café 400"', "oops"), "JSON at line 401"),
        (SAVED["gzip"][:-200], "damaged"),
        (SAVED["Parquet"][:-20], "cannot be read"),
        (SAVED["Arrow stream"][:-300], "cannot be read"),
        (SAVED["NumPy"][:-20], "cannot be read"),
        (HEADER, "a header but no rows"),
        (HEADER + "\n,," * 5000, "no rows|is empty"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_late_fault_is_named_with_its_place(save, monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 20_000)
    with pytest.raises(CoveyError, match=message):
        list(open_stream(save(content)))


def test_a_field_that_later_records_lack_is_blank(save):
    records = [{"a": row, "b": 1} if row < 5 else {"a": row} for row in range(900)]
    *_, last = open_stream(save("\n".join(map(json.dumps, records))))
    assert np.isnan(last.whole.numbers("b")).all()


def test_a_long_json_document_is_one_part(save):
    assert [part.rows for part in open_stream(save(FRAME.write_json()))] == [600]


def test_a_folder_or_pattern_gives_its_files_in_order(save, tmp_path):
    save(FRAME[300:].write_csv(), "parts/b.csv")
    save(FRAME[:300].write_csv(separator=";"), "parts/a.csv")
    save(HEADER, "parts/c.csv")
    save("done", "parts/_SUCCESS")
    for data in (tmp_path / "parts", f"{tmp_path}/**/*.csv"):
        assert [row[1] for row in rows_of(open_stream(data))] == FRAME["shop"].to_list()
    with pytest.raises(CoveyError, match="There is no file"):
        open_stream(tmp_path / "*.parquet")


@pytest.mark.parametrize("text", ["2019,2020\n2021,2022\n", "2019,2020\nhigh,\n"])
def test_wanted_columns_find_a_header_that_one_row_cannot_show(save, text):
    (table,) = open_stream(save(text), wanted=["2020", "2019"])
    assert (table.columns, table.rows) == (("2019", "2020"), 1)


def test_a_row_of_missing_values_is_data_in_a_file_of_any_length(save, monkeypatch):
    monkeypatch.setattr(body, "_PIECE_BYTES", 1000)
    path = save("a,b\n" + "1.5,2.5\nNA,2\n3,NA\n" * 300 + "NA,NA\n1,2\n")
    assert open_table(path).rows == sum(part.rows for part in open_stream(path)) == 902
