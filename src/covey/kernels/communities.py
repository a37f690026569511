"""The local moves of the Louvain method."""

from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def move_nodes(
    starts: Integers,
    targets: Integers,
    weights: Floats,
    volumes: Floats,
    price: float,
    labels: Integers,
    totals: Floats,
    pulls: Floats,
) -> int:
    """Move each node in turn to the community that gains most, and return how many moved.

    A node gains the weight of its edges into a community, less `price` times the product of their
    volumes. `totals` holds the communities' volumes. `pulls` starts and ends as zeros.
    """
    moved = 0
    for node in range(len(labels)):
        home = labels[node]
        for edge in range(starts[node], starts[node + 1]):
            pulls[labels[targets[edge]]] += weights[edge]
        totals[home] -= volumes[node]
        cost = price * volumes[node]
        best, most = home, pulls[home] - cost * totals[home]
        for edge in range(starts[node], starts[node + 1]):
            other = labels[targets[edge]]
            if pulls[other] > 0 and pulls[other] - cost * totals[other] > most:
                best, most = other, pulls[other] - cost * totals[other]
            pulls[other] = 0
        totals[best] += volumes[node]
        labels[node] = best
        moved += best != home
    return moved
