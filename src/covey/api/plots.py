"""The report's figures, for a notebook."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from covey.errors import CoveyError
from covey.report import shaded
from covey.report.curves import Measure, best_of_each_k, by_k, k_distance_curve, silhouette_plot
from covey.report.dendrogram import dendrogram_plot
from covey.report.heat_maps import heat_map
from covey.report.key import Key, key_of
from covey.report.maps import cluster_map
from covey.report.soundness import drawn_gaps, gap_plot, stability_plot
from covey.report.style import Figure
from covey.table.spellings import find_name, quoted
from covey.workflow.evidence.maps import map_on_columns
from covey.workflow.grouping import Grouping
from covey.workflow.summary import Summary
from covey.workflow.summary.choice import Trial
from covey.workflow.summary.evidence import Dendrogram, KDistances
from covey.workflow.summary.verdict import Stability

# The page sets figures side by side. Across a notebook's width, they would look flat.
_LOWEST = 360


class Plots:
    """Each method returns a `plotly.graph_objects.Figure`, or says why there is none.

    Examples
    --------
    >>> import covey
    >>> result = covey.cluster({"age": [21, 23, 22, 60, 64], "spend": [9, 14, 12, 95, 90]}, k=2)
    >>> result.plot.map(x="age", y="spend").layout.xaxis.title.text
    'age'
    """

    def __init__(self, grouping: Grouping, summary: Summary) -> None:
        self._given = grouping, summary

    @cached_property
    def _grouping(self) -> Grouping:
        return self._given[0]

    @cached_property
    def _summary(self) -> Summary:
        return self._given[1]

    @cached_property
    def _key(self) -> Key:
        return key_of(self._summary)

    def map(
        self,
        x: str | None = None,
        y: str | None = None,
        *,
        separated: bool = False,
        runner_up: int | None = None,
    ) -> Any:
        """The rows, coloured by cluster.

        Parameters
        ----------
        x, y : str, optional
            Columns that were used or compared. With one, each cluster gets a lane. By default, the
            columns if only two were used, and otherwise the principal components.
        separated : bool
            Take the view in which the clusters lie farthest apart. It flatters them.
        runner_up : int, optional
            Colour the rows by this runner-up, counted from 0.
        """
        rows, answer = self._summary.evidence.map, 0
        if runner_up is not None:
            if runner_up not in range(count := len(rows.labels) - 1):
                way_out = f"Give a number from 0 to {count - 1}." if count else "This run has none."
                raise CoveyError(f"There is no runner-up {runner_up!r}. {way_out}")
            answer = runner_up + 1
        if columns := [str(column) for column in (x, y) if column is not None]:
            if separated:
                raise CoveyError("The separated view chooses its own axes. Leave x and y out.")
            rows = map_on_columns(self._grouping, columns, rows.labels[1:])
            if answer >= len(rows.labels):
                raise CoveyError(
                    "Without rows, a runner-up has only the usual views. Leave x and y out."
                )
        view = rows.views[-1 if separated else 0]
        drawn = _drawn(cluster_map(self._key, rows, view, answer))
        drawn.update_layout(showlegend=True, legend_itemsizing="constant")
        if view.kind == "separating":
            title = {"text": "The most flattering view", "font_size": 13, "x": 0.01}
            drawn.update_layout(title=title, margin_t=36)
        return drawn.update_xaxes(fixedrange=False).update_yaxes(fixedrange=False)

    def profiles(self) -> Any:
        """A heat map of each cluster's medians and shares."""
        return _drawn(heat_map(self._key, shaded.profile_table(self._summary)))

    def cross_table(self, column: str | None = None) -> Any:
        """The clusters against a column named in `compare`, by default the first."""
        compared = {one.column: one for one in self._summary.description.comparisons}
        if not compared:
            raise CoveyError("No column of labels was compared. Run again, naming one in compare.")
        name = next(iter(compared)) if column is None else find_name(column, compared)
        if name is None:
            raise CoveyError(f'"{column}" was not compared. Give {quoted(compared, "or")}.')
        return _drawn(heat_map(self._key, shaded.cross_table(self._summary, compared[name])))

    def gaps(self) -> Any:
        """The rows on the way from one cluster to its neighbour, for the weakest pairs."""
        if not drawn_gaps(self._summary.verdict.gaps):
            raise CoveyError("No pair of clusters has rows enough to measure the gap between them.")
        return _drawn(gap_plot(self._key, self._summary.verdict.gaps))

    def stability(self) -> Any:
        """How well each cluster comes back on a rerun."""
        if (stability := self._stability) is None or not stability.disturbances:
            raise CoveyError("These clusters were not rerun, so their stability is not known.")
        return _drawn(stability_plot(self._key, self._summary.clusters, stability))

    def silhouettes(self) -> Any:
        """Each cluster's silhouettes, from best to worst."""
        if (silhouette := self._summary.evidence.silhouette) is None:
            raise CoveyError("One cluster has no silhouette. Run again with a k of 2 or more.")
        return _drawn(silhouette_plot(self._key, self._summary.clusters, silhouette))

    def dendrogram(self) -> Any:
        """The top of a tree of sampled rows, coloured by cluster."""
        if (tree := self._dendrogram) is None:
            raise CoveyError("The clustered rows are all alike, so they make no tree.")
        return _drawn(dendrogram_plot(self._key, tree))

    def k_distances(self) -> Any:
        """How far each row must reach for `min_samples` rows, where density was used."""
        if (curve := self._k_distances) is None:
            raise CoveyError("Only DBSCAN and HDBSCAN have a k-distance curve. Run one of those.")
        return _drawn(k_distance_curve(curve))

    def scores(self) -> Any:
        """The score of every candidate, against k."""
        return self._by_k(self._trials, "score")

    def elbow(self) -> Any:
        """The share of the variation left within clusters, against k."""
        return self._by_k(self._trials, "unexplained")

    def silhouette_by_k(self) -> Any:
        """The mean silhouette against k."""
        return self._by_k(self._trials, "silhouette")

    def _by_k(self, trials: Sequence[Trial], measure: Measure) -> Any:
        if not best_of_each_k(trials, measure):
            raise CoveyError(
                "No numbers of clusters were compared by this measure. Run covey.cluster with a "
                "range of k."
            )
        return _drawn(by_k(self._key, trials, measure))

    @property
    def _trials(self) -> Sequence[Trial]:
        return self._summary.choice.tried if self._summary.choice else ()

    @property
    def _stability(self) -> Stability | None:
        return self._summary.stability

    @property
    def _dendrogram(self) -> Dendrogram | None:
        return self._summary.evidence.dendrogram

    @property
    def _k_distances(self) -> KDistances | None:
        return self._summary.evidence.k_distances


def _drawn(figure: Figure) -> Any:
    # Imported here because a run that draws nothing in Python should not wait for it.
    from plotly import graph_objects

    drawn = graph_objects.Figure(figure).update_layout(template="none")
    is_table = drawn.data and drawn.data[0].type == "heatmap"
    return drawn if is_table else drawn.update_layout(height=max(drawn.layout.height, _LOWEST))
