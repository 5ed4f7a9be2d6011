"""Define the methods of `df.outliers` that explain clusters, after Sood's note."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from pandas_outlier._clusters.api import SelectedFeatures, interpret, score, selectfeatures
from pandas_outlier._clusters.options import (
    ClusterColumns,
    DistanceLayout,
    DistanceOptions,
    FeatureOrder,
    Heuristic,
    ScoreMethod,
    SelectionOptions,
)
from pandas_outlier._clusters.results.selection import FeatureSelection
from pandas_outlier._common.arguments import seed
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    PerRow,
    RandomState,
)
from pandas_outlier._common.warnings import warn


class ClusterMethods:
    """Provide the public signatures and docstrings, check the options, and call `api.py`."""

    _frame: pd.DataFrame

    @with_passages
    def score(
        self,
        cluster: PerRow = "cluster",
        *,
        method: ScoreMethod = "distance",
        noise: Any = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.Series:
        """Return how far each row lies from its cluster. A higher score is more suspicious.

        Parameters
        ----------
        cluster : column label, Series or array, default "cluster"
            Each row's cluster.
        method : {"distance", "mahalanobis", "percentile"}, default "distance"
            The Euclidean distance to the centroid in the cluster's own standard deviations;
            the same allowing for correlations; or the share of the cluster that is nearer. Gross
            values do not count towards a standard deviation, and a small or nearly constant
            cluster borrows spread from the others.
        <noise>
        <shared>

        Returns
        -------
        Series
            Named "outlier", with the frame's index. No score is infinite.

        <raises>

        <note>

        Examples
        --------
        The last value is ordinary in the table, but far from the rest of its cluster.

        >>> df = pd.DataFrame({"x": [1, 2, 3, 20, 21, 22, 2], "cluster": list("aaabbbb")})
        >>> df.outliers.score().round(1).tolist()
        [1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 19.0]
        """
        columns = ClusterColumns(cluster, None, noise, ColumnChoice(features, ignore))
        return score(self._frame, columns, method, Effort(n_jobs, progress))

    @with_passages
    def selectfeatures(
        self,
        outlier: PerRow = "outlier",
        cluster: PerRow = "cluster",
        n_out: int | None = None,
        heuristic: Heuristic = "discriminating",
        *,
        noise: Any = None,
        skip_constant: bool = False,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> FeatureSelection:
        """Choose the few columns that matter to each cluster.

        Parameters
        ----------
        outlier : column label, Series, array or None
            The outlier score. If it is not numeric, it is cast with a warning. Only
            "pred_outlier" needs one.
        cluster : column label, Series or array
            Each row's cluster. If it is not text, it is cast with a warning.
        n_out : int, optional
            Features per cluster, from 1 to the number of covariates. By default 5, or all.
        heuristic : {"discriminating", "pred_outlier", "least_variance"}
            The columns that tell the cluster from the rest, that predict the score within it,
            or that vary least within it.
        <noise>
        skip_constant : bool, default False
            With "least_variance", rank columns that are constant within the cluster last.
        <shared>

        Returns
        -------
        FeatureSelection

        <raises>

        <note>

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1, 2, 3, 8, 9, 7], "y": [5, 1, 3, 2, 4, 3]})
        >>> df = df.assign(cluster=list("aaabbb"), outlier=[2.0, 2.0, 1.0, 1.0, 1.4, 1.0])
        >>> df.outliers.selectfeatures(n_out=1).features[1].to_dict()
        {'a': 'x', 'b': 'x'}
        """
        columns = ClusterColumns(cluster, outlier, noise, ColumnChoice(features, ignore))
        options = SelectionOptions(n_out, heuristic, skip_constant, seed(random_state))
        return selectfeatures(self._frame, columns, options, Effort(n_jobs, progress))

    @with_passages
    def interpret(
        self,
        selected_features: SelectedFeatures | None = None,
        normed: bool = True,
        *,
        layout: DistanceLayout = "pairs",
        order: FeatureOrder = "selected",
        robust: bool = False,
        outlier: PerRow = None,
        cluster: PerRow = None,
        n_out: int | None = None,
        heuristic: Heuristic | None = None,
        noise: Any = None,
        skip_constant: bool | None = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Return each row's signed distance to its cluster's mean, on the selected features.

        Parameters
        ----------
        selected_features : FeatureSelection, ClusterModel, DataFrame or dict, optional
            With the first two, rows are measured against the clusters as first seen. With
            an edited `.features` table or `{cluster: [columns]}`, against this frame's. Without
            any, `selectfeatures` runs first, and takes its keywords from here.
        normed : bool
            Divide by the cluster's standard deviation (ddof=1).
        layout : {"pairs", "wide", "long"}
            `feature_1, distance_1, ...`; a column per feature; or a line per row and feature.
        order : {"selected", "distance"}
            In "pairs" and "long": the order of selection, or each row's farthest feature first.
        robust : bool
            Use the median and the scaled MAD.
        outlier, cluster, n_out, heuristic, noise, skip_constant : optional
            As in `selectfeatures`. With a FeatureSelection only the first two may be given, for
            columns that have been renamed, or as the values of new rows.
        <shared>

        Returns
        -------
        DataFrame
            With the frame's index, repeated for `layout="long"`.

        <raises>

        <note>

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1.0, 2.0, 6.0, 20.0, 22.0], "cluster": list("aaabb")})
        >>> df.outliers.interpret({"a": ["x"], "b": ["x"]}, normed=False)
          feature_1  distance_1
        0         x        -2.0
        1         x        -1.0
        2         x         3.0
        3         x        -1.0
        4         x         1.0
        """
        keywords = {"outlier": outlier, "cluster": cluster, "noise": noise, "n_out": n_out}
        keywords |= {"heuristic": heuristic, "skip_constant": skip_constant}
        keywords |= {"features": features, "ignore": ignore}
        given = {name: value for name, value in keywords.items() if value is not None}
        options = DistanceOptions(normed, layout, robust, order)
        if selected_features is not None:
            return interpret(
                self._frame, selected_features, given, options, Effort(n_jobs, progress)
            )
        if not given:
            warn(
                "interpret was given no selected_features, so it selected them with the "
                'defaults: outlier="outlier", cluster="cluster", heuristic="discriminating".'
            )
        selection = self.selectfeatures(
            **given, random_state=random_state, n_jobs=n_jobs, progress=progress
        )
        return selection.interpret(**asdict(options), progress=progress)
