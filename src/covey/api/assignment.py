"""What `Model.assign` returns."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from numbers import Integral

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import thread_limit
from covey.table.source import Table
from covey.workflow import assign
from covey.workflow.assign import Segmentation
from covey.workflow.assign.notes import Notes
from covey.workflow.assign.reasons import reasons_for
from covey.workflow.describe.phrasing import counted
from covey.workflow.drift import Drift
from covey.workflow.summary import NOISE


class Assignment:
    """Where each row belongs, in input order.

    `labels` and `outlier_scores` are found at once. The rest is worked out when it is first asked
    for. A large file is then read again, and a `CoveyError` is raised if the rows have changed.

    Attributes
    ----------
    labels : ndarray of int
        The row's cluster, or -1 if it fits none.
    outlier_scores : ndarray of float
        From 0 to 1. Above 0.5, the row lies farther out than about 95% of its cluster did.
    clusters : tuple of int
        The cluster of each column of `memberships`, in rising order.

    Examples
    --------
    >>> import covey
    >>> model = covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2).model
    >>> assignment = model.assign({"spend": [11, 9400]})
    >>> assignment.labels.tolist(), assignment.confidence.round(2).tolist()
    ([0, -1], [1.0, 0.0])
    >>> assignment.reasons(1)
    ("spend 9400, where most of the nearest group's rows are 90 to 95",)
    """

    def __init__(
        self,
        segmentation: Segmentation,
        tables: Callable[[], Iterable[Table]],
        labels: Integers,
        outlier_scores: Floats,
        n_jobs: int | None,
    ) -> None:
        self._segmentation, self._tables, self._n_jobs = segmentation, tables, n_jobs
        self.labels, self.outlier_scores = labels, outlier_scores
        self.clusters = tuple(sorted(segmentation.ids))
        self._scores = outlier_scores.astype(np.float32)

    @cached_property
    def confidence(self) -> Floats:
        """The probability that the row is in the cluster that it was given, and 0 for -1."""
        parts = [table.per_row(found.confidence, 0.0) for table, found in self._again()]
        return np.concatenate(parts)

    @cached_property
    def memberships(self) -> Floats:
        """For each row, the probability of each of `clusters`. They add up to 1, even for -1."""
        segmentation, order = self._segmentation, np.argsort(self._segmentation.ids)
        with thread_limit(self._n_jobs):
            parts = [
                table.per_row(segmentation.memberships(table.whole)[:, order], 1 / len(order))
                for table, _ in self._again()
            ]
        return np.concatenate(parts)

    @cached_property
    def drift(self) -> Drift:
        """Whether these rows still look like those that the model was fitted on."""
        watch = self._segmentation.watch()
        for table, found in self._again():
            watch.add(table.whole, found.labels)
        return watch.drift()

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """How the rows were read: rows set aside, blank columns, new levels, unreadable cells."""
        notes, said = Notes(self._segmentation.preparation), list[str]()
        for table, _ in self._again():
            notes.add(table.whole)
            said += table.notes
        return (*said, *notes.sentences())

    def reasons(self, row: int) -> tuple[str, ...]:
        """What makes a row odd, given its place in `labels`. An ordinary row has no reasons."""
        if not isinstance(row, Integral) or not -len(self.labels) <= row < len(self.labels):
            raise CoveyError(f"There is no row {row!r}. Give one from 0 to {len(self.labels) - 1}.")
        place = row % len(self.labels)
        for table in self._tables():
            places = table.per_row(np.arange(table.rows), NOISE)
            if place < len(places):
                if places[place] == NOISE:
                    return ("it is empty, or holds totals",)
                batch = table.whole.take(places[place : place + 1])
                score = self._segmentation.assign_batch(batch).outlier_scores
                if not _are_same(score, self._scores[[row]]):
                    break
                return reasons_for(self._segmentation, batch)[0]
            place -= len(places)
        raise _changed()

    def __repr__(self) -> str:
        unfit = int(np.count_nonzero(self.labels == NOISE))
        return f"<covey.Assignment: {counted(len(self.labels), 'row')}, {unfit:,} in no cluster>"

    def _again(self) -> Iterator[tuple[Table, assign.Assignment]]:
        scores = []
        for table in self._tables():
            with thread_limit(self._n_jobs):
                found = self._segmentation.assign(table)
            scores.append(table.per_row(found.outlier_scores, 1.0))
            yield table, found
        if not _are_same(np.concatenate(scores), self._scores):
            raise _changed()


def _are_same(scores: Floats, kept: Floats) -> bool:
    return np.array_equal(scores.astype(kept.dtype), kept)


def _changed() -> CoveyError:
    return CoveyError("The rows have changed since they were assigned. Assign them again.")
