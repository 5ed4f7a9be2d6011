"""The rows that clusters are learnt from."""

from collections.abc import Iterator, Sequence

import numpy as np

from pandas_outlier._geometry.scaling import fit_z_scores
from pandas_outlier._table.clusters import NOISE
from pandas_outlier._table.column import Column, group_rows


class Clustering:
    """Covariates, and each row's cluster as a code from 0, or NOISE, or LEFT_OUT."""

    def __init__(self, columns: Sequence[Column], codes: np.ndarray, count: int) -> None:
        self.columns = tuple(columns)
        self.codes = codes
        self.members = group_rows(codes, count)
        self.non_singletons = np.flatnonzero([len(rows) > 1 for rows in self.members])
        if not len(self.non_singletons):
            raise ValueError(
                "No cluster has more than one row, so there is nothing to measure against. "
                "Check cluster= and noise=."
            )
        self.singletons = np.setdiff1d(np.arange(count), self.non_singletons)
        in_use = slice(None) if codes.min() >= NOISE else codes >= NOISE
        self.scalings = tuple(fit_z_scores(column.take(in_use)) for column in self.columns)

    def standardized(self, rows: np.ndarray | slice) -> Iterator[np.ndarray]:
        """Each column on the whole table's scale, with a missing value at the mean."""
        for column, scaling in zip(self.columns, self.scalings, strict=True):
            yield np.nan_to_num(scaling(column.values[rows]), copy=False)
