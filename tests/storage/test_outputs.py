import errno
from pathlib import Path

import polars as pl
import pytest

import covey
from covey.storage.outputs import check_folder, write_outputs

FRAME = pl.DataFrame({"x": [0, 1, 2, 10, 11, 12], "y": [5, 3, 4, 9, 8, 7]})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def result():
    return covey.cluster(FRAME, k=2)


@pytest.mark.parametrize("kind", ["csv", "excel", "parquet"])
def test_a_second_run_replaces_the_first_and_nothing_else(tmp_path, kind):
    getattr(FRAME, f"write_{kind}")(source := tmp_path / "input.dat")
    (tmp_path / "notes.txt").write_text("mine")
    covey.cluster(source, k=2).save(tmp_path)
    before = contents(tmp_path)
    covey.cluster(source, k=3).save(tmp_path)
    after = contents(tmp_path)
    assert after.keys() == before.keys()
    assert {name for name in after if after[name] == before[name]} == {"input.dat", "notes.txt"}


@pytest.mark.parametrize("name", ["labelled.parquet", "report.html", "summary.json", "model.covey"])
def test_a_file_that_covey_did_not_write_is_never_replaced(result, tmp_path, name):
    (tmp_path / name).write_text('{"version": 1}')
    with pytest.raises(covey.CoveyError, match="not written by covey"):
        result.save(tmp_path)
    assert contents(tmp_path) == {name: b'{"version": 1}'}


def test_the_input_is_never_replaced(result, tmp_path):
    result.save(tmp_path)
    with pytest.raises(covey.CoveyError, match="is the input"):
        covey.cluster(tmp_path / "labelled.parquet").save(tmp_path / ".." / tmp_path.name)


def test_a_failure_while_writing_leaves_the_earlier_outputs_whole(result, tmp_path):
    def fill_the_disk(path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    result.save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(covey.CoveyError, match="No space left"):
        write_outputs(tmp_path, {"report.html": Path.touch, "summary.json": fill_the_disk})
    assert contents(tmp_path) == before


def test_the_summary_is_renamed_in_last(tmp_path, monkeypatch):
    renamed = []
    monkeypatch.setattr(Path, "replace", lambda draft, target: renamed.append(target.name))
    write_outputs(tmp_path, dict.fromkeys(["summary.json", "a", "z"], Path.touch))
    assert renamed == ["a", "z", "summary.json"]


def test_checking_a_folder_makes_nothing_and_refuses_a_path_through_a_file(tmp_path):
    check_folder(tmp_path / "new" / "out", ["a"])
    assert contents(tmp_path) == {}
    (tmp_path / "file").touch()
    with pytest.raises(covey.CoveyError, match="not a folder"):
        check_folder(tmp_path / "file" / "out", ["a"])


def test_a_folder_whose_name_looks_like_a_pattern_can_be_written_twice(result, tmp_path):
    assert result.save(tmp_path / "run [1]") == result.save(tmp_path / "run [1]")
