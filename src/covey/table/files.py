"""A path or standard input becomes unpacked bytes."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from covey.errors import CoveyError
from covey.table.limits import AS_FILE, READING_FACTOR, check_expansion, check_memory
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
PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    # With no name or time inside, the same rows give the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".xz": partial(lzma.open, mode="wb"),
    ".zst": partial(zstd.open, mode="wb"),
    ".bz2": partial(bz2.open, mode="wb"),
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_BLOCK = 1 << 20
_BYTES_BETWEEN_CHECKS = 1 << 25
_MAGIC_BYTES = 8


@contextmanager
def opened(path: Path | None) -> Iterator[IO[bytes]]:
    """The file, or for None standard input."""
    try:
        file = nullcontext(sys.stdin.buffer) if path is None else path.open("rb")
    except FileNotFoundError:
        raise CoveyError(f"There is no file {path}. Check its name and folder.") from None
    except IsADirectoryError:
        raise CoveyError(f"{path} is a folder. Name one file in it.") from None
    except OSError as error:
        raise CoveyError(f"{path} cannot be read: {error.strerror}. Check its access.") from None
    with file as stream:
        yield stream


class _Counted(io.RawIOBase):
    """A file, whose `start` has already been read, that counts the bytes it gives."""

    def __init__(self, start: bytes, file: IO[bytes]) -> None:
        self._start, self._file, self.given = io.BytesIO(start), file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._start.readinto(buffer) or self._file.readinto(buffer)  # type: ignore[attr-defined]
        self.given += count
        return count


class Content:
    """What a file holds, unpacked if it is compressed or a one-file archive. It may be a pipe."""

    def __init__(self, file: IO[bytes], source: str) -> None:
        self._source, self._given = source, 0
        with self._reporting():
            start = file.read(_MAGIC_BYTES)
            self._packed = _Counted(start, file)
            self._stream = plain = io.BufferedReader(self._packed)
            if start.startswith(ZIP):
                self._stream = self._unzipped(file if file.seekable() else io.BytesIO(plain.read()))
            for magic, opener in _UNPACKERS.items():
                if start.startswith(magic):
                    self._stream = opener(plain)
        self.is_packed = self._stream is not plain

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the end."""
        with self._reporting():
            data = self._stream.read(size)
        self._given += len(data)
        return data

    def blocks(self) -> Iterator[bytes]:
        """The rest, unless it expands too far to be kept."""
        while block := self.read(_BLOCK):
            check_expansion(self._packed.given, self._given, self._source)
            yield block

    def rest(self, start: bytes = b"") -> bytes:
        """All that is left, after `start`."""
        whole = io.BytesIO()
        whole.write(start)
        for block in self.blocks():
            whole.write(block)
            if whole.tell() % _BYTES_BETWEEN_CHECKS < len(block):
                needed = (READING_FACTOR - 1) * whole.tell()
                check_memory(needed, f"The start of {self._source} alone", AS_FILE)
        return whole.getvalue()

    def _unzipped(self, file: IO[bytes]) -> Any:
        self._packed.given = size = file.seek(0, io.SEEK_END)
        archive = zipfile.ZipFile(file)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            check_expansion(size, sum(m.file_size for m in archive.infolist()), self._source)
            file.seek(0)
            return file
        names = [name for name in names if not (name.endswith("/") or Path(name).name[0] == ".")]
        if len(names) != 1:
            held = quoted(names[:5]) if names else "nothing"
            raise CoveyError(f"{self._source} holds {held}. Unpack it, and name one file.")
        return archive.open(names[0])

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, zipfile.BadZipFile) as error:
            raise CoveyError(
                f"{self._source} is damaged, cut short or locked ({error}). Save or download it "
                "again."
            ) from None
