"""Numbers that stand for a missing value, such as 999 and -200."""

import re

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats

# A code is evident only beside real values that vary.
_FEWEST_REAL_VALUES = 4

# Beside fewer, such as 0 and 1, it must be nines and lie this many times their range away.
_FAR = 20


def find_missing_codes(distinct: Floats, counts: NDArray[np.intp]) -> tuple[float, ...]:
    """The values at either end that lie apart from the rest, and repeat or look like codes.

    >>> find_missing_codes(np.array([-200.0, 3, 4, 6, 7, 999]), np.array([9, 4, 5, 5, 4, 2]))
    (-200.0, 999.0)
    """
    # Surveys use runs of codes, as in 997, 998 and 999, or -9 and -8.
    for low, high in ((3, 3), (2, 2), (3, 0), (0, 3), (2, 0), (0, 2), (1, 1), (1, 0), (0, 1)):
        stop = len(distinct) - high
        if stop - low < 2:
            continue
        real = distinct[low:stop]
        ends = [end for end in (slice(low), slice(stop, None)) if len(distinct[end])]
        if all(_are_codes(distinct[end], int(counts[end].sum()), real) for end in ends):
            return tuple(float(code) for end in ends for code in distinct[end])
    return ()


def _are_codes(codes: Floats, count: int, real: Floats) -> bool:
    span = real[-1] - real[0]
    gap = max(codes[0] - real[-1], real[0] - codes[-1])
    code = codes[np.abs(codes).argmax()]
    nines = _is_nines(code)
    if len(codes) > 1 and not (nines and code % 10 and (np.diff(codes) <= 2).all()):
        # Unrelated codes, such as -999 and -99, must be ones that no price could be.
        return bool(all(_is_nines(each) and each <= -99 for each in codes) and gap > span / 5)
    if len(real) < _FEWEST_REAL_VALUES:
        return bool(nines and abs(code) >= 99 and gap > _FAR * span and _are_small(real))
    if code < 0 <= real[0]:
        # The only negative value: but not -1 beside 0, 1, 2, where it may be one more step.
        step = np.median(np.diff(real[:20]))
        return bool(count >= 3 and (gap > 2.5 * step or (code == -1 and len(real) > 30))) or (
            nines and gap > span
        )
    if nines and not all(map(_is_price, real[-3:])):
        if abs(code) < 99:
            return bool(
                count >= 3 and code == 9 and 0 <= real[0] <= 1 and gap >= 3 and _whole(real)
            )
        return bool(gap > span / 5 if count >= 3 else code % 10 and gap > span)
    # In another unit a code has other digits, but it is still one value far from many.
    return bool(
        code != 0 and count >= 5 and len(real) >= 10 and gap > (2 if code < 0 else 10) * span
    )


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch(r"-?(9+(\.9+)?|9{3,}0+|9{2,}[78]|8{3,}|7{3,})", f"{value:.12g}"))


def _is_price(value: float) -> bool:
    return value > 20 and f"{value:.12g}".endswith("9")


def _are_small(values: Floats) -> bool:
    """Whether they are counts or answers, rather than prices such as 19, 20 and 99."""
    return _whole(values) and 0 <= values[0] <= 1


def _whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())
