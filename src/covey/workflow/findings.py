"""From labelled rows to the summary, whether covey chose the labels or was given them."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numba
import numpy as np
import polars as pl

from covey.runtime.gate import Integers
from covey.table.source import Table
from covey.workflow.assign import Assignment, Segmentation
from covey.workflow.assign.oddities import oddest_rows
from covey.workflow.describe import describe
from covey.workflow.evidence import gather_evidence
from covey.workflow.grouping import Grouping
from covey.workflow.partition import Partition
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.prepare.order import Places
from covey.workflow.request import Request
from covey.workflow.succession import inherit, succession_of
from covey.workflow.summary import NOISE, Summary
from covey.workflow.summary.changes import Change
from covey.workflow.summary.choice import Choice
from covey.workflow.summary.verdict import Stability, Verdict
from covey.workflow.topics.description import describe_topics
from covey.workflow.verify import cautions


class Findings(NamedTuple):
    """`assignment` gives the data rows their clusters' ids."""

    grouping: Grouping
    segmentation: Segmentation
    assignment: Assignment
    summary: Summary


def grouping_of(
    table: Table, partition: Partition, labels: Integers, shuffled: Places, request: Request
) -> tuple[Grouping, tuple[Change, ...]]:
    """The labelled table, numbered after the previous model if there is one, and what changed."""
    ids, names, changes = succession_of(request.previous, table, labels, shuffled)
    view = partition.preparation, partition.projection
    showing = request.shows_rows, request.label_column(table)
    grouping = Grouping(table, *view, labels, ids, names, shuffled, request.search.seed, *showing)
    return grouping, changes


def conclude(
    grouping: Grouping,
    segmentation: Segmentation,
    assignment: Assignment,
    verdict: Verdict,
    stability: Stability | None,
    request: Request,
    version: str,
    *,
    choice: Choice | None = None,
    runners_up: Sequence[Callable[[Places], Integers]] = (),
    changes: tuple[Change, ...] = (),
    warnings: Sequence[str] = (),
) -> Findings:
    """Describe the grouping. Each of `runners_up` labels rows as that of `choice` would."""
    settings = request.settings(grouping.table)
    summary = summary_of(
        grouping, verdict, stability, settings, version, choice, runners_up, warnings
    )
    oddest = oddest_rows(grouping, segmentation, assignment)
    summary = replace(summary, oddest=oddest, changes=changes)
    # Noise, being -1, indexes the last entry.
    ids = np.array([*grouping.ids, NOISE], np.int32)[grouping.labels]
    segmentation = inherit(segmentation.described(grouping, summary.clusters), request.previous)
    return Findings(grouping, segmentation, replace(assignment, labels=ids), summary)


def summary_of(
    grouping: Grouping,
    verdict: Verdict,
    stability: Stability | None,
    settings: dict[str, Any],
    version: str,
    choice: Choice | None = None,
    runners_up: Sequence[Callable[[Places], Integers]] = (),
    warnings: Sequence[str] = (),
) -> Summary:
    """All of the summary that needs no model."""
    table, preparation = grouping.table, grouping.preparation
    evidence = gather_evidence(grouping, choice, runners_up)
    describer = describe_topics if isinstance(preparation, VectorPreparation) else describe
    description = describer(grouping, evidence, stability)
    return Summary(
        version=version,
        libraries=_libraries(),
        source=table.name,
        settings=settings,
        rows=table.rows,
        skipped_rows=table.skipped_rows,
        noise_rows=int((grouping.labels == NOISE).sum()),
        holds_rows=grouping.shows_rows,
        verdict=verdict,
        stability=stability,
        warnings=(*preparation.warnings, *warnings, *cautions(grouping)),
        notes=tuple(table.notes),
        columns=preparation.columns,
        choice=choice,
        description=description,
        evidence=evidence,
        oddest=(),
        changes=(),
    )


def _libraries() -> dict[str, str]:
    """The versions on which the last digits of a result may depend."""
    modules = {"NumPy": np, "Numba": numba, "Polars": pl}
    return {"Python": platform.python_version()} | {n: m.__version__ for n, m in modules.items()}
