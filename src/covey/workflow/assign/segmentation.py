"""All that a model is: how to prepare a row, how to label it, and what the labels are called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.kernels.columns import project_columns
from covey.kernels.patches import FITS, ODDITY
from covey.runtime.gate import Floats, Integers, Mask
from covey.runtime.progress import announce
from covey.table.cells import Batch
from covey.table.source import Table
from covey.workflow.assign.agreement import rule_agreement
from covey.workflow.assign.assigner import Assigner
from covey.workflow.assign.mixture import Components
from covey.workflow.assign.outliers import Outliers
from covey.workflow.drift import Baseline, Watch, fit_baseline
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.encoder import Block, Parsed, columns_for, row_count
from covey.workflow.projection import Projection
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Cluster, Rule

# Progress is told, and Ctrl-C heard, after this many rows.
_BATCH_ROWS = 1 << 18


@dataclass(frozen=True, eq=False)
class Assignment:
    """Each row's cluster or -1, the probability that this is right, and how odd the row is."""

    labels: Integers
    confidence: Floats
    outlier_scores: Floats


class Placed(NamedTuple):
    """A block's rows in the view, each one's `nearest` label, and what `Outliers` `found`."""

    view: Floats
    nearest: Integers
    found: Floats
    is_noise: Mask


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A label indexes `ids`, which are the numbers that the user knows, and `names` and `rules`.

    Attributes
    ----------
    assigner, shares
        Which cluster a row is in, and how sure that is. Both see it through `projection`.
    labels_all
        Whether a row that fits no cluster gets the nearest, and not -1.
    rule_agreement
        The share of the clustered rows that the rules alone label rightly.
    renamed
        The ids of the clusters that the user has named.
    next_id
        An id above any that this model or its forerunners used.
    """

    preparation: Preparation
    projection: Projection | None
    assigner: Assigner
    shares: Components
    outliers: Outliers
    labels_all: bool
    ids: tuple[int, ...]
    names: tuple[str, ...]
    next_id: int
    rules: tuple[Rule, ...] = ()
    renamed: tuple[int, ...] = ()
    rule_agreement: float = 0.0
    baseline: Baseline | None = None

    @property
    def kind(self) -> str:
        """How a row gets its label."""
        return self.assigner.kind

    @property
    def names_by_id(self) -> dict[int, str]:
        return dict(sorted(zip(self.ids, self.names, strict=True)))

    def described(self, grouping: Grouping, clusters: Sequence[Cluster]) -> "Segmentation":
        """The same, with the ids, names and rules that the user sees."""
        by_id = {cluster.id: cluster for cluster in clusters}
        rules = tuple(by_id[id].rule for id in grouping.ids)
        return replace(
            self,
            ids=grouping.ids,
            names=tuple(by_id[id].name for id in grouping.ids),
            rules=rules,
            rule_agreement=rule_agreement(grouping, rules),
            next_id=max(self.next_id, max(grouping.ids) + 1),
            baseline=fit_baseline(grouping),
        )

    def watch(self, seed: int = 0) -> Watch:
        """A fresh watch for drift. The model must have been `described`."""
        assert self.baseline is not None
        return Watch(self.baseline, self.preparation, self.names_by_id, seed)

    def assign(self, table: Table) -> Assignment:
        """Label the table's data rows."""
        if table.rows <= _BATCH_ROWS:
            return self.assign_batch(table.whole)
        parts = []
        for done, batch in enumerate(table.batches(_BATCH_ROWS)):
            announce("Labelling rows", done * _BATCH_ROWS, table.rows)
            parts.append(vars(self.assign_batch(batch)).values())
        return Assignment(*map(np.concatenate, zip(*parts, strict=True)))

    def assign_batch(self, batch: Batch) -> Assignment:
        """Label some rows. No row's answer depends on the others."""
        confidence = np.empty(len(batch))

        def keep(span: slice, placed: Placed) -> None:
            largest = self.shares.memberships(placed.view, placed.nearest).max(axis=0)
            confidence[span] = np.where(placed.is_noise, 0, largest)

        labels, scores = self.label(self.preparation.read(batch), keep)
        return Assignment(labels, confidence, scores)

    def memberships(self, batch: Batch) -> Floats:
        """For each row, the probability of each of the `ids`, given that it is in one of them."""
        memberships = np.empty((len(batch), len(self.ids)))

        def keep(span: slice, placed: Placed) -> None:
            memberships[span] = self.shares.memberships(placed.view, placed.nearest).T

        self.label(self.preparation.read(batch), keep)
        return memberships

    def label(
        self, columns: Parsed, also: Callable[[slice, Placed], None] | None = None
    ) -> tuple[Integers, Floats]:
        """Each row's id or -1, and its outlier score. `also` is shown each span of the rows."""
        labels, scores = np.empty(row_count(columns), np.int32), np.empty(row_count(columns))

        def step(span: slice, block: Block) -> None:
            placed = self.place(block)
            labels[span] = self._ids[placed.nearest]
            labels[span][placed.is_noise] = NOISE
            oddity = placed.found[ODDITY]
            scores[span] = oddity / (oddity + 1)
            if also:
                also(span, placed)

        self.preparation.encoder.map(step, columns)
        return labels, scores

    def place(self, block: Block) -> Placed:
        """The one path of every row, old or new."""
        view = view_of(block, self.projection)
        nearest, noise = self.assigner.label(view, block.rows)
        scores = self.outliers.space.scores(block, self.preparation.encoder)
        found = self.outliers.measure(scores, nearest)
        is_noise = found[FITS] == 0 if noise is None else noise | (found[FITS] == 0)
        return Placed(view, nearest, found, is_noise & False if self.labels_all else is_noise)

    @cached_property
    def _ids(self) -> Integers:
        return np.array(self.ids, np.int32)


def view_of(block: Block, projection: Projection | None) -> Floats:
    """The block's rows where the clusters were found."""
    if projection is None:
        return block.prepared
    view = columns_for(len(projection.axes), block.rows)
    project_columns(block.prepared, block.rows, *projection, view)
    return view
