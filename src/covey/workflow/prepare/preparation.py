"""The fitted preparation: plain data that turns any batch of rows into a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Floats, Mask
from covey.table.cells import Batch, Labels
from covey.table.source import Table
from covey.table.spellings import find_name, suggest
from covey.workflow.prepare.encoder import Encoder, Parsed, round_off
from covey.workflow.prepare.encodings import Encoding, LevelEncoding, PositionEncoding
from covey.workflow.prepare.order import Places, order_rows
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.prepare.stored import from_plain, to_plain

__all__ = ["Column", "Preparation", "encode", "round_off"]

# More absurd values than this at one end of a column are a group, not slips of the hand.
_MOST_STRAYS = 3


@dataclass(frozen=True)
class Column:
    """What was made of a column, and why. `blanks` includes missing-value codes."""

    name: str
    role: str
    used: bool
    reason: str
    blanks: int


@dataclass(frozen=True)
class Preparation:
    """Everything that was learned from the table, so that nothing is inferred a second time.

    A row is read by each encoding's parsing, encoded, filled from the nearest of the `donors`, and
    projected on the `components`, if there are any.

    Attributes
    ----------
    columns
        A record for each column, in the table's order.
    encodings
        Those of the used columns, in canonical order.
    described
        How to read the columns that are profiled but not used: `compare` columns, and dates.
    """

    columns: tuple[Column, ...]
    warnings: tuple[str, ...]
    compare: tuple[str, ...]
    scale: str
    encodings: tuple[Encoding, ...]
    described: tuple[Parsing, ...]
    donors: tuple[tuple[float, ...], ...]
    components: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        width = sum(encoding.width for encoding in self.encodings)
        if not (width and self.donors) or {*map(len, self.donors + self.components)} != {width}:
            raise ValueError("the donors and components do not match the columns")
        for encoding, following in zip(self.encodings, (*self.encodings[1:], None), strict=True):
            if (
                isinstance(encoding, PositionEncoding)
                and encoding.is_longitude
                and not (
                    isinstance(following, PositionEncoding)
                    and (following.partner, following.is_flat)
                    == (encoding.parsing, encoding.is_flat)
                )
            ):
                raise ValueError("a longitude has no latitude")

    @cached_property
    def positions(self) -> tuple[PositionEncoding, ...]:
        """The encoding of each position's longitude."""
        return tuple(
            e for e in self.encodings if isinstance(e, PositionEncoding) and e.is_longitude
        )

    @cached_property
    def watched(self) -> tuple[Encoding, ...]:
        """What drift is measured in."""
        return self.encodings

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return len(self.components) or len(self.donors[0])

    @property
    def profiled(self) -> tuple[str, ...]:
        """The columns that `values` serves, in the table's order."""
        return tuple(column.name for column in self.columns if column.name in self._parsings)

    def values(self, batch: Batch, name: str) -> Floats | Labels:
        """A column in its own units, with NaN for blanks, or its levels in their own words.

        Dates are days since 1970, and times of day are fractions of a day.
        """
        if (found := find_name(name, self._parsings)) is None:
            raise CoveyError(f'Column "{name}" is not profiled; {suggest(name, self.profiled)}')
        return self._parsings[found].read(batch)

    def matrix(self, batch: Batch) -> Floats:
        """The rows to cluster. Columns are matched by name, and each row is treated on its own."""
        return self.encoder.matrix(self.read(batch))

    def read(self, batch: Batch) -> Parsed:
        """The used columns, in the order of the encodings."""
        return [parsing.read(batch) for parsing in self.parsings]

    def check_readable(self, table: Table) -> None:
        """Refuse a later table in which a used column mostly holds something else."""
        cells = table.whole.cells
        for parsing in self.parsings:
            if 2 * len(rows := parsing.unreadable(cells)) > table.rows:
                cell = str(cells.columns[parsing.find(cells)][int(rows[0])])[:40]
                raise CoveyError(
                    f'Column "{parsing.name}" of {cells.source} should hold '
                    f"{'dates' if parsing.kind == 'date' else 'numbers'}, but row "
                    f'{table.row_number(rows[0]):,} has "{cell}". Correct it, or leave it blank.'
                )

    def row_order(self, batch: Batch) -> Places:
        """The places of the rows, in an order that depends on their used values alone."""
        return order_rows(without_bearings(self.encodings, self.read(batch)))

    def stray_rows(self, batch: Batch) -> Mask:
        """Which rows hold a lone absurd value: far past its column's cap, with few others there."""
        strays = np.zeros(len(batch), bool)
        for encoding in self.encodings:
            if isinstance(encoding, LevelEncoding) or encoding.low is None or encoding.high is None:
                continue
            values, reach = np.asarray(encoding.parsing.read(batch)), encoding.high - encoding.low
            for beyond in (values < encoding.low - reach, values > encoding.high + reach):
                if 0 < np.count_nonzero(beyond) <= _MOST_STRAYS:
                    strays |= beyond
        return strays

    def to_json(self) -> dict[str, Any]:
        return to_plain(self)

    @classmethod
    def from_json(cls, data: Any) -> "Preparation":
        try:
            return from_plain(cls, data, "preparation")
        except ValueError as error:
            raise CoveyError(f"The model is damaged: {error}. Make it again.") from None

    @cached_property
    def parsings(self) -> tuple[Parsing, ...]:
        """Those of the used columns, in the order of the encodings."""
        return tuple(encoding.parsing for encoding in self.encodings)

    @cached_property
    def _parsings(self) -> dict[str, Parsing]:
        return {parsing.name: parsing for parsing in (*self.parsings, *self.described)}

    @cached_property
    def encoder(self) -> Encoder:
        components = np.array(self.components) if self.components else None
        return Encoder(self.encodings, self.scale, np.array(self.donors), components)


def encode(batch: Batch, encodings: Sequence[Encoding], scale: str) -> Floats:
    """The rows' coordinates, with NaN for blanks."""
    last, whole = encodings[-1], list(encodings)
    if isinstance(last, PositionEncoding) and last.is_longitude:
        whole.append(replace(last, parsing=last.partner, partner=last.parsing))
    matrix = Encoder(whole, scale).matrix([each.parsing.read(batch) for each in whole])
    return matrix[:, : sum(each.width for each in encodings)]


def without_bearings(encodings: Sequence[Encoding], columns: Parsed) -> Parsed:
    """The columns, with positions as offsets from their middle, free of rounding errors.

    A pattern then sorts in the same way wherever on the Earth it lies.
    """
    offsets = list(columns)
    for at, encoding in enumerate(encodings):
        if isinstance(encoding, PositionEncoding) and encoding.is_longitude:
            longitudes, latitudes = map(np.asarray, columns[at : at + 2])
            flattened = encoding.middle.flattened(latitudes, longitudes)
            offsets[at : at + 2] = (axis.round(7) for axis in flattened)
    return offsets
