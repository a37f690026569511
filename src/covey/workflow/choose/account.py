"""The record of a choice: what was tried, why the winner won, and what else would do."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from covey.runtime.gate import Integers
from covey.workflow.choose.reasons import better_elsewhere, edge_warning, reason_for, stand_in
from covey.workflow.choose.standings import Standings
from covey.workflow.prepare.variants import USUAL
from covey.workflow.propose import Candidate
from covey.workflow.propose.names import ALGORITHMS, VIEWS
from covey.workflow.search import Search
from covey.workflow.separation import clustered_silhouettes, unexplained
from covey.workflow.summary import NOISE
from covey.workflow.summary.choice import Choice, RunnerUp, Trial

Relation = Literal["coarser", "finer", "different"]

# A runner-up agrees less than this with the winner, and with every other runner-up.
_DIFFERENT = 0.8
_MOST_RUNNERS_UP = 4

# Scores are odds against the best, flattened by this root so that the also-rans can be told apart.
_FLATTENING = 8

# The curves by k are measured on this many rows.
_CURVE_ROWS = 1000


class Account(NamedTuple):
    """`runners_up` holds the candidates behind those of the `choice`."""

    choice: Choice
    runners_up: list[Candidate]
    warnings: tuple[str, ...]


def account_of(
    standings: Standings, place: int, winner: Candidate, search: Search, rows: int, *, sliced: bool
) -> Account:
    """`winner` is the offer at `place` as it was finished. The table has `rows` rows."""
    bests = _best_of_each_cell(standings, search)
    bests[winner.algorithm, winner.k] = place
    bests = {cell: i for cell, i in bests.items() if i != place or cell[1] == winner.k}
    trials = _trials(standings, bests, place, winner)
    others = _runners_up(standings, [i for i in bests.values() if i != place], place, winner.k)
    edge = None if sliced else edge_warning(winner, search)
    choice = Choice(
        algorithm=winner.algorithm,
        method=f"{ALGORITHMS[winner.algorithm]} on {VIEWS[winner.view.name]}",
        view=winner.view.name,
        k=winner.k,
        parameters={name: float(value) for name, value in winner.parameters.items()},
        at_edge=edge is not None,
        sliced=sliced,
        reason=reason_for(standings, place, winner, trials, search, sliced=sliced),
        tried=trials,
        runners_up=tuple(_runner_up(standings, i, place, winner.k) for i in others),
        rows=len(winner.labels),
        sampled=len(winner.labels) < rows,
    )
    remarks = edge, stand_in(winner, search), better_elsewhere(standings, place, search)
    candidates = [standings.offers[i].candidate for i in others]
    return Account(choice, candidates, tuple(filter(None, remarks)))


def _best_of_each_cell(standings: Standings, search: Search) -> dict[tuple[str, int], int]:
    """For each algorithm and k, the offer that asking for those two would select."""
    cells: dict[tuple[str, int], list[int]] = {}
    for place, (_, candidate, _) in enumerate(standings.offers):
        cells.setdefault((candidate.algorithm, candidate.k), []).append(place)
    return {
        (name, k): standings.best_of(places, replace(search, algorithm=name, asked=range(k, k + 1)))
        for (name, k), places in cells.items()
    }


def _score(standings: Standings, place: int) -> float:
    return round(
        float(np.exp((standings.odds[place] - max(0, standings.odds.max())) / _FLATTENING)), 3
    )


def _trials(
    standings: Standings, bests: dict[tuple[str, int], int], place: int, winner: Candidate
) -> tuple[Trial, ...]:
    points, trials = winner.view.points[:_CURVE_ROWS], []
    measured: set[int] = set()
    for i in sorted(bests.values(), key=lambda i: (i != place, -standings.odds[i])):
        one = winner if i == place else standings.offers[i].candidate
        silhouette = left = None
        if one.k not in measured:
            measured.add(one.k)
            values = clustered_silhouettes(points, one.labels[:_CURVE_ROWS])
            silhouette = None if values is None else round(float(values.mean()), 4)
        if silhouette is not None or one.k == 1 or one.algorithm == "kmeans":
            left = round(unexplained(points, one.labels[:_CURVE_ROWS]), 4)
        noise = 0.0 if one.noise is None else round(float(one.noise.mean()), 4)
        score = _score(standings, i)
        trials.append(
            Trial(one.algorithm, one.view.name, one.k, score, silhouette, left, noise, i == place)
        )
    return tuple(trials)


def _relation(k: int, winners: int) -> Relation:
    return "coarser" if k < winners else "finer" if k > winners else "different"


def _runners_up(standings: Standings, places: list[int], winner: int, k: int) -> list[int]:
    """The best coarser and the best finer answer, and then the best of the rest."""
    waiting = sorted(
        (i for i in places if np.isfinite(standings.odds[i])), key=lambda i: -standings.odds[i]
    )
    taken = [winner]
    for wanted in ("coarser", "finer", *[None] * _MOST_RUNNERS_UP):
        waiting = [i for i in waiting if standings.agreement[i, taken].max() < _DIFFERENT]
        suited = (
            i for i in waiting if wanted in (None, _relation(standings.offers[i].candidate.k, k))
        )
        if (found := next(suited, None)) is not None:
            taken.append(found)
    return sorted(taken[1 : 1 + _MOST_RUNNERS_UP], key=lambda i: -standings.odds[i])


def _runner_up(standings: Standings, place: int, winner: int, k: int) -> RunnerUp:
    one, agreement = standings.offers[place].candidate, float(standings.agreement[place, winner])
    relation, method = _relation(one.k, k), f"{ALGORITHMS[one.algorithm]} on {VIEWS[one.view.name]}"
    return RunnerUp(
        one.algorithm, one.k, relation, round(agreement, 3), _score(standings, place), method
    )


def settled_choice(labels: Integers, parameters: dict[str, float], length: str | None) -> Choice:
    """The record of DBSCAN on all the rows, at an eps that the user gave, perhaps as a length."""
    eps = length or f"{parameters['eps']:g}"
    k, noise = int(labels.max()) + 1, round(float((labels == NOISE).mean()), 4)
    return Choice(
        algorithm="dbscan",
        method=f"{ALGORITHMS['dbscan']} on {VIEWS[USUAL]}",
        view=USUAL,
        k=k,
        parameters=parameters,
        at_edge=False,
        sliced=False,
        reason=f"The clusters are where the rows are dense, at the given eps of {eps}.",
        tried=(Trial("dbscan", USUAL, k, 1.0, None, None, noise, chosen=True),),
        runners_up=(),
        rows=len(labels),
        sampled=False,
    )
