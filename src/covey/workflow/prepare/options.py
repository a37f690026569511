"""What the user may overrule."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from covey.errors import CoveyError
from covey.table.source import Table
from covey.table.spellings import find_name, quoted, suggest

NUMBER, CATEGORY, ORDERED, YES_NO, DATE = "number", "category", "ordered category", "yes/no", "date"
IDENTIFIER, TEXT, CONSTANT, EMPTY = "identifier", "free text", "constant", "mostly empty"
LATITUDE, LONGITUDE = "latitude", "longitude"
DATE_ORDERS = {"day-first date": True, "month-first date": False}
CLUSTERED_ROLES = (NUMBER, CATEGORY, ORDERED, YES_NO, LATITUDE, LONGITUDE)
ROLES = (*CLUSTERED_ROLES, DATE, *DATE_ORDERS, IDENTIFIER, TEXT, CONSTANT, EMPTY)
SCALES = ("auto", "standard", "range", "none")

_SHORT_ROLES = {"ordered": ORDERED, "id": IDENTIFIER, "text": TEXT}

# A heavier column than this leaves the others no say at all.
_HEAVIEST = 1000


@dataclass(frozen=True)
class PrepareOptions:
    """The user's word on the columns. A lone string stands for one name.

    Attributes
    ----------
    use
        Cluster on these columns alone, even if they are dates or look like identifiers.
    ignore, compare
        Leave these out. Those in `compare` are still read, to be set against the clusters.
    roles
        One of `ROLES` for a column, or its levels in order: ``["S", "M", "L"]`` or ``"S<M<L"``.
    weights
        What to multiply a scaled column by, in place of the weight that covey would give it.
    scale
        "auto" corrects skew, caps extremes and weighs columns. "standard" gives plain standard
        scores, "range" divides by the range of the middle 99%, and "none" leaves numbers alone.
    """

    use: Iterable[str] | None = None
    ignore: Iterable[str] | None = ()
    compare: Iterable[str] | None = ()
    roles: Mapping[str, str | Sequence[str]] | None = field(default_factory=dict)
    weights: Mapping[str, float] | None = field(default_factory=dict)
    scale: str | bool | None = "auto"


@dataclass(frozen=True)
class Wishes:
    """The options, checked, under the table's own names. `orders` holds the levels given."""

    use: tuple[str, ...] | None
    ignore: tuple[str, ...]
    compare: tuple[str, ...]
    roles: Mapping[str, str]
    orders: Mapping[str, tuple[str, ...]]
    weights: Mapping[str, float]
    scale: str


def check_options(options: PrepareOptions, table: Table) -> Wishes:
    use = None if options.use is None else _names(options.use, "use", table)
    ignore, compare = (_names(getattr(options, key), key, table) for key in ("ignore", "compare"))
    if both := [name for name in use or () if name in ignore or name in compare]:
        raise CoveyError(
            f"{quoted(both)} cannot be both in use and left out by ignore or compare. Choose one."
        )
    roles, orders = {}, {}
    for name, role in _by_name(options.roles, "roles", table).items():
        levels = role.split("<") if isinstance(role, str) else role
        if isinstance(levels, list | tuple) and len(levels) > 1:
            roles[name], orders[name] = ORDERED, tuple(map(str, levels))
        else:
            roles[name] = _role(role, name)
    weights = _by_name(options.weights, "weights", table)
    for name, weight in weights.items():
        if not (
            isinstance(weight, Real) and math.isfinite(weight) and 0 <= float(weight) <= _HEAVIEST
        ):
            raise CoveyError(
                f'The weight of "{name}" is {weight!r}. Give a number from 0 to {_HEAVIEST:,}; '
                "1 is a full say."
            )
    weights = {name: float(weight) for name, weight in weights.items()}
    return Wishes(use, ignore, compare, roles, orders, weights, _scale(options.scale))


def _names(names: Any, option: str, table: Table) -> tuple[str, ...]:
    names = () if names is None else [names] if isinstance(names, str | Integral) else names
    return tuple(dict.fromkeys(column_named(name, option, table) for name in names))


def _by_name(values: Mapping[str, Any] | None, option: str, table: Table) -> dict[str, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise CoveyError(f"{option} is {values!r}. Give a dictionary keyed by column name.")
    return {column_named(name, option, table): value for name, value in (values or {}).items()}


def column_named(wanted: Any, option: str, table: Table) -> str:
    """The table's name for a column that this option gives."""
    names = table.whole.cells.columns
    if name := find_name(str(wanted), names) or (table.bare and find_name(f"x{wanted}", names)):
        return name
    raise CoveyError(
        f'Column "{wanted}", named in {option}, is not in {table.whole.cells.source}; '
        + suggest(str(wanted), names)
    )


def _role(role: Any, name: str) -> str:
    spelled = str(role).strip().lower().replace("_", " ")
    if (spelled := _SHORT_ROLES.get(spelled, spelled)) not in ROLES:
        raise CoveyError(f'{role!r} is not a role for "{name}". Give {quoted(ROLES, "or")}.')
    return spelled


def _scale(scale: Any) -> str:
    scale = (
        "auto" if scale is None or scale is True else "none" if scale in (False, "off") else scale
    )
    if scale not in SCALES:
        raise CoveyError(f"scale is {scale!r}. Give {quoted(SCALES, 'or')}.")
    return scale
