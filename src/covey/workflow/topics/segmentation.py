"""The model of embeddings or text, which labels a row by its nearest prototype."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split
from covey.table.cells import Batch
from covey.workflow.assign import Assignment, Segmentation
from covey.workflow.assign.arrays import Arrays, checked
from covey.workflow.drift import Baseline
from covey.workflow.prepare import Column
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.prepare.embedding.embedder import Embedder, Recipe
from covey.workflow.prepare.encoder import Parsed
from covey.workflow.prepare.stored import from_plain
from covey.workflow.summary import NOISE
from covey.workflow.topics.prototypes import BLOCK_ROWS, Placed, Prototypes

PROTOTYPES = "prototypes"


@dataclass(frozen=True, eq=False)
class TopicSegmentation(Segmentation):
    """The `prototypes` do the work of a table's assigner, shares and outliers, which are unset."""

    preparation: VectorPreparation
    projection: None = field(default=None, init=False)
    assigner: Any = field(default=None, init=False)
    shares: Any = field(default=None, init=False)
    outliers: Any = field(default=None, init=False)
    prototypes: Prototypes = field(kw_only=True)

    @classmethod
    def of(cls, preparation: VectorPreparation, prototypes: Prototypes, labels_all: bool) -> Self:
        """With clusters that go by their labels, and have no names yet."""
        k = len(prototypes.marks)
        return cls(preparation, labels_all, tuple(range(k)), ("",) * k, k, prototypes=prototypes)

    @property
    def kind(self) -> str:
        return PROTOTYPES

    def label(
        self, columns: Parsed, also: Callable[[slice, Any], None] | None = None
    ) -> tuple[Integers, Floats]:
        X, ids = np.asarray(columns[0]), np.array(self.ids)
        labels, scores = np.empty(len(X), np.int32), np.empty(len(X))

        def step(span: slice) -> None:
            placed = self.prototypes.place(X[span])
            labels[span] = np.where(
                placed.is_noise & (not self.labels_all), NOISE, ids[placed.nearest]
            )
            scores[span] = placed.outlier_scores
            if also:
                also(span, placed)

        with serial_products():
            map_threads(step, split(len(X), BLOCK_ROWS))
        return labels, scores

    def assign_batch(self, batch: Batch) -> Assignment:
        confidence = np.empty(len(batch))

        def keep(span: slice, placed: Placed) -> None:
            confidence[span] = self.prototypes.confidence(placed)

        labels, scores = self.label(self.preparation.read(batch), keep)
        return Assignment(labels, np.where(labels == NOISE, 0, confidence), scores)

    def memberships(self, batch: Batch) -> Floats:
        memberships = np.empty((len(batch), len(self.ids)))

        def keep(span: slice, placed: Placed) -> None:
            memberships[span] = self.prototypes.memberships(placed).T

        self.label(self.preparation.read(batch), keep)
        return memberships

    def reasons(self, batch: Batch) -> list[tuple[str, ...]]:
        """What makes each row odd. An ordinary row has no reasons."""
        X = self.preparation.coordinates(batch)
        thing = "vector" if self.preparation.embedder.recipe.kind == "vectors" else "text"
        reasons = [tuple[str, ...]()] * len(batch)
        labels, scores = self.label([X])
        for row in np.flatnonzero((scores > 0.5) | (labels == NOISE)).tolist():
            if not X[row].any():
                reasons[row] = (f"its {thing} gives nothing to go by",)
            elif labels[row] == NOISE:
                reasons[row] = (f"its {thing} is unlike those of any group",)
            else:
                reasons[row] = (f"its {thing} is far from the others of this group",)
        return reasons

    def relabelled(self, order: Integers) -> "TopicSegmentation":
        """Only these clusters, numbered in this order."""
        return self.of(self.preparation, self.prototypes.relabelled(order), self.labels_all)

    def parts(self) -> dict[str, Arrays]:
        """The arrays that a model file must keep."""
        return {
            "embedder": {"axes": self.preparation.embedder.axes},
            "prototypes": self.prototypes.arrays(),
            "baseline": self.baseline.arrays() if self.baseline else {},
        }

    @classmethod
    def from_parts(cls, stored: Any, parts: Mapping[str, Arrays], **clusters: Any) -> Self:
        """From the preparation's JSON and the `parts`. Raises ValueError if they do not fit."""
        embedder = Embedder(
            from_plain(Recipe, stored["recipe"], "recipe"),
            checked(parts["embedder"], "axes", None, None).astype(np.float32),
        )
        columns = from_plain(tuple[Column, ...], stored["columns"], "columns")
        preparation = VectorPreparation.of(embedder, columns)
        ids = clusters["ids"]
        prototypes = Prototypes.from_arrays(parts["prototypes"], preparation.width, len(ids))
        model = cls(preparation, prototypes=prototypes, **clusters)
        return replace(model, baseline=Baseline.from_arrays(parts["baseline"], preparation, ids))
