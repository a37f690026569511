"""Whether a table is to be clustered by vectors or by text, and which columns hold them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.table.cells import Cells
from covey.table.source import Table
from covey.table.spellings import quoted
from covey.table.vectors import (
    EMBEDDING,
    GLANCED_ROWS,
    WIDE,
    float_families,
    holds_lists,
    is_apart,
    looks_like_embeddings,
    vectors_of,
)
from covey.workflow.prepare.names import earlier_outputs
from covey.workflow.prepare.options import Wishes, column_named
from covey.workflow.prepare.parsing import holds_numbers

# Beside other columns, a shorter list, or a short one without signs, is likelier to be a position
# or a history than an embedding.
_SHORTEST_LIST = 8


@dataclass(frozen=True)
class TextOptions:
    """The `column` of free text, and the `model` that embeds it: a name, a folder or "tfidf"."""

    column: Any = None
    model: Any = None


class Origin(NamedTuple):
    """The columns of the `vectors`, if there are any, and that of the `text`."""

    vectors: tuple[str, ...]
    text: str | None


def origin_of(table: Table, wishes: Wishes, embeddings: Any, text: TextOptions) -> Origin | None:
    """None for an ordinary table."""
    cells = table.whole.cells
    words = None if text.column is None else column_named(text.column, "text", table)
    if words and cells.columns[words].dtype != pl.String:
        raise CoveyError(f'Column "{words}", named in text, does not hold text. Name another.')
    held_out = {*wishes.ignore, *wishes.compare, *wishes.roles, *earlier_outputs(table.columns)}
    free = [n for n in wishes.use or table.columns if n not in held_out and n != words]
    if is_apart(embeddings):
        vectors = [EMBEDDING]
    elif isinstance(embeddings, str):
        vectors = [column_named(embeddings, "embeddings", table)]
    elif embeddings is False or (embeddings is None and text.model is not None):
        vectors = []
    else:
        vectors = _found(table, free, is_asked=bool(embeddings))
    if text.model is not None and (vectors or not words):
        raise CoveyError(
            "text_model embeds the column named in text. Give that, and no embeddings."
        )
    if not vectors and not words:
        return None
    _check_wishes(wishes, vectors or [str(words)], words)
    return Origin(tuple(vectors), words)


def _found(table: Table, free: list[str], *, is_asked: bool) -> list[str]:
    cells = table.whole.cells
    is_sure = is_asked or len(free) == 1
    lists = [name for name in free if holds_lists(cells.columns[name])]
    lists = [name for name in lists if is_sure or _are_embeddings(cells, name)]
    if len(lists) > 1:
        raise CoveyError(
            f"{quoted(lists)} each hold vectors. Name the one to cluster on with embeddings."
        )
    if lists or (len(free) < WIDE and not is_asked):
        return lists
    some = slice(0, table.rows, max(1, table.rows // GLANCED_ROWS))
    for names in float_families({name: cells.columns[name] for name in free}):
        if len(names) >= WIDE and (
            is_asked or looks_like_embeddings(vectors_of(cells, names, some))
        ):
            return names
    if not is_asked:
        return []
    numbers = [name for name in free if holds_numbers(cells, name)]
    floats = [name for name in numbers if not cells.columns[name].dtype.is_integer()]
    if len(names := floats if 2 * len(floats) > len(numbers) else numbers) < 2:
        raise CoveyError(
            f"{cells.source} has no embeddings: no column of vectors, nor several of numbers. "
            "To cluster free text, name its column with text."
        )
    return names


def _are_embeddings(cells: Cells, name: str) -> bool:
    head = Cells({name: cells.columns[name].head(GLANCED_ROWS)}, cells.source)
    try:
        X = vectors_of(head, [name], slice(None))
    except CoveyError:
        return False  # Lists of many lengths are not vectors.
    return X.shape[1] >= WIDE or (X.shape[1] >= _SHORTEST_LIST and bool(np.any(X < 0)))


def _check_wishes(wishes: Wishes, used: list[str], text: str | None) -> None:
    way_out = "To cluster on ordinary columns, leave out text and set embeddings to false."
    if both := [name for name in used if name in (*wishes.ignore, *wishes.compare)]:
        raise CoveyError(f"{quoted(both)} cannot be both clustered on and left out. Choose one.")
    if extra := [name for name in wishes.use or () if name not in (*used, text)]:
        raise CoveyError(
            f"Embeddings and text are clustered on their own, without {quoted(extra[:5])}. Name "
            f"other columns in compare to see them against the clusters. {way_out}"
        )
    if wishes.weights or wishes.scale not in ("auto", "none"):
        raise CoveyError(f"Embeddings and text are not scaled or weighted by column. {way_out}")
