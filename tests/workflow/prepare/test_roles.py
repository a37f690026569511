import numpy as np
import pandas as pd
import pytest

from covey import CoveyError
from covey.table.source import ReadOptions, open_table
from covey.workflow.prepare import PrepareOptions, prepare

ROWS = 240
RNG = np.random.default_rng(0)
HEIGHTS = RNG.normal(170, 9, ROWS).round(1)


def drawn(*levels):
    return np.resize(np.array(levels, object), ROWS)[np.random.default_rng(1).permutation(ROWS)]


def each(form, numbers=range(ROWS)):
    return [form.format(number) for number in numbers]


def prepared(name, values, **options):
    table = open_table(pd.DataFrame({name: values, "height": HEIGHTS}))
    return table, prepare(table, PrepareOptions(**options))


def record(name, values, **options):
    return prepared(name, values, **options)[1].columns[0]


CASES = [
    ("CustomerID", RNG.integers(1, 10**6, ROWS), "identifier"),
    ("order no.", RNG.integers(1, 10**6, ROWS), "identifier"),
    ("a", RNG.permutation(ROWS) + 1, "identifier"),
    ("a", np.arange(ROWS) + 70_001.0, "identifier"),
    ("", np.arange(ROWS) * 3, "identifier"),
    ("a", each("{:05d}", RNG.integers(1, 99_999, ROWS)), "identifier"),
    ("contact", RNG.integers(2 * 10**9, 10**10, ROWS), "identifier"),
    ("Mobile", RNG.integers(10**6, 10**8, ROWS), "identifier"),
    ("a", each("(555) 010-{:04d}", np.arange(ROWS) % 9), "identifier"),
    ("Zip Code", drawn(10001, 60601, 94105), "identifier"),
    ("postcode", drawn("N1 9GU", "EH1 1YZ", "M1 1AE"), "identifier"),
    ("a", each("p{}@example.org", np.arange(ROWS) % 7), "identifier"),
    ("customer", each("C{}", np.arange(ROWS) % 20), "identifier"),
    ("a", each("Shop {}"), "identifier"),
    ("a", np.sort(RNG.choice(90_000, ROWS, replace=False)), "number"),
    ("income", np.arange(ROWS) + 20_000, "number"),
    ("revenue", RNG.integers(10**9, 10**10, ROWS), "number"),
    ("a", RNG.integers(10**9, 10**10, ROWS) * 1.0 + 0.5, "number"),
    ("phone_calls", RNG.poisson(4, ROWS), "number"),
    ("mobile", RNG.poisson(40, ROWS), "number"),
    ("fixed acid", RNG.poisson(9, ROWS), "number"),
    ("number of orders", RNG.poisson(9, ROWS), "number"),
    ("confidence", RNG.random(ROWS), "number"),
    ("a", each("{:.1f} kg", HEIGHTS[::-1]), "number"),
    ("a", [*each("{}", RNG.poisson(50, 170)), *["unknown"] * 70], "number"),
    ("region", drawn(1, 2, 3), "category"),
    ("a", drawn("Red", " red", "BLUE", "green"), "category"),
    ("a", drawn("36 months", "60 months"), "category"),
    ("a", drawn("500 g", "1 kg", "2+ kg"), "category"),
    ("customer type", drawn("new", "old", "lapsed"), "category"),
    ("a", drawn("Low", "high", "Medium"), "ordered category"),
    ("a", drawn("18-24", "25-64", "65+", "Under 18"), "ordered category"),
    ("a", drawn("0", "0", "0", "1", "1", "2", "3+"), "ordered category"),
    ("a", pd.Categorical(drawn("z", "a", "k"), ["z", "k", "a"], ordered=True), "ordered category"),
    ("a", drawn("Yes", "no"), "yes/no"),
    ("a", drawn(True, False, None), "yes/no"),
    ("a", drawn(0, 1), "yes/no"),
    ("a", pd.date_range("2024-01-01", periods=ROWS, tz="Asia/Tokyo"), "date"),
    ("a", drawn("13/01/2024", "5 May 2023", "2020-02-02"), "date"),
    ("order_date", drawn(20240105, 20230101, 20220909), "date"),
    ("a", each("The parcel came {} days late, and was damp."), "free text"),
    ("a", [[1.0, 2.0]] * ROWS, "free text"),
    ("a", drawn("UK", " uk"), "constant"),
    ("a", drawn(7, 7, 7, None), "constant"),
    ("a", drawn(1, 2, None, "n/a", "-"), "mostly empty"),
    ("a", drawn(None), "mostly empty"),
    *[
        (name, drawn(*range(20_011, 90_000, 997)), "number")
        for name in ("revenue_to_date", "Spend year to date", "income_by_zip", "orders per user id")
    ],
    *[
        (name, drawn(*range(2_000_011, 9_000_000, 99_991)), "identifier")
        for name in ("ZIP_CD", "billingzip", "zipcode_billing", "Postleitzahl", "area code")
    ],
    *[
        (name, drawn(*range(2_000_011, 9_000_000, 99_991)), "identifier")
        for name in ("phone_home", "EmpNo", "cust_cd", "movieid", "MRN", "created_by_id")
    ],
    ("valid_to_date", drawn(20240105, 20230101, 20220909), "date"),
    ("a", each("{} m2", np.arange(ROWS) * 3 + 20), "number"),
    ("a", drawn("1 year", *each("{} years", range(2, 30))), "number"),
    ("a", drawn("1 m", *each("{} ms", range(2, 30))), "category"),
]


