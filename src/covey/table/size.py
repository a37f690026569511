"""Whether a table is held in memory or read a part at a time."""

from pathlib import Path

from covey.runtime.memory import available_memory
from covey.table.columnar import scanned
from covey.table.files import Content, opened
from covey.table.limits import AS_FILE, READING_FACTOR, check_memory
from covey.table.source import Table
from covey.table.stream import Stream

# A run on a table this large stays under 2 GB, and one on a larger table would not.
HELD_BYTES = 400_000_000

# What compression usually does to a table.
_PACKING = 6

# The stages keep orders, labels and scores for each row, and a reading of each cell.
_BYTES_PER_ROW, _BYTES_PER_CELL = 150, 8


def is_held(stream: Stream) -> bool:
    """Whether it is one file that fits in memory, or a pipe, which cannot be read twice."""
    if not stream.is_repeatable:
        return True
    if stream.pieces[0].name != stream.name:
        return False
    return _held_bytes(stream.paths[0]) <= min(HELD_BYTES, available_memory() / READING_FACTOR)


def check_room(table: Table) -> None:
    """Refuse a table that has been read, but that leaves no memory to work in."""
    needed = table.rows * (_BYTES_PER_ROW + _BYTES_PER_CELL * len(table.columns))
    check_memory(needed, f"Clustering these {table.rows:,} rows", AS_FILE)


def _held_bytes(path: Path) -> float:
    """The larger of what the cells take, and what the work on them does, in the same measure."""
    with opened(path) as file:
        packing = _PACKING if Content(file, path.name).is_packed else 1
    if (scan := scanned(path, path.name)) is None:
        return packing * path.stat().st_size
    return scan.rows * max(scan.row_bytes, _BYTES_PER_ROW / 2)
