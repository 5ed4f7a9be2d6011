"""Which cells are missing is fixed by another column: only companies have a turnover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS
from pandas_outlier._engine.checks.levels import LevelCheck, count_levels
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.protocol import CellScores, Check, Training

# Of the gaps, and of the filled cells, this share may break it.
_MOST_BROKEN = 0.01
# Among more levels, each would have too few rows to show a law.
_MOST_LEVELS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class MissingnessCheck(LevelCheck):
    name = "missingness"
    description = "Is the cell missing, or filled in, against a rule that another column sets?"
    is_initial = False
    is_exact = True
    weight: float = 0.0
    is_result: bool = True
    gaps: np.ndarray  # The share of each group that is missing. NaN for a small group.

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        cells = training.raw
        columns = [k for k in range(len(cells.columns)) if cells.levels(k)[1] <= _MOST_LEVELS]
        for j in training.features(targets):
            missing = cells.columns[j].missing
            if (fewer := min(missing.sum(), (~missing).sum())) < 1 / _MOST_BROKEN:
                continue
            for k in columns:
                codes, count = cells.levels(k)
                sizes, gaps = (
                    np.bincount(codes, minlength=count),
                    np.bincount(codes, missing, count),
                )
                if k != j and np.minimum(gaps, sizes - gaps).sum() <= _MOST_BROKEN * fewer:
                    shares = np.where(sizes >= LEAST_ROWS, gaps / sizes, np.nan)
                    yield cls(
                        target=j, given=(k,), counts=count_levels(cells, j, (k,)), gaps=shares
                    )
                    break

    def judge(self, cells: Cells) -> CellScores:
        usual = self.gaps[cells.levels(self.given[0])[0]]
        is_broken = np.abs(cells.columns[self.target].missing - usual) > 1 - _MOST_BROKEN
        return CellScores(np.where(np.isinf(cells.values(self.target)), 0, is_broken))

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        return replace(super().describe(cells, i, describer), cause="law")
