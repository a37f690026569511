"""Says what clusters of embeddings or text are: by their phrases and their most typical rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from covey.runtime.gate import Integers
from covey.runtime.progress import announce
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.neighbours import hearts
from covey.workflow.describe.phrasing import listed, opening, percent, shortened
from covey.workflow.describe.portraits import portray
from covey.workflow.describe.sql import conditions_sql
from covey.workflow.describe.variables import Sample
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.prepare.order import Places
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE, NOISE_NAME
from covey.workflow.summary.clusters import (
    Cluster,
    Description,
    Drivers,
    Neighbour,
    Rule,
    Theme,
    Trait,
    TypicalRow,
)
from covey.workflow.summary.evidence import Evidence
from covey.workflow.summary.verdict import Stability
from covey.workflow.topics.phrases import Phrase, marked_phrases, phrases_in
from covey.workflow.topics.themes import themes_of

_ROWS = 20_000

# A phrase of fewer different texts than this could give one of them away.
_FEWEST_TO_HIDE_AMONG = 5

_LONGEST_TEXT, _LONGEST_NAME = 300, 48

_NO_RULE = Rule("No rule on columns picks it out.", conditions_sql(()), 0.0, 0.0, False, ())


def describe_topics(
    grouping: Grouping, evidence: Evidence, stability: Stability | None
) -> Description:
    """As `describe`. Only the `compare` columns have profiles, and no cluster has a rule."""
    announce("Describing the clusters")
    table, k, ids, preparation = grouping.table, grouping.k, grouping.ids, grouping.preparation
    assert isinstance(preparation, VectorPreparation)
    rows = stratified(grouping.shuffled, grouping.labels, _ROWS)
    sizes, themes = np.bincount(grouping.labels + 1)[1:].tolist(), themes_of(grouping)
    sample = Sample.of(rows, k, 1 if grouping.shows_rows else _FEWEST_TO_HIDE_AMONG)
    texts = _texts(grouping, preparation.text, rows.indices)
    phrases, broad = _phrases(texts, rows.labels, k, themes, sample.fewest)
    blanks = texts.is_null().to_numpy()
    typical, nearest = hearts(grouping.points(rows.indices), sample.groups, blanks, k)
    names = _names(phrases, [f"Topic {id}" for id in ids], grouping.names)
    shown = (preparation.text,) if preparation.text and grouping.shows_rows else ()
    typical_rows = _typical_rows(grouping, typical, rows.indices, texts if shown else None)
    clusters = (
        Cluster(
            id=ids[i],
            name=names[i],
            size=sizes[i],
            share=sizes[i] / table.rows,
            silhouette=evidence.silhouette.clusters[i] if evidence.silhouette else None,
            stability=stability.clusters[i] if stability else None,
            rule=_NO_RULE,
            traits=tuple(_trait(preparation.text or "", phrase) for phrase in phrases[i]),
            typical=typical_rows[i],
            nearest=_neighbour(phrases[i], phrases[nearest[i]], ids[nearest[i]]) if k > 1 else None,
        )
        for i in range(k)
    )
    portraits, _ = portray(grouping, rows.indices, sample)
    comparisons = (
        compare(
            p.profile.column, p.term.role, map(p.parsing.read, table.batches()), grouping.labels, k
        )
        for p in portraits
    )
    used = tuple(column.name for column in preparation.columns if column.used)
    return Description(
        clusters=tuple(clusters),
        profiles=tuple(portrait.profile for portrait in portraits),
        unprofiled=0,
        profiled_rows=len(rows.indices),
        profiles_sampled=len(rows.indices) < table.rows,
        typical_columns=shown,
        drivers=Drivers(used[:1] if len(used) == 1 else (), (), _basis(preparation)),
        comparisons=tuple(filter(None, comparisons)),
        themes=tuple(
            Theme(at, name, tuple(ids[i] for i in np.flatnonzero(themes == at)))
            for at, name in enumerate(_names(broad, [f"Theme {t}" for t in range(len(broad))], {}))
        ),
    )


def _texts(grouping: Grouping, column: str | None, rows: Places) -> pl.Series:
    if column is None:
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    batch = grouping.table.whole.take(rows)
    return (
        batch.cells.columns[column]
        .gather(np.asarray(batch.rows))
        .str.strip_chars()
        .replace("", None)
    )


def _phrases(
    texts: pl.Series, labels: Integers, k: int, themes: Integers | None, fewest: int
) -> tuple[list[list[Phrase]], list[list[Phrase]]]:
    """Those of the clusters, and those of the themes. Copies of a text count once."""
    frame = pl.DataFrame({"text": texts, "label": labels}).drop_nulls().unique(maintain_order=True)
    phrases, labels = phrases_in(frame["text"]), frame["label"].to_numpy()
    own = marked_phrases(phrases, labels, k, fewest)
    if themes is None:
        return own, []
    # Noise, being -1, indexes the last entry.
    return own, marked_phrases(phrases, np.append(themes, NOISE)[labels], themes.max() + 1, fewest)


def _names(
    phrases: Sequence[Sequence[Phrase]], plain: Sequence[str], given: Mapping[int, str]
) -> list[str]:
    """The name `given`, else two phrases, or more if another has the same two, else the `plain`."""
    words = [[phrase.words for phrase in own] for own in phrases]
    pairs = Counter(frozenset(own[:2]) for own in words)
    names, taken = [], {name.casefold() for name in (*given.values(), NOISE_NAME)}
    for at, own in enumerate(words):
        count = 2 + (pairs[frozenset(own[:2])] > 1)
        draft = shortened(", ".join(own[:count]), _LONGEST_NAME + 12 * (count > 2))
        name = given.get(at) or opening(draft[:1].upper() + draft[1:] or plain[at], "With")
        while at not in given and name.casefold() in taken:
            name += f" ({plain[at].lower()})"
        names.append(name)
        taken.add(name.casefold())
    return names


def _trait(column: str, phrase: Phrase) -> Trait:
    detail = f"in {percent(phrase.share)} of texts (others: {percent(phrase.others)})"
    return Trait(column, phrase.words, detail)


def _neighbour(ours: Sequence[Phrase], theirs: Sequence[Phrase], id: int) -> Neighbour:
    shared = {phrase.words for phrase in theirs}
    own = [f'"{phrase.words}"' for phrase in ours if phrase.words not in shared][:3]
    return Neighbour(id, (), f"Unlike that, it is marked by {listed(own)}." if own else "")


def _typical_rows(
    grouping: Grouping, typical: Sequence[Integers], rows: Places, texts: pl.Series | None
) -> list[tuple[TypicalRow, ...]]:
    if not grouping.shows_rows:
        return [()] * grouping.k
    places = np.concatenate(typical)
    shown = [None] * len(places) if texts is None else texts.gather(places).fill_null("")
    values = (() if text is None else (shortened(text, _LONGEST_TEXT),) for text in shown)
    named = grouping.row_numbers(rows[places]), grouping.row_labels(rows[places])
    records = map(TypicalRow, *named, values)
    return [tuple(next(records) for _ in own) for own in typical]


def _basis(preparation: VectorPreparation) -> str:
    basis = {
        "vectors": "The rows are embeddings, grouped by the direction in which they point.",
        "sentences": "The texts are grouped by their meaning.",
        "words": "The texts are grouped by the words they share (TF-IDF).",
    }[preparation.embedder.recipe.kind]
    if preparation.text is None:
        return f"{basis} For names that say more, give the texts behind them as text."
    return f"{basis} Each group is named by the phrases that set it apart."
