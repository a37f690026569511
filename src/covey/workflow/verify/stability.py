"""Whether the clusters come back when their method is run again with one thing changed.

Each cluster is scored by Jaccard's measure with its best match (Hennig, "Cluster-wise assessment of
cluster stability", 2007).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers, Mask
from covey.runtime.progress import announce, listening
from covey.runtime.threads import map_threads
from covey.workflow.describe.phrasing import percent
from covey.workflow.grouping import Grouping
from covey.workflow.partition import Rerun
from covey.workflow.prepare import Preparation
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE
from covey.workflow.summary.verdict import CAME_BACK, Disturbance, Stability
from covey.workflow.verify.columns import Columns
from covey.workflow.verify.wording import clusters_called

RESAMPLING, SEEDS, COLUMNS, SCALING = (
    "resampling",
    "other seeds",
    "leaving out a column",
    "another scaling",
)
_RESAMPLES, _SEEDS, _COLUMNS = 10, 2, 3

# A rerun has this many rows. Narrow rows are cheap, and their shapes need more to show.
_ROWS, _NARROW_ROWS, _NARROW = 800, 2_000, 3
_ROWS_PER_CLUSTER = 10

# Resamples are drawn from a pool this many times their size, and hold at most this share of it.
_POOL, _MOST_DRAWN = 3, 0.8


class _Trial(NamedTuple):
    """One rerun: its rows as prepared, their present `labels`, and `what` was changed."""

    change: str
    X: Floats
    labels: Integers
    what: str = ""


@serial_products()
def stability_of(
    grouping: Grouping, rerun: Rerun, rescaled: Preparation | None
) -> Stability | None:
    """`rescaled` prepares the same columns on another scale, unless the user fixed the scale."""
    if grouping.k < 2:
        return None
    announce("Running the clusters again")
    trials = _trials(grouping, rescaled)

    def run(index: int) -> Floats:
        _, X, labels, _ = trials[index]
        found = rerun(X, np.random.RandomState([grouping.seed, index]))
        return best_matches(labels, found, grouping.k)

    with listening(None):
        matches = np.array(map_threads(run, range(len(trials))))
    sizes = np.bincount(grouping.labels + 1)[1:]
    disturbances = []
    for change in dict.fromkeys(trial.change for trial in trials):
        runs = [index for index, trial in enumerate(trials) if trial.change == change]
        whats = [trials[index].what for index in runs]
        disturbances.append(_disturbance(change, matches[runs], whats, sizes, grouping.ids))
    clusters = matches.mean(axis=0)
    text = _text(matches[:_RESAMPLES], clusters, grouping.ids)
    overall = float(np.average(clusters, weights=sizes))
    return Stability(overall, tuple(clusters.tolist()), tuple(disturbances), text)


def best_matches(labels: Integers, found: Integers, k: int) -> Floats:
    """Each cluster's greatest Jaccard similarity with one that was `found`. Noise matches nothing.

    >>> best_matches(np.array([0, 0, 0, 1, -1]), np.array([1, 1, 1, 1, 1]), 2).tolist()
    [0.75, 0.25]
    """
    clustered, width = labels != NOISE, max(int(found.max()), 0) + 2
    cells = labels[clustered].astype(np.intp) * width + found[clustered] + 1
    shared = np.bincount(cells, minlength=k * width).reshape(k, width)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / either.clip(1))[:, 1:].max(axis=1)


def _trials(grouping: Grouping, rescaled: Preparation | None) -> list[_Trial]:
    preparation, random = grouping.preparation, np.random.RandomState(grouping.seed)
    size = _NARROW_ROWS if preparation.width <= _NARROW else _ROWS
    size = max(size, _ROWS_PER_CLUSTER * grouping.k)
    pool, labels, _ = stratified(grouping.shuffled, grouping.labels, _POOL * size)
    X, share = grouping.matrix(pool), size / len(pool)

    draws = [_drawn(labels, min(share, _MOST_DRAWN), random) for _ in range(_RESAMPLES)]
    trials = [_Trial(RESAMPLING, X[rows], labels[rows]) for rows in draws]
    rows = _drawn(labels, share, random)
    batch, labels = grouping.table.whole.take(pool[rows]), labels[rows]
    trials += [_Trial(SEEDS, X[rows], labels)] * _SEEDS

    if not preparation.encodings:
        return trials  # Embeddings have no columns to leave out or to scale.
    columns, axes = Columns.of(preparation), np.array(preparation.components)
    encoded = replace(preparation, components=()).matrix(batch) if len(axes) else X[rows]
    telling = np.argsort(-columns.separation(encoded, labels).round(9), kind="stable")
    for column in telling[:_COLUMNS] if len(telling) > 1 else ():
        kept = columns.owners != column
        rest = encoded[:, kept] @ axes[:, kept].T if len(axes) else encoded[:, kept]
        trials.append(_Trial(COLUMNS, np.ascontiguousarray(rest), labels, columns.quoted(column)))
    if rescaled is not None:
        how = "their ranges" if rescaled.scale == "range" else "their standard deviations"
        trials.append(_Trial(SCALING, rescaled.matrix(batch), labels, how))
    return trials


def _drawn(labels: Integers, share: float, random: np.random.RandomState) -> Integers:
    """This share of each cluster's rows, so that none is missing."""
    order = np.argsort(labels + random.random_sample(len(labels)))
    ordered = labels[order]
    ranks = np.arange(len(labels)) - np.searchsorted(ordered, ordered)
    return np.sort(order[ranks < share * np.bincount(labels + 1)[ordered + 1]])


