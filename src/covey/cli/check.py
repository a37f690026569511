"""`covey check`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from covey.cli import options

Labels = Annotated[
    str, options.option("Columns", "COLUMN", "The column that says which cluster a row is in.")
]


def check(
    file: options.File,
    labels: Labels,
    out: options.Out = Path("out"),
    quiet: options.Quiet = False,
    no_rows: options.NoRows = False,
    row_label: options.RowLabel = None,
    seed: options.Seed = 0,
    n_jobs: options.NJobs = None,
    use: options.Use = None,
    ignore: options.Ignore = None,
    compare: options.Compare = None,
    role: options.Role = None,
    weight: options.Weight = None,
    scale: options.Scale = "auto",
    embeddings: options.Embeddings = None,
    text: options.Text = None,
    text_model: options.TextModel = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
) -> None:
    """Judge a grouping that was made elsewhere, and write the same files as a run.

    Columns that merely restate the labels are left out.
    """
    from covey.api.job import held_result
    from covey.cli.saving import find_and_save
    from covey.table.source import ReadOptions
    from covey.workflow.check import check_labels
    from covey.workflow.prepare import PrepareOptions
    from covey.workflow.prepare.embedding import TextOptions
    from covey.workflow.request import Request
    from covey.workflow.search import checked_search

    weights = options.weights(weight)
    request = Request(
        ReadOptions(sheet, encoding, separator, decimal, options.yes_or_no(embeddings)),
        PrepareOptions(use or None, ignore, compare, options.pairs("--role", role), weights, scale),
        checked_search("auto", None, seed),
        shows_rows=not no_rows,
        row_label=row_label,
        text=TextOptions(text, text_model),
    )
    find = partial(check_labels, labels=labels)
    find_and_save(
        lambda folder, _: held_result(find, file, request, folder), out, quiet=quiet, n_jobs=n_jobs
    )
