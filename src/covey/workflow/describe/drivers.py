"""Which columns drive the grouping, and which play no part."""

from collections.abc import Mapping, Sequence

import numpy as np

from covey.workflow.describe.phrasing import counted, listed, shortened
from covey.workflow.describe.portraits import Portrait
from covey.workflow.summary.clusters import Drivers

# A column leads if it has this share of the strongest one's influence.
_LEADING = 0.6

# A column is idle under this influence, unless it sets some one cluster this far apart.
_IDLE, _APART = 0.05, 0.3

# Over the root of a cluster's rows, this is a distance that chance passes about once in 1,000.
_BY_CHANCE = 2.3

_RANGES = 8
_MOST_NAMED = 5


def drivers_of(
    portraits: Sequence[Portrait], unprofiled: Mapping[str, float], rows: int
) -> Drivers:
    """`unprofiled` holds the share of each other used column that the clusters explain."""
    sample = portraits[0].variable.sample
    groups = int(np.count_nonzero(sample.sizes))
    if groups == 1:
        return Drivers((), (), "The rows are not divided, so no column drives a division.")
    sampled = np.bincount(sample.groups)[: sample.k]
    margins = np.maximum(_APART, _BY_CHANCE * np.sqrt(1 / sampled + 1 / (rows - sampled)))

    def beyond_chance(explained: float) -> float:
        return 1 - (1 - explained) * (rows - 1) / (rows - groups) if rows > groups else explained

    influences = {
        portrait.variable.name: beyond_chance(max(portrait.profile.explained, _overlap(portrait)))
        for portrait in portraits
    } | {name: beyond_chance(explained) for name, explained in unprofiled.items()}
    telling = {p.variable.name for p in portraits if (p.standing_out >= margins).any()}
    ranked = sorted(influences, key=lambda name: (-round(influences[name], 9), name))
    least = max(_IDLE, _LEADING * influences[ranked[0]])
    leading = tuple(name for name in ranked if influences[name] >= least)
    idle = tuple(name for name in ranked if influences[name] < _IDLE and name not in telling)
    if not leading:
        return Drivers((), (), "No column by itself accounts for much of the division.")
    rest = f", and hardly at all by {_named(idle)}" if idle else ""
    return Drivers(leading, idle, f"The rows are divided mainly by {_named(leading)}{rest}.")


def _overlap(portrait: Portrait) -> float:
    """Cramér's V squared over levels or ranges, which sees what means do not, as in rings."""
    counts = portrait.variable.counts
    table, totals = counts, counts.sum(axis=0)
    if counts.any() and not portrait.variable.levels:
        ranges = min(_RANGES, len(portrait.variable.codes) // (5 * len(counts)) + 1)
        places = ((totals.cumsum() - totals / 2) * ranges / totals.sum()).astype(np.intp)
        table = counts @ (places[:, None] == np.arange(ranges))
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0.0
    phi = (np.square(table) / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    chance = (table.shape[0] - 1) * (table.shape[1] - 1) / len(portrait.variable.codes)
    return float((phi - chance) / (min(table.shape) - 1))


def _named(columns: Sequence[str]) -> str:
    shown = columns if len(columns) <= _MOST_NAMED else columns[: _MOST_NAMED - 1]
    names = [f'"{shortened(name, 60)}"' for name in shown]
    more = len(columns) - len(shown)
    return listed([*names, counted(more, "other column")] if more else names)
