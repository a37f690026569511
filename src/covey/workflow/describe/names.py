"""A short name for each cluster, made from the marks that best set it apart."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from os.path import commonprefix

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.describe.phrasing import opening
from covey.workflow.describe.traits import Mark
from covey.workflow.describe.vocabulary import Phrase
from covey.workflow.summary import NOISE_NAME

_MOST_TRAITS = 4

# A second trait joins the name if it has this strength, and the name stays this short.
_NAMEWORTHY = 0.35
_LONGEST_NAME = 48


def leading_marks(marks: Sequence[Mark], sizes: Floats, cluster: int) -> list[Mark]:
    """The strongest mark, then those that best part the cluster from the groups still like it."""
    alike = np.sqrt(sizes) * (np.arange(len(sizes)) != cluster)
    alike /= alike.sum() or 1
    left, chosen = list(marks), list[Mark]()
    while left and len(chosen) < _MOST_TRAITS:
        worths = [round(mark.strength + 3 * float(alike @ mark.apart), 9) for mark in left]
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

    Clusters that would share a name get more traits, then values, and last of all their ids.
    """
    styles: list[Callable[[Sequence[Mark]], list[Phrase]]] = [
        _brief,
        lambda own: [mark.phrase for mark in own[:2]],
        lambda own: [mark.phrase for mark in own[:3]],
        lambda own: list(map(_valued, own[:2])),
        lambda own: list(map(_valued, own[:3])),
    ]
    taken = {name.casefold() for name in (*given.values(), NOISE_NAME)}
    phrases: dict[int, list[Phrase]] = {}
    names, clashing = dict(given), [i for i in range(len(ids)) if i not in given]
    for style in styles:
        for i in clashing:
            phrases[i] = style(marks[i])
            names[i] = opening(_joined(phrases[i]) or plain[i], "With")
        # The same traits in another order are the same name.
        keys = {i: frozenset(own) or names[i] for i, own in phrases.items()}
        uses = Counter[object]([*keys.values(), *(names[i].casefold() + "\n" for i in keys)])
        clashing = [
            i
            for i, key in keys.items()
            if max(uses[key], uses[names[i].casefold() + "\n"]) > 1 or names[i].casefold() in taken
        ]
    taken |= {name.casefold() for name in names.values()}
    for i in clashing:
        names[i] = opening(_joined(_brief(marks[i])) or plain[i], "With") + f" ({ids[i]})"
        while names[i].casefold() in taken:
            names[i] += f" ({ids[i]})"
    return [names[i] for i in range(len(ids))]


def _restates(mark: Mark, other: Mark) -> bool:
    """Whether one only adds words to the other, as "high calls abroad" does to "high calls"."""
    words, others = (set(str(one.phrase).casefold().split()) for one in (mark, other))
    if words <= others or others <= words:
        return True
    words, others = (set(one.portrait.term.words.split()) for one in (mark, other))
    return (words <= others or others <= words) and float(mark.apart @ other.apart) > 0


def _brief(marks: Sequence[Mark]) -> list[Phrase]:
    phrases = [mark.phrase for mark in marks[:2]]
    is_wanted = marks[1:] and marks[1].strength >= _NAMEWORTHY
    return phrases if is_wanted and len(_joined(phrases)) <= _LONGEST_NAME else phrases[:1]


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
        shared = len(commonprefix([ours[:0:-1], theirs[:0:-1]]))
        first = f"{adjective} {' '.join(ours[: len(ours) - shared])} and {next_subject}"
    elif adjective and next_adjective and subject and subject == next_subject:
        first = f"{adjective}, {phrases[1]}"
    return ", ".join([first, *map(str, rest)])
