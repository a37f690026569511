"""The sizes past which a table is refused."""

import polars as pl

from covey.errors import CoveyError
from covey.runtime.memory import available_memory

# Room for one column for each human gene.
MAX_COLUMNS = 25_000

# Thirty times what a spreadsheet's cell holds. More is nearly always a quote left open.
MAX_CELL_BYTES = 1_000_000

# A file that is read in parts is cut between rows, so one row must fit in memory.
MAX_ROW_BYTES = 64_000_000

# A sheet is held as a rectangle, so one stray cell far from the table can ask for a terabyte.
MAX_SHEET_CELLS = 50_000_000

# Tables shrink by a factor of 5 to 30. Below the allowance, any factor is harmless.
MAX_EXPANSION = 100
EXPANSION_ALLOWANCE = 256_000_000

# Polars spends this much on a cell of text, beside the text itself.
_TEXT_BYTES = 16

# Reading a table and clustering it takes about this many times its own size.
READING_FACTOR = 4

# Less than the interpreter and its libraries take, so not worth asking the system about.
_ALWAYS_FITS = 50_000_000

AS_FILE = "Give covey run the path of a CSV or Parquet file, which it reads a part at a time."


def check_memory(needed: float, job: str, advice: str) -> None:
    """Refuse a `job` that would need more bytes than are free."""
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise CoveyError(
            f"{job} needs about {needed / 1e9:,.2f} GB of memory, and {available / 1e9:,.2f} GB "
            f"is free. {advice}"
        )


def bytes_of(column: pl.Series) -> int:
    """The memory that a column takes."""
    return int(column.estimated_size()) + _TEXT_BYTES * len(column) * (column.dtype == pl.String)


def check_columns(count: int, source: str) -> None:
    if count > MAX_COLUMNS:
        raise CoveyError(
            f"There are {count:,} columns in {source}, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or transpose the table if its rows and columns are swapped."
        )


def oversized_cell(row: int, source: str) -> CoveyError:
    return CoveyError(
        f"A cell in row {row:,} of {source} is over the limit of {MAX_CELL_BYTES:,} bytes. "
        "Shorten it, or close the quote that opens there."
    )


def check_row_size(size: int, row: int, source: str) -> None:
    if size > MAX_ROW_BYTES:
        raise CoveyError(
            f"Row {row:,} of {source} is over the limit of {MAX_ROW_BYTES // 10**6} MB. "
            "Shorten it, or close the quote that opens there."
        )


def check_expansion(packed_bytes: int, unpacked_bytes: int, source: str) -> None:
    if unpacked_bytes > (limit := max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed_bytes)):
        raise CoveyError(
            f"{source} expands past the limit of {limit // 10**6:,} MB for a file of its size. "
            "If it is a real table, unpack it or save it as CSV first."
        )
