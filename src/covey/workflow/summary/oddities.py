"""The rows that fit their clusters worst."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OddRow:
    """`reasons` name the columns that make it odd, with their values."""

    row: int
    label: str | None
    cluster: int
    score: float
    reasons: tuple[str, ...]
