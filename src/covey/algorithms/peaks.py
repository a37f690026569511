"""Clusters as the basins of the density's peaks, merged by how little they stand out.

After Chazal, Guibas, Oudot and Skraba, "Persistence-based clustering in Riemannian manifolds",
2013. Here a peak's height above its saddle is weighed by its rows, so that stray rows make none.
"""

import numpy as np

from covey.algorithms.graph import Graph, Hierarchy, dense, merge_parts
from covey.runtime.gate import Floats

# An edge longer than this many local radii crosses a gap, and is no way up a peak.
_LONGEST_STEP = 2.0

# Added to every height, so that of two flat merges the smaller goes first.
_LEAST_HEIGHT = 0.02


def merge_peaks(graph: Graph, smoothing: int) -> Hierarchy:
    """The hierarchy of basins, once the density has been averaged `smoothing` times."""
    density = np.exp(-graph.smoothed(np.log(graph.radii), smoothing))
    ours, theirs = density[graph.sources], density[graph.targets]
    slopes = (theirs - ours) / graph.stretches.clip(1e-9) * (graph.stretches < _LONGEST_STEP)
    steepest = np.maximum.reduceat(slopes, graph.starts[:-1])
    rising = (slopes > 0) & (slopes == steepest[graph.sources])
    tops = np.arange(len(density))
    tops[graph.sources[rising]] = graph.targets[rising]
    # Equal rows have no slope between them, and go with the first of their kind.
    level = (graph.stretches == 0) & (steepest[graph.sources] <= 0) & (ours == theirs)
    np.minimum.at(tops, graph.sources[level], graph.targets[level])
    while not np.array_equal(higher := tops[tops], tops):
        tops = higher

    basins = dense(tops)
    count = int(basins.max()) + 1
    peaks, saddles = np.zeros(count), np.zeros(count * count)
    peaks[basins] = density[tops]
    passes = np.minimum(ours, theirs) / graph.stretches.clip(1)
    np.maximum.at(saddles, basins[graph.sources] * count + basins[graph.targets], passes)
    return merge_parts(basins, saddles.reshape(count, count), peaks, np.maximum, _standing_out)


def _standing_out(saddle: Floats, ours: Floats, theirs: Floats, a: Floats, b: Floats) -> Floats:
    height = np.log(np.minimum(ours, theirs) / saddle).clip(0)
    return (height + _LEAST_HEIGHT) * np.sqrt(np.minimum(a, b))
