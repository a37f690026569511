"""Each used column becomes a scaled number or the number of its level, and NULL if it is blank."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from covey.runtime.gate import Floats
from covey.storage.sql.positions import position_coordinates
from covey.storage.sql.spelling import category_text
from covey.storage.sql.steps import Plan, Step, column
from covey.storage.sql.terms import Term, call, cases, double, name, number, plus, text, times
from covey.table.spellings import MISSING, SYNONYMS, spell_number
from covey.workflow.prepare.encoder import ROUNDER, round_off
from covey.workflow.prepare.encodings import (
    Encoding,
    LevelEncoding,
    NumberEncoding,
    PositionEncoding,
)

_READ = Step((0,), "read", "The columns that the model uses. Dates are days since 1970.")
_PARSED = Step((2,), "parsed", "Missing-value codes, NaN and infinity are blanks.")
_ENCODED = Step((3,), "encoded", "Numbers are capped and scaled, and levels are numbered.")

_SECONDS_A_DAY = 86_400
_LARGEST = 1e308

# Some engines stop the whole query at an overflow, so even a column without caps ends here.
_SQUARABLE = 1e100

# A level that is a number is known to fifteen digits.
_LEVEL_PRECISION = 1e-14


class Feature(NamedTuple):
    """A column's name in the query. A level's number picks a row of `points`."""

    alias: str
    points: Floats | None


def rounded(value: Term) -> Term:
    """As `round_off` does it, so that ties fall as they do in covey."""
    return plus(exp.Paren(this=plus(value, ROUNDER)), -ROUNDER)


def features_of(plan: Plan, encoding: Encoding, donated: Floats, rounds: bool) -> list[Feature]:
    """`donated` are the donors' coordinates in this column. A longitude brings its latitude's."""
    if not isinstance(encoding, PositionEncoding):
        return [_feature(plan, encoding, donated, rounds)]
    if not encoding.is_longitude:
        return []
    angles = (
        _number(plan, NumberEncoding(p), donated) for p in (encoding.parsing, encoding.partner)
    )
    reach = encoding.reach
    scaling = replace(encoding, centre=0, spread=encoding.unit, low=reach and -reach, high=reach)
    values = (_scaled(axis, scaling) for axis in position_coordinates(plan, encoding, *angles))
    return [Feature(plan.define(_ENCODED, "x", rounded(x) if rounds else x), None) for x in values]


def _feature(plan: Plan, encoding: Encoding, donated: Floats, rounds: bool) -> Feature:
    if isinstance(encoding, NumberEncoding):
        value = _scaled(_number(plan, encoding, donated), encoding)
        return Feature(plan.define(_ENCODED, "x", rounded(value) if rounds else value), None)
    is_coded = encoding.parsing.kind == "coded"
    level = (
        _code(_number(plan, encoding, donated), encoding) if is_coded else _level(plan, encoding)
    )
    points = np.array(encoding.points) * encoding.weight
    return Feature(plan.define(_ENCODED, "level", level), round_off(points) if rounds else points)


def _number(plan: Plan, encoding: Encoding, donated: Floats) -> str:
    engine, parsing = plan.engine, encoding.parsing
    if isinstance(encoding, NumberEncoding) and parsing.kind == "date":
        template = engine.seconds_of_day if _is_time(encoding, donated) else engine.seconds
        seconds = double(engine.filled(template, column(parsing.name)))
        value: Term = exp.Div(this=seconds, expression=number(_SECONDS_A_DAY), typed=True)
    elif engine.as_number:
        value = engine.filled(engine.as_number, column(parsing.name))
    else:
        value = double(column(parsing.name))
    read = plan.define(_READ, "number", value)
    # NaN is above every number, or else compares as false.
    is_real: Term = exp.LT(this=call("ABS", name(read)), expression=number(_LARGEST))
    if parsing.missing_codes:
        is_real = is_real.and_(name(read).isin(*map(number, parsing.missing_codes)).not_())
    return plan.define(_PARSED, "value", cases([(is_real, name(read))], None))


def _is_time(encoding: NumberEncoding, donated: Floats) -> bool:
    """Whether its values are fractions of a day, as no real column of dates would be."""
    usual = encoding.centre + encoding.spread * donated.mean() / (encoding.weight or 1)
    return bool(abs(encoding.origin) <= 2 if encoding.bend else 0 <= usual <= 1)


def _scaled(alias: str, encoding: NumberEncoding) -> Term:
    low = -_SQUARABLE if encoding.low is None else encoding.low
    high = _SQUARABLE if encoding.high is None else encoding.high
    caps = [
        (beyond(this=name(alias), expression=number(cap)), number(cap))
        for beyond, cap in ((exp.LT, low), (exp.GT, high))
    ]
    value, sign = cases(caps, name(alias)), encoding.bend or 1
    if encoding.bend:
        value = call("LN", call("ABS", plus(value, -encoding.origin)))
    return times(sign * encoding.weight / encoding.spread, plus(value, -sign * encoding.centre))


def _unseen(encoding: LevelEncoding) -> Term | None:
    """The level of rare values, if there is one."""
    return number(len(encoding.keys)) if len(encoding.points) > len(encoding.keys) else None


def _equalities(alias: str, encoding: LevelEncoding) -> list[tuple[Term, Term]]:
    """A branch for each level that is a number."""
    branches: list[tuple[Term, Term]] = []
    for place, key in enumerate(encoding.keys):
        with suppress(ValueError):
            if not np.isfinite(value := float(key)) or spell_number(value) != key:
                continue
            gap = call("ABS", plus(name(alias), -value)) <= number(_LEVEL_PRECISION * abs(value))
            branches.append(
                (name(alias).eq(number(value)) if key.isdigit() else gap, number(place))
            )
    return branches


def _code(alias: str, encoding: LevelEncoding) -> Term:
    return _with_unseen(_equalities(alias, encoding), name(alias).is_(exp.Null()).not_(), encoding)


def _level(plan: Plan, encoding: LevelEncoding) -> Term:
    parsing, engine = encoding.parsing, plan.engine
    written = exp.Cast(this=column(parsing.name), to=exp.DataType.build("text"))
    blanks = sorted(MISSING.difference(parsing.real_levels))
    known = [*encoding.keys, *(blanks if _unseen(encoding) else ())]
    key = category_text(plan, plan.define(_READ, "text", written), known)
    branches: list[tuple[Term, Term]] = []
    for place, level in enumerate(encoding.keys):
        words = [text(level), *(text(word) for word in SYNONYMS if SYNONYMS[word] == level)]
        branches.append(
            (name(key).isin(*words) if words[1:] else name(key).eq(words[0]), number(place))
        )
    if _equalities(key, encoding):
        # 7, 007 and 7.0 are one level.
        read = double(call("REPLACE", name(key), text(","), text(".")))
        value = cases([(engine.filled(engine.is_number, name(key)), read)], None)
        branches += _equalities(plan.define(_PARSED, "value", value), encoding)
    return _with_unseen(branches, name(key).isin(*map(text, blanks)).not_(), encoding)


def _with_unseen(
    branches: list[tuple[Term, Term]], is_filled: Term, encoding: LevelEncoding
) -> Term:
    rare = _unseen(encoding)
    return cases([*branches, (is_filled, rare)] if rare else branches, None)
