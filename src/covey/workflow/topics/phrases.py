"""The phrases that set a group of texts apart from the rest."""

import re
from typing import NamedTuple

import polars as pl

from covey.runtime.gate import Integers
from covey.workflow.prepare.embedding.words import FILLERS, words_of

_LONGEST_PHRASE, _LONGEST_WORD = 3, 30

# A text's first words are enough to name it by.
_MOST_WORDS = 120

# A phrase is worth this much more for each further word, being that much more readable.
_PER_WORD = 0.7

# A phrase is told if it is this many times as common in the group as elsewhere, and has this share
# of the best one's worth.
_LIFT, _WORTH_TELLING = 1.5, 0.2

_WEIGHED, _KEPT = 40, 5

# Words that begin alike for this long count as one, as "charge" and "charged" do.
_STEM = 5

# These say little alone, but may begin a phrase.
_OPENERS = (
    *("how", "not", "no", "can't", "cannot", "didn't", "doesn't", "don't", "hasn't", "haven't"),
    *("isn't", "wasn't", "won't"),
)

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


class Phrase(NamedTuple):
    """The `share` of the group's texts that have it, and that of the `others`."""

    words: str
    share: float
    others: float


def phrases_in(texts: pl.Series) -> pl.DataFrame:
    """Each `phrase` of each text once, with its `length` and the text's place as `row`."""
    word, row = pl.col("word"), pl.col("row")
    words = words_of(texts).filter(pl.int_range(pl.len()).over("row") < _MOST_WORDS)
    # A long number is likelier to be someone's account than a topic.
    is_fit = (word.str.len_chars() <= _LONGEST_WORD) & ~word.str.contains(r"\d{5}")
    word = pl.when(is_fit).then(word)
    may_open = (~word.is_in(FILLERS) | word.is_in(_OPENERS)) & word.str.contains(r"\p{L}")
    may_close = ~word.is_in([*FILLERS, *_OPENERS])
    return pl.concat(
        words.select(
            row,
            phrase=pl.concat_str([word.shift(-at) for at in range(length)], separator=" "),
            length=pl.lit(length),
            fits=may_open & may_close.shift(1 - length) & (row == row.shift(1 - length)),
        )
        .filter("fits")
        .drop_nulls()
        .unique(["row", "phrase"])
        for length in range(1, _LONGEST_PHRASE + 1)
    )


def marked_phrases(
    phrases: pl.DataFrame, groups: Integers, k: int, fewest: int
) -> list[list[Phrase]]:
    """For each group, the best first. `groups` has each text's, and -1 is none.

    Of phrases that share a word, only the best is given. Each is in `fewest` texts at least.
    """
    sizes = pl.DataFrame({"group": groups}).group_by("group").len("size")
    count, size, share, others = map(pl.col, ("count", "size", "share", "others"))
    usual = (pl.col("total") - count + 0.5) / (len(groups) - size + 1)
    worth = share * (share / usual).log1p() * (1 + _PER_WORD * (pl.col("length") - 1))
    ranked = (
        phrases.with_columns(group=pl.Series(groups).gather(phrases["row"]))
        .group_by("group", "phrase", "length")
        .len("count")
        .with_columns(total=count.sum().over("phrase"))
        .join(sizes, on="group")
        .filter(pl.col("group") >= 0, count >= fewest, (count > 1) | (size < 4))
        .with_columns(share=count / size)
        .with_columns(others=(pl.col("total") - count) / (len(groups) - size).clip(1), worth=worth)
        .filter(share >= _LIFT * others)
        .sort("worth", "phrase", descending=[True, False])
        .filter(pl.int_range(pl.len()).over("group") < _WEIGHED)
        .filter(pl.col("worth") >= _WORTH_TELLING * pl.col("worth").max().over("group"))
    )
    found: list[list[Phrase]] = [[] for _ in range(k)]
    said: list[set[str]] = [set() for _ in range(k)]
    for group, words, *shares in ranked.select("group", "phrase", share, others).iter_rows():
        stems = {word[:_STEM].removesuffix("s") for word in words.split() if word not in FILLERS}
        if len(found[group]) < _KEPT and not stems & said[group]:
            written = re.sub(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", words)
            found[group].append(Phrase(written, *shares))
            said[group] |= stems
    return found
