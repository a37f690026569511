"""A table's prepared rows, as a source of batches that can be read any number of times."""

from collections.abc import Iterator

from covey.runtime.gate import Floats
from covey.table.source import Table
from covey.workflow.prepare import Preparation

# Batches are kept between passes up to this size. Those past it are prepared again.
_KEPT_BYTES = 256 << 20


class PreparedRows:
    """Iterating gives one matrix for each of the table's batches, in input order."""

    def __init__(self, table: Table, preparation: Preparation) -> None:
        self._table, self._preparation = table, preparation
        self._kept: dict[int, Floats] = {}
        self._room = _KEPT_BYTES

    def __len__(self) -> int:
        return self._table.rows

    def __iter__(self) -> Iterator[Floats]:
        for index, batch in enumerate(self._table.batches()):
            X = self._kept.get(index)
            if X is None:
                X = self._preparation.matrix(batch)
                if X.nbytes <= self._room:
                    self._kept[index] = X
                    self._room -= X.nbytes
            yield X
