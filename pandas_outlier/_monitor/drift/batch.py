"""Hold a batch beside its history, and test whether the mean of a score has drifted."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.fitting.calendar import wall_seconds
from pandas_outlier._monitor.drift.backtest import backtest, corrected_evidence
from pandas_outlier._monitor.drift.groups import find_groups, is_sparse
from pandas_outlier._monitor.drift.periods import MIN_PERIODS, Days, Periods, days_of
from pandas_outlier._monitor.history import N_FOLDS
from pandas_outlier._table.column import Column

# Fewer rows than this give no usable estimate of a center or a spread.
MIN_ROWS = 8
# A share needs this many rows, so that one or two rows never fail a batch.
MIN_ROWS_FOR_SHARE = 3
# A share of 0% or 100% is compared with this fraction of the periods that come closest to it.
_CLOSEST_PERIODS = 0.1


class ComparedRows(NamedTuple):
    """The two sets of rows that a sentence compares, and the words for them."""

    old: np.ndarray  # The positions of the history's rows.
    new: np.ndarray  # The positions of the batch's rows.
    in_history: str  # Such as "lately in the baseline".
    new_rows: str  # Such as "the 115 rows with country = DE".


class Measure(NamedTuple):
    """A score for each row, whose mean in the batch is compared with its means in past periods.

    `describe` leaves the finding's `neg_log_p` at 0, and the code that made the test fills it in.
    """

    column: int
    scores: np.ndarray  # NaN for rows that do not count. For a share, the others are 0 or 1.
    min_effect: float  # The smallest change that matters in practice.
    describe: (
        "Callable[[ComparedRows], TableFinding]"  # This words the change, once it is significant.
    )
    is_share: bool = False
    n_tests: float = 1  # The number of tests on its column, for the Bonferroni correction.
    is_center: bool = False  # Whether it measures the center of a number, and not its spread.


class Batch:
    """The rows of a baseline's history and of a new batch, with their periods and groups.

    `is_new` marks the batch, `is_old` the history's rows that belong to a period, and `is_recent`
    those of the most recent periods. `date_column` defines the periods, or is None. `groups`
    numbers the groups of correlated rows, and `weights` limits the influence of large groups.
    `is_sparse` says that groups arrive at random, and so seldom that some days have none.
    """

    def __init__(self, case: Case, folds: np.ndarray) -> None:
        """Find the periods and the groups of correlated rows.

        Periods follow the `time` column, or else the first date column that separates the batch
        from the history. Without either, the history's folds in `folds` serve as days.
        """
        self.case, self.rows, self.columns = case, case.rows, case.rows.columns
        self.is_new, self.date_column = case.is_new, None
        fold_of_rows = np.resize(folds, len(case.rows))
        is_old = case.reference & (fold_of_rows >= 0)
        batch_folds = np.ceil(N_FOLDS * case.is_new.sum() / is_old.sum())
        days = Days(fold_of_rows, is_old, N_FOLDS + np.arange(int(batch_folds)))
        for column in [case.rows.time] if case.rows.time else case.rows.features:
            if dated := _days_by(column, is_old, case.is_new):
                self.date_column, days = column, dated
                break
        self.periods = Periods(days, case.is_new)
        self.is_old, self.is_recent = days.in_a_period, self.periods.is_recent
        self.groups = find_groups(self.columns, self.periods)
        self.is_sparse = is_sparse(self.periods, self.groups)
        sizes = np.bincount(self.groups)
        self.group_size = np.median(sizes[np.unique(self.groups[self.is_old])])
        # A group larger than the median has the total weight of a median one.
        self.weights = np.minimum(1, self.group_size / sizes[self.groups])

    def neg_log_p(self, measure: Measure, among: np.ndarray | bool = True) -> float:
        """Return minus the log p-value of the change in a measure's mean over the rows in `among`.

        The weighted mean is computed for each period, in an array that has the batch last. Its
        standard error uses the effective sample size, which is the number of rows divided by the
        design effect. Shares are arcsine-transformed. The p-value comes from `backtest`, and is not
        yet corrected for multiple testing. The result is 0 if there are too few rows, or if the
        forecast error beyond the trend (for a share, Cohen's h) is below `measure.min_effect`.

        The backtest is weak for a share of exactly 0% or 100% in a feed whose shares vary widely.
        If no period had that share, a binomial test is made too, and the smaller p-value counts.
        """
        is_scored = among & ~np.isnan(measure.scores)
        if is_scored[self.is_new].sum() < (MIN_ROWS_FOR_SHARE if measure.is_share else MIN_ROWS):
            return 0.0
        weights, scores = self.weights * is_scored, np.where(is_scored, measure.scores, 0)
        rows = self.periods.sums(weights)
        means = self.periods.sums(weights * scores) / rows
        variance, design_effect = self._variance(scores, weights * self.is_old)
        effective_size = rows / design_effect
        test = partial(backtest, self.periods, is_random_sample=self.is_sparse)
        if not measure.is_share:
            # The floor keeps a constant history from giving a standard error of 0.
            standard_errors = np.sqrt(max(variance, measure.min_effect**2) / effective_size)
            change, neg_log_p = test(means, standard_errors)
        else:
            change, neg_log_p = test(arcsine(means), 1 / np.sqrt(effective_size), is_share=True)
            share_agreeing = pd.Series(1 - np.abs(means[:-1] - means[-1]))
            if means[-1] in (0, 1) and share_agreeing.max() < 1:
                # This is the chance that one draw agrees with the batch, in the periods that came
                # closest. Less than one row's worth is added, so that it is never 0.
                chance = share_agreeing.quantile(1 - _CLOSEST_PERIODS) + 1 / rows.sum()
                # Rows may be correlated in ways that no group shows. So the draws are capped at the
                # number of periods, overlapping or not, which is about the days that were observed.
                draws = min(effective_size[-1], len(effective_size))
                neg_log_p = max(neg_log_p, -np.log(chance) * draws)
        return neg_log_p if abs(change) > measure.min_effect else 0.0

    def has_more(self, marks: np.ndarray, min_effect: float = 0.0, n_tests: float = 1) -> bool:
        """Return whether the share of rows marked 1 is significantly higher in the batch.

        `min_effect` is the smallest effect size that counts, and `n_tests` the number of tests to
        correct for.
        """
        if not marks[self.is_new].mean() > pd.Series(marks[self.is_old]).mean():
            return False
        share = Measure(0, marks, min_effect, None, is_share=True)  # type: ignore[arg-type]
        return corrected_evidence(self.neg_log_p(share), n_tests) > 0

    def _variance(self, scores: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Return the weighted variance of the scores, and their design effect.

        The design effect is the cluster-robust variance of the mean divided by the variance that
        independent rows would give, and is at least 1. One group of typical size with a score of 1
        is added to both as a prior, so that an event that the history seldom had is assumed to
        affect whole groups.

        Rows with a weight of 0 do not count. The caller gives that weight to the batch, so that a
        fault in it cannot inflate the variance.
        """
        deviations = scores - scores @ weights / weights.sum()
        independent = weights @ np.square(deviations)
        clustered = np.square(np.bincount(self.groups, weights * deviations)).sum()
        design_effect = (clustered + self.group_size**2) / (independent + self.group_size)
        return independent / weights.sum(), max(1, design_effect)


def arcsine(share: np.ndarray) -> np.ndarray:
    """Return the arcsine transform of a share, whose sampling variance is 1 / n for any share.

    The difference between two transformed shares is the effect size known as Cohen's h.
    """
    return 2 * np.arcsin(np.sqrt(share.clip(0, 1)))


def local_seconds(dates: Column) -> np.ndarray:
    """Return seconds since 1970 on the local clock. A missing date takes the one before it."""
    return wall_seconds(Column(dates.field, pd.Series(dates.values).ffill().bfill().to_numpy()))


def _days_by(column: Column, is_old: np.ndarray, is_new: np.ndarray) -> Days | None:
    """Return the days of the rows by this column, or None if it cannot define the periods.

    The column must be a date that is mostly present, covers several days, and separates the batch
    from most of the history, which a date of birth does not.

    `is_old` and `is_new` are masks of the history's rows and of the batch's.
    """
    old, new = column.values[is_old], column.values[is_new]
    if column.kind != "date" or 2 * max(np.isnan(old).mean(), np.isnan(new).mean()) > 1:
        return None
    low, high = np.nanquantile(new, [1 / MIN_PERIODS, 1 - 1 / MIN_PERIODS])
    if MIN_PERIODS * np.mean((old >= low) & (old <= high)) > 1:
        return None
    days = days_of(local_seconds(column), is_old, is_new & ~column.missing)
    return days if len(np.unique(days.of_rows[days.in_a_period])) >= MIN_PERIODS else None
