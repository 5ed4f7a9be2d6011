"""Detect a batch that has too few or too many rows for the days that it covers."""

import math

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._display.values import quote_value, show_column, show_count
from pandas_outlier._monitor.drift.backtest import backtest, corrected_evidence
from pandas_outlier._monitor.drift.batch import Batch
from pandas_outlier._monitor.drift.periods import Periods
from pandas_outlier._table.field import DAY, WEEKDAYS, Field

# A count must be off by this factor to matter, however steady the feed is.
_MIN_FACTOR = 1.4


def row_count_finding(batch: Batch, among: np.ndarray) -> TableFinding | None:
    """Return a finding if the batch has too few or too many of the rows that `among` marks.

    The whole batch is tested first. If it is ordinary, the day that is farthest from the median of
    its weekday, on a log scale, is tested with a Bonferroni correction for the number of days.
    Counts are only tested where the user gave a `time`, since only then is a batch known to hold
    all the rows of its days.
    """
    periods, days = batch.periods, batch.periods.days
    if batch.rows.time is None or not periods.is_dated:
        return None
    # In a sparse feed an empty day is a count of zero, and not a holiday.
    whole = Periods(days, batch.is_new, with_empty_days=True) if batch.is_sparse else periods
    if (found := _test_count(batch, whole, among, 1)) or len(days.of_batch) == 1:
        return found
    rows = pd.Series(days.of_rows[batch.is_new]).value_counts()
    usual = pd.Series(days.of_rows[batch.is_old]).value_counts()
    # A day with no rows is a holiday, unless the history has rows on every day of its weekdays.
    expected_days = np.arange(periods.history_days[0], days.of_batch[-1] + 1)
    expected_days = expected_days[
        np.isin(expected_days % WEEKDAYS, periods.history_days % WEEKDAYS)
    ]
    is_always_open = np.array_equal(expected_days[: len(usual)], periods.history_days)
    rows = rows.reindex(
        np.union1d(
            days.of_batch, expected_days[(expected_days > days.of_batch[0]) & is_always_open]
        ),
        fill_value=0,
    )
    usual = usual.groupby(usual.index % WEEKDAYS).median().reindex(rows.index % WEEKDAYS)
    worst = rows.index[np.nan_to_num(np.abs(np.log1p(rows.array) - np.log1p(usual.array))).argmax()]
    one_day = Periods(
        days._replace(of_batch=np.array([worst])), batch.is_new & (days.of_rows == worst)
    )
    return _test_count(batch, one_day, among, len(rows))


def _standard_errors(
    batch: Batch, periods: Periods, among: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the standard error of the log of each period's count of `rows`.

    Groups are taken to arrive at random, which makes the count compound Poisson: its variance is
    the sum of the squared sizes of the groups. Every period gets the error of a typical one. A
    batch with extra rows gets its own if that is larger, since they may all be one large group.

    `rows` has the counts, with the batch last, and `among` is the mask of the rows that were
    counted.
    """
    variances = periods.sums(among * np.bincount(batch.groups, among)[batch.groups])
    usual = np.median(rows[:-1])
    errors = np.full(len(rows), math.sqrt(np.median(variances[:-1]) + 1) / (usual + 1))
    if batch.is_sparse:
        # The log of a small count has a long lower tail. This scales it like the square root,
        # which is the variance-stabilizing transform of a count.
        errors *= np.maximum(1, (usual + 1) / (rows + 1)) ** (1 / 4)
    if rows[-1] > usual:
        errors[-1] = max(errors[-1], math.sqrt(variances[-1]) / periods.sums(among)[-1])
    return errors


def _test_count(
    batch: Batch, periods: Periods, among: np.ndarray, n_tests: int
) -> TableFinding | None:
    """Backtest the log of the row count, and return a finding if it is significantly off.

    The rows in the mask `among` are counted in each of the `periods`. The batch's count must also
    be off by a factor of 1.4. `n_tests` is the number of tests for the Bonferroni correction. If
    the history is too short for periods as long as the batch, the batch's count is scaled down to
    their length. The finding is about the time column, which is the last of the batch's columns.
    """
    rows, days = periods.sums(among), periods.days
    batch_rows, length_ratio = int(rows[-1]), len(days.of_batch) / periods.length
    rows[-1] /= length_ratio
    standard_errors = _standard_errors(batch, periods, among, rows)
    change, neg_log_p = backtest(
        periods, np.log1p(rows), standard_errors, is_random_sample=batch.is_sparse
    )
    neg_log_p = corrected_evidence(neg_log_p, n_tests)
    if not neg_log_p or abs(change) < math.log(_MIN_FACTOR):
        return None
    label, usual = batch.columns[-1].label, length_ratio * math.expm1(math.log1p(rows[-1]) - change)
    start = quote_value(Field(label, "date"), days.of_batch[0] * DAY + days.day_start, 0)
    text = (
        f"{show_column(label)} has {show_count(batch_rows, 'row')} in the period from {start}; "
        f"in the baseline, such periods have about {round(usual):,}."
    )
    key, columns = "many rows" if change > 0 else "few rows", (len(batch.columns) - 1,)
    return TableFinding("count", columns, neg_log_p, text, key=key, figure=batch_rows, usual=usual)
