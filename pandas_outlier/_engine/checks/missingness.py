"""Find exceptions to structural missingness, as where only companies have a turnover."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS
from pandas_outlier._engine.checks.levels import LevelCheck, count_levels
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.protocol import CellScores, Check, Training

# Exceptions may be this share of the missing cells or of the filled ones, whichever are fewer.
_MOST_VIOLATIONS = 0.01
# Among more levels, each would have too few rows to show a law.
_MOST_LEVELS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class MissingnessCheck(LevelCheck):
    """Flag a cell that is missing where 99% of its group are filled in, or the reverse."""

    name = "missingness"
    description = "Is the cell missing, or filled in, against a rule that another column sets?"
    is_initial = False
    is_exact = True
    weight: float = 0.0
    is_result: bool = True
    missing_shares: np.ndarray  # For each group, or NaN for a small one.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each target, beside the first column that decides if it is missing."""
        cells = training.raw
        columns = [k for k in range(len(cells.columns)) if cells.levels(k)[1] <= _MOST_LEVELS]
        for j in training.features(targets):
            missing = cells.columns[j].missing
            if (most_exceptions := _MOST_VIOLATIONS * min(missing.sum(), (~missing).sum())) < 1:
                continue
            for k in columns:
                codes, count = cells.levels(k)
                sizes = np.bincount(codes, minlength=count)
                n_missing = np.bincount(codes, missing, count)
                if k != j and np.minimum(n_missing, sizes - n_missing).sum() <= most_exceptions:
                    shares = np.where(sizes >= LEAST_ROWS, n_missing / sizes, np.nan)
                    counts = count_levels(cells, j, (k,))
                    yield cls(target=j, given=(k,), counts=counts, missing_shares=shares)
                    break

    def judge(self, cells: Cells) -> CellScores:
        """Return 1 where an unmasked cell differs in missingness from over 99% of its group."""
        usual = self.missing_shares[cells.levels(self.given[0])[0]]
        is_broken = np.abs(cells.columns[self.target].missing - usual) > 1 - _MOST_VIOLATIONS
        return CellScores(np.where(np.isinf(cells.values(self.target)), 0, is_broken))

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        return replace(super().describe(cells, i, describer), cause="law")
