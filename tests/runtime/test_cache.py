import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import covey

# Prints the answer, and whether anything had to be compiled for it.
SCRIPT = """
import numpy as np
from covey.runtime.gate import largest_magnitude
from covey.runtime.progress import listening
heard = []
with listening(heard.append):
    print(largest_magnitude(np.array([[1.0, -3.0]])), any("Compiling" in p.task for p in heard))
"""


def run(cache, script=SCRIPT):
    environment = {**os.environ, "COVEY_CACHE_DIR": str(cache)}
    return subprocess.check_output(
        [sys.executable, "-c", script], env=environment, text=True
    ).strip()


def test_only_the_first_process_compiles_and_damage_is_mended(tmp_path):
    assert [run(tmp_path), run(tmp_path)] == ["3.0 True", "3.0 False"]
    (stored,) = tmp_path.glob("*/*")
    stored.write_bytes(stored.read_bytes()[:-100] + bytes(100))
    assert [run(tmp_path), run(tmp_path)] == ["3.0 True", "3.0 False"]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "a file").touch()
    assert run(tmp_path / "a file") == "3.0 True"


def test_importing_covey_loads_no_large_library(tmp_path):
    script = "import sys, covey; print([*{'numpy', 'numba', 'polars', 'sklearn'} & {*sys.modules}])"
    assert run(tmp_path, script) == "[]"


def test_first_runs_at_once_share_one_cache(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        assert {answer[:3] for answer in pool.map(run, [tmp_path] * 3)} == {"3.0"}
    assert (len([*tmp_path.glob("*/*")]), run(tmp_path)) == (1, "3.0 False")


def test_nothing_is_written_where_covey_is_installed(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(covey.__file__).parent, tmp_path / "covey", ignore=ignored)
    before = sorted(package.rglob("*"))
    start = f"import sys; sys.dont_write_bytecode = True; sys.path.insert(0, {str(tmp_path)!r})"
    assert run(tmp_path / "cache", start + SCRIPT) == "3.0 True"
    assert sorted(package.rglob("*")) == before


def test_equal_centres_tie_in_cached_kernels_as_in_fresh_ones(tmp_path):
    script = """
import numpy as np
from covey.algorithms.centres import nearest_centre
rows = [np.random.default_rng(0).normal(size=(500, d)) for d in (2, 3, 5, 9, 21, 70)]
print({int(nearest_centre(X, np.tile(X[:9] + 1, (2, 1))).max()) < 9 for X in rows})
"""
    assert [run(tmp_path, script), run(tmp_path, script)] == ["{True}"] * 2
