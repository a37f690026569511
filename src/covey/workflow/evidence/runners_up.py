"""How another answer's labels go with the chosen ones."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from covey.runtime.gate import Integers
from covey.scores.agreement import cross_table
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Departure

# A cluster is kept whole if this share of its rows stay together. The rest are a moved border.
_WHOLE = 0.8


def departure_of(other: Integers, labels: Integers, ids: Sequence[int]) -> Departure:
    """Which of the chosen clusters the `other` labels split, and which they put together."""
    shared = cross_table(other + 1, labels + 1)[1:, 1:]
    splits: list[int] = []
    homes: dict[int, list[int]] = {}
    for id, parts in zip(ids, shared.T, strict=True):
        if not parts.any():
            continue
        if parts.max() < _WHOLE * parts.sum():
            splits.append(id)
        else:
            homes.setdefault(int(parts.argmax()), []).append(id)
    return Departure(tuple(splits), tuple(tuple(own) for own in homes.values() if len(own) > 1))


def in_like_ids(other: Integers, labels: Integers, ids: Sequence[int]) -> Integers:
    """Another answer's labels under the chosen ids, so that a switch shows only what differs."""
    shared = cross_table(other + 1, labels + 1)[1:, 1:]
    given: dict[int, int] = {}
    free = set(range(len(ids)))
    pairs = np.argwhere(shared)
    for theirs, ours in pairs[np.argsort(-shared[shared > 0], kind="stable")].tolist():
        if theirs not in given and ours in free:
            given[theirs] = ids[ours]
            free.remove(ours)
    fresh = count(max(ids) + 1)
    numbers = [given[label] if label in given else next(fresh) for label in range(len(shared))]
    return np.array([*numbers, NOISE])[other]
