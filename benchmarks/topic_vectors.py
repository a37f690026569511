"""Generated embeddings: unit vectors around topics, which lie in families."""

import numpy as np

_BLOCK_ROWS = 10_000


def topic_vectors(rows, width, topics, *, spread=1.0, facets=8, skew=0.5, seed=0):
    """Vectors in float32, and each one's topic.

    As in real embeddings, all share a direction, some columns vary more than others, and a topic
    varies most along a few `facets` of its own. At a `spread` of 1, a row is as far from its
    topic's centre as that is from the origin. The topic of rank r has a size of r ** -`skew`.
    """
    random = np.random.default_rng(seed)
    rotation = np.linalg.qr(random.normal(size=(width, width)))[0]
    shape = (rotation * (5 + np.arange(width)) ** -0.4).T.astype(np.float32)
    shape /= np.linalg.norm(shape)

    def draw(count):
        return random.standard_normal((count, width), np.float32) @ shape

    families = draw(max(1, round(topics**0.5)))
    centres = 0.5 * draw(1) + 0.6 * families[np.arange(topics) % len(families)] + 0.6 * draw(topics)
    axes = draw(topics * facets).reshape(topics, facets, width) / max(1, facets) ** 0.5
    spreads = spread * random.uniform(0.75, 1.25, topics)
    shares = np.arange(1.0, topics + 1) ** -skew
    labels = random.choice(topics, rows, p=shares / shares.sum())
    X = np.empty((rows, width), np.float32)
    for topic in range(topics):
        own = np.flatnonzero(labels == topic)
        for part in np.array_split(own, len(own) // _BLOCK_ROWS + 1):
            along = random.standard_normal((len(part), facets), np.float32) @ axes[topic]
            block = centres[topic] + spreads[topic] * (0.6 * along + 0.8 * draw(len(part)))
            X[part] = block / np.linalg.norm(block, axis=1, keepdims=True)
    return X, labels


def add_tight_topic(X, labels, rows, seed=0):
    """Turn the last rows into a topic of their own, at a cosine of about 0.8 from the first row."""
    random, width = np.random.default_rng(seed), X.shape[1]
    centre = X[0] + 0.7 * random.normal(size=width) / width**0.5
    own = centre + 0.3 * random.normal(size=(rows, width)) / width**0.5
    X[-rows:], labels[-rows:] = own / np.linalg.norm(own, axis=1, keepdims=True), labels.max() + 1
