"""What each column is called in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from covey.table.spellings import category_key
from covey.workflow.describe.phrasing import shared_start, shortened
from covey.workflow.describe.variables import Variable

# A name of one such column still fits in a table's cell.
_LONGEST_WORDS = 36
_LONGEST_HEADING = 80

_BREAKS = re.compile(
    r"_+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[a-z]{2})\.(?=[A-Za-z]{2})"
)
_BRACKETED_UNIT = re.compile(r"(?: |(?<=[a-z]{3}))[(\[][^()\[\]]{1,12}[)\]]$")
_TRAILING_UNIT = re.compile(r" (?:mm|cm|km|kg|g|ml|usd|eur|gbp|pct)$", re.IGNORECASE)
_COUNT_OF = re.compile(r"^(?:number of|count of|no\.? of|num|nb|n|#) (?=\w{3})")
_AMOUNT_OF = re.compile(r"^(?:mnt|amt) (.+)")
_PLURAL = re.compile(r"[a-z]{2}(?:[^sui\W]s|ren)(?:$| (?:per|since|in|on|to|at|last|this) )")
_AMOUNTS = re.compile(
    r"\b(?:sales|charges|earnings|savings|fees|costs|wages|assets|miles|(?:ex|im)ports)\b"
)

# A plural that goes past this is as likely an amount of money as a count.
_LARGEST_COUNT = 1000


@dataclass(frozen=True, eq=False)
class Term:
    """A column in words: the `heading` is for rules, and the shorter `words` are for names.

    `levels` holds how each level is written, by its key. A count can be "many" or "few".
    """

    heading: str
    words: str
    role: str
    unit: str
    is_count: bool
    levels: dict[str, str]
    is_whole: bool = False


def terms_of(
    variables: Sequence[Variable], roles: Sequence[str], units: Sequence[str]
) -> list[Term]:
    """Each column's term. No two columns get the same words."""
    names = [shortened(variable.name, 1000) for variable in variables]
    headings = _distinct([_spoken(name) for name in names], names)
    subjects = _distinct([_subject(heading) for heading in headings], headings)
    columns = zip(
        variables,
        _cut(headings, _LONGEST_HEADING),
        _cut(subjects, _LONGEST_WORDS),
        roles,
        units,
        strict=True,
    )
    return [
        Term(
            heading,
            words,
            role,
            unit,
            role == "number" and not unit and _is_count(variable, heading, words),
            {category_key(level): shortened(level, _LONGEST_HEADING) for level in variable.levels},
            variable.is_whole,
        )
        for variable, heading, words, role, unit in columns
    ]


def _spoken(name: str) -> str:
    """
    >>> [_spoken(name) for name in ("MonthlyCharges", "CASH_ADVANCE_TRX", "pH", "NOx(GT)")]
    ['monthly charges', 'cash advance TRX', 'pH', 'NOx(GT)']
    """

    def lowered(word: re.Match[str]) -> str:
        text = word[0]
        is_shouted = text.isupper() and len(text) > 3 and re.search("[AEIOU]", text)
        return text.lower() if is_shouted or (text.istitle() and len(text) > 1) else text

    spaced = " ".join(_BREAKS.sub(" ", name).split()) or name
    return re.sub(r"\b[^\W\d]+\b", lowered, spaced)


def _subject(heading: str) -> str:
    """The heading without its unit, or the "number of" that "many" makes needless."""
    words = _TRAILING_UNIT.sub("", _BRACKETED_UNIT.sub("", heading)).rstrip("?: ")
    return _AMOUNT_OF.sub(r"\1 amount", _COUNT_OF.sub("", words)) or heading


def _is_count(variable: Variable, heading: str, words: str) -> bool:
    numbers = variable.numbers
    if not len(numbers) or not variable.is_whole or numbers[0] < 0 or not _PLURAL.search(words):
        return False
    is_small = bool(numbers[-1] <= _LARGEST_COUNT) and not _AMOUNTS.search(words)
    return is_small or bool(_COUNT_OF.match(heading))


def _distinct(texts: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    uses = Counter(text.casefold() for text in texts)
    return [
        text if uses[text.casefold()] == 1 else fallback
        for text, fallback in zip(texts, fallbacks, strict=True)
    ]


def _cut(texts: Sequence[str], most: int) -> list[str]:
    """Long texts keep the words in which they differ, as the questions of a survey must."""
    long = [text for text in texts if len(text) > most]

    def cut(text: str) -> str:
        shared = max((shared_start(text, other) for other in long if other != text), default=0)
        start = text.rfind(" ", 0, shared) + 1 or shared
        # A shared "how" or "total" is too little to drop.
        rest = text[start:] if most // 3 <= start < len(text) else text
        if len(rest) <= most:
            return rest
        return (
            rest[:most].rpartition(" ")[0] if " " in rest[most // 2 : most] else rest[: most - 1]
        ) + "…"

    return _distinct([cut(text) if len(text) > most else text for text in texts], texts)
