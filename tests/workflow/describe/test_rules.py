import datetime
import itertools
import sqlite3

import duckdb
import numpy as np
import polars as pl
import pytest

from covey.workflow.describe.sql import standard_name

ROWS = 300


def selections(frame, sql):
    """The rows that each engine selects from a frame of typed columns."""
    frame = frame.with_row_index("place")
    query = f"SELECT place FROM frame WHERE {sql}"
    lite = sqlite3.connect(":memory:")
    lite.execute(f"CREATE TABLE frame ({', '.join(map(standard_name, frame.columns))})")
    moments = datetime.date | datetime.time
    rows = ([str(c) if isinstance(c, moments) else c for c in row] for row in frame.rows())
    lite.executemany(f"INSERT INTO frame VALUES ({', '.join('?' * frame.width)})", rows)
    found = [
        [place for (place,) in lite.execute(query)],
        [place for (place,) in duckdb.from_arrow(frame).query("frame", query).fetchall()],
        pl.SQLContext(frame=frame).execute(query, eager=True)["place"].to_list(),
    ]
    lite.close()
    return found


def assert_scores_are_the_engines(description, frame, labels):
    for cluster in description.clusters:
        rule = cluster.rule
        assert 1 <= len(rule.conditions) <= 4
        for places in selections(frame, rule.sql):
            hits = np.sum(labels[places] == cluster.id)
            assert (rule.precision, rule.recall) == (hits / len(places), hits / cluster.size), rule


def _choice(rng, labels, *pools):
    return [pools[label][rng.integers(len(pools[label]))] for label in labels]


def _moments(rng, labels, step):
    start = datetime.datetime(2020, 1, 1)
    return [start + step * int(20 * label + rng.integers(25)) for label in labels]


AWKWARD = {
    "blanks": lambda r, y: _choice(r, y, [1.5, 2.5, 3.5, 7.5], [7.5, 8.5, 9.5, None]),
    "codes": lambda r, y: _choice(r, y, [*range(30), 999, 999, 999], range(25, 60)),
    "coded blanks": lambda r, y: _choice(r, y, [*range(30), *[999] * 9, None], range(25, 60)),
    "zeros": lambda r, y: _choice(r, y, [0, 0, 0, 0, -99, None], range(30)),
    "float32": lambda r, y: np.float32(_choice(r, y, [0.1, 0.2, 0.3], [0.3, 0.3, 0.4, 0.7])),
    "two floats": lambda r, y: _choice(r, y, [0.1 + 0.2], [0.7]),
    "huge": lambda r, y: 1e18 * (y + r.random(len(y))),
    "tiny": lambda r, y: -1e-12 * (y + r.random(len(y))),
    "offset": lambda r, y: 1e9 + 0.25 * y + r.integers(300, size=len(y)) / 1000,
    "booleans": lambda r, y: _choice(r, y, [True, True, None], [False] * 9 + [True]),
    "spellings": lambda r, y: _choice(r, y, ["Oslo", " oslo", "OSLO ", "Bern"], ["Rome", "rome "]),
    "spelled blanks": lambda r, y: _choice(r, y, ["a", "?", None, " "], ["b", "c", "d", "e", "f"]),
    "no blanks": lambda r, y: _choice(r, y, ["a", "a", "?", "N/A"], list("bcdefghij")),
    "quotes": lambda r, y: _choice(r, y, ["O'Neil", "a\\", 'b"'], ["'; --", "<b>", "東京"]),
    "dates": lambda r, y: [m.date() for m in _moments(r, y, datetime.timedelta(days=9))],
    "moments": lambda r, y: _moments(r, y, datetime.timedelta(minutes=47)),
    "times": lambda r, y: [m.time() for m in _moments(r, y, datetime.timedelta(minutes=20))],
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_the_stated_scores_are_those_that_the_sql_gets(described, kind):
    rng, labels, name = np.random.default_rng(0), np.arange(ROWS) % 2, 'it\'s "x"; --'
    frame = pl.DataFrame({name: AWKWARD[kind](rng, labels), "other": rng.normal(size=ROWS)})
    description = described(frame, labels, use=frame.columns)
    assert_scores_are_the_engines(description, frame, labels)
    assert min(cluster.rule.f1 for cluster in description.clusters) > 0.75


@pytest.mark.parametrize(
    ("written", "typed", "text"),
    [
        (
            ["5%", "12%", "20%", "70%", "85%", "91%"],
            [0.05, 0.12, 0.2, 0.7, 0.85, 0.91],
            "above 50%",
        ),
        (["$5", "$12", "$20", "$70", "$85", "$91"], [5, 12, 20, 70, 85, 91], "above $50"),
        (["false"] * 3 + ["TRUE"] * 3, [False] * 3 + [True] * 3, "is yes"),
        (["0"] * 3 + ["1"] * 3, [0] * 3 + [1] * 3, "is yes"),
        (
            [f"{day}/06/{year}" for year in (2020, 2021) for day in (14, 15, 16)],
            [datetime.date(year, 6, day) for year in (2020, 2021) for day in (14, 15, 16)],
            "2021-01-01 or later",
        ),
    ],
)
def test_a_files_rule_reads_as_written_and_runs_as_typed(described, tmp_path, written, typed, text):
    (path := tmp_path / "a.csv").write_text("\n".join(["deal", *written]))
    labels = np.repeat([0, 1], 3)
    description = described(path, labels, use=["deal"])
    assert description.clusters[1].rule.text == f"Deal {text}"
    assert_scores_are_the_engines(description, pl.DataFrame({"deal": typed}), labels)


def test_dates_that_are_stored_as_numbers_are_compared_as_numbers(described):
    frame = pl.DataFrame({"order_date": [20200614, 20200720, 20200801, 20210614, 20210702]})
    labels = np.array([0, 0, 0, 1, 1])
    description = described(frame, labels, use=["order_date"])
    assert_scores_are_the_engines(description, frame, labels)
    assert [cluster.rule.f1 for cluster in description.clusters] == [1, 1]


def test_a_sampled_rule_is_scored_on_every_row(described):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 2, -1], 70_000, p=[0.6, 0.349, 0.001, 0.05])
    frame = pl.DataFrame({"a": rng.normal(labels * 4.0), "b": rng.normal(labels % 2)})
    description = described(frame, labels)
    assert description.profiles_sampled
    assert_scores_are_the_engines(description, frame, labels)


