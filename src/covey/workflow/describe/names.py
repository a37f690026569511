"""What sets each cluster apart, and a short name made from that."""

from collections import Counter
from collections.abc import Sequence

from covey.workflow.describe.phrasing import percent, shortened, value_text
from covey.workflow.summary.clusters import Profile, Share, Spread, Trait

# A contrast of 0.2 puts a cluster's average row at the 40th or 60th percentile, or a level's
# share 20 points above that of all rows. Less is not worth a mention.
_NOTABLE = 0.2

_MOST_TRAITS = 4
_TRAITS_IN_A_NAME = 2
_LONGEST_WORDS = 40


def traits_of(cluster: int, profiles: Sequence[Profile]) -> tuple[Trait, ...]:
    """The columns in use on which the cluster differs most from all rows, strongest first."""
    found = []
    for profile in profiles:
        own = profile.clusters[cluster]
        if not profile.used or own is None:
            continue
        if isinstance(own, Spread):
            found.append((abs(own.contrast), _number_trait(profile, own)))
        elif (commonest := max(own, key=lambda level: level.share)).share > 0.5:
            found.append((commonest.contrast, _level_trait(profile, commonest)))
    # Ties go by name, and not by the order of the columns or by rounding.
    found.sort(key=lambda pair: (-round(pair[0], 9), pair[1].column))
    traits: list[Trait] = []
    for strength, trait in found:
        is_wanted = strength >= _NOTABLE and len(traits) < _MOST_TRAITS
        if is_wanted and not any(_restates(trait, earlier) for earlier in traits):
            traits.append(trait)
    return tuple(traits)


def names_from(traits: Sequence[Sequence[Trait]]) -> tuple[str, ...]:
    """A different name for each cluster. Clusters that would share one get longer names."""
    names = [_name(own[:_TRAITS_IN_A_NAME]) for own in traits]
    for length in range(_TRAITS_IN_A_NAME + 1, _MOST_TRAITS + 1):
        uses = Counter(names)
        names = [
            _name(own[:length]) if uses[name] > 1 else name
            for name, own in zip(names, traits, strict=True)
        ]
    uses = Counter(names)
    return tuple(f"{name} ({i})" if uses[name] > 1 else name for i, name in enumerate(names))


def _restates(trait: Trait, other: Trait) -> bool:
    """Whether one only adds words to the other, as "high calls abroad" does to "high calls"."""
    words, others = set(trait.phrase.split()), set(other.phrase.split())
    return words <= others or others <= words


def _name(traits: Sequence[Trait]) -> str:
    name = ", ".join(trait.phrase for trait in traits) or "near the average"
    # A spreadsheet would run a name that starts with =, +, - or @ as a formula.
    return name[0].upper() + name[1:] if name[0].isalnum() else f"With {name}"


def _words(column: str) -> str:
    spaced = shortened(column.replace("_", " "), _LONGEST_WORDS)
    # Long words in capitals are headings. Short ones, and codes, are best left as they are.
    is_heading = spaced.isupper() and len(spaced) > 4 and spaced.replace(" ", "").isalpha()
    return spaced.lower() if is_heading else spaced


def _number_trait(profile: Profile, own: Spread) -> Trait:
    assert isinstance(profile.overall, Spread)
    low, high = ("early", "late") if profile.role == "date" else ("low", "high")
    median, overall = (value_text(s.median, profile.role) for s in (own, profile.overall))
    phrase = f"{high if own.contrast > 0 else low} {_words(profile.column)}"
    if median != overall:
        return Trait(profile.column, phrase, f"median {median} (all rows: {overall})")
    ours, theirs = (_middle_half(spread, profile) for spread in (own, profile.overall))
    return Trait(profile.column, phrase, f"middle half {ours} (all rows: {theirs})")


def _middle_half(spread: Spread, profile: Profile) -> str:
    ends = (value_text(end, profile.role) for end in (spread.lower, spread.upper))
    return " to ".join(dict.fromkeys(ends))


def _level_trait(profile: Profile, own: Share) -> Trait:
    phrase = f"{_words(profile.column)}: {shortened(own.level, _LONGEST_WORDS)}"
    detail = f"{percent(own.share)} (all rows: {percent(own.share - own.contrast)})"
    return Trait(profile.column, phrase, detail)
