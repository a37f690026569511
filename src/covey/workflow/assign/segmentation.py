"""All that a model is: how to prepare a row, how to label it, and what the labels are called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.assign.assigner import Assigner, Assignment
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import Preparation
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Cluster


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`numbers` gives the user's number for each of the assigner's labels. It indexes `names`."""

    preparation: Preparation
    assigner: Assigner
    numbers: tuple[int, ...]
    names: tuple[str, ...]

    def assign(self, table: Table) -> Assignment:
        """Label the table's data rows."""
        batches = map(self.preparation.matrix, table.batches())
        return renumbered(assign_batches(self.assigner, batches, table.rows), self.numbers)

    def described(self, grouping: Grouping, clusters: Sequence[Cluster]) -> "Segmentation":
        """The same, with the ids, names and rules that the user sees."""
        return replace(self, names=tuple(cluster.name for cluster in clusters))


def assign_batches(assigner: Assigner, batches: Iterable[Floats], rows: int) -> Assignment:
    """Apply `assigner` to `rows` rows, a batch at a time."""
    whole, done = Assignment(np.empty(rows, np.int32), np.empty(rows), np.empty(rows)), 0
    for X in batches:
        announce("Labelling rows", done, rows)
        part, span = assigner.assign(X), slice(done, done + len(X))
        whole.labels[span] = part.labels
        whole.confidence[span] = part.confidence
        whole.outlier_scores[span] = part.outlier_scores
        done = span.stop
    return whole


def numbers_by_size(labels: Integers, k: int) -> tuple[int, ...]:
    """A number for each label, with 0 for the largest cluster."""
    sizes = np.bincount(labels[labels != NOISE], minlength=k)
    return tuple(np.argsort(np.argsort(-sizes, kind="stable")).tolist())


def renumbered(assignment: Assignment, numbers: tuple[int, ...]) -> Assignment:
    # Noise, being -1, indexes the last entry.
    return replace(assignment, labels=np.array([*numbers, NOISE], np.int32)[assignment.labels])
