"""Where a cluster lies, as one trait in place of a latitude and a longitude."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.describe.portraits import Portrait
from covey.workflow.describe.traits import Mark
from covey.workflow.describe.variables import Sample, Variable
from covey.workflow.describe.vocabulary import Phrase
from covey.workflow.lengths import length_text, spot_text
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.globe import KM_PER_DEGREE, Spot

# A spot stands for a cluster that is nearer to it than the other rows are, by this Cliff's delta.
# A belt or a whole coast is better called "northern" or "eastern".
_GATHERED = 0.7

# A cluster with half of its rows farther than this many kilometres from its middle is not near it.
_NEAR = 1000

# Four decimals of a degree are about ten metres.
_MOST_DECIMALS = 4


def with_places(
    marks: Sequence[Mark], portraits: Sequence[Portrait], preparation: Preparation, cluster: int
) -> list[Mark]:
    """The cluster's marks, with one for each position at which it gathers."""
    told = {p.variable.name: p for p in portraits if p.profile.clusters[cluster]}
    kept = list(marks)
    for position in preparation.positions:
        pair = [told[p.name] for p in (position.partner, position.parsing) if p.name in told]
        if len(pair) == 2 and (mark := _place_mark(pair, cluster, len(preparation.positions) > 1)):
            kept = [mark, *(other for other in kept if other.portrait not in pair)]
    return kept


def _place_mark(pair: Sequence[Portrait], cluster: int, is_one_of_many: bool) -> Mark | None:
    sample = pair[0].variable.sample
    latitudes, longitudes = (_values(portrait.variable) for portrait in pair)
    known = ~np.isnan(latitudes + longitudes)
    own = known & (sample.groups == cluster)
    if own.sum() < sample.fewest:
        return None
    middle = Spot.amid(latitudes[own], longitudes[own])
    distances = middle.distances(latitudes, longitudes)
    apart = _farther(distances, own, known, sample)
    others = sample.sizes * (np.arange(len(apart)) != cluster)
    if (strength := float(apart @ others / (others.sum() or 1))) < _GATHERED:
        return None
    radius = float(np.median(distances[own]))
    decimals = int(np.clip(np.ceil(np.log10(KM_PER_DEGREE / max(radius, 1e-9))), 0, _MOST_DECIMALS))
    first, second = (portrait.term.words.split() for portrait in pair)
    whose = [word for word in first if word in second] if is_one_of_many else []
    words = " ".join(
        [
            *whose,
            "near" if radius < _NEAR else "around",
            spot_text(middle.latitude, middle.longitude, decimals),
        ]
    )
    detail = f"half of the rows within {length_text(max(radius, 0.001))}"
    return Mark(pair[0], Phrase("", words), detail, strength, apart.clip(0))


def _values(variable: Variable) -> Floats:
    return np.append(variable.numbers, np.nan)[variable.codes]


def _farther(distances: Floats, own: Mask, known: Mask, sample: Sample) -> Floats:
    """For each group, Cliff's delta of its distances over those of the cluster's `own` rows."""
    ours, groups = np.sort(distances[own]), sample.groups[known]
    passed = ours.searchsorted(distances[known]) + ours.searchsorted(distances[known], "right")
    sums = np.bincount(groups, passed / len(ours) - 1, sample.k + 1)
    return sums / np.bincount(groups, minlength=sample.k + 1).clip(1)
