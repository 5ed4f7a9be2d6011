"""`df.outliers`: the public signatures and their docstrings. Each builds typed options."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import pandas as pd

from pandas_outlier._audit.accept.options import Accept, Review, Tolerance
from pandas_outlier._audit.api import find, report
from pandas_outlier._audit.options import FindOptions, ReportOptions
from pandas_outlier._audit.results.report import Report
from pandas_outlier._audit.user_checks.options import Checks, UserChecks
from pandas_outlier._clusters.api import SelectedFeatures, interpret, score, selectfeatures
from pandas_outlier._clusters.options import (
    ClusterColumns,
    DistanceLayout,
    DistanceOptions,
    FeatureOrder,
    Heuristic,
    PerRow,
    ScoreMethod,
    SelectingKeywords,
    SelectionOptions,
)
from pandas_outlier._clusters.results.selection import FeatureSelection
from pandas_outlier._common.arguments import seed
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    Flagging,
    Groups,
    RandomState,
)
from pandas_outlier._engine.options import LookFor, ReasonOptions
from pandas_outlier._explain.api import explain
from pandas_outlier._explain.options import ExplainOptions, ReasonLayout
from pandas_outlier._geometry.scaling import Scale
from pandas_outlier._geometry.space import Metric
from pandas_outlier._models.api import explain_model
from pandas_outlier._monitor.api import fit
from pandas_outlier._monitor.baseline import Baseline
from pandas_outlier._rules.api import describe_rules
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.results.description import RuleDescription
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


@pd.api.extensions.register_dataframe_accessor("outliers")
class OutlierAccessor:
    """Says why rows are outliers. It never changes the frame.

    A type checker cannot see `df.outliers`. `OutlierAccessor(df)` is the same object, typed.

    Parameters
    ----------
    frame : DataFrame
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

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
        """How suspicious each row is, given its cluster. Higher is more so.

        Parameters
        ----------
        cluster : column label, Series or array, default "cluster"
            Each row's cluster.
        method : {"distance", "mahalanobis", "percentile"}, default "distance"
            The Euclidean distance to the centroid in the cluster's own standard deviations;
            the same allowing for correlations; or the share of the cluster that is nearer.
        <noise>
        <shared>

        Returns
        -------
        Series
            Named "outlier", with the frame's index.

        <raises>

        <note>

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1.0, 2.0, 6.0, 20.0, 22.0], "cluster": list("aaabb")})
        >>> df.outliers.score().round(2).tolist()
        [0.76, 0.38, 1.13, 0.71, 0.71]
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
            If it is not text, it is cast with a warning.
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
        selected_features: SelectedFeatures = None,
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
        """Each row's signed distance to its cluster's mean, on the selected features.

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
        return interpret(
            self._frame,
            selected_features,
            SelectingKeywords(
                outlier, cluster, n_out, heuristic, noise, skip_constant, features, ignore
            ),
            DistanceOptions(normed, layout, robust, order),
            seed(random_state),
            Effort(n_jobs, progress),
        )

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
            At most so many subspaces, one for each cause.
        objective : {"auto", "gap", "size", "coverage"}, default "auto"
            The largest `k_normal - k_outlier`, or the fewest features, with every outlier
            explained; or the most outliers explained. "auto" tries "gap", then "coverage".
        max_contested : int, float or "auto", optional
            Normal rows that may be sparse, as a count or a share below 1. By default 1% for
            "coverage", and otherwise none. "auto" takes the count, up to half of the normal rows,
            whose description has the best F1 of explained against contested rows.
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
        """Every single subspace that explains all the outliers, best first.

        The defaults are those of `describe_subspace` with `objective="gap"`.

        Parameters
        ----------
        <flagging>
        max_contested : int or float, optional
            Normal rows that may be sparse, as a count or a share below 1. By default none.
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

    @with_passages
    def explain(
        self,
        outlier_col: PerRow,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        layout: ReasonLayout = "rows",
        n_reasons: int = 3,
        max_features: int = 5,
        about: ColumnLabels = None,
        context: ColumnLabels = None,
        time: Hashable = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """What is odd about each flagged row.

        Parameters
        ----------
        <flagging>
        layout : {"rows", "long"}, default "rows"
            A line for each flagged row, or for each of its reasons.
        n_reasons : int, default 3
            With "long", at most so many lines for a row.
        max_features : int, default 5
            At most so many columns in `features`, or in a hidden subspace.
        <comparing>
        <shared>

        Returns
        -------
        DataFrame
            With "rows": `features` lists the columns in which the row stands out most, and is
            empty without a clear reason. `strength` is how many times more isolated it is there
            than 95% of the normal rows, or 1 without features. `reason` is a sentence.
            With "long", the table of reasons that `find` returns.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:51]
        >>> flowers.outliers.explain("target").reason.item()
        'petal length (cm) is 4.7; normal rows have 1 to 1.9 (n=50).'
        """
        return explain(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending),
            ColumnChoice(features, ignore),
            ReasonOptions(
                about=about,
                context=context,
                time=time,
                max_features=max_features,
                seed=seed(random_state),
            ),
            ExplainOptions(layout, n_reasons),
            Effort(n_jobs, progress),
        )

    @with_passages
    def explain_model(
        self,
        model: Any,
        *,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        about: ColumnLabels = None,
        max_features: int = 5,
        layout: Literal["rows", "columns"] = "rows",
        rows: Hashable | Iterable[Hashable] | None = None,
        time_limit: float | None = 30,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Why this model flags each row: the fewest believable changes that make it let go.

        Parameters
        ----------
        model : fitted estimator, Pipeline or function
            A scikit-learn or PyOD detector, KMeans, GaussianMixture or DBSCAN, also in a grid
            search or frozen; or a function from a frame to scores. It is never changed.
        top : int or float, optional
            Flag the oddest rows, as a count or a share below 1. By default the model says which.
        threshold : float, optional
            Flag the rows at or beyond this score.
        ascending : bool, default False
            For a function: True means that low is odd.
        about : column label or list of them, optional
            Only these columns may change.
        max_features : int, default 5
            The most cells to change. A category is one, also if it was one-hot encoded.
        layout : {"rows", "columns"}, default "rows"
            "columns" gives a line per column: `named`, the share of flagged rows whose answer has
            it, and `clears_alone`, the share that changing only it would clear.
        rows : index labels, optional
            Explain only these rows, which a boolean mask may also pick. Those that are not
            flagged are left out, with a warning. The whole frame still gives the believable values.
        time_limit : float or None, default 30
            Seconds for the whole call. The frame itself is always scored.
        <shared>

        Returns
        -------
        DataFrame
            A line per flagged row, oddest first. `features` are the columns to change, the most
            telling first, and `changes` their new values. `score` and `score_after` are the
            model's; `cleared` is whether it lets the changed row go; `reason` is a sentence.
            With `layout="columns"`, a line per column of the frame, highest `clears_alone` first.

        Raises
        ------
        KeyError
            If the frame lacks a column of the model's, or an argument names no column or row.
        TypeError
            If the model is of no kind that is known. For a classifier, HDBSCAN or OPTICS, the
            message has the function to pass.
        ValueError
            If the model is not fitted or cannot score the frame, or an argument is out of range.

        Examples
        --------
        >>> from sklearn.covariance import EllipticEnvelope
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> flowers.loc[7, "sepal width (cm)"] = 34
        >>> model = EllipticEnvelope(random_state=0).fit(flowers)
        >>> flowers.outliers.explain_model(model, top=1).features.to_dict()
        {7: ['sepal width (cm)']}
        """
        return explain_model(
            self._frame,
            model,
            Flagging(None, None, top, threshold, ascending),
            ColumnChoice(features, ignore),
            about,
            max_features,
            seed(random_state),
            Effort(n_jobs, progress, time_limit),
            layout=layout,
            rows=rows,
        )

    @with_passages
    def find(
        self,
        *,
        top: float | None = None,
        look_for: LookFor = "values",
        n_reasons: int = 1,
        accept: Accept = None,
        tolerance: Tolerance = None,
        about: ColumnLabels = None,
        context: ColumnLabels = None,
        time: Hashable = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """What looks wrong in the table, and why. It needs no labels.

        Parameters
        ----------
        top : int or float, optional
            So many rows, or a share below 1. By default, every row with clear evidence.
        look_for : {"values", "rows"}, default "values"
            Cells that do not fit their row, such as typing slips and wrong units; or rows that
            are far from the bulk.
        n_reasons : int, default 1
            At most so many lines for a row.
        <review>
        <comparing>
        <shared>

        Returns
        -------
        DataFrame
            A line per row and reason, the most suspicious row first. It may be empty. `column`
            is the suspect cell and `value` or `level` what it holds; `expected`, `low` and `high`
            are what is usual; `peers` is a query for the comparable rows and `n_peers` their
            number; `n_alike` counts other rows with the oddity. `evidence` is 3 where at most one
            ordinary row in 10**3 has as much, and `clear` from there on. `rank`, `kind` and the
            sentence in `reason` complete it.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame
        >>> flowers.loc[7, "sepal width (cm)"] = 34
        >>> flowers.outliers.find().reason.to_dict()
        {7: 'sepal width (cm) is 34, as if multiplied by 10; of the 150 rows, all others have
        2 to 4.4.'}
        """
        return find(
            self._frame,
            ColumnChoice(features, ignore),
            ReasonOptions(about=about, context=context, time=time, seed=seed(random_state)),
            FindOptions(top, look_for, n_reasons, Review(accept, tolerance)),
            Effort(n_jobs, progress),
        )

    @with_passages
    def fit(
        self,
        outlier_col: PerRow = None,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        max_features: int = 5,
        about: ColumnLabels = None,
        context: ColumnLabels = None,
        time: Hashable = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Baseline:
        """Learn what normal looks like, to judge new rows by it.

        Labels are optional: flagged rows are left out, and a few unflagged errors do no harm.

        Parameters
        ----------
        <flagging>
        max_features : int, default 5
            At most so many columns in a reason's `features`, or in a hidden subspace.
        <comparing>
        <shared>

        Returns
        -------
        Baseline
            It has `find`, `explain`, `report` and `save`.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame
        >>> today = flowers.tail(2).assign(**{"sepal width (cm)": [3.4, 30]})
        >>> flowers.outliers.fit().find(today).reason.to_dict()
        {149: 'sepal width (cm) is 30, as if multiplied by 10; baseline rows have 2 to 4.4
        (n=150).'}
        """
        return fit(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending).unless_absent(),
            ColumnChoice(features, ignore),
            ReasonOptions(
                about=about,
                context=context,
                time=time,
                max_features=max_features,
                seed=seed(random_state),
            ),
            Effort(n_jobs, progress),
        )

    @with_passages
    def report(
        self,
        outlier_col: PerRow = None,
        *,
        title: str | None = None,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        look_for: LookFor = "values",
        n_reasons: int | None = None,
        accept: Accept = None,
        tolerance: Tolerance = None,
        checks: Checks = None,
        unique: ColumnLabels = None,
        max_features: int = 5,
        about: ColumnLabels = None,
        context: ColumnLabels = None,
        time: Hashable = None,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Report:
        """Audit the table: its issues and their fixes, also as a page or a workbook to send.

        It reports what `explain` says of the flagged rows. Without `outlier_col` it reports what
        `find` does, and `top` is then as there.

        Parameters
        ----------
        <flagging>
        title : str, optional
        look_for : {"values", "rows"}, default "values"
            Without labels, as in `find`.
        n_reasons : int, optional
            At most so many reasons for a row. By default 3 with labels, and 1 without.
        <review>
        <stated>
        max_features : int, default 5
            At most so many columns in a hidden subspace.
        <comparing>
        <shared>

        Returns
        -------
        Report
            Start with its `summary`, `issues` and `fixes`. It also has `repair`, `verdict`,
            `columns`, `cells`, `to_html` and `to_excel`, among others.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame
        >>> flowers.loc[7, "sepal width (cm)"] = 34
        >>> flowers.outliers.report()
        1 of 150 rows looks wrong.
        - sepal width (cm) is as if multiplied by 10: row 7, where sepal width (cm) is 34; of the
        150 rows, all others have 2 to 4.4.
        Possible fixes: sepal width (cm): divide by 10.
        """
        has_labels = outlier_col is not None
        flagging = Flagging(
            outlier_col, outlier_value, top if has_labels else None, threshold, ascending
        )
        if n_reasons is None:
            n_reasons = 3 if has_labels else 1
        return report(
            self._frame,
            flagging.unless_absent(),
            ColumnChoice(features, ignore),
            ReasonOptions(
                about=about,
                context=context,
                time=time,
                max_features=max_features,
                seed=seed(random_state),
            ),
            ReportOptions(
                title,
                FindOptions(top, look_for, n_reasons, Review(accept, tolerance)),
                has_labels,
                UserChecks.of(checks, unique),
            ),
            Effort(n_jobs, progress),
        )

    @with_passages
    def describe_rules(
        self,
        outlier_col: PerRow,
        *,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        max_rules: int = 3,
        max_conditions: int = 3,
        min_precision: float | None = None,
        arithmetic: bool = True,
        require: ColumnLabels = None,
        never_together: Groups = None,
        time_limit: float | None = 30,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> RuleDescription:
        """What the outliers share, as a filter that runs in pandas and in SQL.

        Parameters
        ----------
        <flagging>
        max_rules, max_conditions : int, default 3
            A row matches if it meets every condition of any one rule.
        min_precision : float, optional
            Catch the most outliers at this precision. By default the aim is F1.
        arithmetic : bool, default True
            A condition may bound the difference, product or ratio of two columns.
        require : column label or list of them, optional
            Columns that every rule names.
        never_together : list of pairs of column labels, optional
            Pairs that no rule names.
        time_limit : float or None, default 30
            Seconds for the whole call.
        <shared>

        Returns
        -------
        RuleDescription
            Without rules where nothing beats chance.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame
        >>> found = flowers.outliers.describe_rules("target", outlier_value=0)
        >>> found.rules
        (petal length (cm) < 2,)
        >>> found.to_sql()
        '"petal length (cm)" < 2'
        """
        options = RuleOptions(
            max_rules=max_rules,
            max_conditions=max_conditions,
            min_precision=min_precision,
            arithmetic=arithmetic,
            require=require,
            never_together=never_together,
            seed=seed(random_state),
        )
        return describe_rules(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending),
            ColumnChoice(features, ignore),
            options,
            Effort(n_jobs, progress, time_limit),
        )
