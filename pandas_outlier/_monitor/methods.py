"""The methods of `df.outliers` that fit a baseline for new rows."""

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
from pandas_outlier._monitor.api import fit
from pandas_outlier._monitor.baseline import Baseline


class MonitorMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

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
        """Learn what normal rows look like, and return a baseline that judges new ones.

        Labels are optional: flagged rows are left out, and a few unflagged errors do no harm.

        Parameters
        ----------
        <flagging>
        max_features : int, default 5
            The most columns in a reason's `features`, or in a hidden subspace.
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
