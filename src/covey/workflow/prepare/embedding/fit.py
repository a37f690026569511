"""Fits the preparation of embeddings or text."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from covey.algorithms.directions import leading_axes, unit_rows
from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers
from covey.table.cells import Cells
from covey.table.source import Table
from covey.table.vectors import vectors_of
from covey.workflow.prepare import reasons
from covey.workflow.prepare.embedding.embedder import (
    Embedder,
    Recipe,
    different_texts,
    sentence_vectors,
)
from covey.workflow.prepare.embedding.origin import Origin, TextOptions, origin_of
from covey.workflow.prepare.embedding.preparation import VectorPreparation, vector_keys
from covey.workflow.prepare.embedding.sentences import DEFAULT_MODEL, has_text_extra, sentence_model
from covey.workflow.prepare.embedding.words import fit_words
from covey.workflow.prepare.fit import FEWEST_ROWS
from covey.workflow.prepare.options import TEXT, PrepareOptions, check_options
from covey.workflow.prepare.preparation import Column
from covey.workflow.prepare.roles import examine

EMBEDDINGS, TF_IDF = "embedding", "tfidf"

# Further coordinates change few of a row's neighbours, and each costs time.
_MOST_COORDINATES = 192

# The axes are fitted to this many rows, or fewer if they are very wide.
_SAMPLE_ROWS, _SAMPLE_VALUES = 20_000, 16_000_000

_NO_EXTRA = (
    'The "text" extra is not installed, so the texts were compared by the words they share '
    '(TF-IDF). With pip install ".[text]", a sentence model compares their meaning, and finds '
    "better clusters."
)


def prepare_vectors(
    table: Table, options: PrepareOptions, embeddings: Any, text: TextOptions
) -> VectorPreparation | None:
    """None if the table is to be clustered by its ordinary columns."""
    wishes, cells = check_options(options, table), table.whole.cells
    if (origin := origin_of(table, wishes, embeddings, text)) is None:
        return None
    falls_back = not origin.vectors and text.model is None and not has_text_extra()
    embedder = _fit_embedder(cells, origin, TF_IDF if falls_back else text.model)
    used = embedder.recipe.columns
    blanks = table.rows - int(np.count_nonzero(embedder.coordinates(cells).any(axis=1)))
    _check_count(table.rows - blanks, cells, origin)

    role, reason = EMBEDDINGS if origin.vectors else TEXT, _reason(embedder, embeddings is None)
    records = {name: Column(name, role, True, reason, blanks) for name in used}
    described = []
    for name in (name for name in table.columns if name not in used):
        found = examine(name, table, wishes)
        why = f"The {'embeddings are' if origin.vectors else 'text is'} clustered on alone."
        if name in wishes.compare:
            why = "It is compared with the clusters, so it has no part in making them."
            described.append(found.parsing)
        elif name == origin.text:
            why = "Its words name the clusters, which come from the embeddings."
        records[name] = Column(name, found.role, False, why, table.rows - found.filled)
    columns = tuple(records[name] for name in table.columns)
    warnings = (_NO_EXTRA,) * falls_back + _of_blanks(blanks, embedder.recipe)
    return VectorPreparation.of(embedder, columns, origin.text, tuple(described), warnings)


def _fit_embedder(cells: Cells, origin: Origin, model: Any) -> Embedder:
    if origin.vectors:
        order = np.lexsort(vector_keys(cells, origin.vectors))
        width = vectors_of(cells, origin.vectors, slice(1)).shape[1]
        sample = vectors_of(cells, origin.vectors, order[_drawn(len(order), width)])
        return Embedder(Recipe("vectors", origin.vectors), _axes(sample))
    assert origin.text is not None
    texts, places = different_texts(cells, origin.text)
    _check_count(int(np.count_nonzero(places >= 0)), cells, origin)
    if model == TF_IDF:
        vocabulary, axes = fit_words(texts[_drawn(len(texts), 1)], _MOST_COORDINATES)
        _check_count(len(places) if vocabulary else 0, cells, origin)
        return Embedder(Recipe("words", (origin.text,), vocabulary=vocabulary), axes)
    name = _model_name(model)
    signature = tuple(sentence_model(name).signature.round(4).tolist())
    vectors = sentence_vectors(cells, origin.text, name)
    axes = _axes(vectors[_drawn(*vectors.shape)])
    return Embedder(Recipe("sentences", (origin.text,), name, signature), axes)


def _model_name(model: Any) -> str:
    if model is None:
        return DEFAULT_MODEL
    if not isinstance(model, str | os.PathLike) or not str(model):
        raise CoveyError(f'text_model is {model!r}. Give a name, a folder or "{TF_IDF}".')
    folder = Path(model).expanduser()
    return str(folder.resolve()) if folder.is_dir() else str(model)


def _drawn(rows: int, width: int) -> Integers:
    size = min(rows, _SAMPLE_ROWS, _SAMPLE_VALUES // width)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def _axes(sample: Floats) -> Floats:
    """Solved with the columns in an order of their own, so that the given one leaves no trace."""
    X = unit_rows(sample)
    order = np.lexsort([np.abs(X).sum(axis=0, dtype=np.float64), X.sum(axis=0, dtype=np.float64)])
    return leading_axes(X.take(order, axis=1), _MOST_COORDINATES)[np.argsort(order)]


def _check_count(rows: int, cells: Cells, origin: Origin) -> None:
    if rows < FEWEST_ROWS:
        held = "a whole vector" if origin.vectors else f'words to go by in "{origin.text}"'
        raise CoveyError(
            f"Clustering needs at least {FEWEST_ROWS} rows, and {cells.source} has only "
            f"{reasons.count(rows, 'row')} with {held}."
        )


def _reason(embedder: Embedder, is_inferred: bool) -> str:
    recipe, width = embedder.recipe, len(embedder.axes)
    if recipe.kind == "words":
        return f"Texts are compared by the words they share (TF-IDF over {width:,} words)."
    if recipe.kind == "sentences":
        return (
            f'Texts are compared by meaning, with the sentence model "{Path(recipe.model).name}".'
        )
    return (
        f"The rows {'look like' if is_inferred else 'are'} embeddings of {width:,} numbers, so "
        "they are compared by cosine, with no scaling."
    ) + " Set embeddings to false to treat them as ordinary columns." * is_inferred


def _of_blanks(blanks: int, recipe: Recipe) -> tuple[str, ...]:
    lack = {
        "vectors": "a vector that is missing, incomplete or all zeros",
        "sentences": "no text",
        "words": "no telling word in common with another text",
    }[recipe.kind]
    have = "has" if blanks == 1 else "have"
    return (f"{reasons.count(blanks, 'row')} {have} {lack}, and cannot be placed.",) * (blanks > 0)
