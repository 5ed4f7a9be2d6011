"""A set of checks that is asked as one."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Check, Family, Prediction
from pandas_outlier._reasons.evidence import allowances

# A value that is rare, but that a prediction foresaw, keeps this share of the surprise that the
# prediction lacks. It is not 0, because several cells of a row can be wrong together.
_FORESEEN = 0.3
# A prediction that is no more surprised than this has foreseen the value.
_UNSURPRISED = 2.0
# A level that one row in twenty is as rare as makes a poor reason, even a weak one. So below this
# surprise its evidence falls more steeply, and something else is said instead.
_RARE, _STEEPER = 3.0, 3.0


class Panel:
    """Arrays of surprise and of evidence are (checks, rows). Checks are sorted by their target."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self.checks = sorted(checks, key=lambda check: check.target)
        self.allowances = allowances(self.checks)[:, None]
        self.owners = np.array([check.target for check in self.checks])
        self.targets, self._starts = np.unique(self.owners, return_index=True)

    def of(self, *families: Family) -> np.ndarray:
        """A mask of the checks, as a column."""
        return np.isin(self._families, families)[:, None]

    @cached_property
    def _families(self) -> np.ndarray:
        return np.array([check.family for check in self.checks])

    def surprise(self, cells: Cells) -> np.ndarray:
        surprise = np.empty((len(self.checks), len(cells)))
        for slot, check in enumerate(self.checks):
            surprise[slot] = check.surprise(cells)
        # Rounding settles ties alike in any units and any row order.
        return surprise.round(6, out=surprise)

    def by_cell(self, by_check: np.ndarray) -> np.ndarray:
        """The highest of each target, as (targets, rows)."""
        ends = [*self._starts[1:], len(self.checks)]
        return np.array(
            [by_check[a:b].max(axis=0) for a, b in zip(self._starts, ends, strict=True)]
        )

    def alone(self, surprise: np.ndarray) -> np.ndarray:
        """Each cell's surprise without regard to the rest of its row."""
        return self.by_cell(surprise * self.of("extreme", "rarity"))

    def evidence(self, surprise: np.ndarray, cells: Cells, seeks_errors: bool) -> np.ndarray:
        """An error is a cell that does not fit its row, so there a prediction can excuse a cell."""
        evidence = surprise - self.allowances
        evidence -= self.of("rarity") * _STEEPER * (_RARE - surprise).clip(0)
        if not seeks_errors:
            return evidence
        foreseen: dict[int, np.ndarray] = {}
        for slot in np.flatnonzero(self.of("model", "time")):
            check = cast(Prediction, self.checks[slot])
            own = np.where(check.vouches(cells), surprise[slot] + _UNSURPRISED, np.inf)
            foreseen[check.target] = np.minimum(own, foreseen.get(check.target, own))
        for slot in np.flatnonzero(self.of("extreme", "group")):
            if (target := self.checks[slot].target) in foreseen:
                evidence[slot] -= (1 - _FORESEEN) * (surprise[slot] - foreseen[target]).clip(0)
        return evidence
