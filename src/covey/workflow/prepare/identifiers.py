"""Columns that name a row rather than describe it. Each test returns its reason, or None."""

import numpy as np
import polars as pl

from covey.table.cells import glance
from covey.table.numbers import CODE_PATTERN
from covey.table.spellings import is_missing
from covey.workflow.prepare import names
from covey.workflow.prepare.survey import NumberSurvey

EMAILS = "It holds e-mail addresses."
PHONES = "It holds phone numbers."
_POSTCODES = "It holds postcodes."
_NAMED = "Its name marks it as a key."
_CODES = "It holds codes, not quantities."

_TEXT_PATTERNS = {
    EMAILS: r"^\s*[^@\s]+@[^@\s]+\.[^@\s]+\s*$",
    PHONES: r"^\s*(?:\+[0-9(][-0-9 ().]{7,}|\(?[0-9]{2,5}\)?[-. ][0-9]{3,4}[-. ][0-9]{4})\s*$",
    "It holds web addresses.": r"^\s*(?:https?://|www\.)\S+\s*$",
    "It holds generated keys.": r"^\s*(?:[0-9a-fA-F]{8}-[-0-9a-fA-F]{27}|[0-9a-f]{24,})\s*$",
}

# By chance, fewer values than this may count up from 0 or 1, or from anywhere.
_RUN_FROM_ONE, _RUN = 12, 100

# Quantities this large are rarely known to the last digit, and rarely all of one length.
_KEY_DIGITS = 9

# No key is longer than a 64-bit integer, and every float that is longer is whole.
_MOST_KEY_DIGITS = 20


def text_identifier(name: str, column: pl.Series, distinct: int) -> str | None:
    text = glance(column.drop_nulls())
    text = text.filter(~is_missing(text))
    for reason, pattern in _TEXT_PATTERNS.items():
        if 2 * text.str.contains(pattern).sum() > len(text):
            return reason
    if distinct <= 2:
        return None
    has_digits = 2 * text.str.contains("[0-9]").sum() > len(text)
    if names.names_key(name) or (has_digits and names.names_people(name)):
        return _NAMED
    if has_digits and names.names_postcode(name):
        return _POSTCODES
    return PHONES if has_digits and names.names_phone(name) else None


def number_identifier(column: pl.Series, survey: NumberSurvey, share: float) -> str | None:
    """The column holds this `share` of the table's rows."""
    name, values = survey.parsing.name, survey.sketch
    if survey.distinct <= 2 or (values != np.round(values)).any():
        return None
    low, high = values[0], values[-1]
    unique = survey.distinct == survey.filled
    if names.names_key(name) or names.names_people(name):
        return _NAMED
    if names.names_postcode(name):
        return _POSTCODES
    if names.names_phone(name) and np.median(values) >= 1e6:
        return PHONES
    if unique and low >= 0 and names.names_row_number(name):
        return "It numbers the rows."
    if names.names_measure(name) or low < 0:
        return None
    shortest = _RUN_FROM_ONE if low <= 1 else _RUN
    # A few rows may have been deleted since they were numbered.
    if unique and survey.filled >= max(shortest, 0.9 * share * (high - low + 1)):
        return "It numbers the rows."
    if column.dtype == pl.String and _are_codes(column):
        return _CODES
    varied = survey.distinct >= _RUN_FROM_ONE and (values % 10 != 0).mean() > 0.5
    digits = len(f"{low:.0f}")
    one_length = len(f"{high:.0f}") <= digits + (digits > _KEY_DIGITS)
    if varied and one_length and _KEY_DIGITS <= digits <= _MOST_KEY_DIGITS:
        return "It holds long numbers of one length, like keys or phone numbers."
    if (
        survey.distinct > _RUN_FROM_ONE
        and names.names_category(name)
        and name.lower().endswith("code")
    ):
        return _CODES
    return None


def _are_codes(text: pl.Series) -> bool:
    """Whether some numbers are padded with zeros, or are written like phone numbers."""
    return bool(text.str.contains(rf"{CODE_PATTERN}|^\s*\+[0-9]{{9,}}\s*$").any())
