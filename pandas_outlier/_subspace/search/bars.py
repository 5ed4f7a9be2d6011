"""What a subspace must pass to be worth keeping."""

from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.profile import Evidence
from pandas_outlier._subspace.rating import most_explained, rate


@dataclass(frozen=True)
class MustBeat:
    """Passes a subspace that could beat the rival on its own. Full ties go to the first by name."""

    rival: Quality | None = None
    holder: Columns | None = None

    def least_explained(self, attempt: Attempt) -> int:
        return attempt.needed_to_tie(self.rival).explained

    def passes(self, attempt: Attempt, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        rating, key = rate(attempt, evidence), attempt.objective.key
        if self.rival is None:
            return rating.works
        ahead = np.full(len(rating.works), self.holder is None or columns < self.holder)
        for mine, theirs in zip(key(rating.quality)[::-1], key(self.rival)[::-1], strict=True):
            ahead = (mine > theirs) | ((mine == theirs) & ahead)
        return rating.works & ahead

    def after(self, attempt: Attempt, evidence: Evidence, columns: Columns) -> "MustBeat":
        """The bar once this subspace has passed on all rows."""
        quality = rate(attempt, evidence).quality
        return MustBeat(Quality(*(part.item() for part in quality)), columns)


@dataclass(frozen=True)
class MustExplain:
    """Passes a subspace that could explain so many outliers with this gap."""

    outliers: int
    gap: int = 0

    def least_explained(self, attempt: Attempt) -> int:
        return self.outliers

    def passes(self, attempt: Attempt, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        return most_explained(attempt, evidence, self.gap) >= self.outliers

    def after(self, attempt: Attempt, evidence: Evidence, columns: Columns) -> "MustExplain":
        return self


Bar = MustBeat | MustExplain
