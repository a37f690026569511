"""A flat map on which neighbours lie together.

Neighbours attract and random rows repel, as in Tang, Liu, Zhang and Mei, "Visualizing large-scale
and high-dimensional data", 2016.
"""

import numpy as np

from covey.algorithms.rank_graph import Ranked
from covey.kernels.affinities import pull_and_push
from covey.runtime.gate import Floats

_ROUNDS, _STRANGERS = 500, 5

# In the first rounds little repels, so that each group gathers in one place.
_GATHERING = 0.25

# The deviation of the starting places, where neighbours settle about 1 apart.
_START_SPREAD = 4.0


def laid_out(ranked: Ranked, start: Floats, random: np.random.Generator) -> Floats:
    """Two coordinates for each row, which keep the broad arrangement of those in `start`."""
    rows = len(start)
    places = np.array(start * _START_SPREAD / (start.std() or 1), np.float64, order="C")
    places += random.normal(0, 0.01, places.shape)
    # Flatter than the graph's weights, which would draw each cluster as many specks.
    chances = np.sqrt(ranked.weights)
    ranks = random.choice(len(chances), _ROUNDS, p=chances / chances.sum())
    for done, rank in enumerate(ranks):
        count = 1 if done < _GATHERING * _ROUNDS else _STRANGERS
        strangers = random.integers(rows, size=(rows, count))
        pull_and_push(places, ranked.neighbours[:, rank].copy(), strangers, 1 - done / _ROUNDS)
    return places
