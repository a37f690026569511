import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import covey
from benchmarks.drift import Groups, false_alarms
from covey.api.model import segmentation_of
from covey.table.source import open_table
from covey.workflow.drift import Watch
from covey.workflow.summary import plain

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# The groups come largest first, so these are their numbers too. x3 and x4 part none of them.
GROUPS = Groups(9 * np.eye(5)[:3], np.array([0.45, 0.3, 0.25]), np.ones(3))


def draw(groups, rows=2_000, seed=1):
    rng = np.random.default_rng(seed)
    table = groups.draw(rows, rng)
    table["x0"] = 50_000 + 1_000 * table["x0"]
    return table | {"region": rng.choice(["North", "South", "East"], rows).astype(object)}


@pytest.fixture(scope="module")
def model():
    return covey.cluster(draw(GROUPS, seed=0), k=3, algorithm="kmeans").model


def kinds(drift):
    return [(finding.kind, finding.cluster, finding.columns) for finding in drift.findings]


@pytest.mark.parametrize("rows", [1, 7, 2_000, 100_000])
def test_rows_like_the_old_are_no_drift(model, rows):
    drift = model.assign(draw(GROUPS, rows)).drift
    assert (drift.detected, drift.findings, drift.rows) == (False, (), rows)
    assert str(drift).startswith(f"No drift was found in {rows:,} new row")


def test_rows_that_were_drawn_with_a_common_seed_are_sampled_fairly(model):
    drift = model.assign(draw(GROUPS.joined_by(np.full(5, 20)), 40_000, seed=0)).drift
    assert [group.rows for group in drift.new_groups] == pytest.approx([2_000], rel=0.1)


def test_false_alarms_are_rare_where_clusters_are_overfitted_or_columns_awkward():
    names = ["continuum, 20 columns, k=8", "mixed, with blanks", "heavy tails", "100 columns"]
    assert np.mean([false_alarms(name, 60, (10, 1_000), 5, "kmeans") for name in names]) <= 0.05


def test_a_share_that_falls_is_named_first(model):
    drift = model.assign(draw(replace(GROUPS, shares=np.array([0.51, 0.2, 0.29])))).drift
    assert kinds(drift)[0] == ("share", 1, ())
    assert f"Cluster 1 ({model.names[1]}) shrank from " in drift.sentences[0]
    assert drift.shares[1] == pytest.approx((0.3, 0.2), abs=0.025)
    assert not drift.new_groups


def test_movement_is_told_in_the_columns_own_units(model):
    table = draw(GROUPS.moved(0.5 * np.eye(5)[0]))
    assignment = model.assign(table)
    assert kinds(assignment.drift) == [("moved", 0, ("x0",))]
    median = np.median(table["x0"][assignment.labels == 0])
    assert f"x0 is higher (median {median:,.0f}, was 5" in assignment.drift.sentences[0]


@pytest.mark.parametrize(
    ("offset", "spread"), [(30, 1), (4.5, 1), (1.5, 0.2)], ids=["far", "beside", "within"]
)
def test_a_new_group_is_sized_and_marked_and_told_once(model, offset, spread):
    centre = GROUPS.centres[2] + offset * np.eye(5)[4]
    drift = model.assign(draw(GROUPS.joined_by(centre, spread))).drift
    (group,) = drift.new_groups
    assert group.rows == pytest.approx(100, abs=40)
    assert kinds(drift) == [("new group", 2, ("x4",))]


def test_two_new_groups_are_told_apart(model):
    groups = GROUPS.joined_by(np.full(5, -12)).joined_by(np.full(5, 20))
    found = model.assign(draw(groups)).drift.new_groups
    assert [group.share for group in found] == pytest.approx([0.05, 0.05], abs=0.015)


def test_scattered_misfits_are_no_group(model):
    drift = model.assign(draw(GROUPS.joined_by(np.zeros(5), 25))).drift
    assert [finding.kind for finding in drift.findings] == ["unfit"]


