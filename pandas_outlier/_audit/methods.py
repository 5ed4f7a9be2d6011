"""The methods of `df.outliers` that audit a table."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pandas_outlier._audit.accept.options import Accept, Review, Tolerance
from pandas_outlier._audit.api import find, report
from pandas_outlier._audit.options import FindOptions, ReportOptions
from pandas_outlier._audit.results.report import Report
from pandas_outlier._audit.user_checks.options import Checks, UserChecks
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
from pandas_outlier._engine.options import LookFor, ReasonOptions


class AuditMethods:
    """Public signatures and docstrings. Each method checks its options and calls `api.py`."""

    _frame: pd.DataFrame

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
        """Find the cells that look wrong in the table, and say why. It needs no labels.

        Parameters
        ----------
        top : int or float, optional
            The number of rows, or a share below 1. By default, every row with clear evidence.
        look_for : {"values", "rows"}, default "values"
            Cells that do not fit their row, such as typing errors and wrong units; or rows that
            are far from the bulk.
        n_reasons : int, default 1
            The largest number of lines for a row.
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
        """List the table's issues and their fixes, also as a page or a workbook to send.

        Without `outlier_col`, it reports the cells that `find` returns for the same `top`. With
        it, it reports what `explain` says of the flagged rows, and groups them into a few types.

        Parameters
        ----------
        <flagging>
        title : str, optional
            The heading of the page and the summary.
        look_for : {"values", "rows"}, default "values"
            What to search for without labels, as in `find`.
        n_reasons : int, optional
            The largest number of reasons for a row. By default 3 with labels, and 1 without.
        <review>
        <stated>
        max_features : int, default 5
            The largest number of columns in a hidden subspace.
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
