"""What `covey.cluster` returns."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from covey.api.model import Model, for_every_row
from covey.api.plots import Plots
from covey.errors import CoveyError
from covey.report.wording import headline
from covey.runtime.progress import announce
from covey.storage.labelled import labelled_frame, labelled_name, write_labelled
from covey.storage.model_file import write_model
from covey.storage.outputs import write_outputs
from covey.table.source import Table
from covey.workflow.findings import Findings
from covey.workflow.summary import NOISE, NOISE_NAME, plain
from covey.workflow.summary.clusters import Cluster

# The labelled file gives scores to this many places.
_SCORE_PLACES = 3


class Result:
    """The clusters of a table, and a label for each of its rows.

    Attributes
    ----------
    labels : ndarray of int
        Each row's cluster, in input order. 0 is the largest, and -1 fits none.
    confidence : ndarray of float
        From 0, on the border with another cluster, to 1 at the centre. It is not a probability.
    outlier_scores : ndarray of float
        From 0 to 1. Above 0.5, the row lies farther out than 95% of its cluster.
    clusters : tuple of Cluster
        Each one's `id`, `name`, `size`, `share`, `silhouette` and `traits`.
    columns : tuple of Column
        Each one's `name`, `role`, whether it was `used`, and the `reason`.
    warnings : tuple of str
        What may be wrong with the result, and what to try.
    model : Model
        Labels new rows.
    plot : Plots
        The report's figures.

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
        self._table, self._findings = table, findings
        summary, assignment = findings.summary, for_every_row(table, findings.assignment)
        self.labels = assignment.labels.copy()
        self.confidence = assignment.confidence.copy()
        self.outlier_scores = assignment.outlier_scores.copy()
        self.clusters = summary.clusters
        self.columns = summary.columns
        self.warnings = summary.warnings
        self.model = Model(findings.segmentation)
        mapped = table.whole.take(findings.mapped)
        self.plot = Plots(summary, partial(findings.segmentation.preparation.values, mapped))

    def cluster(self, id: int) -> Cluster:
        """The cluster that has this label."""
        for cluster in self.clusters:
            if cluster.id == id:
                return cluster
        cause = (
            "-1 marks rows that fit no cluster" if id == NOISE else f"There is no cluster {id!r}"
        )
        raise CoveyError(f"{cause}. Give a number from 0 to {len(self.clusters) - 1}.")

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
        from covey.report.page import report_page

        announce("Writing the results")
        summary = json.dumps(self.summary(), allow_nan=False)
        writers: list[Callable[[Path], Any]] = [
            partial(write_labelled, self._table, self._added_columns()),
            lambda path: path.write_text(report_page(self._findings.summary), "utf-8", "replace"),
            partial(write_model, self._findings.segmentation),
            lambda path: path.write_text(summary + "\n", "utf-8"),
        ]
        names, folder = output_names(self._table), Path(folder).expanduser()
        write_outputs(folder, dict(zip(names, writers, strict=True)), source=self._table.path)
        return tuple(folder / name for name in names)

    def _added_columns(self) -> dict[str, Any]:
        assignment = self._findings.assignment
        names = pl.Series([*self._findings.segmentation.names, NOISE_NAME])
        return {
            "cluster": assignment.labels,
            "cluster_name": names.gather(assignment.labels),
            "confidence": assignment.confidence.round(_SCORE_PLACES),
            "outlier_score": assignment.outlier_scores.round(_SCORE_PLACES),
        }

    def __repr__(self) -> str:
        return f"<covey.Result: {headline(self._findings.summary)}>"

    def _repr_html_(self) -> str:
        from covey.report.page import notebook_view

        return notebook_view(self._findings.summary)


def output_names(table: Table) -> tuple[str, ...]:
    """The files that saving a result of this table writes."""
    return labelled_name(table), "report.html", "model.covey", "summary.json"
