"""A short name for each cluster, made from the marks that best set it apart."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.describe.phrasing import opening, shared_start
from covey.workflow.describe.traits import NOTABLE, Mark
from covey.workflow.describe.vocabulary import Phrase
from covey.workflow.summary import NOISE_NAME

_MOST_TRAITS = 4

# Parting a cluster from those still like it counts for this much more than standing out does.
_PARTING_WEIGHT = 3

# A second trait joins the name if it has this strength, and the name stays this short.
_NAMEWORTHY = 0.35
_LONGEST_NAME = 48


def leading_marks(marks: Sequence[Mark], sizes: Floats, cluster: int) -> list[Mark]:
    """The strongest mark, then those that best part the cluster from the groups still like it."""
    alike = np.sqrt(sizes) * (np.arange(len(sizes)) != cluster)
    alike /= alike.sum() or 1
    left, chosen = list(marks), list[Mark]()
    while left and len(chosen) < _MOST_TRAITS:
        worths = [_worth(mark, alike) for mark in left]
        chosen.append(best := left[worths.index(max(worths))])
        alike = alike * (1 - best.apart)
        left = [mark for mark in left if mark is not best and not _restates(mark, best)]
    return chosen


def names_of(
    marks: Sequence[Sequence[Mark]],
    plain: Sequence[str],
    ids: Sequence[int],
    given: Mapping[int, str],
) -> list[str]:
    """A different name for each cluster: the one `given`, else one of its marks, else the `plain`.

    Clusters that would share a name try other traits, more traits, values, and at last their ids.
    """
    taken = {name.casefold() for name in (*given.values(), NOISE_NAME)}
    drafts = {i: _drafts(own) for i, own in enumerate(marks) if i not in given}
    names, steps = dict(given), dict.fromkeys(drafts, 0)
    while True:
        phrases = {i: drafts[i][step] for i, step in steps.items()}
        names |= {i: opening(_joined(own) or plain[i], "With") for i, own in phrases.items()}
        # The same traits in another order are the same name.
        traits = Counter(frozenset(own) for own in phrases.values() if own)
        texts = Counter([*taken, *(names[i].casefold() for i in drafts)])
        clashing = [
            i for i in drafts if traits[frozenset(phrases[i])] > 1 or texts[names[i].casefold()] > 1
        ]
        if not (moving := [i for i in clashing if steps[i] + 1 < len(drafts[i])]):
            break
        steps |= {i: steps[i] + 1 for i in moving}
    for i in clashing:
        names[i] = f"{opening(_joined(drafts[i][0]) or plain[i], 'With')} ({ids[i]})"
        while names[i].casefold() in texts:
            names[i] += f" ({ids[i]})"
    return [names[i] for i in range(len(ids))]


def _drafts(marks: Sequence[Mark]) -> list[list[Phrase]]:
    """The names that a cluster could have, from the most wanted. A label leads its name."""

    def said(chosen: Sequence[Mark]) -> list[Phrase]:
        return [mark.phrase for mark in sorted(chosen, key=lambda mark: not mark.is_label)]

    pair = said(marks[:2])
    is_brief = (
        marks[1:] and marks[1].strength >= _NAMEWORTHY and len(_joined(pair)) <= _LONGEST_NAME
    )
    return [
        pair if is_brief else said(marks[:1]),
        pair,
        said(marks[:3:2]) if len(marks) > 2 else pair,
        said(marks[:3]),
        list(map(_valued, marks[:2])),
        list(map(_valued, marks[:3])),
    ]


def _worth(mark: Mark, alike: Floats) -> float:
    worth = mark.strength + _PARTING_WEIGHT * float(alike @ mark.apart)
    # Between near equals, "carat" says more than "x".
    return round(
        worth
        * (0.9 if len(mark.portrait.term.words) < 3 and mark.portrait.term.words.isascii() else 1),
        9,
    )


def _restates(mark: Mark, other: Mark) -> bool:
    """Whether one only adds words to the other, as "high calls abroad" does to "high calls"."""
    words, others = (set(str(one.phrase).casefold().split()) for one in (mark, other))
    if words <= others or others <= words:
        return True
    words, others = (set(one.portrait.term.words.split()) for one in (mark, other))
    if mark.is_label and other.is_label and words & others:
        return bool(np.abs(mark.apart - other.apart).max() < NOTABLE)
    return words <= others or others <= words


def _valued(mark: Mark) -> Phrase:
    is_centred = mark.median and mark.phrase.adjective != "extreme"
    return (
        Phrase("", f"{mark.portrait.term.words} near {mark.median}") if is_centred else mark.phrase
    )


def _joined(phrases: Sequence[Phrase]) -> str:
    """
    >>> _joined([Phrase("high", "web sales"), Phrase("high", "shop sales"), Phrase("few", "calls")])
    'high web and shop sales, few calls'
    """
    if len(phrases) < 2:
        return "".join(map(str, phrases))
    (adjective, subject), (next_adjective, next_subject), *rest = phrases
    first = f"{phrases[0]}, {phrases[1]}"
    if adjective and subject and adjective == next_adjective and next_subject:
        ours, theirs = subject.split(), next_subject.split()
        shared = shared_start(ours[:0:-1], theirs[:0:-1])
        first = f"{adjective} {' '.join(ours[: len(ours) - shared])} and {next_subject}"
    elif adjective and next_adjective and subject and subject == next_subject:
        first = f"{adjective}, {phrases[1]}"
    return ", ".join([first, *map(str, rest)])
