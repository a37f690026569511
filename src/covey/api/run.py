"""The whole workflow in one call."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from covey.api.job import clustered
from covey.api.model import Model, file_name_of, segmentation_of
from covey.api.result import Result
from covey.runtime.threads import thread_limit
from covey.table.source import ReadOptions
from covey.workflow.prepare import PrepareOptions
from covey.workflow.prepare.embedding import TextOptions
from covey.workflow.request import Request
from covey.workflow.search import ClusterCounts, checked_search

Names = str | Collection[str] | None


def cluster(
    data: Any,
    *,
    k: ClusterCounts = None,
    algorithm: str = "auto",
    eps: float | str | None = None,
    noise: str = "auto",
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
    previous: Model | str | os.PathLike[str] | None = None,
    rows: bool = True,
    row_label: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    n_jobs: int | None = None,
) -> Result:
    """Find the groups in a table, and describe them.

    Parameters
    ----------
    data : path, pandas or Polars frame, Arrow table, array or dict of columns
        The rows to group. "-" is standard input. A path may be a folder, or a pattern such as
        "sales/*.csv". Files too big for memory are clustered on a sample, and labelled in full.
    k : int, range or (int, int), optional
        The number of clusters, or the numbers to choose among. A pair includes both its ends.
        By default, 2 to 150, or fewer for a small table.
    algorithm : str
        "auto" tries all of these: "kmeans"; "gmm", for long or unequal clusters; "classes", for
        categories; "ward", whose clusters nest; "louvain", "peaks" and "genie", for any shape;
        and "dbscan" and "hdbscan", which also label stray rows -1.
    eps : float or str, optional
        How close prepared rows must be to be neighbours in DBSCAN, which it selects if `algorithm`
        is "auto". HDBSCAN keeps clusters that are closer than this together. A length such as
        "500m" or "2km" clusters on latitude and longitude alone.
    noise : {"auto", "assign"}
        "auto" labels rows -1 where they really lie apart. "assign" gives each its nearest cluster.
    use : str or list of str, optional
        Cluster on these columns only.
    ignore : str or list of str, optional
        Leave these columns out.
    compare : str or list of str, optional
        Known labels or outcomes. They stay out of the clustering, and are shown against it.
    seed : int
        The same seed gives the same clusters, for any order of rows and columns.
    roles : dict, optional
        A role for a column, such as ``{"region": "category"}``, in place of the inferred one.
        A list gives the levels of an ordered category.
    weights : dict, optional
        How much a column counts, such as ``{"spend": 2}``.
    scale : {"auto", "standard", "range", "none"}
        How numbers are brought to one scale.
    embeddings : bool, str, array or path, optional
        Whether the rows are embeddings, which are compared by cosine. It may instead name their
        column, or hold a vector for each row, as an array or a .npy file. By default, a list column
        or 100 or more like columns of floats are recognised.
    text : str, optional
        A column of free text to cluster. With embeddings as well, it only names the clusters.
    text_model : str or path, optional
        The sentence model for `text`: a name on Hugging Face, a folder, or "tfidf" for none.
    previous : Model or path, optional
        An earlier model. Its clusters that live on keep their numbers and names.
    rows : bool
        False keeps everything about single rows out of the report and the summary.
    row_label : str, optional
        The column by which the report names rows. By default, they go by number.
    sheet, encoding, separator, decimal : str, optional
        How to read a file, where it cannot be inferred.
    n_jobs : int, optional
        The number of threads. By default, every allowed core. It never changes the result.

    Returns
    -------
    Result

    Raises
    ------
    CoveyError
        If the data or an argument is at fault.

    Examples
    --------
    >>> import covey
    >>> result = covey.cluster({"age": [21, 23, 22, 60, 64], "spend": [9, 14, 12, 95, 90]})
    >>> result
    <covey.Result: Too few rows to tell: 2 slices of 5 rows>
    >>> result.labels.tolist()
    [0, 0, 0, 1, 1]
    """
    request = Request(
        ReadOptions(sheet, encoding, separator, decimal, embeddings),
        PrepareOptions(use, ignore, compare, roles, weights, scale),
        checked_search(algorithm, k, seed, eps, noise),
        segmentation_of(previous),
        rows,
        row_label,
        file_name_of(previous),
        text=TextOptions(text, text_model),
    )
    with thread_limit(n_jobs):
        return clustered(data, request)
