"""Numbers, dates and names, written the way a reader expects."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.workflow.lengths import angle_text
from covey.workflow.prepare.globe import BOUNDS

_MINUTES_A_DAY = 24 * 60

# All the figures that a float is sure to hold.
EXACT = 15


def value_text(value: float, role: str = "number", unit: str = "", figures: int = 3) -> str:
    """A value to so many figures. Dates count days from 1970, and times parts of a day.

    >>> value_text(0.456, unit="%"), value_text(-61234.5, unit="$"), value_text(2.5, unit="kg")
    ('45.6%', '-$61,234', '2.5 kg')
    """
    if role == "date":
        if 0 <= value < 1:
            return "{:02}:{:02}".format(*divmod(int(value * _MINUTES_A_DAY + 1e-6), 60))
        return str(np.datetime64(math.floor(value), "D"))
    if role in BOUNDS:
        return angle_text(value, role, min(figures, 10))
    sign, size = "-" * (value < 0), abs(value) * (100 if unit == "%" else 1)
    if 1e-6 <= size < 1e15:
        places = max(0, figures - 1 - math.floor(math.log10(size)))
        # Years read badly with a separator.
        digits = f"{size:{',' * (size >= 10_000)}.{places}f}"
        digits = digits.rstrip("0").rstrip(".") if places else digits
    else:
        digits = f"{size:.{figures}g}"
    if unit and unicodedata.category(unit[-1]) == "Sc":
        return f"{sign}{unit}{digits}{'0' * (digits[-2:-1] == '.')}"
    return f"{sign}{digits}{' ' * unit[:1].isalpha()}{unit}"


def cell_texts(values: Floats | Labels, role: str, unit: str) -> list[str]:
    """Single rows' values, to about as many figures as a person would type. A blank is ""."""
    if isinstance(values, Labels):
        return [shortened(values.levels[code], 80) if code >= 0 else "" for code in values.codes]
    return ["" if math.isnan(v) else value_text(v, role, unit, 6) for v in values.tolist()]


def told_apart(values: Sequence[float], role: str, unit: str) -> list[str]:
    """The values to three figures, or to as many more as it takes for them to differ."""
    for figures in range(3, 10):
        texts = [value_text(value, role, unit, figures) for value in values]
        if len(set(texts)) == len(set(values)):
            return texts
    return [value_text(value, role, unit) for value in values]


def percent(share: float) -> str:
    """A whole percentage, which is 0% or 100% only when it is exactly so."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many characters, or words, the two begin with in common."""
    unlike = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(unlike, min(len(first), len(second)))


def shortened(text: str, most: int) -> str:
    """`text` on one line, in at most `most` printable characters."""
    line = " ".join("".join(map(_printable, text[: 4 * most])).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def opening(text: str, filler: str) -> str:
    """`text` at the start of a line. A spreadsheet would run one that starts with =, +, - or @.

    >>> opening("high pH", "With"), opening("pH 7", "With"), opening("=a", "With")
    ('High pH', 'pH 7', 'With =a')
    """
    return capitalised(text) if text[:1].isalnum() else f"{filler} {text}"


def capitalised(text: str) -> str:
    """With a capital, if `text` starts with an ordinary word, and not a symbol such as pH or x."""
    first = re.split(r"\W", text)[0]
    is_word = first.isalpha() and first.islower() and (len(first) > 2 or first in ("no", "at"))
    return text[0].upper() + text[1:] if is_word else text


def _printable(character: str) -> str:
    # Persian, Indic scripts and emoji are spelled with the two joiners.
    return character if character.isprintable() or character in "\u200c\u200d" else " "
