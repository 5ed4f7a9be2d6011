"""Find a few negative numbers that mirror the others, in a column that keeps away from 0."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import AMOUNT, COMMON
from pandas_outlier._engine.error_types import Sign, is_amount
from pandas_outlier._engine.fitting.distribution_tests import distributions_differ
from pandas_outlier._engine.protocol import CellScores, Check, Training

# If more than this share of the values are negative, that is how the column is made.
_MOST_NEGATIVE = 0.05
# Fewer distinct negative values than this may be codes, such as -1 and -9.
_LEAST_VALUES = 5
# A tail that crosses 0 leaves values near it: within this share of the median.
_NEAR_ZERO = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class SignCheck(Check):
    """Flag every negative amount, even where a long tail would make its size unremarkable."""

    name = "sign"
    description = "Is the number negative, in a column that is otherwise well above 0?"
    is_initial = True
    is_exact = True
    error_type: Sign
    weight: float = 0.0

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each column whose negative values look like lost signs.

        They must be few, the column must be nearly empty around 0, and a Kolmogorov-Smirnov test
        must not tell their sizes from the positive values.
        """
        cells = training.sample.raw
        for j in training.numbers(targets):
            values = cells.values(j)[cells.state(j) == AMOUNT]
            negative = np.sort(-values[values < 0])
            if len(negative) > _MOST_NEGATIVE * len(values) or len(set(negative)) < _LEAST_VALUES:
                continue
            positive = np.sort(values[values >= 0])
            is_apart = np.mean(np.abs(values) < _NEAR_ZERO * np.median(positive)) < COMMON / 2
            if (
                is_apart
                and is_amount(cells.columns[j].field)
                and not distributions_differ(negative, positive)
            ):
                yield cls(target=j, error_type=Sign(j))

    def judge(self, cells: Cells) -> CellScores:
        return CellScores((cells.state(self.target) == AMOUNT) & (cells.values(self.target) < 0))
