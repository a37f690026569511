"""The steps behind a graph of embeddings: picking neighbours, and laying the graph out flat."""

from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def keep_largest(scores: Floats, first: int, places: Integers, kept: Floats) -> None:
    """Add to each row's largest scores so far, `kept` in falling order with their `places`.

    The columns of `scores` count from `first`. Of equal scores, the earlier stays ahead.
    """
    last = places.shape[1] - 1
    for row in range(len(scores)):
        bar = kept[row, last]
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if score > bar:
                slot = last
                while slot > 0 and kept[row, slot - 1] < score:
                    kept[row, slot], places[row, slot] = kept[row, slot - 1], places[row, slot - 1]
                    slot -= 1
                kept[row, slot], places[row, slot] = score, first + column
                bar = kept[row, last]


@kernel
def pull_and_push(places: Floats, friends: Integers, strangers: Integers, rate: float) -> None:
    """Move each row of `places` toward its one of `friends`, and away from its `strangers`."""
    for row in range(len(places)):
        other = friends[row]
        across, up = places[row, 0] - places[other, 0], places[row, 1] - places[other, 1]
        # Capped, so that the two cannot pass each other.
        pull = min(2 * rate / (1 + across * across + up * up), 0.5)
        places[other, 0] += pull * across
        places[other, 1] += pull * up
        x, y = places[row, 0] - pull * across, places[row, 1] - pull * up
        for slot in range(strangers.shape[1]):
            other = strangers[row, slot]
            across, up = x - places[other, 0], y - places[other, 1]
            square = across * across + up * up
            push = 2 * rate / ((0.1 + square) * (1 + square))
            x, y = x + push * across, y + push * up
        places[row, 0], places[row, 1] = x, y
