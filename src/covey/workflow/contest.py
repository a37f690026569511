"""Draws the sample and gathers the candidates: those of every run, and those asked for."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from covey.errors import CoveyError
from covey.table.source import Table
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.variants import USUAL
from covey.workflow.propose import PLAN, Brief, Candidate, Offer, propose
from covey.workflow.propose.names import ALGORITHMS
from covey.workflow.sample import DRAWN_WIDTH, Sample, sample_of
from covey.workflow.sampling import sampled_rows
from covey.workflow.search import DENSITY, Search, usual_counts

# Candidates are proposed and scored on this many rows. Narrow rows are cheap, and their shapes
# need more to show. Many clusters need more too.
_ROWS, _DRAWN_ROWS = 2_000, 4_000
_ROWS_PER_CLUSTER = 12


class Contest(NamedTuple):
    """The `sample` holds the table's data rows at `rows`.

    The first `standing` of the `offers` are made whatever the user asked for.
    """

    rows: Places
    sample: Sample
    offers: list[Offer]
    standing: int


def open_contest(
    table: Table,
    preparations: Mapping[str, Preparation],
    shuffled: Places,
    search: Search,
    *,
    derived: bool = True,
) -> Contest:
    """With `derived` false, distances stay as the preparations give them."""
    usual = preparations[USUAL]
    is_drawn = usual.width <= DRAWN_WIDTH
    size = _DRAWN_ROWS if is_drawn else _ROWS
    size = max(size, _ROWS_PER_CLUSTER * search.asked[-1]) if search.asked else size
    rows = sampled_rows(table, usual, shuffled, size, search)
    shown = {USUAL: usual} if is_drawn and table.bare else preparations
    sample = sample_of(shown, table.whole.take(rows), derived=derived)
    wanted = search.counts(sample.distinct)
    counts, most = usual_counts(len(rows), sample.distinct)
    brief = Brief(counts, most, search.seed, sample.design, search.eps or 0.0)
    offers = propose(sample, brief, tidy=True) if counts else []
    offers = [offer for offer in offers if offer.candidate.k > 1]
    extras = _extras(sample, offers, search, brief._replace(counts=wanted, most=0))
    return Contest(rows, sample, offers + extras, len(offers))


def _extras(sample: Sample, offers: list[Offer], search: Search, brief: Brief) -> list[Offer]:
    """Offers for each algorithm and k that was asked for and has none yet."""

    def is_met(found: list[Offer], algorithm: str) -> bool:
        return any(search.admits(offer.candidate, algorithm) for offer in found)

    if not search.asked and is_met(offers, search.algorithm):
        return []
    extras = []
    for name in ALGORITHMS.keys() - DENSITY if search.algorithm == "auto" else [search.algorithm]:
        held = {one.k for _, one, _ in offers if one.algorithm == name}
        if missing := [k for k in brief.counts if k > 1 and k not in held]:
            extras += propose(sample, brief._replace(counts=missing), [name], tidy=False)
    extras = [offer for offer in extras if offer.candidate.k > 1]
    extras.sort(key=lambda offer: PLAN.index(offer.step))
    if is_met(offers + extras, search.algorithm):
        return extras
    if brief.counts[0] == 1 or (search.algorithm in DENSITY and not search.asked):
        step = next(step for step in PLAN if search.algorithm in ("auto", step.algorithm))
        whole = np.zeros(len(sample.twins), np.int32)
        return [Offer(step, Candidate(step.algorithm, sample.usual, whole), 1)]
    if search.algorithm in DENSITY:
        low, high = brief.counts[0], brief.counts[-1]
        raise CoveyError(
            f"{ALGORITHMS[search.algorithm]} finds its own number of clusters, and no setting "
            f"gives {low if low == high else f'{low} to {high}'}. Leave k out, or use another "
            "algorithm."
        )
    return propose(sample, brief, ["kmeans"], tidy=False)
