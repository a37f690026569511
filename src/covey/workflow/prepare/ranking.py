"""The order of a category's levels, where their words imply one."""

import re
from collections.abc import Sequence

# Each scale rises from left to right, and "/" joins words of one rank.
_SCALES = [
    "none, very low, low, medium/moderate/mid/middle/average/normal/med, high, very high",
    "xxs, xs/extra small, s/small, m/medium, l/large/big, xl/extra large, xxl, xxxl",
    "none, mild/light, moderate, severe/heavy, critical/extreme",
    "terrible/very bad/very poor, bad/poor, fair/average/ok, good, very good, great/premium, "
    "excellent/ideal, outstanding",
    "strongly disagree, disagree, somewhat disagree/slightly disagree, "
    "neutral/neither agree nor disagree/undecided, somewhat agree/slightly agree, agree, "
    "strongly agree",
    "very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, somewhat dissatisfied, neutral, "
    "somewhat satisfied, satisfied, very satisfied",
    "very unlikely, unlikely, somewhat unlikely, neutral, somewhat likely, likely, very likely",
    "never, rarely/seldom, occasionally, sometimes, often/frequently, usually/very often, always",
    "never, yearly/annually, quarterly, monthly, fortnightly, weekly, daily",
    "none, bronze, silver, gold, platinum, diamond",
    "negative, neutral, positive",
    "beginner/novice, intermediate, advanced, expert",
    "intern, junior/entry, mid, senior, lead, principal",
    "none, primary, secondary/high school, some college, associate, "
    "bachelor/bachelors/bachelor's/tertiary, master/masters/master's, phd/doctorate",
]
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]

_AMOUNT = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)(k\b)?")
_BELOW = re.compile(r"<|≤|\b(?:under|below|less|fewer|up to)\b")
_ABOVE = re.compile(r">|≥|\+|\b(?:over|above|more|older|plus)\b")
_BAND = re.compile(r"\d\s*k?\s*(?:-|\N{EN DASH}|to|, )\s*\D?\d")
_LINKS = frozenset({"to", "than", "or", "and"})


def rank_levels(keys: Sequence[str]) -> list[str] | None:
    """The levels from lowest to highest, if they are a known scale or bands of one quantity.

    >>> rank_levels(["high", "low", "medium"]), rank_levels(["65+", "18-64", "under 18"])
    (['low', 'medium', 'high'], ['under 18', '18-64', '65+'])
    """
    words = {key: re.sub(r"[-_]", " ", key) for key in keys}
    for ranks in _RANKS:
        if len({ranks.get(word, -1) for word in words.values()} - {-1}) == len(keys):
            return sorted(keys, key=lambda key: ranks[words[key]])
    if not any(_BAND.search(key) or _BELOW.search(key) or _ABOVE.search(key) for key in keys):
        return None
    starts = {key: _start(key) for key in keys}
    units = {
        word.removesuffix("s")
        for key in keys
        for word in re.findall(r"[^\W\d]+", _ABOVE.sub("", _BELOW.sub("", _AMOUNT.sub(" ", key))))
        if word not in _LINKS
    }
    if len(units) > 1 or len(set(starts.values()) - {None}) < len(keys):
        return None
    return sorted(keys, key=lambda key: starts[key] or ())


def _start(key: str) -> tuple[float, int] | None:
    if not (amount := _AMOUNT.search(key)):
        return None
    value = float(amount[1].replace(",", "")) * (1000 if re.search(r"\dk\b", key) else 1)
    value *= -1 if re.match(r"[(\[]?-", key) else 1
    return value, bool(_ABOVE.search(key)) - bool(_BELOW.search(key))
