"""All that the ranker is told of each border and each partition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Integers
from covey.runtime.threads import map_threads
from covey.workflow.choose.borders import Borders, Measures, borders_of
from covey.workflow.choose.columns import Columns
from covey.workflow.choose.gaussian import Gaussians
from covey.workflow.choose.links import Links
from covey.workflow.choose.pool import Pool
from covey.workflow.components import principal_axes
from covey.workflow.prepare.variants import EQUAL, NUMBERS
from covey.workflow.propose import Candidate
from covey.workflow.propose.names import ALGORITHMS, VIEWS
from covey.workflow.sample import Sample
from covey.workflow.ties import tie_chances
from covey.workflow.views import LOCAL

# A cluster lies within another that holds this share of it.
_WITHIN = 0.85

# A border inside a cluster counts if its two sides make up this much of the cluster.
_COVERING = 0.35

# Two clusters, or two partitions, that are this alike count as the same.
_SAME = 0.9


class Nesting(NamedTuple):
    """Each of these `borders` runs through the inside of one of these `clusters`."""

    clusters: Integers
    borders: Integers


class Features(NamedTuple):
    """`quality` is better or worse within a pool, and `makeup` only describes."""

    pool: Pool
    borders: Borders
    nesting: Nesting
    of_table: Measures
    of_borders: Measures
    quality: Measures
    makeup: Measures


def features_of(sample: Sample, candidates: Sequence[Candidate], standing: int) -> Features:
    """Describe candidates of two clusters or more, the first `standing` being the yardstick."""
    pool, views = Pool([one.labels for one in candidates], standing), sample.views
    plain = views.get(NUMBERS) or views.get(EQUAL) or sample.usual
    makers = {
        "usual": lambda: Gaussians(pool, sample.usual),
        "plain": lambda: Gaussians(pool, plain),
        "graph": lambda: Links(pool, sample.usual),
        "local": lambda: Links(pool, views.get(LOCAL, sample.usual)),
        "column": lambda: Columns(pool, sample.design),
    }
    lenses = dict(zip(makers, map_threads(lambda make: make(), [*makers.values()]), strict=True))
    borders = borders_of(pool, [lenses[name].nearness() for name in ("usual", "graph", "local")])
    found = map_threads(lambda lens: lens.of_borders(borders), list(lenses.values()))
    of_borders, nesting = _among_rivals(pool, borders)
    quality = _agreement(pool)
    for (prefix, lens), measures in zip(lenses.items(), found, strict=True):
        of_borders |= {f"{prefix} {name}": values for name, values in measures.items()}
        quality |= {f"{prefix} {name}": values for name, values in lens.of_partitions().items()}
    makeup = _makeup(pool, candidates, standing)
    return Features(pool, borders, nesting, _of_table(sample), of_borders, quality, makeup)


def _of_table(sample: Sample) -> Measures:
    points, design = sample.usual.points, sample.design
    columns = max(1, len(design.floors) + len(np.unique(design.owners)))
    shares = np.pad(principal_axes(points, points.shape[1])[1], (0, 1))
    measures = {
        "rows": np.log(len(points)),
        "width": np.log(points.shape[1]),
        "columns": np.log(columns),
        "category share": 1 - len(design.floors) / columns,
        "ties": design.floors.sum() / max(1, len(design.floors)),
        "tied coordinates": tie_chances(points).mean(),
        "blanks": sample.blank_share,
        "distinct rows": sample.distinct / len(points),
        "first component": shares[0],
        "second component": shares[1],
        "dimension": -np.log(np.square(shares).sum().clip(1e-9)),
    }
    return {name: np.asarray(value, float) for name, value in measures.items()}


def _among_rivals(pool: Pool, borders: Borders) -> tuple[Measures, Nesting]:
    """What the other partitions make of each border."""
    hosts, held, likeness = (table[: pool.standing] for table in pool.overlaps[1:])
    a, b = borders.larger, borders.smaller
    whole, homes = held >= _WITHIN, hosts[:, a]
    both = whole[:, a] & whole[:, b]
    joined = both & (homes == hosts[:, b])
    found, repeated = likeness.mean(axis=0), np.log1p((likeness > _SAME).sum(axis=0))
    sizes = pool.sizes
    measures = {
        "larger rows": np.log(sizes[a]),
        "smaller rows": np.log(sizes[b]),
        "pair's share": np.log((sizes[a] + sizes[b]) / pool.rows),
        "clusters": np.log(pool.counts[borders.owners]),
        "joined": joined.mean(axis=0),
        "parted": (both & ~joined).mean(axis=0),
        "larger found": found[a],
        "smaller found": found[b],
        "larger repeated": repeated[a],
        "smaller repeated": repeated[b],
        "larger kept whole": whole[:, a].mean(axis=0),
        "smaller kept whole": whole[:, b].mean(axis=0),
    }
    return measures, _nesting(pool, borders)


def _nesting(pool: Pool, borders: Borders) -> Nesting:
    (_, hosts, held, _), standing = pool.overlaps, borders.firsts[pool.standing]
    a, b = borders.larger[:standing], borders.smaller[:standing]
    homes = np.where(held >= _WITHIN, hosts, -1)
    ours = homes[:, a]
    inside = (ours >= 0) & (ours == homes[:, b])
    clusters, inner = ours[inside], np.nonzero(inside)[1].astype(np.int32)
    is_large = (pool.sizes[a] + pool.sizes[b])[inner] >= _COVERING * pool.sizes[clusters]
    return Nesting(clusters[is_large], inner[is_large])


def _agreement(pool: Pool) -> Measures:
    agreement, likeness = pool.overlaps.agreement, pool.overlaps.likeness[: pool.standing]
    others = agreement[:, : pool.standing]
    nearest = np.sort(others, axis=1)[:, ::-1]
    found, repeated = likeness.mean(axis=0), np.log1p((likeness > _SAME).sum(axis=0))
    return {
        "agreement": others.mean(axis=1),
        "close agreement": nearest[:, :6].mean(axis=1),
        "wider agreement": nearest[:, :20].mean(axis=1),
        "near copies": np.log1p((others > _SAME).sum(axis=1)),
        "clusters found": pool.mean(found),
        "least found": pool.least(found),
        "clusters repeated": pool.mean(repeated),
        "least repeated": pool.least(repeated),
    }


def _makeup(pool: Pool, candidates: Sequence[Candidate], standing: int) -> Measures:
    shares, count = pool.sizes / pool.rows, len(pool.counts)
    names = [*ALGORITHMS, *VIEWS]
    makers = np.zeros((len(names), count))
    for index, (one, place) in enumerate(zip(candidates, pool.places, strict=True)):
        if index < standing or place >= pool.standing:
            makers[[names.index(one.algorithm), names.index(one.view.name)], place] += 1
    return {
        "k": np.log(pool.counts),
        "balance": -pool.mean(np.log(shares)) / np.log(pool.counts),
        "largest": pool.most(shares),
        "smallest": np.log(pool.least(shares)),
        "fewest rows": np.log(pool.least(pool.sizes)),
        "proposals": np.log(makers.sum(axis=0)),
        **{f"by {name}": found.clip(0, 1) for name, found in zip(names, makers, strict=True)},
    }
