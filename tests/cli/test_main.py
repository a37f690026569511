import inspect
import json
import shlex
import subprocess
import sys

import pytest

import covey
from covey.cli.main import main
from covey.cli.terminal import showing_progress
from covey.report.commands import command
from covey.runtime.progress import announce
from covey.workflow import stages

TABLE = "spend,visits,tier,known\n" + "".join(
    f"{10 + i % 7 + 80 * (i % 2)}.5,{i % 5 + 20 * (i % 2)},{1 + i % 3},{'ab'[i % 2]}\n"
    for i in range(40)
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "shop.csv").write_text(TABLE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    return tmp_path


def status(line):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(line)[1:])
    return stop.value.code


def in_new_process(line, stdin=""):
    """The exit status, and the top-level modules that were imported."""
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from covey.cli.main import main; main()"
    )
    arguments = [sys.executable, "-c", script, *line.split()[1:]]
    done = subprocess.run(arguments, input=stdin, capture_output=True, text=True)
    return done.returncode, set(done.stdout.splitlines()[-1].split())


def test_a_run_prints_the_answer_and_writes_four_files(folder, capsys):
    assert status("covey run shop.csv --compare known -k 2 -o results") == 0
    out, notes = capsys.readouterr()
    assert "2 distinct clusters in 40 rows" in out
    assert "High spend" in out
    assert "ARI 1.00" in out
    assert "report.html" in notes
    written = {path.name for path in (folder / "results").iterdir()}
    assert written == {"labelled.csv", "report.html", "summary.json", "model.covey"}


def test_every_keyword_is_a_flag(capsys):
    assert status("covey run --help") == 0
    shown = capsys.readouterr().out
    for keyword in list(inspect.signature(covey.cluster).parameters)[1:]:
        assert {"rows": "--no-rows"}.get(keyword, f"--{keyword.replace('_', '-')}") in shown


def test_flags_reach_the_workflow_and_the_reports_command_repeats_them(folder):
    keywords = {
        "k": (2, 3),
        "algorithm": "kmeans",
        "use": ["spend", "tier"],
        "ignore": "visits",
        "compare": "known",
        "roles": {"tier": "category"},
        "weights": {"spend": 2},
        "scale": "range",
        "encoding": "cp1252",
        "separator": ",",
        "decimal": ".",
        "seed": 7,
    }
    result = covey.cluster("shop.csv", **keywords)
    assert result.summary()["settings"].keys() == keywords.keys()
    assert status(command(result._findings.summary)) == 0
    saved = json.loads((folder / "out" / "summary.json").read_text())
    assert saved == result.summary() | {"sha256": saved["sha256"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv", "missing.csv"),
        ("shop.csv -k many", "such as 2-8"),
        ("shop.csv --ignore spnd", "spend"),
        ("shop.csv --role tier", 'then "="'),
        ("shop.csv --weight spend=lots", "Give a number"),
        ("shop.csv -o shop.csv", "shop.csv"),
    ],
)
def test_bad_input_gets_one_message_and_status_two(arguments, message, folder, capsys):
    assert status(f"covey run {arguments}") == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert [path.read_text() for path in folder.rglob("*.*")] == [TABLE]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 9, "is not text"),
        (b"a,b\n", "a header but no rows"),
        (b"a,b\n1,2\n3,4\n", "at least 3 rows"),
        (b"id,land\n1,NO\n2,NO\n3,NO\n", "No column"),
        (b"PK\x03\x04 cut short", "is damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be opened as a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_leaves_the_earlier_outputs_whole(content, message, folder, capsys):
    assert status("covey run shop.csv -q") == 0
    earlier = {path: path.read_bytes() for path in (folder / "out").iterdir()}
    capsys.readouterr()
    (folder / "shop.csv").write_bytes(content)
    assert status("covey run shop.csv") == 2
    error = capsys.readouterr().err
    assert (message in error, error.count("\n")) == (True, 1)
    assert {path: path.read_bytes() for path in (folder / "out").iterdir()} == earlier


def test_a_bug_is_not_blamed_on_the_input(monkeypatch):
    monkeypatch.setattr(stages, "standings_of", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        main(["run", "shop.csv"])


def test_markup_and_control_codes_stay_text(folder, capsys):
    (folder / "odd.csv").write_text(TABLE.replace("spend", "[/b]\x1b[2J:smile:"))
    assert status("covey run odd.csv") == 0
    out = capsys.readouterr().out
    assert "[/b]" in out
    assert ":smile:" in out
    assert "\x1b" not in out


def test_a_wait_to_compile_is_explained_once(capsys):
    with showing_progress(quiet=False):
        for task in ("Compiling a", "Reading", "Compiling a"):
            announce(task)
    assert capsys.readouterr() == ("", "Compiling a\n")


def test_help_loads_nothing_slow():
    code, modules = in_new_process("covey --help")
    assert code == 0
    assert not modules & {"numba", "polars", "numpy"}


def test_a_run_reads_standard_input_and_never_loads_scikit_learn(folder):
    code, modules = in_new_process("covey run - --quiet", stdin=TABLE)
    assert code == 0
    assert not modules & {"sklearn", "pandas"}
    assert len((folder / "out" / "labelled.csv").read_text().splitlines()) == 41


def test_a_terminal_gets_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with showing_progress(quiet=False):
        announce("Labelling rows", 1, 4)
    out, notes = capsys.readouterr()
    assert (out, "Labelling rows" in notes, "25%" in notes) == ("", True, True)