def test_one_threshold_serves_where_one_column_divides(described):
    low, high = described({"a": [0, 1, 10, 11], "b": [1, 2, 1, 2]}, [0, 0, 1, 1]).clusters
    assert (low.rule.sql, high.rule.sql) == ('"a" <= 5', '"a" > 5')


def test_a_planted_rule_is_found_in_round_numbers(described):
    rng = np.random.default_rng(0)
    table = {"income": rng.uniform(2e4, 1.2e5, 2000), "visits": rng.integers(8, size=2000)}
    table |= {f"noise_{letter}": rng.normal(size=2000) for letter in "abcdef"}
    rule = described(table, (table["income"] > 6e4) & (table["visits"] <= 2)).clusters[1].rule
    assert rule.text == "At most 2 visits and income above 60,000"
    assert (rule.precision, rule.recall, rule.fits) == (1, 1, True)


def test_ranges_and_sets_of_levels_are_found(described):
    rng = np.random.default_rng(0)
    age, city = rng.uniform(18, 80, 3000), rng.choice([f"{c}ton" for c in "ABCDEFG"], 3000)
    labels = (age > 30) & (age < 50) & np.isin(city, ["Bton", "Eton"])
    rule = described({"age": age, "city": city}, labels).clusters[1].rule
    assert rule.text == "City is Bton or Eton and age above 30 but below 50"


@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_about_as_good_as_trying_every_box(described, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(6, size=(400, 2))
    inside = np.hypot(*(X - rng.uniform(1, 4, 2) + rng.normal(0, 0.5, X.shape)).T) < 1.7
    ranges = list(itertools.combinations_with_replacement(range(6), 2))
    boxes = (
        ((np.array([a, c]) <= X) & (np.array([b, d]) >= X)).all(axis=1)
        for (a, b), (c, d) in itertools.product(ranges, ranges)
    )
    best = max(2 * (box & inside).sum() / (box.sum() + inside.sum()) for box in boxes)
    assert described(X, inside).clusters[1].rule.f1 >= best - 0.02


def test_a_ring_has_no_short_rule(described):
    angles, labels = np.random.default_rng(0).uniform(0, 7, 600), np.arange(600) % 2
    X = np.column_stack([np.cos(angles), np.sin(angles)]) * (1 + 2 * labels[:, None])
    description = described(X, labels)
    inner, outer = (cluster.rule for cluster in description.clusters)
    assert (inner.fits, inner.f1, outer.fits) == (True, 1, False)
    assert outer.text.startswith("No short rule fits.")
    assert set(description.drivers.leading) == {"x0", "x1"}


def test_a_lone_cluster_is_all_rows(described):
    (cluster,) = described({"a": [1, 2, 4]}, [0, 0, 0]).clusters
    assert (cluster.name, cluster.rule.text, cluster.nearest) == ("All rows", "All rows", None)
    assert selections(pl.DataFrame({"a": [1, 2, 4]}), cluster.rule.sql) == [[0, 1, 2]] * 3


@pytest.mark.parametrize(("middle", "text"), [([4], "Score is 4"), ([3, 4], "Score from 3 to 4")])
def test_a_short_range_of_whole_numbers_is_told_by_its_members(described, middle, text):
    scores = np.arange(200) % 8 + 1
    description = described({"score": scores}, np.isin(scores, middle), roles={"score": "number"})
    assert description.clusters[1].rule.text == text
