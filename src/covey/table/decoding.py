"""Bytes become UTF-8."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import chardet

from covey.errors import CoveyError

_BLOCK = 1 << 20

# A few unaccented words show the language, and many would drown the accented ones.
_CONTEXT_WORDS = 20

_MARKED = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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
    encoding = stated_encoding(data, encoding)
    if plain and encoding == "utf-8":
        return data, encoding
    utf8 = io.BytesIO()
    blocks = (data[at : at + _BLOCK] for at in range(0, len(data), _BLOCK))
    utf8.writelines(decoded(blocks, encoding, source))
    return utf8.getvalue(), encoding


def stated_encoding(start: bytes, encoding: str | None) -> str:
    """The given encoding, else the one that a byte-order mark names, else UTF-8."""
    marked = next((name for mark, name in _MARKED.items() if start.startswith(mark)), "utf-8")
    if encoding is None:
        return marked
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CoveyError(
            f'There is no encoding "{encoding}". Give --encoding a name such as utf-8 or cp1252.'
        ) from None
    if codecs.lookup(encoding).name not in ("ascii", "utf-8"):
        return encoding
    return "utf-8-sig" if marked == "utf-8-sig" else "utf-8"


def decoded(chunks: Iterable[bytes], encoding: str, source: str) -> Iterator[bytes]:
    """The chunks as UTF-8 with no byte-order mark, each ending on a whole character."""
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 0
    for place, chunk in enumerate(chain(chunks, [b""])):
        state = decoder.getstate()
        try:
            text = decoder.decode(chunk, final=not chunk)
            utf8 = (text if place else text.lstrip("\ufeff")).encode()
        except UnicodeError:
            decoder.setstate(state)
            decoder.errors = "replace"
            with suppress(UnicodeError):
                lines += decoder.decode(chunk).partition("\ufffd")[0].count("\n")
            raise CoveyError(
                f"Line {lines + 1:,} of {source} is not {encoding} text. Name its encoding with "
                "--encoding."
            ) from None
        lines += utf8.count(b"\n")
        yield utf8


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
