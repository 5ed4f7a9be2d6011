"""The method of `df.outliers` that finds more rows like the known outliers."""

from typing import Any

import pandas as pd

from pandas_outlier._common.arguments import seed, whole
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import (
    ColumnChoice,
    ColumnLabels,
    Effort,
    Flagging,
    PerRow,
    RandomState,
)
from pandas_outlier._similar.api import find_similar


class SimilarMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

    @with_passages
    def find_similar(
        self,
        outlier_col: PerRow,
        *,
        max_explained: int = 100,
        outlier_value: Any = None,
        top: float | None = None,
        threshold: float | None = None,
        ascending: bool = False,
        features: ColumnLabels = None,
        ignore: ColumnLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Rank the other rows by how much they resemble the known outliers.

        Use it when a few failures are known, and more may hide among the remaining rows. One
        known outlier is enough. With two or more, it warns if they rank no higher than chance
        when each is left out in turn.

        Parameters
        ----------
        <flagging>
        max_explained : int, default 100
            How many of the most similar rows get `features` and a `reason`.
        <shared>

        Returns
        -------
        DataFrame
            A line for every row but the known outliers, including rows with no label. The most
            similar comes first. `score` is higher for a more similar row, and is not a
            probability. `nearest` is the index label of the known outlier that the row resembles
            most. `features` are the columns in which it is like the known outliers, and `reason`
            is a sentence with counts. Both are missing after the first `max_explained` rows.

        <raises>

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data  # Rows 0 to 49 are of one species.
        >>> ranked = flowers.outliers.find_similar(flowers.index < 3)
        >>> sorted(ranked.index[:47]) == list(range(3, 50))
        True
        """
        return find_similar(
            self._frame,
            Flagging(outlier_col, outlier_value, top, threshold, ascending),
            ColumnChoice(features, ignore),
            whole("max_explained", max_explained, 0),
            seed(random_state),
            Effort(n_jobs, progress),
        )
