"""The backtest behind every drift check: is the batch farther from its forecast than usual?

Each period of the history is forecast without its own rows, in the same way as the batch. The
forecast errors show how much an ordinary batch differs, whether from weather, fashion or sampling.
"""

import math

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, FAULTY_PERIODS, MARGIN
from pandas_outlier._monitor.drift.periods import Periods

# The prior that periods differ only by sampling has the weight of this many periods.
_PRIOR_PERIODS = 2
# The degrees of freedom are capped, so that a long history does not imply normal tails.
_MAX_DEGREES = 30
# A level that is absent from more than this share of the periods does not come regularly.
_MOST_ABSENCES = 0.1
# Each family of drift tests, such as those of counts, has this significance level.
_SIGNIFICANCE = 0.01


def backtest(
    periods: Periods,
    statistics: np.ndarray,
    standard_errors: np.ndarray,
    *,
    is_share: bool = False,
    is_random_sample: bool = False,
) -> tuple[float, float]:
    """Return the batch's forecast error and minus the log of its two-sided p-value.

    `statistics` has a value for each period, with the batch last, and `standard_errors` what
    sampling alone would give each. `is_share` says that they are arcsine-transformed shares, and
    `is_random_sample` that the feed's groups of rows arrive at random.

    Of the forecasting methods in `Periods`, the one with the smallest mean absolute error on the
    history is used. A residual is an absolute forecast error over its standard error, and the
    batch's is tested as in a Student's t prediction interval. The variance is the winsorized mean
    square of the past residuals, shrunk toward 1, which is the value for pure sampling. It can be
    below 1, for example where every period has the same shops. Periods overlap, so the degrees of
    freedom count only as many as fit side by side.

    The main departure from the textbook is that the p-value is 1 unless the error clearly exceeds
    those of nearly all past periods, and those of the same week a year ago. Real errors have
    heavier tails than any fitted distribution, and what has happened before should not fail a
    batch.
    """
    from scipy.special import stdtr

    # Choose the forecasting method. `past` holds the periods of the history that have a value.
    errors, standard_errors = periods.errors(statistics), standard_errors[periods.backtested]
    past = np.flatnonzero(np.isfinite(errors[0] + standard_errors)[:-1])
    if not len(past) or np.isnan(errors[0, -1]):
        return 0.0, 0.0
    errors -= np.median(errors[:, past], axis=1, keepdims=True)  # This removes a steady trend.
    best = int(np.abs(errors / standard_errors)[:, past].mean(axis=1).argmin())
    change, past_residuals = errors[best, -1], np.abs(errors[best] / standard_errors)[past]
    if periods.rests_on_a_short_period(best):
        # Such a forecast may be wrong, so take the smaller error of it and of the default method.
        change = np.median([0, change, errors[0, -1]])
    change = _beyond_the_trend(periods, statistics, change)

    # Compare with the largest past error, leaving out a few periods that may have been faulty.
    n_faulty = min(len(past) - 1, max(periods.length, int(FAULTY_PERIODS * len(past))))
    largest_usual = np.sort(past_residuals)[-1 - n_faulty]
    # A large batch is no steadier than a usual period. A small one adds its extra sampling error.
    usual_se = np.median(standard_errors[past])
    batch_se = max(standard_errors[-1], usual_se)
    residual = abs(change) / batch_se
    if residual <= MARGIN * past_residuals[periods.is_a_year_ago[past]].max(initial=largest_usual):
        return change, 0.0

    # Estimate the variance of the standardized errors, and make the t-test.
    n_separate = len(past) / periods.length
    degrees = n_separate + _PRIOR_PERIODS
    mean_square = np.square(past_residuals.clip(max=largest_usual)).mean()
    variance = (n_separate * mean_square + _PRIOR_PERIODS) / degrees
    variance += 1 - (usual_se / batch_se) ** 2
    if is_random_sample:
        # Random arrivals are never steadier than sampling allows, though a few periods may look so.
        variance = max(variance, 1)
    if is_share:
        variance = _variance_of_a_share(
            variance, statistics[-1], statistics[periods.backtested][past]
        )
    p_value = 2 * stdtr(min(degrees, _MAX_DEGREES), -residual / math.sqrt(variance))
    return change, -math.log(max(p_value, math.ulp(0)))


def _variance_of_a_share(variance: float, of_batch: float, past: np.ndarray) -> float:
    """Return the variance of a share's residuals, made safe for shares at or near zero.

    `of_batch` is the batch's transformed share, and `past` has those of the history's periods.

    A variance below 1, the value for pure sampling, is only believed when a level that comes in
    nearly every period is absent. At a share of zero, the normal approximation gives twice the
    exact log p-value of the binomial, so the part of the variance due to sampling counts double.
    """
    if of_batch or np.mean(past == 0) > _MOST_ABSENCES:
        variance = max(variance, 1)
    return variance if of_batch else variance * (1 + min(variance, 1))


def _beyond_the_trend(periods: Periods, statistics: np.ndarray, change: float) -> float:
    """Return the part of a forecast error that the history's trend does not explain.

    A batch may stay where the history ends or continue its trend, and any value between the two is
    ordinary. The result is the distance from that interval. With dates, the slope is that between
    the medians of the two halves of the history. Without them the row order may be a trend or mere
    sorting, so the interval runs from the overall mean to well past the last rows.

    `change` is the batch's forecast error, and `statistics` has each period's value, with the batch
    last.
    """
    past = pd.Series(statistics[:-1])
    if periods.is_dated:
        halves = past.groupby(past.index >= len(past) / 2).median()
        slope = 2 * (halves.iloc[-1] - halves.iloc[0]) / np.ptp(periods.history_days)
        ends = change, change - np.nan_to_num(slope) * periods.horizon
    else:
        from_all = statistics[-1] - past.mean()
        ends = from_all, change + 2 * (change - from_all)
    # The median is 0 if the ends have opposite signs, and otherwise the one nearer to 0.
    return float(np.median([0, *ends]))


def corrected_evidence(neg_log_p: float, n_tests: float) -> float:
    """Apply a Bonferroni correction for `n_tests` tests to minus the log of a p-value.

    Return 0 if the corrected p-value is not significant. Otherwise return the evidence, shifted so
    that a finding that is just significant has log(`EVIDENCE_ODDS`), as it does in the other
    table-level checks.
    """
    excess = neg_log_p - math.log(n_tests / _SIGNIFICANCE)
    return excess + math.log(EVIDENCE_ODDS) if excess > 0 else 0.0
