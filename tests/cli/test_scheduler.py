import json
import os
import signal
import socket
import sys

import numpy as np
import polars as pl
import pytest
from distributed import Client, WorkerPlugin

import covey
from covey.cli.main import main
from covey.runtime import workers
from covey.runtime.threads import thread_limit
from covey.table import columnar, excerpt, size
from tests.tables import groups, spread_over_files

FRAME = groups(6000).with_columns(id=pl.int_range(pl.len()))


@pytest.fixture(scope="module")
def cluster():
    with thread_limit(2), workers.local_cluster() as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "PART_CELLS", 400)
    monkeypatch.setattr(excerpt, "SAMPLE_ROWS", 400)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "300")
    FRAME.write_parquet("shop.parquet")
    return tmp_path


def status(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split()[1:])
    return stop.value.code


def test_workers_give_what_one_machine_gives_and_each_replaces_the_other(
    cluster, folder, monkeypatch
):
    def outputs(flag=""):
        assert status(f"covey run shop.parquet --ignore group --algorithm kmeans {flag}") == 0
        summary = json.loads((folder / "out" / "summary.json").read_text())
        return summary.pop("sha256"), summary, pl.read_parquet("out/labelled.parquet")

    monkeypatch.setattr(size, "HELD_BYTES", 1000)
    digests, summary, rows = outputs(f"--scheduler {cluster.scheduler_address}")
    assert len(digests) == len(list(folder.glob("out/*/*"))) + 2 > 5
    _, alone, expected = outputs()
    assert (summary, summary["sampled_rows"]) == (alone, 400)
    assert rows.equals(expected)


def test_files_of_text_become_shards_with_one_set_of_types(cluster, folder, capsys):
    model = covey.cluster(FRAME[::10], use=["spend", "visits"], algorithm="kmeans").model
    model.save("model.covey")
    spread_over_files(FRAME.with_columns(size=pl.lit("2")), folder / "parts", "csv")
    FRAME[:1].with_columns(size=2.5, note=pl.lit("new")).write_csv("parts/3.csv")
    (folder / "parts" / "4.csv").write_text("spend,visits\n")
    line = f"covey assign model.covey parts --scheduler {cluster.scheduler_address}"
    assert status(line) == status(line) == 0
    assert "Wrote 6,001 labelled rows" in capsys.readouterr().err
    rows = pl.read_parquet("out/assigned.parquet")
    assert rows.select("size", "note")[[0, -1]].rows() == [(2, None), (2.5, "new")]
    assert np.array_equal(rows["cluster"], model.assign("parts").labels)

    FRAME[:5].drop("visits").write_csv("parts/3.csv")
    assert status(line) == 2
    assert '"visits" is missing from parts/3.csv' in capsys.readouterr().err
    assert pl.read_parquet("out/assigned.parquet").equals(rows)


class DiesWhileWriting(WorkerPlugin):
    """The first worker to come to the third shard leaves it half written, and is killed."""

    def __init__(self, witness):
        self.witness = witness

    def setup(self, worker):
        from covey.storage import labelled_folder

        def write(parts, draft, *args, usual=labelled_folder.write_parts, **keywords):
            if draft.name == "part-000002.parquet" and not self.witness.exists():
                self.witness.touch()
                draft.write_bytes(b"PAR1")
                os.kill(os.getpid(), signal.SIGKILL)
            return usual(parts, draft, *args, **keywords)

        labelled_folder.write_parts = write


def test_no_row_is_lost_or_written_twice_when_a_worker_is_killed(cluster, folder):
    with Client(cluster) as client:
        client.register_plugin(DiesWhileWriting(folder / "killed"))
    flags = f"--use spend --algorithm kmeans --scheduler {cluster.scheduler_address}"
    assert status(f"covey run shop.parquet {flags}") == 0
    assert (folder / "killed").exists()
    assert pl.read_parquet("out/labelled.parquet")[:, : FRAME.width].equals(FRAME)
    assert len(list((folder / "out").iterdir())) == 4


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch, capsys):
    monkeypatch.setattr(workers, "_SCHEDULER_PATIENCE", 0.2)
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unserved.getsockname()[1]}"
        assert status(f"covey run shop.parquet --scheduler {address}") == 2
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err


def test_a_missing_extra_is_named_with_its_command(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert status("covey run shop.parquet --scheduler local") == 2
    assert 'pip install ".[dask]"' in capsys.readouterr().err
