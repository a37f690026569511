"""Which of an earlier model's clusters live on, judged by how that model labels the new rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Integers
from covey.table.source import Table
from covey.table.spellings import find_name
from covey.workflow.assign import Segmentation
from covey.workflow.describe.phrasing import listed
from covey.workflow.drift.baseline import places_of, sizes_of
from covey.workflow.drift.features import Features
from covey.workflow.drift.sample import Sample, words
from covey.workflow.prepare.order import Places
from covey.workflow.succession.matching import lineage_of
from covey.workflow.succession.naming import outgrown_names
from covey.workflow.succession.story import Story
from covey.workflow.summary.changes import Change

__all__ = ["Succession", "check_previous", "inherit", "succession_of"]

_MOST_MISSING_NAMED = 5


class Succession(NamedTuple):
    """Each label's id, the names that are handed down, by label, and what changed."""

    ids: tuple[int, ...]
    names: Mapping[int, str]
    changes: tuple[Change, ...]


def check_previous(previous: Segmentation | None, table: Table) -> None:
    """Refuse a table that the previous model cannot label."""
    if previous is None:
        return
    used = [column.name for column in previous.preparation.columns if column.used]
    if missing := [f'"{words(name)}"' for name in used if find_name(name, table.columns) is None]:
        if len(missing) > _MOST_MISSING_NAMED + 1:
            missing[_MOST_MISSING_NAMED:] = [f"{len(missing) - _MOST_MISSING_NAMED:,} more"]
        raise CoveyError(
            f"The previous model needs {listed(missing)} to recognise its clusters, and "
            f"{table.whole.cells.source} has no such column{'s' * (len(missing) > 1)}. Restore or "
            "rename what is missing (it can then be ignored), or run without the previous model."
        )
    previous.preparation.check_readable(table)


def succession_of(
    previous: Segmentation | None, table: Table, labels: Integers, shuffled: Places | None = None
) -> Succession:
    """Number the `labels`, which go from the largest cluster down, after `previous`."""
    k = int(labels.max()) + 1
    if previous is None or previous.baseline is None:
        return Succession(tuple(range(k)), {}, ())
    check_previous(previous, table)
    features = Features(previous.preparation)
    if shuffled is None:
        shuffled = np.random.default_rng(0).permutation(table.rows)
    rows = shuffled[: features.sample_rows]
    before = places_of(replace(previous, labels_all=False).assign(table).labels, previous.ids)
    sample = Sample(
        previous.baseline,
        features,
        previous.names_by_id,
        sizes_of(before, len(previous.ids)),
        features.read(table.whole.take(rows)),
        before[rows],
    )
    lineage = lineage_of(before, labels, sample, labels[rows])
    unused = iter(range(previous.next_id, previous.next_id + k))
    heirs = lineage.forebears
    ids = tuple(previous.ids[heirs[new]] if new in heirs else next(unused) for new in range(k))
    generated = {
        new: (old, previous.names[old])
        for new, old in heirs.items()
        if previous.ids[old] not in previous.renamed
    }
    outgrown = outgrown_names(generated, sample, labels[rows], k)
    names = {new: previous.names[old] for new, old in heirs.items() if new not in outgrown}
    story = Story(lineage, sample, labels[rows], ids, sizes_of(labels, k) / len(labels), outgrown)
    return Succession(ids, names, story.changes())


def inherit(segmentation: Segmentation, previous: Segmentation | None) -> Segmentation:
    """The new model, remembering which numbers are spent and which names the user chose."""
    if previous is None:
        return segmentation
    return replace(
        segmentation,
        next_id=max(segmentation.next_id, previous.next_id),
        renamed=tuple(number for number in previous.renamed if number in segmentation.ids),
    )
