"""A fitted model, which labels new rows."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from covey.api.assignment import Assignment
from covey.errors import CoveyError
from covey.runtime.threads import thread_limit
from covey.storage.model_file import read_model, write_model
from covey.storage.outputs import write_file
from covey.table.source import ReadOptions, Table
from covey.table.stream import open_stream
from covey.workflow import assign
from covey.workflow.assign import Segmentation
from covey.workflow.assign.naming import renamed
from covey.workflow.describe.phrasing import counted
from covey.workflow.prepare.typed import read_array, read_row
from covey.workflow.summary import NOISE

# Up to this many values, an assignment keeps its rows. More are read again when they are needed.
_KEPT_VALUES = 1 << 21


class Model:
    """The preparation and the clusters of a run. Get one from `Result.model` or `covey.load`.

    Examples
    --------
    >>> import covey
    >>> model = covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2).model
    >>> model.names
    {0: 'Low spend', 1: 'High spend'}
    >>> model.assign({"spend": [88, 11]}).labels.tolist()
    [1, 0]
    """

    def __init__(self, segmentation: Segmentation, file_name: str = "model.covey") -> None:
        self._segmentation, self._file_name = segmentation, file_name

    @property
    def names(self) -> dict[int, str]:
        """Each cluster's name, by its number."""
        return self._segmentation.names_by_id

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return tuple(c.name for c in self._segmentation.preparation.columns if c.used)

    def assign(
        self,
        data: Any,
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        n_jobs: int | None = None,
    ) -> Assignment:
        """Label rows. Those that the model was fitted on get their own labels back.

        Parameters
        ----------
        data : path, frame, Arrow table, array or dict
            Columns are matched by name, and others are ignored. A dict holds columns, or one row.
            A path may be a folder, or a pattern such as "sales/*.csv".
        sheet, encoding, separator, decimal, n_jobs
            As in `covey.cluster`.

        Returns
        -------
        Assignment
            `labels`, `confidence`, `outlier_scores` and `memberships` in input order, and `drift`.
        """
        segmentation, columns = self._segmentation, None
        preparation = segmentation.preparation
        reading = ReadOptions(sheet, encoding, separator, decimal, not preparation.encodings)
        with thread_limit(n_jobs):
            if type(data) is dict and decimal is None:
                columns = read_row(preparation.parsings, data := data.copy())
            elif type(data) is np.ndarray:
                data = data.copy() if data.size <= _KEPT_VALUES else data
                columns = read_array(preparation.parsings, data)
            if columns is not None:
                tables = partial(open_stream, data, reading)
                return Assignment(segmentation, tables, *segmentation.label(columns), n_jobs)
            stream = open_stream(data, reading, self.columns)
            labels, scores = [], []
            kept: list[Table] = []
            room = _KEPT_VALUES if stream.paths and stream.is_repeatable else np.inf
            for table in stream:
                room -= table.rows * len(table.columns)
                kept = [*kept, table] if room >= 0 else []
                if table.is_first:
                    preparation.check_readable(table)
                found = segmentation.label(preparation.read(table.whole))
                labels.append(table.per_row(found[0], NOISE))
                scores.append(table.per_row(found[1], 1.0))
        all_labels, all_scores = (
            parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in (labels, scores)
        )
        return Assignment(
            segmentation, partial(iter, kept or stream), all_labels, all_scores, n_jobs
        )

    def rename(self, names: Mapping[int, str]) -> Self:
        """Give clusters your own names. They are saved with the model, and pass on to the next.

        Parameters
        ----------
        names : dict
            A new name for each of some clusters' numbers.

        Returns
        -------
        Model
            This model, which has been changed.

        Examples
        --------
        >>> import covey
        >>> model = covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2).model
        >>> model.rename({0: "Regulars"}).names[0]
        'Regulars'
        """
        self._segmentation = renamed(self._segmentation, names)
        return self

    def to_sql(self, dialect: str, table: str = "data") -> str:
        """One query that labels the rows of a database's table.

        Parameters
        ----------
        dialect : {"duckdb", "sqlite", "postgres", "bigquery", "snowflake"}
        table : str
            The table's name. It has typed columns under the names in `columns`.
        """
        from covey.storage.sql import model_sql

        return model_sql(self._segmentation, dialect, table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path`, for `covey.load`."""
        write_file(Path(path).expanduser(), partial(write_model, self._segmentation))

    def __repr__(self) -> str:
        clusters, columns = len(self.names), len(self.columns)
        return f"<covey.Model: {counted(clusters, 'cluster')} on {counted(columns, 'column')}>"


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. The file is data only, and loading it runs no code.

    Parameters
    ----------
    path : path
        The `model.covey` that a run wrote.

    Raises
    ------
    CoveyError
        If the file is damaged, is not a model, or needs a newer covey.

    Examples
    --------
    >>> import covey, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = covey.cluster({"spend": [10, 12, 14, 90, 95]}, k=2).save(folder)
    ...     covey.load(f"{folder}/model.covey")
    <covey.Model: 2 clusters on 1 column>
    """
    return Model(read_model(Path(path).expanduser()), Path(path).name)


def segmentation_of(model: Model | str | os.PathLike[str] | None) -> Segmentation | None:
    """What a model, or the file of one, holds."""
    if model is None:
        return None
    if not isinstance(model, Model | str | os.PathLike):
        kind = type(model).__name__
        raise CoveyError(f"A {kind} is not a model. Give result.model, or the path of a saved one.")
    return (model if isinstance(model, Model) else load(model))._segmentation


def file_name_of(model: Model | str | os.PathLike[str] | None) -> str | None:
    """The name of the model's file, or the one that a run would give it."""
    if model is None:
        return None
    return model._file_name if isinstance(model, Model) else Path(model).name


def for_every_row(table: Table, assignment: assign.Assignment) -> assign.Assignment:
    """Extend the data rows' assignment to a frame's empty and totals rows, which fit nothing."""
    return assign.Assignment(
        labels=table.per_row(assignment.labels, NOISE),
        confidence=table.per_row(assignment.confidence, 0.0),
        outlier_scores=table.per_row(assignment.outlier_scores, 1.0),
    )
