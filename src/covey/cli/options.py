"""The flags, most of which several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from covey.errors import CoveyError

Columns = list[str] | None


def option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


File = Annotated[str, typer.Argument(metavar="FILE", help="The table, or - for standard input.")]
Files = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="A file, a folder, a quoted pattern, or - for standard input."
    ),
]
Out = Annotated[Path, option("Output", "DIR", "The folder for the results.", "--out", "-o")]
Quiet = Annotated[bool, option("Output", "", "Print only warnings and errors.", "--quiet", "-q")]
K = Annotated[
    str | None,
    option("Search", "N|A-B", "The number of clusters, or a range such as 2-8.", "--k", "-k"),
]
Algorithm = Annotated[
    str,
    option(
        "Search",
        "NAME",
        "auto, kmeans, gmm, classes, ward, louvain, peaks, genie, dbscan or hdbscan.",
    ),
]
Eps = Annotated[
    str | None, option("Search", "DISTANCE", "How close neighbours are; for places, such as 500m.")
]
Noise = Annotated[
    str, option("Search", "HOW", "auto leaves out rows that lie apart; assign labels every row.")
]
Previous = Annotated[
    Path | None, option("Output", "MODEL", "Keep the numbers and names of this model's clusters.")
]
NoRows = Annotated[
    bool, option("Output", "", "Keep single rows out of the report and summary.", "--no-rows")
]
RowLabel = Annotated[
    str | None, option("Output", "COLUMN", "Name rows by this column, not by their numbers.")
]
Seed = Annotated[int, option("Search", "N", "The same seed gives the same result.")]
NJobs = Annotated[int | None, option("Search", "N", "Threads to use. By default, all cores.")]
Scheduler = Annotated[
    str | None,
    option("Search", "ADDRESS", "Share the rows among a Dask cluster's workers, or local ones."),
]
Use = Annotated[Columns, option("Columns", "COLUMN", "Cluster on these columns only.")]
Ignore = Annotated[Columns, option("Columns", "COLUMN", "Leave a column out.")]
Compare = Annotated[
    Columns,
    option("Columns", "COLUMN", "Known labels to hold out and show against the clusters."),
]
Role = Annotated[
    Columns,
    option(
        "Columns", "COLUMN=ROLE", "Overrule a role, as in region=category.", "--role", "--roles"
    ),
]
Weight = Annotated[
    Columns,
    option(
        "Columns",
        "COLUMN=N",
        "How much a column counts, as in spend=2.",
        "--weight",
        "--weights",
    ),
]
Scale = Annotated[str, option("Columns", "HOW", "auto, standard, range or none.")]
Embeddings = Annotated[
    str | None,
    option("Text", "WHAT", "The column or .npy file of the rows' vectors, or true or false."),
]
Text = Annotated[
    str | None, option("Text", "COLUMN", "Cluster this free text, or name embeddings by it.")
]
TextModel = Annotated[
    str | None, option("Text", "MODEL", "A sentence model's name or folder, or tfidf.")
]
Sheet = Annotated[str | None, option("Reading", "NAME", "The sheet of a workbook.")]
Encoding = Annotated[str | None, option("Reading", "NAME", "Such as utf-8 or cp1252.")]
Separator = Annotated[str | None, option("Reading", "CHAR", "What lies between cells.")]
Decimal = Annotated[str | None, option("Reading", "CHAR", "The decimal mark.")]


def yes_or_no(text: str | None) -> bool | str | None:
    """The truth value that it spells, or else the text itself."""
    truths = {"true": True, "yes": True, "false": False, "no": False}
    return truths.get(str(text).lower(), text)


def pairs(flag: str, texts: Columns) -> dict[str, str]:
    found = {}
    for text in texts or ():
        column, _, value = text.rpartition("=")
        if not column:
            raise CoveyError(f'{flag} is "{text}". Give a column, then "=", then its {flag[2:]}.')
        found[column] = value
    return found


def _weight(column: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise CoveyError(f'The weight of "{column}" is "{text}". Give a number.') from None


def weights(texts: Columns) -> dict[str, float]:
    return {name: _weight(name, text) for name, text in pairs("--weight", texts).items()}
