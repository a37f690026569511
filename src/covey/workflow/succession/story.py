"""What became of each old cluster, and where each new one came from, in plain words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.describe.phrasing import listed, percent
from covey.workflow.drift.movement import standing
from covey.workflow.drift.ranks import scores_of
from covey.workflow.drift.sample import Sample, words
from covey.workflow.succession.matching import NOTABLE_PART, Lineage
from covey.workflow.summary.changes import Change


@dataclass(frozen=True, eq=False)
class Story:
    """`labels` are the sample's new ones. `ids`, `shares` and `outgrown` go by new label."""

    lineage: Lineage
    sample: Sample
    labels: Integers
    ids: tuple[int, ...]
    shares: Floats
    outgrown: Mapping[int, tuple[str, ...]]

    def changes(self) -> tuple[Change, ...]:
        """Every cluster, old or new, is in one or more. Those that were only kept come last."""
        told = [*self._splits(), *self._ends(), *self._arrivals()]
        heirs = sorted(self.lineage.forebears, key=self.ids.__getitem__)
        busy = {number for change in told for number in change.after}
        kept = [new for new in heirs if self.ids[new] not in busy or new in self.outgrown]
        return (*told, *map(self._kept, kept))

    @cached_property
    def _heirs(self) -> dict[int, int]:
        return {old: new for new, old in self.lineage.forebears.items()}

    @cached_property
    def _old_shares(self) -> Floats:
        return self.sample.baseline.sizes / self.sample.baseline.sizes.sum()

    def _splits(self) -> Iterator[Change]:
        """New clusters without a forebear, whose rows the old model knows."""
        offshoots: dict[tuple[int, ...], list[int]] = {}
        for new, rows in enumerate(self.lineage.flows.T[:-1]):
            if new not in self.lineage.forebears and rows.any():
                offshoots.setdefault(_main_parts(rows), []).append(new)
        for olds, news in offshoots.items():
            if len(olds) == 1 and olds[0] in self._heirs:
                news = [self._heirs[olds[0]], *news]
                text = f"{self._old(olds)} split into {self._new(news)}"
            else:
                text = f"{self._new(news)} formed from parts of {self._old(olds)}"
            yield Change("split", self._before(olds), self._after(news), _sentence(text))

    def _ends(self) -> Iterator[Change]:
        """Old clusters without an heir."""
        joiners: dict[tuple[int, ...], list[int]] = {}
        for old, rows in enumerate(self.lineage.flows):
            if old in self._heirs:
                continue
            share = rows.sum() / self.sample.sizes.sum()
            if share <= NOTABLE_PART * self._old_shares[old]:
                fate = f"{percent(share) if share else 'none'} are like them now"
            elif rows[-1] == rows.max():
                fate = "most of those like them now fit no cluster"
            else:
                joiners.setdefault(_main_parts(rows[:-1]), []).append(old)
                continue
            text = f"{self._old([old])} went. It had {percent(self._old_shares[old])} of the rows"
            yield Change("went", self._before([old]), (), _sentence(f"{text}, and {fate}"))
        for news, olds in joiners.items():
            if len(news) == 1 and news[0] in self.lineage.forebears:
                olds = [self.lineage.forebears[news[0]], *olds]
                text = f"{self._old(olds)} merged into {self._new(news)}"
            else:
                text = f"the rows of {self._old(olds)} passed to {self._new(news)}"
            yield Change("merged", self._before(olds), self._after(news), _sentence(text))

    def _arrivals(self) -> Iterator[Change]:
        for new, rows in enumerate(self.lineage.flows.T[:-1]):
            if new not in self.lineage.forebears and not rows.any():
                text = (
                    f"Cluster {self.ids[new]} appeared, with {percent(self.shares[new])} of the "
                    "rows. The previous model had no cluster like it."
                )
                yield Change("appeared", (), (self.ids[new],), text)

    def _kept(self, new: int) -> Change:
        old, ranks, rows = (
            self.lineage.forebears[new],
            self.sample.baseline.within,
            self.labels == new,
        )
        text = _sentence(
            f"{self._old([old])} lives on, with {percent(self.shares[new])} of the rows "
            f"(was {percent(self._old_shares[old])})"
        )
        scores = scores_of(self.sample.values[rows], np.full(rows.sum(), old), ranks.edges)
        gaps = standing(scores, ranks, old)
        if moves := self.sample.differences(rows, ranks, old, gaps, "was"):
            text += f" Its {listed([*moves.values()])}."
        if columns := self.outgrown.get(new):
            changed = listed([words(column) for column in columns])
            text += f" It is named afresh, since it no longer stands where it did in {changed}."
        return Change("kept", (self.ids[new],), (self.ids[new],), text)

    def _old(self, olds: Iterable[int]) -> str:
        return _clusters([self.sample.title(old) for old in olds])

    def _new(self, news: Iterable[int]) -> str:
        first, *rest = news
        parts = [f"{self.ids[first]} ({percent(self.shares[first])} of the rows)"]
        return _clusters(parts + [f"{self.ids[new]} ({percent(self.shares[new])})" for new in rest])

    def _before(self, olds: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.sample.baseline.ids[old] for old in olds)

    def _after(self, news: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.ids[new] for new in news)


def _main_parts(rows: Floats) -> tuple[int, ...]:
    """The largest parts, down to where what is left is not notable."""
    order = np.argsort(-rows, kind="stable")
    count = np.count_nonzero(rows[order].cumsum() <= (1 - NOTABLE_PART) * rows.sum()) + 1
    return tuple(sorted(order[:count].tolist()))


def _clusters(titles: list[str]) -> str:
    return f"cluster{'s' * (len(titles) > 1)} {listed(titles)}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
