"""Why the winner won, and what is doubtful about the choice, in plain words."""

from collections.abc import Sequence

import numpy as np

from covey.workflow.choose.standings import Standings
from covey.workflow.propose import Candidate
from covey.workflow.propose.names import ALGORITHMS, VIEWS
from covey.workflow.search import MOST_CLUSTERS, MOST_UNASKED, Search
from covey.workflow.summary.choice import Trial

# Two partitions that agree this well are the same answer.
_SAME = 0.9

# Another answer is much better if its log odds are this much higher and its borders look real.
_MUCH_BETTER, _LOOKS_REAL = 3.0, 0.8


def reason_for(
    standings: Standings,
    place: int,
    winner: Candidate,
    trials: Sequence[Trial],
    search: Search,
    *,
    sliced: bool,
) -> str:
    if sliced:
        return (
            "No natural groups were found, and the grouping that ranked first was too lopsided or "
            f"too unsteady to use. k-means cut the rows into {winner.k} even slices instead."
        )
    if len(standings.offers) == 1 or winner.k == 1:
        return f"With these settings, {ALGORITHMS[winner.algorithm]} gives only this grouping."
    admitted = standings.admitted(search)
    counts = sorted({standings.offers[i].candidate.k for i in admitted})
    span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    field = f"Of {len(admitted)} groupings with {span} clusters, this one ranked first"
    sentences = [
        field + _grounds(standings, place) if len(admitted) > 1 else "One grouping was asked for.",
        f"It was found by {ALGORITHMS[winner.algorithm]} on {VIEWS[winner.view.name]}"
        + _backing(standings, place),
    ]
    if added := winner.k - standings.offers[place].candidate.k:
        groups = (
            "One small, far-off group was" if added == 1 else f"{added} small, far-off groups were"
        )
        sentences.append(f"{groups} then set apart.")
    if len(counts) > 1:
        sentences.append(_silhouette(winner, [trial for trial in trials if trial.k in counts]))
    return " ".join(filter(None, sentences))


def _grounds(standings: Standings, place: int) -> str:
    """How its weakest border compares with those of the best finer answer."""
    k, others = standings.offers[place].candidate.k, standings.agreement[place] < _SAME
    finer = np.flatnonzero(others & [offer.candidate.k > k for offer in standings.offers])
    if standings.weakest[place] < 1 / 2:
        return ", as the best balance of firm borders and clusters that hold together."
    if len(finer) and standings.weakest[finer[standings.odds[finer].argmax()]] < 1 / 2:
        return ": each of its borders looks like a real gap, and finer ones cut through a group."
    return ": each of its borders looks like a real gap."


def _backing(standings: Standings, place: int) -> str:
    alike = {
        standings.offers[i].candidate.algorithm
        for i in np.flatnonzero(standings.agreement[place] >= _SAME).tolist()
    }
    others = len(alike) - 1
    return (
        f", and {others} other algorithm{'s' * (others > 1)} found much the same."
        if others
        else "."
    )


def _silhouette(winner: Candidate, trials: Sequence[Trial]) -> str:
    measured = {trial.k: trial.silhouette for trial in trials if trial.silhouette is not None}
    if len(measured) < 2:
        return ""
    if (roundest := max(measured, key=measured.__getitem__)) == winner.k:
        return "The silhouette agrees."
    return f"The silhouette, which favours round clusters, would pick {roundest}."


def edge_warning(winner: Candidate, search: Search) -> str | None:
    asked, k = search.asked or range(2, MOST_UNASKED + 1), winner.k
    if len(asked) > 1 and 2 < k == asked[0]:
        side, wider = "smallest", f"2-{asked[-1]}"
    elif len(asked) > 1 and k == asked[-1] < min(MOST_CLUSTERS, len(winner.labels)):
        side, wider = "largest", f"{asked[0]}-{min(2 * k, MOST_CLUSTERS)}"
    else:
        return None
    return (
        f"The best k, {k}, is the {side} in the range, so a better one may lie past that edge. "
        f"Try k {wider}."
    )


def stand_in(winner: Candidate, search: Search) -> str | None:
    if search.algorithm in ("auto", winner.algorithm):
        return None
    return (
        f"These rows cannot be cut into {winner.k} clusters by {ALGORITHMS[search.algorithm]}, so "
        "k-means was used. Try a smaller k."
    )


def better_elsewhere(standings: Standings, place: int, search: Search) -> str | None:
    best = int(standings.odds.argmax())
    if (
        (search.algorithm == "auto" and search.asked is None)
        or standings.agreement[place, best] >= _SAME
        or standings.weakest[best] < _LOOKS_REAL
        or standings.odds[best] < standings.odds[place] + _MUCH_BETTER
    ):
        return None
    one = standings.offers[best].candidate
    forced = ["k"] * (one.k not in (search.asked or [one.k]))
    forced += ["the algorithm"] * (search.algorithm not in ("auto", one.algorithm))
    return (
        f"A much better answer lies outside what was asked for: {one.k} clusters, by "
        f"{ALGORITHMS[one.algorithm]}. Leave out {' and '.join(forced) or 'k'} to get it."
    )
