"""Give each bound the roundest threshold with which its rule selects the same rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column
from pandas_outlier._table.conditions import (
    Bound,
    ByLabel,
    Conditions,
    Sign,
    meets_all,
    stored_threshold,
)
from pandas_outlier._table.field import DAY, Field

_CLOCK_STEPS = (DAY, DAY // 2, DAY // 4, 3_600, 1_800, 900, 300, 60, 30, 10)
_FINEST_DIGITS = {"date": 6, "duration": 9, "number": 330}
# In seconds, the years 1700 to 2250, within which pandas can apply a zone.
_CALENDAR = -8.5e9, 8.8e9


def rounded_rule(
    rule: Conditions, columns: ByLabel, written: ByLabel, among: np.ndarray
) -> Conditions:
    """`columns` are those that were searched, and `written` the same with their rounding error.

    `among` masks the rows that must stay as they are.
    """
    for slot, bound in enumerate(rule):
        if not isinstance(bound, Bound):
            continue
        # Bounds that are rounded already apply to the values as written.
        deciding = among & meets_all(rule[:slot], written, len(among))
        deciding &= meets_all(rule[slot + 1 :], columns, len(among))
        column, is_above = bound.term.column(written), bound.holds(columns) == bound.is_lower
        deciding &= np.isfinite(column.values)
        below, above = column.values[deciding & ~is_above], column.values[deciding & is_above]
        if len(below) or len(above):
            # A required column may have no row on one side.
            low = float(below.max() if len(below) else above.min())
            high = float(above.min() if len(above) else below.max())
            bound = _roundest(bound, column, min(low, high), high, (len(below) > 0, len(above) > 0))
        rule = (*rule[:slot], bound, *rule[slot + 1 :])
    return rule


def _roundest(
    bound: Bound, column: Column, low: float, high: float, sides: tuple[bool, bool]
) -> Bound:
    """`low` must stay below the threshold and `high` above, where `sides` has rows there."""
    field = column.field
    # Text compares as dates and times do, but only with these two signs. SQLite has only text.
    is_moment = field.kind == "date" or field.is_clock
    if is_moment and not sides[1]:
        high = low + 1
    ends = Fraction(low) + field.offset, Fraction(high) + field.offset
    for threshold in _round_numbers(field, *ends):
        stored = stored_threshold(threshold, field)
        if not low <= stored <= high or (is_moment and stored == low and sides[0]):
            continue
        sign: Sign
        if is_moment or (stored == high and sides[1]):
            sign = ">=" if bound.is_lower else "<"
        elif stored == low:
            sign = ">" if bound.is_lower else "<="
        else:
            sign = ">" if bound.is_lower else "<"
        return replace(bound, sign=sign, threshold=threshold)
    return replace(bound, sign=">=" if bound.is_lower else "<", threshold=ends[1])


def _round_numbers(field: Field, low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """The roundest first, and of equally round ones that nearest to the middle."""
    center, steps, shift = (low + high) / 2, list[Fraction](), 0
    if field.kind == "number":
        size = max(abs(low), abs(high), Fraction(1, 10**320))
        largest = math.floor(math.log10(size.numerator) - math.log10(size.denominator)) + 1
    else:
        steps, largest = list(map(Fraction, _CLOCK_STEPS)), 0
    if field.kind == "date" and _CALENDAR[0] < center < _CALENDAR[1]:
        moment = pd.Timestamp(int(center), unit="s", tz=field.zone)
        yield from _calendar_starts(moment)
        shift = int((moment.utcoffset() or pd.Timedelta(0)).total_seconds())
    for power in range(min(largest, 308), max(largest - 40, -_FINEST_DIGITS[field.kind] - 1), -1):
        steps += [Fraction(10) ** power, Fraction(10) ** power / 2][
            : 1 + (power > -_FINEST_DIGITS[field.kind])
        ]
    for step in steps:
        for near in (center, high, low):
            if abs(threshold := round((near + shift) / step) * step - shift) < 1.79e308:
                yield threshold


def _calendar_starts(moment: pd.Timestamp) -> Iterator[Fraction]:
    """Of the year, the month and the day around this moment, on its own clock."""
    for unit in "YMD":
        period = moment.tz_localize(None).to_period(unit)
        starts = [
            (period + step).start_time.tz_localize(
                moment.tz, ambiguous=True, nonexistent="shift_forward"
            )
            for step in (0, 1)
        ]
        for start in sorted(starts, key=lambda start: abs(start - moment)):
            yield Fraction(int(start.timestamp()))