def _disturbance(
    change: str, matches: Floats, whats: Sequence[str], sizes: Integers, ids: Sequence[int]
) -> Disturbance:
    """`matches` has a row for each run."""
    by_run, came_back = matches @ sizes / sizes.sum(), matches >= CAME_BACK
    if change == COLUMNS:
        worst = int(by_run.argmin())
        setting = f"Without {whats[worst]}, the column that mattered most"
        outcome = _outcome(came_back[worst], ids)
    elif change == SCALING:
        setting, outcome = f"With numbers scaled by {whats[0]}", _outcome(came_back[0], ids)
    else:
        setting = f"In {came_back.all(axis=1).sum()} of {len(matches)} runs"
        outcome = "all came back"
    overall = float(by_run.mean())
    return Disturbance(
        change,
        len(matches),
        overall,
        tuple(matches.mean(axis=0).tolist()),
        tuple(came_back.sum(axis=0).tolist()),
        f"{setting}, {outcome}. The average match is {percent(overall)}.",
    )


def _outcome(came_back: Mask, ids: Sequence[int]) -> str:
    if came_back.all() or not came_back.any():
        return f"{'all' if came_back.any() else 'none'} came back"
    return f"{clusters_called(np.array(ids)[~came_back], 'number')} did not come back"


def _text(resampled: Floats, clusters: Floats, ids: Sequence[int]) -> str:
    """A cluster is repeatable only if its stability over all the changes, in `clusters`, is too."""
    returns = (resampled >= CAME_BACK).sum(axis=0)
    least, runs, is_weak = int(returns.min()), len(resampled), resampled.mean(axis=0) < CAME_BACK
    caveat = "That makes them repeatable, which is not the same as real."
    rest = "other is" if (~is_weak).sum() == 1 else "rest are"
    others = f"The {rest} repeatable, which is not the same as real."
    if frail := np.compress(~is_weak & (clusters < CAME_BACK), ids).tolist():
        caveat = others = (
            f"{clusters_called(frail, 'Number')} change{'s' * (len(frail) == 1)} with the "
            "columns, the scaling or the seed."
        )
    if not is_weak.any():
        often = f"all {runs}" if least == runs else f"at least {least} of {runs}"
        return f"Each of them came back in {often} resamples. {caveat}"
    most = int(returns[is_weak].max())
    often = f"at most {most} of {runs}" if most else f"none of {runs}"
    if is_weak.all():
        return (
            f"They shift with the sample: each came back in {often} resamples. "
            "Other borders would serve as well."
        )
    is_one = int(is_weak.sum()) == 1
    return (
        f"{clusters_called(np.compress(is_weak, ids), 'Number')} shift{'s' * is_one} with the "
        f"sample, and came back in {often} resamples. {others}"
    )
