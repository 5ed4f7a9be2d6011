"""The result of `selectfeatures`."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.options import (
    DistanceLayout,
    DistanceOptions,
    FeatureOrder,
    Heuristic,
)
from pandas_outlier._clusters.results import gather, layouts
from pandas_outlier._clusters.results.measuring import distances
from pandas_outlier._clusters.results.model import ClusterModel
from pandas_outlier._clusters.views.data import SelectionData
from pandas_outlier._clusters.views.page import selection_view
from pandas_outlier._clusters.views.text import selection_text, summarize
from pandas_outlier._common.run import Run
from pandas_outlier._display import html
from pandas_outlier._display.plain import plain_values
from pandas_outlier._display.sections import as_text
from pandas_outlier._table.clustered_rows import ClusteredRows
from pandas_outlier._table.rows import find_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PROFILES = 10


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(ClusterModel):
    """The columns that matter to each cluster. `selectfeatures` makes it.

    It keeps the clusters as first seen, so other rows can be measured against them.
    """

    _rows: ClusteredRows  # Those that it was made from, for `interpret` and the views.
    _heuristic: Heuristic
    _scores: np.ndarray
    _unseparated: frozenset[int]  # Clusters that no line separates from the other rows.

    @property
    def scores(self) -> pd.DataFrame:
        """The regression weights' magnitudes, or the variances, in the shape of `features`."""
        return self._by_cluster(list(self._scores.T))

    def profile(self) -> pd.DataFrame:
        """How each cluster differs from the other rows, on its selected features.

        Returns
        -------
        DataFrame
            A line per `cluster` and `feature`, by `rank`. `center` and `others` are the means of
            the cluster and of the other rows. For a category, `level` is the most over-represented
            one, and they are its shares. `direction` is "high", "low" or "typical"; for a cluster
            that lies between or around the others, also "middle" or "spread out".
        """
        return layouts.profile({each.name: each.features for each in self._data.clusters})

    def summary(self) -> str:
        """Each cluster's size, its features against the other rows', and its worst rows.

        With a score, it names the columns that put each cluster's three highest-scoring rows far
        from the cluster, whether they were selected or not.
        """
        return as_text(summarize(self._data))

    def to_dict(self) -> dict[str, Any]:
        """The facts of `summary`, as plain values that `json.dumps(..., allow_nan=False)` takes."""
        return plain_values(gather.as_dict(self._data))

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
        """Draw each cluster's features and worst row, or given `rows` against their clusters.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default a new figure is made.
        rows : index labels, or a boolean mask, optional
            Up to 10 rows.

        Returns
        -------
        matplotlib Axes
            The one that was drawn on.

        Raises
        ------
        ImportError
            Without matplotlib.
        KeyError, ValueError
            If `rows` names no row, or too many.
        """
        from pandas_outlier._clusters.views import plots

        if rows is None:
            return plots.plot_selection(self._data, ax)
        positions = find_rows(self._rows.index, "rows", rows)
        if not 1 <= len(positions) <= _MOST_PROFILES:
            raise ValueError(f"rows must name 1 to {_MOST_PROFILES} rows; got {len(positions):,}.")
        return plots.plot_profiles(gather.row_profiles(self._selected, self._rows, positions), ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page.

        Parameters
        ----------
        path : str or path, optional
            Also write the page there.

        Returns
        -------
        str
        """
        return html.page("The columns that matter to each cluster", self._repr_html_(), path)

    def __repr__(self) -> str:
        return selection_text(self._data)

    def _repr_html_(self) -> str:
        pictures = []
        if html.can_draw():
            from pandas_outlier._clusters.views.plots import selection_figure

            pictures = html.themed_pictures(lambda theme: selection_figure(self._data, theme))
        return selection_view(self._data, pictures)

    @cached_property
    def _data(self) -> SelectionData:
        return gather.gather_view_data(
            self._selected, self._rows, self._heuristic, self._unseparated
        )
