"""How one column's values become coordinates. Blanks become NaN, to be filled afterwards."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.table.spellings import category_key
from covey.workflow.prepare.globe import Spot
from covey.workflow.prepare.parsing import Parsing

# A bend holds for this many spreads from the centre, which is beyond any cap.
_LOGGED_SPREADS = 6.0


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

    @property
    def scaling(self) -> tuple[float, float, float, float]:
        """The least and the greatest f(x), what is taken from it, and what multiplies the rest."""
        ends = [
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        ]
        low, high = self.straightened(np.array(ends)).tolist() if self.bend else ends
        return low, high, self.centre, self.weight / self.spread

    def straightened(self, values: Floats) -> Floats:
        """f(x) of a column with a bend. Past the cap beside the origin, it goes on in a line.

        So it does well past the other cap, or the logarithm would make light of an absurd value.
        """
        offsets = self.bend * np.subtract(values, self.origin, dtype=np.float64)
        least = self.bend * ((self.low if self.bend > 0 else self.high) - self.origin)  # type: ignore[operator]
        logs = np.log(np.maximum(offsets, least))
        if (past := offsets < least).any():
            with np.errstate(over="ignore"):
                logs[past] += (offsets[past] - least) * np.exp(-self.bend * self.centre)
        if (past := logs > self._last_log).any():
            logs[past] = self._last_log + np.expm1((logs[past] - self._last_log).clip(max=700))
        return logs if self.bend > 0 else -logs

    def unstraightened(self, value: float) -> float:
        """The x of this f(x), without the rounding errors that would show beside 0."""
        if not self.bend:
            return value
        excess = max(self.bend * value - self._last_log, 0)
        offset = self.bend * math.exp(min(self.bend * value - excess + math.log1p(excess), 700))
        return 0.0 if abs(self.origin + offset) < 1e-9 * abs(offset) else self.origin + offset

    @property
    def _last_log(self) -> float:
        return self.bend * self.centre + _LOGGED_SPREADS * self.spread


@dataclass(frozen=True, kw_only=True)
class PositionEncoding(NumberEncoding):
    """A longitude or a latitude. The fields of a number describe it taken alone, in degrees.

    With its `partner` it is clustered as weight * kilometres from `middle` / unit, held within
    `reach`: east and north on a map if that `is_flat`, and else three coordinates in space. The
    first coordinate is counted as the longitude's, and the rest as the latitude's.
    """

    partner: Parsing
    middle: Spot
    is_flat: bool
    unit: float
    reach: float | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (
            self.unit > 0 and {self.parsing.angle, self.partner.angle} == {"latitude", "longitude"}
        ):
            raise ValueError(f'the position in "{self.parsing.name}" is not defined')

    @property
    def is_longitude(self) -> bool:
        return self.parsing.angle == "longitude"

    @property
    def width(self) -> int:
        return 1 if self.is_flat or self.is_longitude else 2

    @property
    def ground_scaling(self) -> tuple[float, float, float, float]:
        """As `scaling`, for the coordinates."""
        reach = np.inf if self.reach is None else self.reach
        return -reach, reach, 0.0, self.weight / self.unit

    def coordinates(self, longitudes: Floats, latitudes: Floats) -> tuple[Floats, ...]:
        """Those of the whole position, in kilometres. If either angle is blank, all are."""
        view = self.middle.flattened if self.is_flat else self.middle.in_space
        return view(latitudes, longitudes)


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

    @property
    def scaling(self) -> tuple[float, float, float, float]:
        """As for a number."""
        return -np.inf, np.inf, 0.0, self.weight

    def coordinates(self, labels: Labels) -> Floats:
        """The points, unweighted: a column for each of these levels, and a last one for blanks."""
        return self._table[:, [*map(self.place_of, labels.levels), -1]]

    def place_of(self, level: str) -> int:
        """The level's place among the keys, or their number if it is none of them."""
        return self._places.get(category_key(level), len(self.keys))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.keys)}

    @cached_property
    def _table(self) -> Floats:
        return np.vstack([self.points, np.full(self.width, np.nan)]).T


Encoding = NumberEncoding | PositionEncoding | LevelEncoding
