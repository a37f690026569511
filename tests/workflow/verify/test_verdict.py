import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from scipy.stats import false_discovery_control
from sklearn.datasets import make_blobs, make_circles, make_moons

import covey
from benchmarks.families import GROUPED, GROUPLESS, gaussians
from benchmarks.verdict import kmeans_labels
from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.workflow.verify import judge
from covey.workflow.verify.paths import _sparsest
from covey.workflow.verify.ties import untied
from covey.workflow.verify.verdict import _adjusted


def test_kmeans_on_groupless_tables_seldom_looks_real(grouped):
    kinds = []
    for index, family in enumerate(GROUPLESS.values()):
        for rows, width, k in (150, 2, 2), (800, 5, 4):
            table = family(np.random.default_rng([index, rows]), rows, width)
            kinds.append(judge(grouped(table, kmeans_labels(table, k))).kind)
    assert np.mean(np.array(kinds) != "continuum") <= 0.04


def test_gaussians_four_deviations_apart_are_nearly_always_seen(grouped):
    kinds = []
    for seed in range(20):
        table, _ = gaussians(4)(np.random.default_rng(seed), 400, 1 + seed % 10)
        kinds.append(judge(grouped(table, kmeans_labels(table, 2))).kind)
    assert kinds.count("continuum") <= 2


@pytest.mark.parametrize(
    "name", ["twenty groups", "moons", "rings", "latent classes", "two kinds of rater"]
)
def test_groups_of_any_shape_or_type_are_seen(grouped, name):
    assert judge(grouped(*GROUPED[name](np.random.default_rng(0), 800, 2))).kind != "continuum"


@pytest.mark.parametrize(
    ("apart", "kind"), [(1, "continuum"), (3.6, "overlapping"), (7, "distinct")]
)
def test_the_valley_is_that_of_the_true_density(grouped, apart, kind):
    table, labels = gaussians(apart)(np.random.default_rng(0), 4000, 2)
    verdict = judge(grouped(table, labels))
    true = min(1, 2 * np.exp(-(apart**2) / 8) / (1 + np.exp(-(apart**2) / 2)))
    assert verdict.kind == kind
    assert verdict.gaps[0].valley == pytest.approx(true, abs=0.2)


def test_a_group_cut_in_two_is_told_from_a_real_one(grouped):
    X = np.random.default_rng(0).normal(size=(900, 2))
    X[600:, 0] += 10
    verdict = judge(grouped(X, np.where(np.arange(900) < 600, X[:, 1] > 0, 2)))
    assert verdict.kind == "overlapping"
    assert {(gap.first, gap.second) for gap in verdict.gaps if not gap.real} == {(0, 1)}
    assert "Not shown to be separate groups: 0 from 1." in verdict.text


@pytest.mark.parametrize("k", [2, 3, 5])
def test_the_arms_of_a_horseshoe_are_one_group(grouped, k):
    rng = np.random.default_rng(k)
    turn = rng.uniform(0, 1, 1500)
    X = np.column_stack([np.cos(5 * turn), np.sin(5 * turn)]) + rng.normal(0, 0.08, (1500, 2))
    assert judge(grouped(X, turn * k)).kind == "continuum"


def test_calling_the_middle_noise_digs_no_valley(grouped):
    X = np.random.default_rng(0).random((2000, 2))
    assert (
        judge(grouped(X, np.where(abs(X[:, 0] - 0.5) < 0.15, -1, X[:, 0] > 0.5))).kind
        == "continuum"
    )


def test_few_rows_are_too_few_to_tell(grouped):
    verdict = judge(grouped([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1]))
    assert (verdict.kind, verdict.too_few_rows) == ("continuum", True)
    assert "too few to tell" in verdict.text


def test_the_order_of_rows_and_columns_changes_nothing(grouped):
    table, labels = gaussians(4)(np.random.default_rng(0), 500, 4)
    turned = {name: table[name][::-1] for name in reversed(table)}
    assert judge(grouped(table, labels)) == judge(grouped(turned, labels[::-1]))


def test_the_correction_for_many_pairs_is_scipys():
    chances = np.random.default_rng(0).random(12) ** 3
    assert _adjusted(chances) == pytest.approx(false_discovery_control(chances))


def test_the_sparsest_spot_on_a_path_is_the_height_of_single_linkage():
    X = np.random.default_rng(0).normal(size=(60, 2))
    found = _sparsest(TreeNeighbours(X, PLAIN).spanning_tree(1, 1.0), {i: i for i in range(7)}, 7)
    assert found == pytest.approx(squareform(cophenet(linkage(X, "single")))[:7, :7])


def test_spreading_ties_closes_steps_and_keeps_gaps():
    values = untied(np.repeat([0.0, 1, 2, 10, 11, 12], 200), np.random.RandomState(0))
    gaps = np.sort(np.diff(np.sort(values)))
    assert gaps[-1] > 4
    assert gaps[-2] < 0.2


@pytest.mark.parametrize(
    ("X", "verdict"),
    [
        (make_blobs(360, centers=3, cluster_std=0.85, random_state=42)[0], "distinct"),
        (make_moons(400, noise=0.08, random_state=42)[0], "distinct"),
        (make_circles(400, noise=0.05, factor=0.5, random_state=42)[0], "distinct"),
        (np.random.default_rng(42).random((500, 2)), "continuum"),
    ],
    ids=["blobs", "moons", "rings", "uniform"],
)
def test_the_textbooks_tables_get_their_verdicts(X, verdict):
    assert covey.cluster(X).verdict == verdict


@pytest.mark.parametrize(
    ("name", "known"), [("penguins", "species"), ("geyser", "kind"), ("votes", "Class")]
)
def test_known_groups_are_seen(public_data, name, known):
    assert covey.cluster(public_data / f"labelled/{name}.csv", ignore=known).verdict != "continuum"


def test_a_level_that_two_clusters_share_does_not_hide_their_gap():
    rng, labels = np.random.default_rng(0), np.arange(900) % 7 % 3
    usual = np.array(list("abc"))[labels]
    table = {
        f"c{i}": np.where(rng.random(900) < 0.9, usual, rng.permutation(usual)) for i in range(9)
    }
    table |= {f"only_{label}": np.where(labels == label, "yes", "no") for label in range(3)}
    assert covey.check(table, labels, use=list(table)).verdict == "distinct"


@pytest.mark.parametrize("width", [20, 200])
@pytest.mark.parametrize("family", ["horseshoe", "ring", "S-curve"])
def test_a_curve_among_many_noisy_columns_is_a_continuum(family, width):
    table = GROUPLESS[family](np.random.default_rng(0), 1000, width)
    assert covey.check(table, kmeans_labels(table, 4), use=list(table)).verdict == "continuum"


@pytest.mark.parametrize("run", [1, 12])
def test_a_chance_thinning_in_a_long_band_parts_nothing(grouped, run):
    rng, width = np.random.default_rng([0, run, *b"S-curve"]), 200 if run == 1 else 2
    table = GROUPLESS["S-curve"](rng, 1000, width)
    assert {judge(grouped(table, kmeans_labels(table, k))).kind for k in (3, 5)} == {"continuum"}


@pytest.mark.parametrize("seed", range(3))
def test_a_pile_of_zeros_is_a_group_only_with_a_gap_beside_it(seed):
    trait = np.random.default_rng(seed).normal(size=5000)
    spend = np.expm1(trait.clip(0))
    assert covey.cluster({"spend": spend}).verdict == "continuum"
    spend = np.where(trait > 0, np.random.default_rng(9).lognormal(4, 0.3, 5000), 0)
    assert covey.cluster({"spend": spend}).verdict != "continuum"
