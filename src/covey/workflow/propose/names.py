"""The algorithms and views, in the words that users see."""

from covey.workflow.prepare.variants import EQUAL, NUMBERS, RANGES, USUAL
from covey.workflow.views import LOCAL, SOFTENED

ALGORITHMS = {
    "kmeans": "k-means",
    "gmm": "a Gaussian mixture",
    "classes": "latent classes",
    "ward": "Ward's method",
    "louvain": "graph communities",
    "peaks": "density peaks",
    "genie": "Genie linkage",
    "hdbscan": "HDBSCAN",
    "dbscan": "DBSCAN",
}

VIEWS = {
    USUAL: "the prepared columns",
    RANGES: "the columns scaled by their ranges",
    NUMBERS: "the numeric columns alone",
    EQUAL: "the columns weighed alike",
    SOFTENED: "the columns' main directions",
    LOCAL: "the columns scaled by how near neighbours differ",
}
