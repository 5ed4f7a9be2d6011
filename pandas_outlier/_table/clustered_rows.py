"""Rows with a cluster label and a score: those that clusters came from, or new ones."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._table.clusters import Membership
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import read_scores
from pandas_outlier._table.names import Names


@dataclass(frozen=True, eq=False)
class ClusteredRows:
    index: pd.Index
    columns: Mapping[int, Column]  # By position in the schema. Only those that are needed.
    membership: Membership
    scores: np.ndarray

    def take(self, rows: np.ndarray) -> "ClusteredRows":
        columns = {j: column.take(rows) for j, column in self.columns.items()}
        membership = self.membership.take(rows)
        return ClusteredRows(self.index[rows], columns, membership, self.scores[rows])


def read_optional_scores(
    frame: pd.DataFrame, names: Names, outlier: Hashable | None
) -> tuple[np.ndarray, np.ndarray]:
    """The scores, and which rows are in use."""
    if outlier is None:
        return np.full(len(frame), np.nan), np.ones(len(frame), dtype=bool)
    scores = read_scores(frame.iloc[:, names.position("outlier", outlier)])
    if np.isnan(scores).all():
        raise ValueError(f"The outlier score {outlier!r} is missing in every row.")
    return scores, ~np.isnan(scores)
