"""What the engine is asked, and what it answers."""

from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.check import Check, Family
from pandas_outlier._reasons.rows import Rows


@dataclass(frozen=True, eq=False)
class Case:
    """One table holds the reference rows and the rows in question. A row may be both."""

    rows: Rows
    reference: np.ndarray  # A mask of the rows that show what is ordinary.
    counted: np.ndarray  # A mask of the rows that count where others share an oddity.
    trusted: np.ndarray  # A mask of the rows that serve as neighbors in time.
    moved: Rows | None = None  # The same rows with later dates moved back, as in later.py.

    @property
    def judged(self) -> Rows:
        """The rows as the checks see them."""
        return self.rows if self.moved is None else self.moved

    def way_back(self, j: int, rows: int | slice) -> np.ndarray:
        """What was taken off feature j."""
        return np.nan_to_num(
            self.rows.features[j].values[rows] - self.judged.features[j].values[rows]
        )


@dataclass(frozen=True)
class Aim:
    clear: float  # The evidence that makes a reason clear.
    seeks_errors: bool  # Cells that do not fit their row, rather than rows far from the bulk.
    n_reasons: int
    max_features: int


@dataclass(frozen=True, eq=False)
class Finding:
    """One reason of one row, before it is put into words."""

    family: Family
    target: int  # In a hidden subspace, -1 leaves it to the comparison which column tells most.
    given: Columns  # The other columns that the reason rests on, the most telling first.
    evidence: float
    check: Check | None = None
    expected: tuple[float, float, float] = (np.nan, np.nan, np.nan)  # The value, low and high.
    subspace: Columns = ()  # One that holds the target, and in which the row is isolated too.
    is_borrowed: bool = False  # The row's context was too small, so the whole table stood in.

    @property
    def columns(self) -> Columns:
        return self.given if self.family == "hidden" else (self.target, *self.given)
