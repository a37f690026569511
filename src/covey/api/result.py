"""What `covey.cluster` returns."""

import json
import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from covey.api.model import Model, for_every_row, segmentation_of
from covey.api.plots import Plots
from covey.errors import CoveyError
from covey.report.wording import headline
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.storage.labelled import label_columns, labelled_frame, labelled_name, write_labelled
from covey.storage.model_file import write_model
from covey.storage.outputs import digests_beside, write_outputs
from covey.storage.profile_sheet import profile_rows
from covey.table.source import Table
from covey.workflow.assign import Assignment
from covey.workflow.describe.explanation import Explanation
from covey.workflow.describe.one_row import data_row, explain_row
from covey.workflow.describe.phrasing import listed
from covey.workflow.findings import Findings
from covey.workflow.summary import NOISE, Summary, plain
from covey.workflow.summary.clusters import Cluster, Theme


class Result:
    """The clusters of a table, and a label for each of its rows.

    Attributes
    ----------
    labels : ndarray of int
        Each row's cluster, in input order. -1 fits none.
    confidence : ndarray of float
        From 0 to 1: the probability that the row is in the right cluster.
    outlier_scores : ndarray of float
        From 0 to 1: how odd the row is.
    verdict : {"distinct", "overlapping", "continuum"}
        Whether the clusters are real and well apart.
    columns : tuple of Column
        Each one's `name`, `role`, whether it was `used`, and the `reason`.
    warnings : tuple of str
        What may be wrong with the result, and what to try.
    model : Model
        Labels new rows. After `model.rename`, this result and all that it saves use the new names.

    Examples
    --------
    >>> import covey
    >>> result = covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2)
    >>> result.cluster(1).name, result.cluster(1).size
    ('High spend', 2)
    >>> result.to_frame().columns
    ['spend', 'cluster', 'cluster_name', 'confidence', 'outlier_score']
    """

    def __init__(self, table: Table, findings: Findings) -> None:
        self._table, self._found = table, findings
        self._labelled_name = labelled_name(table)
        self._inputs: tuple[Path, ...] = (table.path,) if table.path else ()
        self.verdict = findings.summary.verdict.kind
        self.columns = findings.summary.columns
        self.warnings = findings.summary.warnings
        self.model = Model(findings.segmentation)

    @property
    def labels(self) -> Integers:
        return self._per_row.labels

    @property
    def confidence(self) -> Floats:
        return self._per_row.confidence

    @property
    def outlier_scores(self) -> Floats:
        return self._per_row.outlier_scores

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        """Each cluster's `id`, `name`, `size`, `stability`, `rule` and more, the largest first."""
        return self._findings.summary.clusters

    @property
    def themes(self) -> tuple[Theme, ...]:
        """The coarse level above many clusters of embeddings or text: `id`, `name`, `clusters`."""
        return self._findings.summary.description.themes

    @property
    def theme_labels(self) -> Integers:
        """Each row's theme, or -1 if it is in none."""
        themes = np.full(max(self.model.names) + 2, NOISE, np.int32)
        for theme in self.themes:
            themes[list(theme.clusters)] = theme.id
        return themes[self.labels]

    @property
    def plot(self) -> Plots:
        """The report's figures."""
        return Plots(self._findings.grouping, self._findings.summary)

    def cluster(self, id: int) -> Cluster:
        """The cluster that has this label."""
        for cluster in self.clusters:
            if cluster.id == id:
                return cluster
        cause = (
            "-1 marks rows that fit no cluster" if id == NOISE else f"There is no cluster {id!r}"
        )
        ids = sorted(cluster.id for cluster in self.clusters)
        if len(ids) > 1 and ids[-1] - ids[0] == len(ids) - 1:
            raise CoveyError(f"{cause}. Give a number from {ids[0]} to {ids[-1]}.")
        raise CoveyError(f"{cause}. Give {listed(list(map(str, ids)), 'or')}.")

    def explain(self, row: int | None = None, *, index: int | None = None) -> Explanation:
        """Why a row is in its cluster, which is the runner-up, and what if anything is odd.

        Parameters
        ----------
        row : int
            Its number as the report gives it: from 0 in a frame or array, and in a file as a
            spreadsheet shows it, so that the row under a header is 2.
        index : int
            Instead, its place in `labels`.

        Examples
        --------
        >>> import covey
        >>> covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2).explain(3)
        Row 3 is in cluster 1, "High spend", with confidence 1.00.
        It meets that cluster's rule: Spend above 50.
        The runner-up is cluster 0, "Low spend".
        Why it is here and not there:
          spend is 90 (median 92.5 here, 12 there)
        """
        return explain_row(self._findings, data_row(self._table, row, index))

    def summary(self) -> dict[str, Any]:
        """Everything that the report shows, as JSON-ready data."""
        return plain(self._findings.summary)

    def to_frame(self) -> Any:
        """The input with its four new columns: a pandas frame for pandas, else a Polars one."""
        return labelled_frame(self._table, self._added_columns())

    def save(self, folder: str | os.PathLike[str]) -> tuple[Path, ...]:
        """Write the labelled rows, report.html, model.covey and summary.json, and give their paths.

        The folder is made if need be. Only files that covey wrote are ever replaced.
        """
        from covey.report.page import write_report

        announce("Writing the results")
        writers: list[Callable[[Path], Any]] = [
            self._write_labelled,
            partial(write_report, self._findings.summary),
            partial(write_model, self._findings.segmentation),
            self._write_summary,
        ]
        names, folder = output_names(self._labelled_name), Path(folder).expanduser()
        write_outputs(folder, dict(zip(names, writers, strict=True)), source=self._inputs)
        return tuple(folder / name for name in names)

    def _write_labelled(self, path: Path) -> None:
        profiles = profile_rows(self._findings.summary)
        write_labelled(self._table, self._added_columns(), path, profiles)

    def _write_summary(self, path: Path) -> None:
        summary = self.summary() | {"sha256": digests_beside(path)}
        path.write_text(json.dumps(summary, allow_nan=False) + "\n", "utf-8")

    @cached_property
    def _per_row(self) -> Assignment:
        """A copy, so that what the user does to it is never saved."""
        return deepcopy(for_every_row(self._table, self._found.assignment))

    @property
    def _findings(self) -> Findings:
        """What was found, under the names that the model has now."""
        found, segmentation = self._found, segmentation_of(self.model)
        if segmentation is not None and segmentation is not found.segmentation:
            names = self.model.names
            clusters = tuple(replace(one, name=names[one.id]) for one in found.summary.clusters)
            description = replace(found.summary.description, clusters=clusters)
            summary = replace(found.summary, description=description)
            self._found = found._replace(segmentation=segmentation, summary=summary)
        return self._found

    def _added_columns(self) -> dict[str, Any]:
        return label_columns(self._findings.assignment, self.model.names)

    def __repr__(self) -> str:
        return f"<covey.Result: {headline(self._findings.summary)}>"

    def _repr_html_(self) -> str:
        from covey.report.page import notebook_view

        return notebook_view(self._findings.summary)


def output_names(labelled: str) -> tuple[str, ...]:
    """The files that saving a result writes."""
    return labelled, "report.html", "model.covey", "summary.json"


def summary_of(result: Result) -> Summary:
    """The record that the terminal shows."""
    return result._findings.summary
