"""A row that is far out in many columns at once, though no one of them need be alarming."""

import numpy as np

from pandas_outlier._reasons.tails import surprise_by_rank

# A cell counts by its surprise above this, which a fifth of all cells reach.
_NOTABLE = 1.6
# And up to this, so that one wild cell does not pass for many.
_MOST = 7.0
# A cell is named in the reason from this surprise, which a tenth of all cells reach.
NAMED = 2.3
LEAST_NAMED = 3


class Many:
    """It takes each cell's surprise by itself, as (columns, rows).

    The numbers are also added up alone, since rare levels are so common that they can drown them.
    """

    def __init__(self, of_reference: np.ndarray, is_number: np.ndarray) -> None:
        self._sets = [np.ones(len(is_number), dtype=bool)]
        if LEAST_NAMED <= is_number.sum() < len(is_number):
            self._sets.append(is_number)
        self._ordinary = [_total(of_reference[columns]) for columns in self._sets]

    def surprise(self, by_cell: np.ndarray) -> np.ndarray:
        surprises = [
            surprise_by_rank(_total(by_cell[columns]), ordinary, least_decay=1.0)
            for columns, ordinary in zip(self._sets, self._ordinary, strict=True)
        ]
        is_many = np.count_nonzero(by_cell > NAMED, axis=0) >= LEAST_NAMED
        return np.where(is_many, np.max(surprises, axis=0), -np.inf)


def _total(by_cell: np.ndarray) -> np.ndarray:
    return (by_cell.clip(_NOTABLE, _MOST) - _NOTABLE).sum(axis=0).round(6)
