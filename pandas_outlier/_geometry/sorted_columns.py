"""Index a space by sorting each column, for neighbor searches that need no tree.

A KD-tree serves one subspace. These sorts serve all of them, which matters where a million
subspaces each get only a few queries.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Space


class SpaceArrays(NamedTuple):
    """Hold a space and its index as plain arrays, which is how numba takes them.

    The first axis of each array is the column, except in `missing` and `groups`.
    """

    values: np.ndarray
    is_category: np.ndarray
    missing_slot: np.ndarray  # A position in `missing`, or -1.
    missing: np.ndarray
    groups: np.ndarray  # The context code of each row. It is empty without a context.
    order: np.ndarray  # The reference rows, sorted by their value in each column.
    sparseness: np.ndarray  # For each row, about -8 log(density) of the column at its value.
    mismatch: float
    power: int


class SortedColumns:
    """Build the index lazily: a column is sorted when it is first asked for."""

    def __init__(self, space: Space, reference: int) -> None:
        """Allocate an index of the first `reference` rows of the space."""
        self.space, self._reference = space, reference
        width, rows = space.values.shape
        slots = np.full(width, -1)
        slots[list(space.missing)] = np.arange(len(space.missing))
        self._is_ready = np.zeros(width, dtype=bool)
        self._arrays = SpaceArrays(
            space.values,
            space.is_category,
            slots,
            np.array(list(space.missing.values()), dtype=bool).reshape(-1, rows),
            np.empty(0, dtype=np.int64) if space.groups is None else space.groups.astype(np.int64),
            np.zeros((width, reference), dtype=np.uint32),
            np.zeros((width, rows), dtype=np.uint8),
            float(space.mismatch),
            space.power,
        )

    def of(self, columns: Iterable[int], run: Run) -> SpaceArrays:
        """Return the arrays, with `order` and `sparseness` filled in for at least these columns."""
        for j in columns:
            if not self._is_ready[j]:
                run.check()
                self._arrays.order[j] = np.argsort(self.space.values[j, : self._reference])
                self._arrays.sparseness[j] = self._sparseness(j)
                self._is_ready[j] = True
        return self._arrays

    def _sparseness(self, j: int) -> np.ndarray:
        """Return one byte for each row that is higher where column j has fewer reference rows.

        This is a histogram-based outlier score: 8 times minus the log of the share of reference
        rows in the row's bin. A bin is a level, or a sixteenth of a standard deviation, and missing
        values have their own. A number gets 4 more for each standard deviation from the center,
        since a row at the edge has neighbors on one side only. The score only decides which rows
        are tried first, so no result depends on its accuracy.
        """
        values, reference = self.space.values[j], slice(self._reference)
        if self.space.is_category[j]:
            bins, edge = values.astype(np.intp), np.zeros(int(values.max()) + 1)
        else:
            sixteenths = values * (16 / (values[reference].std() or 1))
            bins = sixteenths.clip(-255, 255).astype(np.intp) + 255
            edge = np.abs(np.arange(511) - 255) / 32
        counts = np.bincount(bins[reference], minlength=len(edge)).clip(1)
        sparseness = (8 * (np.log(self._reference / counts) + edge)).astype(np.uint8)[bins]
        if j in self.space.missing:
            is_missing = self.space.missing[j]
            sparseness[is_missing] = 8 * np.log(
                self._reference / max(1, is_missing[reference].sum())
            )
        return sparseness
