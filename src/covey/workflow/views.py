"""The sample, seen in several ways. What algorithms and scores share is computed once for each."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from covey.algorithms.geometry import PLAIN
from covey.algorithms.graph import Graph, neighbour_graph
from covey.algorithms.neighbours import Nearest, TreeNeighbours
from covey.algorithms.spanning_tree import SpanningTree
from covey.runtime.gate import Floats
from covey.table.cells import Batch
from covey.workflow.components import leading_count, principal_axes
from covey.workflow.prepare import Preparation
from covey.workflow.projection import Projection
from covey.workflow.ties import blur_of, loosened

Kept = TypeVar("Kept")

SOFTENED, LOCAL = "softened", "local"

# Rows are joined to this many others, or fewer in a small sample.
_NEIGHBOURS = 10
_ROWS_PER_NEIGHBOUR = 10

# Differences between neighbours are taken from this many rows, this many times over.
_LOCAL_ROWS, _LOCAL_ROUNDS = 800, 3


@dataclass(frozen=True, eq=False)
class View:
    """The prepared rows of the sample, in the `matrix` and seen through the `projection`.

    Attributes
    ----------
    loose
        The points with their ties broken, so that a value is not a peak of its own.
    blur
        A covariance to add to any cluster's, so that it gains little by holding one tied value.
    """

    name: str
    matrix: Floats
    projection: Projection | None
    points: Floats
    loose: Floats
    blur: Floats
    kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once(self, make: Callable[..., Kept], *arguments: Hashable) -> Kept:
        """What `make(self, *arguments)` returns, which is worked out only the first time."""
        if (key := (make, arguments)) not in self.kept:
            self.kept[key] = make(self, *arguments)
        return self.kept[key]

    def through(self, name: str, axes: Floats) -> "View":
        """This view along other `axes`, which are columns."""
        if self.projection is None:
            projection = Projection(self.matrix.mean(axis=0), np.ascontiguousarray(axes.T))
        else:
            projection = self.projection._replace(axes=axes.T @ self.projection.axes)
        points = projection.apply(self.matrix)
        loose = points + (self.loose - self.points) @ axes
        return View(name, self.matrix, projection, points, loose, axes.T @ self.blur @ axes)

    @cached_property
    def leading(self) -> "View":
        """The leading components, on which covariances are estimated, scaled to a blur of 1."""
        axes, _ = principal_axes(self.points, leading_count(len(self.points)))
        unblurred = np.linalg.solve(np.linalg.cholesky(axes.T @ self.blur @ axes), axes.T)
        return self.through(self.name, unblurred.T)

    @cached_property
    def neighbours(self) -> TreeNeighbours:
        return TreeNeighbours(self.loose, PLAIN)

    @cached_property
    def nearest(self) -> Nearest:
        listed = 1 + np.clip(len(self.points) // _ROWS_PER_NEIGHBOUR, 2, _NEIGHBOURS)
        listed = min(int(listed), len(self.points))
        return self.neighbours.nearest(listed, listed)

    @cached_property
    def spanning(self) -> SpanningTree:
        return self.neighbours.spanning_tree(1, 1.0)

    @cached_property
    def graph(self) -> Graph:
        return neighbour_graph(self.nearest, self.spanning, _NEIGHBOURS)


def view_of(name: str, encoded: Floats, components: Floats | None = None) -> View:
    """The view of rows as they are prepared: `encoded`, and reduced to any `components`."""
    loose, blur = loosened(encoded), blur_of(encoded)
    if components is None:
        return View(name, encoded, None, encoded, loose, np.diag(blur))
    matrix = encoded @ components.T
    return View(name, matrix, None, matrix, loose @ components.T, components * blur @ components.T)


def prepared_views(preparations: Mapping[str, Preparation], batch: Batch) -> dict[str, View]:
    """A view for each preparation."""
    views = {}
    for name, preparation in preparations.items():
        encoded = replace(preparation, components=()).matrix(batch)
        if preparation.components:
            view = view_of(name, encoded, np.array(preparation.components))
            # The preparation rounds, and the winner's rule must hold on its very values.
            matrix = preparation.matrix(batch)
            views[name] = replace(view, matrix=matrix, points=matrix)
        else:
            views[name] = view_of(name, encoded)
    return views


def softened(view: View) -> View:
    """The leading components, each divided by the square root of its standard deviation."""
    axes, shares = principal_axes(view.points, leading_count(len(view.points)))
    return view.through(SOFTENED, axes * (shares[0] / shares.clip(1e-12)) ** 0.25)


def local(view: View) -> View:
    """The leading components, scaled so that near neighbours differ alike in every direction.

    This shrinks whatever varies smoothly within groups, such as overall size.
    """
    leading = view.leading
    rows, d = leading.loose[:_LOCAL_ROWS], leading.points.shape[1]
    axes = _whitening(np.cov(rows.T, ddof=0).reshape(d, d) + np.eye(d))
    listed = min(len(rows), 1 + _NEIGHBOURS // 2)
    for _ in range(_LOCAL_ROUNDS):
        near = TreeNeighbours(rows @ axes, PLAIN).nearest(listed, listed).rows[:, 1:]
        steps = (rows[near] - rows[:, None]).reshape(-1, d)
        axes = _whitening(steps.T @ steps / len(steps) + np.eye(d))
    return leading.through(LOCAL, axes)


def _whitening(covariance: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


# Views that are derived from the usual one.
DERIVED = {SOFTENED: softened, LOCAL: local}
