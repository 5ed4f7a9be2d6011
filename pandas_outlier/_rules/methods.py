"""Define the method of `df.outliers` that describes outliers by rules."""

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
from pandas_outlier._rules.api import describe_rules
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.results.description import RuleDescription


class RuleMethods:
    """Provide the public signature and docstring, check the options, and call `api.py`."""

    _frame: pd.DataFrame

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
        """Find what the outliers share, as a filter that runs in pandas and in SQL.

        The filter is a few rules, and a row matches if it meets every condition of any one of them.
        The search is a heuristic, and is cross-validated to estimate its results on new rows.

        Parameters
        ----------
        <flagging>
        max_rules, max_conditions : int, default 3
            The largest number of rules, and of conditions in each.
        min_precision : float, optional
            Match as many outliers as possible at this precision. By default F1 is maximized.
        arithmetic : bool, default True
            Whether a condition may bound the difference, product or ratio of two columns.
        require : column label or list of them, optional
            Columns that every rule must use.
        never_together : list of pairs of column labels, optional
            Pairs of columns that may not be in the same rule.
        time_limit : float or None, default 30
            The most seconds that the whole call may take. None sets no limit.
        <shared>

        Returns
        -------
        RuleDescription
            The rules with their precision and recall. It has no rules if nothing beats chance.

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
