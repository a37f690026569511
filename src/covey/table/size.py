"""How much memory a file's table would take, judged before it is read."""

from pathlib import Path

from covey.table.columnar import scanned
from covey.table.files import Content, opened
from covey.table.limits import bytes_of

# What compression usually does to a table.
_PACKING = 6

_GLANCED_ROWS = 100


def held_bytes(path: Path) -> int:
    """An estimate, for a file that can be read again."""
    with opened(path) as file:
        packing = _PACKING if Content(file, path.name).is_packed else 1
    if (scan := scanned(path, path.name)) is None:
        return packing * path.stat().st_size
    head = scan.read(slice(_GLANCED_ROWS))
    return sum(map(bytes_of, head)) * scan.rows // max(1, len(head))
