"""The least radius that each k needs in a subspace, from the smaller ones that it holds."""

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.catalog import Family

_MOST_FLOORS = 5e6


class Floors:
    """Adding a column never shortens a distance."""

    def __init__(self, attempt: Attempt) -> None:
        width = attempt.catalog.width
        self._singles = np.zeros((width, attempt.k))
        fits = width**2 * attempt.k < _MOST_FLOORS
        self._pairs = np.zeros((width, width, attempt.k)) if fits else None

    def of(self, family: Family) -> np.ndarray:
        stem = list(family.stem)
        floors = np.maximum(self._singles[family.endings], self._singles[stem].max(0, initial=0))
        if self._pairs is not None:
            for j in stem:
                floors = np.maximum(floors, self._pairs[j, family.endings])
                floors = np.maximum(floors, self._pairs[j, stem].max(axis=0))
        return floors

    def learn(self, columns: Columns, floor: np.ndarray) -> None:
        if len(columns) == 1:
            self._singles[columns] = np.maximum(self._singles[columns], floor)
        elif len(columns) == 2 and self._pairs is not None:
            floor = np.maximum(self._pairs[columns], floor)
            self._pairs[columns] = self._pairs[columns[::-1]] = floor
