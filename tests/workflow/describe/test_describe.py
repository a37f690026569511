import numpy as np
import pytest

import covey
from covey.table.cells import Labels
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.names import names_from
from covey.workflow.describe.phrasing import percent, value_text
from covey.workflow.summary.clusters import Trait


def test_profiles_say_how_much_each_column_explains():
    table = {"a": [0, 1, 10, 11], "b": [1, 2, 1, 2], "c": [7] * 4}
    result = covey.cluster(table, k=2, compare="b")
    a, b = result.summary()["profiles"]
    assert (a["explained"], b["explained"]) == pytest.approx((100 / 101, 0))
    assert sorted(spread["median"] for spread in a["clusters"]) == [0.5, 10.5]
    assert [a["overall"][key] for key in ("lower", "median", "upper")] == [0.75, 5.5, 10.25]
    assert result.columns[2].role == "constant"
    assert {cluster.name for cluster in result.clusters} == {"Low a", "High a"}


def test_a_category_is_profiled_by_its_shares():
    table = {"x": [0, 1, 2.5, 3, 50, 51], "plan": ["a", "a", "a", "b", "b", "b"]}
    plan = covey.cluster(table, k=2, compare="plan").summary()["profiles"][1]
    shares = [{level["level"]: level["share"] for level in own} for own in plan["clusters"]]
    assert shares == [{"a": 0.75, "b": 0.25}, {"a": 0, "b": 1}]
    assert plan["explained"] == pytest.approx(0.5)


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\uff1d"])
def test_no_name_starts_a_formula(start):
    result = covey.cluster({f"{start}cmd": ["=a", "=a", "=a", "-b", "-b"]}, k=2)
    assert [cluster.name[0].isalpha() for cluster in result.clusters] == [True, True]


def test_a_name_does_not_say_one_thing_twice():
    table = {"calls": [1, 2, 3, 50, 60], "calls_abroad": [2, 0, 1, 9, 7], "fee": [7, 9, 8, 1, 2]}
    assert covey.cluster(table, k=2).cluster(1).name == "High calls, low fee"


def test_names_grow_until_they_differ():
    traits = [[Trait(word, word, "") for word in words] for words in ["abc", "abd", "xyz", "", ""]]
    assert names_from(traits) == (
        *("A, b, c", "A, b, d", "X, y"),
        *("Near the average (3)", "Near the average (4)"),
    )


def test_the_cross_table_joins_batches_and_skips_blanks():
    batches = [Labels(np.array([0, -1]), ("b",)), Labels(np.array([1, 0]), ("a", "b"))]
    found = compare("known", "category", batches, np.array([0, 0, 0, 1]), k=2)
    assert (found.levels, found.counts, found.rows) == (("a", "b"), ((0, 2), (1, 0)), 3)
    assert found.ari == 1


def test_a_measurement_is_not_cross_tabulated_but_a_code_is():
    labels = np.arange(100) % 2
    assert compare("revenue", "number", [np.arange(100.0)], labels, k=2) is None
    assert compare("code", "number", [labels + 1000.0], labels, k=2).levels == ("1000", "1001")


def test_values_read_naturally():
    values = [0.12345, 12.345, 2008.0, 61234.5, -0.0]
    assert list(map(value_text, values)) == ["0.123", "12.3", "2008", "61,234", "0"]
    assert [value_text(days, "date") for days in (366, 0.75)] == ["1971-01-02", "18:00"]
    assert list(map(percent, [0, 0.001, 0.999, 1])) == ["0%", "<1%", ">99%", "100%"]