@pytest.mark.parametrize(("name", "values", "role"), CASES)
def test_a_column_gets_its_role_and_a_reason(name, values, role):
    column = record(name, values)
    assert column.role == role
    assert column.used == (role in ("number", "category", "ordered category", "yes/no"))
    assert column.reason.endswith(".")


@pytest.mark.parametrize(("name", "values", "role"), CASES)
def test_any_column_can_be_compared(name, values, role):
    table, preparation = prepared(name, values, compare=name or "unnamed_1")
    read = preparation.values(table.whole, preparation.compare[0])
    assert len(getattr(read, "codes", read)) == ROWS
    assert preparation.width == 1


@pytest.mark.parametrize(
    ("values", "blanks"),
    [
        ([*RNG.normal(10, 8, 230).round(1), *[-200] * 10], 10),
        ([*RNG.integers(18, 80, 230), *[999] * 6, *[-1] * 4], 10),
        ([*RNG.integers(18, 75, 230), *[99] * 10], 10),
        ([*RNG.integers(1, 6, 230), *[9] * 10], 10),
        ([*RNG.integers(1, 60, 230), *[998] * 5, *[999] * 5], 10),
        ([*RNG.integers(1, 60, 239), -9999], 1),
        ([*RNG.integers(1, 60, 230) * 2.54, *[999 * 2.54] * 10], 10),
        ([*[0, 1] * 115, *[-999] * 10], 10),
        ([*[0, 1, 2] * 76, *[99] * 12], 12),
        ([*range(230), *[-999] * 5, *[-99] * 5], 10),
        (drawn(0, 10, 99), 0),
        (drawn(199, 299, 349, 499, 999), 0),
        (drawn(-1, 0, 1, 2, 3, 4), 0),
        (drawn(*range(900, 1000)), 0),
        ([*RNG.normal(900, 20, 140), *[0] * 100], 0),
    ],
)
def test_only_evident_codes_count_as_missing(values, blanks):
    assert record("a", values).blanks == blanks


def test_none_and_na_are_levels_where_they_mean_something():
    assert record("plan", drawn("None", "Basic", "Plus")).blanks == 0
    assert record("area", drawn("NA", "EU", "APAC")).blanks == 0
    assert record("sex", drawn("NA", "male", "female", "male")).blanks == ROWS // 4


def test_a_repeating_customer_raises_a_warning_but_a_repeating_shop_does_not():
    emails = each("p{}@example.org", np.arange(ROWS) % 50)
    assert "orders, not customers" in prepared("contact", emails)[1].warnings[0]
    table = open_table({"user_id": range(ROWS), "shop_id": drawn(1, 2, 3), "height": HEIGHTS})
    assert prepare(table).warnings == ()


