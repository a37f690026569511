"""The public sets with known groups, and how a clustering of one is scored."""

import csv
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.datasets import PUBLIC_DATA
from covey.metrics import adjusted_rand_score


class Known(NamedTuple):
    """`data` is a path or an array. A reference has -1 for the rows that it calls noise."""

    name: str
    data: Any
    ignore: list[str] | None
    references: list[np.ndarray]

    def score(self, labels: np.ndarray) -> float:
        """The best ARI over the references. Each row that is left out is a cluster of its own."""
        labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
        return max(adjusted_rand_score(one[one >= 0], labels[one >= 0]) for one in self.references)


def shapes() -> Iterator[Known]:
    for path in sorted((PUBLIC_DATA / "shapes").glob("*/*.data.gz")):
        name = path.name.removesuffix(".data.gz")
        files = sorted(path.parent.glob(f"{name}.labels*.gz"))
        references = [np.loadtxt(file, int) - 1 for file in files]
        yield Known(f"{path.parent.name}/{name}", np.loadtxt(path, ndmin=2), None, references)


def labelled() -> Iterator[Known]:
    folder = PUBLIC_DATA / "labelled"
    for entry in csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"):
        path = folder / entry["file"]
        frame = pd.read_csv(path)
        references = [
            frame.groupby(columns.split("+"), dropna=False).ngroup().to_numpy()
            for columns in entry["references"].split("|")
        ]
        yield Known(path.stem, path, entry["ignore"].split(","), references)
