"""The rows that candidates are proposed and scored on, in every view."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.algorithms.latent_classes import Design, design_of
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads
from covey.table.cells import Batch
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.encodings import LevelEncoding
from covey.workflow.prepare.preparation import encode
from covey.workflow.prepare.variants import USUAL
from covey.workflow.sampling import first_equals
from covey.workflow.ties import blur_of
from covey.workflow.views import DERIVED, LOCAL, View, prepared_views

# Rows this narrow are a picture, and there are few ways to look at one.
DRAWN_WIDTH = 3

# Latent classes and the scores of single columns use this many columns, the heaviest.
_MOST_COLUMNS = 48


class Sample(NamedTuple):
    """`twins` gives the first row that equals each, and `design` holds the columns unweighted."""

    views: Mapping[str, View]
    design: Design
    twins: Integers
    blank_share: float

    @property
    def usual(self) -> View:
        return self.views[USUAL]

    @property
    def distinct(self) -> int:
        return int((self.twins == np.arange(len(self.twins))).sum())


def sample_of(preparations: Mapping[str, Preparation], batch: Batch, *, derived: bool) -> Sample:
    """These rows under each preparation, and if `derived`, along other axes as well."""
    views = prepared_views(preparations, batch)
    usual = views[USUAL]
    width = usual.points.shape[1]
    if derived and width > 1 and usual.points.std(axis=0).any():
        names = [LOCAL] if width <= DRAWN_WIDTH else list(DERIVED)
        views |= zip(names, map_threads(lambda name: DERIVED[name](usual), names), strict=True)
    design, blank_share = _design(preparations[USUAL], batch)
    return Sample(views, design, first_equals(usual.matrix), blank_share)


def _design(preparation: Preparation, batch: Batch) -> tuple[Design, float]:
    heaviest = sorted(preparation.encodings, key=lambda one: -one.weight)[:_MOST_COLUMNS]
    encoded = encode(batch, [replace(one, weight=1.0) for one in heaviest], preparation.scale).T
    blocks = np.split(encoded, np.cumsum([one.width for one in heaviest])[:-1])
    numbers: list[Floats] = []
    codes: list[Integers] = []
    for encoding, block in zip(heaviest, blocks, strict=True):
        filled = ~np.isnan(block[0])
        if not filled.any() or not np.ptp(block[:, filled], axis=1).any():
            continue
        if isinstance(encoding, LevelEncoding) and (len(block) > 1 or len(encoding.points) == 2):
            levels = block.argmax(axis=0) if len(block) > 1 else block[0] > 0
            codes.append(np.where(filled, levels, -1))
        else:
            numbers.append((block[0] - block[0, filled].mean()) / block[0, filled].std())
    floors = np.array([blur_of(one[~np.isnan(one), None])[0] for one in numbers])
    shape = -1, len(batch)
    design = design_of(np.reshape(numbers, shape), floors, np.reshape(codes, shape))
    return design, float(np.mean([np.isnan(block[0]).mean() for block in blocks]))
