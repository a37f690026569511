"""The one record of a run, which the terminal, the page, the notebook and summary.json render."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from covey.workflow.prepare import Column
from covey.workflow.summary.changes import Change
from covey.workflow.summary.choice import Choice
from covey.workflow.summary.clusters import Cluster, Description
from covey.workflow.summary.evidence import Evidence
from covey.workflow.summary.oddities import OddRow
from covey.workflow.summary.verdict import Stability, Verdict

NOISE = -1
NOISE_NAME = "Fits no cluster"


@dataclass(frozen=True)
class Summary:
    """Everything that a run found. A grouping that was made elsewhere has no `choice`.

    Records name a cluster by its id, and list clusters in the order of `clusters`. If there are
    `sampled_rows`, all comes from those but the counts of rows, the clusters' sizes and `oddest`.
    """

    version: str
    libraries: dict[str, str]
    source: str | None
    settings: dict[str, Any]
    rows: int
    skipped_rows: int
    noise_rows: int
    holds_rows: bool
    verdict: Verdict
    stability: Stability | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    columns: tuple[Column, ...]
    choice: Choice | None
    description: Description
    evidence: Evidence
    oddest: tuple[OddRow, ...]
    changes: tuple[Change, ...]
    sampled_rows: int | None = None

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return self.description.clusters


def plain(record: Any) -> Any:
    """A record as JSON-ready dictionaries and lists."""
    if isinstance(record, str | int | float | None):
        return record
    if is_dataclass(record):
        return {field.name: plain(getattr(record, field.name)) for field in fields(record)}
    if hasattr(record, "_asdict"):
        return plain(record._asdict())
    if isinstance(record, dict):
        return {key: plain(value) for key, value in record.items()}
    return [plain(item) for item in record]
