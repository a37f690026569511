import json

import numpy as np
import polars as pl
import pytest

import covey
from covey.cli.main import main

ROWS = np.arange(300)
GROUPS = ROWS // 180


def columns(apart):
    X = np.random.default_rng(0).normal(size=(2, len(ROWS))) + apart * GROUPS
    return {"a": X[0], "b": X[1]}


def test_numbers_are_kept_even_where_they_are_wrong():
    labels = np.where(GROUPS, 3, 7)
    labels[:2] = 3, -1
    result = covey.check(columns(6), labels)
    assert result.verdict == "distinct"
    assert result.labels.tolist() == labels.tolist()
    assert [cluster.id for cluster in result.clusters] == [7, 3]
    assert result.confidence[0] < 0.51 < 0.99 < np.median(result.confidence)
    assert result.model.assign({"a": [0.1, 6.2], "b": [0.1, 5.9]}).labels.tolist() == [7, 3]


def test_words_become_names_and_blanks_are_in_no_cluster():
    words = [None, *np.where(GROUPS, "=1+1", "none")[1:].tolist()]
    result = covey.check(columns(6) | {"Kind": words}, "kind")
    assert [cluster.name for cluster in result.clusters] == ["none", "Label =1+1"]
    assert result.labels.tolist() == [-1, *GROUPS[1:]]


def test_columns_that_restate_the_labels_are_no_evidence():
    table = columns(0)
    labels = np.digitize(table["a"], [-0.4, 0.4])
    slipped = np.where(ROWS == 5, (labels + 1) % 3, labels)
    table |= {
        "segment": labels,
        "tier": np.array(["low", "mid", "high"])[slipped],
        "finer": np.array(list("pqrstu"))[2 * labels + ROWS % 2],
        "mean spend": np.array([10.5, 80.25, 900.0])[labels],
        "mean cents": np.array([1050, 8025, 90000])[labels],
        "top": labels == 2,
    }
    result = covey.check(table, "segment")
    assert [column.name for column in result.columns if column.used] == ["a", "b"]
    assert all("restates" in column.reason for column in result.columns[3:])
    assert result.verdict == "continuum"
    assert covey.check(table, "segment", use=["a", "tier"]).columns[3].used


def test_the_order_of_rows_changes_nothing():
    table = {name: values.round() for name, values in columns(3).items()} | {"group": GROUPS}
    turned = {name: values[::-1] for name, values in table.items()}
    first, second = (covey.check(one, "group").summary()["verdict"] for one in (table, turned))
    assert first == second


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("grup", 'the closest name is "group"'),
        ("a", "too many different values"),
        ([0, 1], "2 labels for 300 rows"),
        (np.zeros((300, 2)), "has 2 columns"),
        (np.full(300, -1), "only blanks or -1"),
        (None, "labels is None"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.check(columns(6) | {"group": GROUPS}, labels)


def test_labels_cannot_be_judged_on_themselves_alone():
    with pytest.raises(covey.CoveyError, match="restates the labels"):
        covey.check({"group": GROUPS, "name": np.where(GROUPS, "x", "y")}, "group")


def test_the_command_writes_the_report(tmp_path, capsys):
    pl.DataFrame(columns(6) | {"group": GROUPS}).write_csv(file := tmp_path / "rows.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["check", str(file), "--labels", "group", "-o", str(tmp_path / "out")])
    assert "real and well apart" in capsys.readouterr().out
    assert json.loads((tmp_path / "out/summary.json").read_text())["settings"]["labels"] == "group"
    assert "--labels group" in (tmp_path / "out/report.html").read_text()
