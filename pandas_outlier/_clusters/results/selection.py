"""Define the result of `selectfeatures`."""

from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustered_rows import ClusteredRows
from pandas_outlier._clusters.description import ClusterDescription, SelectionDescription
from pandas_outlier._clusters.heuristics import Ranking
from pandas_outlier._clusters.membership import NOISE
from pandas_outlier._clusters.options import (
    DistanceLayout,
    DistanceOptions,
    FeatureOrder,
    Heuristic,
)
from pandas_outlier._clusters.results import records
from pandas_outlier._clusters.results.measuring import distances, row_profiles
from pandas_outlier._clusters.results.model import ClusterModel
from pandas_outlier._clusters.views.text import selection_text, summarize
from pandas_outlier._common.run import Run
from pandas_outlier._display import html
from pandas_outlier._display.description import as_text
from pandas_outlier._display.values import plain_values
from pandas_outlier._table.rows import find_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A plot of given rows has a color for each, and matplotlib has ten.
_MOST_PROFILES = 10


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(ClusterModel):
    """The columns that matter to each cluster. `selectfeatures` makes it.

    It keeps the clusters as first seen, so other rows can be measured against them.
    """

    _rows: ClusteredRows  # Those that it was made from, for `interpret` and the views.
    _heuristic: Heuristic
    _rankings: list[Ranking]  # One for each cluster.

    @property
    def scores(self) -> pd.DataFrame:
        """Each feature's weight in the regression, or its variance, in the shape of `features`."""
        return self._by_cluster(list(np.transpose([ranking.scores for ranking in self._rankings])))

    @property
    def rules(self) -> pd.DataFrame:
        """A definition of each cluster by its features, in a line per cluster.

        `rule` is text for `DataFrame.query`, and is missing if no simple rule is good. `precision`
        is the share of the matching rows that are in the cluster, and `recall` is the share of the
        cluster that matches. Both are counted on the rows that the selection was made from.
        """
        lines = list(map(records.rule_record, self._data.clusters))
        return pd.DataFrame(lines, index=self.features.index)

    def profile(self) -> pd.DataFrame:
        """Compare each cluster with the other rows, on its selected features.

        Returns
        -------
        DataFrame
            A line per `cluster` and `feature`, by `rank`. `center` and `others` hold the
            `statistic` of the cluster and of the other rows: the mean, the median for a skewed
            column, or the share of the rows that have a `level`. That is a category's most
            over-represented level, or "above zero" for a column that is mostly zero. `direction`
            is "high", "low" or "typical", or "middle" or "spread out" for a cluster that lies
            between or around the others. With "pred_outlier", `raised_by` says which values raise
            the score: "high", "low", "extreme", "middle", "none", or the name of a level.
        """
        return records.profile(self._data)

    def summary(self) -> str:
        """Describe each cluster by its size, its features against the other rows, and its rule.

        With a score, it names the columns that put each cluster's three highest-scoring rows far
        from the cluster, whether they were selected or not. If there are noise rows, a last section
        says what sets them apart.
        """
        return as_text(summarize(self._data))

    def to_dict(self) -> dict[str, Any]:
        """Return the facts of `summary` as plain values that `json.dumps` accepts."""
        return plain_values(records.as_dict(self._data))

    def interpret(
        self,
        normed: bool = True,
        *,
        layout: DistanceLayout = "pairs",
        order: FeatureOrder = "selected",
        robust: bool = False,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Measure the rows that the selection was made from.

        Parameters
        ----------
        normed : bool, default True
            Divide by the cluster's standard deviation.
        layout : {"pairs", "wide", "long"}, default "pairs"
            As in `df.outliers.interpret`.
        order : {"selected", "distance"}, default "selected"
            The order of selection, or each row's farthest feature first.
        robust : bool, default False
            Use the median and the scaled MAD.
        progress : bool, optional
            Force the progress bar on or off.

        Returns
        -------
        DataFrame
            Each row's signed distances to its cluster's center.

        Raises
        ------
        ValueError
            If an argument is not one of its choices.
        """
        with Run(progress=progress) as run:
            return distances(
                self._selected, self._rows, DistanceOptions(normed, layout, robust, order), run
            )

    def plot(self, ax: "Axes | None" = None, *, rows: Any = None) -> "Axes":
        """Draw histograms of each cluster's features against the other rows.

        With `rows`, draw instead how far those rows are from their clusters in each feature.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default a new figure is made.
        rows : index labels, or a boolean mask, optional
            Up to 10 of the rows that the selection was made from.

        Returns
        -------
        matplotlib Axes
            The one that was drawn on.

        Raises
        ------
        ImportError
            If matplotlib is not installed.
        KeyError, ValueError
            If `rows` names no row, or too many.
        """
        from pandas_outlier._clusters.views import plots

        if rows is None:
            return plots.plot_selection(self._data, ax)
        positions = find_rows(self._rows.index, "rows", rows)
        if not 1 <= len(positions) <= _MOST_PROFILES:
            raise ValueError(f"rows must name 1 to {_MOST_PROFILES} rows; got {len(positions):,}.")
        return plots.plot_profiles(row_profiles(self._selected, self._rows, positions), ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return the plot and the summary as one self-contained HTML page.

        Parameters
        ----------
        path : str or path, optional
            If given, the page is also written to this file.

        Returns
        -------
        str
            The HTML of the page.
        """
        return html.page("The columns that matter to each cluster", self._repr_html_(), path)

    def __repr__(self) -> str:
        return selection_text(self._data)

    def _repr_html_(self) -> str:
        pictures = []
        if html.can_draw():
            from pandas_outlier._clusters.views.plots import selection_figure

            pictures = html.themed_pictures(lambda theme: selection_figure(self._data, theme))
        settings = {"heuristic": self._heuristic, "n_out": self.features.shape[1]}
        return html.description(summarize(self._data), pictures, settings)

    @cached_property
    def _data(self) -> SelectionDescription:
        describe = partial(ClusterDescription, self._selected, self._rows)
        clusters = [describe(c, ranking.effects) for c, ranking in enumerate(self._rankings)]
        return SelectionDescription(self._heuristic, clusters, describe(NOISE))
