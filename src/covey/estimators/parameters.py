"""Rules for parameters, checked once at the edge and in a few microseconds."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from reprlib import repr as short_repr
from threading import local
from typing import Any, NamedTuple

import numpy as np

from covey.errors import CoveyError


class ParameterError(CoveyError, TypeError):
    """A parameter has a wrong type or value. Like scikit-learn's, it is both kinds of error."""


class Rule(NamedTuple):
    """What a parameter may be: a test, and the same in words."""

    accepts: Callable[[Any], object]
    wanted: str


def either(*rules: Rule) -> Rule:
    return Rule(
        lambda value: any(rule.accepts(value) for rule in rules),
        " or ".join(rule.wanted for rule in rules),
    )


def one_of(*options: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in options, ", ".join(map(repr, options))
    )


def whole(least: int) -> Rule:
    return Rule(
        lambda value: isinstance(value, (int, Integral)) and int(value) >= least,
        f"a whole number of at least {least}",
    )


def number(least: float) -> Rule:
    return Rule(
        lambda value: isinstance(value, (float, Real)) and least <= float(value) < np.inf,
        f"a number of at least {least}",
    )


NONE = Rule(lambda value: value is None, "None")
FLAG = Rule(lambda value: isinstance(value, (bool, np.bool_)), "True or False")
POSITIVE = Rule(lambda value: number(0).accepts(value) and value > 0, "a number above 0")
FUNCTION = Rule(callable, "a function")
ARRAY = Rule(
    lambda value: (
        not np.isscalar(value) and (hasattr(value, "__len__") or hasattr(value, "__array__"))
    ),
    "an array",
)
SEED = either(
    Rule(
        lambda value: isinstance(value, Integral) and 0 <= int(value) < 2**32, "from 0 to 2**32 - 1"
    ),
    NONE,
    Rule(lambda value: isinstance(value, np.random.RandomState), "a numpy.random.RandomState"),
)


def check_parameters(owner: str, rules: Mapping[str, Rule], values: Mapping[str, Any]) -> None:
    """Raise a `ParameterError` for the first value that breaks its rule."""
    for name, rule in rules.items():
        if not rule.accepts(values[name]):
            raise ParameterError(
                f"The {name!r} parameter of {owner} must be {rule.wanted}. "
                f"Got {short_repr(values[name])} instead."
            )


_spare = local()


def random_state_for(seed: Any) -> np.random.RandomState:
    """The generator that scikit-learn makes of a `SEED`, good until this thread's next call.

    Making a generator takes as long as a small fit, so each thread reseeds one.
    """
    if seed is None:
        return np.random.mtrand._rand
    if isinstance(seed, np.random.RandomState):
        return seed
    if not hasattr(_spare, "generator"):
        _spare.generator = np.random.RandomState()
    _spare.generator.seed(seed)
    return _spare.generator
