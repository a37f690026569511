"""Each cluster's most typical rows and its nearest neighbour, with what tells the two apart."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.describe.phrasing import percent, told_apart
from covey.workflow.describe.portraits import Portrait
from covey.workflow.describe.traits import NOTABLE
from covey.workflow.describe.vocabulary import compared, level_phrase
from covey.workflow.summary.clusters import Neighbour, Spread, Trait
from covey.workflow.verify.distances import squared_distances

_TYPICAL_ROWS = 3
_MOST_DIFFERENCES = 3

# A row's company is judged by its sixth nearest among so many of its cluster's rows.
_LANDMARKS, _FEWEST_LANDMARKS, _COMPANY = 120, 30, 5


def hearts(
    points: Floats, groups: Integers, blanks: Integers, k: int
) -> tuple[list[Integers], list[int]]:
    """For each cluster, the places of the rows nearest its mean, and the nearest other cluster.

    Rows with the fewest `blanks` come first, since filling a blank moves a row inwards.
    """
    means, spreads, typical = np.empty((k, points.shape[1])), np.empty(k), []
    for cluster in range(k):
        rows = np.flatnonzero(groups == cluster)
        means[cluster] = points[rows].mean(axis=0)
        squares = np.square(points[rows] - means[cluster]).sum(axis=1)
        spreads[cluster] = np.sqrt(squares.mean())
        central = rows[np.lexsort((squares, blanks[rows]))]
        typical.append(_unlike(points, _crowded(points, central, rows[:_LANDMARKS])))
    # This is the Wasserstein distance between round Gaussians. Spread parts rings with one centre.
    places = np.column_stack([means, spreads])
    nearest = []
    for cluster, place in enumerate(places):
        squares = np.square(places - place).sum(axis=1)
        squares[cluster] = np.inf
        nearest.append(int(squares.argmin()))
    return typical, nearest


def _crowded(points: Floats, rows: Integers, landmarks: Integers) -> Integers:
    """Those of the first `rows` and the `landmarks` that have close company, in the rows' order.

    The rows nearest to the mean of a ring or an arc are its oddest.
    """
    if len(landmarks) < _FEWEST_LANDMARKS:
        return rows
    is_landmark = np.isin(rows, landmarks)
    tried = is_landmark | (np.arange(len(rows)) < _LANDMARKS // 4)
    rows, is_landmark = rows[tried], is_landmark[tried]
    squares = squared_distances(points[rows], points[landmarks])
    # A landmark is its own nearest.
    nearest = np.sort(squares, axis=1)[np.arange(len(rows)), _COMPANY + is_landmark]
    return rows[nearest <= np.median(nearest[is_landmark]) + 1e-9 * squares.max()]


def _unlike(points: Floats, rows: Integers) -> Integers:
    """The first few of the rows, without copies."""
    firsts: list[int] = []
    while len(rows) and len(firsts) < _TYPICAL_ROWS:
        firsts.append(rows[0])
        rows = rows[(points[rows] != points[rows[0]]).any(axis=1)]
    return np.array(firsts)


def neighbour(portraits: Sequence[Portrait], cluster: int, other: int, other_id: int) -> Neighbour:
    """How `cluster` differs from `other`."""
    told = [p for p in portraits if p.profile.clusters[cluster] and p.profile.clusters[other]]
    distances = np.array([p.distances(p.shares[cluster], p.shares[other]) for p in told])
    widest = np.argsort(-distances.round(9), kind="stable")[:_MOST_DIFFERENCES]
    found = (
        _difference(told[place], cluster, other)
        for place in widest
        if distances[place] >= max(NOTABLE, distances.max() / 2)
    )
    differences = tuple(filter(None, found))
    if differences:
        text = f"By comparison: {'; '.join(f'{d.phrase} ({d.detail})' for d in differences)}."
    elif told:
        text = "No single column tells the two apart."
    else:
        text = "There are too few rows to compare without showing their values."
    return Neighbour(other_id, differences, text)


def _difference(portrait: Portrait, cluster: int, other: int) -> Trait | None:
    term, name = portrait.term, portrait.variable.name
    ours, theirs = (portrait.profile.clusters[one] for one in (cluster, other))
    own, others = portrait.shares[cluster], portrait.shares[other]
    if not (isinstance(ours, Spread) and isinstance(theirs, Spread)):
        bin = int((own - others).argmax())
        if (level := portrait.level(bin)) is None:
            return None
        detail = f"{percent(own[bin])} against {percent(others[bin])}"
        return Trait(name, f"more often {level_phrase(term, [level])}", detail)
    delta = float(portrait.leads[other] @ own)
    if abs(delta) >= portrait.distances(own, others) / 2:
        phrase = str(compared(term, delta > 0))
        what, values = "median", [ours.median, theirs.median]
        if (ours.median - theirs.median) * delta <= 0:
            what, values = "mean", [ours.mean, theirs.mean]
        return Trait(
            name, phrase, f"{what} {' against '.join(told_apart(values, term.role, term.unit))}"
        )
    ends = told_apart([ours.lower, ours.upper, theirs.lower, theirs.upper], term.role, term.unit)
    is_wider = ours.upper - ours.lower > theirs.upper - theirs.lower
    phrase = f"{'more' if is_wider else 'less'} varied {term.words}"
    return Trait(name, phrase, "middle half {} to {} against {} to {}".format(*ends))
