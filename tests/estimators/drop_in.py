"""A pytest plugin under which scikit-learn's installed tests run on covey's classes and metrics.

The tests that cannot pass are named, each beside its reason, in docs/scikit-learn.md.
"""

import inspect
import re
from pathlib import Path

import pytest
import sklearn.cluster
import sklearn.metrics.cluster
import sklearn.mixture

import covey
import covey.metrics

ESTIMATORS = ["KMeans", "DBSCAN", "HDBSCAN", "AgglomerativeClustering", "GaussianMixture"]
OURS = {name: getattr(covey, name) for name in ESTIMATORS}
OURS |= {name: getattr(covey.metrics, name) for name in covey.metrics.__all__}

# A test concerns covey if it, or its parameters, have one of these.
SIGNS = re.compile("|".join([*OURS, r"dbscan\(", r"k_means\(", "score_funcs", "_METRICS"]))

# How the tests in each row of the manual's table may fail.
MANUAL = (Path(__file__).parents[2] / "docs" / "scikit-learn.md").read_text(encoding="utf-8")
FAILURES = {
    "Private": (AttributeError, AssertionError),
    "Accepts": (pytest.fail.Exception, TypeError),
    "Silent": pytest.fail.Exception,
    "Refuses": covey.CoveyError,
    "Answers": AssertionError,
}
EXPECTED = [
    (kind, name)
    for kind, names in re.findall(r"^\| (\w+) \|.*\| (`test_.*) \|$", MANUAL, re.MULTILINE)
    for name in re.findall(r"`(.+?)`", names)
]


def kinds_of(item):
    return [kind for kind, name in EXPECTED if name in (item.name, item.originalname)]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # covey hands a few rare options to scikit-learn, which must be itself again by then.
    with pytest.MonkeyPatch.context() as patch:
        for module in (sklearn.cluster, sklearn.mixture, sklearn.metrics, sklearn.metrics.cluster):
            for name in OURS.keys() & vars(module).keys():
                patch.setattr(module, name, OURS[name])
        return (yield)


def pytest_collection_modifyitems(items):
    others = re.compile("(?i)mini_?batch|bayesian")
    items[:] = [
        item
        for item in items
        if SIGNS.search(inspect.getsource(item.function)) and not others.search(item.name)
    ]
    for item in items:
        if failures := tuple(FAILURES[kind] for kind in kinds_of(item) if kind != "Words"):
            item.add_marker(pytest.mark.xfail(raises=failures))


@pytest.fixture(autouse=True)
def _with_covey(request, monkeypatch):
    """The functions `dbscan` and `k_means` use covey's classes, and messages may be reworded."""
    monkeypatch.setattr("sklearn.cluster._dbscan.DBSCAN", covey.DBSCAN)
    monkeypatch.setattr("sklearn.cluster._kmeans.KMeans", covey.KMeans)
    if "Words" in kinds_of(request.node):
        for name in ("raises", "warns"):
            check = getattr(pytest, name)
            monkeypatch.setattr(pytest, name, lambda kind, match="", check=check: check(kind))
