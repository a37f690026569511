"""The new rows beside the old, and the words for how some of them differ."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.describe.phrasing import percent, shortened, told_apart
from covey.workflow.drift.baseline import Baseline, sizes_of
from covey.workflow.drift.features import Features
from covey.workflow.drift.ranks import Ranks, moments_of, quantiles_of, scores_of

_MOST_COLUMNS_NAMED = 3
_LONGEST_WORDS = 60

# A column is named beside the strongest only if it differs at least this share as much.
_WORTH_NAMING = 0.4


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the new rows, labelled by their clusters' places. `sizes` counts them all."""

    baseline: Baseline
    features: Features
    names: Mapping[int, str]
    sizes: Floats
    values: Floats
    labels: Integers

    @property
    def k(self) -> int:
        return len(self.baseline.ids)

    @cached_property
    def scores(self) -> Floats:
        """Where each row lies among the old rows of its cluster."""
        return scores_of(self.values, self.labels, self.baseline.within.edges)

    @cached_property
    def overall_scores(self) -> Floats:
        """Where each row lies among all the old rows."""
        return scores_of(self.values, np.zeros_like(self.labels), self.baseline.overall.edges)

    @cached_property
    def boxes(self) -> Integers:
        return self.baseline.leaves.holding(self.values)

    def without(self, rows: Mask) -> "Sample":
        labels = self.labels[~rows]
        sizes = sizes_of(labels, self.k)
        return replace(self, sizes=sizes, values=self.values[~rows], labels=labels)

    def title(self, cluster: int) -> str:
        """Such as "2 (Regulars)"."""
        number = self.baseline.ids[cluster]
        name = self.names.get(number)
        return f"{number} ({words(name)})" if name else str(number)

    def differences(
        self, rows: Mask, old: Ranks, group: int, gaps: Floats, versus: str
    ) -> dict[str, str]:
        """A phrase for each of the columns in which the rows differ most from an old group.

        `gaps` says how far above the group they lie in each feature.
        """
        phrases: dict[str, str] = {}
        # Of two levels that traded places, the one that rose is named.
        strengths = np.abs(gaps) * np.where(gaps > 0, 1, 1 - 1e-6)
        named = np.count_nonzero(strengths > _WORTH_NAMING * strengths.max())
        for at in np.argsort(-strengths, kind="stable")[:named].tolist():
            column = self.features.all[at].column
            if column not in phrases and len(phrases) < _MOST_COLUMNS_NAMED:
                phrases[column] = self._phrase(rows, old, group, at, bool(gaps[at] > 0), versus)
        return phrases

    def _phrase(self, rows: Mask, old: Ranks, group: int, at: int, rose: bool, versus: str) -> str:
        feature, own = self.features.all[at], self.values[rows, at : at + 1]
        column = words(feature.column)
        averages = (
            moments_of(own, np.zeros(len(own), np.intp), 1).means[0, 0],
            old.averages[group, at],
        )
        if at >= self.features.numbers:
            level = f'"{words(self.features.spelling(feature))}"' if feature.key else "rare or new"
            return (
                f"{column} is {level} in {percent(averages[0])} ({versus} {percent(averages[1])})"
            )
        medians = quantiles_of(own, np.array([0.5]))[0, 0], old.medians[group, at]
        # The medians of ratings and counts often stay where they were.
        tells = medians[0] > medians[1] if rose else medians[0] < medians[1]
        measure, pair = ("median", medians) if tells else ("average", averages)
        now, before = told_apart([*map(float, pair)], feature.kind, feature.unit)
        ways = ("earlier", "later") if feature.kind == "date" else ("lower", "higher")
        return f"{column} is {ways[rose]} ({measure} {now}, {versus} {before})"


def words(text: str) -> str:
    """The user's text, fit for a sentence."""
    return shortened(text, _LONGEST_WORDS)
