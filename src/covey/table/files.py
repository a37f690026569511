"""A path or standard input becomes unpacked bytes, and bytes become UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import chardet

from covey.errors import CoveyError
from covey.table.limits import check_expansion, largest_expansion
from covey.table.spellings import quoted

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = b"PK\x03\x04"

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_BLOCK = 1 << 20


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise CoveyError(f"There is no file {path}. Check its name and folder.") from None
    except IsADirectoryError:
        raise CoveyError(f"{path} is a folder. Name one file in it.") from None
    except OSError as error:
        raise CoveyError(f"{path} cannot be read: {error.strerror}. Check its access.") from None


def unpack(data: bytes, source: str) -> bytes:
    """The content of a compressed file or a one-file archive. Anything else is left as it is."""
    try:
        if data.startswith(ZIP):
            return _unzip(data, source)
        for magic, opener in _UNPACKERS.items():
            if data.startswith(magic):
                return _read_within_limit(opener(io.BytesIO(data)), len(data), source)
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise CoveyError(
            f"{source} is damaged, cut short or locked ({error}). Save or download it again."
        ) from None
    return data


def _unzip(data: bytes, source: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(len(data), sum(member.file_size for member in archive.infolist()), source)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            return data
        names = [name for name in names if not (name.endswith("/") or Path(name).name[0] == ".")]
        if len(names) != 1:
            held = quoted(names[:5]) if names else "nothing"
            raise CoveyError(f"{source} holds {held}. Unpack it, and name one file.")
        return _read_within_limit(archive.open(names[0]), len(data), source)


def _read_within_limit(stream: IO[bytes], packed_bytes: int, source: str) -> bytes:
    unpacked = io.BytesIO()
    with stream:
        while unpacked.tell() <= largest_expansion(packed_bytes) and (block := stream.read(_BLOCK)):
            unpacked.write(block)
    check_expansion(packed_bytes, unpacked.tell(), source)
    return unpacked.getvalue()


def to_utf8(data: bytes, encoding: str | None, source: str) -> tuple[bytes, bool]:
    """The text as UTF-8, and whether it had a byte-order mark or was in another encoding."""
    # ASCII says nothing of the encoding, so the detector reads on to a megabyte past its end.
    starts = range(0, len(data), _BLOCK)
    plain = data.isascii()
    reach = 0 if plain else next(at for at in starts if not data[at : at + _BLOCK].isascii())
    encoding = encoding or chardet.detect(
        data, max_bytes=reach + 2 * _BLOCK, prefer_superset=not plain, no_match_encoding=None
    ).get("encoding")
    if encoding is None:
        raise CoveyError(
            f"{source} is not text, a workbook, or a Parquet, Arrow or NumPy file. Save the table "
            "in one of these forms; if it is text, name its encoding with --encoding."
        )
    try:
        codec = codecs.lookup(encoding).name
        if plain and codec in ("ascii", "utf-8"):
            return data, False
        text = data.decode(codec)
    except LookupError:
        raise CoveyError(
            f'There is no encoding "{encoding}". Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CoveyError(
            f"Line {line:,} of {source} is not {encoding} text. Name its encoding with --encoding."
        ) from None
    marked = codec != "utf-8" or text.startswith("\ufeff")
    return (text.lstrip("\ufeff").encode() if marked else data), marked
