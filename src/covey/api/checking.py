"""The verdict and the report, for a grouping that was made elsewhere."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from covey.api.job import held_result
from covey.api.result import Result
from covey.api.run import Names
from covey.runtime.threads import thread_limit
from covey.table.source import ReadOptions
from covey.workflow.check import check_labels
from covey.workflow.prepare import PrepareOptions
from covey.workflow.prepare.embedding import TextOptions
from covey.workflow.request import Request
from covey.workflow.search import checked_search


def check(
    data: Any,
    labels: Any,
    *,
    use: Names = None,
    ignore: Names = None,
    compare: Names = None,
    seed: int = 0,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    weights: Mapping[str, float] | None = None,
    scale: str = "auto",
    embeddings: Any = None,
    text: str | None = None,
    text_model: str | os.PathLike[str] | None = None,
    rows: bool = True,
    row_label: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    n_jobs: int | None = None,
) -> Result:
    """Say whether given clusters are real, and describe them.

    Columns that merely restate the labels are left out, unless they are named in `use`. The
    keywords are those of `covey.cluster`.

    Parameters
    ----------
    data : path, pandas or Polars frame, Arrow table, array or dict of columns
        The rows that were grouped.
    labels : str or array-like
        The column that holds the labels, or a label for each row. Whole numbers stay as the
        clusters' numbers, and other labels become their names. -1 and blanks are in no cluster.

    Returns
    -------
    Result
        No row's label is changed. Its `confidence` is low where another cluster would fit better.

    Raises
    ------
    CoveyError
        If the data or an argument is at fault.

    Examples
    --------
    >>> import covey
    >>> ages = list(range(20, 80)) * 3
    >>> bands = ["young" if age < 45 else "old" for age in ages]
    >>> covey.check({"age": ages, "band": bands}, "band").verdict
    'continuum'
    """
    request = Request(
        ReadOptions(sheet, encoding, separator, decimal, embeddings),
        PrepareOptions(use, ignore, compare, roles, weights, scale),
        checked_search("auto", None, seed),
        shows_rows=rows,
        row_label=row_label,
        text=TextOptions(text, text_model),
    )
    with thread_limit(n_jobs):
        return held_result(partial(check_labels, labels=labels), data, request)
