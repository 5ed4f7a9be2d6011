"""What is known of a subspace: how sparse its normal rows are, and how isolated its outliers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns


class Evidence(NamedTuple):
    """What is known about some subspaces of one size. The last axis is k.

    It may be partial, as long as it errs in a subspace's favor: `sparse` too low, `reach` too
    high, and outliers left out. What fails on such evidence fails on all rows.
    """

    size: int
    tolerance: np.ndarray  # (subspaces,)
    sparse: np.ndarray  # (subspaces, rows, k): the normal rows' largest distances, descending.
    reach: np.ndarray  # (subspaces, outliers, k): the outliers' distances.


@dataclass(frozen=True, eq=False)
class Profile:
    """All that a search needs to know about a subspace. The last axis is k.

    `sparse` holds, for each k, the largest k-th neighbor distances among normal rows: one more
    than may be contested, in descending order. `rows` says whose they are.
    """

    columns: Columns
    tolerance: float
    sparse: np.ndarray
    rows: np.ndarray
    reach: np.ndarray  # The outliers' neighbor distances.

    @property
    def budget(self) -> int:
        return len(self.sparse) - 1

    def within(self, budget: int) -> "Profile":
        """The same under a smaller budget."""
        return replace(self, sparse=self.sparse[: budget + 1], rows=self.rows[: budget + 1])

    @property
    def evidence(self) -> Evidence:
        tolerance = np.array([self.tolerance])
        return Evidence(len(self.columns), tolerance, self.sparse[None], self.reach[None])
