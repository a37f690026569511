"""The clusters against labels that the user already has."""

from collections.abc import Iterable

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.scores.agreement import AVERAGES, adjusted_rand, normalised_information
from covey.table.cells import Labels
from covey.workflow.describe.phrasing import value_text
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Comparison

# A number with more values than this is a measurement, and is only profiled. A category with more
# has its rarest levels pooled in the table, though not in the score.
_MOST_LEVELS = 30


def compare(
    column: str, role: str, batches: Iterable[Floats | Labels], labels: Integers, k: int
) -> Comparison | None:
    """Cross-tabulate all rows that have a value, unless the values are not labels."""
    seen: dict[str | float, int] = {}
    parts = []
    for values in batches:
        if isinstance(values, Labels):
            codes, levels = values.codes, list[str | float](values.levels)
        else:
            numbers = np.unique(values[~np.isnan(values)])
            codes, levels = (
                np.where(np.isnan(values), -1, numbers.searchsorted(values)),
                numbers.tolist(),
            )
            if len(seen.keys() | levels) > _MOST_LEVELS:
                return None
        known = [seen.setdefault(level, len(seen)) for level in levels]
        parts.append(np.array([*known, -1])[codes])

    codes = np.concatenate(parts)
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    if not len(codes):
        return None
    levels, sizes = list(seen), np.bincount(codes, minlength=len(seen))
    by_size = sorted(np.flatnonzero(sizes).tolist(), key=lambda i: (-sizes[i], levels[i]))
    shown = sorted(by_size[:_MOST_LEVELS], key=levels.__getitem__)
    names = [_text(levels[i], role) for i in shown]
    if len(by_size) > len(shown):
        names.append(f"({len(by_size) - len(shown):,} others)")

    places = np.full(len(levels), len(shown))
    places[shown] = np.arange(len(shown))
    groups = np.where(labels == NOISE, k, labels).astype(np.intp)
    counts = np.bincount(groups * len(names) + places[codes], minlength=k * len(names))
    table = np.pad(counts, (0, -len(counts) % len(names))).reshape(-1, len(names)).tolist()
    clustered = groups < k
    noise_rows = len(groups) - int(clustered.sum())
    is_mixed = 0 < noise_rows < len(groups)
    without_noise = _scores(groups[clustered], codes[clustered]) if is_mixed else (None, None)
    return Comparison(
        column,
        *_scores(groups, codes),
        without_noise[0],
        without_noise[1],
        levels=tuple(names),
        counts=tuple(map(tuple, table)),
        rows=len(codes),
        noise_rows=noise_rows,
    )


def _scores(groups: Integers, codes: Integers) -> tuple[float, float]:
    nmi = normalised_information(groups, codes, AVERAGES["arithmetic"])
    return adjusted_rand(groups, codes), nmi


def _text(level: str | float, role: str) -> str:
    if isinstance(level, str):
        return level
    return value_text(level, role) if role == "date" else f"{level:.15g}"
