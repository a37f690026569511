"""All that the user asked for, whichever face they asked through."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from covey.errors import CoveyError
from covey.table.source import ReadOptions, Table
from covey.table.spellings import find_name, suggest
from covey.workflow.assign import Segmentation
from covey.workflow.prepare.embedding import TextOptions
from covey.workflow.prepare.options import PrepareOptions, check_options
from covey.workflow.search import Search
from covey.workflow.summary import plain

_DEFAULTS: tuple[Any, ...] = (None, "auto", [], {})


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    preparing: PrepareOptions
    search: Search
    previous: Segmentation | None = None
    shows_rows: bool = True
    row_label: str | None = None
    text: TextOptions = field(default_factory=TextOptions, kw_only=True)
    previous_name: str | None = None

    def settings(self, table: Table) -> dict[str, Any]:
        """The seed, and each keyword of `covey.cluster` that is not at its default."""
        wishes, asked = plain(check_options(self.preparing, table)), self.search.asked
        wishes["roles"] |= {name: "<".join(order) for name, order in wishes.pop("orders").items()}
        k = asked and ([asked[0], asked[-1]] if len(asked) > 1 else asked[0])
        given = {
            "k": k,
            "algorithm": self.search.algorithm,
            "eps": self.search.length or self.search.eps,
        }
        given |= {"noise": self.search.noise, "row_label": self.row_label}
        given |= {} if self.shows_rows else {"rows": False}
        given |= {"previous": self.previous_name}
        given |= wishes | plain(replace(self.reading, embeddings=None))
        named = {"embeddings": self.reading.embeddings}
        named |= {"text": self.text.column, "text_model": self.text.model}
        given |= {name: _spelled(value) for name, value in named.items()}
        changed = {name: value for name, value in given.items() if value not in _DEFAULTS}
        return changed | {"seed": self.search.seed}

    def label_column(self, table: Table) -> str | None:
        """The table's name for the column that names rows."""
        if self.row_label is None:
            return None
        if (found := find_name(self.row_label, table.columns)) is None:
            hint = suggest(self.row_label, table.columns)
            raise CoveyError(f'There is no column "{self.row_label}" to name rows by; {hint}')
        return found


def _spelled(value: Any) -> Any:
    """A setting as JSON can hold it, with a word in place of an array."""
    if isinstance(value, str | int | None):
        return value
    return str(value) if isinstance(value, PathLike) else "EMBEDDINGS"
