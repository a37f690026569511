"""The whole run on embeddings, against the fits alone of EVoC, and of UMAP with HDBSCAN."""

from functools import partial

import numpy as np

from benchmarks.harness import Case
from benchmarks.topic_vectors import add_tight_topic, topic_vectors
from covey.scores.agreement import adjusted_rand


def _covey(X):
    import covey

    return covey.cluster(X).labels


def _evoc(X):
    from evoc import EVoC

    return EVoC().fit(X).labels_


def _umap_hdbscan(X):
    """With BERTopic's settings."""
    from hdbscan import HDBSCAN
    from umap import UMAP

    reduced = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine").fit_transform(X)
    return HDBSCAN(min_cluster_size=10).fit_predict(reduced)


def _scored(method, data):
    """The ARI with each unassigned row as a cluster, and how well the last topic is matched."""
    X, truth = data
    labels = np.array(method(X), np.intp)
    labels[labels < 0] = labels.max() + 1 + np.arange(np.count_nonzero(labels < 0))
    own = truth == truth[-1]
    found = labels == np.bincount(labels[own]).argmax()
    return adjusted_rand(truth, labels), (own & found).sum() / (own | found).sum()


def _check(ours, theirs, peer):
    return ours[0] >= theirs[0], (
        f"ARI {ours[0]:.4f} against {theirs[0]:.4f}; "
        f"the topic of 0.1% matched by {ours[1]:.2f} against {theirs[1]:.2f}"
    )


def _data(rows, width, topics):
    X, labels = topic_vectors(rows, width, topics, spread=1.2)
    add_tight_topic(X, labels, rows // 1000)
    return X, labels


def _case(rows, width, topics, goal, peers):
    return Case(
        f"{rows:,} x {width}, {topics} topics, against {' and '.join(peers) or 'its own size'}",
        goal,
        partial(_data, rows, width, topics),
        # Fewer rows would not compile UMAP's approximate search.
        lambda data: (data[0][:4200], data[1][:4200]),
        {name: partial(_scored, method) for name, method in {"covey": _covey, **peers}.items()},
        _check,
    )


CASES = [
    _case(200_000, 384, 100, 2, {"EVoC": _evoc}),
    _case(200_000, 384, 500, 2, {"EVoC": _evoc}),
    _case(200_000, 384, 100, 20, {"UMAP with HDBSCAN": _umap_hdbscan}),
    _case(1_000_000, 768, 100, 1, {}),
]
