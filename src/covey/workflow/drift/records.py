"""What a comparison of new rows with old ones found."""

from dataclasses import dataclass
from typing import Literal

from covey.workflow.describe.phrasing import counted

# A terminal shows this many findings, which come with the most important first.
_MOST_SHOWN = 10

# Fewer rows than this show only the plainest of changes.
_FEW_ROWS = 100


@dataclass(frozen=True)
class Finding:
    """One change, in plain words, with the `cluster` and `columns` that it is about, if any."""

    kind: Literal["new group", "unfit", "blanks", "levels", "share", "moved", "crowded"]
    cluster: int | None
    columns: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class NewGroup:
    """Rows that resemble each other and are new, and the columns that mark them.

    `nearest` is the cluster that they are most like. Over 20,000 rows, `rows` is an estimate.
    """

    rows: int
    share: float
    nearest: int
    marks: tuple[str, ...]


@dataclass(frozen=True)
class Drift:
    """Whether new rows still look like those that the model was fitted on.

    Attributes
    ----------
    detected : bool
        Whether there is a finding. Rows like the old ones get one in under 5% of batches.
    rows : int
        The number of new rows.
    findings : tuple of Finding
        The changes, most important first.
    shares : dict
        Each cluster's share of the old rows and of the new, by its number, with -1 for no cluster.
    new_groups : tuple of NewGroup
        The groups that were not there before, largest first.
    """

    detected: bool
    rows: int
    findings: tuple[Finding, ...]
    shares: dict[int, tuple[float, float]]
    new_groups: tuple[NewGroup, ...]

    @property
    def sentences(self) -> tuple[str, ...]:
        """Each finding's text."""
        return tuple(finding.text for finding in self.findings)

    def __str__(self) -> str:
        rows = counted(self.rows, "new row")
        if not self.detected:
            caveat = " So few would show only a large change." if self.rows < _FEW_ROWS else ""
            return f"No drift was found in {rows}.{caveat}"
        lines = list(self.sentences[:_MOST_SHOWN])
        if left_out := len(self.findings) - len(lines):
            lines.append(f"And {counted(left_out, 'more change')}.")
        return "\n- ".join([f"Drift was found in {rows}:", *lines])