def test_a_cluster_that_narrows_crowds_its_middle(model):
    drift = model.assign(draw(replace(GROUPS, spreads=np.array([0.4, 1, 1])))).drift
    assert [finding.kind for finding in drift.findings] == ["crowded"]


def test_ratings_that_change_their_shares_make_no_new_group():
    rng = np.random.default_rng(0)
    groups = Groups.of(3, 10, 7, rng, "ratings")
    model = covey.cluster(groups.draw(2_000, rng), k=3, algorithm="kmeans").model
    drift = model.assign(groups.with_share(0.6).draw(2_000, rng)).drift
    assert {finding.kind for finding in drift.findings} == {"share"}


def test_blanks_and_new_levels_are_seen_though_the_model_fills_them(model):
    table = draw(GROUPS)
    table["x3"][:] = np.nan
    table["region"][:100] = "Abroad\x1b[2J"
    drift = model.assign(table).drift
    assert "Blanks in x3 rose from 0% to 100% of the rows." in drift.sentences
    assert 'of region, such as "Abroad [2J", rose from 0% to 5.0%.' in str(drift)


def test_a_level_that_gains_is_named_as_it_is_spelt(model):
    table = draw(GROUPS)
    table["region"][:600] = "South"
    assert 'region is "South" in 5' in model.assign(table).drift.sentences[0]


def test_a_change_too_small_to_matter_is_no_drift_however_sure():
    model = covey.cluster(draw(GROUPS, 20_000, seed=0), k=3, algorithm="kmeans").model
    nudged = GROUPS.moved(0.09 * np.eye(5)[0]).with_share(0.465)
    assert not model.assign(draw(nudged, 100_000)).drift.detected


def test_a_sorted_stream_gives_the_same_answer_in_any_batches_and_constant_memory(model):
    table = draw(GROUPS.joined_by(np.full(5, 20)), 100_000)
    order = np.argsort(table["x4"])
    table = open_table({name: column[order] for name, column in table.items()})
    stored = segmentation_of(model)
    labels, answers = stored.assign(table).labels, []
    for size in (7_000, 100_000):
        watch = Watch(stored.baseline, stored.preparation, model.names)
        for start, batch in zip(range(0, 100_000, size), table.batches(size), strict=True):
            watch.add(batch, labels[start : start + size])
        assert len(pickle.dumps(watch)) < 2_200_000
        answers.append(watch.drift())
    assert answers[0] == answers[1]
    assert [group.rows for group in answers[0].new_groups] == pytest.approx([5_000], rel=0.1)
    assert json.loads(json.dumps(plain(answers[0]), allow_nan=False))["detected"] is True


@pytest.mark.parametrize(
    "old",
    [{"x": [1, 2, 9]}, {"x": [0] * 60 + [1] * 40}, {"x": [*"ab" * 30]}, {"x": [*range(300)] * 2}],
)
def test_odd_tables_match_themselves_and_not_blanks(old):
    model = covey.cluster(old, use="x", k=min(len(set(old["x"])), 150), algorithm="kmeans").model
    assert not model.assign(old).drift.detected
    assert model.assign({"x": [None] * 200, "y": range(200)}).drift.detected


def test_a_watch_that_saw_nothing_finds_nothing(model):
    stored = segmentation_of(model)
    assert not Watch(stored.baseline, stored.preparation, {}).drift().detected


def test_merged_watches_count_every_row_and_keep_a_fair_sample(model):
    stored, watches = segmentation_of(model), []
    for seed, (groups, rows) in enumerate(
        [(GROUPS, 45_000), (GROUPS.joined_by(np.full(5, 20)), 30_000)]
    ):
        table = open_table(draw(groups, rows))
        watches.append(stored.watch(seed))
        watches[-1].add(table.whole, stored.assign(table).labels)
    drift = watches[0].merge(watches[1]).drift()
    assert drift.rows == 75_000
    assert [group.rows for group in drift.new_groups] == pytest.approx([1_500], rel=0.15)
