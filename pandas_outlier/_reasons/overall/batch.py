"""The new rows of a case beside its history, and whether a figure of theirs is ordinary."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._reasons.baseline.stretches import STRETCHES
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.fitting.calendar import wall_seconds
from pandas_outlier._reasons.overall.clumps import find_groups, is_sparse
from pandas_outlier._reasons.overall.finding import Overall, beyond_chance
from pandas_outlier._reasons.overall.periods import LEAST_PERIODS, Days, Periods, days_of
from pandas_outlier._reasons.overall.replay import deviation
from pandas_outlier._table.column import Column

# Fewer rows have no center or spread to speak of, and fewer again no share.
LEAST_ROWS, LEAST_FOR_A_SHARE = 8, 3
# The share of the periods that count as nearest to a batch.
_NEAREST = 0.1


class Measure(NamedTuple):
    """A score for each row, whose mean over a period is a figure to compare."""

    column: int
    scores: np.ndarray  # NaN where a row has no say. Those of a share are 0 or 1.
    large: float  # The least change that matters.
    # The finding, in whose words {name}, {rows} and {where} are yet to be filled.
    word: "Callable[[np.ndarray, np.ndarray], Overall]"  # From the history's rows and the batch's.
    is_share: bool = False
    tries: float = 1  # How many of its column's measures share one allowance of false alarms.
    is_center: bool = False  # Only shares and centers are sought in segments too.


class Batch:
    def __init__(self, case: Case, stretches: np.ndarray) -> None:
        """`stretches` are the history's."""
        self.case, self.rows, self.columns = case, case.rows, case.rows.columns
        self.is_new, self.clock = case.is_new, None
        slots = np.resize(stretches, len(case.rows))
        is_old = case.reference & (slots >= 0)
        count = np.ceil(STRETCHES * case.is_new.sum() / is_old.sum())
        days = Days(slots, is_old, STRETCHES + np.arange(int(count)))
        for column in [case.rows.time] if case.rows.time else case.rows.features:
            if dated := _days_by(column, is_old, case.is_new):
                self.clock, days = column, dated
                break
        self.periods = Periods(days, case.is_new)
        self.is_old, self.is_like = days.is_counted, self.periods.is_like
        self.groups = find_groups(self.columns, self.periods)
        self.is_sparse = is_sparse(self.periods, self.groups)
        sizes = np.bincount(self.groups)
        self.group_size = np.median(sizes[np.unique(self.groups[self.is_old])])
        # A large order has no more say than an ordinary one.
        self.weights = np.minimum(1, self.group_size / sizes[self.groups])

    def surprise(self, measure: Measure, among: np.ndarray | bool = True) -> float:
        """Of the measure's mean over the masked rows. A change that is not large has none."""
        has_a_say = among & ~np.isnan(measure.scores)
        if has_a_say[self.is_new].sum() < (LEAST_FOR_A_SHARE if measure.is_share else LEAST_ROWS):
            return 0.0
        weights, scores = self.weights * has_a_say, np.where(has_a_say, measure.scores, 0)
        rows = self.periods.sums(weights)
        means = self.periods.sums(weights * scores) / rows
        variance, clumping = self._variance(scores, weights * self.is_old)
        draws = rows / clumping
        backtest = partial(deviation, self.periods, is_random_sample=self.is_sparse)
        if not measure.is_share:
            noise = np.sqrt(max(variance, measure.large**2) / draws)
            change, surprise = backtest(means, noise)
        else:
            change, surprise = backtest(angle(means), 1 / np.sqrt(draws), is_angle=True)
            nearness = pd.Series(1 - np.abs(means[:-1] - means[-1]))
            if means[-1] in (0, 1) and nearness.max() < 1:
                # All rows or none, as in no period: that is judged by the nearest of them.
                chance = nearness.quantile(1 - _NEAREST) + 1 / rows.sum()
                surprise = max(surprise, -np.log(chance) * min(draws[-1], len(draws)))
        return surprise if abs(change) > measure.large else 0.0

    def has_more(self, marks: np.ndarray, large: float = 0.0, tries: float = 1) -> bool:
        """Whether clearly more of its rows are marked 1, not 0, than of an ordinary batch's."""
        if not marks[self.is_new].mean() > pd.Series(marks[self.is_old]).mean():
            return False
        share = Measure(0, marks, large, None, is_share=True)  # type: ignore[arg-type]
        return beyond_chance(self.surprise(share), tries) > 0

    def _variance(self, scores: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Of the scores, and how many rows it takes to tell as much as one drawn by itself."""
        deviations = scores - scores @ weights / weights.sum()
        alone = weights @ np.square(deviations)
        together = np.square(np.bincount(self.groups, weights * deviations)).sum()
        # What the history seldom had is taken to come in whole groups.
        clumping = (together + self.group_size**2) / (alone + self.group_size)
        return alone / weights.sum(), max(1, clumping)


def angle(share: np.ndarray) -> np.ndarray:
    """Shares are compared as angles, whose sampling variance is one over the rows."""
    return 2 * np.arcsin(np.sqrt(share.clip(0, 1)))


def local_seconds(dates: Column) -> np.ndarray:
    """Since 1970 on the local clock. A missing date counts as the one before it."""
    return wall_seconds(Column(dates.field, pd.Series(dates.values).ffill().bfill().to_numpy()))


def _days_by(column: Column, is_old: np.ndarray, is_new: np.ndarray) -> Days | None:
    """If it tells the batch from most of the history, as a date of birth does not."""
    old, new = column.values[is_old], column.values[is_new]
    if column.kind != "date" or 2 * max(np.isnan(old).mean(), np.isnan(new).mean()) > 1:
        return None
    low, high = np.nanquantile(new, [1 / LEAST_PERIODS, 1 - 1 / LEAST_PERIODS])
    if LEAST_PERIODS * np.mean((old >= low) & (old <= high)) > 1:
        return None
    days = days_of(local_seconds(column), is_old, is_new & ~column.missing)
    return days if len(np.unique(days.of_rows[days.is_counted])) >= LEAST_PERIODS else None
