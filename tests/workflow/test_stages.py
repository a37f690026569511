from dataclasses import replace

import numpy as np
import pytest

import covey
from covey.workflow import rows
from covey.workflow.assign.centres import Centres
from covey.workflow.propose import PROPOSERS, Candidate


class Fenced(Centres):
    """Centres that call a row noise when it lies far outside their radius."""

    def assign(self, X):
        found = super().assign(X)
        return replace(found, labels=np.where(found.outlier_scores > 0.5, -1, found.labels))


def propose_fenced(sample, counts, search):
    assigner = Fenced(np.array([[0.5], [10.5]]), np.ones(2))
    yield Candidate("fenced", assigner.assign(sample).labels, lambda rows: assigner)


def test_noise_is_left_out_of_the_score_and_reported_beside_it(monkeypatch, tmp_path):
    monkeypatch.setitem(PROPOSERS, "fenced", propose_fenced)
    table = {"x": [0, 1, 10, 11, -50, 60], "known": [*"aabbcc"]}
    result = covey.cluster(table, algorithm="fenced", scale="none", compare="known")
    summary = result.summary()
    assert result.labels.tolist() == [0, 0, 1, 1, -1, -1]
    assert summary["silhouette"]["mean"] == pytest.approx(359 / 399)
    assert summary["silhouette"]["noise_share"] == pytest.approx(1 / 3)
    assert summary["comparisons"][0]["counts"] == [[2, 0, 0], [0, 2, 0], [0, 0, 2]]
    report = result.save(tmp_path)[1]
    assert "leaving out the 33% that fit no cluster" in report.read_text("utf-8")
    assert result.to_frame()["cluster_name"][-1] == "Fits no cluster"


def test_batches_too_large_to_keep_give_the_same_labels(monkeypatch):
    X = np.random.default_rng(0).normal(size=(5_000, 2))
    kept = covey.cluster(X, k=3).labels
    monkeypatch.setattr(rows, "_KEPT_BYTES", 0)
    assert np.array_equal(covey.cluster(X, k=3).labels, kept)
