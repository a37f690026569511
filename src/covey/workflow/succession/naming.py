"""Whether a generated name is still true of the cluster that inherits it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.describe.traits import NOTABLE
from covey.workflow.drift.features import Features
from covey.workflow.drift.ranks import EDGE_WEIGHTS, EDGES, FEWEST_VALUES, Ranks
from covey.workflow.drift.sample import Sample

# A trait is lost when its contrast has halved and fallen by this much, or its level's share has.
_LOST = 0.25

# A cluster that was in the middle has left it when its contrast has changed by this much.
_LEFT_THE_MIDDLE = 0.5

# Names such as "Latest signup" claim the end of a column, and "Income near 50" a value.
_UTMOST = re.compile(r"\b(?:\w+est|far)\b")
_VALUED = re.compile(r" near \W?\d")


class _Standing(NamedTuple):
    """A cluster's `contrasts` with the others, from -1 to 1, and whether it is at an end."""

    contrasts: Floats
    is_utmost: Mask


def outgrown_names(
    names: Mapping[int, tuple[int, str]], sample: Sample, labels: Integers, k: int
) -> dict[int, tuple[str, ...]]:
    """Of new clusters with an old one's place and name, the columns that make the name untrue."""
    features, before = sample.features, sample.baseline.within
    now, found = Ranks.of(sample.values, features.numbers, labels, k), {}
    for new, (old, name) in names.items():
        if not (before.is_measured[old] and now.is_measured[new]):
            continue
        was, stands = _standing(before, old), _standing(now, new)
        fall = (was.contrasts - stands.contrasts) * np.sign(was.contrasts)
        is_marked = np.abs(was.contrasts) >= NOTABLE
        untrue = is_marked & (fall > np.maximum(np.abs(was.contrasts) / 2, _LOST))
        numbers, levels = slice(features.numbers), slice(features.numbers, None)
        untrue[numbers] |= (~is_marked & (np.abs(fall) > _LEFT_THE_MIDDLE))[numbers]
        thinning = (before.averages[old] - now.averages[new]) * np.sign(was.contrasts)
        untrue[levels] |= (is_marked & (thinning > _LOST))[levels]
        if _UTMOST.search(name.casefold()):
            untrue[numbers] |= was.is_utmost & ~stands.is_utmost
        if _VALUED.search(name):
            low, high = before.edges[old, [EDGES // 2 - 1, EDGES // 2 + 1]]
            untrue[numbers] |= (now.medians[new] < low) | (now.medians[new] > high)
        changed = {features.all[at].column for at in np.flatnonzero(untrue)}
        if columns := [c for c in _columns_in(name, features, was.contrasts) if c in changed]:
            found[new] = tuple(columns)
    return found


def _standing(ranks: Ranks, group: int) -> _Standing:
    """Cliff's delta for numbers, from the quantiles, and the gap in shares for levels."""
    others = ranks.is_measured & (np.arange(len(ranks.counts)) != group)
    # Each other cluster counts the same, so that a change of sizes costs no name.
    known = ranks.counts[others] >= FEWEST_VALUES
    weights = known / np.maximum(known.sum(axis=0), 1)
    contrasts = ((ranks.averages[group] - ranks.averages[others]) * weights).sum(axis=0)
    numbers = ranks.edges.shape[2]
    leads = sum(
        weight * np.einsum("e,gej->gj", EDGE_WEIGHTS, np.sign(edge - ranks.edges[others]))
        for weight, edge in zip(EDGE_WEIGHTS, ranks.edges[group], strict=True)
    )
    contrasts[:numbers] = (leads * weights[:, :numbers]).sum(axis=0)
    return _Standing(contrasts, np.all(leads * np.sign(contrasts[:numbers]) > -NOTABLE, axis=0))


def _columns_in(name: str, features: Features, contrasts: Floats) -> list[str]:
    """The columns that a name speaks of. A part such as "young" is put down to the strongest."""
    order = np.argsort(-np.abs(contrasts), kind="stable").tolist()
    strongest = [features.all[at] for at in order]
    spoken = [(f.column, _words(f.column) | _words(f.key)) for f in strongest]
    columns: list[str] = []
    parts = [_words(part) for part in re.split(r", | and ", name)]
    for part in sorted(parts, key=lambda part: not any(part & own for _, own in spoken)):
        left = [(column, len(part & own)) for column, own in spoken if column not in columns]
        if left:
            columns.append(max(left, key=lambda pair: pair[1])[0])
    return columns


def _words(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return set(re.findall(r"[^\W_]+", spaced.casefold()))
