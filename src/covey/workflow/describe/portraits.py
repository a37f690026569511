"""All that is known of one column, and how far apart it puts the clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.runtime.gate import Floats
from covey.table.spellings import category_key
from covey.workflow.describe.profiles import explained, profile
from covey.workflow.describe.terms import Term, terms_of
from covey.workflow.describe.variables import POOLED, Sample, Variable
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.encodings import LevelEncoding
from covey.workflow.prepare.options import DATE, ORDERED
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.summary.clusters import Profile

# Nobody reads more profiles than this, and a rule gains little from more columns.
_MOST_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Portrait:
    """Arrays have a row for each cluster, then one for noise, and a column for each bin."""

    variable: Variable
    parsing: Parsing
    term: Term
    profile: Profile

    @property
    def shares(self) -> Floats:
        return self.variable.shares

    @cached_property
    def others(self) -> Floats:
        """The shares of everyone but each group."""
        rest = self.variable.counts.sum(axis=0) - self.variable.counts
        return rest / rest.sum(axis=1, keepdims=True).clip(1)

    @cached_property
    def leads(self) -> Floats:
        """Times a cluster's shares, this gives Cliff's delta of that cluster over each group."""
        return 2 * self.shares.cumsum(axis=1) - self.shares - self.shares.sum(axis=1, keepdims=True)

    @cached_property
    def standing_out(self) -> Floats:
        """How far each cluster is from everyone else."""
        return self.distances(self.shares, self.others)[:-1]

    def distances(self, shares: Floats, others: Floats) -> Floats:
        """From 0 to 1: the most by which two groups' shares of a range, or of levels, differ."""
        gaps = shares - others
        if self.variable.levels:
            distances = np.abs(gaps).sum(axis=-1) / 2
        else:
            distances = np.ptp(gaps.cumsum(axis=-1), axis=-1)
        return distances * (shares.any(axis=-1) & others.any(axis=-1))

    def level(self, bin: int) -> str | None:
        """The level in this bin, unless it is the pooled one."""
        codes = np.flatnonzero(self.variable.bin_of == bin)
        return self.variable.levels[codes[0]] if len(codes) and bin != POOLED else None


def portray(
    grouping: Grouping, rows: Places, sample: Sample
) -> tuple[list[Portrait], dict[str, float]]:
    """The used and `compare` columns, best explained first, and how well any left out are."""
    preparation, batch = grouping.preparation, grouping.table.whole.take(rows)
    used = {encoding.parsing.name: encoding.parsing for encoding in preparation.encodings}
    parsings = used | {p.name: p for p in preparation.described if p.name in preparation.compare}
    shares = {name: explained(parsing.read(batch), sample) for name, parsing in parsings.items()}
    # Ties go by name, and not by the order of the columns or by rounding.
    ranked = sorted(shares, key=lambda name: (-round(shares[name], 9), name))
    left_out = {name: shares[name] for name in [n for n in ranked if n in used][_MOST_COLUMNS:]}
    kept = [parsings[name] for name in ranked if name not in left_out]

    roles = {column.name: column.role for column in preparation.columns}
    variables = [Variable.of(parsing.name, parsing.read(batch), sample) for parsing in kept]
    terms = terms_of(
        variables,
        [DATE if parsing.kind == "date" else roles[parsing.name] for parsing in kept],
        [(p.unit or batch.cells.symbol(p.name)) if p.kind == "number" else "" for p in kept],
    )
    orders = {
        encoding.parsing.name: encoding.keys
        for encoding in preparation.encodings
        if isinstance(encoding, LevelEncoding) and roles[encoding.parsing.name] == ORDERED
    }
    portraits = []
    for variable, parsing, term in zip(variables, kept, terms, strict=True):
        name = variable.name
        ranks = [orders[name].index(category_key(v)) for v in variable.levels if name in orders]
        overall, *clusters = profile(variable, ranks)
        record = Profile(
            name, term.role, name in used, term.unit, shares[name], overall, tuple(clusters)
        )
        portraits.append(Portrait(variable, parsing, term, record))
    return portraits, left_out
