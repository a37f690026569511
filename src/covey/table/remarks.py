"""What was decided while reading a stream."""

from typing import Self

from covey.table.source import Table

# Each part of a long file may set rows aside, and a few such notes give the idea.
_MOST_NOTES = 10


class Remarks:
    """The first few of the parts' notes, and a count of the rest."""

    def __init__(self) -> None:
        self._notes: list[str] = []
        self._count = 0

    def add(self, table: Table) -> None:
        is_one_of_several = table.path is not None and table.name != table.path.name
        self._extend([f"{table.name}: " * is_one_of_several + note for note in table.notes])
        self._count += len(table.notes)

    def merge(self, later: "Remarks") -> Self:
        self._extend(later._notes)
        self._count += later._count
        return self

    def sentences(self) -> tuple[str, ...]:
        if unsaid := self._count - len(self._notes):
            return (*self._notes, f"Notes like these that are left out: {unsaid:,}.")
        return tuple(self._notes)

    def _extend(self, notes: list[str]) -> None:
        self._notes += notes[: _MOST_NOTES - len(self._notes)]
