"""The result of `selectfeatures`."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.profile import Trait, traits
from pandas_outlier._options.clusters import (
    DistanceLayout,
    DistanceOptions,
    FeatureOrder,
    Heuristic,
)
from pandas_outlier._render import html
from pandas_outlier._render.clusters.facts import RowProfile, SelectionPicture
from pandas_outlier._render.clusters.page import selection_view
from pandas_outlier._render.clusters.text import selection_text
from pandas_outlier._render.values import show_label
from pandas_outlier._results.clusters import layouts
from pandas_outlier._results.clusters.measuring import distances, hosts, measure
from pandas_outlier._results.clusters.model import ClusterModel
from pandas_outlier._run import Run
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
            one, and they are its shares. `direction` is "high", "low" or "typical".
        """
        picture = self._picture()
        return layouts.profile(picture.clusters, picture.fields, picture.traits)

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
        """Draw clusters by features or, given `rows`, those rows against their clusters.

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
        from pandas_outlier._render.clusters import plots

        if rows is None:
            return plots.plot_selection(self._picture(), ax)
        positions = find_rows(self._rows.index, "rows", rows)
        if not 1 <= len(positions) <= _MOST_PROFILES:
            raise ValueError(f"rows must name 1 to {_MOST_PROFILES} rows; got {len(positions):,}.")
        return plots.plot_profiles(self._profiles(positions), ax)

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
        return selection_text(self._picture())

    def _repr_html_(self) -> str:
        picture, pictures = self._picture(), []
        scores = np.nan_to_num(self._rows.scores, nan=-np.inf)
        worst = np.argsort(-scores, kind="stable")[: min(5, (scores > -np.inf).sum())]
        if html.can_draw():
            from pandas_outlier._render.clusters.plots import selection_figure

            pictures = html.themed_pictures(lambda theme: selection_figure(picture, theme))
        return selection_view(picture, self._profiles(worst), pictures)

    def _picture(self) -> SelectionPicture:
        selected, codes = self._selected, self._rows.membership.codes
        return SelectionPicture(
            heuristic=self._heuristic,
            clusters=list(selected.names.clusters),
            sizes=np.bincount(codes[codes >= 0]).tolist(),
            fields=[[selected.fitted.schema[j] for j in row] for row in selected.chosen],
            traits=self._traits,
        )

    @cached_property
    def _traits(self) -> list[list[Trait]]:
        """In the shape of `features`."""
        chosen, found = self._selected.chosen, {}
        for j in self._selected.used:
            clusters = [cluster for cluster, features in enumerate(chosen) if j in features]
            own = traits(self._rows.columns[j], self._rows.membership.codes, clusters)
            found[j] = dict(zip(clusters, own, strict=True))
        return [[found[j][cluster] for j in features] for cluster, features in enumerate(chosen)]

    def _profiles(self, positions: np.ndarray) -> list[RowProfile]:
        selected, rows = self._selected, self._rows.take(positions)
        found = measure(selected, rows, DistanceOptions(), Run())
        owners, profiles = hosts(selected, rows, Run()), []
        for slot, label in enumerate(rows.index.tolist()):
            if owners[slot] < 0:
                raise ValueError(f"rows: {label!r} has no outlier score, so it was left out.")
            names = []
            for column in map(rows.columns.__getitem__, found.feature[:, slot]):
                level = (
                    f"={column.field.level_name(column.values[slot])}" if column.is_category else ""
                )
                names.append(show_label(column.label) + level)
            cluster = selected.names.clusters[owners[slot]]
            profiles.append(
                RowProfile(label, cluster, rows.scores[slot], names, found.distance[:, slot])
            )
        return profiles
