"""Tallies for many partitions of one sample. Each row of `labels` is a partition.

Their clusters are numbered right through, so that those of partition `p` start at `firsts[p]`.
"""

from numba import uintp

from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def add_by_cluster(values: Floats, labels: Integers, firsts: Integers, sums: Floats) -> None:
    """Add each row of `values` to the `sums` of its cluster in every partition."""
    for partition in range(len(labels)):
        for row in range(len(values)):
            cluster = uintp(firsts[partition] + labels[partition, row])
            for column in range(values.shape[1]):
                sums[cluster, column] += values[row, column]


@kernel
def tally_cuts(
    sources: Integers, targets: Integers, marks: Floats, labels: Integers, cuts: Floats
) -> None:
    """Tally the `marks` of the edges between each two clusters of one partition.

    The first three marks are summed, and of the others the largest is kept.
    """
    for edge in range(len(sources)):
        a, b = uintp(labels[uintp(sources[edge])]), uintp(labels[uintp(targets[edge])])
        if a != b:
            for mark in range(3):
                cuts[a, b, mark] += marks[edge, mark]
            for mark in range(3, marks.shape[1]):
                cuts[a, b, mark] = max(cuts[a, b, mark], marks[edge, mark])


@kernel
def bin_along(
    points: Floats, members: Integers, spans: Integers, lines: Floats, counts: Floats
) -> None:
    """Count `members[spans[i, 0]:spans[i, 1]]` in bins of width 1 along `lines[i]`.

    A line ends with its offset. A row is shared between the two nearest bins.
    """
    d, last = points.shape[1], counts.shape[1] - 1
    for i in range(len(spans)):
        for member in range(spans[i, 0], spans[i, 1]):
            row, place = uintp(members[uintp(member)]), lines[i, d]
            for column in range(d):
                place += points[row, column] * lines[i, column]
            if 0 <= place < last:
                below = uintp(place)
                counts[i, below] += below + 1 - place
                counts[i, below + uintp(1)] += place - below


@kernel
def overlap_partitions(
    labels: Integers,
    firsts: Integers,
    table: Integers,
    together: Floats,
    hosts: Integers,
    shared: Integers,
) -> None:
    """Cross each two partitions, with `table` as zeroed room for it.

    `together[p, q]` sums the squares of their cells. `hosts[p, c]` is the cluster of `p` that holds
    most of cluster `c`, and `shared[p, c]` is how many rows that is.
    """
    for p in range(len(labels)):
        for q in range(p + 1):
            width = firsts[q + 1] - firsts[q]
            for row in range(labels.shape[1]):
                table[uintp(labels[p, row] * width + labels[q, row])] += 1
            squares = 0.0
            for ours in range(firsts[p], firsts[p + 1]):
                for theirs in range(firsts[q], firsts[q + 1]):
                    cell = uintp((ours - firsts[p]) * width + theirs - firsts[q])
                    count = table[cell]
                    if count > 0:
                        squares += count * count
                        if count > shared[p, theirs]:
                            hosts[p, theirs], shared[p, theirs] = ours, count
                        if count > shared[q, ours]:
                            hosts[q, ours], shared[q, ours] = theirs, count
                        table[cell] = 0
            together[p, q] = together[q, p] = squares
