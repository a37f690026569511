"""Turns labels of any kind into the codes from 0 that scores work on."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covey.errors import CoveyError
from covey.runtime.gate import Integers, Mask

# Integers that span no more than this, or than there are rows, are their own codes.
_SHORT_RANGE = 256


class Coded(NamedTuple):
    """Row `i` has the label `names[codes[i]]`. The names are sorted, and some may have no row."""

    names: NDArray[Any]
    codes: Integers

    def compact(self) -> "Coded":
        """The same labels, without the names that no row has."""
        used = np.bincount(self.codes, minlength=len(self.names)) > 0
        return self if used.all() else Coded(self.names[used], (np.cumsum(used) - 1)[self.codes])

    def marks(self, label: Hashable) -> Mask:
        """Which rows have `label`."""
        if not np.isscalar(label):
            raise CoveyError(
                f"noise is {label!r}. Give the one label that marks noise, such as -1."
            )
        if isinstance(label, bool | np.bool_) and self.names.dtype != bool:
            raise CoveyError(f"noise is {label}. Give the label that marks noise, such as -1.")
        return np.asarray(self.names == label)[self.codes]

    def take(self, rows: NDArray[Any]) -> "Coded":
        return Coded(self.names, self.codes[rows])


def coded(labels: Any, name: str, rows: int | None = None) -> Coded:
    """Check one label for each row. If given, `rows` is how many there should be."""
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
        raise _unlabelled(name, "NaN" if np.isnan(values[row]) else "infinity", row)
    if values.dtype.kind in "OSTU":
        return _coded_objects(values, name)
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < max(_SHORT_RANGE, len(values)) and high < np.iinfo(np.intp).max:
            own_codes = low == 0 and np.can_cast(values.dtype, np.intp)
            codes = values if own_codes else np.subtract(values, low, dtype=np.intp)
            return Coded(np.arange(low, high + 1), codes)
    return Coded(*np.unique(values, return_inverse=True))


def _coded_objects(values: NDArray[Any], name: str) -> Coded:
    """Hash the labels, since sorting text and objects is slow."""
    labels = values.tolist()
    try:
        names = sorted(set(labels))
        blanks = [label for label in names if label is None or label != label]
    except TypeError:
        raise CoveyError(
            f"{name} mixes labels that cannot be compared, such as text and blanks. "
            "Give every row a label of the same kind."
        ) from None
    if blanks:
        raise _unlabelled(name, "a blank", min(map(labels.index, blanks)))
    code_of = {label: code for code, label in enumerate(names)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    return Coded(np.fromiter(names, object, len(names)), codes)


def _unlabelled(name: str, found: str, row: int) -> CoveyError:
    return CoveyError(f"{name} contains {found} at row {row}. Label that row, or leave it out.")


def clustered(labels: ArrayLike, rows: int, noise: Hashable) -> tuple[Any, Integers]:
    """An index of the rows that are not `noise`, and their clusters' codes, all in use."""
    labelling = coded(labels, "labels", rows)
    if noise is None:
        return slice(None), labelling.compact().codes
    kept = np.flatnonzero(~labelling.marks(noise))
    return kept, labelling.take(kept).compact().codes


def check_cluster_count(codes: Integers) -> None:
    """Refuse codes that give a score nothing to compare."""
    if not 1 < (clusters := int(codes.max(initial=0)) + (len(codes) > 0)) < len(codes):
        raise CoveyError(
            f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive): "
            "this score needs two clusters, and one of them with two rows."
        )


def noise_share(labels: ArrayLike, *, noise: Hashable = -1) -> float:
    """Return the share of rows that are in no cluster.

    Report it beside any score that leaves noise out: calling the hard rows noise improves them all.

    Examples
    --------
    >>> from covey.metrics import noise_share
    >>> noise_share([0, 0, 1, -1])
    0.25
    """
    marked = coded(labels, "labels").marks(noise)
    return int(marked.sum()) / max(len(marked), 1)
