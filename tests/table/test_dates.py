import datetime

import numpy as np
import polars as pl
import pytest

from covey.table.dates import dates_from_numbers, day_comes_first, is_date, read_dates

DAY = (datetime.date(2024, 3, 5) - datetime.date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("text", "days"),
    [
        *[(text, DAY) for text in ("2024-03-05", "2024/3/5", "05.03.2024", "5/3/24", "5-Mar-24")],
        *[(text, DAY) for text in ("5 March 2024", "Tuesday, March 5th, 2024", "05MAR2024")],
        ("2024-03", DAY - 4),
        ("2024-03-05T18:00:00Z", DAY + 0.75),
        ("2024-03-05 18:00:00.000+06:00", DAY + 0.5),
        ("05/03/2024 12:00 AM", DAY),
        ("18.00.00", 0.75),
    ],
)
def test_a_spelling_gives_its_day(text, days):
    assert is_date(pl.Series([text]))[0]
    assert read_dates(pl.Series([text]), day_first=True)[0] == days


@pytest.mark.parametrize("text", ["12.30", "2024", "may", "18-24", "555-12-3456", "1.2.3"])
def test_what_only_resembles_a_date_is_not_one(text):
    assert not is_date(pl.Series([text]))[0]


def test_an_impossible_date_is_blank():
    assert np.isnan(read_dates(pl.Series(["31/02/2024"]), day_first=True)[0])


def test_the_other_cells_say_whether_the_day_comes_first():
    assert day_comes_first(pl.Series(["01/02/2024", "13/02/2024"])) is True
    assert day_comes_first(pl.Series(["01/02/2024", "02/13/2024"])) is False
    assert day_comes_first(pl.Series(["01/02/2024", "03/02/2024"])) is None


def test_dates_written_as_numbers_are_told_apart_by_size():
    numbers = np.array([20240305, DAY + 25569, DAY * 86400, DAY * 86400e3])
    assert dates_from_numbers(numbers).tolist() == [DAY] * 4
