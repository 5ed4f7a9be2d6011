"""Hold what a description's text and plots are made from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._common.warnings import listing
from pandas_outlier._display.values import show_column, show_label, show_list
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.table import Table

# A longer list of rows or columns is cut short, since nobody reads it in a sentence.
MOST_NAMED = 5


@dataclass(frozen=True)
class ViewData:
    """Hold a description with its problem, and the table that names its rows and columns."""

    problem: Problem
    description: Description
    table: Table

    @property
    def outliers(self) -> int:
        return len(self.problem.outlier_rows)

    @property
    def explained(self) -> int:
        return len(self.description.explained)

    @property
    def contested(self) -> int:
        return len(self.description.contested)

    @property
    def unexplained_rows(self) -> np.ndarray:
        return np.setdiff1d(self.problem.outlier_rows, self.description.explained)

    def names(self, columns: Iterable[int]) -> str:
        """Return the labels of these columns as a sentence lists them, in the frame's order."""
        return show_list([show_column(label) for label in self.table.labels(columns)])

    def rows(self, rows: np.ndarray) -> str:
        """Return the index labels of the first few of these rows, as text."""
        return listing(map(show_label, self.table.index[rows].tolist()), MOST_NAMED)

    def role_codes(self, explained: np.ndarray) -> np.ndarray:
        """Return each row's position in ROLES, or -1 for a row without a label."""
        labels = self.problem.labels
        codes = np.select([labels.normal, labels.outlier], [0, 3], -1)
        codes[self.description.contested], codes[explained] = 1, 2
        return codes
