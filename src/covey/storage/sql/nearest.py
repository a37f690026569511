"""From a row's columns to its nearest centre or likeliest component."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from covey.algorithms.gaussians import Mixture
from covey.runtime.gate import Floats
from covey.storage.sql.blanks import filled, first_least, nearest_donor
from covey.storage.sql.columns import features_of, rounded
from covey.storage.sql.steps import Plan, Step
from covey.storage.sql.terms import Term, name, plus, squared, times, total
from covey.workflow.assign import Segmentation
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.mixture import Components

# Forty categories of forty levels would have more coordinates than PostgreSQL allows columns, so
# they are taken this many at a time.
_MOST_COORDINATES = 600

Inputs = Mapping[int, str]


class _Sums(NamedTuple):
    """A step that makes one sum for each of its `constants`.

    `terms(place, inputs)` is what some of the values before it add to the sum at that place.
    """

    title: str
    remark: str
    stem: str
    terms: Callable[[int, Inputs], list[Term]]
    constants: Floats
    rounds: bool = False
    needs_all: bool = False


def nearest_cluster(plan: Plan, segmentation: Segmentation, assigner: Centres | Components) -> str:
    """Name the id of the row's cluster."""
    preparation = segmentation.preparation
    rounds = preparation.scale != "none" and not preparation.components
    ends = np.cumsum([encoding.width for encoding in preparation.encodings])
    donated = np.split(np.array(preparation.donors), ends[:-1], axis=1)
    features = [
        feature
        for encoding, values in zip(preparation.encodings, donated, strict=True)
        for feature in features_of(plan, encoding, values, rounds)
    ]
    ends = np.cumsum([1 if one.points is None else one.points.shape[1] for one in features])
    donated = np.split(np.array(preparation.donors), ends[:-1], axis=1)
    donor = nearest_donor(plan, features, donated)
    coordinates = [
        filled(feature, axis, donor, values)
        for feature, values in zip(features, donated, strict=True)
        for axis in range(values.shape[1])
    ]
    first, *later = _stages(segmentation, assigner)
    sums = _first_sums(plan, first, coordinates)
    for place, stage in enumerate(later):
        step = Step((8, place), stage.title, stage.remark)
        sums = _add(plan, step, stage, dict(enumerate(sums)))
    ids = [segmentation.ids[label] for label in assigner.labels]
    return plan.define(
        Step((9,), "chosen", "The least wins."), "cluster", first_least(plan, sums, ids)
    )


def _first_sums(plan: Plan, stage: _Sums, coordinates: Sequence[Term]) -> list[str]:
    size = len(coordinates) if stage.needs_all else _MOST_COORDINATES
    sums: list[str] = []
    for part, start in enumerate(range(0, len(coordinates), size)):
        suffix = f"_{part + 1}" * bool(part)
        step = Step((7, part, 0), f"filled{suffix}", "The row's coordinates, with blanks filled.")
        some = enumerate(coordinates[start : start + size], start)
        inputs = {place: plan.define(step, "z", value) for place, value in some}
        step = Step((7, part, 1), stage.title + suffix, stage.remark)
        sums = _add(plan, step, stage, inputs, sums, is_last=start + size >= len(coordinates))
    return sums


def _add(
    plan: Plan,
    step: Step,
    stage: _Sums,
    inputs: Inputs,
    earlier: Sequence[str] = (),
    is_last: bool = True,
) -> list[str]:
    sums = []
    for place, constant in enumerate(stage.constants):
        value = total([*map(name, earlier[place : place + 1]), *stage.terms(place, inputs)])
        if is_last:
            value = rounded(plus(value, constant)) if stage.rounds else plus(value, constant)
        sums.append(plan.define(step, stage.stem, value))
    return sums


def _stages(segmentation: Segmentation, assigner: Centres | Components) -> Iterator[_Sums]:
    if components := segmentation.preparation.components:
        remark = "The principal components."
        yield _linear("reduced", remark, "c", np.array(components))._replace(rounds=True)
    if (projection := segmentation.projection) is not None:
        remark = "The directions in which the clusters were found."
        yield _linear("projected", remark, "p", projection.axes, projection.origin)
    if isinstance(assigner, Centres):
        remark = "The squared distance from each centre."
        yield _distances(remark, assigner.centres, np.zeros(len(assigner.centres)))
    else:
        yield from _unlikelihoods(assigner.mixture)


def _combination(weights: Floats, inputs: Inputs) -> list[Term]:
    return [times(weights[at], name(alias)) for at, alias in inputs.items() if weights[at]]


def _linear(
    title: str, remark: str, stem: str, axes: Floats, origin: Floats | None = None
) -> _Sums:
    shifts = np.zeros(len(axes)) if origin is None else -(axes @ origin)
    return _Sums(title, remark, stem, lambda at, inputs: _combination(axes[at], inputs), shifts)


def _distances(
    remark: str, centres: Floats, constants: Floats, weights: Floats | float = 1.0
) -> _Sums:
    factors = np.broadcast_to(weights, centres.shape)

    def terms(place: int, inputs: Inputs) -> list[Term]:
        return [
            times(factors[place, at], squared(plus(name(alias), -centres[place, at])))
            for at, alias in inputs.items()
        ]

    return _Sums("measured", remark, "distance", terms, constants)


def _unlikelihoods(mixture: Mixture) -> Iterator[_Sums]:
    remark = "How unlikely the row is in each component: -2 times the log of its weighted density."
    means, factors, constants = mixture.means, mixture.factors, -2 * mixture.laid_out().peaks

    def terms(place: int, inputs: Inputs) -> list[Term]:
        return [
            squared(plus(total(_combination(axis, inputs)), -(axis @ means[place])))
            for axis in factors[place].T
        ]

    if factors.ndim == 2:
        yield _distances(remark, means, constants, factors**2)
    elif len(factors) == 1:
        yield _linear("whitened", "Axes on which every cluster is round.", "w", factors[0].T)
        yield _distances(remark, means @ factors[0], constants)
    else:
        yield _Sums("measured", remark, "distance", terms, constants, needs_all=True)
