"""Flag fillers: values such as -999 that several rows hold in place of "not known"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.error_types import Filler
from pandas_outlier._engine.protocol import CellScores, Check, Training


@dataclass(frozen=True, eq=False, kw_only=True)
class FillerCheck(Check):
    """Flag each cell that holds one filler, which `coding.fit_coding` has already identified."""

    name = "filler"
    description = "Is the number a code for a missing value, such as -999?"
    is_initial = True
    is_exact = True
    error_type: Filler
    weight: float = 0.0

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        for j in training.numbers(targets):
            for value in training.raw.codings[j].fillers:
                yield cls(target=j, error_type=Filler(j, value))

    def judge(self, cells: Cells) -> CellScores:
        """Return 0 for other cells. A filler scores 1 or more, the farther out it lies."""
        far = cells.codings[self.target].scale(np.array([self.error_type.value]))
        is_filler = cells.values(self.target) == self.error_type.value
        return CellScores(np.where(is_filler, 1 + np.log1p(np.abs(far)), 0))
