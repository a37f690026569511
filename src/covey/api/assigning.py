"""Labels new rows with a model, and puts them where the user asked."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from covey.api.labelling import Labelling, Tally, write_as_file, write_as_folder
from covey.errors import CoveyError
from covey.runtime.progress import announce
from covey.runtime.workers import Workers
from covey.storage.labelled import labelled_name
from covey.storage.labelled_parts import Format, format_of
from covey.storage.outputs import write_file
from covey.table.stream import Stream
from covey.workflow.drift import Drift


class Assigned(NamedTuple):
    """`sizes` counts the rows by label. `notes` tell of reading, and `warnings` of the values."""

    path: Path | None
    sizes: Counter[int]
    drift: Drift
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def assign_to_file(
    labelling: Labelling,
    stream: Stream,
    out: str,
    workers: Workers | None = None,
    protected: Sequence[Path] = (),
) -> Assigned:
    """Write the labelled rows to a file, into a folder, or for "-" to standard output.

    Neither the stream's files nor the `protected` ones are ever replaced.
    """
    path, inputs = Path(out).expanduser(), [*stream.paths, *protected]
    is_folder = out != "-" and _names_folder(out, path)
    if workers:
        if (path := path / "assigned.parquet" if is_folder else path).suffix.lower() != ".parquet":
            raise CoveyError(f"Workers cannot write {out}. Give a folder, or a .parquet name.")
        writer = partial(write_as_folder, labelling, stream, workers)
        return _outcome(path, write_file(path, writer, inputs))
    form = Format() if is_folder or out == "-" else format_of(path)
    parts = stream.announced("Labelling")
    first = next(parts)
    if is_folder:
        form = format_of(path := path / labelled_name(first.table).replace("labelled", "assigned"))
    write = partial(write_as_file, labelling, chain([first], parts), len(stream.paths) > 1, form)
    if out != "-":
        return _outcome(path, write_file(path, write, inputs))
    tally = write(sys.stdout.buffer)
    sys.stdout.buffer.flush()
    return _outcome(None, tally)


def _names_folder(out: str, path: Path) -> bool:
    """What workers write is a folder too, but stands for one file."""
    is_there = os.path.isdir(path) and path.suffix != ".parquet"  # noqa: PTH112
    return out.endswith(("/", os.sep)) or not path.suffix or is_there


def _outcome(path: Path | None, tally: Tally) -> Assigned:
    announce("Checking for drift")
    said = tally.remarks.sentences(), tally.values.sentences()
    return Assigned(path, tally.sizes, tally.watch.drift(), *said)
