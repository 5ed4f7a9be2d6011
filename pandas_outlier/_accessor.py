"""`df.outliers`: each method reads its arguments, calls the core and wraps the result."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._results import tables
from pandas_outlier._results.by_hand import interpret_by_hand
from pandas_outlier._results.description import SubspaceDescription, solve
from pandas_outlier._results.questions import read_question
from pandas_outlier._results.selection import FeatureSelection, select
from pandas_outlier._run import Run
from pandas_outlier._warnings import warn

Radius = float | Sequence[float] | np.ndarray | None


@pd.api.extensions.register_dataframe_accessor("outliers")
class OutlierAccessor:
    """Says why rows are outliers. It never changes the frame.

    The methods share these keywords:

    features, ignore : a column label or a list of them
        Use just these columns, or all but these.
    random_state : int, default 0
        Fixes sampling and local search. None draws a fresh seed.
    n_jobs : int, optional
        As in joblib.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def score(
        self,
        cluster: Hashable = "cluster",
        *,
        method: str = "distance",
        noise: Any = None,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.Series:
        """How suspicious each row is, given its cluster. Higher is more so.

        Parameters
        ----------
        cluster : column label
        method : {"distance", "mahalanobis", "percentile"}
            The Euclidean distance to the centroid in the cluster's own standard deviations;
            the same allowing for correlations; or the share of the cluster that is nearer.
        noise : list of labels, optional
            Labels that are not clusters: by default the negative integers. Their rows, and rows
            alone in a cluster, are scored against the nearest larger cluster.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1.0, 2.0, 6.0, 20.0, 22.0], "cluster": list("aaabb")})
        >>> df.outliers.score().round(2).tolist()
        [0.76, 0.38, 1.13, 0.71, 0.71]
        """
        given = _keywords(locals())
        with Run(None, n_jobs, progress) as run:
            return tables.scores(self._frame, given, run)

    def selectfeatures(
        self,
        outlier: Hashable = "outlier",
        cluster: Hashable = "cluster",
        n_out: int | None = None,
        heuristic: str = "discriminating",
        *,
        noise: Any = None,
        skip_constant: bool = False,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> FeatureSelection:
        """Choose the few columns that matter to each cluster.

        Parameters
        ----------
        outlier : column label
            The outlier score. If it is not numeric, it is cast with a warning.
        cluster : column label
            If it is not text, it is cast with a warning.
        n_out : int, optional
            Features per cluster, from 1 to the number of covariates. By default 5, or all.
        heuristic : {"discriminating", "pred_outlier", "least_variance"}
            The columns that tell the cluster from the rest, that predict the score within it,
            or that vary least within it.
        noise : list of labels, optional
            As in `score`.
        skip_constant : bool
            With "least_variance", rank columns that are constant within the cluster last.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1, 2, 3, 8, 9, 7], "y": [5, 1, 3, 2, 4, 3]})
        >>> df = df.assign(cluster=list("aaabbb"), outlier=[2.0, 2.0, 1.0, 1.0, 1.4, 1.0])
        >>> df.outliers.selectfeatures(n_out=1).features[1].to_dict()
        {'a': 'x', 'b': 'x'}
        """
        given = _keywords(locals())
        with Run(None, n_jobs, progress) as run:
            return select(self._frame, given, run)

    def interpret(
        self,
        selected_features: FeatureSelection | pd.DataFrame | Mapping[Any, Any] | None = None,
        normed: bool = True,
        *,
        layout: str = "pairs",
        robust: bool = False,
        outlier: Hashable = None,
        cluster: Hashable = None,
        n_out: int | None = None,
        heuristic: str | None = None,
        noise: Any = None,
        skip_constant: bool | None = None,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's signed distance to its cluster's mean, on the selected features.

        Parameters
        ----------
        selected_features : FeatureSelection, DataFrame or dict, optional
            With a FeatureSelection, rows are measured against the clusters as first seen. With
            an edited `.features` table or `{cluster: [columns]}`, against this frame's. Without
            any, `selectfeatures` runs first, and takes its keywords from here.
        normed : bool
            Divide by the cluster's standard deviation (ddof=1).
        layout : {"pairs", "wide", "long"}
            `feature_1, distance_1, ...`; a column per feature; or a line per row and feature.
        robust : bool
            Use the median and the scaled MAD.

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
        everything = _keywords(locals())
        given = {name: everything[name] for name in _SELECTING if everything[name] is not None}
        view = normed, layout, robust
        if selected_features is None:
            if not given:
                warn(
                    "interpret was given no selected_features, so it selected them with the "
                    'defaults: outlier="outlier", cluster="cluster", heuristic="discriminating".'
                )
            shared: dict[str, Any] = {"random_state": random_state, "n_jobs": n_jobs}
            selection = self.selectfeatures(**given, **shared, progress=progress)
            return selection.interpret(normed, layout=layout, robust=robust, progress=progress)
        with Run(None, n_jobs, progress) as run:
            if isinstance(selected_features, FeatureSelection):
                return selected_features._interpret_new(self._frame, given, view, run)
            return interpret_by_hand(self._frame, selected_features, given, view, run)

    def describe_subspace(
        self,
        outlier_col: Hashable,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        max_features: int = 3,
        n_subspaces: int = 1,
        max_contested: float | None = None,
        objective: str = "auto",
        min_gap: int = 0,
        k_min: int = 1,
        k_max: int = 20,
        k_normal: int | None = None,
        k_outlier: int | None = None,
        radius: Radius = None,
        metric: str = "l1",
        scale: str | None = "standard",
        neighbors: str | None = None,
        require: Any = None,
        never_together: Any = None,
        context: Any = None,
        solver: str = "cp-sat",
        time_limit: float | None = 30,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> SubspaceDescription:
        """Find the columns in which the outliers have few neighbors and normal rows have many.

        Parameters
        ----------
        outlier_col : column label
            Booleans, 0/1, or -1/1 with -1 the outlier. Other labels need `outlier_value`
            (one value or a list). A score needs `top` (a count, or a share) or `threshold`.
        max_features, n_subspaces : int
            At most so many columns in each of at most so many subspaces.
        max_contested : count, or share below 1, optional
            Normal rows that may be sparse. By default 1% for "coverage", and otherwise none.
        objective : {"auto", "gap", "size", "coverage"}
            The largest `k_normal - k_outlier`, or the fewest features, with every outlier
            explained; or the most outliers explained. "auto" tries "gap", then "coverage".
        min_gap, k_min, k_max, k_normal, k_outlier : int
            Bounds on the gap and on both k, or a fixed k.
        radius : number or sequence, optional
            A fixed radius, or a grid of them, in scaled units.
        metric : {"l1", "l2", "hamming"}
        scale : {"standard", "robust", "log", None}
            By the normal rows' standard deviation, or MAD, or after logging positive columns.
        neighbors : {"all", "normal"}, optional
            Who counts as a neighbor. By default "all" for "gap" and "size", else "normal".
        require, never_together : labels; pairs of labels
            Columns that every subspace holds, and pairs that none holds.
        context : labels, optional
            Columns whose values neighbors must share.
        solver : {"cp-sat", "python-constraint"}
        time_limit : seconds or None
            For the whole call.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:53]
        >>> found = flowers.outliers.describe_subspace("target")
        >>> found.status, found.features, found.explained.tolist()
        ('optimal', ['petal length (cm)'], [50, 51, 52])
        """
        given = _keywords(locals())
        with Run(time_limit, n_jobs, progress) as run:
            return solve(read_question(self._frame, given, run), run)

    def all_subspaces(
        self,
        outlier_col: Hashable,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        max_features: int = 3,
        max_contested: float | None = None,
        min_gap: int = 0,
        k_min: int = 1,
        k_max: int = 20,
        k_normal: int | None = None,
        k_outlier: int | None = None,
        radius: Radius = None,
        metric: str = "l1",
        scale: str | None = "standard",
        neighbors: str | None = None,
        require: Any = None,
        never_together: Any = None,
        context: Any = None,
        solver: str = "cp-sat",
        time_limit: float | None = 30,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Every single subspace that explains all the outliers, best first.

        The keywords and their defaults are those of `describe_subspace` with `objective="gap"`.

        Returns
        -------
        DataFrame
            `features, radius, k_normal, k_outlier, gap, margin`. If time runs out there is a
            warning, and its `attrs["complete"]` is False.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:51]
        >>> flowers.outliers.all_subspaces("target", max_features=1).features.tolist()
        [['petal length (cm)'], ['petal width (cm)'], ['sepal length (cm)']]
        """
        given = _keywords(locals()) | {"objective": "gap", "n_subspaces": 1}
        with Run(time_limit, n_jobs, progress) as run:
            return tables.subspace_list(read_question(self._frame, given, run), run)

    def explain(
        self,
        outlier_col: Hashable,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        max_features: int = 5,
        features: Any = None,
        ignore: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """A reason for each outlier. `outlier_col` is read as in `describe_subspace`.

        Returns
        -------
        DataFrame
            A row per outlier. `features` lists the columns in which it stands out most, and is
            empty where nothing sets it apart. `strength` is how many times more isolated it is
            there than 95% of the normal rows, or 1 without features. `reason` is a sentence.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:51]
        >>> flowers.outliers.explain("target").reason.item()
        'petal width (cm) is 1.4; normal rows have 0.1 to 0.6 (n=50).'
        """
        given = _keywords(locals())
        with Run(None, n_jobs, progress) as run:
            return tables.reasons(self._frame, given, run)


_SELECTING = (
    "outlier",
    "cluster",
    "n_out",
    "heuristic",
    "noise",
    "skip_constant",
    "features",
    "ignore",
)


def _keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "self"}
