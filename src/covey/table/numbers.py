"""Numbers as people write them: 1,234.50, 1.234,5 €, (12), 45%."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import polars as pl

from covey.runtime.gate import Floats
from covey.table.spellings import is_missing

OTHER_MARK = {".": ",", ",": "."}

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"
_MINUS = "\\-\N{MINUS SIGN}\N{EN DASH}"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|kr\\.?|zł|Kč|Rs\\.?"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES})"
_PADDING = _SPACES + "\t$€£¥₹"


def _digits(mark: str) -> str:
    group = OTHER_MARK[mark]
    western = f"[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}{_APOSTROPHES}][0-9]{{3}})+"
    indian = f"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    return f"(?:(?:{western}|{indian}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"


def _pattern(mark: str) -> str:
    before = rf"'?[+{_MINUS}]?\s*(?:{_CURRENCY}\s*)?[+{_MINUS}]?"
    amount = rf"{_digits(mark)}(?:[eE][-+]?[0-9]+)?\s*(?:{_CURRENCY}|%)?"
    return rf"^\s*(?:{before}{amount}-?|(?:{_CURRENCY}\s*)?\({before}{amount}\))\s*$"


PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}

_WITH_UNIT = r"^\s*-?[0-9][0-9.,]*\s*([^\s0-9.,][^\s0-9]{0,9}|[ck]?m[23]|ft[23])\s*$"

# After fewer letters an s makes another unit, as in m and ms.
_PLURAL = r"(\p{L}{2})s$"

# Codes rather than quantities: padded with zeros, or with more digits than a float holds.
CODE_PATTERN = r"^\s*(?:0[0-9]{3,}|[0-9]{16,})\s*$"


def is_number(text: pl.Series) -> pl.Series:
    return text.str.contains(f"{PATTERNS['.']}|{PATTERNS[',']}").fill_null(False)


def number_share(text: pl.Series) -> float:
    """The share of the filled cells that are numbers, or 0 if none is filled."""
    plain = text.cast(pl.Float64, strict=False).is_finite()
    others = text.filter(~plain.fill_null(False)).drop_nulls()
    if others.is_empty():
        return float(plain.any())
    count = int(plain.sum())
    return (count + int(is_number(others).sum())) / max(1, count + int((~is_missing(others)).sum()))


def are_quantities(text: pl.Series) -> bool:
    """Whether a column starts as numbers, and has no codes among them."""
    return number_share(text.head(1000)) == 1 and not text.str.contains(CODE_PATTERN).any()


def as_floats(text: pl.Series, numbers: Floats) -> pl.Series:
    """The numbers that were read from the text, or the text if they leave out more than blanks."""
    column = pl.Series(text.name, numbers, nan_to_null=True)
    return column if is_missing(text.filter(column.is_null())).all() else text


def shared_unit(text: pl.Series) -> str:
    """The unit that follows the number in every filled cell, as in 12 kg, or else ""."""
    units = text.filter(~is_missing(text)).str.extract(_WITH_UNIT).unique()
    if len(units := units.str.replace(_PLURAL, "${1}").unique()) != 1:
        return ""
    return units[0] or ""


def shared_symbol(text: pl.Series) -> str:
    """The percent or currency sign that most of the numbers have, or else ""."""
    signs = text.filter(is_number(text)).str.extract(r"(%|\p{Sc})").fill_null("")
    return signs.mode().sort()[0] if len(signs) else ""


def without_unit(text: pl.Series, unit: str) -> pl.Series:
    """The cells with the unit, or its plural, taken off."""
    return text.str.strip_chars().str.replace(_PLURAL, "${1}").str.strip_suffix(unit)


def shown_mark(text: pl.Series) -> str | None:
    """The decimal mark under which more of the cells are numbers, if there is one."""
    points, commas = (int(text.str.contains(PATTERNS[mark]).sum()) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def read_numbers(text: pl.Series, mark: str) -> Floats:
    """Read each cell on its own. `mark` is the decimal mark of cells that allow either.

    Whatever is not a finite number becomes NaN.

    >>> read_numbers(pl.Series(["1.234", "(2,5 €)", "45%", "0.5", "n/a"]), ",").tolist()
    [1234.0, -2.5, 0.45, 0.5, nan]
    """
    # Cheapest first: each reader sees only what those before it left.
    readers: list[tuple[Callable[[pl.Series, str], pl.Series], str]] = [
        (_bare, mark),
        (_grouped, mark),
        (_decorated, mark),
        (_decorated, OTHER_MARK[mark]),
    ]
    numbers = np.full(len(text), np.nan)
    unread = np.arange(len(text))
    for reader, decimal in readers:
        read = reader(text, decimal).to_numpy()
        numbers[unread] = read
        left = np.isnan(read) & text.is_not_null().to_numpy()
        unread, text = unread[left], text.filter(left)
        if text.is_empty() or (is_missing(text.head(100)).all() and is_missing(text).all()):
            break
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def _floats(text: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        text = text.str.replace_all(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _bare(text: pl.Series, mark: str) -> pl.Series:
    text = text.str.strip_chars(_PADDING)
    if mark == ",":
        text = text.set(text.str.contains(".", literal=True).fill_null(False), None)
    return _floats(text, mark)


@lru_cache(maxsize=256)
def usual_numbers(name: str, mark: str) -> pl.Expr:
    """The commonest spellings, such as $1,234.50 and 45%, and null for any other."""
    text = pl.col(name)
    is_usual = text.str.contains(f"^[{_PADDING}]*-?{_digits(mark)}[{_PADDING}]*%?$")
    digits = text.str.strip_chars(_PADDING + "%").str.replace_all(
        OTHER_MARK[mark], "", literal=True
    )
    if mark == ",":
        digits = digits.str.replace_all(",", ".", literal=True)
    number = digits.cast(pl.Float64, strict=False)
    divisor = pl.when(~is_usual).then(None).when(text.str.ends_with("%")).then(100).otherwise(1)
    return number / divisor


def _grouped(text: pl.Series, mark: str) -> pl.Series:
    return text.to_frame("text").select(usual_numbers("text", mark)).to_series()


def _decorated(text: pl.Series, mark: str) -> pl.Series:
    text = text.str.normalize("NFKC")
    text = text.set(~text.str.contains(PATTERNS[mark]), None)
    amount = text.str.extract(f"({_digits(mark)}(?:[eE][-+]?[0-9]+)?)")
    numbers = _floats(amount.str.replace_all(f"[^-+0-9eE{mark}]", ""), mark)
    negative = text.str.contains(rf"^[^0-9]*[({_MINUS}]|-\s*$").cast(pl.Float64)
    percent = text.str.contains("%", literal=True).cast(pl.Float64)
    return numbers * (1 - 2 * negative) / (1 + 99 * percent)


def spell_unambiguously(numbers: pl.Series, mark: str) -> pl.Series:
    """Floats as text with this decimal mark, which can never be taken for thousands."""
    text = numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return text.str.replace(r"\.[0-9]{3}$", "${0}0").str.replace(".", mark, literal=True)
