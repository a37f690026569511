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

# A few unaccented words show the language, and many would drown the accented ones.
_CONTEXT_WORDS = 20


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


def to_utf8(data: bytes, encoding: str | None, source: str) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it had, where "utf-8" means no byte-order mark."""
    plain = data.isascii()
    encoding = encoding or chardet.detect(
        _excerpt(data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=not plain,
        no_match_encoding=None,
    ).get("encoding")
    if encoding is None:
        raise CoveyError(
            f"{source} is not text, a workbook, or a Parquet, Arrow or NumPy file. Save the table "
            "in one of these forms; if it is text, name its encoding with --encoding."
        )
    utf8 = io.BytesIO()
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8")
        if plain and is_utf8:
            return data, "utf-8"
        while block := text.read(_BLOCK):
            utf8.write((block if utf8.tell() else block.lstrip("\ufeff")).encode())
    except LookupError:
        raise CoveyError(
            f'There is no encoding "{encoding}". Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    except UnicodeError:
        line = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise CoveyError(
            f"Line {line:,} of {source} is not {encoding} text. Name its encoding with --encoding."
        ) from None
    if is_utf8:
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    return utf8.getvalue(), encoding


def _excerpt(data: bytes) -> bytes:
    """The distinct words: chardet judges by language, which digits and repeats would drown."""
    if data.isascii() or b"\0" in data[:_BLOCK]:
        return data  # Nothing to judge, or else UTF-16 or binary, which cannot be cut at commas.
    starts = range(0, len(data), _BLOCK)
    start = next(at for at in starts if not data[at : at + _BLOCK].isascii())
    lines = data[start : data.find(b"\n", start + _BLOCK) + 1 or None]
    cells = dict.fromkeys(lines.translate(bytes.maketrans(b",;\t\r", b"\n" * 4)).split(b"\n"))
    plain = [cell for cell in cells if cell.isalpha()][:_CONTEXT_WORDS]
    return b" ".join([*plain, *(cell for cell in cells if not cell.isascii())])
