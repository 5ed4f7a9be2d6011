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
        """Say what is most unusual about each flagged row, compared with the normal rows.

        Every cell is scored against its column. A cell that lies beyond the normal rows by half of
        their range is always named. Broken relations between columns, and rare combinations of
        ordinary values, are found too.

        Parameters
        ----------
        <flagging>
        layout : {"rows", "long", "wide"}, default "rows"
            A line for each flagged row, a line for each of its reasons, or a score for each cell.
        n_reasons : int, default 3
            With "long", the largest number of lines for a row.
        max_features : int, default 5
            The largest number of columns in `features`, or in a hidden subspace.
        <comparing>
        <shared>

        Returns
        -------
        DataFrame
            With "rows": `features` lists the columns in which the row stands out most, and is
            empty if the row is no more unusual than about 95% of the normal rows. `strength` is
            the row's evidence (-log p) as a multiple of the evidence at that 95th percentile, or 1
            without features. `reason` is a sentence.
            With "long", the table of reasons that `find` returns.
            With "wide", a column for each feature. A score is about 3 where one normal value in
            twenty is as unusual, and keeps growing beyond the normal range.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame.iloc[:51]
        >>> flowers.outliers.explain("target", max_features=1).reason.item()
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
