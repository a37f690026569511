import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import covey
from tests.estimators.drop_in import EXPECTED

MODULES = [
    *(f"cluster.tests.test_{name}" for name in ("k_means", "dbscan", "hdbscan", "hierarchical")),
    *(f"mixture.tests.test_{name}" for name in ("gaussian_mixture", "mixture")),
    *(f"metrics.cluster.tests.test_{name}" for name in ("supervised", "unsupervised", "common")),
]


def test_scikit_learns_own_tests_pass_but_for_the_listed_differences(tmp_path, pytestconfig):
    command = [sys.executable, "-B", "-m", "pytest", "-c", os.devnull, "--rootdir", tmp_path]
    command += ["-p", "tests.estimators.drop_in", "-q", "-rfx", "--tb=short", "-W", "ignore"]
    finished = subprocess.run(
        [*command, "--pyargs", *(f"sklearn.{module}" for module in MODULES)],
        cwd=pytestconfig.rootpath,
        env={**os.environ, "SKLEARN_RUN_FLOAT32_TESTS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert int(re.findall(r"(\d+) passed", finished.stdout)[-1]) > 450
    failed = set(re.findall(r"XFAIL \S*::(\w+)", finished.stdout))
    assert failed == {name.partition("[")[0] for kind, name in EXPECTED if kind != "Words"}


@pytest.mark.parametrize(
    ("estimator", "parameter", "values"),
    [
        (covey.KMeans(random_state=0), "n_clusters", [2, 3]),
        (covey.GaussianMixture(random_state=0), "n_components", [2, 3]),
        (covey.AgglomerativeClustering(), "n_clusters", [2, 3]),
        (covey.DBSCAN(), "eps", [10, 0.5]),
        (covey.HDBSCAN(), "min_cluster_size", [70, 10]),
    ],
)
def test_a_pipeline_is_searched_in_other_processes_and_pickled(estimator, parameter, values):
    X, y = make_blobs(200, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    pipeline = make_pipeline(StandardScaler(), clone(estimator))
    name = f"{pipeline.steps[-1][0]}__{parameter}"
    search = GridSearchCV(pipeline, {name: values}, scoring="adjusted_rand_score", cv=2, n_jobs=2)
    search.fit(X, y)
    assert (search.best_params_, search.best_score_) == ({name: values[1]}, 1)
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
