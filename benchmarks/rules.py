"""How well the rules pick out their clusters, on the labelled public tables.

Run it with `python -m benchmarks.rules`. Each rule's SQL is run on DuckDB, and scored there.
"""

import csv
import statistics
import sys

import duckdb
import numpy as np

import covey
from benchmarks.datasets import PUBLIC_DATA

MOST_COLUMNS = 40
GOAL = 0.88


def f1_scores(result: covey.Result) -> list[float]:
    """Each rule's F1, after checking that the result states the same."""
    rows = duckdb.from_arrow(result.to_frame())
    scores = []
    for cluster in result.clusters:
        selected = np.array(rows.filter(cluster.rule.sql).select("cluster").fetchall())
        scores.append(2 * np.sum(selected == cluster.id) / (len(selected) + cluster.size))
        if abs(scores[-1] - cluster.rule.f1) > 1e-9:
            raise AssertionError(f"{cluster.rule} scores {scores[-1]} on DuckDB")
    return scores


def report() -> bool:
    """Print each table's mean F1, and return whether the mean of those meets the goal."""
    folder, means = PUBLIC_DATA / "labelled", []
    print(f"{'table':<20}{'clusters':>9}{'conditions':>12}{'mean F1':>9}{'lowest':>8}")
    for entry in csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"):
        with (folder / entry["file"]).open() as file:
            if len(next(csv.reader(file))) > MOST_COLUMNS:
                continue
        result = covey.cluster(folder / entry["file"], ignore=entry["ignore"].split(","))
        scores = f1_scores(result)
        means.append(statistics.mean(scores))
        length = statistics.mean(len(cluster.rule.conditions) for cluster in result.clusters)
        print(
            f"{entry['file']:<20}{len(scores):>9}{length:>12.1f}{means[-1]:>9.3f}{min(scores):>8.3f}"
        )
    print(f"Mean F1 {statistics.mean(means):.3f}; goal {GOAL}")
    return statistics.mean(means) >= GOAL


if __name__ == "__main__":
    sys.exit(0 if report() else 1)
