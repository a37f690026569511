"""Which of an earlier model's clusters live on."""

from collections.abc import Mapping
from typing import NamedTuple

from covey.runtime.gate import Integers
from covey.table.source import Table
from covey.workflow.assign import Segmentation
from covey.workflow.summary.changes import Change


class Succession(NamedTuple):
    """Each label's id, the names that are handed down, by label, and what changed."""

    ids: tuple[int, ...]
    names: Mapping[int, str]
    changes: tuple[Change, ...]


def succession_of(previous: Segmentation | None, table: Table, labels: Integers) -> Succession:
    return Succession(tuple(range(int(labels.max()) + 1)), {}, ())
