"""How often the verdict sees groups where there are none, and where there are some.

Run `python -m benchmarks.verdict`. Every table goes through the whole of `covey.cluster`, or is cut
by k-means and goes through `covey.check`.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

import covey
from benchmarks.families import GROUPED, GROUPLESS, Columns
from covey.algorithms.kmeans import kmeans

SHAPES = {
    "alarms": ((50, 200, 1_000, 5_000), (1, 2, 5, 20, 200)),
    "power": ((400, 2_000), (1, 2, 3, 5, 10)),
}

# Most false alarms in all and in one family, and the least power for the one family with a target.
MOST_ALARMS, MOST_IN_FAMILY, LEAST_POWER = 0.03, 0.1, 0.9
TARGET = "4 deviations apart"


def kmeans_labels(table: Columns, k: int) -> np.ndarray:
    """The textbook's way: means for blanks, standard scores, and a column for each level."""
    blocks = []
    for values in table.values():
        if values.dtype.kind == "U":
            blocks.append(values[:, None] == np.unique(values))
        else:
            blocks.append(np.nan_to_num(values - np.nanmean(values)) / (np.nanstd(values) or 1))
    return kmeans(np.column_stack(blocks).astype(float), k, np.random.RandomState(0)).labels


def draws(
    name: str, shapes: Sequence[tuple[int, int]], runs: int, seed: int
) -> Iterator[tuple[Columns, int]]:
    """Tables of each shape in a random order, each with its true k, or else one from 2 to 8."""
    order = np.random.default_rng([seed, *name.encode()]).permutation(shapes).tolist()
    for run in range(runs):
        rng, (rows, width) = (
            np.random.default_rng([seed, run, *name.encode()]),
            order[run % len(order)],
        )
        if name in GROUPLESS:
            yield GROUPLESS[name](rng, rows, width), int(rng.integers(2, 9))
        else:
            table, labels = GROUPED[name](rng, rows, width)
            yield table, labels.max() + 1


def result_of(table: Columns, k: int, through: str) -> Any:
    if through == "cluster":
        return covey.cluster(table)
    return covey.check(table, kmeans_labels(table, k), use=list(table))


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.verdict", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(SHAPES), help="alarms, power")
    parser.add_argument("--through", nargs="+", default=["cluster", "check"], help="cluster, check")
    parser.add_argument("--runs", type=int, default=20, help="tables from each family")
    parser.add_argument("--match", default="", help="only families whose name contains this")
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--columns", type=int, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    options, is_met = parser.parse_args(), True
    for part in options.parts:
        rows, widths = SHAPES[part]
        shapes = list(product(options.rows or rows, options.columns or widths))
        print(
            f"\n{f'Groups seen in {options.runs} tables':30}", *(f"{t:>9}" for t in options.through)
        )
        rates = {}
        for name in GROUPLESS if part == "alarms" else GROUPED:
            if options.match in name:
                seen = [
                    [result_of(*drawn, way).verdict != "continuum" for way in options.through]
                    for drawn in draws(name, shapes, options.runs, options.seed)
                ]
                rates[name] = np.mean(seen, axis=0)
                print(f"{name:30}", *(f"{rate:9.0%}" for rate in rates[name]), flush=True)
        if part == "alarms" and rates:
            overall = np.mean([*rates.values()], axis=0)
            print(f"{'All':30}", *(f"{rate:9.1%}" for rate in overall))
            is_met &= overall.max() <= MOST_ALARMS and np.max([*rates.values()]) <= MOST_IN_FAMILY
        if TARGET in rates:
            is_met &= rates[TARGET].min() >= LEAST_POWER
    return 0 if is_met else 1


if __name__ == "__main__":
    raise SystemExit(main())
