"""How much describing and drawing add to a run's time.

Run it with `python -m benchmarks.describing`. Describing is the names, rules, profiles and the data
behind the figures. Drawing is the page and summary.json. The rest of the run reads a CSV file,
finds and tests the clusters, and writes the labelled rows and the model.
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import polars as pl

import covey
from benchmarks.datasets import overlapping
from covey.report import page
from covey.workflow import findings

GOAL = 1 / 3
_SIZES, _COLUMNS, _GROUPS, _ROUNDS = (10_000, 100_000), 20, 6, 3
_PARTS = [
    ("describing", findings, "describe"),
    ("describing", findings, "gather_evidence"),
    ("drawing", page, "write_report"),
    ("drawing", covey.Result, "_write_summary"),
]


def _timed(work: Callable[..., Any], part: str, seconds: Counter) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        start = time.perf_counter()
        outcome = work(*arguments)
        seconds[part] += time.perf_counter() - start
        return outcome

    return run


def _one_run(file: Path) -> tuple[float, float, float]:
    seconds: Counter = Counter()
    with ExitStack() as patches:
        for part, owner, name in _PARTS:
            patches.enter_context(
                patch.object(owner, name, _timed(getattr(owner, name), part, seconds))
            )
        _timed(lambda: covey.cluster(file).save(file.parent / "out"), "all", seconds)()
    describing, drawing = seconds["describing"], seconds["drawing"]
    return seconds["all"] - describing - drawing, describing, drawing


def report() -> bool:
    """Print the medians of a few warm runs, and return whether all sizes meet the goal."""
    print(f"{'rows':>9}{'the rest':>11}{'describing':>12}{'drawing':>10}{'added':>7}")
    shares = []
    for rows in _SIZES:
        with tempfile.TemporaryDirectory() as folder:
            X, _ = overlapping(rows, _COLUMNS, _GROUPS)
            pl.DataFrame(X).write_csv(file := Path(folder, "rows.csv"), float_precision=4)
            _, *runs = (_one_run(file) for _ in range(1 + _ROUNDS))
        rest, describing, drawing = map(statistics.median, zip(*runs, strict=True))
        shares.append((describing + drawing) / rest)
        print(f"{rows:>9,}{rest:>9.2f} s{describing:>10.2f} s{drawing:>8.2f} s{shares[-1]:>7.0%}")
    print(f"Goal: at most {GOAL:.0%}")
    return max(shares) <= GOAL


if __name__ == "__main__":
    sys.exit(0 if report() else 1)
