"""The peak memory of `covey run` and `covey assign` on a table that is too big to hold.

    python -m benchmarks.memory 30000000 parquet --files 1

The rows are sorted by their group. Give the temporary folder three times their size in room.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COLUMNS, GROUPS = 20, 6
GOAL_BYTES = 2e9
_BATCH_ROWS = 250_000


def write_table(folder: Path, rows: int, kind: str, files: int) -> None:
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    centres, names = rng.uniform(-10, 10, (GROUPS, COLUMNS)), [f"m{i}" for i in range(COLUMNS)]
    for file in range(files):
        first, last, writer = rows * file // files, rows * (file + 1) // files, None
        with (folder / f"{file}.{kind}").open("wb") as out:
            for start in range(first, last, _BATCH_ROWS):
                groups = np.arange(start, min(last, start + _BATCH_ROWS)) * GROUPS // rows
                X = centres[groups] + rng.standard_normal((len(groups), COLUMNS), np.float32)
                if kind == "csv":
                    pl.DataFrame(X.round(4), names).write_csv(out, include_header=start == first)
                else:
                    batch = pl.DataFrame(X, names).to_arrow()
                    writer = writer or pq.ParquetWriter(out, batch.schema, use_dictionary=False)
                    writer.write_table(batch)
            if writer:
                writer.close()


def agreement(labelled: Path, rows: int) -> float:
    import numpy as np
    import polars as pl

    from covey.metrics import adjusted_rand_score

    scan = pl.scan_csv if labelled.suffix == ".csv" else pl.scan_parquet
    labels = scan(labelled).select("cluster").collect(engine="streaming").to_series().to_numpy()
    return adjusted_rand_score(np.arange(rows) * GROUPS // rows, labels)


def measured(*arguments: object) -> bool:
    """Run the command in a process of its own, and print what it took."""
    command = [sys.executable, "-c", "from covey.cli.main import main; main()"]
    process = subprocess.Popen([*command, *map(str, arguments), "--quiet"])
    _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    met = status == 0 and peak < GOAL_BYTES
    print(
        f"covey {arguments[0]}: peak {peak / 1e9:.2f} GB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time; "
        f"goal {GOAL_BYTES / 1e9:g} GB: {'met' if met else 'SHORT'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.memory")
    parser.add_argument("rows", type=int)
    parser.add_argument("kind", choices=["parquet", "csv"])
    parser.add_argument("--files", type=int, default=1)
    parser.add_argument("--assign", action="store_true", help="measure covey assign as well")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (data := Path(temporary, "data")).mkdir()
        # A child starts with its parent's peak, so this process stays small until the end.
        arguments = data, options.rows, options.kind, options.files
        (writer := multiprocessing.Process(target=write_table, args=arguments)).start()
        writer.join()
        source = data if options.files > 1 else next(data.iterdir())
        met = measured("run", source, "-o", out := Path(temporary, "out"))
        if options.assign:
            met &= measured("assign", out / "model.covey", source, "-o", out)
        summary = json.loads((out / "summary.json").read_text())
        ari = agreement(out / f"labelled.{options.kind}", options.rows)
        print(f"{summary['rows']:,} rows, {summary['verdict']['kind']}, ARI {ari:.4f}")
    return 0 if met and ari >= 0.99 else 1


if __name__ == "__main__":
    sys.exit(main())
