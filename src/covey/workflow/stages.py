"""The stages in order: prepare, propose, choose, assign, describe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.assign import Assignment, Segmentation, assign_batches
from covey.workflow.assign.segmentation import numbers_by_size, renumbered
from covey.workflow.choose import choose
from covey.workflow.describe import describe
from covey.workflow.prepare import Preparation, prepare
from covey.workflow.prepare.order import Places
from covey.workflow.propose import proposers_for
from covey.workflow.propose.density import propose_dbscan_within
from covey.workflow.request import Request
from covey.workflow.rows import PreparedRows
from covey.workflow.sampling import distinct_rows, with_far_off_rows
from covey.workflow.search import MOST_CLUSTERS, Search
from covey.workflow.summary import NOISE, Choice, Summary

# Candidates are proposed and scored on this many rows, or on more where many clusters need it.
_SAMPLE_ROWS = 3_000
_SAMPLE_ROWS_PER_CLUSTER = 20


class Findings(NamedTuple):
    """`assignment` covers the table's data rows, and `mapped` indexes those on the map."""

    segmentation: Segmentation
    assignment: Assignment
    summary: Summary
    mapped: Places


def find_clusters(table: Table, request: Request, version: str) -> Findings:
    """Run the workflow. `version` is only recorded in the summary."""
    search = request.search
    proposers = proposers_for(search.algorithm)
    announce("Preparing the columns")
    preparation = prepare(table, request.preparing)
    rows = PreparedRows(table, preparation)

    announce("Drawing a sample")
    shuffled = search.random_state().permutation(preparation.row_order(table.whole))
    sample = _sample(table, preparation, rows, shuffled, search)

    distinct = len(distinct_rows(sample))
    counts = search.cluster_counts(table.rows, distinct)
    if search.algorithm == "dbscan" and search.eps:
        candidates = [propose_dbscan_within(search.eps, sample, rows)]
    else:
        candidates = [found for propose in proposers for found in propose(sample, counts, search)]
    winner, choice = choose(candidates, sample, table.rows, distinct)

    assigner = winner.finish(rows)
    assignment = assign_batches(assigner, rows, table.rows)
    numbers = numbers_by_size(assignment.labels, assigner.k)
    assignment = renumbered(assignment, numbers)

    description = describe(table, preparation, assignment.labels, shuffled)
    summary = Summary(
        version=version,
        source=table.name,
        settings=request.settings(table),
        rows=table.rows,
        skipped_rows=table.skipped_rows,
        noise_rows=int((assignment.labels == NOISE).sum()),
        clusters=description.clusters,
        warnings=(*preparation.warnings, *_warnings(choice)),
        notes=tuple(table.notes),
        columns=preparation.columns,
        choice=replace(choice, k=assigner.k),
        silhouette=description.silhouette,
        comparisons=description.comparisons,
        profiled_rows=description.profiled_rows,
        profiles_sampled=description.profiled_rows < table.rows,
        profiles=description.profiles,
        map=description.map,
    )
    names = tuple(cluster.name for cluster in description.clusters)
    segmentation = Segmentation(preparation, assigner, numbers, names)
    return Findings(segmentation, assignment, summary, description.mapped)


def _sample(
    table: Table, preparation: Preparation, rows: PreparedRows, shuffled: Places, search: Search
) -> Floats:
    """The rows to choose on. One with an absurd value is labelled, but has no say in the choice."""
    size = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * search.most_clusters)
    strays = preparation.stray_rows(table.whole)
    ordinary = shuffled[~strays[shuffled]]
    sample: Floats = preparation.matrix(table.whole.take(ordinary[:size]))
    if len(ordinary) > size:
        batches = zip(rows, table.batches(), strict=True)
        rest = (X[~strays[batch.rows]] if strays.any() else X for X, batch in batches)
        sample = with_far_off_rows(sample, rest, search)
    if strays.any() and len(distinct_rows(sample)) < search.most_clusters:
        needed = preparation.matrix(table.whole.take(shuffled[strays[shuffled]]))
        sample = np.concatenate([sample, needed])
    return sample


def _warnings(choice: Choice) -> Iterator[str]:
    if len(choice.tried) > 1 and choice.k > 1 and max(trial.icl for trial in choice.tried) <= 0:
        yield (
            "By ICL, no grouping that was tried describes the rows better than one cluster does, "
            "so the number of clusters means little. Give the k that suits your purpose."
        )
    elif choice.at_edge:
        is_top = choice.k == max(trial.k for trial in choice.tried)
        low, high = (choice.k, min(2 * choice.k, MOST_CLUSTERS)) if is_top else (2, choice.k)
        yield (
            f"The best number of clusters, {choice.k}, is at the edge of the range tried, so "
            f"{'more' if is_top else 'fewer'} may fit better. Try k from {low} to {high}, or "
            "give the k that suits your purpose."
        )
