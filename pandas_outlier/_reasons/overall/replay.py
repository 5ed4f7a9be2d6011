"""The one test behind every change in a batch: is its figure farther off than the history's were?

Each period of the history is foretold without itself, in the same way as the batch. The errors
show how much an ordinary batch differs, whatever the cause: weather, fashion or mere sampling.
"""

import math

import numpy as np
import pandas as pd

from pandas_outlier._reasons.overall.periods import Periods

# Beforehand, periods are taken to differ as sampling makes them. That belief is worth so many.
_PRIOR_PERIODS = 2
# However long the history, errors have tails as heavy as Student's with these degrees of freedom.
_MOST_FREEDOM = 30
# This share of the periods, and at least one, may have been broken themselves.
BROKEN = 0.02
# What the other periods did is ordinary, and so is this multiple of it.
MARGIN = 1.25
# A level that is absent from a larger share of the periods does not come regularly.
_SELDOM = 0.1


def deviation(
    periods: Periods,
    figures: np.ndarray,
    noise: np.ndarray,
    *,
    is_angle: bool = False,
    is_random_sample: bool = False,
) -> tuple[float, float]:
    """The batch's figure less the one foretold, and the surprise of that.

    `noise` is the standard error that sampling alone would give each figure, and variances are
    in its units. They are below 1 where each period has the same shops, say.
    """
    from scipy.special import stdtr

    errors, noise = periods.errors(figures), noise[periods.judged]
    past = np.flatnonzero(np.isfinite(errors[0] + noise)[:-1])
    if not len(past) or np.isnan(errors[0, -1]):
        return 0.0, 0.0
    errors -= np.median(errors[:, past], axis=1, keepdims=True)  # A steady trend is foreseen.
    best = int(np.abs(errors / noise)[:, past].mean(axis=1).argmin())
    change, sizes = errors[best, -1], np.abs(errors[best] / noise)[past]
    if periods.rests_on_a_short_period(best):
        # Such a forecast can clear the batch. To fail, it must differ from the recent periods too.
        change = np.median([0, change, errors[0, -1]])
    change = _beyond_the_trend(periods, figures, change)
    broken = min(len(past) - 1, max(periods.length, int(BROKEN * len(past))))
    reach = np.sort(sizes)[-1 - broken]
    # A larger batch is no steadier than a period, and a smaller one is a sample of one.
    own_noise = max(noise[-1], usual_noise := np.median(noise[past]))
    size = abs(change) / own_noise
    if size <= MARGIN * sizes[periods.is_a_year_ago[past]].max(initial=reach):
        return change, 0.0
    count = len(past) / periods.length
    freedom = count + _PRIOR_PERIODS
    variance = (count * np.square(sizes.clip(max=reach)).mean() + _PRIOR_PERIODS) / freedom
    variance += 1 - (usual_noise / own_noise) ** 2
    if is_random_sample:
        # Random arrivals are never steadier than sampling allows, though a few periods may look so.
        variance = max(variance, 1)
    if is_angle:
        # A level may come as regularly as the post, but more of it is never that surprising. And
        # where sampling is all, the angle of a share of none counts double.
        if figures[-1] or np.mean(figures[periods.judged][past] == 0) > _SELDOM:
            variance = max(variance, 1)
        variance *= 1 if figures[-1] else 1 + min(variance, 1)
    chance = 2 * stdtr(min(freedom, _MOST_FREEDOM), -size / math.sqrt(variance))
    return change, -math.log(max(chance, math.ulp(0)))


def _beyond_the_trend(periods: Periods, figures: np.ndarray, change: float) -> float:
    """A batch may stay where the history ends, or go on as the history did."""
    past = pd.Series(figures[:-1])
    if periods.is_dated:
        halves = past.groupby(past.index >= len(past) / 2).median()
        pace = 2 * (halves.iloc[-1] - halves.iloc[0]) / np.ptp(periods.numbers)
        ends = change, change - np.nan_to_num(pace) * periods.lead
    else:
        # Rows may also be sorted, and then a batch is like the whole history.
        from_all = figures[-1] - past.mean()
        ends = from_all, change + 2 * (change - from_all)
    return float(np.median([0, *ends]))
