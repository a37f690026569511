"""How people say that a column is high or low, or has a level."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from covey.table.spellings import category_key
from covey.workflow.describe.phrasing import listed, shortened
from covey.workflow.describe.terms import Term

_LONGEST_LEVEL = 28

# The words for low and high. What the pattern's group matches is kept as the subject.
_ADJECTIVES = [
    (re.compile(pattern), low, high)
    for pattern, low, high in [
        (r"(?:(\w+) )?age(?: years| in years)?", "younger", "older"),
        (
            r"()(?:(?:year|date)(?: of)? birth|birth ?(?:year|date|day)|born|dob)",
            "older",
            "younger",
        ),
        (r"()(?:lat|latitude)", "southern", "northern"),
        (r"()(?:lon|lng|long|longitude)", "western", "eastern"),
        (r"(?:(.+) )?length", "short", "long"),
        (r"(?:(.+) )?width", "narrow", "wide"),
        (r"(?:(.+) )?depth", "shallow", "deep"),
        (r"((?:.+ )?(?:tenure|duration|distance|perimeter))", "short", "long"),
        (r"((?:.+ )?(?:size|area|radius|diameter))", "small", "large"),
        (r"(year|hour)", "early", "late"),
    ]
]

# The level of such a column says enough by itself, as "Female" and "Winter" do.
_KINDS = re.compile(
    r"\b(?:gender|sex|genre|type|category|status|marital|species|variety|country|city|state|region"
    r"|seasons?|month|day|weekday|week|segment|class|kind|name|group|method|channel|job|occupation"
    r"|brand|product|retailer|department|industry)$"
)
_VAGUE = re.compile(
    r"(?:very )?(?:low|medium|high|small|large|good|bad|fair|poor)|other|others|unknown|none|normal"
    r"|standard|all|any|both|mixed"
)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_CALENDAR = {name[:end].lower(): name for name in f"{_MONTHS} {_DAYS}".split() for end in (3, 4, 9)}
_YES, _NO = frozenset({"1", "y", "t", "ja", "oui", "sí"}), frozenset({"0", "n", "f", "nein", "non"})
_ASKING = re.compile(r"(?:(is|was|has|have|had) )?(.+?)(?: (?:flag|flg|yn|ind|indicator))?")


class Phrase(NamedTuple):
    """Such as "high" and "income". Phrases with one adjective can share it."""

    adjective: str
    subject: str

    def __str__(self) -> str:
        return f"{self.adjective} {self.subject}".strip()


def extent(term: Term, is_high: bool, very: bool = False) -> Phrase:
    """That a number or date is high or low."""
    low, high, subject = _adjectives(term)
    adjective = high if is_high else low
    if very and adjective.endswith(("er", "ern")):
        return Phrase(
            adjective[:-1] + "st" if adjective[-1] == "r" else f"far {adjective}", subject
        )
    return Phrase("very " * very + adjective, subject)


def compared(term: Term, is_higher: bool) -> Phrase:
    """That a number or date is higher or lower than another."""
    adjective, subject = extent(term, is_higher)
    if adjective.endswith("ern"):
        return Phrase(f"farther {adjective[:-3]}", subject)
    irregular = {"many": "more", "early": "earlier", "older": "older", "younger": "younger"}
    return Phrase(irregular.get(adjective, adjective.removesuffix("e") + "er"), subject)


def level_phrase(term: Term, levels: Sequence[str]) -> str:
    """That a category has one of these levels."""
    if len(levels) == 1 and (answer := answer_of(term, levels[0])) is not None:
        return _answered(term.words, answer)
    texts = [_level_words(level) for level in levels]
    if re.search(r"\b(?:month|day|weekday)\b", term.words):
        texts = [_CALENDAR.get(text.casefold(), text) for text in texts]
    text, column = listed(texts, "or"), term.words
    if not text.isascii() and text.upper() == text.lower():
        return f"{column}: {text}"
    is_wordy = all(re.fullmatch(r"[^\W\d]\D{2,}", text) for text in texts)
    is_place = re.search(r"\b(?:country|state)$", column) and all(map(str.isalpha, texts))
    if not (is_wordy or is_place):
        return f"{column} {text}"
    if any(_VAGUE.fullmatch(text.casefold()) for text in texts):
        return f"{text} {column}"
    names_column = set(column.casefold().split()) & set(text.casefold().split())
    is_clear = _KINDS.search(column) or names_column or len(texts[0].split()) > 2
    return text if is_clear else f"{text} {column}"


def answer_of(term: Term, level: str) -> bool | None:
    """Whether a level is yes or no, if it is either."""
    key = category_key(level)
    if term.role == "yes/no" or level.casefold() in ("yes", "no", "true", "false"):
        return True if key in _YES else False if key in _NO else None
    return None


def _adjectives(term: Term) -> tuple[str, str, str]:
    for pattern, low, high in _ADJECTIVES:
        if match := pattern.fullmatch(term.words):
            return low, high, match[1] or ""
    if term.role == "date":
        return "early", "late", term.words
    return ("few", "many", term.words) if term.is_count else ("low", "high", term.words)


def _answered(words: str, is_yes: bool) -> str:
    asked = _ASKING.fullmatch(words)
    verb, subject = asked.groups() if asked else (None, words)
    if is_yes:
        return f"has {subject}" if verb in ("has", "have", "had") else subject
    is_state = verb in ("is", "was") or re.match(r"\w{2,}[^e]ed\b", subject)
    is_state = is_state or re.search(r"(?:\w{4}ive|citizen|member|smoker|owner)$", subject)
    return f"{'not' if is_state else 'no'} {subject}"


def _level_words(level: str) -> str:
    """A level without a remark in brackets, and not in capitals unless it is an abbreviation."""
    text = shortened(level, 1000)
    text = re.sub(r"(?<=\w) \(.*\)$", "", text) if len(text) > _LONGEST_LEVEL else text
    text = re.sub(r"(?<=[a-z])_(?=[a-z])", " ", text)
    is_shouted = text.isupper() and text.isalpha() and len(text) > 3
    is_word = is_shouted and 3 * len(re.findall("[AEIOU]", text)) > len(text)
    return shortened(text.lower() if is_word else text, _LONGEST_LEVEL)
