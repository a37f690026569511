"""A rule's conditions in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from covey.table.spellings import category_key, spell_number
from covey.workflow.describe.phrasing import EXACT, listed, opening, value_text
from covey.workflow.describe.terms import Term
from covey.workflow.describe.vocabulary import answer_of
from covey.workflow.summary.clusters import Condition

_BOUNDS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "in": "is"}
_COUNTS = {"<": "fewer than", "<=": "at most", ">": "more than", ">=": "at least"}
_SIDES = {"latitude": ("south", "north"), "longitude": ("west", "east")}
_MOMENTS = {"<": "before {}", ">=": "{} or later"}

# A longer range keeps its round ends, as in "above 1000 but below 5000".
_SHORT_RANGE = 9


def rule_text(
    conditions: Sequence[Condition], terms: Mapping[str, Term], opens: bool = True
) -> str:
    """Such as "Income above 60,000 and at most 2 visits", with a capital if it `opens` a line."""
    parts = [
        _column_text(list(own), terms[column])
        for column, own in groupby(conditions, lambda condition: condition.column)
    ]
    if len(parts) > 1 and any(", " in part for part in parts):
        text = f"{'; '.join(parts[:-1])}; and {parts[-1]}"
    else:
        text = listed(parts) or "all rows"
    return opening(text, "Rows with") if opens else text


def _column_text(conditions: Sequence[Condition], term: Term) -> str:
    first, *others = conditions
    blank = " (or blank)" * all(condition.or_blank for condition in conditions)
    if not (term.levels or others) and first.operator == "in":
        return f"no {term.words}{blank}" if term.is_count else f"zero {term.heading}{blank}"
    if term.is_count and not others and first.numbers[0] > 1:
        return f"{_COUNTS[first.operator]} {_value(first, term)} {term.words}{blank}"
    if term.is_whole and term.role != "date":
        conditions = _closed(conditions)
    if [one.operator for one in conditions] == [">=", "<="] or (others and term.role in _SIDES):
        low, high = (_value(condition, term) for condition in conditions)
        return f"{term.heading} {f'is {low}' if low == high else f'from {low} to {high}'}{blank}"
    return f"{term.heading} {' but '.join(_test(one, term) for one in conditions)}{blank}"


def _closed(bounds: Sequence[Condition]) -> Sequence[Condition]:
    """A short range of whole numbers by its members, so that "above 2 but below 4" is "3"."""
    if [one.operator[0] for one in bounds] != [">", "<"]:
        return bounds
    lower, upper = bounds
    low = math.floor(lower.numbers[0]) + 1 if lower.operator == ">" else lower.numbers[0]
    high = math.ceil(upper.numbers[0]) - 1 if upper.operator == "<" else upper.numbers[0]
    if high - low >= _SHORT_RANGE:
        return bounds
    return [
        replace(lower, operator=">=", numbers=(low,)),
        replace(upper, operator="<=", numbers=(high,)),
    ]


def _test(condition: Condition, term: Term) -> str:
    if term.levels:
        keys = map(category_key, condition.texts or map(spell_number, condition.numbers))
        levels = [term.levels[key] for key in dict.fromkeys(keys) if key in term.levels]
        answers = {True: "yes", False: "no", None: ""}
        words = [answers[answer_of(term, level)] or level for level in levels]
        return f"is {'not ' * (condition.operator == 'not in')}{listed(words, 'or')}"
    if term.role == "date":
        return _MOMENTS[condition.operator].format(_value(condition, term))
    if term.role in _SIDES and condition.operator != "in":
        side = _SIDES[term.role][">" in condition.operator]
        return f"{'at or ' * ('=' in condition.operator)}{side} of {_value(condition, term)}"
    return f"{_BOUNDS[condition.operator]} {_value(condition, term)}"


def _value(condition: Condition, term: Term) -> str:
    if condition.texts:
        return condition.texts[0].removesuffix(":00")
    if term.role == "date":
        return spell_number(condition.numbers[0])
    return value_text(condition.numbers[0], term.role, term.unit, EXACT)
