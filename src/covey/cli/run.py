"""`covey run`."""

import re
from functools import partial
from pathlib import Path

from covey.cli import options
from covey.errors import CoveyError


def run(
    file: options.Files,
    out: options.Out = Path("out"),
    quiet: options.Quiet = False,
    previous: options.Previous = None,
    no_rows: options.NoRows = False,
    row_label: options.RowLabel = None,
    k: options.K = None,
    algorithm: options.Algorithm = "auto",
    eps: options.Eps = None,
    noise: options.Noise = "auto",
    seed: options.Seed = 0,
    n_jobs: options.NJobs = None,
    scheduler: options.Scheduler = None,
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
    """Cluster a table, and write the labelled rows, a report, a summary and a model.

    Repeat a flag to name several columns.
    """
    from covey.api.job import clustered
    from covey.api.model import file_name_of, segmentation_of
    from covey.cli.saving import find_and_save
    from covey.table.source import ReadOptions
    from covey.workflow.prepare import PrepareOptions
    from covey.workflow.prepare.embedding import TextOptions
    from covey.workflow.request import Request
    from covey.workflow.search import checked_search

    weights = options.weights(weight)
    request = Request(
        ReadOptions(sheet, encoding, separator, decimal, options.yes_or_no(embeddings)),
        PrepareOptions(use or None, ignore, compare, options.pairs("--role", role), weights, scale),
        checked_search(algorithm, _cluster_counts(k), seed, eps, noise),
        segmentation_of(previous),
        not no_rows,
        row_label,
        file_name_of(previous),
        text=TextOptions(text, text_model),
    )
    find = partial(clustered, file, request)
    find_and_save(find, out, quiet=quiet, n_jobs=n_jobs, scheduler=scheduler)


def _cluster_counts(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"(\d{1,9})(?:(?:-|:|\.\.)(\d{1,9}))?", text.strip()):
        return int(match[1]), int(match[2] or match[1])
    raise CoveyError(f'--k is "{text}". Give a whole number such as 4, or a range such as 2-8.')
