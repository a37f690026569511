"""The stages in order: prepare, propose, choose, assign, verify, describe."""

from covey.algorithms.kmeans import kmeans
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.assign.fit import fit_segmentation
from covey.workflow.choose import choose
from covey.workflow.findings import Findings, conclude, grouping_of
from covey.workflow.partition import Partition
from covey.workflow.prepare import prepare
from covey.workflow.propose import proposers_for
from covey.workflow.request import Request
from covey.workflow.sampling import distinct_rows
from covey.workflow.verify import judge, stability_of

_SAMPLE_ROWS = 2_000


def find_clusters(table: Table, request: Request, version: str) -> Findings:
    """Run the workflow. `version` is only recorded in the summary."""
    search = request.search
    proposers = proposers_for(search.algorithm)
    announce("Preparing the columns")
    preparation = prepare(table, request.preparing)
    shuffled = search.random_state().permutation(preparation.row_order(table.whole))
    rows = shuffled[~preparation.stray_rows(table.whole)[shuffled]][:_SAMPLE_ROWS]
    sample = preparation.matrix(table.whole.take(rows))
    distinct = len(distinct_rows(sample))
    counts = search.cluster_counts(table.rows, distinct)
    candidates = [found for propose in proposers for found in propose(sample, counts, search)]
    winner, choice = choose(candidates, sample, table.rows, distinct)
    partition = Partition(
        preparation, winner.projection, rows, winner.labels, winner.centres, winner.mixture
    )
    segmentation, assignment = fit_segmentation(
        table, partition, shuffled, labels_all=search.noise == "assign"
    )
    grouping, changes = grouping_of(table, partition, assignment.labels, shuffled, request)
    verdict = judge(grouping)
    stability = stability_of(
        grouping, lambda X, random: kmeans(X, partition.k, random, starts=3).labels, None
    )
    return conclude(
        grouping,
        segmentation,
        assignment,
        verdict,
        stability,
        request,
        version,
        choice=choice,
        changes=changes,
    )
