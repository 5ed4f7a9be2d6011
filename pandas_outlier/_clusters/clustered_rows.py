"""Hold rows with their cluster labels and outlier scores, and read those scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.membership import Membership
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import RowValues, read_scores, row_values, warn_of_missing
from pandas_outlier._table.names import Names


@dataclass(frozen=True, eq=False)
class ClusteredRows:
    """Hold the rows that clusters came from, or new ones. Absent scores are all NaN."""

    index: pd.Index
    columns: Mapping[int, Column]  # Only the needed columns are here, by their schema position.
    membership: Membership
    scores: np.ndarray

    @property
    def has_scores(self) -> bool:
        return not np.isnan(self.scores).all()

    def take(self, rows: np.ndarray) -> "ClusteredRows":
        columns = {j: column.take(rows) for j, column in self.columns.items()}
        membership = self.membership.take(rows)
        return ClusteredRows(self.index[rows], columns, membership, self.scores[rows])


def find_scores(frame: pd.DataFrame, names: Names, outlier: Any) -> RowValues | None:
    """Return the scores that the `outlier` argument gives or names, or None if it is None."""
    if outlier is None:
        return None
    try:
        return row_values(frame, names, "outlier", outlier)
    except KeyError as error:
        raise KeyError(
            f"{error.args[0]} If you have no outlier score, make one with df.outliers.score(), "
            "or pass outlier=None to do without."
        ) from None


def read_optional_scores(given: RowValues | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores and a mask of the rows in use, which without scores is all of them."""
    if given is None:
        return np.full(rows, np.nan), np.ones(rows, dtype=bool)
    scores = read_scores(given.series)
    warn_of_missing(given.series.name, ~np.isnan(scores))
    if np.isnan(scores).all():
        raise ValueError(f"The outlier score {given.series.name!r} is missing in every row.")
    return scores, ~np.isnan(scores)
