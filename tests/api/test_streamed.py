import hashlib
import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import covey
from covey.table import blocks, columnar, excerpt, limits, size
from tests.tables import groups, spread_over_files

FRAME = groups(6000)
SHUFFLED = FRAME.sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(autouse=True, scope="module")
def small_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", 20_000)
        patch.setattr(columnar, "PART_CELLS", 4000)
        patch.setattr(excerpt, "SAMPLE_ROWS", 400)
        patch.setattr(size, "HELD_BYTES", 10_000)
        yield


@pytest.fixture(scope="module")
def sampled(tmp_path_factory, small_limits):
    """A titled CSV file with one absurd row, its result, and the folder that it was saved to."""
    folder = tmp_path_factory.mktemp("sampled")
    frame = SHUFFLED.with_columns(SHUFFLED["spend"].scatter(4321, 1e6))
    frame = frame.with_columns(entry=pl.int_range(pl.len()) + 5000)
    (path := folder / "shop.csv").write_text("Our shop\n\n" + frame.write_csv(separator=";"))
    result = covey.cluster(path, compare="group")
    result.save(folder / "out")
    return path, result, folder / "out"


def test_every_row_is_labelled_counted_and_written(sampled):
    path, result, out = sampled
    assert covey.metrics.adjusted_rand_score(SHUFFLED["group"], result.labels) > 0.99
    summary, sizes = result.summary(), np.bincount(result.labels + 1).tolist()
    assert (summary["rows"], summary["sampled_rows"], summary["skipped_rows"]) == (6000, 400, 2)
    assert [summary["noise_rows"], *(cluster.size for cluster in result.clusters)] == sizes
    assert "a random sample of 400" in (out / "report.html").read_text()
    lines = (out / "labelled.csv").read_text().splitlines()
    assert [line.rsplit(";", 4)[0] for line in lines[2:]] == path.read_text().splitlines()[2:]
    assert [int(line.split(";")[-4]) for line in lines[3:]] == result.labels.tolist()
    assert_array_equal(covey.load(out / "model.covey").assign(path).labels, result.labels)
    assert_array_equal(result.to_frame()["cluster"], result.labels)


def test_rows_outside_the_sample_are_found_by_their_numbers(sampled):
    _, result, _ = sampled
    assert result.summary()["oddest"][0]["row"] == 4325
    assert result.explain(4325) == result.explain(index=4321)
    assert result.explain(4325).cluster == -1
    assert result.explain(index=-1).row == 6003
    for wrong in ({"row": 6004}, {"row": 1}, {"index": 6000}):
        with pytest.raises(covey.CoveyError, match="There is no"):
            result.explain(**wrong)


def test_a_running_number_is_known_from_a_sample_of_it(sampled):
    assert sampled[1].columns[-1].role == "identifier"


def test_the_summary_carries_the_other_outputs_digests(sampled):
    out = sampled[2]
    others = [path for path in out.iterdir() if path.name != "summary.json"]
    digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in others}
    assert json.loads((out / "summary.json").read_text())["sha256"] == digests


@pytest.mark.parametrize(("kind", "seed"), [("parquet", 0), ("csv", 1)])
def test_files_that_each_hold_one_group_agree_with_shuffled_rows(tmp_path, kind, seed):
    spread_over_files(FRAME, tmp_path / "parts", kind)
    result = covey.cluster(tmp_path / "parts" / f"*.{kind}", ignore="group", seed=seed)
    assert covey.metrics.adjusted_rand_score(FRAME["group"], result.labels) > 0.99
    # The groups are so alike in size that the sample cannot tell their order.
    sizes = np.bincount(result.labels + 1)[1:].tolist()
    assert sizes == sorted(sizes, reverse=True)
    labelled, *_ = result.save(tmp_path / "out")
    assert getattr(pl, f"read_{kind}")(labelled)[:, : FRAME.width].equals(FRAME)


def test_a_small_folder_is_clustered_as_one_table_would_be(tmp_path):
    frame = SHUFFLED[:300].sort("group")
    frame.write_parquet(tmp_path / "parts", partition_by="group")
    result = covey.cluster(tmp_path / "parts", ignore="group")
    assert result.summary()["sampled_rows"] is None
    assert_array_equal(result.labels, covey.cluster(frame, ignore="group").labels)


def test_files_that_have_changed_are_not_saved_under_the_old_summary(tmp_path):
    spread_over_files(FRAME, tmp_path / "parts", "parquet")
    result = covey.cluster(tmp_path / "parts", k=3, algorithm="kmeans")
    FRAME[:10].write_parquet(tmp_path / "parts" / "0.parquet")
    for use in (lambda: result.save(tmp_path / "out"), lambda: result.labels):
        with pytest.raises(covey.CoveyError, match="has changed"):
            use()
    assert not list((tmp_path / "out").iterdir())


def test_a_table_too_big_for_memory_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 1e8)
    with pytest.raises(
        covey.CoveyError, match=r"needs about 0\.\d+ GB.* 0\.10 GB is free.*Parquet"
    ):
        covey.cluster(np.zeros((2_000_000, 1)))


def test_embeddings_are_sampled_and_labelled_in_full(tmp_path):
    rng = np.random.default_rng(0)
    topics = np.sort(rng.integers(4, size=1200))
    X = rng.normal(size=(4, 128))[topics] + 0.5 * rng.normal(size=(1200, 128))
    np.save(path := tmp_path / "vectors.npy", (X / np.linalg.norm(X, axis=1)[:, None]).astype("f"))
    result = covey.cluster(path)
    assert (result.summary()["sampled_rows"], len(result.columns)) == (400, 1)
    assert covey.metrics.adjusted_rand_score(topics, result.labels) > 0.95
    assert_array_equal(pl.read_parquet(result.save(tmp_path)[0])["cluster"], result.labels)


def test_a_small_file_that_unpacks_past_memory_is_refused_unread(tmp_path, monkeypatch):
    pl.select(x=pl.repeat(0.5, 8_000_000)).write_parquet(path := tmp_path / "flat.parquet")
    monkeypatch.setattr(limits, "available_memory", lambda: 1e7)
    with pytest.raises(covey.CoveyError, match=r"Reading flat.parquet needs about 0\.06 GB"):
        covey.check(path, labels="x")
