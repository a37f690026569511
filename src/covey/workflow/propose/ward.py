"""One tree of the sample by Ward's method, cut at each k."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.propose.candidate import Candidate
from covey.workflow.search import Search


def propose_ward(sample: Floats, counts: Sequence[int], search: Search) -> Iterator[Candidate]:
    """One candidate for each k in `counts`."""
    # Imported here because it brings in SciPy, which a plain run does without.
    from covey.algorithms.hierarchy import cut, link_rows

    n = len(sample)
    merges = link_rows(sample, "ward") if n > 1 else np.empty((0, 4))
    for k in counts:
        labels = cut(merges[:, :2].astype(np.intp), n, k)
        yield Candidate("ward", labels)
