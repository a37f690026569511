"""Turns the labels of a sample into a rule for every row."""

from covey.table.source import Table
from covey.workflow.assign import Assigner, Assignment, Segmentation, assign_batches
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.members import Members
from covey.workflow.assign.mixture import Components
from covey.workflow.assign.refinement import refined
from covey.workflow.assign.segmentation import numbers_by_size, renumbered
from covey.workflow.partition import Partition
from covey.workflow.prepare.order import Places
from covey.workflow.rows import PreparedRows


def fit_segmentation(
    table: Table, partition: Partition, shuffled: Places, *, labels_all: bool = False
) -> tuple[Segmentation, Assignment]:
    """The model, and its answer for the table, in which clusters are numbered by size.

    With `labels_all`, no row is noise.
    """
    preparation = partition.preparation
    rows = PreparedRows(table, preparation)
    sample = preparation.matrix(table.whole.take(partition.rows))
    assigner: Assigner
    if (centres := partition.centres) is not None:
        centres = refined(centres, sample, rows) if len(rows) > len(sample) else centres
        assigner = Centres.around(centres, sample)
    elif partition.mixture and partition.projection:
        assigner = Components.around(partition.projection, partition.mixture, sample)
    else:
        assigner = Members.of(
            sample[partition.labels >= 0], partition.labels[partition.labels >= 0]
        )
    assignment = assign_batches(assigner, rows, table.rows)
    numbers = numbers_by_size(assignment.labels, assigner.k)
    segmentation = Segmentation(preparation, assigner, numbers, ("",) * assigner.k)
    return segmentation, renumbered(assignment, numbers)
