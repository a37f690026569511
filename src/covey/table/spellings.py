"""How people spell a missing value, and when two spellings are one category."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

import polars as pl

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "nat", "<na>", "null", "(null)", "\\n", "nil", "none"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "?", "??"}
    | {"missing", "(blank)", "(empty)", "not available", "undefined"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)

_MISSING_PATTERN = rf"(?i)^\s*(?:{'|'.join(map(pl.escape_regex, sorted(MISSING)))})\s*$"

_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\ufeff]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]0{1,2}|\.\d+|,\d{1,2})?")

# A spreadsheet turns yes and no into TRUE and FALSE, and a database into 1 and 0.
SYNONYMS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def tidy(text: str) -> str:
    """The text without stray spaces, and with its accents in one form."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def category_key(text: str) -> str:
    """What all spellings of one category share.

    >>> [category_key(text) for text in (" New  York", "2.0", "TRUE")]
    ['new york', '2', '1']
    """
    key = tidy(text).casefold()
    if _PLAIN_NUMBER.fullmatch(key):
        return spell_number(float(key.replace(",", ".")))
    return SYNONYMS.get(key, key)


def spell_number(number: float) -> str:
    return f"{number + 0.0:.15g}"


def is_missing(text: pl.Series) -> pl.Series:
    # The pattern is the quicker on long columns, but takes a millisecond to set up.
    if len(text) > 4000:
        return text.str.contains(_MISSING_PATTERN).fill_null(True)
    return pl.Series(
        [cell is None or cell.strip().lower() in MISSING for cell in text], dtype=pl.Boolean
    )


def quoted(names: Iterable[str], joint: str = "and") -> str:
    """The names as a sentence lists them."""
    *others, last = (f'"{name}"' for name in names)
    return f"{', '.join(others)} {joint} {last}" if others else last


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name itself, or the only one that differs from it in case or spacing alone."""
    if wanted in names:
        return wanted
    alike = [name for name in names if tidy(name).casefold() == tidy(wanted).casefold()]
    return alike[0] if len(alike) == 1 else None


def suggest(wanted: str, names: Iterable[str]) -> str:
    """The end of a sentence that offers the closest names, or else the first few."""
    folded = {name.casefold(): name for name in names}
    close = get_close_matches(wanted.casefold(), folded, n=3, cutoff=0.6)
    close += [name for name in folded if wanted.casefold() in name and name not in close]
    if len(close) == 1:
        return f'the closest name is "{folded[close[0]]}".'
    if close:
        return f"the closest names are {quoted(folded[name] for name in close[:3])}."
    shown = list(folded.values())[:12]
    return f"the names {'are' if len(shown) == len(folded) else 'begin with'} {quoted(shown)}."
