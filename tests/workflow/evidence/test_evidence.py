from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

import covey
from covey.table.source import open_table
from covey.workflow.evidence import gather_evidence
from covey.workflow.evidence.curves import k_distances_of
from covey.workflow.evidence.runners_up import departure_of
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import PrepareOptions, prepare
from covey.workflow.summary.evidence import Departure

IDS = (7, 2, 11)


def grouped(data, labels, **changes):
    table = open_table(data)
    preparation = prepare(table, PrepareOptions(use=table.columns, scale="none"))
    shuffled = np.random.RandomState(0).permutation(preparation.row_order(table.whole))
    ids = IDS[: max(labels) + 1]
    grouping = Grouping(table, preparation, None, np.array(labels, np.int32), ids, {}, shuffled, 0)
    return replace(grouping, **changes)


def evidence_of(grouping, *runners_up):
    return gather_evidence(grouping, None, runners_up)


@pytest.fixture(scope="module")
def blobs():
    labels = np.repeat([0, 1, 2], [150, 100, 50])
    return np.random.default_rng(0).normal(size=(300, 3)) + 12 * np.eye(3)[labels], labels


def test_silhouettes_are_scikit_learns_with_noise_left_out(blobs):
    X, labels = blobs
    labels = np.r_[[-1] * 30, [1] * 9, labels[39:]]
    found, peer = (
        evidence_of(grouped(X, labels)).silhouette,
        silhouette_samples(X[30:], labels[30:]),
    )
    assert (found.mean, found.noise_share) == pytest.approx((peer.mean(), 0.1))
    assert found.misplaced == pytest.approx(9 / 270)
    assert found.clusters == pytest.approx([peer[labels[30:] == i].mean() for i in range(3)])


def test_a_sampled_silhouette_covers_a_rare_cluster():
    labels = np.r_[np.zeros(99_998, int), 1, 1]
    found = evidence_of(grouped(10.0 * labels[:, None], labels)).silhouette
    assert (found.clusters, found.sampled) == ((1.0, 1.0), True)


def test_the_dendrogram_is_the_top_of_scipys(blobs):
    tree = evidence_of(grouped(*blobs)).dendrogram
    heights = linkage(blobs[0], "ward")[:, 2]
    assert [merge[2] for merge in tree.merges] == pytest.approx(heights[-31:], rel=1e-3)
    assert heights[-3] < tree.cut_height < heights[-2]
    assert tree.agreement == 1
    sizes = [sum(twig.rows for twig in tree.twigs if twig.cluster == id) for id in IDS]
    assert sizes == [150, 100, 50]
    assert sorted(node for merge in tree.merges for node in merge[:2]) == list(range(62))


def test_the_dendrogram_disagrees_with_random_labels(blobs):
    assert evidence_of(grouped(blobs[0], np.arange(300) % 3)).dendrogram.agreement < 0.05


def test_k_distances_count_a_row_as_its_own_neighbour(blobs):
    naive = np.sort(cdist(blobs[0], blobs[0]))[:, 4]
    curve = k_distances_of(grouped(*blobs), 5, 0.8, 300)
    assert curve.dense_share == np.mean(naive <= 0.8)
    assert curve.distances == pytest.approx(np.quantile(naive, np.arange(0.5, 200) / 200), rel=1e-3)


def test_two_columns_are_mapped_in_their_own_units():
    age, spend = [20.5, 22.0, None, 61.0, 64.0], [1.5, 2.0, 3.0, 900.0, 950.0]
    rows = evidence_of(grouped({"age": age, "spend": spend}, [0, 0, 0, 1, 1])).map
    (view,), order = rows.views, np.argsort(rows.row_numbers)
    assert (view.kind, view.x.column, view.x.scale, view.y.scale) == (
        "columns",
        "age",
        "linear",
        "log",
    )
    assert [view.x.values[place] for place in order] == age
    assert [rows.labels[0][place] for place in order] == [7, 7, 7, 2, 2]
    assert view.patches[0][0].centre == pytest.approx((62.5, (900 * 950) ** 0.5))


def test_one_ordered_column_keeps_its_order_and_gives_each_cluster_a_lane():
    sizes = ["small", "large", "medium"] * 4
    (view,) = evidence_of(grouped({"size": sizes}, [0, 1, 0] * 4)).map.views
    assert (view.x.levels, view.y.levels) == (("small", "medium", "large"), ("7", "2"))


def test_a_runner_up_borrows_the_ids_that_it_resembles(blobs):
    X, labels = blobs
    finer = np.r_[[3] * 40, [2] * 110, [0] * 100, [1] * 45, [-1] * 5]
    rows = evidence_of(grouped(X, labels), lambda places: finer[places]).map
    shown = np.array(rows.labels[1])[np.argsort(rows.row_numbers)]
    assert shown.tolist() == [12] * 40 + [7] * 110 + [2] * 100 + [11] * 45 + [-1] * 5


def test_without_rows_a_map_has_outlines_of_all_but_tiny_clusters(blobs):
    X, labels = blobs[0][:254, :2], blobs[1][:254]
    rows = evidence_of(grouped(X, labels, shows_rows=False)).map
    (view,) = rows.views
    assert rows.row_numbers == rows.labels[0] == view.x.values == view.y.values == ()
    assert [patch.cluster for patch in view.patches[0]] == [2, 7]
    corners = np.array(view.patches[0][1].outline)
    sides, offsets = np.roll(corners, -1, axis=0) - corners, X[:150, None] - corners
    turns = sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0]
    assert np.mean((turns > 0).all(axis=1) | (turns < 0).all(axis=1)) == pytest.approx(
        0.8, abs=0.02
    )


def test_the_picture_does_not_depend_on_the_order_of_rows_or_columns(blobs):
    frame = pl.DataFrame(blobs[0], schema=["a", "b", "c"])
    first, second = (
        covey.cluster(data, k=3, algorithm="kmeans").summary()["evidence"]
        for data in (frame, frame.reverse().select("c", "a", "b"))
    )
    assert first["map"]["views"] == second["map"]["views"]
    assert first["dendrogram"] == second["dendrogram"]


def test_a_runner_up_is_told_by_what_it_splits_and_joins():
    labels = np.repeat([0, 1, 2, 3], 20)
    other = np.repeat([0, 1, 2, 2, 2, 2, 3, 3], 10)
    other[-2:] = 2
    assert departure_of(other, labels, [7, 8, 9, 10]) == Departure((7,), ((8, 9),))
