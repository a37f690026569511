from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from covey import CoveyError
from covey.table import columnar, draw, excerpt
from covey.table.excerpt import excerpt_of
from covey.table.stream import open_stream


class InTurn:
    """Workers that take the pieces one after another."""

    def fold(self, task, step, pieces, *args):
        first, *others = (step(piece, *args) for piece in pieces)
        assert others
        for other in others:
            first = first.merge(other)
        return first


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(columnar, "PART_CELLS", 1000)
    monkeypatch.setattr(excerpt, "SAMPLE_ROWS", 1000)


def folder_of(tmp_path, **texts):
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return open_stream(tmp_path)


def test_the_sample_is_the_rows_with_the_lowest_tickets_however_the_file_is_shared(tmp_path):
    pl.DataFrame({"row": range(1, 20_001), "same": 1}).write_parquet(path := tmp_path / "t.parquet")
    tickets = np.random.Generator(np.random.PCG64([7, 0])).random(20_000)
    expected = (np.sort(np.argsort(tickets)[:1000]) + 1).tolist()
    for workers in (None, InTurn()):
        table = excerpt_of(open_stream(path), 7, workers)
        assert table.whole.numbers("row").tolist() == table.numbers.tolist() == expected
        assert table.drawn_from == 20_000


def test_copies_of_a_row_are_drawn_in_proportion(tmp_path):
    stream = folder_of(tmp_path, a="x,y\n" + "1,u\n" * 14_000, b="x,y\n" + "2,v\n" * 6000)
    assert (excerpt_of(stream, 0).whole.numbers("x") == 2).mean() == pytest.approx(0.3, abs=0.04)


def test_wide_rows_are_drawn_until_memory_is_spent_and_still_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr(draw, "_MOST_BYTES", 8000)
    pl.DataFrame({"a": range(20_000), "b": 1.5}).write_parquet(path := tmp_path / "t.parquet")
    rows = excerpt_of(open_stream(path), 0).whole.numbers("a")
    assert (len(rows), rows.mean()) == (500, pytest.approx(10_000, abs=800))


def test_files_are_matched_by_their_columns_names_and_kinds(tmp_path):
    pl.DataFrame({"y": [0.125, 2.0], "x": [3, 4], "z": "u"}).write_parquet(tmp_path / "b10.parquet")
    stream = folder_of(tmp_path, b9="x,y\n1,0.5\n\n2,1.5\n", c="x,y\n")
    table = excerpt_of(stream, 0)
    assert table.whole.numbers("x").tolist() == [1, 2, 3, 4]
    assert table.whole.numbers("y").tolist() == [0.5, 1.5, 0.125, 2]
    assert (table.numbers.tolist(), table.skipped_rows) == ([2, 4, 5, 6], 1)
    assert 'b9.csv, lack "z"' in table.notes[-1]
    assert all("z" in part.columns for part in replace(stream, filled=table.columns))


def test_a_partitions_folder_is_a_column(tmp_path):
    for name in ("region=North%20East", "region=__HIVE_DEFAULT_PARTITION__"):
        (tmp_path / name).mkdir()
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / name / "0.parquet")
    column = excerpt_of(open_stream(tmp_path), 0).whole.cells.columns["region"]
    assert column.to_list() == ["North East", None]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("Read me first\nplease\n", "does not have the columns"),
        ("x;y\n1,5;2,5\n", "decimal commas"),
    ],
)
@pytest.mark.parametrize("workers", [None, InTurn()])
def test_files_that_are_not_one_table_are_refused(tmp_path, other, message, workers):
    with pytest.raises(CoveyError, match=message):
        excerpt_of(folder_of(tmp_path, a="x,y\n1.5,2.5\n", b=other), 0, workers)
