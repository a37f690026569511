"""Counts every row of a stream, for a run that has only seen a sample of them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from covey.runtime.gate import Integers
from covey.runtime.workers import Workers
from covey.table.draw import Draw
from covey.table.stream import Located, Stream
from covey.workflow.assign import Segmentation
from covey.workflow.assign.oddities import MOST_ODD_ROWS, oddest_rows
from covey.workflow.drift.baseline import places_of
from covey.workflow.findings import Findings
from covey.workflow.summary.oddities import OddRow


class _Count:
    """`sizes` holds the rows in no cluster, and then those with each label."""

    def __init__(self, k: int) -> None:
        self.sizes, self.oddest = np.zeros(k + 1, np.int64), Draw(MOST_ODD_ROWS)

    def merge(self, later: "_Count") -> Self:
        self.sizes += later.sizes
        self.oddest.merge(later.oddest)
        return self


class Census:
    """The workflow asks for `sizes` to number its clusters by, and is then `corrected`."""

    _last: _Count

    def __init__(self, stream: Stream, workers: Workers | None) -> None:
        self._stream, self._workers = stream, workers

    def sizes(self, segmentation: Segmentation) -> Integers:
        """How many of all the rows have each label, in a model that has no ids of its own yet."""
        self._last = self._stream.fold("Counting", self._workers, _count, segmentation)
        return self._last.sizes[1:]

    def corrected(self, findings: Findings) -> Findings:
        """The findings of the model that was counted last, with the figures of all the rows."""
        summary, (noise, *sizes) = findings.summary, self._last.sizes.tolist()
        rows, sampled = noise + sum(sizes), summary.rows
        by_id = dict(zip(findings.grouping.ids, sorted(sizes, reverse=True), strict=True))
        clusters = (
            replace(one, size=by_id[one.id], share=by_id[one.id] / rows) for one in summary.clusters
        )
        description = replace(summary.description, clusters=tuple(clusters), profiles_sampled=True)
        note = (
            f"The labels, the clusters' sizes and the oddest rows come from all {rows:,} rows. "
            f"Every other figure comes from a random sample of {sampled:,}."
        )
        summary = replace(
            summary,
            rows=rows,
            sampled_rows=sampled,
            noise_rows=noise,
            notes=(note, *summary.notes),
            description=description,
            oddest=self._oddest(findings),
        )
        return findings._replace(summary=summary)

    def _oddest(self, findings: Findings) -> tuple[OddRow, ...]:
        table, segmentation = self._last.oddest.table(self._stream.name), findings.segmentation
        assignment = segmentation.assign(table)
        labels, order = places_of(assignment.labels, segmentation.ids), np.arange(table.rows)
        grouping = replace(findings.grouping, table=table, labels=labels, shuffled=order)
        return oddest_rows(grouping, segmentation, assignment)


def _count(parts: Iterable[Located], segmentation: Segmentation) -> _Count:
    count = _Count(len(segmentation.ids))
    for part in parts:
        labels, scores = segmentation.label(segmentation.preparation.read(part.table.whole))
        count.sizes += np.bincount(labels + 1, minlength=len(count.sizes))
        count.oddest.add(part, -scores)
    return count
