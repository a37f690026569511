"""Runs the search on a problem with known groups, and marks its borders and partitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.runtime.blas import serial_products
from covey.table.source import ReadOptions, open_table
from covey.workflow.choose.features import Features, features_of
from covey.workflow.choose.pool import Pool
from covey.workflow.contest import open_contest
from covey.workflow.prepare import PrepareOptions, preparations
from covey.workflow.prepare.variants import USUAL
from covey.workflow.search import checked_search
from training.shapes import generated_shapes, uneven_shapes
from training.tables import (
    cluttered_table,
    derived_table,
    generated_table,
    restated_table,
    rugged_table,
)

_FAMILIES = [
    family
    for rarer in (restated_table, derived_table)
    for family in (
        generated_shapes,
        generated_table,
        rarer,
        uneven_shapes,
        rugged_table,
        cluttered_table,
    )
]


class Example(NamedTuple):
    """`reality` says from 0 to 1 how far each border parts two true groups."""

    features: Features
    reality: np.ndarray
    aris: np.ndarray
    agreement: np.ndarray


def generated(seed: int) -> tuple[Any, np.ndarray]:
    """The families take turns."""
    return _FAMILIES[seed % len(_FAMILIES)](np.random.default_rng(seed))


@serial_products()
def example_of(data: Any, truths: Sequence[np.ndarray], ignore: Any = None) -> Example:
    """A partition is scored against the truth that suits it best. Rows marked -1 are skipped."""
    table, search = open_table(data, ReadOptions(embeddings=False)), checked_search("auto", None, 0)
    prepared = preparations(table, PrepareOptions(ignore=ignore))
    shuffled = search.random_state().permutation(prepared[USUAL].row_order(table.whole))
    contest = open_contest(table, prepared, shuffled, search)
    candidates = [offer.candidate for offer in contest.offers]
    features = features_of(contest.sample, candidates, contest.standing)

    pool, borders = features.pool, features.borders
    mixes = [pool.sums(np.eye(one.max() + 2)[one[contest.rows], :-1]) for one in truths]
    aris = np.max([_aris(pool, mix) for mix in mixes], axis=0)
    directions = mixes[0] / np.linalg.norm(mixes[0], axis=1, keepdims=True).clip(1e-9)
    reality = 1 - np.einsum("bi,bi->b", directions[borders.larger], directions[borders.smaller])
    reality *= directions[borders.larger].any(axis=1) & directions[borders.smaller].any(axis=1)

    # Thousands of examples are held at once.
    agreement = pool.overlaps.agreement.astype(np.float16)
    del pool.overlaps, pool.labels
    halved = {name: values.astype(np.float16) for name, values in features.of_borders.items()}
    return Example(
        features._replace(of_borders=halved), reality.astype(np.float32), aris, agreement
    )


def _aris(pool: Pool, mix: np.ndarray) -> np.ndarray:
    """`mix` counts each cluster's rows in each true group."""

    def pairs(counts: np.ndarray) -> np.ndarray:
        return counts * (counts - 1)

    groups = mix[: pool.counts[0]].sum(axis=0)
    both, ours = pool.total(pairs(mix).sum(axis=1)), pool.total(pairs(mix.sum(axis=1)))
    theirs = pairs(groups).sum()
    expected = ours * theirs / pairs(groups.sum())
    return (both - expected) / ((ours + theirs) / 2 - expected).clip(1e-9)
