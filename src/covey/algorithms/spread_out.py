"""k-means and mixtures, on rows that are spread over a cluster's workers."""

from typing import Literal, NamedTuple

import numpy as np

from covey.algorithms.kmeans import Log, Problem, Settled, best_start, block_weights
from covey.algorithms.kmeans_block import Block
from covey.algorithms.mixture_block import MixtureBlock
from covey.algorithms.sketching import frame_for
from covey.kernels.sketch import Centres, Frame
from covey.runtime.gate import Floats, Integers, frozen, largest_magnitude
from covey.runtime.remote import Chunk, RemoteBlocks


class SpreadRows(NamedTuple):
    """`n` rows in `chunks`. A `sample` of them is at hand, with any `weights` that it has."""

    chunks: RemoteBlocks[Chunk]
    n: int
    sample: Floats
    weights: Floats | None


def spread_rows(chunks: RemoteBlocks[Chunk], n: int, most: int) -> SpreadRows:
    """The sample is every row if there are no more than `most`."""
    # Uneven steps, since even ones could fall in with a pattern in the rows.
    places = np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))
    rows, weights = zip(*chunks.map(_rows_at, places), strict=True)
    shares = None if weights[0] is None else np.concatenate(weights)
    return SpreadRows(chunks, n, frozen(np.concatenate(rows)), shares)


def spread_kmeans(
    rows: SpreadRows,
    k: int,
    random_state: np.random.RandomState,
    *,
    starts: int = 1,
    init: Literal["k-means++"] | Floats = "k-means++",
    max_iter: int = 300,
    tol: float = 1e-4,
    log: Log | None = None,
) -> tuple[Settled, Integers]:
    """As `kmeans`, but with the clusters' sizes in place of the labels."""
    d = rows.sample.shape[1]
    given = None if isinstance(init, str) else np.reshape(init, (-1, k, d))
    magnitude, heaviest = np.max(rows.chunks.map(_extremes), axis=0).tolist()
    reach = max(magnitude, 0 if given is None else largest_magnitude(given))
    frame = frame_for(rows.sample, np.full((1, d), reach))
    problem = Problem(rows.n, k, frame, heaviest, rows.sample)
    blocks = rows.chunks.made(_kmeans_block, frame, heaviest)
    fit = best_start(blocks, problem, random_state, starts, given, max_iter, tol, log)
    return fit, np.sum(blocks.map(Block.kept_sizes, k), axis=0)


def mixture_block(chunk: Chunk) -> MixtureBlock:
    return MixtureBlock(chunk.rows, chunk.first)


def _rows_at(chunk: Chunk, places: Integers) -> tuple[Floats, Floats | None]:
    own = places[slice(*places.searchsorted([chunk.first, chunk.first + len(chunk.rows)]))]
    own = own - chunk.first
    return chunk.rows[own], None if chunk.weights is None else chunk.weights[own]


def _extremes(chunk: Chunk) -> tuple[float, float]:
    return largest_magnitude(chunk.rows), 1.0 if chunk.weights is None else chunk.weights.max()


class _DistantBlock(Block):
    def farthest(self, centres: Centres, count: int) -> tuple[Integers, Floats]:
        """No more rows than were asked for, since they have to travel."""
        _, distances = super().farthest(centres, count)
        nearer = max(0, len(distances) - count)
        rows = np.sort(np.argpartition(distances, nearer)[nearer:])
        return rows, distances[rows]


def _kmeans_block(chunk: Chunk, frame: Frame, heaviest: float) -> Block:
    weights, shares = block_weights(len(chunk.rows), chunk.weights, heaviest)
    return _DistantBlock(chunk.rows, frozen(weights), shares, frame)
