"""`covey export`."""

import sys
from pathlib import Path
from typing import Annotated

from covey.cli import options
from covey.cli.assign import ModelFile
from covey.errors import CoveyError

_Dialect = Annotated[
    str, options.option("Query", "DIALECT", "duckdb, sqlite, postgresql, bigquery or snowflake.")
]
_Table = Annotated[str, options.option("Query", "NAME", "The table, or schema.table, to label.")]
_Out = Annotated[
    str, options.option("Output", "FILE", "A .sql file, or - for standard output.", "--out", "-o")
]


def export(
    model: ModelFile,
    sql: _Dialect,
    table: _Table = "data",
    out: _Out = "-",
    quiet: options.Quiet = False,
) -> None:
    """Write a model as one SQL query, which labels rows inside a database."""
    from covey.cli.terminal import console, say
    from covey.storage.model_file import read_model
    from covey.storage.outputs import write_file
    from covey.storage.sql import faithfulness, model_sql

    path = None if out == "-" else Path(out).expanduser()
    if path and path.suffix.lower() != ".sql":
        raise CoveyError(f"--out is {out}. Give a name that ends in .sql, or - to print the query.")
    segmentation = read_model(model := model.expanduser())
    query = model_sql(segmentation, sql, table).encode(errors="replace")
    if path:
        write_file(path, lambda draft: draft.write_bytes(query), model)
    else:
        sys.stdout.buffer.write(query)
        sys.stdout.buffer.flush()
    if not quiet:
        say(console(stderr=True), faithfulness(segmentation) + f" Wrote {path}" * bool(path))
