"""Find groups of correlated rows, such as the lines of an order or the people in an incident.

The rows of a group are not independent draws. As in cluster sampling, a batch holds about as much
evidence as it has groups, and a test that counted its rows would raise false alarms.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._monitor.drift.periods import Periods
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import WEEKDAYS

# A column marks groups if two rows of one day share its value this many times as often as any two.
_LEAST_CLUSTERING = 3
# A column with this many values in a day clearly describes something smaller than the day.
_GROUPS_IN_A_DAY = 5
# The index of dispersion is 1 for random arrivals and 0 for a timetable. This lies halfway.
_RANDOM_DISPERSION = 0.5
# A feed is sparse if chance alone leaves this share of its days empty: about a week in a year.
_EMPTY_DAYS = 0.02


def find_groups(columns: Sequence[Column], periods: Periods) -> np.ndarray:
    """Return a group number for each row. Independent rows each get a number of their own.

    A group is the rows of one day that share a value in the grouping column. That column may be an
    order number or a timestamp, but any attribute of the group will do where the table has neither.
    A column qualifies if two rows of one day share its value far more often than any two rows do,
    and the one with the largest groups is used. Properties of the day itself, such as its date or
    its weather, must not qualify, because the backtest already measures how much days differ. So a
    day must have several groups, or else a number of them that varies at random.
    """
    is_old, alone = periods.days.in_a_period, np.arange(len(periods.day_index))
    days = periods.day_index
    if periods.is_dated:
        days = combined_codes([days, periods.days.of_rows])
    best, largest, same_day = alone, 0.0, _pair_agreement(days[is_old])
    for column in columns:
        values = combined_codes([column.values, np.where(column.missing, alone, -1)])
        groups, known = combined_codes([days, values]), is_old & ~column.missing
        same_group, chance = _pair_agreement(groups[is_old]), _pair_agreement(values[is_old])
        # Were value and day independent, pairs would agree in both at `chance * same_day`.
        if same_group <= max(largest, _LEAST_CLUSTERING * chance * same_day):
            continue
        if _GROUPS_IN_A_DAY * _pair_agreement(groups[known]) < _pair_agreement(days[known]) or (
            _arrive_at_random(periods, groups, known) and not _is_the_date(column, days, known)
        ):
            best, largest = _joined_across_days(periods, groups, values), same_group
    return best


def is_sparse(periods: Periods, groups: np.ndarray) -> bool:
    """Return whether groups arrive at random, and so seldom that some days have none.

    For Poisson arrivals, the chance of an empty day is exp(-groups per day).
    """
    is_old = periods.days.in_a_period
    # Only days with rows count, or a monthly table of many cities would look like rare arrivals.
    per_day = len(np.unique(groups[is_old])) / len(periods.history_days)
    is_often_empty = periods.is_dated and math.exp(-per_day) > _EMPTY_DAYS
    return is_often_empty and _arrive_at_random(periods, groups, is_old)


def _pair_agreement(codes: np.ndarray) -> float:
    """Return the share of all pairs of rows that have the same code (Simpson's index)."""
    counts = np.bincount(codes)
    return float(counts @ (counts - 1.0)) / len(codes) ** 2


def _is_the_date(column: Column, days: np.ndarray, known: np.ndarray) -> bool:
    """Return whether the column is a date that has one value on each day.

    `days` numbers each row's day, and only the rows in the mask `known` count.
    """
    is_daily = len(np.unique(column.values[known])) == len(np.unique(days[known]))
    return column.kind == "date" and is_daily


def _arrive_at_random(periods: Periods, groups: np.ndarray, known: np.ndarray) -> bool:
    """Return whether the number of groups in a day varies as a Poisson count does.

    This tells a few incidents a day from a property of the day, which has equally many values on
    every day. The statistic is the index of dispersion, the variance of the daily counts over their
    mean, with empty days included. A feed that comes weekly or monthly is counted in those steps,
    and each weekday has its own mean, so that days off do not look random.

    `groups` numbers each row's group, and only the history's rows in the mask `known` count.
    """
    step = np.diff(periods.history_days).min(initial=1 + np.ptp(periods.history_days))
    days = periods.days.of_rows[known][np.unique(groups[known], return_index=True)[1]]
    counts = pd.Series(np.bincount(((days - days.min()) // step).astype(int)))
    variance = counts.groupby(counts.index % WEEKDAYS).var().mean()
    return bool(variance > _RANDOM_DISPERSION * counts.mean())


def _joined_across_days(periods: Periods, groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Join the daily groups of a value within each period, if groups last for several days.

    They do, as a storm or a stay in hospital does, if the value also clusters among the rows of
    different days of one period.

    `groups` numbers the rows by their day and value, and `values` by their value alone. `groups` is
    returned unchanged if groups do not last.
    """
    is_old, slots = periods.days.in_a_period, periods.day_index
    joined = combined_codes([periods.blocks, values])
    # These count only the pairs of rows from different days of one period.
    same_value = _pair_agreement(joined[is_old]) - _pair_agreement(groups[is_old])
    same_period = _pair_agreement(periods.blocks[is_old]) - _pair_agreement(slots[is_old])
    return (
        joined
        if same_value > _LEAST_CLUSTERING * _pair_agreement(values[is_old]) * same_period
        else groups
    )
