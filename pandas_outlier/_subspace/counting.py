"""Neighbor counts in a subspace that has been chosen: for the frame's rows, or for new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.describe import Region
from pandas_outlier._subspace.neighbors import Neighbors
from pandas_outlier._subspace.problem import Question
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import Labels


class Counter:
    """Rows are positions in the frame, and each counts itself."""

    def __init__(self, question: Question, region: Region, most: int, run: Run) -> None:
        columns = tuple(range(len(region.columns)))
        space = question.space(region.columns, run)
        self._neighbors = Neighbors(space, columns, question.reference, most, run)
        self._radius, self._reference, self._most = region.radius, question.reference, most
        self._slot = np.full(len(question.labels.known), -1)
        self._slot[question.rows] = np.arange(len(question.rows))

    def capped(self, rows: np.ndarray) -> np.ndarray:
        """Counts that stop at `most`."""
        slots, counts = self._slot[rows], np.zeros(len(self._slot), dtype=int)
        is_own = slots < self._reference
        ordered = np.append(self._neighbors.tree_order(slots[is_own]), slots[~is_own])
        for chunk in np.array_split(ordered, 1 + len(ordered) * self._most // 2_000_000):
            counts[chunk] = self._neighbors.capped_counts(chunk, self._radius)
        return np.minimum(counts[slots] + ~is_own, self._most)

    def exact(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slot[rows]
        return self._neighbors.counts(slots, self._radius) + (slots >= self._reference)

    def exact_work(self, rows: np.ndarray) -> float:
        return self._neighbors.counting_work(self._slot[rows], self._radius)


def would_be_explained(
    question: Question,
    regions: Sequence[Region],
    k_outlier: int,
    features: dict[int, Column],
    context: Sequence[Column],
    run: Run,
) -> np.ndarray:
    """For new rows, given as their features by position in the table, and their context."""
    old, new = len(question.labels.known), len(next(iter(features.values())).values)

    def joined(column: Column, more: Column) -> Column:
        return replace(column, values=np.append(column.values, more.values))

    # The new rows take the outliers' place, on the scale of the original rows.
    extended = replace(
        question,
        columns=tuple(
            joined(column, features[j]) if j in features else column
            for j, column in enumerate(question.columns)
        ),
        context=tuple(map(joined, question.context, context)),
        labels=Labels(np.arange(old + new) >= old, np.pad(question.labels.normal, (0, new))),
        options=replace(question.options, neighbors="normal"),
        scaled_like=question,
    )
    rows = np.arange(old, old + new)
    counts = [Counter(extended, region, k_outlier, run).capped(rows) for region in regions]
    return np.min(counts, axis=0) < k_outlier
