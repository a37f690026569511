"""A rule's conditions as a SQL expression."""

from collections.abc import Callable, Sequence

from covey.workflow.summary.clusters import Condition, ValueKind

Literal = Callable[[float | str, ValueKind], str]


def standard_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def standard_literal(value: float | str, kind: ValueKind) -> str:
    """Dates are plain strings, which SQLite can compare and other engines convert."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if kind == "boolean":
        return "TRUE" if value else "FALSE"
    return repr(float(value) + 0.0).removesuffix(".0")


def conditions_sql(
    conditions: Sequence[Condition],
    name: Callable[[str], str] = standard_name,
    literal: Literal = standard_literal,
) -> str:
    """True for the rows that pass. A dialect gives its own way to write a name and a value.

    >>> conditions_sql([Condition("age", "number", ">", (30.0,), missing_codes=(999.0,))])
    'NULLIF("age", 999) > 30'
    """
    return " AND ".join(_sql(one, name(one.column), literal) for one in conditions) or "1 = 1"


def _wrapped(column: str, west: float, literal: Literal) -> str:
    """Longitudes are written from -180 to 360, so one of the two turns may be needless."""
    turns = [f"WHEN {column} < {literal(west, 'number')} THEN 360"] * (west > -180)
    turns += [f"WHEN {column} > {literal(west + 360, 'number')} THEN -360"] * (west < 0)
    return f"({column} + CASE {' '.join(turns)} ELSE 0 END)"


def _sql(condition: Condition, column: str, literal: Literal) -> str:
    for code in condition.missing_codes:
        column = f"NULLIF({column}, {literal(code, 'number')})"
    if condition.west is not None:
        column = _wrapped(column, condition.west, literal)
    values = [literal(value, condition.kind) for value in condition.numbers or condition.texts]
    if len(values) == 1:
        sign = {"in": "=", "not in": "<>"}.get(condition.operator, condition.operator)
        test = f"{column} {sign} {values[0]}"
    else:
        test = f"{column} {condition.operator.upper()} ({', '.join(values)})"
    return f"({test} OR {column} IS NULL)" if condition.or_blank else test
