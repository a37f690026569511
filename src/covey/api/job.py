"""One workflow for every input: a table that fits is held, and one that does not is sampled."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from covey import __version__
from covey.api.result import Result, output_names
from covey.api.streamed import FOLDER_NAME, StreamedResult
from covey.errors import CoveyError
from covey.runtime.progress import announce
from covey.runtime.workers import Workers
from covey.storage.labelled import labelled_name
from covey.storage.outputs import check_folder
from covey.table.excerpt import excerpt_of
from covey.table.size import check_room, is_held
from covey.table.source import Table, open_table
from covey.table.stream import open_stream
from covey.table.vectors import is_apart
from covey.workflow.census import Census
from covey.workflow.findings import Findings
from covey.workflow.request import Request
from covey.workflow.stages import find_clusters

Finder = Callable[[Table, Request, str], Findings]


def held_result(find: Finder, data: Any, request: Request, out: Path | None = None) -> Result:
    """Read all the rows into memory. The folder `out` is checked before the work starts."""
    announce("Reading the table")
    table = open_table(data, request.reading)
    check_room(table)
    if out:
        check_folder(out, output_names(labelled_name(table)), table.path)
    return Result(table, find(table, request, __version__))


def clustered(
    data: Any, request: Request, out: Path | None = None, workers: Workers | None = None
) -> Result:
    """Find the clusters of anything that `open_stream` takes."""
    may_stream = isinstance(data, str | PathLike) and not is_apart(request.reading.embeddings)
    if workers and not may_stream:
        raise CoveyError(
            "Workers cannot read embeddings apart from their rows. Add them as a column."
        )
    stream = open_stream(data, request.reading) if may_stream else None
    if stream is None or (workers is None and is_held(stream)):
        return held_result(find_clusters, data, request, out)
    if out:
        check_folder(out, output_names(FOLDER_NAME)[1:], stream.paths)
    table = excerpt_of(stream, request.search.seed, workers)
    if out:
        check_folder(out, [FOLDER_NAME if workers else labelled_name(table)], stream.paths)
    stream = replace(stream, filled=table.columns)
    if table.drawn_from is None:
        return StreamedResult(table, find_clusters(table, request, __version__), stream, workers)
    census = Census(stream, workers)
    findings = census.corrected(find_clusters(table, request, __version__, census.sizes))
    return StreamedResult(table, findings, stream, workers)
