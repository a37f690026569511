"""Warnings about a grouping, each with its cause and what to try."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.table.cells import Batch
from covey.workflow.describe.phrasing import cell_texts, counted, percent
from covey.workflow.grouping import Grouping
from covey.workflow.sampling import stratified
from covey.workflow.separation import unexplained
from covey.workflow.summary import NOISE
from covey.workflow.verify.columns import Columns, column_means, number_coordinates
from covey.workflow.verify.specimen import uncapped
from covey.workflow.verify.wording import clusters_called

_ROWS, _MOST_VALUES, _FEWEST_ROWS = 3_000, 300_000, 1_000

# Shares of the rows that make one cluster a giant, and the noise most of the table.
_GIANT, _MOSTLY_NOISE = 0.85, 0.5

# With fewer rows to a column, chance differences between rows rival real ones.
_ROWS_PER_COLUMN = 3

# A column dominates with this share of the variance between clusters, unless so much of its own
# lies within them. Rings have one middle, and would otherwise be bands of whichever column.
_DOMINANT, _BLURRED = 0.9, 0.6

# A cluster is one value, or blanks, if this share of its rows have it and as many others do not.
_NEARLY_ALL = 0.95

# Another column sets a cluster apart too if its mean is this many standard deviations off.
_SETS_APART = 0.8

# Outliers are a cluster with at most this share of the rows, this many standard deviations out.
# Unless they are very few, they are also this many times as scattered as the other rows.
_OUTLYING_SHARE, _FAR_OUT, _VERY_FEW, _SCATTERED = 0.03, 4.0, 5, 2.0

# In fewer rows than this, columns and clusters coincide by chance.
_ROWS_TO_JUDGE = 20


class _Sample(NamedTuple):
    """Some rows of every cluster. `X` is uncapped with NaN for blanks, and `filled` has means."""

    grouping: Grouping
    batch: Batch
    labels: Integers
    columns: Columns
    X: Floats
    filled: Floats

    def called(self, labels: list[int]) -> str:
        return clusters_called([self.grouping.ids[label] for label in labels])


@serial_products()
def cautions(grouping: Grouping) -> tuple[str, ...]:
    """What may be wrong with the clusters, whoever made them."""
    found = [*_of_sizes(grouping)]
    if grouping.k > 1 and grouping.table.rows >= _ROWS_TO_JUDGE and grouping.preparation.encodings:
        columns = Columns.of(grouping.preparation)
        size = int(np.clip(_MOST_VALUES // len(columns.owners), _FEWEST_ROWS, _ROWS))
        rows, labels, _ = stratified(grouping.shuffled, grouping.labels, size)
        batch = grouping.table.whole.take(rows)
        X = uncapped(grouping.preparation, batch)
        filled = np.where(np.isnan(X), column_means(X), X)
        sample = _Sample(grouping, batch, labels, columns, X, filled)
        outliers, values = [*_of_outliers(sample)], [*_of_values(sample)]
        found += [*_of_blanks(sample), *outliers, *values]
        found += [] if outliers or values else _of_dominance(sample)
    return tuple(found)


def _of_sizes(grouping: Grouping) -> Iterator[str]:
    rows, width = grouping.table.rows, len(grouping.preparation.encodings)
    noise, *shares = np.bincount(grouping.labels + 1, minlength=2) / rows
    if noise > _MOSTLY_NOISE:
        yield (
            f"Most rows ({percent(noise)}) are in no cluster, so the clusters describe only the "
            'densest spots. Try a larger eps or fewer columns, or set noise to "assign".'
        )
    if grouping.k > 1 and max(shares) > _GIANT:
        yield (
            f"Cluster {grouping.ids[int(np.argmax(shares))]} holds {percent(max(shares))} of the "
            "rows, because a few rows differ from the rest more than those do from each other. "
            "To divide it, give a larger k, or cluster its rows on their own."
        )
    if width > 1 and rows < _ROWS_PER_COLUMN * width:
        yield (
            f"There are only {counted(rows, 'row')} for {counted(width, 'column')}, and with so "
            "few some columns will differ between any clusters by chance. Add rows, or name the "
            "columns that matter with use."
        )


def _of_blanks(sample: _Sample) -> Iterator[str]:
    firsts = np.flatnonzero(np.diff(sample.columns.owners, prepend=-1))
    blank = np.isnan(sample.X[:, firsts])
    for label in range(sample.grouping.k) if blank.any() else ():
        inside, outside = blank[sample.labels == label], blank[sample.labels != label]
        excess = inside.mean(axis=0) - outside.mean(axis=0)
        column = int(excess.argmax())
        if excess[column] >= 2 * _NEARLY_ALL - 1:
            cause = f"the rows in which {sample.columns.quoted(column)} is blank"
        elif inside.mean() > 0.5 > 2 * outside.mean():
            cause = f"rows that are mostly blank ({percent(inside.mean())} of their cells)"
        else:
            continue
        yield (
            f"{sample.called([label])} is {cause}. Blanks are filled with typical values, which "
            "makes such rows look alike. Fill them in, or leave out those rows or columns."
        )


def _of_outliers(sample: _Sample) -> Iterator[str]:
    sizes = np.bincount(sample.grouping.labels + 1)[1:]
    is_small = sizes <= max(1, _OUTLYING_SHARE * sizes.sum())
    bulk = sample.filled[(sample.labels != NOISE) & ~is_small[sample.labels]]
    if is_small[sample.labels].mean() > 0.5 or not is_small.any():
        return
    centre, spreads = bulk.mean(axis=0), bulk.std(axis=0)
    # A rare level is many standard deviations out, and is no outlier.
    spreads[~number_coordinates(sample.X, sample.columns.owners)] = 0
    by_column = defaultdict(list)
    for label in np.flatnonzero(is_small).tolist():
        own = sample.filled[sample.labels == label]
        scores = np.abs(own - centre) / np.where(spreads > 0, spreads, np.inf)
        is_scattered = (own.std(axis=0) > _SCATTERED * spreads)[spreads > 0].any()
        if np.median(scores.max(axis=1)) > _FAR_OUT and (sizes[label] < _VERY_FEW or is_scattered):
            by_column[int(sample.columns.owners[scores.mean(axis=0).argmax()])].append(label)
    for column, labels in by_column.items():
        yield (
            f"{sample.called(labels)} {'is' if len(labels) == 1 else 'are'} only outliers: "
            f"{counted(int(sizes[labels].sum()), 'row')} far from the rest, above all in "
            f"{sample.columns.quoted(column)}. Check for mistakes there, and cluster again "
            "without such rows."
        )


def _of_values(sample: _Sample) -> Iterator[str]:
    """Clusters that hold all the rows with some value, and are like other rows in all else."""
    columns, labels, X = sample.columns, sample.labels, sample.filled
    variances = columns.summed(X.var(axis=0)).clip(1e-300)
    by_column: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for label in range(sample.grouping.k) if len(columns.names) > 1 else ():
        inside = labels == label
        own = X[inside]
        steps = (own.mean(axis=0) - X.mean(axis=0)) / (1 - inside.mean())
        *_, second, first = np.argsort(offsets := columns.summed(np.square(steps)) / variances)
        if offsets[second] > _SETS_APART**2 or len(own) < _VERY_FEW:
            continue
        values = sample.X[:, columns.owners == first]
        row = np.flatnonzero(inside)[np.lexsort(values[inside].T)[len(own) // 2]]
        same = (values == values[row]).all(axis=1)
        if (same & inside).sum() >= _NEARLY_ALL * max(same.sum(), len(own)):
            by_column[int(first)][label] = int(row)
    for column, rows in by_column.items():
        name = columns.quoted(column)
        if len(rows) > 1:
            found = f"are each only one value of {name}, and differ"
        else:
            value = _value(sample, column, *rows.values())
            found = f"is only the rows in which {name} is {value}, and differs"
        yield (
            f"{sample.called([*rows])} {found} little in anything else. Rows that share a value "
            "look like a tight group. To see what the other columns hold, ignore this one."
        )


def _value(sample: _Sample, column: int, row: int) -> str:
    preparation, name = sample.grouping.preparation, sample.columns.names[column]
    role = next(each.role for each in preparation.columns if each.name == name)
    return cell_texts(preparation.values(sample.batch.take(np.array([row])), name), role, "")[0]


def _of_dominance(sample: _Sample) -> list[str]:
    columns, preparation = sample.columns, sample.grouping.preparation
    shares = columns.separation(sample.filled, sample.labels)
    column = int(shares.argmax())
    own = sample.filled[:, columns.owners == column]
    if len(shares) < 2 or shares[column] < _DOMINANT or unexplained(own, sample.labels) > _BLURRED:
        return []
    if preparation.scale == "none":
        cause = 'Unscaled, the largest numbers count most. Set scale to "auto" to even them out.'
    else:
        cause = "To see what the other columns hold, ignore it or give it a lower weight."
    return [
        f"{columns.quoted(column)} makes {percent(shares[column])} of the difference between the "
        f"clusters, so they are little more than bands of that column. {cause}"
    ]
