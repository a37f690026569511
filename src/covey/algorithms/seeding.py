"""Greedy k-means++ (Arthur and Vassilvitskii, "The advantages of careful seeding", 2007).

Random numbers are used as scikit-learn uses them, so that a seed gives the same centres.
"""

import math

import numpy as np

from covey.algorithms.kmeans_block import Block
from covey.algorithms.sketching import new_centres
from covey.kernels.seeding import RUN
from covey.kernels.sketch import TINY, Frame, move_centres
from covey.runtime.blocks import Blocks
from covey.runtime.gate import Floats
from covey.runtime.progress import announce

# What summing a run in float32 can lose, as a share of the inertia.
_SUM_ERROR = RUN * 2.0**-24


def seed_centres(
    blocks: Blocks[Block],
    frame: Frame,
    k: int,
    random_state: np.random.RandomState,
    squares: float,
    heaviest: float,
) -> Floats:
    """Choose `k` rows, each the best of a few drawn in proportion to their share of the inertia.

    `squares` is the sketch's sum of squares, and `heaviest` the largest weight.
    """
    d, count = len(frame.origin), 2 + int(math.log(k))
    trials, positions = new_centres(count, frame), np.zeros((count, d))
    chosen = np.empty((k, d))
    draws = random_state.random_sample(1 + (k - 1) * count).tolist()

    masses = blocks.map(Block.start_seeding, len(trials.tiles))
    shares, units = sum(masses) / heaviest, frame.scale**2 / heaviest
    positions[:] = chosen[0] = _draw(blocks, masses, draws[0])
    move_centres(trials, positions, frame)
    masses = blocks.map(Block.keep_first, trials)

    for step in range(1, k):
        announce("Seeding k-means", step, k)
        for trial in range(count):
            positions[trial] = _draw(blocks, masses, draws[1 + (step - 1) * count + trial])
        move_centres(trials, positions, frame)
        first, *others = blocks.map(Block.weigh, trials)
        gains = sum(others, first).tolist()[:count]

        # The sketch overstates a gain by at most `doubt`. If that leaves a rival, trials are
        # measured exactly, most promising first, until none of the rest can win.
        best, *rivals = sorted(range(count), key=lambda trial: -gains[trial])
        noise = _SUM_ERROR * sum(masses) * units + shares * float(TINY)
        doubt = frame.error * (squares + shares * float(trials.lengths[best])) + 2 * noise
        if gains[rivals[0]] >= gains[best] - doubt:
            saved = sum(blocks.map(Block.try_centre, trials, best, False))
            for rival in rivals:
                if gains[rival] + noise < saved * units:
                    break
                theirs = sum(blocks.map(Block.try_centre, trials, rival, False))
                if (theirs, -rival) > (saved, -best):
                    best, saved = rival, theirs

        chosen[step] = positions[best]
        if step < k - 1:
            masses = blocks.map(Block.try_centre, trials, best, True)
    return chosen


def _draw(blocks: Blocks[Block], masses: list[float], fraction: float) -> Floats:
    """The row at `fraction` of the way through the blocks' masses."""
    target, found = fraction * sum(masses), 0
    for index, mass in enumerate(masses):
        if mass > 0:
            found = index
            if target < mass:
                break
            target -= mass
    return blocks.call(found, Block.draw, target)
