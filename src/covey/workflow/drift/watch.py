"""Follows a stream of labelled rows in constant memory, and then says what has changed."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.table.cells import Batch
from covey.workflow.drift.baseline import Baseline, places_of, sizes_of
from covey.workflow.drift.counts import crowding, gaps, share_changes, unfit_rows
from covey.workflow.drift.features import Features
from covey.workflow.drift.movement import cluster_movement, overall_movement
from covey.workflow.drift.newcomers import new_groups
from covey.workflow.drift.records import Drift, Finding
from covey.workflow.drift.sample import Sample
from covey.workflow.prepare import Preparation
from covey.workflow.summary import NOISE

# Sets the tickets apart from any stream that made or ordered the rows, as a plain seed would not.
_TICKETS = 0x7C1CE75


class Watch:
    """Counts every row, and keeps a uniform sample that does not depend on the batches' sizes."""

    def __init__(
        self, baseline: Baseline, preparation: Preparation, names: Mapping[int, str], seed: int = 0
    ) -> None:
        self._baseline, self._features, self._names = baseline, Features(preparation), names
        self._sizes = np.zeros(len(baseline.ids) + 1)
        self._random = np.random.default_rng([seed, _TICKETS])
        # Each row draws a ticket, and the lowest are kept.
        self._tickets, self._bar = np.empty(0), 1.0
        self._values = np.empty((0, len(self._features.all)))
        self._labels: Integers = np.empty(0, np.intp)

    def add(self, batch: Batch, labels: Integers) -> None:
        """Take in some rows, with the ids of their clusters or -1."""
        places = places_of(labels, self._baseline.ids)
        self._sizes += sizes_of(places, len(self._baseline.ids))
        drawn = self._random.random(len(places))
        if len(rows := self._winners(drawn)):
            self._keep(drawn[rows], places[rows], self._features.read(batch.take(rows)))

    def merge(self, other: "Watch") -> Self:
        """Take in the rows of a watch that had another seed."""
        self._sizes += other._sizes
        self._features.take_notes(other._features)
        self._bar = min(self._bar, other._bar)
        rows = self._winners(other._tickets)
        self._keep(other._tickets[rows], other._labels[rows], other._values[rows])
        return self

    @serial_products()
    def drift(self) -> Drift:
        """Compare the rows so far with the old ones."""
        baseline, rows = self._baseline, int(self._sizes.sum())
        before, now = baseline.sizes / baseline.sizes.sum(), self._sizes / max(rows, 1)
        pairs = zip(before.tolist(), now.tolist(), strict=True)
        shares = dict(sorted(zip([*baseline.ids, NOISE], pairs, strict=True)))
        if not rows:
            return Drift(False, 0, (), shares, ())
        sample = Sample(
            baseline, self._features, self._names, self._sizes, self._values, self._labels
        )
        findings = _findings(sample)
        groups, rest = new_groups(sample) if findings else ([], sample)
        if groups:
            # What the groups explain is not told a second time.
            findings = [finding for _, finding in groups] + _findings(rest)
        return Drift(bool(findings), rows, tuple(findings), shares, tuple(g for g, _ in groups))

    def _winners(self, drawn: Floats) -> Integers:
        """Lower the bar to leave room for the lowest of these tickets, and give their places."""
        rows, most = np.flatnonzero(drawn < self._bar), self._features.sample_rows
        if len(tickets := np.append(self._tickets, drawn[rows])) > most:
            self._bar = min(self._bar, float(np.partition(tickets, most)[most]))
        return rows[drawn[rows] < self._bar]

    def _keep(self, tickets: Floats, labels: Integers, values: Floats) -> None:
        kept = self._tickets < self._bar
        self._tickets = np.append(self._tickets[kept], tickets)
        self._labels = np.append(self._labels[kept], labels)
        self._values = np.vstack([self._values[kept], values])


def _findings(sample: Sample) -> list[Finding]:
    """The changes. The last two tests also react to any of the others, so they come last."""
    found = [*unfit_rows(sample), *gaps(sample), *share_changes(sample), *cluster_movement(sample)]
    return found or overall_movement(sample) or crowding(sample)
