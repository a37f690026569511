"""How well the clusters' rules, taken together, can stand in for the model."""

from collections.abc import Sequence

import numpy as np

from covey.workflow.describe.conditions import passing, typed_values
from covey.workflow.grouping import Grouping
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Rule

# Enough rows to give a share to within about half a percentage point.
_MOST_ROWS = 50_000


def rule_agreement(grouping: Grouping, rules: Sequence[Rule]) -> float:
    """The share of clustered rows whose own rule is the most precise of those that they pass."""
    rows = grouping.shuffled[grouping.labels[grouping.shuffled] != NOISE][:_MOST_ROWS]
    batch, found = grouping.table.whole.take(rows), np.full(len(rows), NOISE)
    parsings = {parsing.name: parsing for parsing in grouping.preparation.parsings}
    tests = {(test.column, test.kind) for rule in rules for test in rule.conditions}
    values = {(name, kind): typed_values(batch, parsings[name], kind) for name, kind in tests}
    for label in sorted(range(len(rules)), key=lambda label: -rules[label].precision):
        if conditions := rules[label].conditions:
            passed = [passing(test, values[test.column, test.kind]) for test in conditions]
            found[np.logical_and.reduce([found == NOISE, *passed])] = label
    return float(np.mean(found == grouping.labels[rows]))
