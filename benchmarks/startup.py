"""What importing, the first fit and a small run cost, each in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.datasets import PUBLIC_DATA

_FIT_SETUP = (
    "import numpy, covey; model = covey.KMeans(3, random_state=0); "
    "X = numpy.random.default_rng(0).normal(size=(300, 2))"
)


def _seconds(setup: str, work: str, cache: str) -> float:
    script = (
        f"import time\n{setup}\nt = time.perf_counter()\n{work}\nprint(time.perf_counter() - t)"
    )
    environment = {**os.environ, "COVEY_CACHE_DIR": cache}
    return float(subprocess.check_output([sys.executable, "-c", script], env=environment))


def _whole_processes() -> None:
    """The command, with its kernels compiled, against a script that saves labels and two plots."""
    file = PUBLIC_DATA / "labelled" / "penguins.csv"
    if not file.exists():
        print("\nwhole processes: skipped, for want of the public data")
        return
    command = [sys.executable, "-c", "from covey.cli.main import main; main()"]
    with tempfile.TemporaryDirectory() as folder:
        contenders = {
            "recipe script": [sys.executable, "-m", "benchmarks.recipe_script", file, folder],
            "covey run": [*command, "run", file, "-o", f"{folder}/out"],
            "covey --help": [*command, "--help"],
        }
        _, *rounds = ([*map(_process_seconds, contenders.values())] for _ in range(6))
    medians = [*map(statistics.median, zip(*rounds, strict=True))]
    print("\nwhole processes on the penguins, in runs of the script; goal for a run at most 1")
    for name, seconds in zip(contenders, medians, strict=True):
        print(f"  {name:<26}{seconds:7.3f} s {seconds / medians[0]:7.3f}")


def _process_seconds(arguments: list) -> float:
    start = time.perf_counter()
    subprocess.run(arguments, check=True, capture_output=True)
    return time.perf_counter() - start


def report() -> None:
    _first_fits()
    _whole_processes()


def _first_fits() -> None:
    rounds = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as cache:
            steps = [("", "import sklearn.cluster"), ("", "import covey")]
            steps += [(_FIT_SETUP, "model.fit(X)")] * 2
            rounds.append([_seconds(setup, work, cache) for setup, work in steps])
    peer, imported, first, later = map(statistics.median, zip(*rounds, strict=True))
    print("\nstart-up, in imports of sklearn.cluster")
    for name, seconds, goal in [
        ("import sklearn.cluster", peer, ""),
        ("import covey", imported, "goal under 0.1"),
        ("first fit, empty cache", first, "goal at most 3"),
        ("first fit, later process", later, ""),
    ]:
        print(f"  {name:<26}{seconds:7.3f} s {seconds / peer:7.3f}  {goal}")
