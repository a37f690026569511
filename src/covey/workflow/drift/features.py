"""The used columns as drift sees them: numbers in their own units, and levels as 0 or 1."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats
from covey.table.cells import Batch, Labels
from covey.table.spellings import category_key
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.prepare.encodings import LevelEncoding, NumberEncoding

# A sample of 20,000 rows puts a share within half a point. Wide tables get fewer, for memory.
_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 20_000, 2_000, 4_000_000

# Values this close, relative to their size, are equal: the new file may hold them as float32.
ROUNDING = 1e-7

# Strange levels are quoted in a finding, up to this many for a column.
_MOST_EXAMPLES = 3


class Feature(NamedTuple):
    """A number, a date, one level of a category, or the category's "other" levels together."""

    column: str
    kind: str
    key: str = ""
    unit: str = ""


class Features:
    """Reads batches into a matrix with the `numbers` first, and NaN for blanks.

    Where the features are directions that were fitted to the rows, `freedom` is their length.
    """

    def __init__(self, preparation: Preparation) -> None:
        self._numbers = [e for e in preparation.watched if isinstance(e, NumberEncoding)]
        self._categories = [e for e in preparation.watched if isinstance(e, LevelEncoding)]
        found = [Feature(e.parsing.name, e.parsing.kind, "", e.parsing.unit) for e in self._numbers]
        for encoding in self._categories:
            found += [Feature(encoding.parsing.name, "level", key) for key in encoding.keys]
            found.append(Feature(encoding.parsing.name, "other"))
        self.all, self.numbers = tuple(found), len(self._numbers)
        self.freedom = 0
        if isinstance(preparation, VectorPreparation):
            self.freedom = len(preparation.embedder.axes)
        self.is_other = np.array([feature.kind == "other" for feature in found])
        self.sample_rows = int(np.clip(_MOST_VALUES // len(found), _FEWEST_ROWS, _MOST_ROWS))
        self.strange_levels: dict[str, list[str]] = {}
        self._spellings: dict[tuple[str, str], str] = {}

    def read(self, batch: Batch) -> Floats:
        """The batch's features. Notes how levels are spelt, and some that the model lacks."""
        values = np.empty((len(self.all), len(batch)))
        for at, number in enumerate(self._numbers):
            values[at] = number.parsing.read(batch)
        at = self.numbers
        for category in self._categories:
            labels: Any = category.parsing.read(batch)
            levels = np.arange(len(category.keys) + 1)
            block = values[at : at + len(levels)]
            block[:] = levels[:, None] == self._places(category, labels)
            block[:, labels.codes < 0] = np.nan
            at += len(levels)
        return np.ascontiguousarray(values.T)

    def scaled(self, values: Floats) -> Floats:
        """The same, with the numbers unskewed and scaled as in the model, but not weighted."""
        scaled = values.T.copy()
        for at, number in enumerate(self._numbers):
            low, high, *_ = number.scaling
            straight = number.straightened(scaled[at]) if number.bend else scaled[at]
            # The model's own caps would pull a far group in beside the clusters.
            capped = straight.clip(low - (high - low), high + (high - low))
            scaled[at] = (capped - number.centre) / number.spread
        return np.ascontiguousarray(scaled.T)

    def take_notes(self, other: "Features") -> None:
        """Add what another reader has noted of the levels."""
        self._spellings = other._spellings | self._spellings
        for column, levels in other.strange_levels.items():
            both = dict.fromkeys([*self.strange_levels.get(column, ()), *levels])
            self.strange_levels[column] = [*both][:_MOST_EXAMPLES]

    def spelling(self, feature: Feature) -> str:
        """A level as the rows that were read spell it."""
        return self._spellings.get((feature.column, feature.key), feature.key)

    def _places(self, category: LevelEncoding, labels: Labels) -> NDArray[np.intp]:
        column, other = category.parsing.name, len(category.keys)
        known = {key: place for place, key in enumerate(category.keys)}
        counts = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:]
        places = np.full(len(counts) + 1, other)
        strange = self.strange_levels.setdefault(column, [])
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            level = labels.levels[code]
            if (key := category_key(level)) in known:
                places[code] = known[key]
                self._spellings.setdefault((column, key), level)
            elif len(strange) < _MOST_EXAMPLES and level not in strange:
                strange.append(level)
        return places[labels.codes]
