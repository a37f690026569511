"""A long text is cut into blocks of whole rows."""

from collections.abc import Callable, Iterable, Iterator

# Tens of thousands of rows, against which the fixed costs of a part are small.
BLOCK_BYTES = 1 << 23


def blocks_of(
    chunks: Iterable[bytes], end_of_rows: Callable[[bytes, int], int]
) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last, which is never short and so holds all footnotes.

    `end_of_rows(text, limit)` is where the last row ends that does so by `limit`, or else 0.
    """
    pending = b""
    for chunk in chunks:
        pending += chunk
        limit = len(pending) - BLOCK_BYTES
        if limit >= BLOCK_BYTES and (end := end_of_rows(pending, limit)):
            block, pending = pending[:end], pending[end:]
            yield block, False
    yield pending, True


def end_of_lines(text: bytes, limit: int) -> int:
    return text.rfind(b"\n", 0, limit) + 1
