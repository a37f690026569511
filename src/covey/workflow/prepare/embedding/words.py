"""Texts as words, and as TF-IDF vectors reduced by latent semantic analysis (Deerwester, 1990)."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import scipy

from covey.algorithms.directions import AXIS_STEPS, leading_axes, on_grid
from covey.runtime.gate import Floats

# Scripts that are written without spaces are taken a character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{UNSPACED}]|[\w--[{UNSPACED}_]]+(?:'\p{{Latin}}+)?"

# The opening of a text says what it is about.
_MOST_CHARACTERS = 4_000

# Each word is a row of the model, so their number bounds its size.
_MOST_WORDS = 8_000

# English words that say nothing of a topic. In other languages, being common marks such words.
FILLERS = (  # noqa: SIM905
    "a about after again all also am an and any anything are as at be because been before being "
    "but by can could did do does doing for from get getting got had has have having he hello her "
    "here hi him his how i i'd i'll i'm i've if in into is it it's its just know let like may me "
    "might must my need of on one or our please she should so some something still such tell than "
    "thank thanks that that's the their them then there there's these they this those to too us "
    "very want was we were what what's when where which while who why will with would you your"
).split()


def words_of(texts: pl.Series) -> pl.DataFrame:
    """Each `word` in order and in lower case, with the place of its text as `row`."""
    plain = texts.str.slice(0, _MOST_CHARACTERS).str.normalize("NFKC").str.to_lowercase()
    words = plain.str.replace_all("\u2019", "'", literal=True).str.extract_all(_WORD)
    return pl.DataFrame({"word": words}).with_row_index("row").explode("word").drop_nulls()


def word_counts(texts: pl.Series, vocabulary: Sequence[str]) -> "scipy.sparse.csr_array":
    """A row for each text, with 1 + the logarithm of how often it has each word."""
    words = words_of(texts)
    places = words["word"].cast(pl.Enum(vocabulary), strict=False).to_physical()
    cells = words["row"].filter(places.is_not_null()).to_numpy(), places.drop_nulls().to_numpy()
    counts = scipy.sparse.csr_array(
        (np.ones(len(cells[0]), np.float32), cells), (len(texts), len(vocabulary))
    )
    counts.data = 1 + np.log(counts.data)
    return counts


def fit_words(texts: pl.Series, most: int) -> tuple[tuple[str, ...], Floats]:
    """The words that these different texts share, and what turns `word_counts` into coordinates."""
    seen = words_of(texts).unique().filter(~pl.col("word").is_in(FILLERS))["word"].value_counts()
    shared = seen.filter(pl.col("count") > 1)
    seen = shared if len(shared) > 1 else seen
    seen = seen.sort("count", "word", descending=[True, False]).head(_MOST_WORDS)
    if seen.is_empty():
        return (), np.empty((0, 0))
    vocabulary = tuple(seen["word"])
    rarity = (1 + np.log((1 + len(texts)) / (1 + seen["count"].to_numpy()))).astype(np.float32)
    weighted = word_counts(texts, vocabulary) @ scipy.sparse.diags_array(rarity)
    lengths = np.sqrt(weighted.multiply(weighted).sum(axis=1)).clip(1e-9)
    axes = leading_axes(scipy.sparse.diags_array(1 / lengths) @ weighted, most)
    return vocabulary, on_grid(rarity[:, None] * axes, AXIS_STEPS)
