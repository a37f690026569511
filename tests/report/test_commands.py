import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import covey
from covey.cli.main import main
from covey.report.commands import command

COLUMNS = ["-net $spend", "it's `a`=b", "bell\a", "名前"]


@pytest.fixture
def frame():
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    numbers = {name: rng.normal(groups * 9.0).round(2) for name in COLUMNS[:3]}
    return pl.DataFrame(numbers | {COLUMNS[3]: [f"r{row}" for row in range(90)]})


def words_of(line):
    """The arguments that a real shell makes of the line."""
    if not shutil.which("bash"):
        pytest.skip("bash is not on the PATH")
    script = f"covey() {{ printf '%s\\0' \"$@\"; }}; {line}"
    return subprocess.check_output(["bash", "-c", script], text=True).split("\0")[:-1]


@pytest.mark.parametrize("showing", [{"rows": False}, {"row_label": COLUMNS[3]}])
def test_the_command_repeats_the_run_through_a_shell(frame, showing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.write_csv(file := tmp_path / "-my $(file).tsv", separator="\t")
    keywords = {"use": COLUMNS[:3], "weights": {COLUMNS[1]: 2}, "separator": "\t", "seed": 3}
    result = covey.cluster(file, k=(2, 4), algorithm="kmeans", **keywords, **showing)
    line = command(result._findings.summary)
    assert line.isprintable()
    with pytest.raises(SystemExit) as stop:
        main(words_of(line))
    assert stop.value.code == 0
    again = json.loads((tmp_path / "out" / "summary.json").read_text())
    again["settings"]["separator"] = again["settings"]["separator"].replace("tab", "\t")
    del again["sha256"]
    assert again == result.summary()


def test_a_table_in_memory_is_repeated_by_a_call(frame):
    result = covey.cluster(frame, k=(2, 4), algorithm="kmeans", ignore=COLUMNS[1], rows=False)
    again = eval(command(result._findings.summary), {"covey": covey, "data": frame})
    assert again.summary() == result.summary()


def test_given_labels_are_repeated_by_check(frame):
    summary = covey.cluster(frame, k=2, algorithm="kmeans")._findings.summary
    checked = replace(summary, choice=None, source="a.csv", settings={"labels": "my tier"})
    assert command(checked) == "covey check a.csv --labels 'my tier'"