def test_an_unreadable_cell_is_named():
    (warning,) = prepared("a", [*each("{}", RNG.poisson(50, ROWS - 1)), "4O"])[1].warnings
    assert '"4O" in row 239' in warning


def test_the_output_of_an_earlier_run_is_left_out():
    added = {"cluster": drawn(0, 1, 2), "cluster_name": drawn("a", "b")}
    added |= {"confidence": RNG.random(ROWS), "outlier_score": RNG.random(ROWS)}
    columns = prepare(open_table({"height": HEIGHTS} | added)).columns
    assert [column.name for column in columns if column.used] == ["height"]


def test_the_user_overrules_a_role():
    assert record("id", np.arange(ROWS), use="id").role == "number"
    assert record("a", drawn(1, 2, 3), roles={"a": "category"}).role == "category"
    assert not record("a", HEIGHTS**2, roles={"a": "identifier"}).used
    assert record("a", [*RNG.poisson(9, 230), *[999] * 10], roles={"a": "number"}).blanks == 0
    _, preparation = prepared("a", drawn("z", "a", "k"), roles={"a": "z<k<a"}, use="a")
    assert preparation.encodings[0].keys == ("z", "k", "a")


def test_a_date_is_clustered_on_only_when_named_and_only_if_it_reads_one_way():
    days = drawn("01/02/2024", "01/03/2024", "05/01/2024")
    assert prepared("day", days)[1].profiled == ("height",)
    with pytest.raises(CoveyError, match="day-first date"):
        prepared("day", days, use="day")
    table, preparation = prepared("day", days, use="day", roles={"day": "month-first date"})
    assert preparation.columns[0].used
    assert np.ptp(preparation.values(table.whole, "day")) == 120


def test_a_number_that_reads_two_ways_stops_the_run_only_if_it_matters(tmp_path):
    (path := tmp_path / "a.csv").write_text("a;b\n1.234;1\n950;5\n2.468;7\n")
    with pytest.raises(CoveyError, match=r'"1.234", in row 2 of column "a".*--decimal'):
        prepare(open_table(path))
    assert prepare(open_table(path), PrepareOptions(ignore="a")).width == 1
    table = open_table(path, ReadOptions(decimal=","))
    assert prepare(table).values(table.whole, "a").tolist() == [1234, 950, 2468]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "hieght"}, 'closest name is "height"'),
        ({"use": ["a"], "compare": "a"}, "cannot be both"),
        ({"roles": {"a": "thing"}}, "not a role"),
        ({"roles": {"a": "number"}}, "holds no number"),
        ({"roles": {"a": "ordered"}}, "no place in its order"),
        ({"weights": {"a": -1}}, "Give a number from 0"),
        ({"scale": "log"}, '"standard"'),
        ({"ignore": ["a", "height"]}, "No column of the table can be used"),
    ],
)
def test_a_bad_option_gets_its_cause(options, message):
    with pytest.raises(CoveyError, match=message):
        prepared("a", drawn("x", "y", "z"), **options)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_values_that_cannot_be_squared_are_refused(unit):
    with pytest.raises(CoveyError, match="cannot be squared"):
        prepared("a", HEIGHTS * unit, scale="none")


def test_two_rows_are_too_few():
    with pytest.raises(CoveyError, match="only 2 rows"):
        prepare(open_table([1.0, 2.0]))


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("air_quality.csv", {"Date", "Time", "NMHC(GT)"}),
        ("airline_members.xlsx", {"ID#"}),
        ("bank_calls.csv", {"pdays"}),
        ("countries.csv", {"country"}),
        ("fiji_quakes.csv", {"rownames"}),
        ("mall_customers.csv", {"CustomerID"}),
        ("marketing_tabs.csv", {"ID", "Dt_Customer", "Z_CostContact", "Z_Revenue"}),
        ("rfm.csv", {"Customer ID"}),
        ("seoul_bikes.csv", {"Row", "Date"}),
        ("telco.csv", {"customerID"}),
        ("wholesale.csv", set()),
    ],
)
def test_public_files_leave_out_the_right_columns(public_data, name, unused):
    columns = prepare(open_table(public_data / "messy" / name)).columns
    assert {column.name for column in columns if not column.used} == unused
