"""Tests of a column as conditions on its typed cells, and the rows that a database would select."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from covey.runtime.gate import Floats, Mask
from covey.table.cells import Batch, Labels
from covey.table.source import Table
from covey.table.spellings import category_key, spell_number, tidy
from covey.workflow.describe.thresholds import Scale, Threshold, milliseconds
from covey.workflow.describe.variables import Variable
from covey.workflow.prepare.globe import wrapped
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.summary.clusters import Condition, Operator, ValueKind

_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@dataclass(frozen=True, eq=False)
class TypedColumn:
    """A `variable` of the table, as a database holds it."""

    variable: Variable
    parsing: Parsing
    table: Table

    @property
    def scale(self) -> Scale:
        blur = 4 * float(np.finfo(np.float32 if self._cells.dtype == pl.Float32 else float).eps)
        return Scale(self.parsing.kind == "date", self.variable.is_whole, blur)

    def bound(self, threshold: Threshold, is_lower: bool, or_blank: bool) -> Condition:
        """That the column is above the threshold if that `is_lower`, and else that it is below."""
        name, value = self.variable.name, threshold.value
        operators: tuple[Operator, Operator] = ("<=", ">") if threshold.holds_equal else ("<", ">=")
        operator = operators[is_lower]
        if self.parsing.kind == "date":
            return self._date_bound(value, operator, or_blank)
        codes = self.parsing.missing_codes
        if self._is_renumbered:
            return Condition(
                name, "number", operator, (value,), (), codes, or_blank, self.parsing.west
            )
        misread = tuple(code for code in codes if _COMPARE[operator](code, value) != or_blank)
        if (operator, value) == ("<=", 0) and self.variable.numbers[0] == 0:
            operator, misread = "in", codes if or_blank else ()
        return Condition(name, "number", operator, (value,), (), misread, or_blank)

    def among(self, levels: Collection[str], negated: bool, or_blank: bool) -> Condition:
        """That the column has one of these levels, or if `negated` that it has another."""
        name, kind = self.variable.name, self._level_kind
        operator: Operator = "not in" if negated else "in"
        keys = list(map(category_key, levels))
        # A blank that is spelled out, as "?" or 999, is not NULL, so it may have to be listed.
        lists_blanks = or_blank != negated
        if kind == "text":
            real = set(map(category_key, self.variable.levels))
            keys += sorted(self._spellings.keys() - real) if lists_blanks else []
            texts = tuple(text for key in keys for text in self._spellings[key])
            return Condition(name, kind, operator, (), texts, (), or_blank)
        numbers = tuple(number for key in keys for number in self._numbers.get(key, [float(key)]))
        codes = self.parsing.missing_codes if lists_blanks else ()
        return Condition(name, kind, operator, numbers, (), codes, or_blank)

    @property
    def _cells(self) -> pl.Series:
        return self.table.whole.cells.columns[self.variable.name]

    @cached_property
    def _is_renumbered(self) -> bool:
        """Whether it holds longitudes that are read as other numbers than are written."""
        if self.parsing.angle != "longitude":
            return False
        read = np.asarray(self.parsing.read(self.table.whole))
        return bool((np.abs(read - _typed_numbers(self.table.whole, self.parsing)) > 1).any())

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """Each level's spellings in the table, and as a loader that trims cells leaves them."""
        texts = self._cells.unique().drop_nulls().cast(pl.String).to_list()
        spellings: dict[str, list[str]] = {}
        for text in sorted({*texts, *filter(None, map(str.strip, texts))}):
            spellings.setdefault(category_key(text), []).append(text)
        return spellings

    @cached_property
    def _numbers(self) -> dict[str, list[float]]:
        """The numbers behind each level, to their last digit."""
        numbers: dict[str, list[float]] = {}
        for number in np.unique(_typed_numbers(self.table.whole, self.parsing)).tolist():
            numbers.setdefault(category_key(spell_number(number)), []).append(number)
        return numbers

    @cached_property
    def _level_kind(self) -> ValueKind:
        if self._cells.dtype == pl.Boolean:
            return "boolean"
        if self._cells.dtype.is_numeric() or self.parsing.kind == "coded":
            return "number"
        if self.table.name is None:
            return "text"
        words = {tidy(level).casefold() for level in self.variable.levels}
        return (
            "boolean" if words <= {"true", "false"} else "number" if words <= {"0", "1"} else "text"
        )

    def _date_bound(self, moment: float, operator: Operator, or_blank: bool) -> Condition:
        name, whole = self.variable.name, self.table.whole
        if not self._cells.dtype.is_temporal():
            # Dates such as 20240131 are numbers to a database.
            numbers = _typed_numbers(whole, self.parsing)
            later = numbers[milliseconds(whole.dates(name, self.parsing.day_first)) >= moment]
            if np.isfinite(later).all():
                return Condition(name, "number", operator, (float(later.min()),), (), (), or_blank)
        day, clock = str(np.datetime64(int(moment), "ms")).removesuffix(".000").split("T")
        if self.variable.numbers[0] >= 0 and self.variable.numbers[-1] < 1:
            return Condition(name, "time", operator, (), (clock,), (), or_blank)
        text = f"{day} {clock}".removesuffix(" 00:00:00")
        return Condition(name, "date", operator, (), (text,), (), or_blank)


def typed_values(batch: Batch, parsing: Parsing, kind: ValueKind) -> Floats | Labels:
    """What such conditions are checked against, with NaN or -1 where a database has NULL."""
    if kind == "number":
        return _typed_numbers(batch, parsing)
    if kind in ("date", "time"):
        return milliseconds(batch.dates(parsing.name, parsing.day_first))
    return batch.labels(parsing.name)


def passing(condition: Condition, values: Floats | Labels) -> Mask:
    """Which of the `typed_values` the condition's SQL is true for."""
    is_list = condition.operator == "in"
    if isinstance(values, Labels):
        listed = {*map(category_key, condition.texts), *map(spell_number, condition.numbers)}
        passes = [(category_key(level) in listed) == is_list for level in values.levels]
        return np.array([*passes, condition.or_blank]).take(values.codes)
    if condition.missing_codes:
        values = np.where(np.isin(values, condition.missing_codes), np.nan, values)
    if condition.west is not None:
        values = wrapped(values, condition.west)
    if condition.operator in _COMPARE:
        passed = _COMPARE[condition.operator](values, _limit(condition))
    else:
        passed = (np.isin(values, condition.numbers) == is_list) & ~np.isnan(values)
    return passed | np.isnan(values) if condition.or_blank else passed


def _limit(condition: Condition) -> float:
    if condition.numbers:
        return condition.numbers[0]
    day = "1970-01-01 " if condition.kind == "time" else ""
    return float(np.datetime64(day + condition.texts[0], "ms").astype(np.int64))


def _typed_numbers(batch: Batch, parsing: Parsing) -> Floats:
    return batch.numbers(parsing.name, parsing.decimal, parsing.unit)
