"""Each algorithm proposes partitions of a sample."""

from collections.abc import Callable, Iterable, Sequence

from covey.errors import CoveyError
from covey.runtime.gate import Floats
from covey.workflow.propose.candidate import Candidate
from covey.workflow.propose.density import propose_dbscan, propose_hdbscan
from covey.workflow.propose.kmeans import propose_kmeans
from covey.workflow.propose.mixture import propose_mixtures
from covey.workflow.propose.ward import propose_ward
from covey.workflow.search import Search

__all__ = ["PROPOSERS", "Candidate", "proposers_for"]

# From the sample, the values of k to try, and the rest of the search.
Proposer = Callable[[Floats, Sequence[int], Search], Iterable[Candidate]]

PROPOSERS: dict[str, Proposer] = {
    "kmeans": propose_kmeans,
    "gmm": propose_mixtures,
    "dbscan": propose_dbscan,
    "hdbscan": propose_hdbscan,
    "ward": propose_ward,
}


def proposers_for(algorithm: str) -> list[Proposer]:
    """The proposer of that name, or those that "auto" tries."""
    if algorithm == "auto":
        return [propose_kmeans]
    if not isinstance(algorithm, str) or algorithm not in PROPOSERS:
        names = ", ".join(["auto", *PROPOSERS])
        raise CoveyError(f'There is no algorithm "{algorithm}". Choose one of: {names}.')
    return [PROPOSERS[algorithm]]
