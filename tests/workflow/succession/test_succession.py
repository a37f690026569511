from dataclasses import replace

import numpy as np
import pytest

import covey
from covey.api.model import segmentation_of
from covey.table.source import open_table
from covey.workflow.succession import inherit, succession_of

A, B, C, D = (0, 0, 0), (20, 0, 0), (0, 20, 0), (0, 0, 20)


def month(*groups, seed=1):
    """Groups given as (centre, rows), largest first, and their labels."""
    labels = np.repeat(np.arange(len(groups)), [rows for _, rows in groups])
    noise = np.random.default_rng(seed).normal(size=(len(labels), 3))
    X = np.array([centre for centre, _ in groups])[labels] + noise
    return dict(zip(("income", "visits", "debt"), X.T, strict=True)), labels


def fitted(table, k, **options):
    return covey.cluster(table, k=k, algorithm="kmeans", scale="none", **options)


@pytest.fixture(scope="module")
def january():
    table, _ = month((A, 500), (B, 400), (C, 300), (D, 200), seed=0)
    return segmentation_of(fitted(table, 4).model)


def follow(previous, table, labels):
    return succession_of(previous, open_table(table), labels, np.arange(len(labels)))


def events(succession):
    return [(c.kind, c.before, c.after) for c in succession.changes if c.kind != "kept"]


def test_clusters_keep_their_numbers_and_names_when_their_sizes_swap(january):
    found = follow(january, *month((D, 600), (C, 400), (A, 300), (B, 30)))
    assert found.ids == (3, 2, 0, 1)
    assert found.names == {label: january.names[id] for label, id in enumerate(found.ids)}
    assert not events(found)
    assert "lives on, with 2% of the rows (was 29%)." in found.changes[1].text


@pytest.mark.parametrize("place", [(-20, -20, 0), (-4.5, 0, 0)], ids=["far off", "on its ground"])
@pytest.mark.parametrize("rows", [100, 900])
def test_a_group_that_was_not_there_has_appeared_whatever_its_size(january, place, rows):
    groups = sorted([(A, 500), (B, 400), (C, 300), (D, 200), (place, rows)], key=lambda g: -g[1])
    found = follow(january, *month(*groups))
    assert found.ids == ((0, 1, 2, 3, 4) if rows == 100 else (4, 0, 1, 2, 3))
    assert events(found) == [("appeared", (), (4,))]


def test_a_new_group_does_not_take_the_number_of_one_that_went(january):
    found = follow(january, *month((A, 500), (B, 400), (C, 300), ((-15, -15, 15), 200)))
    assert found.ids == (0, 1, 2, 4)
    assert events(found) == [("went", (3,), ()), ("appeared", (), (4,))]


def test_the_larger_part_of_a_split_keeps_the_number(january):
    table, labels = month((B, 400), (A, 500), (C, 300), (D, 200))
    labels[(labels == 1) & (table["debt"] > 0.4)] = 4
    found = follow(january, table, labels)
    assert found.ids == (1, 0, 2, 3, 4)
    assert events(found) == [("split", (0,), (0, 4))]


def test_the_larger_part_of_a_merger_gives_the_number(january):
    table, labels = month((A, 500), (B, 400), (C, 300), (D, 200))
    found = follow(january, table, np.array([1, 2, 0, 0])[labels])
    assert found.ids == (2, 0, 1)
    assert events(found) == [("merged", (2, 3), (2,))]


def test_a_cluster_shared_out_between_two_is_said_to_be(january):
    table, labels = month((A, 500), (B, 400), (C, 300), (D, 200))
    labels[labels == 3] = np.arange(200) % 2
    assert events(follow(january, table, labels)) == [("merged", (3,), (0, 1))]


def test_a_cluster_whose_rows_are_now_noise_went(january):
    table, labels = month((A, 500), (B, 400), (C, 300), (D, 200))
    found = follow(january, table, np.where(labels == 3, -1, labels))
    assert events(found) == [("went", (3,), ())]
    assert "now fit no cluster" in found.changes[0].text


@pytest.mark.parametrize("step", [1.5, 7])
def test_a_cluster_that_moves_lives_on(january, step):
    found = follow(january, *month((A, 500), ((20 + step, 0, 0), 400), (C, 300), (D, 200)))
    assert found.ids == (0, 1, 2, 3)
    assert len(found.names) == 4
    assert "Its income is higher" in found.changes[1].text


def test_a_generated_name_goes_when_it_is_untrue_but_the_users_stays(january):
    richer = [((centre, 60, 0), 450) for centre in (40, 60)]
    table, labels = month((A, 500), *richer, (B, 400), (C, 300), (D, 200))
    previous = replace(january, names=("W", "High income", "Many visits", "High debt"))
    found = follow(previous, table, labels)
    assert found.ids[3] == 1
    assert 3 not in found.names
    assert found.names[5] == "High debt"
    assert any("named afresh" in c.text and "in income" in c.text for c in found.changes)
    assert follow(replace(previous, renamed=(1,)), table, labels).names[3] == "High income"


def test_a_spent_number_is_remembered(january):
    previous = replace(january, next_id=9, renamed=(1, 3))
    heir = inherit(replace(january, ids=(0, 1, 2, 5), next_id=6), previous)
    assert (heir.next_id, heir.renamed) == (9, (1,))


def test_numbers_are_never_used_again_across_months_and_files(tmp_path):
    fitted(month((A, 300), (B, 200), (C, 100))[0], 3).model.save(tmp_path / "1.covey")
    renamed = covey.load(tmp_path / "1.covey")
    renamed.rename({1: "Regulars"})
    fitted(month((B, 300), (A, 200))[0], 2, previous=renamed).model.save(tmp_path / "2.covey")
    table, labels = month((D, 400), (B, 300), (A, 200))
    march = fitted(table, 3, previous=tmp_path / "2.covey")
    assert march.labels.tolist() == np.array([3, 1, 0])[labels].tolist()
    assert march.model.assign(table).labels.tolist() == march.labels.tolist()
    assert march.cluster(1).name == "Regulars"
    assert segmentation_of(march.model).renamed == (1,)


def test_a_table_without_the_old_columns_is_refused(january):
    table, labels = month((A, 50), (B, 40))
    with pytest.raises(covey.CoveyError, match=r'needs "income" and "debt".*run without'):
        follow(january, {"visits": table["visits"]}, labels)


def test_three_rows_can_follow_three_rows():
    table = {"x": [1.0, 2.0, 50.0]}
    first = covey.cluster(table, k=2)
    second = covey.cluster({"x": [50.0, 1.0, 50.0]}, k=2, previous=first.model)
    assert second.labels.tolist() == [1, 0, 1]
