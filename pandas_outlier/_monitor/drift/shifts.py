"""Measures for a change in the center or the spread of a numeric column."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._common.statistics import present
from pandas_outlier._display.values import quote_value, show_column, show_list
from pandas_outlier._engine.coding import fit_coding
from pandas_outlier._engine.error_types import nearest_known_factor
from pandas_outlier._monitor.drift.batch import MIN_ROWS, Batch, ComparedRows, Measure
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.digits import recorded_decimals

# A center matters if it moves by this many standard deviations.
_MIN_SHIFT = 0.4
# For positive amounts, a change by this factor matters too, however widely they vary.
_MIN_FACTOR = 1.1
# A spread matters if it changes by this share of itself.
_MIN_SPREAD_CHANGE = 0.5
# Spreads are noisier than centers and less often at fault, so each counts as this many tests.
_SPREAD_TESTS = 4
# Beyond this many median absolute deviations, a value counts by its logarithm.
_LINEAR_RANGE = 3
# A numeric predictor is cut into this many quantile bins.
_BINS = 30
# A predictor is only used if it leaves at most this share of the variance.
_MOST_UNEXPLAINED = 0.3
# A sentence describes a spread by the range that leaves out this share at each end.
_TAIL = 0.1
_QUANTILES = (_TAIL, 1 / 2, 1 - _TAIL)
# A smaller factor than this is not named, since ordinary drift could produce it.
_NAMED_FACTOR = 1.5
# Only a factor above this is rounded to a known unit. Days differ by more than close units do, such
# as miles and knots.
_NAMED_UNIT = 7


def shifts(batch: Batch, j: int) -> Iterator[Measure]:
    """Yield a measure for the center of column `j` and, if it has many values, one for its spread.

    Values are standardized robustly and passed through arcsinh, which is linear near the center and
    logarithmic in the tails, so that a few extreme values cannot move the mean. Fillers are left
    out. So are zeros, since their share is tested apart, if 0 is a point mass or the column holds
    amounts, of which under a tenth are negative. The smallest shift that matters is 0.4 standard
    deviations of the scores or, for amounts, the effect of growing by 10% if that is smaller.
    """
    column = batch.columns[j]
    coding = fit_coding(column.take(batch.is_old))
    # With an offset, a stored 0 is no true zero.
    is_positive = (
        pd.Series(column.values[batch.is_old]).quantile(_TAIL) >= 0 and not column.field.offset
    )
    zeros = [0] if is_positive or coding.mode == 0 else []
    is_left_out = np.isin(column.values, [*coding.fillers, *zeros])
    values = np.where(is_left_out, np.nan, column.values)
    if len(known := present(values[batch.is_old])) < MIN_ROWS:
        return
    standardized, usual, raised = (
        coding.scale(each) / _LINEAR_RANGE for each in (values, known, known * _MIN_FACTOR)
    )
    scores = np.arcsinh(standardized)
    min_effect = _MIN_SHIFT * (np.arcsinh(usual).std() if np.ptp(usual) else 1)
    if is_positive:
        min_effect = min(min_effect, abs(np.median(np.arcsinh(raised) - np.arcsinh(usual))))
    describe = partial(_describe, j, column, np.unique(column.values[is_left_out]))
    yield Measure(j, scores, min_effect, partial(describe, scores, False), is_center=True)
    if coding.few_values is None:
        spreads = _absolute_deviations(batch, standardized)
        min_effect = _MIN_SPREAD_CHANGE * pd.Series(spreads[batch.is_old]).mean()
        yield Measure(
            j, spreads, min_effect, partial(describe, spreads, True), n_tests=_SPREAD_TESTS
        )


def _absolute_deviations(batch: Batch, standardized: np.ndarray) -> np.ndarray:
    """Return each row's damped distance from its day's median, as in the Brown-Forsythe test.

    Days are used even where the batch has several, so that a change from one day to the next is
    not taken for spread. A sparse feed has too few groups in a day, so there it is the period's
    median. The result is NaN where the median rests on too few observations.

    `standardized` has the column's robustly standardized value in each row.
    """
    periods, values = batch.periods, pd.Series(standardized)
    if batch.is_sparse:
        parts = periods.blocks
        sizes = pd.Series(batch.groups).where(values.notna()).groupby(parts).transform("nunique")
    else:
        days = periods.days.of_rows if periods.is_dated else periods.day_index
        parts = combined_codes([periods.day_index, days])
        sizes = values.groupby(parts).transform("count")
    distances = np.abs(standardized - values.groupby(parts).transform("median").to_numpy())
    return np.where(sizes < MIN_ROWS, np.nan, np.arcsinh(distances))


def covariate_adjusted(batch: Batch, center: Measure, compared: Sequence[int]) -> Measure | None:
    """Return the measure with its best predictor's effect removed, or None if none helps.

    This reduces variance, as in an analysis of covariance: the day's mix of articles then cannot
    hide that each has become dearer. Each score is replaced by its residual from the mean of the
    history's other days in the same level, or quantile bin, of one other column. Only the
    `compared` columns are tried, because a column that follows the date predicts the history but no
    new day. Leaving out the row's own day treats the history's days as the batch is treated.

    The predictor must leave at most 30% of the variance, and the residuals must have shifted about
    as much as the scores did.
    """
    scores = pd.Series(center.scores)
    is_training = batch.is_old & ~np.isnan(center.scores)
    best, training_scores = scores, np.where(is_training, scores, 0)
    for other in (batch.columns[j] for j in compared if j != center.column):
        edges = np.sort(other.values[is_training])[:: 1 + is_training.sum() // _BINS]
        codes = other.values if other.is_category else edges.searchsorted(other.values)
        same_day = combined_codes([codes, batch.periods.day_index])
        # These are the sum and the count of the history's scores in the same bin, on other days.
        total, rows = (
            np.bincount(codes, each)[codes] - np.bincount(same_day, each)[same_day]
            for each in (training_scores, is_training)
        )
        seen = pd.Series(other.values[is_training])
        # A number beyond the history's predicts nothing: both may have risen together.
        is_known = (other.values >= seen.min()) & (other.values <= seen.max()) & ~other.missing
        residuals = (scores - total / rows).where((rows > 0) & is_known)
        if residuals[is_training].fillna(scores).var() < min(
            best[is_training].var(), _MOST_UNEXPLAINED * scores[is_training].var()
        ):
            best = residuals
    # The residuals must have shifted about as much as the scores. If not, it may be the predictor
    # that changed.
    plain, adjusted = (
        each[batch.is_new].mean() - each[batch.is_recent].mean() for each in (scores, best)
    )
    is_alike = best is not scores and _MOST_UNEXPLAINED < adjusted / plain < 1 / _MOST_UNEXPLAINED
    return center._replace(scores=best.to_numpy()) if is_alike else None


def _describe(
    j: int,
    column: Column,
    left_out: np.ndarray,
    scores: np.ndarray,
    is_spread: bool,
    sides: ComparedRows,
) -> TableFinding:
    """Return the finding for a changed center or spread, with quantiles of the recorded values.

    The sentence gives the medians of both sides. It gives the range of the middle 80% instead for a
    spread, or where the medians hardly differ. It names the values in `left_out`, which are the
    zeros and fillers that neither side includes. The direction in the finding's key is that of the
    mean `scores`, since those were tested, and the medians may be equal.
    """
    before = np.quantile(column.values[sides.old], _QUANTILES, method="nearest")
    now = np.quantile(column.values[sides.new], _QUANTILES, method="nearest")
    shown = np.append(before, now)
    decimals = recorded_decimals(column.field, shown, np.ptp(before) or np.ptp(shown) or 1.0)
    old_low, old_median, old_high, low, median, high = (
        quote_value(column.field, value, decimals) for value in shown.tolist()
    )
    is_more = scores[sides.new].mean() > scores[sides.old].mean()
    key, figure, usual = "up" if is_more else "down", now[1], before[1]
    found, was = f"has a median of {median} in", old_median
    if is_spread or abs(figure - usual) <= _TAIL / 2 * max(np.ptp(before), np.ptp(now)):
        found, was = f"is {low} to {high} in 80% of", f"{old_low} to {old_high}"
    if is_spread:
        key, figure, usual = "wider" if is_more else "narrower", np.ptp(now), np.ptp(before)
    text = f"{show_column(column.label)} {found} {sides.new_rows}; {sides.in_history}, {was}."
    if not column.field.offset:
        text += _factor_text(np.log(now / before))
    if len(left_out):
        skipped = show_list([quote_value(column.field, value, 0) for value in left_out], "or")
        text += f" Rows with {skipped} are not counted."
    return TableFinding(
        "shift", (j,), neg_log_p=0, text=text, covers="values", key=key, figure=figure, usual=usual
    )


def _factor_text(logs: np.ndarray) -> str:
    """Return a sentence that names a common factor, given the log ratios of some quantiles.

    The result is empty unless all of the quantiles changed by about the same, large factor.
    """
    size = float(np.exp(abs(logs.mean())))
    if not (np.ptp(logs) < abs(logs[1]) / 2 and _NAMED_FACTOR < size < math.inf):
        return ""
    unit = nearest_known_factor(size, _TAIL + np.ptp(logs)) if size > _NAMED_UNIT else None
    factor = f"{unit:,.5g}" if unit else f"about {float(f'{size:.2g}'):,g}"
    return f" It looks {'multiplied' if logs[1] > 0 else 'divided'} by {factor}."
