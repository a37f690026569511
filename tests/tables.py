"""A table of clear groups, for the tests of reading in parts."""

import numpy as np
import polars as pl


def groups(rows, seed=0):
    """Three groups of nearly equal size, one after another."""
    rng = np.random.default_rng(seed)
    group = np.sort(rng.integers(3, size=rows))
    return pl.DataFrame(
        {
            "spend": (100 + 80 * group + rng.normal(0, 5, rows)).round(2),
            "visits": (20 + 30 * (group == 1) + rng.normal(0, 2, rows)).round(2),
            "group": np.array(["a", "b", "c"])[group],
        }
    )


def spread_over_files(frame, folder, kind):
    """One file for each group."""
    folder.mkdir()
    for number, part in enumerate(frame.partition_by("group")):
        getattr(part, f"write_{kind}")(folder / f"{number}.{kind}")
