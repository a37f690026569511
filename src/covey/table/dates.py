"""Dates and times as people write them, read as days since 1970."""

import numpy as np
import polars as pl

from covey.runtime.gate import Floats

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?<month>{'|'.join(_MONTHS)})[a-z]*\\.?"
_DAY = "(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    "(?<hour>[0-2]?[0-9])(?::|\\.)(?<minute>[0-5][0-9])"
    "(?:[:.](?<second>[0-6][0-9](?:\\.[0-9]+)?))?\\s?(?<half>[ap]m)?"
    " ?(?:z|utc|gmt)?(?:(?<zone>[-+][0-9]{2}):?(?<zone_minute>[0-9]{2})?)?"
)
_EITHER_ORDER = f"(?<day>[0-3]?[0-9])[-/.] ?(?<month>[0-3]?[0-9])[-/.] ?{_YEAR}"
_CALENDARS = [
    "(?<year>[12][0-9]{3})[-/.年](?<month>[01]?[0-9])[-/.月](?<day>[0-3]?[0-9])日?",
    _EITHER_ORDER,
    f"{_WEEKDAY}{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}",
    f"{_WEEKDAY}{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    f"{_MONTH}[-/ ]{_YEAR}",
    "(?<year>[12][0-9]{3})[-/](?<month>0[1-9]|1[0-2])",
    "(?<month>0?[1-9]|1[0-2])/(?<year>[12][0-9]{3})",
]
_PATTERNS = [f"^{calendar}(?:(?:t|,? +){_CLOCK})?$" for calendar in _CALENDARS] + [f"^{_CLOCK}$"]
_ANY = "|".join(pl.Series(_PATTERNS).str.replace_all(r"\?<[a-z_]+>", "?:"))

# No country puts the month first with dots.
_DOTTED = r"^\s*[0-9]{1,2}\. ?[0-9]{1,2}\."

# Two-digit years from this one on are in the 1900s, as in POSIX.
_PIVOT_YEAR = 69
_SPREADSHEET_DAYS_TO_1970 = 25_569


def _plain(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase()


def is_date(text: pl.Series) -> pl.Series:
    """Which cells are dates or times of day. 12.30 alone is a number."""
    text = _plain(text)
    return (text.str.contains(_ANY) & ~text.str.contains(r"^[0-9]+\.[0-9]+$")).fill_null(False)


def _leading_pairs(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    parts = text.str.extract_groups(rf"^\s*{_EITHER_ORDER}").struct.unnest().drop_nulls()
    return parts["day"].cast(pl.Int32), parts["month"].cast(pl.Int32)


def day_comes_first(text: pl.Series) -> bool | None:
    """Whether 01/02/2024 is in February, judging by the other cells. None if they cannot say."""
    first, second = _leading_pairs(text)
    if votes := int((first > 12).sum()) - int((second > 12).sum()):
        return votes > 0
    return True if text.str.contains(_DOTTED).any() else None


def order_votes(text: pl.Series) -> tuple[int, int]:
    """How many cells can only have the day first, and how many only the month."""
    first, second = _leading_pairs(text)
    dotted, month_first = int(text.str.contains(_DOTTED).sum()), int((second > 12).sum())
    return max(int((first > 12).sum()), dotted - month_first), month_first


def order_matters(text: pl.Series) -> bool:
    """Whether some cell is another date with its day and month swapped."""
    first, second = _leading_pairs(text)
    return bool((first != second).any())


def read_dates(text: pl.Series, day_first: bool) -> Floats:
    """Days since 1970, or for a time alone the fraction of its day. NaN where it is neither.

    `day_first` settles the cells that allow either order.

    >>> read_dates(pl.Series(["2/1/1970", "Jan 3, 1970 6:00 PM", "12:00", "soon"]), True).tolist()
    [1.0, 2.75, 0.5, nan]
    """
    days = np.full(len(text), np.nan)
    text = _plain(text)
    for pattern in _PATTERNS:
        matches = text.str.contains(pattern).fill_null(False)
        if matches.any():
            parts = text.filter(matches).str.extract_groups(pattern).struct.unnest()
            orders = [parts]
            if _EITHER_ORDER in pattern:
                orders.insert(int(day_first), parts.rename({"day": "month", "month": "day"}))
            read = [order.select(_days(parts.columns)).to_series().to_numpy() for order in orders]
            days[matches.to_numpy()] = np.where(np.isnan(read[0]), read[-1], read[0])
    return days


def _days(fields: list[str]) -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    hour = number("hour")
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12)
    hour += 12 * (pl.col("half") == "pm").fill_null(False).cast(pl.Float64)
    hour -= number("zone") + number("zone").sign() * number("zone_minute") / 60
    clock = (hour * 3600 + number("minute") * 60 + number("second")) / 86_400
    if "year" not in fields:
        return clock
    year = pl.col("year").cast(pl.Int32)
    year += pl.when(year < _PIVOT_YEAR).then(2000).when(year < 100).then(1900).otherwise(0)
    month = pl.col("month").replace(_MONTHS, [str(number) for number in range(1, 13)])
    iso = pl.format("{}-{}-{}", year, month, pl.col("day") if "day" in fields else pl.lit(1))
    return iso.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32) + clock


def dates_from_numbers(numbers: Floats) -> Floats:
    """Read 20240131, a spreadsheet's day count, or Unix time, which differ in size."""

    def within(low: float, high: float) -> np.ndarray:
        return (numbers >= low) & (numbers < high)

    packed = pl.Series(np.where(within(1.8e7, 2.2e7), numbers, 0)).cast(pl.Int64).cast(pl.String)
    return np.select(
        [within(1e4, 8e4), within(1e8, 5e9), within(1e11, 5e12)],
        [numbers - _SPREADSHEET_DAYS_TO_1970, numbers / 86_400, numbers / 86_400_000],
        packed.str.to_date("%Y%m%d", strict=False).cast(pl.Int32).cast(pl.Float64).to_numpy(),
    )


def dates_from_temporal(column: pl.Series) -> Floats:
    if column.dtype == pl.Time:
        return column.cast(pl.Int64).to_numpy() / 86_400e9
    return column.dt.epoch("ms").to_numpy() / 86_400e3
