import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.table.numbers import is_number, read_numbers, spell_unambiguously


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1.234,5", ".", 1234.5),
        ("12,5", ".", 12.5),
        ("0.125", ",", 0.125),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1\N{NARROW NO-BREAK SPACE}234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        (" $1,200 ", ".", 1200),
        ("-$3.50", ".", -3.5),
        ("R$ 3,50", ",", 3.5),
        ("3.5 EUR", ".", 3.5),
        ("($1,200.00)", ".", -1200),
        ("15-", ".", -15),
        ("\N{MINUS SIGN}4", ".", -4),
        ("12,5 %", ",", 0.125),
        ("1,5E-3", ",", 0.0015),
        ("\N{FULLWIDTH DIGIT ONE}2", ".", 12),
    ],
)
def test_a_spelling_gives_its_number(text, mark, number):
    assert read_numbers(pl.Series([text]), mark)[0] == number


@pytest.mark.parametrize("text", ["1,2,3", "01.02.2020", "555 123 4567", "5-7", "A1", "inf", "$"])
@pytest.mark.parametrize("mark", ".,")
def test_what_only_resembles_a_number_is_not_read(text, mark):
    assert np.isnan(read_numbers(pl.Series([text]), mark)[0])
    assert not is_number(pl.Series([text]))[0]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from(["", " €", " kr"]))
def test_grouped_amounts_read_back_exactly(cents, currency):
    amounts = [amount / 100 for amount in cents]
    english = [f"{amount:,.2f}{currency}" for amount in amounts]
    german = [text.translate(str.maketrans(",.", ".,")) for text in english]
    assert read_numbers(pl.Series(english), ".").tolist() == amounts
    assert read_numbers(pl.Series(german), ",").tolist() == amounts


@given(st.lists(st.floats(-1e9, 1e9).map(lambda number: round(number, 3)), min_size=1))
def test_floats_can_be_spelled_for_either_mark(numbers):
    text = spell_unambiguously(pl.Series(numbers), ",")
    assert read_numbers(text, ",").tolist() == read_numbers(text, ".").tolist() == numbers
