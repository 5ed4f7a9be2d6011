"""Neighbor counts of the frame's rows, in a subspace that has been chosen."""

import numpy as np

from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.space import Geometry
from pandas_outlier._run import Run
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.solution import ChosenSubspace


class Counter:
    """Rows are positions in the frame, and each counts itself."""

    def __init__(
        self, problem: Problem, geometry: Geometry, subspace: ChosenSubspace, most: int, run: Run
    ) -> None:
        columns = tuple(range(len(subspace.columns)))
        space = problem.space(geometry, run, subspace.columns)
        self._neighbors = Neighbors(space, columns, problem.reference, most, run)
        self._radius, self._reference, self._most = subspace.radius, problem.reference, most
        self._slot = np.full(len(problem.labels.known), -1)
        self._slot[problem.rows] = np.arange(len(problem.rows))

    def capped(self, rows: np.ndarray) -> np.ndarray:
        """Counts that stop at `most`."""
        slots, counts = self._slot[rows], np.zeros(len(self._slot), dtype=int)
        is_own = slots < self._reference
        ordered = np.append(self._neighbors.tree_order(slots[is_own]), slots[~is_own])
        counts[ordered] = self._neighbors.capped_counts(ordered, self._radius)
        return np.minimum(counts[slots] + ~is_own, self._most)

    def exact(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slot[rows]
        return self._neighbors.counts(slots, self._radius) + (slots >= self._reference)

    def exact_work(self, rows: np.ndarray) -> float:
        return self._neighbors.counting_work(self._slot[rows], self._radius)
