import os
import subprocess
import sys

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
