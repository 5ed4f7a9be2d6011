"""The methods of `df.outliers` that implement Kuo and Davidson's paper."""

from typing import Any

import pandas as pd

from pandas_outlier._common.arguments import seed
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    Flagging,
    Groups,
    PerRow,
    RandomState,
)
from pandas_outlier._geometry.scaling import Scale
from pandas_outlier._geometry.space import Metric
from pandas_outlier._subspace.api import all_subspaces, describe_subspace
from pandas_outlier._subspace.options import (
    Budget,
    ObjectiveName,
    Radius,
    SolverName,
    SubspaceOptions,
    WhoCounts,
)
from pandas_outlier._subspace.results.description import SubspaceDescription


class SubspaceMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

    @with_passages
    def describe_subspace(
        self,
        outlier_col: PerRow,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        max_features: int = 3,
        n_subspaces: int = 1,
        max_contested: Budget = None,
        objective: ObjectiveName = "auto",
        min_gap: int = 0,
        k_min: int = 1,
        k_max: int = 20,
        k_normal: int | None = None,
        k_outlier: int | None = None,
        radius: Radius = None,
        metric: Metric = "l1",
        scale: Scale | None = "standard",
        neighbors: WhoCounts | None = None,
        require: ColumnLabels = None,
        never_together: Groups = None,
        context: ColumnLabels = None,
        solver: SolverName = "cp-sat",
        time_limit: float | None = 30,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> SubspaceDescription:
        """Find the columns in which the outliers have few neighbors and normal rows have many.

        Parameters
        ----------
        <flagging>
        n_subspaces : int, default 1
            The largest number of subspaces. Each can stand for a different cause.
        objective : {"auto", "gap", "size", "coverage"}, default "auto"
            "gap" maximizes `k_normal - k_outlier`, and "size" minimizes the number of features.
            Both must explain every outlier. "coverage" explains as many outliers as it can. "auto"
            tries "gap" and then "coverage". It also puts a price on each feature, and does not
            count normal rows that repeat one reading as neighbors.
        max_contested : int, float or "auto", optional
            How many normal rows may have few neighbors, as a count or a share below 1. "auto"
            takes the count, up to half of the normal rows, with the best F1 of explained against
            contested rows. The default is none for "gap" and "size", and 1% for "coverage". If the
            default objective falls back on coverage with 20 outliers or more, it is "auto".
        <subspace>
        <shared>

        Returns
        -------
        SubspaceDescription
            Its `status` says what is proved.

        <raises>

        <paper>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:53]
        >>> found = flowers.outliers.describe_subspace("target")
        >>> found.status, found.features, found.explained.tolist()
        ('optimal', ['petal length (cm)'], [50, 51, 52])
        """
        options = SubspaceOptions(
            max_features=max_features,
            n_subspaces=n_subspaces,
            max_contested=max_contested,
            objective=objective,
            min_gap=min_gap,
            k_min=k_min,
            k_max=k_max,
            k_normal=k_normal,
            k_outlier=k_outlier,
            radius=radius,
            metric=metric,
            scale=scale,
            neighbors=neighbors,
            require=require,
            never_together=never_together,
            context=context,
            solver=solver,
            seed=seed(random_state),
        )
        return describe_subspace(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending),
            ColumnChoice(features, ignore),
            options,
            Effort(n_jobs, progress, time_limit),
        )

    @with_passages
    def all_subspaces(
        self,
        outlier_col: PerRow,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        max_features: int = 3,
        max_contested: float | None = None,
        min_gap: int = 0,
        k_min: int = 1,
        k_max: int = 20,
        k_normal: int | None = None,
        k_outlier: int | None = None,
        radius: Radius = None,
        metric: Metric = "l1",
        scale: Scale | None = "standard",
        neighbors: WhoCounts | None = None,
        require: ColumnLabels = None,
        never_together: Groups = None,
        context: ColumnLabels = None,
        solver: SolverName = "cp-sat",
        time_limit: float | None = 30,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """List every single subspace that explains all the outliers, best first.

        The defaults are those of `describe_subspace` with `objective="gap"`.

        Parameters
        ----------
        <flagging>
        max_contested : int or float, optional
            How many normal rows may have few neighbors, as a count or a share below 1. By default
            none may.
        <subspace>
        <shared>

        Returns
        -------
        DataFrame
            `features, radius, k_normal, k_outlier, gap, margin`. If time runs out there is a
            warning, and its `attrs["complete"]` is False. If it is empty, a warning says why.

        <raises>

        <paper>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:51]
        >>> flowers.outliers.all_subspaces("target", max_features=1).features.tolist()
        [['petal length (cm)'], ['petal width (cm)'], ['sepal length (cm)']]
        """
        options = SubspaceOptions(
            max_features=max_features,
            n_subspaces=1,
            max_contested=max_contested,
            objective="gap",
            min_gap=min_gap,
            k_min=k_min,
            k_max=k_max,
            k_normal=k_normal,
            k_outlier=k_outlier,
            radius=radius,
            metric=metric,
            scale=scale,
            neighbors=neighbors,
            require=require,
            never_together=never_together,
            context=context,
            solver=solver,
            seed=seed(random_state),
        )
        return all_subspaces(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending),
            ColumnChoice(features, ignore),
            options,
            Effort(n_jobs, progress, time_limit),
        )
