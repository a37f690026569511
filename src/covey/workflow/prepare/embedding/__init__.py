"""Prepares rows that are embeddings or texts: one column, which becomes a direction."""

from covey.workflow.prepare.embedding.fit import prepare_vectors
from covey.workflow.prepare.embedding.origin import TextOptions
from covey.workflow.prepare.embedding.preparation import VectorPreparation

__all__ = ["TextOptions", "VectorPreparation", "prepare_vectors"]
