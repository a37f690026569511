"""Generated tables are read as they were written, and damaged ones are read or refused."""

import csv
import io
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey import CoveyError
from covey.storage.labelled import labelled_name, write_labelled
from covey.table.excerpt import excerpt_of
from covey.table.source import open_table
from covey.table.stream import open_stream

AWKWARD = ["", " ", "NA", "Total", "1,234", "1.234", "-", "1e999", "01/02/2024", '"', "a\nb", "=1"]
CELLS = st.sampled_from(AWKWARD) | st.text(max_size=4) | st.floats().map(str)
NAMES = st.sampled_from(["", "a", "A", "^a.*$", "*", "cluster", "0", "unnamed_1"])
COLUMNS = st.sampled_from(
    [
        st.floats(),
        st.integers(-(2**63), 2**63 - 1),
        st.booleans(),
        st.dates(),
        st.times(),
        st.binary(max_size=3),
        st.lists(st.floats(), max_size=2),
        st.fixed_dictionaries({"inner": st.integers(0, 9)}),
        CELLS,
    ]
)
WRITERS = ["write_csv", "write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("generated") / "table.dat"


def text_of(rows, separator=",", line_end="\n"):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue()


def read_every_way(path):
    with suppress(CoveyError):
        table = open_table(path)
        for name in table.columns:
            assert (
                len(table.whole.numbers(name)) == len(table.whole.labels(name).codes) == table.rows
            )
        added = {"cluster": np.zeros(table.rows, int)}
        write_labelled(table, added, path.with_name(labelled_name(table)))
    with suppress(CoveyError):
        assert excerpt_of(open_stream(path), 0).rows


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.text('ab ,;\t"\né', max_size=5)), min_size=3),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_sound_table_gives_back_its_cells(path, cells, separator, line_end, encoding):
    rows = [
        (f"row{place}", f"{amount:.4f}", f"x{text}x") for place, (amount, text) in enumerate(cells)
    ]
    text = text_of([("name", "amount", "remark"), *rows], separator, line_end)
    path.write_bytes(text.encode(encoding))
    for table in (open_table(path), excerpt_of(open_stream(path), 0)):
        kept = [rows[number - 2] for number in table.row_numbers(np.arange(table.rows))]
        assert kept == rows or "totals" in table.notes[0]
        assert table.whole.numbers("amount").tolist() == [float(row[1]) for row in kept]
        assert table.whole.cells.columns["remark"].to_list() == [row[2] for row in kept]


@settings(max_examples=60)
@given(st.lists(st.lists(CELLS | NAMES, max_size=4), max_size=10), st.sampled_from(",;\t "))
def test_any_cells_are_read_or_refused(path, rows, separator):
    path.write_bytes(text_of(rows, separator).encode())
    read_every_way(path)


@given(st.data(), st.integers(0, 8), st.dictionaries(NAMES, COLUMNS, min_size=1, max_size=3))
def test_any_typed_table_is_read_or_refused(path, data, rows, kinds):
    columns = {
        name: data.draw(st.lists(st.none() | kind, min_size=rows, max_size=rows))
        for name, kind in kinds.items()
    }
    pl.DataFrame(columns).write_parquet(path)
    read_every_way(path)


@pytest.mark.parametrize("writer", [*WRITERS, "write_json", "write_excel"])
def test_a_damaged_file_is_read_or_refused(path, writer):
    getattr(pl.DataFrame({"a": range(9), "b": list("uvwuvwuvw")}), writer)(whole := io.BytesIO())
    rng = np.random.default_rng(0)
    for attempt in range(25):
        data = np.frombuffer(whole.getvalue(), np.uint8).copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        path.write_bytes(data[: rng.integers(len(data)) if attempt % 5 == 0 else None].tobytes())
        read_every_way(path)
