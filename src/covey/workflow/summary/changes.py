"""What became of an earlier model's clusters."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Change:
    """The ids of the clusters `before` and `after`, and the change in plain words."""

    kind: Literal["kept", "split", "merged", "appeared", "went"]
    before: tuple[int, ...]
    after: tuple[int, ...]
    text: str
