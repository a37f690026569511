"""How one column's values become coordinates. Blanks become NaN, to be filled afterwards."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from covey.table.cells import Labels
from covey.table.numbers import Numbers
from covey.table.spellings import category_key
from covey.workflow.prepare.parsing import Parsing


@dataclass(frozen=True)
class NumberEncoding:
    """weight * (f(x) - centre) / spread, with x held between `low` and `high` if they are given.

    f(x) is x when `bend` is 0, and otherwise bend * ln(bend * (x - origin)).
    """

    parsing: Parsing
    centre: float = 0.0
    spread: float = 1.0
    low: float | None = None
    high: float | None = None
    bend: Literal[-1, 0, 1] = 0
    origin: float = 0.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        nearest = self.low if self.bend > 0 else self.high
        defined = not self.bend or (nearest is not None and self.bend * (nearest - self.origin) > 0)
        if not (defined and self.spread > 0 and self.parsing.kind in ("number", "date")):
            raise ValueError(f'the scaling of "{self.parsing.name}" is not defined')

    @property
    def width(self) -> int:
        return 1

    def encode(self, values: Numbers, out: Numbers) -> None:
        np.clip(values, self.low, self.high, out=out)
        if self.bend:
            out -= self.origin
            np.log(np.abs(out, out=out), out=out)
        sign = self.bend or 1
        out -= sign * self.centre
        out *= sign * self.weight / self.spread


@dataclass(frozen=True)
class LevelEncoding:
    """weight * the point of a cell's level, where `points[i]` belongs to `keys[i]`.

    One more point than keys is that of the rare levels, which unseen ones join. Without it, an
    unseen level is a blank.
    """

    parsing: Parsing
    keys: tuple[str, ...]
    points: tuple[tuple[float, ...], ...]
    weight: float = 1.0

    def __post_init__(self) -> None:
        matched = len(self.points) - len(self.keys) in (0, 1) and len({*map(len, self.points)}) == 1
        if not (matched and self.parsing.kind in ("category", "coded")):
            raise ValueError(f'the levels of "{self.parsing.name}" do not match their points')

    @property
    def width(self) -> int:
        return len(self.points[0])

    def coordinates(self, labels: Labels) -> Numbers:
        """A column for each of these levels, and a last one for blanks."""
        points = np.vstack([self.points, np.full(self.width, np.nan)]) * self.weight
        places = {key: place for place, key in enumerate(self.keys)}
        found = [places.get(category_key(level), len(self.keys)) for level in labels.levels]
        return np.ascontiguousarray(points[[*found, -1]].T)


Encoding = NumberEncoding | LevelEncoding
