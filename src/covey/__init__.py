"""Find the groups in a table, say whether they are real, and say what they are."""

from importlib import import_module
from typing import TYPE_CHECKING

from covey.errors import CoveyError

if TYPE_CHECKING:
    from covey import metrics
    from covey.api.assignment import Assignment
    from covey.api.checking import check
    from covey.api.model import Model, load
    from covey.api.result import Result
    from covey.api.run import cluster
    from covey.estimators.agglomerative import AgglomerativeClustering
    from covey.estimators.autocluster import AutoCluster
    from covey.estimators.dbscan import DBSCAN
    from covey.estimators.hdbscan import HDBSCAN
    from covey.estimators.kmeans import KMeans
    from covey.estimators.linkage import linkage
    from covey.estimators.mixture import GaussianMixture
    from covey.estimators.plots import plot
    from covey.workflow.drift import Drift

__version__ = "0.1.0"

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "AgglomerativeClustering",
    "Assignment",
    "AutoCluster",
    "CoveyError",
    "Drift",
    "GaussianMixture",
    "KMeans",
    "Model",
    "Result",
    "check",
    "cluster",
    "linkage",
    "load",
    "metrics",
    "plot",
]

# Each name is imported on first use: scikit-learn, Numba and Polars take up to a second each.
_HOMES = {
    "AgglomerativeClustering": "covey.estimators.agglomerative",
    "Assignment": "covey.api.assignment",
    "AutoCluster": "covey.estimators.autocluster",
    "DBSCAN": "covey.estimators.dbscan",
    "Drift": "covey.workflow.drift",
    "GaussianMixture": "covey.estimators.mixture",
    "HDBSCAN": "covey.estimators.hdbscan",
    "KMeans": "covey.estimators.kmeans",
    "Model": "covey.api.model",
    "Result": "covey.api.result",
    "check": "covey.api.checking",
    "cluster": "covey.api.run",
    "linkage": "covey.estimators.linkage",
    "load": "covey.api.model",
    "plot": "covey.estimators.plots",
}


def __getattr__(name: str) -> object:
    if name == "metrics":
        return import_module("covey.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'covey' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
