import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import covey
from covey.api.assigning import assign_to_file
from covey.api.labelling import Labelling
from covey.api.model import segmentation_of
from covey.table.stream import open_stream
from tests.tables import groups

resource = pytest.importorskip("resource")

FRAME = groups(3000)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def no_room():
    """The system refuses to write past 2 kB of any file, as it would on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def labelling():
    return Labelling(segmentation_of(covey.cluster(FRAME[::10], k=3, algorithm="kmeans").model))


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
def test_a_full_disk_leaves_the_last_runs_outputs_as_they_were(tmp_path, kind):
    getattr(FRAME[::10], f"write_{kind}")(source := tmp_path / "input.dat")
    result = covey.cluster(source, k=3, algorithm="kmeans")
    result.save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(covey.CoveyError, match=r"Cannot write .* too large"), no_room():
        result.save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.jsonl", "a.xlsx"])
def test_a_full_disk_leaves_no_part_of_a_stream(tmp_path, labelling, name):
    FRAME.write_csv(source := tmp_path / "input.csv")
    with pytest.raises(covey.CoveyError, match=r"Cannot write .* too large"), no_room():
        assign_to_file(labelling, open_stream(source), str(tmp_path / name))
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_while_writing_harms_no_file(tmp_path, how):
    script = f"""
import os, sys, time
from pathlib import Path
from covey.cli import main
from covey.storage.outputs import write_outputs

def write_half(path):
    path.write_text("half")
    os.kill(os.getpid(), {int(how)})
    time.sleep(30)

writers = {{"a.sql": lambda path: path.write_text("new"), "b.sql": write_half}}
main.app = lambda *_, **__: write_outputs(Path(sys.argv[1]), writers)
main.main()
"""
    for name in ("a.sql", "b.sql", "mine.txt"):
        (tmp_path / name).write_text("-- Written by covey")
    before = contents(tmp_path)
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode in (-how, 128 + how)
    assert before.items() <= contents(tmp_path).items()
    # Only a kill that cannot be caught leaves the hidden folder of drafts.
    left = [path.name[:7] for path in tmp_path.iterdir() if path not in before]
    assert left == [".covey-"] * (how == signal.SIGKILL)
