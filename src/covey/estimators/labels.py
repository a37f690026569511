"""Turns labels of any kind into the codes from 0 that scores work on."""

from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Integers


def codes_of(labels: Any, name: str, rows: int | None = None) -> Integers:
    """Number the distinct labels from 0, in sorted order. If given, `rows` is how many there are."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise CoveyError(
            f"{name} must be 1D: shape is {values.shape}. Pass one label for each row."
        )
    if rows is not None and len(values) != rows:
        raise CoveyError(
            f"Found input variables with inconsistent numbers of samples: {name} has "
            f"{len(values):,} labels for {rows:,} rows."
        )
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        row = int(finite.argmin())
        found = "NaN" if np.isnan(values[row]) else "infinity"
        raise CoveyError(f"{name} contains {found} at row {row}. Label that row, or leave it out.")
    try:
        return np.unique(values, return_inverse=True)[1]
    except TypeError:
        raise CoveyError(
            f"{name} mixes labels that cannot be compared, such as text and blanks. "
            "Give every row a label of the same kind."
        ) from None
