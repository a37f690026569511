"""Each cluster's rule: found on a sample, given round thresholds, and scored on all the rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.table.cells import Batch, Labels
from covey.workflow.describe.conditions import TypedColumn, passing, typed_values
from covey.workflow.describe.portraits import Portrait
from covey.workflow.describe.rule_search import TEST_COST, RuleSearch, Test
from covey.workflow.describe.rule_text import rule_text
from covey.workflow.describe.sql import conditions_sql
from covey.workflow.describe.thresholds import round_threshold
from covey.workflow.describe.variables import POOLED, Sample
from covey.workflow.describe.vocabulary import answer_of
from covey.workflow.grouping import Grouping
from covey.workflow.summary.clusters import Condition, Rule, ValueKind

# A rule stands for its cluster from this F1, if that also closes this share of what taking every
# row leaves to gain. The outer of two rings reaches about 0.7, where taking every row scores 0.67.
_FITTING_F1, _FITTING_GAIN = 0.75, 0.3

_NO_FIT = "No short rule fits."
_WITHHELD = "No rule is given for so few rows, since it would show their values."


@dataclass(frozen=True, eq=False)
class _Clause:
    """A `test` of the search, with the rows of the sample that now pass it."""

    test: Test
    column: TypedColumn
    passed: Mask


def rules_of(
    grouping: Grouping,
    portraits: Sequence[Portrait],
    withheld: Collection[int],
) -> list[Rule]:
    """A rule for each cluster. Those that are `withheld` get one with no conditions."""
    portraits = sorted(portraits, key=_may_not_apply)
    columns = [TypedColumn(p.variable, p.parsing, grouping.table) for p in portraits]
    terms, sample = {p.variable.name: p.term for p in portraits}, columns[0].variable.sample
    search = RuleSearch([column.variable for column in columns], sample)
    found = [
        () if cluster in withheld else _conditions(search, columns, sample, cluster)
        for cluster in range(grouping.k)
    ]
    by_name = {column.variable.name: column for column in columns}
    selected, hits = _counts(grouping, by_name, found)
    sizes = np.bincount(grouping.labels + 1)[1:].tolist()
    rules = []
    for cluster, (conditions, size) in enumerate(zip(found, sizes, strict=True)):
        scores = hits[cluster] / max(1, selected[cluster]), hits[cluster] / size
        text = rule_text(conditions, terms)
        rule = Rule(text, conditions_sql(conditions), *scores, True, conditions)
        unaided = 2 * size / (size + grouping.table.rows)
        if cluster in withheld:
            rule = replace(rule, text=_WITHHELD, fits=False)
        elif rule.f1 < max(_FITTING_F1, unaided + _FITTING_GAIN * (1 - unaided)):
            closest = f" The closest is: {rule_text(conditions, terms, opens=False)}"
            rule = replace(rule, text=_NO_FIT + closest * bool(conditions), fits=False)
        rules.append(rule)
    return rules


def _may_not_apply(portrait: Portrait) -> bool:
    """Whether a column is yes, no or something else. It loses ties: "is yes or no" says little."""
    answers = {answer_of(portrait.term, level) for level in portrait.variable.levels[:POOLED]}
    return len(answers) == 3


def _conditions(
    search: RuleSearch, columns: Sequence[TypedColumn], sample: Sample, cluster: int
) -> tuple[Condition, ...]:
    fitting = _Fitting(sample, cluster)
    clauses = max(
        (
            fitting.sharpened([_clause(test, columns) for test in tests])
            for tests in search.rules(cluster)
        ),
        key=lambda clauses: round(fitting.f1(clauses) - search.cost(c.test for c in clauses), 9),
    )
    # The most telling column comes first, and a column's lower bound just before its upper one.
    alone = {c.test.variable: 0.0 for c in clauses}
    for variable in alone:
        alone[variable] = fitting.f1([c for c in clauses if c.test.variable == variable])
    clauses.sort(key=lambda c: (-alone[c.test.variable], c.test.variable, not c.test.negated))
    return tuple(fitting.rounded(clauses))


def _clause(test: Test, columns: Sequence[TypedColumn]) -> _Clause:
    column = columns[test.variable]
    return _Clause(test, column, test.passing.take(column.variable.bins))


class _Fitting:
    """Fits one cluster's clauses to the sample's exact values."""

    def __init__(self, sample: Sample, cluster: int) -> None:
        self._weights, self._size = sample.weights, sample.sizes[cluster]
        self._hits = np.where(sample.groups == cluster, sample.weights, 0)

    def f1(self, clauses: Sequence[_Clause]) -> float:
        rows = self._rows(clauses)
        return float(2 * self._hits[rows].sum() / (self._size + self._weights[rows].sum()))

    def sharpened(self, clauses: list[_Clause]) -> list[_Clause]:
        """With each threshold at its best, and without the clauses that then add too little."""
        for place, clause in enumerate(clauses):
            if len(clause.column.variable.numbers) > 1:
                clauses[place] = _cut_at(
                    clause, 1 + int(self._scores(clause, clauses)[1:-1].argmax())
                )
        while len(clauses) > 1:
            shorter = max(([c for c in clauses if c is not out] for out in clauses), key=self.f1)
            if self.f1(shorter) < self.f1(clauses) - TEST_COST:
                break
            clauses = shorter
        return clauses

    def rounded(self, clauses: list[_Clause]) -> list[Condition]:
        conditions = []
        for place, clause in enumerate(clauses):
            test, column, variable = clause.test, clause.column, clause.column.variable
            if variable.levels:
                conditions.append(_level_condition(clause))
            elif len(variable.numbers) > 1:
                scores = self._scores(clause, clauses)
                threshold = round_threshold(variable.numbers, scores, column.scale, test.negated)
                clauses[place] = _cut_at(clause, threshold.cut)
                conditions.append(column.bound(threshold, test.negated, test.or_blank))
        return conditions

    def _rows(self, clauses: Sequence[_Clause]) -> np.ndarray:
        passed = np.ones(len(self._hits), bool)
        for clause in clauses:
            passed &= clause.passed
        return np.flatnonzero(passed)

    def _scores(self, clause: _Clause, clauses: Sequence[_Clause]) -> Floats:
        """The rule's F1 for each number of the clause's values that could lie below its cut."""
        rows = self._rows([other for other in clauses if other is not clause])
        variable = clause.column.variable
        codes, passed = variable.codes[rows], []
        for weights in (self._hits, self._weights):
            counts = np.bincount(codes + 1, weights[rows], variable.blank + 2)
            below = np.cumsum(counts[:-1])
            side = below[-1] - below if clause.test.negated else below
            passed.append(side + counts[-1] * clause.test.or_blank)
        return 2 * passed[0] / (self._size + passed[1])


def _cut_at(clause: _Clause, cut: int) -> _Clause:
    variable, test = clause.column.variable, clause.test
    passed = (variable.codes >= cut) == test.negated
    passed[variable.codes == variable.blank] = test.or_blank
    return replace(clause, passed=passed)


def _level_condition(clause: _Clause) -> Condition:
    """Lists the levels that pass or those that do not, whichever is plainer."""
    variable, test = clause.column.variable, clause.test
    passes = test.passing[variable.bin_of[:-1]]
    negated = bool(passes.sum() > (~passes).sum() + 1)
    # Pooled levels are never listed, and a list cannot be empty.
    negated = (test.negated if POOLED in variable.bin_of else negated) and not passes.all()
    listed = [variable.levels[code] for code in np.flatnonzero(passes != negated)]
    return clause.column.among(listed, negated, test.or_blank)


def _counts(
    grouping: Grouping, columns: Mapping[str, TypedColumn], rules: Sequence[Sequence[Condition]]
) -> tuple[list[int], list[int]]:
    """How many of all the rows each rule selects, and how many of those are in its cluster."""

    def read(batch: Batch, name: str, kind: ValueKind) -> Floats | Labels:
        return typed_values(batch, columns[name].parsing, kind)

    selected, hits, done = [0] * len(rules), [0] * len(rules), 0
    for batch in grouping.table.batches():
        values, labels = cache(partial(read, batch)), grouping.labels[done : done + len(batch)]
        for cluster, conditions in enumerate(rules):
            passed = np.ones(len(batch), bool)
            for condition in conditions:
                passed &= passing(condition, values(condition.column, condition.kind))
            selected[cluster] += int(np.count_nonzero(passed))
            hits[cluster] += int(np.count_nonzero(passed & (labels == cluster)))
        done += len(batch)
    return selected, hits
