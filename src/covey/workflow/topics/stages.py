"""The stages in order, for embeddings and text."""

from dataclasses import replace

import numpy as np

from covey.algorithms.rank_graph import ranked_neighbours
from covey.algorithms.topics import topics_of
from covey.runtime.gate import Floats, Integers
from covey.table.source import Table
from covey.workflow.assign import Assignment, Segmentation
from covey.workflow.assign.fit import Sizes
from covey.workflow.describe.phrasing import counted
from covey.workflow.findings import Findings, conclude, grouping_of
from covey.workflow.partition import Partition, Rerun
from covey.workflow.prepare.embedding import VectorPreparation, prepare_vectors
from covey.workflow.prepare.options import check_options
from covey.workflow.propose.names import DIRECTIONS
from covey.workflow.request import Request
from covey.workflow.search import ALGORITHMS, DENSITY, Search
from covey.workflow.summary import NOISE
from covey.workflow.summary.choice import Choice, Trial
from covey.workflow.topics.methods import GRAPH, Outcome, check_count, check_search, run_method
from covey.workflow.topics.prototypes import fit_prototypes
from covey.workflow.topics.search import Found, find_topics, wanted_count
from covey.workflow.topics.segmentation import TopicSegmentation
from covey.workflow.verify import judge, stability_of


def cluster_vectors(
    table: Table,
    preparation: VectorPreparation,
    request: Request,
    version: str,
    sizes_of: Sizes | None,
) -> Findings:
    """As `find_clusters`, for rows that this preparation turns into directions."""
    search = request.search
    check_search(search)
    shuffled = search.random_state().permutation(preparation.row_order(table.whole))
    found = find_topics(preparation.coordinates(table.whole), shuffled, search)
    k = wanted_count(found, search)
    outcome = run_method(found.X, found.graph, found.topics, k, search, search.random_state(1))
    check_count(outcome.labels, search)

    kept = outcome.labels != NOISE
    partition = Partition(preparation, None, found.rows[kept], outcome.labels[kept])
    model = _model(table, partition, is_tight=search.keeps_noise)
    model = replace(model, labels_all=search.noise == "assign")
    segmentation, assignment = _by_size(model, table, sizes_of)
    grouping, changes = grouping_of(table, partition, assignment.labels, shuffled, request)
    verdict = judge(grouping)
    stability = stability_of(grouping, _rerun(grouping.k, search, found), None)
    choice = _choice(found, outcome, grouping.k, search)
    tested = grouping, segmentation, assignment, verdict, stability
    return conclude(*tested, request, version, choice=choice, changes=changes)


def vectors_apart_from(
    labels: str | None, table: Table, request: Request
) -> VectorPreparation | None:
    """The preparation of a table of embeddings or text, without the column of given `labels`."""
    ignored = [*check_options(request.preparing, table).ignore, *filter(None, [labels])]
    options = replace(request.preparing, ignore=ignored)
    return prepare_vectors(table, options, request.reading.embeddings, request.text)


def model_as_given(table: Table, partition: Partition) -> tuple[Segmentation, Assignment]:
    """A model that keeps the partition's numbers, and its answer for the table."""
    model = _model(table, partition)
    return model, model.assign(table)


def _model(table: Table, partition: Partition, *, is_tight: bool = False) -> TopicSegmentation:
    """A model with the partition's labels. If it `is_tight`, no worse a fit than theirs will do."""
    preparation = partition.preparation
    assert isinstance(preparation, VectorPreparation)
    X = preparation.coordinates(table.whole.take(partition.rows))
    prototypes = fit_prototypes(X, partition.labels, is_tight=is_tight)
    return TopicSegmentation.of(preparation, prototypes, labels_all=False)


def _by_size(
    model: TopicSegmentation, table: Table, sizes_of: Sizes | None
) -> tuple[TopicSegmentation, Assignment]:
    """With the largest cluster first, and without any that wins no row."""
    assignment = model.assign(table)
    sizes = np.bincount(assignment.labels + 1, minlength=len(model.ids) + 1)[1:]
    if not sizes.all():
        return _by_size(model.relabelled(np.flatnonzero(sizes)), table, sizes_of)
    order = np.argsort(-(sizes_of(model) if sizes_of else sizes), kind="stable")
    # Noise, being -1, indexes the last entry.
    labels = np.append(np.argsort(order), NOISE).astype(np.int32)[assignment.labels]
    return model.relabelled(order), replace(assignment, labels=labels)


def _rerun(k: int, search: Search, found: Found) -> Rerun:
    rows, is_own_count = len(found.rows), k <= found.k and search.algorithm in ("auto", GRAPH)

    def rerun(given: Floats, random: np.random.RandomState) -> Integers:
        order, labels = random.permutation(len(given)), np.full(len(given), NOISE)
        order = order[np.asarray(given.any(axis=1))[order]]
        if len(X := given[order].astype(np.float32)) > 1:
            graph = ranked_neighbours(X).graph()
            topics = topics_of(X, graph, min(1.0, len(X) / rows))
            # Where the graph chose the number, fewer rows may show fewer topics.
            count = min(k, int(topics.max()) + 1 if is_own_count else len(X))
            labels[order] = run_method(X, graph, topics, count, search, random).labels
        return labels

    return rerun


def _choice(found: Found, outcome: Outcome, k: int, search: Search) -> Choice:
    algorithm = GRAPH if search.algorithm == "auto" else search.algorithm
    shown = counted(found.k, "group") if found.k > 1 else "no separate groups"
    reason = (
        "Each row was linked to its nearest neighbours, and closely linked groups were joined "
        f"unless a gap lay between them. That left {shown}."
    )
    if algorithm in DENSITY:
        reason = f"{ALGORITHMS[algorithm]} finds its own number: where the rows are dense."
    elif k != found.k and search.asked:
        reason += f" The nearest number that was asked for is {k}."
    elif k != found.k:
        reason += f" They were cut into {k}."
    noise = round(float(np.mean(outcome.labels == NOISE)), 4)
    return Choice(
        algorithm=algorithm,
        method=f"{ALGORITHMS[algorithm]} on the rows' directions",
        view=DIRECTIONS,
        k=k,
        parameters=outcome.parameters,
        at_edge=False,
        sliced=found.k == 1 and algorithm not in DENSITY,
        reason=reason,
        tried=(Trial(algorithm, DIRECTIONS, k, 1.0, None, None, noise, chosen=True),),
        runners_up=(),
        rows=len(found.rows),
        sampled=found.is_sample,
    )
