"""The part of a subspace description that applies to new rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import one_of
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import Effort
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import listing, quoted, warn
from pandas_outlier._display.values import show_label
from pandas_outlier._persist.file import FilePath
from pandas_outlier._subspace.model import FittedSubspaces
from pandas_outlier._subspace.options import MatchCriterion
from pandas_outlier._subspace.saved import save_subspaces
from pandas_outlier._table.column import Column
from pandas_outlier._table.redacted import Secret
from pandas_outlier._table.schema import read_new_rows


@dataclass(frozen=True, eq=False, repr=False)
class SubspaceModel:
    """A saved SubspaceDescription, once loaded. It holds the known rows in the chosen columns."""

    _fitted: FittedSubspaces
    _features: tuple[Hashable, ...]
    _effort: Effort

    @property
    def features(self) -> list[Hashable]:
        """The columns of all the subspaces, in the frame's order."""
        return list(self._features)

    def match(self, other: pd.DataFrame, *, criterion: MatchCriterion | None = None) -> pd.Series:
        """Return whether each row of `other` fits the description.

        Parameters
        ----------
        other : DataFrame
            Rows with the features and the context, in any order and dtype.
        criterion : {"similar", "isolated"}, optional
            "similar", the default, selects the rows whose `score` is above a cutoff, which
            leave-one-out cross-validation chooses. "isolated" is the paper's test, and selects
            every row with few normal neighbors in a subspace, in whatever direction it lies.
            Files of formats 1 to 3 hold no outliers, so "isolated" is their default.

        Returns
        -------
        Series of bool

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If a column is of another kind than it was, or the file holds no outliers to resemble.
        """
        one_of("criterion", criterion, (*get_args(MatchCriterion), None))
        if criterion == "isolated" or (criterion is None and not self._fitted.members):
            return self._apply(self._fitted.are_isolated, other).astype(bool).rename("match")
        return (self.score(other) > self._fitted.cutoff).rename("match")

    def score(self, other: pd.DataFrame) -> pd.Series:
        """Return how much each row of `other` resembles the known outliers, from 0 to 1.

        The score compares a row's distances to its nearest outliers and to its nearest normal rows,
        in the subspace where that favors the outliers most. It ranks, and is not a probability.

        Parameters
        ----------
        other : DataFrame
            Rows with the features and the context, in any order and dtype.

        Returns
        -------
        Series of float

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If a column is of another kind than it was, or the file holds no outliers to resemble.
        """
        if not self._fitted.members:
            raise ValueError(
                "This model was saved in an older format that holds no outliers, so it cannot tell "
                'which rows resemble them. Use match(other, criterion="isolated"), or run '
                "describe_subspace again and save its result."
            )
        return self._apply(self._fitted.score, other).rename("score")

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens.

        <saving>
        """
        save_subspaces(path, secret, self._fitted, self._features)

    def __repr__(self) -> str:
        features = self._fitted.features
        lines = [listing(show_label(features[j].label) for j in s) for s in self._fitted.subspaces]
        test = "resembles the outliers" if self._fitted.members else "has few normal neighbors"
        return "\n- ".join([f"A row matches if it {test} in any of:", *lines])

    def _apply(
        self, judge: Callable[[Sequence[Column], Run], np.ndarray], other: pd.DataFrame
    ) -> pd.Series:
        """Read the new rows as the known ones were read, and return what `judge` makes of them."""
        columns = read_new_rows(other, self._fitted.schema)
        features = columns[: len(self._features)]
        if unmeasured := [c.label for c in features if not c.is_category and c.missing.any()]:
            warn(
                f"The new rows have missing values in {quoted(unmeasured)}. A missing value is "
                "placed near the normal rows' median, so such rows may go unmatched."
            )
        with self._effort.start_unlimited() as run:
            return pd.Series(judge(columns, run) if len(other) else np.zeros(0), other.index.copy())
