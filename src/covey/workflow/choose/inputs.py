"""The features as the two rankers take them: a row for each border, and for each partition."""

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.choose.borders import Measures
from covey.workflow.choose.features import Features

# A border inside a cluster parts all of it if its two sides make up this much.
_WHOLE = 0.8

# The weakest and the typical border are also described by these of their own measures.
_TELLING = (
    "usual separation",
    "usual wide valley",
    "usual split evidence",
    "plain separation",
    "graph conductance",
    "graph dip evidence",
    "graph border sparseness",
    "local conductance",
    "column class gain",
)


def border_inputs(features: Features) -> Measures:
    return features.of_borders | _repeated(features.of_table, len(features.borders.larger))


def partition_inputs(features: Features, reality: Floats) -> Measures:
    """`reality` is the chance that each border lies between two real groups."""
    standing = features.pool.standing
    quality = features.quality | _weighed_borders(features, reality)
    inputs = features.makeup | quality
    table = np.array(list(quality.values()))
    low, middle, high = np.quantile(table[:, :standing], [0.1, 0.5, 0.9], axis=1, keepdims=True)
    names = (f"{name}, against the pool" for name in quality)
    inputs |= zip(names, np.arcsinh((table - middle) / (high - low + 1e-3)), strict=True)
    firsts, counts = features.borders.firsts[:-1], np.diff(features.borders.firsts)
    for name in _TELLING:
        values = features.of_borders[name].astype(float)
        inputs[f"least {name}"] = np.minimum.reduceat(values, firsts)
        inputs[f"mean {name}"] = np.add.reduceat(values, firsts) / counts
        inputs[f"most {name}"] = np.maximum.reduceat(values, firsts)
    return inputs | _repeated(features.of_table, len(counts))


def _repeated(measures: Measures, count: int) -> Measures:
    return {name: np.full(count, value) for name, value in measures.items()}


def _weighed_borders(features: Features, reality: Floats) -> Measures:
    """The pairs of rows that a partition parts wrongly, and those that it joins wrongly."""
    pool, borders, (hosts, inner) = features.pool, features.borders, features.nesting
    ours, theirs, firsts = (
        pool.sizes[borders.larger],
        pool.sizes[borders.smaller],
        borders.firsts[:-1],
    )
    pairs, own = 2 * ours * theirs, pool.sizes**2

    def strongest(values: Floats) -> Floats:
        found = np.zeros(len(own))
        np.maximum.at(found, hosts, values)
        return found

    inside, covering = reality.astype(float)[inner], (ours + theirs)[inner] / pool.sizes[hosts]
    hidden, halved = strongest(inside), strongest(inside * (covering > _WHOLE))
    joined = pool.total(strongest(inside * pairs[inner]).clip(0, own))
    surely_joined = pool.total(strongest(inside**3 * pairs[inner]).clip(0, own))
    parted = np.add.reduceat((1 - reality) * pairs, firsts)
    together = pool.total(own)
    weakest = np.ones(len(own))
    for side in borders.larger, borders.smaller:
        np.minimum.at(weakest, side, reality.astype(float))
    return {
        "weakest border": np.minimum.reduceat(reality, firsts),
        "mean border": np.add.reduceat(reality, firsts) / np.diff(borders.firsts),
        "weighed border": 1 - parted / np.add.reduceat(pairs, firsts),
        "clusters' weakest": pool.mean(weakest),
        "strongest inside": pool.most(hidden),
        "mean inside": pool.mean(hidden),
        "strongest halving": pool.most(halved),
        "mean halving": pool.mean(halved),
        "wrongly parted": np.log(parted / together + 0.003),
        "wrongly joined": np.log(joined / together + 0.003),
        "surely joined": np.log(surely_joined / together + 0.003),
        "wrong pairs": np.log((parted + joined) / together + 0.003),
        "soundness": pool.mean(weakest * (1 - hidden)),
    }
