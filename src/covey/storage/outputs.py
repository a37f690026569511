"""Writes outputs whole or not at all, and never over the input or a stranger's file."""

import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.table.files import PACKERS, Content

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


def write_outputs(folder: Path, writers: Mapping[str, Writer], source: Inputs = None) -> None:
    """Call each writer on a temporary path, and rename the files in once all are whole."""
    check_folder(folder, writers, source)
    with _reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".covey-", dir=folder) as temporary:
            names = sorted(writers, key=lambda name: name == _LAST)
            for name in names:
                writers[name](draft := Path(temporary, name))
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
                # A file that its owner made private stays so.
                with suppress(FileNotFoundError):
                    draft.chmod((folder / name).stat().st_mode)
            for name in names:
                Path(temporary, name).replace(folder / name)


def write_file(path: Path, writer: Writer, source: Inputs = None) -> None:
    """Write one file in the same way."""
    write_outputs(path.parent, {path.name: writer}, source)


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CoveyError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another folder, or close "
            "any program that has its files open."
        ) from None


def _check_target(path: Path, source: Inputs) -> None:
    if not os.path.lexists(path):
        return
    inputs = [source] if isinstance(source, Path) else source or ()
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise CoveyError(f"{path} is the input, which is never replaced. Choose another place.")
    if path.is_symlink() or not path.is_file() or not _is_ours(path):
        raise CoveyError(f"{path} was not written by covey. Move it, or choose another place.")


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    try:
        if start.startswith(b"PAR1"):
            return bool(_LABELLED.search(" ".join(pl.read_parquet_schema(path)).encode()))
        if start.startswith(b"ARROW1"):
            return bool(_LABELLED.search(" ".join(pl.read_ipc_schema(path)).encode()))
        if path.suffix.lower() in PACKERS:
            with path.open("rb") as file:
                start = Content(file, path.name).read(_START_BYTES)
        if not start.startswith(b"PK\x03\x04"):
            return bool(_MARKS.get(path.suffix.lower(), _LABELLED).search(start))
        with zipfile.ZipFile(path) as archive:
            for name in _MEMBERS.keys() & archive.namelist():
                with archive.open(name) as member:
                    return bool(_MEMBERS[name].search(member.read(_START_BYTES)))
    except (zipfile.BadZipFile, pl.exceptions.PolarsError, CoveyError):
        pass
    return False
