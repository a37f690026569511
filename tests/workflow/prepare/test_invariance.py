"""What must not change the clusters, and what must not change them much."""

import numpy as np
import polars as pl
import pytest

import covey
from covey.metrics import adjusted_rand_score


def customers(seed, rows=400, groups=3, apart=7.0):
    """Groups in four numbers, one skewed and one whole, and in a category."""
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    centres = apart / 2 * np.array([rng.permutation(groups) for _ in range(4)]).T
    a, b, c, d = (centres[group] + rng.normal(size=(rows, 4))).T
    plan = np.where(rng.random(rows) < 0.8, group, rng.integers(groups, size=rows))
    return pl.DataFrame(
        {
            "age": (30 + 3 * a).round(),
            "income": (20_000 * np.exp(b / 5)).round(2),
            "visits": (20 + 2 * c).round(1),
            "basket": (90 + 9 * d).round(2),
            "plan": np.array(list("ABCDEF"))[plan],
        }
    )


def with_blanks(frame, share=0.05):
    rng = np.random.default_rng(1)
    return pl.DataFrame([c.set(pl.Series(rng.random(len(c)) < share), None) for c in frame])


def ratings():
    """Every column has the same values equally often, so only their relations tell them apart."""
    rng = np.random.default_rng(0)
    ranks = (rng.normal(size=(200, 1)) + rng.normal(size=(200, 5))).argsort(0).argsort(0)
    return pl.DataFrame(ranks // 40 + 1, schema=list("abcde"))


TABLES = {
    "overlapping": lambda data: with_blanks(customers(0, apart=2)),
    "sampled": lambda data: with_blanks(customers(1, rows=7000, apart=2)),
    "last digits": lambda data: ratings().with_columns(f=pl.col("a") * 0.1 + pl.col("b") * 0.1),
    "ratings": lambda data: ratings(),
    "penguins": lambda data: pl.read_csv(data() / "labelled/penguins.csv", null_values="NA"),
    "votes": lambda data: pl.read_csv(data() / "labelled/votes.csv"),
    "wholesale": lambda data: pl.read_csv(data() / "messy/wholesale.csv"),
    "bank": lambda data: pl.read_csv(
        data() / "messy/bank_calls.csv", separator=";", infer_schema_length=None
    ).head(900),
}


@pytest.fixture(scope="module", params=TABLES)
def clustered(request):
    frame = TABLES[request.param](lambda: request.getfixturevalue("public_data"))
    return frame, covey.cluster(frame).labels


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def test_the_order_of_rows_and_columns_changes_nothing(clustered):
    frame, labels = clustered
    rng = np.random.default_rng(2)
    rows = rng.permutation(len(frame))
    shuffled = frame[rows].select(rng.permutation(frame.columns))
    assert same_partition(covey.cluster(shuffled).labels, labels[rows])


def test_names_and_units_change_nothing(clustered):
    frame, labels = clustered
    numbers = [name for name in frame.select(pl.selectors.numeric()).columns if name != "Region"]
    factors = np.resize([2.54, 1e-3, 1e6, 1 / 3], len(numbers))
    changed = frame.with_columns(pl.col(n) * f for n, f in zip(numbers, factors, strict=True))
    changed = changed.rename({frame.columns[-1]: "A thing", frame.columns[0]: "zz"})
    assert same_partition(covey.cluster(changed).labels, labels)


def test_an_id_or_a_constant_changes_nothing(clustered):
    frame, labels = clustered
    more = frame.with_row_index("n", 1).with_columns(
        key=pl.format("K{}", "n"), country=pl.lit("NO")
    )
    assert same_partition(covey.cluster(more).labels, labels)


def test_the_format_changes_nothing(clustered, tmp_path):
    frame, labels = clustered
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    frame.write_csv(tmp_path / "a.csv")
    for data in [*tmp_path.iterdir(), frame.to_pandas()]:
        assert same_partition(covey.cluster(data).labels, labels), data


def test_a_european_export_with_a_title_and_totals_changes_nothing(clustered, tmp_path):
    frame, labels = clustered
    frame = frame.with_columns(spend=np.arange(len(frame)) % 7 + 0.5)
    totals = frame.select(pl.selectors.numeric().sum()).with_columns(shop=pl.lit("Summe"))
    rows = pl.concat([frame.with_columns(shop=pl.lit("Köln")), totals], how="diagonal_relaxed")
    text = rows.write_csv(separator=";", decimal_comma=True, null_value="", line_terminator="\r\n")
    (tmp_path / "a.csv").write_bytes(f"Übersicht\r\n\r\n{text}".encode("cp1252"))
    assert same_partition(covey.cluster(tmp_path / "a.csv", ignore="spend").labels, labels)


def test_one_public_table_saved_two_ways_gives_one_partition(public_data):
    files = (public_data / f"messy/marketing_{form}.csv" for form in ("tabs", "semicolons"))
    assert same_partition(*(covey.cluster(file).labels for file in files))


def test_integers_and_floats_give_one_partition():
    points = np.random.default_rng(0).integers(0, 9, (200, 4))
    assert same_partition(covey.cluster(points).labels, covey.cluster(points * 1.0).labels)


@pytest.mark.parametrize("rows", [150, 5000])
def test_an_absurd_value_gets_no_cluster_of_its_own_and_is_the_oddest_row(rows):
    frame = customers(6, rows, groups=2, apart=30).select("visits", "basket")
    result = covey.cluster(with_absurd_value(frame))
    assert len(result.clusters) == 2
    assert result.outlier_scores.argmax() == 7


def with_absurd_value(frame):
    name = frame.select(pl.selectors.float()).columns[0]
    return frame.with_columns(frame[name].clone().scatter(7, frame[name][7] * 1000))


DISTURBANCES = {
    "a coin flip": lambda frame: frame.with_columns(
        coin=np.random.default_rng(3).choice(["heads", "tails"], len(frame))
    ),
    "five columns of noise": lambda frame: frame.hstack(
        pl.DataFrame(np.random.default_rng(4).normal(size=(len(frame), 5)), schema=list("vwxyz"))
    ),
    "blanks": with_blanks,
    "an absurd value": with_absurd_value,
}


@pytest.mark.parametrize("disturbance", DISTURBANCES)
@pytest.mark.parametrize("table", ["two", "five", "numbers", "banknotes", "geyser"])
def test_clear_groups_survive(request, table, disturbance):
    if table in ("banknotes", "geyser"):
        frame = pl.read_csv(
            request.getfixturevalue("public_data") / f"labelled/{table}.csv",
            infer_schema_length=None,
        )
        frame = frame.select(pl.selectors.numeric())
    else:
        frame = customers(5, groups={"two": 2, "five": 5, "numbers": 3}[table])
        frame = frame.drop("plan") if table == "numbers" else frame
    before, after = (
        covey.cluster(data).labels for data in (frame, DISTURBANCES[disturbance](frame))
    )
    assert adjusted_rand_score(before, after) >= 0.9
