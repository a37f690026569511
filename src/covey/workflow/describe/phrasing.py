"""Numbers, dates and names, written the way a reader expects."""

import math

import numpy as np

_MINUTES_A_DAY = 24 * 60


def value_text(value: float, role: str = "number", unit: str = "") -> str:
    """A value to about three figures. Dates count days from 1970, and times parts of a day."""
    if role == "date":
        if 0 <= value < 1:
            return "{:02}:{:02}".format(*divmod(int(value * _MINUTES_A_DAY), 60))
        return str(np.datetime64(math.floor(value), "D"))
    if 100 <= abs(value) < 1e12:
        # Years read badly with a separator.
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value + 0.0:.3g}"


def percent(share: float) -> str:
    """A whole percentage, which is 0% or 100% only when it is exactly so."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    """`text` on one line, in at most `most` printable characters."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * most]).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"
