"""Find numbers that are far from the rest of their column, or of their context."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.groups import GroupCheck
from pandas_outlier._engine.coding import AMOUNT, COMMON, MAX_CONTAMINATION
from pandas_outlier._engine.protocol import CellScores, Check, Training

# It uses no other column, so its width is inflated to let even a loose prediction overrule it.
_WIDENING = 4
# Values are remote beyond an empty interval this many times as wide as the range before it.
_TIMES_AS_WIDE = 3
# That range needs this many distinct values, or it may be a set of codes.
_LEAST_VALUES = 4
# The interval must have this -log p even under a tail as heavy as Cauchy's.
_LEAST_SPACING_SCORE = 9.0
# A remote value gets at least this score, which stays clear in a table of any width.
_REMOTE_SCORE = 14.0


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtremeCheck(GroupCheck):
    """Score a robust z-score in the whole column. It is a `GroupCheck` with no given column."""

    name = "extreme"
    description = "Is the number far from the rest of its column, or of its context?"
    is_initial = True
    remote: tuple[float, float] = -math.inf, math.inf  # Where remote numbers start on each side.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each numeric column. Remote values are sought only without contexts."""
        cells = training.trusted
        for j in training.numbers(targets):
            check = cls.of(cells, j, ())
            if not cells.codebook.is_within:
                amounts = np.sort(training.raw.values(j)[training.raw.state(j) == AMOUNT])
                check = replace(
                    check,
                    # Where most amounts are one value, as a toll is, the others show the spread.
                    spreads=np.maximum(check.spreads, 1.0),
                    remote=(
                        -_start_of_remote_values(-amounts[::-1]),
                        _start_of_remote_values(amounts),
                    ),
                )
            yield check.with_tails(training)

    def judge(self, cells: Cells) -> CellScores:
        """Return the scores, which are at least `_REMOTE_SCORE` for remote values.

        A cell that is not judged, such as the mode, has a width of NaN and is never remote. The
        width is taken after the floor on spreads, and inflated so that other checks can overrule
        this one.
        """
        neg_log_p, width, _ = super().judge(cells)
        values = cells.values(self.target)
        is_remote = ((values < self.remote[0]) | (values > self.remote[1])) & (width >= 0)
        neg_log_p = np.where(is_remote, np.maximum(neg_log_p, _REMOTE_SCORE), neg_log_p)
        return CellScores(neg_log_p, _WIDENING * np.maximum(width, self.width(cells)))


def _start_of_remote_values(ordered: np.ndarray) -> float:
    """Return the middle of the lowest wide empty interval in sorted values, or infinity.

    A cluster of errors in a small table would make the fitted tail heavy enough to hide it, so this
    tests the spacings directly. Under a Pareto tail of index 1, the chance that k values all lie
    beyond a spacing of t times the range before it is `(1 + t) ** -k`.
    """
    if not (most := int(MAX_CONTAMINATION * len(ordered))):
        return math.inf
    distinct = np.unique(ordered)
    top = ordered[-most - 1 :]
    times = np.diff(top) / (top[:-1] - distinct[int(COMMON * len(distinct))])
    is_empty = (times > _TIMES_AS_WIDE) & (
        np.arange(most, 0, -1) * np.log1p(times) > _LEAST_SPACING_SCORE
    )
    is_empty &= distinct.searchsorted(top[:-1], "right") >= _LEAST_VALUES
    middles = (top[:-1] / 2 + top[1:] / 2)[is_empty]
    return float(middles.min(initial=math.inf))
