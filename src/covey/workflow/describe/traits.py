"""The ways in which each cluster stands out from everyone else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats
from covey.table.spellings import category_key
from covey.workflow.describe.phrasing import percent, told_apart, value_text
from covey.workflow.describe.portraits import Portrait
from covey.workflow.describe.vocabulary import Phrase, answer_of, extent, level_phrase
from covey.workflow.prepare.options import LONGITUDE
from covey.workflow.summary.clusters import Spread, Trait

# At this strength a row of the cluster is above another 3 times in 5, or a level's share is 20
# points above that of everyone else. Less is not worth a mention.
NOTABLE = 0.2

# A share from which "mostly" can be left out, and a delta at which two groups barely overlap.
_NEARLY_ALL = 0.85

# "Mid", "extreme", "this or that" and "not this" say less than a plain word does.
_ROUNDABOUT = 0.7

_COLUMNS_TRIED = 10


class Mark(NamedTuple):
    """A trait, with its `strength` and how far it sets the cluster `apart` from each group.

    Both go from 0 to 1. `median` is that of a number or date, in words. A label is a level that
    nearly all of the cluster has.
    """

    portrait: Portrait
    phrase: Phrase
    detail: str
    strength: float
    apart: Floats
    median: str | None = None
    is_label: bool = False

    @property
    def trait(self) -> Trait:
        return Trait(self.portrait.variable.name, str(self.phrase), self.detail)


def marks_of(portraits: Sequence[Portrait], cluster: int) -> list[Mark]:
    """The notable marks of the cluster, strongest first, and on a tie in the portraits' order."""
    told = [portrait for portrait in portraits if portrait.profile.clusters[cluster]]
    told.sort(key=lambda portrait: -round(portrait.standing_out[cluster], 9))
    marks = (
        (_level_mark if portrait.variable.levels else _number_mark)(portrait, cluster)
        for portrait in told[:_COLUMNS_TRIED]
        if portrait.standing_out[cluster] >= NOTABLE
    )
    notable = [mark for mark in marks if mark and mark.strength >= NOTABLE]
    return sorted(notable, key=lambda mark: -round(mark.strength, 9))


def _number_mark(portrait: Portrait, cluster: int) -> Mark | None:
    spread, term = portrait.profile.clusters[cluster], portrait.term
    assert isinstance(spread, Spread)
    own, others = portrait.shares[cluster], portrait.others[cluster]
    median = value_text(spread.median, term.role, term.unit)
    detail = _spread_detail(portrait, spread)
    for adjective, inner, outer in (("mid", own, others), ("extreme", others, own)):
        if strength := _flanked(inner, outer):
            if (adjective, term.role) == ("extreme", LONGITUDE):
                # Longitudes go round, and have no extremes.
                return None
            words = "mid-range age" if (adjective, term.words) == ("mid", "age") else ""
            phrase = Phrase("", words) if words else Phrase(adjective, term.words)
            apart = _ROUNDABOUT * portrait.distances(own, portrait.shares)
            return Mark(portrait, phrase, _middle_half(portrait, spread), strength, apart, median)
    is_high = spread.contrast > 0
    apart = portrait.leads @ own * (1 if is_high else -1)
    phrase = extent(term, is_high, _is_utmost(portrait, apart, is_high))
    if portrait.variable.numbers[0] == 0 and term.role == "number":
        is_none = portrait.variable.bin_of[1] > 0 and own[0] >= _NEARLY_ALL
        if is_none and not is_high and phrase.subject == term.words:
            phrase = Phrase("no" if own[0] > 0.95 else "mostly no", term.words)
        elif is_high and portrait.variable.is_whole and spread.median == 1:
            phrase = Phrase("with" if spread.lower else "mostly with", term.words)
    return Mark(portrait, phrase, detail, abs(spread.contrast), apart.clip(0), median)


def _flanked(inner: Floats, outer: Floats) -> float:
    """How clearly `outer` lies on both sides of the middle 80% of `inner`, or 0 if it does not."""
    upto = inner.cumsum()
    below, above = float(outer[upto <= 0.1].sum()), float(outer[upto - inner >= 0.9].sum())
    is_flanked = min(below, above) >= 0.2 and max(below, above) <= 2.5 * min(below, above)
    return _ROUNDABOUT * (below + above - 0.2) / 0.8 if is_flanked else 0.0


def _is_utmost(portrait: Portrait, apart: Floats, is_high: bool) -> bool:
    """Whether no cluster lies beyond this one, and another that is high too lies well short."""
    if apart[:-1].min() < -NOTABLE:
        return False
    passed = (portrait.profile.clusters[i] for i in np.flatnonzero(apart[:-1] >= _NEARLY_ALL))
    sign = 1 if is_high else -1
    return any(isinstance(one, Spread) and sign * one.contrast > 0.5 for one in passed)


def _spread_detail(portrait: Portrait, spread: Spread) -> str:
    role, unit = portrait.term.role, portrait.term.unit
    if spread.others is None or spread.others == spread.median:
        return _middle_half(portrait, spread)
    return "median {} (others: {})".format(*told_apart([spread.median, spread.others], role, unit))


def _middle_half(portrait: Portrait, spread: Spread) -> str:
    overall = portrait.profile.overall
    assert isinstance(overall, Spread)
    ends = [spread.lower, spread.upper, overall.lower, overall.upper]
    texts = told_apart(ends, portrait.term.role, portrait.term.unit)
    ours, theirs = (" to ".join(dict.fromkeys(pair)) for pair in (texts[:2], texts[2:]))
    return f"middle half {ours} (all rows: {theirs})"


def _level_mark(portrait: Portrait, cluster: int) -> Mark | None:
    own, others, term = portrait.shares[cluster], portrait.others[cluster], portrait.term
    gaps = own - others
    first, second, *_, last = np.argsort(-gaps, kind="stable").tolist()
    options = [(gaps[first], [first], False)]
    if len(term.levels) > 2:
        answers = {answer_of(term, portrait.level(bin) or "") for bin in (first, second)}
        if gaps[second] >= NOTABLE / 2 and answers != {True, False}:
            options.append(((gaps[first] + gaps[second]) * _NEARLY_ALL, [first, second], False))
        if own[last] <= 1 - _NEARLY_ALL:
            options.append((-gaps[last] * _ROUNDABOUT, [last], True))
    strength, bins, negated = max(options, key=lambda option: option[0])
    levels = [level for level in map(portrait.level, bins) if level is not None]
    if len(levels) < len(bins):
        return None
    shares = portrait.shares[:, bins].sum(axis=1)
    share, words = shares[cluster], level_phrase(term, levels)
    named = term.levels[category_key(levels[0])]
    if negated:
        answer = answer_of(term, levels[0])
        if words.startswith(("no ", "No ")):
            words = f"with {words[3:]}"
        elif answer is False or words.startswith("not "):
            words = f"{term.words} not {named}"
        else:
            words = f"{'no' if answer else 'not'} {words}"
    elif share < _NEARLY_ALL:
        # A word that is true of half the rows or fewer would mislead, unless it is hedged.
        words = f"{'mostly' if share > 0.5 else 'often'} {words}"
    detail = f"{percent(share)} (others: {percent(others[bins].sum())})"
    apart = ((share - shares) * (-1 if negated else 1)).clip(0)
    detail = f"{named}: {detail}" if negated else detail
    return Mark(
        portrait, Phrase("", words), detail, float(strength), apart, None, share >= _NEARLY_ALL
    )
