"""The stages in order: prepare, propose, choose, assign, verify, describe."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.algorithms.dbscan import dbscan
from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.assign import Assignment, Segmentation
from covey.workflow.assign.fit import Sizes, fit_segmentation
from covey.workflow.choose import account_of, standings_of
from covey.workflow.choose.account import settled_choice
from covey.workflow.contest import open_contest
from covey.workflow.findings import Findings, conclude, grouping_of
from covey.workflow.grouping import Grouping
from covey.workflow.islands import with_islands
from covey.workflow.partition import Partition, Rerun
from covey.workflow.prepare import Preparation, preparations
from covey.workflow.prepare.embedding import prepare_vectors
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.variants import RANGES, USUAL
from covey.workflow.propose import Candidate
from covey.workflow.propose.density import min_samples_for
from covey.workflow.propose.within import partition_within
from covey.workflow.request import Request
from covey.workflow.search import TooAlikeError
from covey.workflow.succession import check_previous
from covey.workflow.summary.changes import Change
from covey.workflow.summary.verdict import Stability, Verdict
from covey.workflow.topics.stages import cluster_vectors
from covey.workflow.verify import judge, stability_of
from covey.workflow.winner import labeller_of, partition_of, rerun_of

# A continuum's clusters are no use as segments if the largest holds this much more of the rows than
# an even share, if the noise holds this share, or if they come back less well than this.
_GIANT, _MOSTLY_NOISE, _UNSTEADY = 0.3, 0.5, 0.6


class _Tested(NamedTuple):
    grouping: Grouping
    segmentation: Segmentation
    assignment: Assignment
    verdict: Verdict
    stability: Stability | None
    changes: tuple[Change, ...]

    @property
    def is_useless(self) -> bool:
        noise, *shares = np.bincount(self.grouping.labels + 1) / len(self.grouping.labels)
        is_unsteady = self.stability is not None and self.stability.overall < _UNSTEADY
        is_continuum = self.verdict.kind == "continuum" and not self.verdict.too_few_rows
        has_giant = max(shares) > 1 / len(shares) + _GIANT
        return is_continuum and (is_unsteady or has_giant or noise > _MOSTLY_NOISE)


class _Run(NamedTuple):
    table: Table
    request: Request
    prepared: Mapping[str, Preparation]
    shuffled: Places
    sizes_of: Sizes | None

    def tested(self, partition: Partition, rerun: Rerun) -> _Tested:
        """Label every row by the partition, and put its clusters to the test."""
        table, request, prepared, shuffled, sizes_of = self
        labels_all, is_free = request.search.noise == "assign", request.search.algorithm == "auto"
        segmentation, assignment = fit_segmentation(
            table, partition, shuffled, labels_all=labels_all, smooths=is_free, sizes_of=sizes_of
        )
        grouping, changes = grouping_of(table, partition, assignment.labels, shuffled, request)
        rescaled = prepared.get(USUAL if partition.preparation is prepared.get(RANGES) else RANGES)
        verdict, stability = judge(grouping), stability_of(grouping, rerun, rescaled)
        return _Tested(grouping, segmentation, assignment, verdict, stability, changes)


@serial_products()
def find_clusters(
    table: Table, request: Request, version: str, sizes_of: Sizes | None = None
) -> Findings:
    """Run the workflow. `version` is only recorded in the summary.

    If the table is a sample, `sizes_of` counts all the rows. It last sees the model that is kept.
    """
    search = request.search
    check_previous(request.previous, table)
    announce("Preparing the columns")
    if vectors := prepare_vectors(
        table, request.preparing, request.reading.embeddings, request.text
    ):
        return cluster_vectors(table, vectors, request, version, sizes_of)
    prepared = preparations(
        table, request.preparing, varied=search.eps is None, on_ground=bool(search.length)
    )
    shuffled = search.random_state().permutation(prepared[USUAL].row_order(table.whole))
    run = _Run(table, request, prepared, shuffled, sizes_of)
    if search.eps is not None and search.algorithm == "dbscan":
        return _within(search.eps, run, version)

    derived = len(prepared) > 1 and not request.preparing.weights
    try:
        contest = open_contest(table, prepared, shuffled, search, derived=derived)
    except TooAlikeError:
        if request.preparing.scale != "auto":
            raise
        # Caps make extreme values equal, and standard scores have none.
        uncapped = replace(request, preparing=replace(request.preparing, scale="standard"))
        return find_clusters(table, uncapped, version, sizes_of)
    standings = standings_of(contest)

    def tested(place: int, winner: Candidate) -> _Tested:
        partition = partition_of(winner, prepared, contest.rows, keeps_noise=search.keeps_noise)
        return run.tested(partition, rerun_of(standings.offers[place], winner))

    place = first = standings.best(search)
    winner, is_free = standings.offers[place].candidate, search.algorithm == "auto"
    if is_free and search.asked is None:
        winner = with_islands(winner, contest.sample.usual)
    found = tested(place, winner)
    if is_free and found.is_useless and (slices := standings.slices(search)) not in (None, place):
        place, winner = slices, standings.offers[slices].candidate
        found = tested(place, winner)

    account = account_of(standings, place, winner, search, table.rows, sliced=place != first)
    return conclude(
        *found[:-1],
        request,
        version,
        choice=account.choice,
        runners_up=[labeller_of(one, prepared, table) for one in account.runners_up],
        changes=found.changes,
        warnings=account.warnings,
    )


def _within(eps: float, run: _Run, version: str) -> Findings:
    """The user's eps leaves nothing to choose."""
    rows, least = run.table.rows, min_samples_for(run.table.rows)
    length = run.request.search.length

    def rerun(X: Floats, _: np.random.RandomState) -> Integers:
        # Fewer rows lie farther apart.
        reach = eps * (rows / len(X)) ** (1 / (2 if length else X.shape[1]))
        return dbscan(TreeNeighbours(X, PLAIN), reach, min(least, len(X))).labels

    found = run.tested(partition_within(eps, run.table, run.prepared[USUAL], run.shuffled), rerun)
    choice = settled_choice(found.grouping.labels, {"eps": eps, "min_samples": least}, length)
    return conclude(*found[:-1], run.request, version, choice=choice, changes=found.changes)
