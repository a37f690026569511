"""Reading and preparing a CSV file, against pandas with scikit-learn's usual transformers."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Case

ROWS, NUMBERS, CATEGORIES = 1_000_000, 16, 4
WARM_UP_ROWS = 2_000


def customers(rows: int):
    """Five overlapping groups. Half of the numbers are skewed, and 2% of a few are blank."""
    import polars as pl

    rng = np.random.default_rng(0)
    group = rng.integers(5, size=rows)
    columns = {}
    for place in range(NUMBERS):
        values = rng.normal(size=5)[group] + rng.normal(size=rows)
        values = (500 * np.exp(values / 2) if place % 2 else 50 + 10 * values).round(2)
        if place % 4 == 0:
            values[rng.random(rows) < 0.02] = np.nan
        columns[f"measure_{place}"] = values
    levels = pl.Series(["North", "South", "East", "West", "Online"])
    for place in range(CATEGORIES):
        loyal = rng.random(rows) < 0.5
        columns[f"choice_{place}"] = levels.gather(np.where(loyal, group, rng.permutation(group)))
    return pl.DataFrame(columns, nan_to_null=True)


def clean_text(rows: int) -> bytes:
    return customers(rows).write_csv().encode()


def messy_text(rows: int) -> bytes:
    """The same table as a European spreadsheet saves it.

    It has a title, a totals row, semicolons, decimal commas, a legacy encoding, "n/a" for blanks,
    two columns of currency with thousands separators, and a category in mixed case.
    """
    import polars as pl

    frame = customers(rows)
    totals = frame.select(pl.col(pl.Float64).sum().round(2), pl.col(pl.String).first())
    frame = pl.concat([frame, totals.with_columns(choice_0=pl.lit("Total"))])
    amounts = pl.col("measure_1", "measure_3").cast(pl.String).str.replace(".", ",", literal=True)
    shouted = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.col("choice_1").str.to_uppercase())
    frame = frame.with_columns(
        amounts.str.replace(r"(\d)(\d{3},)", "${1}.${2}").str.replace(r"(\d)(\d{3}\.)", "${1}.${2}")
        + " €",
        shouted.otherwise(pl.col("choice_1") + " "),
    )
    text = frame.write_csv(separator=";", decimal_comma=True, null_value="n/a")
    return f"Kundenübersicht\n\n{text}".encode("cp1252")


def files(make) -> tuple[tempfile.TemporaryDirectory, Path]:
    """A folder that is removed once it is dropped, and the large file in it."""
    folder = tempfile.TemporaryDirectory()
    for name, write in (("clean", clean_text), ("table", make)):
        Path(folder.name, f"{name}.csv").write_bytes(write(ROWS))
        Path(folder.name, f"small {name}.csv").write_bytes(write(WARM_UP_ROWS))
    return folder, ""


def path_of(data, name: str = "table") -> Path:
    folder, prefix = data
    return Path(folder.name, f"{prefix}{name}.csv")


def with_covey(data, name: str = "table") -> np.ndarray:
    from covey.table.source import open_table
    from covey.workflow.prepare import prepare

    table = open_table(path_of(data, name))
    matrix = prepare(table).matrix(table.whole)
    return np.append(matrix[:: len(matrix) // 100].std(), len(matrix))


def with_pandas(data) -> np.ndarray:
    import pandas as pd
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    matrix = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")),
    ).fit_transform(pd.read_csv(path_of(data)))
    return np.append(matrix[:: len(matrix) // 100].std(), len(matrix))


def check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> tuple[bool, str]:
    if peer == "pandas, scikit-learn":
        return ours[-1] == theirs[-1], f"{ours[-1]:,.0f} rows; the preparations differ by design"
    return np.array_equal(ours, theirs), "the same prepared values"


def warm_up(data):
    return data[0], "small "


CASES = [
    Case(
        "Read and prepare a clean CSV, 1,000,000 x 20",
        2,
        partial(files, clean_text),
        warm_up,
        {"covey": with_covey, "pandas, scikit-learn": with_pandas},
        check,
    ),
    Case(
        "Read and prepare a messy CSV, 1,000,000 x 20",
        0.5,
        partial(files, messy_text),
        warm_up,
        {"covey": with_covey, "covey, clean file": partial(with_covey, name="clean")},
        check,
    ),
]
