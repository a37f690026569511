"""k-means for each k on the sample, and the winner's centres refined on all rows."""

from collections.abc import Iterator, Sequence

from covey.algorithms.kmeans import kmeans
from covey.runtime.gate import Floats
from covey.runtime.progress import announce
from covey.workflow.propose.candidate import Candidate
from covey.workflow.search import Search

# Seedings for each k. One alone often leaves two groups joined and a third split.
_STARTS = 4


def propose_kmeans(sample: Floats, counts: Sequence[int], search: Search) -> Iterator[Candidate]:
    """One candidate for each k in `counts`."""
    for done, k in enumerate(counts):
        announce("Trying k-means", done, len(counts))
        fit = kmeans(sample, k, search.random_state(k), starts=_STARTS, tol=0)
        yield Candidate("kmeans", fit.labels, centres=fit.centres)
