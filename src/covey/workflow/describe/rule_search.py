"""The few tests that together best pick out a cluster, by beam search over binned columns.

A test added early can only lose members, so the beam first favours recall and ends on F1. The best
rules are then improved by swapping one test at a time.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.describe.variables import BINS, POOLED, Sample, Variable

# How much more a member missed counts than an outsider let in, at each of the four steps.
_RECALL_WEIGHTS = (6.0, 3.0, 1.7, 1.0)

# A test is worth its words if it adds this much to F1. "Or blank" must add as much, and each
# further level in a list a little.
TEST_COST = 0.008
_LEVEL_COST = 0.003
_MOST_LEVELS = 5

# This many members, and as many outsiders, are enough to rank the next tests.
_COUNTED_ROWS = 1000

# The beam is as wide as this many columns times clusters allow.
_EFFORT, _NARROWEST, _WIDEST = 1200, 2, 8


class Test(NamedTuple):
    """The rows of a `variable` whose bins are among the `bins`, or are not if it is `negated`.

    For a number, `bins` are the lowest ones. A blank passes only if `or_blank` is true.
    """

    variable: int
    bins: tuple[int, ...]
    negated: bool
    or_blank: bool

    @property
    def passing(self) -> Mask:
        passing = np.full(BINS + 1, self.negated)
        passing[list(self.bins)] = not self.negated
        passing[BINS] = self.or_blank
        return passing


class _Path(NamedTuple):
    """The rows that pass `tests`."""

    tests: tuple[Test, ...]
    members: Integers
    outsiders: Integers


class RuleSearch:
    """Among equally good tests, that of the earlier variable wins."""

    def __init__(self, variables: Sequence[Variable], sample: Sample) -> None:
        self._variables, self._sample = variables, sample
        starts = np.arange(len(variables), dtype=np.uint16) * (BINS + 1)
        self._cells = np.stack([v.bins.astype(np.uint16) for v in variables], axis=1) + starts
        self._categories = np.flatnonzero([bool(v.levels) for v in variables])
        self._width = int(np.clip(_EFFORT // (len(variables) * sample.k), _NARROWEST, _WIDEST))
        # By or_blank, variable and the number of bins listed.
        self._costs = np.zeros((2, len(variables), BINS))
        listed = np.arange(BINS)
        self._costs[:, self._categories] = np.where(listed < _MOST_LEVELS, listed * _LEVEL_COST, 9)
        self._costs[1] += TEST_COST

    def rules(self, cluster: int) -> list[tuple[Test, ...]]:
        """A few good rules for the cluster."""
        inside = self._sample.groups == cluster
        root = _Path((), np.flatnonzero(inside), np.flatnonzero(~inside))
        if not len(root.outsiders):
            return [()]
        beam = [root]
        found: list[_Path] = []
        for recall_weight in _RECALL_WEIGHTS:
            steps = [
                (score, path, test)
                for path in beam
                for score, test in self._best_tests(path, root, recall_weight, self._width)
            ]
            paths: dict[tuple[int, int], _Path] = {}
            for _, path, test in sorted(steps, key=lambda step: -step[0]):
                longer = self._narrowed(path, test)
                # Tests in another order, or of a twin column, pass as many rows.
                paths.setdefault((len(longer.members), len(longer.outsiders)), longer)
                if len(paths) == self._width:
                    break
            found += paths.values()
            beam = [path for path in paths.values() if len(path.outsiders)]
        found.sort(key=lambda path: -self._worth(path, root))
        improved = (self._improved(path, root) for path in found[: self._width // 2])
        return list(dict.fromkeys(improved)) or [()]

    def cost(self, tests: Iterable[Test]) -> float:
        """How much F1 the words of these tests are worth."""
        extras = (self._costs[int(t.or_blank), t.variable, len(t.bins) - 1] for t in tests)
        return float(sum(TEST_COST + extra for extra in extras))

    def _improved(self, path: _Path, root: _Path) -> tuple[Test, ...]:
        for test in path.tests:
            rest = root
            for other in path.tests:
                rest = rest if other is test else self._narrowed(rest, other)
            swaps = [self._narrowed(rest, new) for _, new in self._best_tests(rest, root, 1.0, 1)]
            path = max(path, rest, *swaps, key=lambda one: self._worth(one, root))
        return path.tests

    def _narrowed(self, path: _Path, test: Test) -> _Path:
        passing, bins = test.passing, self._variables[test.variable].bins
        members, outsiders = (rows.compress(passing.take(bins.take(rows))) for rows in path[1:])
        return _Path((*path.tests, test), members, outsiders)

    def _outsider_weight(self, root: _Path) -> float:
        """What an outsider of the sample counts for, if all the members count for 1."""
        size = self._sample.sizes[self._sample.groups[root.members[0]]]
        return float((self._sample.sizes.sum() / size - 1) / len(root.outsiders))

    def _worth(self, path: _Path, root: _Path) -> float:
        hits = len(path.members) / len(root.members)
        f1 = 2 * hits / (1 + hits + len(path.outsiders) * self._outsider_weight(root))
        return f1 - self.cost(path.tests)

    def _counts(self, rows: Integers, weight: float) -> Floats:
        counted = rows[:_COUNTED_ROWS]
        size = len(self._variables) * (BINS + 1)
        counts = np.bincount(self._cells.take(counted, axis=0).ravel(), minlength=size)
        return counts.reshape(-1, BINS + 1) * (weight * len(rows) / max(1, len(counted)))

    def _best_tests(
        self, path: _Path, root: _Path, recall_weight: float, most: int
    ) -> list[tuple[float, Test]]:
        """The best next test of each variable and direction, for the `most` best of those."""
        hits = self._counts(path.members, 1 / len(root.members))
        rows = hits + self._counts(path.outsiders, self._outsider_weight(root))
        orders = self._orders(hits, rows)
        passed_hits, passed_rows = _passed(hits, orders), _passed(rows, orders)
        scores = (1 + recall_weight) * passed_hits / (recall_weight + passed_rows) - self._costs
        # A test must turn some rows away, and keep some members.
        scores[(passed_rows > rows[0].sum() * (1 - 1e-9)) | (passed_hits < 1e-9)] = -9
        # A second list of one category's levels would only make the first longer.
        scores[:, :, [t.variable for t in path.tests if self._variables[t.variable].levels]] = -9
        scores = scores.round(9).transpose(2, 0, 1, 3).reshape(-1, 2 * BINS)
        best = scores.max(axis=1)
        tests = []
        for choice in np.argsort(-best, kind="stable")[:most].tolist():
            variable, negated = divmod(choice, 2)
            or_blank, last = divmod(int(scores[choice].argmax()), BINS)
            bins = tuple(sorted(orders[negated, variable, : last + 1].tolist()))
            if best[choice] > -1:
                tests.append((best[choice], Test(variable, bins, bool(negated), bool(or_blank))))
        return tests

    def _orders(self, hits: Floats, rows: Floats) -> Integers:
        """The order in which each variable's bins are listed to be kept, and to be turned away."""
        orders = np.tile(np.arange(BINS), (2, len(hits), 1))
        if len(self._categories):
            hits, rows = hits[self._categories, :POOLED], rows[self._categories, :POOLED]
            sides = np.stack([hits, rows - hits])
            # Among pure levels, the larger come first.
            purity = sides / (rows + 0.02 * sides.sum(axis=2, keepdims=True) + 1e-12)
            orders[:, self._categories, :POOLED] = np.argsort(-purity, kind="stable")
        return orders


def _passed(counts: Floats, orders: Integers) -> Floats:
    """What passes each test, by negated, or_blank, variable and the number of bins listed."""
    listed = counts.take(orders + (BINS + 1) * np.arange(len(counts))[:, None]).cumsum(axis=2)
    listed[1] = listed[1, :, -1:] - listed[1]
    return np.stack([listed, listed + counts[:, BINS:]], axis=1)
