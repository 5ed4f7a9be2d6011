"""The result of `selectfeatures`."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier import _arguments
from pandas_outlier._clusters import heuristics
from pandas_outlier._render import html
from pandas_outlier._render.report import RowProfile, SelectionPicture
from pandas_outlier._render.values import show_label
from pandas_outlier._results.clustered import Clustered, View, read_clustered, refuse_selecting
from pandas_outlier._results.layouts import label_index
from pandas_outlier._run import Run
from pandas_outlier._table.rows import find_rows
from pandas_outlier._warnings import listing, quoted, warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PROFILES, _MOST_LISTED = 10, 30
_SCORE_MEANING = {
    "discriminating": "weight in telling the cluster from the rest",
    "pred_outlier": "weight in predicting the outlier score",
    "least_variance": "variance, as a share of the table's",
}


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection:
    """The columns that matter to each cluster. `selectfeatures` makes it.

    It keeps the clusters as first seen, so other rows can be measured against them.
    """

    _clustered: Clustered
    _heuristic: str
    _chosen: list[list[int]]
    _scores: np.ndarray

    @property
    def features(self) -> pd.DataFrame:
        """Column labels: a row per cluster, and columns 1 to `n_out`, best first."""
        labels = label_index([column.label for column in self._clustered.table.columns])
        return self._by_cluster([labels.take(rank) for rank in np.array(self._chosen).T])

    @property
    def scores(self) -> pd.DataFrame:
        """The regression weights' magnitudes, or the variances, in the shape of `features`."""
        return self._by_cluster(list(self._scores.T))

    def interpret(
        self,
        normed: bool = True,
        *,
        layout: str = "pairs",
        robust: bool = False,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Measure the rows that the selection was made from. See `df.outliers.interpret`."""
        with Run(progress=progress) as run:
            clustered = self._clustered
            return clustered.interpret(clustered.rows, self._chosen, (normed, layout, robust), run)

    def plot(self, ax: "Axes | None" = None, *, rows: Any = None) -> "Axes":
        """Draw clusters by features or, given `rows`, those rows against their clusters.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        rows : index labels, or a boolean mask, optional
            Up to 10 rows.

        Returns
        -------
        The Axes that was drawn on.
        """
        from pandas_outlier._render import cluster_plots

        if rows is None:
            return cluster_plots.plot_selection(self._picture(), ax)
        positions = find_rows(self._clustered.rows.index, "rows", rows)
        if not 1 <= len(positions) <= _MOST_PROFILES:
            raise ValueError(f"rows must name 1 to {_MOST_PROFILES} rows; got {len(positions):,}.")
        return cluster_plots.plot_profiles(self._profiles(positions), ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page, also written to `path` if there is one."""
        return html.page("The columns that matter to each cluster", self._repr_html_(), path)

    def __repr__(self) -> str:
        picture = self._picture()
        lines = [
            f"- {cluster}: {listing(map(show_label, features))}"
            for cluster, features in zip(
                picture.clusters[:_MOST_LISTED], picture.features, strict=False
            )
        ]
        if len(picture.clusters) > _MOST_LISTED:
            lines.append(f"- and {len(picture.clusters) - _MOST_LISTED:,} more clusters")
        return "\n".join([f'Features by cluster, best first ("{self._heuristic}"):', *lines])

    def _repr_html_(self) -> str:
        picture, pictures = self._picture(), []
        scores = np.nan_to_num(self._clustered.rows.scores, nan=-np.inf)
        worst = np.argsort(-scores, kind="stable")[: min(5, (scores > -np.inf).sum())]
        if html.can_draw():
            from pandas_outlier._render.cluster_plots import selection_figure

            pictures = html.themed_pictures(lambda theme: selection_figure(picture, theme))
        return html.selection(picture, self._profiles(worst), pictures)

    def _interpret_new(
        self, frame: pd.DataFrame, given: dict[str, Any], view: View, run: Run
    ) -> pd.DataFrame:
        refuse_selecting(given, allowed=("outlier", "cluster"))
        rows = self._clustered.new_rows(
            frame, self._chosen, given.get("outlier"), given.get("cluster")
        )
        return self._clustered.interpret(rows, self._chosen, view, run)

    def _by_cluster(self, ranks: list[Any]) -> pd.DataFrame:
        membership = self._clustered.rows.membership
        index = pd.Index(membership.clusters, name=membership.column.label)
        return pd.DataFrame(dict(enumerate(ranks, 1))).set_axis(index)

    def _picture(self) -> SelectionPicture:
        clustered = self._clustered
        return SelectionPicture(
            heuristic=self._heuristic,
            meaning=_SCORE_MEANING[self._heuristic],
            clusters=list(clustered.rows.membership.clusters),
            sizes=[len(members) for members in clustered.clusters.members],
            features=[[clustered.table.columns[j].label for j in row] for row in self._chosen],
            scores=self._scores,
        )

    def _profiles(self, positions: np.ndarray) -> list[RowProfile]:
        clustered, rows = self._clustered, self._clustered.rows.take(positions)
        found = clustered.measure(rows, self._chosen, True, False, False, Run())
        hosts, profiles = clustered.hosts(rows, Run()), []
        for slot, label in enumerate(rows.index.tolist()):
            if hosts[slot] < 0:
                raise ValueError(f"rows: {label!r} has no outlier score, so it was left out.")
            names = []
            for column in map(rows.columns.__getitem__, found.feature[:, slot]):
                level = (
                    f"={column.field.level_name(column.values[slot])}" if column.is_category else ""
                )
                names.append(show_label(column.label) + level)
            cluster = rows.membership.clusters[hosts[slot]]
            profiles.append(
                RowProfile(label, cluster, rows.scores[slot], names, found.distance[:, slot])
            )
        return profiles


def select(frame: pd.DataFrame, given: dict[str, Any], run: Run) -> FeatureSelection:
    outlier, cluster, n_out = given["outlier"], given["cluster"], given["n_out"]
    heuristic = _arguments.one_of("heuristic", given["heuristic"], heuristics.HEURISTICS)
    skip_constant = _arguments.flag("skip_constant", given["skip_constant"])
    seed = _arguments.seed(given["random_state"])
    if outlier is None:
        raise ValueError("outlier must name the score's column; df.outliers.score() makes one.")
    clustered = read_clustered(
        frame, outlier, cluster, given["noise"], given["features"], given["ignore"]
    )
    clusters, covariates = clustered.clusters, len(clustered.table.columns)
    n_out = min(5, covariates) if n_out is None else _arguments.whole("n_out", n_out, 1, covariates)
    if heuristic == "discriminating":
        if len(clusters.members) < 2:
            raise ValueError(
                f'There is only one cluster in {cluster!r}, so "discriminating" has nothing to '
                'tell it from. Use heuristic="pred_outlier" or "least_variance".'
            )
        rankings = heuristics.discriminating(clusters, seed, run)
    elif heuristic == "pred_outlier":
        rankings = heuristics.pred_outlier(clusters, clustered.rows.scores, seed, run)
    else:
        rankings = heuristics.least_variance(clusters, skip_constant, run)
    chosen = np.array([ranking.order[:n_out] for ranking in rankings])
    scores = np.array([ranking.scores[ranking.order[:n_out]] for ranking in rankings])
    if heuristic == "pred_outlier" and (idle := np.flatnonzero(~scores.any(axis=1))).size:
        warn(
            f"Nothing predicts {outlier!r} in cluster "
            f"{quoted(clustered.rows.membership.clusters[c] for c in idle)}, so the features are "
            "merely those that vary most there. Is the score constant?"
        )
    if heuristic == "least_variance" and not skip_constant and (scores == 0).any():
        warn(
            f"Selected {quoted(clustered.table.labels(set(chosen[scores == 0])))} for being "
            "constant within a cluster, where every distance on it is 0. "
            "skip_constant=True ranks such columns last."
        )
    return FeatureSelection(clustered, heuristic, chosen.tolist(), scores)
