"""A model as a file of data alone: an uncompressed ZIP of one JSON document and raw arrays.

docs/model-file.md gives the format.
"""

import json
import os
import zipfile
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.workflow.assign import ASSIGNERS, Components, Segmentation
from covey.workflow.assign.arrays import Arrays, checked
from covey.workflow.assign.outliers import Outliers
from covey.workflow.drift import Baseline
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.preparation import Column
from covey.workflow.prepare.stored import from_plain, to_plain
from covey.workflow.projection import Projection
from covey.workflow.summary.clusters import Rule
from covey.workflow.topics.segmentation import PROTOTYPES, TopicSegmentation

FORMAT, VERSION = "covey-model", 1

# Far above any model that covey writes, and small enough to read whole.
MOST_BYTES = 1 << 30

_DOCUMENT = "model.json"
_FOREIGN = "is not a covey model. Give the model.covey file that a run wrote"
_TYPES = {"f": "<f8", "i": "<i8"}

# All that reading a malformed archive or document can raise.
_DAMAGE = (
    *(zipfile.BadZipFile, EOFError, OSError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


class _RefusedError(Exception):
    """The file is whole, but is not for this version to read."""


@dataclass(frozen=True)
class _Clusters:
    """The fields of a segmentation that are kept in the document."""

    ids: tuple[int, ...]
    names: tuple[str, ...]
    rules: tuple[Rule, ...]
    rule_agreement: float
    renamed: tuple[int, ...]
    next_id: int
    labels_all: bool

    def __post_init__(self) -> None:
        counts = {len(self.ids), len(set(self.ids)), len(self.names), len(self.rules)}
        in_range = min(self.ids) >= 0 and max(self.ids) < self.next_id < 2**31
        if len(counts) > 1 or not in_range or not set(self.renamed) <= set(self.ids):
            raise ValueError("the ids, names and rules do not fit together")


def write_model(segmentation: Segmentation, path: Path) -> None:
    """Write the model. The bytes depend on the model alone."""
    arrays = {
        f"{part}/{name}": np.asarray(array, _TYPES[array.dtype.kind])
        for part, held in _parts(segmentation).items()
        for name, array in held.items()
    }
    document = {
        "format": FORMAT,
        "version": VERSION,
        "assigner": segmentation.kind,
        "clusters": to_plain(
            _Clusters(*(getattr(segmentation, f.name) for f in fields(_Clusters)))
        ),
        "preparation": _for_assigning(segmentation.preparation).to_json(),
        "arrays": {name: {"type": a.dtype.str, "shape": a.shape} for name, a in arrays.items()},
    }
    members = {_DOCUMENT: json.dumps(document, indent=1, allow_nan=False).encode()}
    members |= {f"arrays/{name}": array.tobytes() for name, array in arrays.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, but notes the operating system.
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, content)


def read_model(path: Path) -> Segmentation:
    """Read a model, running none of the file's content."""
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises on a name that is too long
        raise CoveyError(f"{path} is a folder. Give the model in it: {path / 'model.covey'}.")
    try:
        with path.open("rb") as file:
            is_archive = file.read(2) == b"PK"
        size = path.stat().st_size
    except OSError as error:
        raise CoveyError(f"Cannot open {path.name}: {error.strerror}. Check the path.") from None
    try:
        if size > MOST_BYTES:
            raise _RefusedError(f"is over {MOST_BYTES >> 30} GB, so it {_FOREIGN}")
        if not is_archive:
            raise _RefusedError(_FOREIGN)
        with zipfile.ZipFile(path) as archive:
            return _segmentation(archive, _document(archive, size))
    except _RefusedError as refusal:
        raise CoveyError(f"{path.name} {refusal}.") from None
    except _DAMAGE as error:
        raise CoveyError(
            f"{path.name} is damaged or incomplete. Copy it again, or repeat the run that made it."
        ) from error


def _document(archive: zipfile.ZipFile, size: int) -> dict[str, Any]:
    members = archive.infolist()
    # Without compression or overlaps, the members cannot be larger than the file.
    is_stored = all(member.compress_type == zipfile.ZIP_STORED for member in members)
    if _DOCUMENT not in archive.namelist() or not is_stored:
        raise _RefusedError(_FOREIGN)
    if sum(member.compress_size for member in members) > size:
        raise ValueError("the members overlap")
    document = json.loads(archive.read(_DOCUMENT))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _RefusedError(_FOREIGN)
    if document["version"] > VERSION or document["assigner"] not in (*ASSIGNERS, PROTOTYPES):
        raise _RefusedError("was written by a newer version of covey. Upgrade covey to open it")
    return document


def _for_assigning(preparation: Preparation) -> Preparation:
    """Without the warnings, which quote cells, and with only the names of the unused columns."""
    columns = (c if c.used else Column(c.name, "", False, "", 0) for c in preparation.columns)
    return replace(preparation, columns=tuple(columns), warnings=(), compare=(), described=())


def _parts(segmentation: Segmentation) -> dict[str, Arrays]:
    if isinstance(segmentation, TopicSegmentation):
        return segmentation.parts()
    projection, baseline = segmentation.projection, segmentation.baseline
    return {
        "projection": projection._asdict() if projection else {},
        "assigner": segmentation.assigner.arrays(),
        "shares": segmentation.shares.arrays(),
        "outliers": segmentation.outliers.arrays(),
        "baseline": baseline.arrays() if baseline else {},
    }


def _segmentation(archive: zipfile.ZipFile, document: dict[str, Any]) -> Segmentation:
    clusters: _Clusters = from_plain(_Clusters, document["clusters"], "clusters")
    parts: dict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    for path, form in document["arrays"].items():
        part, name = path.split("/", 1)
        parts[part][name] = _array(archive, path, form)
    if document["assigner"] == PROTOTYPES:
        return TopicSegmentation.from_parts(document["preparation"], parts, **vars(clusters))
    preparation = Preparation.from_json(document["preparation"])
    projection, width, k = None, preparation.width, len(clusters.ids)
    if view := parts["projection"]:
        projection = Projection(checked(view, "origin", width), checked(view, "axes", None, width))
        width = len(projection.axes)
    return Segmentation(
        preparation,
        projection,
        ASSIGNERS[document["assigner"]].from_arrays(parts["assigner"], width, k),
        Components.from_arrays(parts["shares"], width, k),
        Outliers.from_arrays(parts["outliers"], len(preparation.donors[0]), k),
        baseline=Baseline.from_arrays(parts["baseline"], preparation, clusters.ids),
        **vars(clusters),
    )


def _array(archive: zipfile.ZipFile, name: str, form: dict[str, Any]) -> NDArray[Any]:
    if form["type"] not in _TYPES.values():
        raise ValueError(f"{name} has an unknown type")
    return np.frombuffer(archive.read(f"arrays/{name}"), form["type"]).reshape(form["shape"])
