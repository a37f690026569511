import numpy as np
import pytest

TWO = [0] * 4 + [1] * 4
RISING = [1.5, 2, 3, 4, 51, 52, 53, 54]


def names(description):
    return [cluster.name for cluster in description.clusters]


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("Annual Income (k$)", RISING, ["Low annual income", "High annual income"]),
        ("NumWebPurchases", [1, 2, 3, 4, 5, 6, 8, 7], ["Few web purchases", "Many web purchases"]),
        ("CASH_ADVANCE", [0, 0, 0, 0, 70, 80, 90, 60], ["No cash advance", "High cash advance"]),
        ("age", RISING, ["Younger", "Older"]),
        ("Year_Birth", [1950, 1952, 1951, 1955, 1990, 1991, 1994, 1993], ["Older", "Younger"]),
        ("flipper_length_mm", RISING, ["Short flipper", "Long flipper"]),
        ("pH", RISING, ["Low pH", "High pH"]),
        ("is_member", TWO, ["Not member", "Member"]),
        ("has_kids", TWO, ["No kids", "Has kids"]),
        ("churned", ["no"] * 4 + ["yes"] * 4, ["Not churned", "Churned"]),
        ("PaperlessBilling", TWO, ["No paperless billing", "Paperless billing"]),
        ("Sex", ["MALE"] * 4 + ["FEMALE"] * 4, ["Male", "Female"]),
        ("contract", ["Monthly"] * 4 + ["Two year"] * 4, ["Monthly contract", "Two year contract"]),
        ("region", [7] * 4 + [3] * 4, ["Region 7", "Region 3"]),
        ("month", ["jan"] * 4 + ["may"] * 4, ["January", "May"]),
        ("都市", ["東京"] * 4 + ["大阪"] * 4, ["都市: 東京", "都市: 大阪"]),
        ("Доход", RISING, ["Low доход", "High доход"]),
        ("می\u200cخرد", RISING, ["Low می\u200cخرد", "High می\u200cخرد"]),
    ],
)
def test_a_name_is_what_a_person_would_say(described, column, values, expected):
    assert names(described({column: values}, TWO)) == expected


def test_clusters_along_one_column_are_graded(described):
    labels = np.repeat([0, 1, 2], 20)
    spend = np.random.default_rng(0).normal(labels * 20.0)
    assert names(described({"spend": spend}, labels)) == ["Low spend", "Mid spend", "High spend"]
    labels = np.repeat([0, 1, 2], [80, 12, 6])
    spend = np.random.default_rng(0).normal(labels * 20.0)
    assert names(described({"spend": spend}, labels))[1:] == ["High spend", "Very high spend"]


def test_a_level_that_only_some_rows_have_is_hedged(described):
    plan = ["gold"] * 7 + ["basic"] * 3 + ["basic"] * 10
    assert names(described({"plan": plan}, [0] * 10 + [1] * 10))[0] == "Mostly gold plan"


def test_a_name_does_not_say_one_thing_twice(described):
    table = {"calls": [1, 2, 3, 50, 60], "calls_abroad": [2, 0, 1, 9, 7], "fee": [7, 9, 8, 1, 2]}
    assert names(described(table, [0, 0, 0, 1, 1]))[1] == "Many calls, low fee"


def test_long_questions_keep_the_words_in_which_they_differ(described):
    stem, rng = "How satisfied were you, all things considered, with ", np.random.default_rng(0)
    table = {
        stem + "delivery?": RISING,
        stem + "prices?": rng.permutation(RISING) - 99 * np.array(TWO),
    }
    assert set(names(described(table, TWO))[1].lower().split(", ")) == {
        "high delivery",
        "low prices",
    }


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\uff1d"])
@pytest.mark.parametrize("values", [["=a"] * 4 + ["-b"] * 4, TWO, RISING])
def test_no_name_or_rule_starts_a_formula(described, start, values):
    for cluster in described({f"{start}cmd": values}, TWO).clusters:
        assert cluster.name[0].isalpha()
        assert cluster.rule.text[0].isalpha()


def test_150_clusters_get_150_short_names_and_fitting_rules(described):
    labels = np.arange(3000) % 150
    X = np.random.default_rng(0).normal(np.column_stack(np.divmod(labels, 12)) * 10.0)
    clusters = described(X, labels).clusters
    assert len({cluster.name for cluster in clusters}) == 150
    assert max(len(cluster.name) for cluster in clusters) <= 48
    assert not any(cluster.name.endswith(")") for cluster in clusters)
    assert min(cluster.rule.f1 for cluster in clusters) > 0.95


def test_given_names_stand_and_no_other_repeats_them(described):
    first, second = names(described({"spend": RISING}, TWO, ids=(4, 9), names={0: "HIGH SPEND"}))
    assert (first, second) == ("HIGH SPEND", "Spend near 52.5")


def test_clusters_that_nothing_tells_apart_are_named_by_their_ids(described):
    description = described({"a": [1, 2, 3, 5] * 2}, TWO, ids=(4, 9))
    assert names(description) == ["No marked trait (4)", "No marked trait (9)"]


def test_a_question_that_may_not_apply_is_never_told_as_yes_or_no(described):
    frame = {
        "backup": ["Yes", "No", "No", "No internet"] * 30,
        "internet": ["DSL", "Fibre", "DSL", "None at all"] * 30,
    }
    description = described(frame, [0, 0, 0, 1] * 30)
    assert [c.rule.conditions[0].column for c in description.clusters] == ["internet"] * 2
    assert set(description.drivers.leading) == {"backup", "internet"}
    frame = {"backup": ["Yes", "No", "No internet"] * 30}
    assert names(described(frame, [0, 0, 1] * 30))[0].startswith("With internet")
