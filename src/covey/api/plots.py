"""The report's figures, for a notebook."""

from collections.abc import Callable
from typing import Any

from covey.errors import CoveyError
from covey.report.curves import score_by_k, silhouette_plot
from covey.report.heat_maps import cross_table, profile_heat_map
from covey.report.maps import Coordinate, cluster_map
from covey.report.style import Figure
from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Spread


class Plots:
    """Each method returns a `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import covey
    >>> result = covey.cluster({"age": [21, 23, 22, 60, 64], "spend": [9, 14, 12, 95, 90]}, k=2)
    >>> result.plot.map(x="age", y="spend").layout.xaxis.title.text
    'age'
    """

    def __init__(self, summary: Summary, mapped: Callable[[str], Floats | Labels]) -> None:
        self._summary, self._mapped = summary, mapped

    def map(self, x: str | None = None, y: str | None = None) -> Any:
        """The rows on two numeric columns, or by default on their principal components."""
        figure = cluster_map(self._summary, self._coordinate(x), self._coordinate(y))
        return (
            _drawn(figure)
            .update_layout(showlegend=True)
            .update_xaxes(fixedrange=False)
            .update_yaxes(fixedrange=False)
        )

    def profiles(self) -> Any:
        """A heat map of each cluster's medians and shares."""
        return _drawn(profile_heat_map(self._summary))

    def icl(self) -> Any:
        """The score that chose k, against k."""
        return _drawn(score_by_k(self._summary, "score"))

    def elbow(self) -> Any:
        """The share of the variation left within clusters, against k."""
        return _drawn(score_by_k(self._summary, "unexplained"))

    def silhouette_by_k(self) -> Any:
        """The mean silhouette against k."""
        return _drawn(score_by_k(self._summary, "silhouette"))

    def silhouettes(self) -> Any:
        """Each cluster's silhouettes, from best to worst."""
        if self._summary.evidence.silhouette is None:
            raise CoveyError("One cluster has no silhouette. Run again with a k of 2 or more.")
        return _drawn(silhouette_plot(self._summary, self._summary.evidence.silhouette))

    def cross_table(self, column: str | None = None) -> Any:
        """The clusters against a column named in `compare`, by default the first."""
        for comparison in self._summary.description.comparisons:
            if column in (None, comparison.column):
                return _drawn(cross_table(self._summary, comparison))
        missing = "No column" if column is None else f'No column "{column}"'
        raise CoveyError(f"{missing} of labels was compared. Run again, naming it in compare.")

    def _coordinate(self, column: str | None) -> Coordinate | None:
        if column is None:
            return None
        numeric = [
            p.column for p in self._summary.description.profiles if isinstance(p.overall, Spread)
        ]
        if column not in numeric or isinstance(values := self._mapped(column), Labels):
            choices = f"one of: {', '.join(numeric[:20])}" if numeric else "none"
            raise CoveyError(
                f'"{column}" is not a number that was used or compared. Give {choices}.'
            )
        return Coordinate(column, values)


def _drawn(figure: Figure) -> Any:
    # Imported here because a run that draws nothing in Python should not wait for it.
    from plotly import graph_objects

    return graph_objects.Figure(figure)
