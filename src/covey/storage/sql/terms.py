"""Small SQLGlot expressions, shaped to stay within every engine's limits."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

Term = exp.Expr

# SQLite allows 127 arguments to a function, and it and DuckDB 1,000 levels to an expression.
_MOST_IN_A_ROW = 32


def number(value: float) -> Term:
    """Every digit of the number."""
    return exp.Literal(this=repr(float(value) + 0.0).removesuffix(".0"), is_string=False)


def text(value: str) -> Term:
    return exp.Literal.string(value.replace("\0", ""))


def name(alias: str) -> Term:
    """A value that an earlier step has worked out."""
    return exp.Var(this=alias)


def double(value: Term) -> Term:
    return exp.Cast(this=value, to=exp.DataType.build("double"))


def call(function: str, *arguments: Term) -> Term:
    """A function that every engine spells alike."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def plus(value: Term, amount: float) -> Term:
    if not amount:
        return value
    return (exp.Add if amount > 0 else exp.Sub)(this=value, expression=number(abs(amount)))


def times(factor: float, value: Term) -> Term:
    if factor == 1:
        return value
    is_sum = isinstance(value, exp.Add | exp.Sub)
    return exp.Mul(this=number(factor), expression=exp.Paren(this=value) if is_sum else value)


def squared(value: Term) -> Term:
    return call("POWER", value, number(2))


def total(terms: Sequence[Term]) -> Term:
    if len(terms) > _MOST_IN_A_ROW:
        return total([exp.Paren(this=total(group)) for group in _groups(terms)])
    if not terms:
        return double(number(0))
    return reduce(lambda left, right: exp.Add(this=left, expression=right), terms)


def least(terms: Sequence[Term], function: str) -> Term:
    """The terms are all NULL or none is, so it does not matter how the `function` treats that."""
    if len(terms) > _MOST_IN_A_ROW:
        return least([least(group, function) for group in _groups(terms)], function)
    return terms[0] if len(terms) == 1 else call(function, *terms)


def _groups(terms: Sequence[Term]) -> list[Sequence[Term]]:
    return [terms[at : at + _MOST_IN_A_ROW] for at in range(0, len(terms), _MOST_IN_A_ROW)]


def cases(
    branches: Sequence[tuple[Term, Term]], otherwise: Term | None, of: Term | None = None
) -> Term:
    """The value of the first branch whose test holds, or equals `of` if that is given."""
    if not branches:
        return otherwise or exp.Null()
    tests = [exp.If(this=test, true=value) for test, value in branches]
    return exp.Case(this=of, ifs=tests, default=otherwise)


def looked_up(alias: str, values: Sequence[float], otherwise: float | None = None) -> Term:
    """The value at place `alias`. The commonest is left to ELSE, unless `otherwise` needs it."""
    if otherwise is None:
        otherwise = Counter(values).most_common(1)[0][0]
    branches = [(number(at), number(v)) for at, v in enumerate(values) if v != otherwise]
    # One float makes floats of them all, where engines would compute with slow decimals.
    return cases(branches, double(number(otherwise)), of=name(alias))


def is_null(alias: str) -> Term:
    return exp.Is(this=name(alias), expression=exp.Null())
