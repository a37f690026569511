"""Judges a grouping that was made elsewhere."""

from dataclasses import replace
from typing import Any

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.assign import Assignment
from covey.workflow.assign.fit import fit_segmentation
from covey.workflow.findings import Findings, conclude, grouping_of
from covey.workflow.given import Given, given_labels
from covey.workflow.partition import Partition
from covey.workflow.request import Request
from covey.workflow.restating import preparation_apart_from
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE
from covey.workflow.topics.stages import model_as_given, vectors_apart_from
from covey.workflow.verify import judge

# The rule for new rows is fitted to this many of the labelled ones.
_ROWS, _ROWS_PER_CLUSTER = 4_000, 12


@serial_products()
def check_labels(table: Table, request: Request, version: str, labels: Any) -> Findings:
    """`labels` names a column, or holds a label for each row. Of the search, only the seed counts.

    The method that made the labels cannot be run again, so there is no stability.
    """
    given = given_labels(table, labels)
    announce("Preparing the columns")
    vectors = vectors_apart_from(given.column, table, request)
    preparation = vectors or preparation_apart_from(given, table, request.preparing)
    order = preparation.row_order(table.whole)
    # Equal rows may differ in their labels, which then settle their order.
    order = order[np.argsort(given.labels[order], kind="stable")]
    shuffled = request.search.random_state().permutation(order)
    size = max(_ROWS, _ROWS_PER_CLUSTER * len(given.ids))
    rows, sampled, _ = stratified(shuffled, given.labels, size)
    clustered = sampled != NOISE
    partition = Partition(preparation, None, rows[clustered], sampled[clustered])
    segmentation, fitted = (
        model_as_given(table, partition)
        if vectors
        else fit_segmentation(table, partition, shuffled, as_given=True)
    )
    grouping, _ = grouping_of(table, partition, given.labels, shuffled, request)
    grouping = replace(grouping, ids=given.ids, names=given.names)
    assignment = _as_given(given, fitted)
    found = conclude(grouping, segmentation, assignment, judge(grouping), None, request, version)
    named = {} if given.column is None else {"labels": given.column}
    return found._replace(summary=replace(found.summary, settings=named | found.summary.settings))


def _as_given(given: Given, fitted: Assignment) -> Assignment:
    """Where the model prefers another cluster, the given one has at most what that leaves."""
    left = np.minimum(fitted.confidence, 1 - fitted.confidence)
    confidence = np.where(fitted.labels == given.labels, fitted.confidence, left)
    return Assignment(given.labels, confidence * (given.labels != NOISE), fitted.outlier_scores)
