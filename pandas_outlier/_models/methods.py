"""The methods of `df.outliers` that explain the flags of the user's own model."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import pandas as pd

from pandas_outlier._common.arguments import seed
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    Flagging,
    RandomState,
)
from pandas_outlier._models.api import explain_model
from pandas_outlier._models.options import ModelOptions


class ModelMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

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
        layout: Literal["rows", "columns", "wide"] = "rows",
        rows: Hashable | Iterable[Hashable] | None = None,
        time_limit: float | None = 30,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Explain why a model flags each row, by the fewest believable changes that clear it.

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
            The most cells to change. A one-hot encoded category counts as one. Columns that every
            row ties together, such as shares that sum to 100, change together. An answer that
            changes one such group and nothing else may be larger.
        layout : {"rows", "columns", "wide"}, default "rows"
            "columns" gives a line per column: `named`, the share of flagged rows whose answer has
            it, and `clears_alone`, the share that changing only it would clear. "wide" gives
            the Shapley value of each cell of each flagged row.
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
            For a row that is not cleared, `features` are its largest contributions to the score.

            With `layout="columns"`, a line per column of the frame, highest `clears_alone` first.
            With `layout="wide"`, a line per flagged row, which sums to the row's score minus the
            mean score of the unflagged rows that it was compared with.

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
            ModelOptions(about, max_features, layout, rows, seed(random_state)),
            Effort(n_jobs, progress, time_limit),
        )
