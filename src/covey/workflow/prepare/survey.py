"""One look at a column's values, which does not depend on the order of its rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats, Mask
from covey.table.cells import Batch, Labels
from covey.table.spellings import category_key
from covey.workflow.prepare.codes import find_missing_codes
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.prepare.ranking import rank_levels

# Order statistics that stand in for a longer column. They give its spread to about 0.1%.
_SKETCH = 20_001

# "None" is an answer rather than a gap when this share of the rows gives it.
_COMMON = 0.15
_REGIONS = frozenset({"eu", "emea", "apac", "latam", "sa", "asia", "europe"})


@dataclass(frozen=True)
class NumberSurvey:
    """`sketch` holds the filled values in order, evenly thinned if there are very many."""

    parsing: Parsing
    filled: int
    distinct: int
    sketch: Floats
    mean: float
    deviation: float


@dataclass(frozen=True)
class LevelSurvey:
    """The levels that occur, under their keys, and how often."""

    parsing: Parsing
    keys: tuple[str, ...]
    counts: NDArray[np.intp]

    @property
    def filled(self) -> int:
        return int(self.counts.sum())

    @property
    def distinct(self) -> int:
        return len(self.keys)


Survey = NumberSurvey | LevelSurvey


def is_new_value(ordered: Floats) -> Mask:
    """Which sorted values differ from the one before by more than a last digit or two.

    0.35 and 0.35000000000000003 are one value, as a workbook or a change of unit would make them.
    """
    steps = ordered[1:] - ordered[:-1]
    is_new = np.append(True, steps > 0)
    close = np.flatnonzero(is_new[1:] & (steps < 1e-12 * (ordered[-1] - ordered[0])))
    is_new[close + 1] = steps[close] >= 1e-14 * np.abs(ordered[close])
    return is_new


def survey_numbers(batch: Batch, parsing: Parsing, find_codes: bool) -> NumberSurvey:
    values = parsing.read(batch)
    assert not isinstance(values, Labels)
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(ordered):
        return NumberSurvey(parsing, 0, 0, ordered, 0, 0)
    starts = np.flatnonzero(is_new_value(ordered))
    codes: tuple[float, ...] = ()
    if find_codes and (
        codes := find_missing_codes(ordered[starts], np.diff(starts, append=len(ordered)))
    ):
        ordered = ordered[~np.isin(ordered, codes)]
    size = len(ordered)
    sketch = ordered[np.linspace(0, size - 1, min(size, _SKETCH)).round().astype(np.intp)]
    # As fractions of the range, whose squares neither overflow nor vanish.
    low, span = ordered[0], (ordered[-1] - ordered[0]) or 1.0
    ordered -= low
    ordered /= span
    middle = ordered.mean()
    ordered -= middle
    mean, deviation = float(low + span * middle), float(span * np.sqrt(ordered @ ordered / size))
    parsing = replace(parsing, missing_codes=codes)
    return NumberSurvey(parsing, size, len(starts) - len(codes), sketch, mean, deviation)


def survey_levels(batch: Batch, parsing: Parsing) -> LevelSurvey:
    survey = _count(batch, replace(parsing, real_levels=("na", "none")))
    counts = dict(zip(survey.keys, survey.counts, strict=True))
    others = counts.keys() - {"na", "none"}
    real = []
    # North America, or Namibia.
    if "na" in counts and (others & _REGIONS or (len(others) > 4 and {*map(len, others)} == {2})):
        real.append("na")
    if counts.get("none", 0) >= _COMMON * len(batch) or ("none" in counts and _is_scale(others)):
        real.append("none")
    parsing = replace(parsing, real_levels=tuple(real))
    if len(others) + len(real) == len(counts):
        return replace(survey, parsing=parsing)
    return _count(batch, parsing)


def _is_scale(keys: set[str]) -> bool:
    return rank_levels([*keys, "none"]) is not None


def _count(batch: Batch, parsing: Parsing) -> LevelSurvey:
    labels = parsing.read(batch)
    assert isinstance(labels, Labels)
    counts = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:]
    return LevelSurvey(parsing, tuple(map(category_key, labels.levels)), counts)
