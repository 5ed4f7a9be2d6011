"""Count the neighbors of the frame's rows in a chosen subspace."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.space import Geometry
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.solution import ChosenSubspace


class NeighborCounter:
    """Count the rows within a subspace's radius.

    Rows are given as positions in the frame, and must have a label. Each counts itself, even if it
    is not a reference row.
    """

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
        """Return each row's count up to `most`, which is much faster than counting in full."""
        slots = self._slot[rows]
        counts = self._neighbors.capped_counts(slots, self._radius) + (slots >= self._reference)
        return np.minimum(counts, self._most)

    def exact(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slot[rows]
        return self._neighbors.counts(slots, self._radius) + (slots >= self._reference)

    def exact_work(self, rows: np.ndarray) -> float:
        """Return an estimate of how many pairs of rows `exact` would visit."""
        return self._neighbors.counting_work(self._slot[rows], self._radius)
