"""Writes outputs whole or not at all, and never over the input or a stranger's file."""

import hashlib
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from covey.errors import CoveyError
from covey.table.columnar import scanned
from covey.table.files import PACKERS, Content

Outcome = TypeVar("Outcome")
Writer = Callable[[Path], Any]
Inputs = Path | Sequence[Path] | None

# Renamed in last, so a reader who sees a new summary sees the whole run.
_LAST = "summary.json"

# What each of covey's files has near its start, or for an archive near the start of this member.
_LABELLED = re.compile(rb"(?s)cluster_name.{1,400}confidence.{1,400}outlier_score")
_MARKS = {
    ".html": re.compile(rb'<meta name="generator" content="covey'),
    ".json": re.compile(rb'(?s)\A\{\s*"version":.*"skipped_rows":'),
    ".sql": re.compile(rb"\A-- Written by covey"),
}
_MEMBERS = {"model.json": re.compile(rb'"covey-model"'), "xl/worksheets/sheet1.xml": _LABELLED}
_SHARD = re.compile(r"part-[0-9]{6,}\.parquet")
_START_BYTES = 1 << 21


def check_folder(folder: Path, names: Iterable[str], source: Inputs = None) -> None:
    """Raise a `CoveyError` unless files of these names may be written there. Changes nothing."""
    with _reporting(folder):
        existing = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        if not existing.is_dir():
            raise CoveyError(f"{existing} is not a folder. Choose another place for the results.")
        for name in names:
            _check_target(folder / name, source)
        with tempfile.TemporaryFile(dir=existing):
            pass


def write_outputs(
    folder: Path, writers: Mapping[str, Writer], source: Inputs = None
) -> dict[str, Any]:
    """Call each writer on a temporary path, and rename the outputs in once all are whole.

    A writer makes a file, or a folder of files. What each one returned is returned.
    """
    check_folder(folder, writers, source)
    with _reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".covey-", dir=folder) as temporary:
            outcomes = {}
            for name in sorted(writers, key=lambda name: name == _LAST):
                outcomes[name] = writers[name](draft := Path(temporary, name))
                _settle(draft, folder / name)
            for name in outcomes:
                draft, target = Path(temporary, name), folder / name
                # Only a file can be replaced in one step, and only by a file.
                if target.exists() and (target.is_dir() or draft.is_dir()):
                    target.rename(Path(temporary, f".{name}"))
                draft.replace(target)
    return outcomes


def write_file(path: Path, writer: Callable[[Path], Outcome], source: Inputs = None) -> Outcome:
    """Write one output in the same way."""
    return write_outputs(path.parent, {path.name: writer}, source)[path.name]


def digests_beside(draft: Path) -> dict[str, str]:
    """The SHA-256 of each file that `write_outputs` has drafted so far, by its name."""
    digests = {}
    for path in sorted(filter(Path.is_file, draft.parent.rglob("*"))):
        with path.open("rb") as file:
            name = path.relative_to(draft.parent).as_posix()
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _settle(draft: Path, target: Path) -> None:
    for path in draft.iterdir() if draft.is_dir() else [draft]:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    # What its owner made private stays so.
    with suppress(FileNotFoundError):
        mode = target.stat().st_mode & 0o777
        if draft.is_dir() != target.is_dir():
            mode = mode | (mode & 0o444) >> 2 if draft.is_dir() else mode & 0o666
        draft.chmod(mode)


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(folder, error.strerror or str(error)) from None
    except pl.exceptions.ComputeError as error:
        # This is how Polars' Parquet writer passes on the system's errors.
        if cause := str(error).partition("underlying IO error: ")[2]:
            raise _unwritable(folder, cause) from None
        raise


def _unwritable(folder: Path, cause: str) -> CoveyError:
    return CoveyError(
        f"Cannot write to {folder}: {cause}. Choose another folder, make room, or close any "
        "program that has its files open."
    )


def _check_target(path: Path, source: Inputs) -> None:
    if not os.path.lexists(path):
        return
    given = [source] if isinstance(source, Path) else source or ()
    inputs = {_identity(one) for one in given if one.exists()}
    # Workers write a folder of numbered files under the name of one.
    is_sharded = path.suffix == ".parquet" and path.is_dir() and not path.is_symlink()
    for file in path.iterdir() if is_sharded else [path]:
        if file.exists() and _identity(file) in inputs:
            raise CoveyError(f"{file} is the input, which is never replaced. Choose another place.")
        is_named = not is_sharded or _SHARD.fullmatch(file.name)
        if file.is_symlink() or not (is_named and file.is_file() and _is_ours(file)):
            raise CoveyError(f"{file} was not written by covey. Move it, or choose another place.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    try:
        if scan := scanned(path, path.name):
            return bool(_LABELLED.search(" ".join(scan.frame.collect_schema()).encode()))
        if path.suffix.lower() in PACKERS:
            with path.open("rb") as file:
                start = Content(file, path.name).read(_START_BYTES)
        if not start.startswith(b"PK\x03\x04"):
            return bool(_MARKS.get(path.suffix.lower(), _LABELLED).search(start))
        with zipfile.ZipFile(path) as archive:
            for name in _MEMBERS.keys() & archive.namelist():
                with archive.open(name) as member:
                    return bool(_MEMBERS[name].search(member.read(_START_BYTES)))
    except (zipfile.BadZipFile, CoveyError):
        pass
    return False
