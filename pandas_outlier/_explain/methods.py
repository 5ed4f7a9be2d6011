"""The methods of `df.outliers` that say why flagged rows stand out."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pandas_outlier._common.arguments import seed
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    Flagging,
    PerRow,
    RandomState,
)
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._explain.api import explain
from pandas_outlier._explain.options import ExplainOptions, ReasonLayout


class ExplainMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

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
