"""A row's blanks are filled from the nearest donor, as `fill_blanks` does it."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from covey.runtime.gate import Floats
from covey.storage.sql.columns import Feature
from covey.storage.sql.steps import Plan, Step
from covey.storage.sql.terms import (
    Term,
    call,
    cases,
    is_null,
    least,
    looked_up,
    name,
    number,
    plus,
    squared,
    total,
)
from covey.workflow.prepare.donors import TIE_BREAK

_CHECKED = Step((4,), "checked", "A row with a blank takes values from the nearest typical row.")
_COMPARED = Step((5,), "compared", "Its distance from each, in the columns that it has.")
_MATCHED = Step((6,), "matched")


def first_least(plan: Plan, aliases: Sequence[str], answers: Sequence[int]) -> Term:
    """The answer that goes with the smallest value. Of equal ones, the first wins."""
    branches = [(name(alias), number(n)) for alias, n in zip(aliases, answers, strict=True)]
    smallest = least([name(alias) for alias in aliases], plan.engine.least)
    return cases(branches[:-1], branches[-1][1], of=smallest)


def nearest_donor(plan: Plan, features: Sequence[Feature], donated: Sequence[Floats]) -> str:
    """Name the donor's number. `donated` has the donors' coordinates in each feature."""
    blank = [cases([(is_null(feature.alias), number(1))], number(0)) for feature in features]
    blanks = plan.define(_CHECKED, "blanks", total(blank))
    donors = np.hstack(donated)
    tie_break = TIE_BREAK * ((donors - donors.mean(axis=0)) ** 2).max()
    distances = []
    for place in range(len(donors)):
        gaps = [_gap(one, values[place]) for one, values in zip(features, donated, strict=True)]
        has_blank = exp.GT(this=name(blanks), expression=number(0))
        distance = cases([(has_blank, plus(total(gaps), place * tie_break))], None)
        distances.append(plan.define(_COMPARED, "gap", distance))
    return plan.define(_MATCHED, "donor", first_least(plan, distances, range(len(distances))))


def _gap(feature: Feature, donor: Floats) -> Term:
    if feature.points is None:
        return call("COALESCE", squared(plus(name(feature.alias), -donor[0])), number(0))
    return looked_up(feature.alias, ((feature.points - donor) ** 2).sum(axis=1).tolist(), 0)


def filled(feature: Feature, axis: int, donor: str, donated: Floats) -> Term:
    """One of a feature's coordinates, with the donor's value for a blank."""
    given = looked_up(donor, donated[:, axis].tolist())
    if feature.points is None:
        return call("COALESCE", name(feature.alias), given)
    own = looked_up(feature.alias, feature.points[:, axis].tolist())
    return cases([(is_null(feature.alias), given)], own)
