"""Whether a table is plainly written with another decimal mark or day order than a model expects.

Only 1,234 and 01/02/2024 can be read two ways, and a model stores which. A table overrules that
as it does the separator: once, by its first rows, and never on the word of a few stray cells.
"""

from collections.abc import Iterable
from typing import TypeVar

import polars as pl

from covey.table import dates, numbers

Choice = TypeVar("Choice")

OPENING_ROWS = 1000

# This many cells, or most of a short table's rows, are a habit and not slips of the hand.
_HABIT = 10


def plain_mark(columns: Iterable[pl.Series]) -> str | None:
    """The decimal mark that these columns' numbers keep to, if they show it often enough."""
    texts = [text.alias("") for text in columns if text.dtype == pl.String]
    if not (amounts := [text for text in texts if numbers.number_share(text) > 0.5]):
        return None
    points, commas = (pl.concat(amounts).str.contains(numbers.PATTERNS[mark]) for mark in ".,")
    votes = {".": int((points & ~commas).sum()), ",": int((commas & ~points).sum())}
    return _habit(votes, len(amounts[0]))


def customary_mark(text: pl.Series, separator: str | None) -> str | None:
    """Semicolons go with decimal commas, and commas with decimal points."""
    mark = {";": ",", ",": "."}.get(separator or "")
    return mark if mark and not text.str.contains(f"[{numbers.OTHER_MARK[mark]}]").any() else None


def plain_order(text: pl.Series) -> bool | None:
    """Whether the day comes first, if the dates keep to one order and show it often enough."""
    first, second = dates.order_votes(text)
    return _habit({True: first, False: second}, len(text))


def _habit(votes: dict[Choice, int], rows: int) -> Choice | None:
    fewer, more = sorted(votes, key=votes.__getitem__)
    is_plain = votes[more] >= min(_HABIT, rows // 2 + 1) and votes[more] > _HABIT * votes[fewer]
    return more if is_plain else None
