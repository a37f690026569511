"""Draws the sample and gathers the candidates that are proposed on every run."""

from collections.abc import Mapping
from typing import NamedTuple

from covey.table.source import Table
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.variants import USUAL
from covey.workflow.propose import Brief, Offer, propose
from covey.workflow.sample import DRAWN_WIDTH, Sample, sample_of
from covey.workflow.sampling import sampled_rows
from covey.workflow.search import Search, usual_counts

# Candidates are proposed and scored on this many rows. Narrow rows are cheap, and their shapes
# need more to show. Many clusters need more too.
_ROWS, _DRAWN_ROWS = 2_000, 4_000
_ROWS_PER_CLUSTER = 12


class Contest(NamedTuple):
    """The `sample` holds the table's data rows at `rows`."""

    rows: Places
    sample: Sample
    offers: list[Offer]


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
    counts, most = usual_counts(len(rows), sample.distinct)
    offers = propose(sample, Brief(counts, most, search.seed, sample.design), tidy=True) if counts else []
    return Contest(rows, sample, [offer for offer in offers if offer.candidate.k > 1])
