"""What importing and the first fit cost, each in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile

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


def report() -> None:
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
