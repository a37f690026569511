"""Builds frozen records from JSON data, checking it against their annotations."""

import sys
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    return [to_plain(item) for item in value] if isinstance(value, tuple) else value


def from_plain(kind: Any, data: Any, place: str) -> Any:
    """Return `data` as a `kind`, or raise a ValueError that names the place where it is not."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is float and type(data) in (int, float) and abs(data) <= sys.float_info.max:
        return float(data)
    if kind in (str, int, bool, NoneType) and type(data) is kind:
        return data
    if origin is Literal and any(
        data == option and type(data) is type(option) for option in arguments
    ):
        return data
    if origin is tuple and isinstance(data, list):
        return tuple(from_plain(arguments[0], item, place) for item in data)
    if origin in (Union, UnionType):
        for option in arguments:
            if _has_shape(option, data):
                return from_plain(option, data, place)
    if is_dataclass(kind) and _has_shape(kind, data):
        hints = _hints(kind)  # type: ignore[arg-type]
        return kind(**{n: from_plain(hints[n], data[n], f"{place}.{n}") for n in data})  # type: ignore[operator]
    raise ValueError(f"{place} has the wrong form")


def _has_shape(kind: Any, data: Any) -> bool:
    if is_dataclass(kind):
        return isinstance(data, dict) and data.keys() == {field.name for field in fields(kind)}
    return (kind is NoneType) == (data is None)
