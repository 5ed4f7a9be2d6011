"""Give each bound the roundest threshold with which its rule selects the same rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd

from pandas_outlier._rules.conditions import (
    Bound,
    ByLabel,
    Conditions,
    Sign,
    meets_all,
    stored_threshold,
)
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, FINEST_DECIMALS, ZONED_YEARS, Field

# These are the round steps of a time in seconds, from the coarsest to the finest.
_CLOCK_STEPS = (DAY, DAY // 2, DAY // 4, 3_600, 1_800, 900, 300, 60, 30, 10)


def rounded_rule(
    rule: Conditions, columns: ByLabel, written: ByLabel, among: np.ndarray
) -> Conditions:
    """Return the rule with round thresholds, such that it selects the same rows of `among`.

    Each threshold may move between the nearest values on its two sides, among the rows that meet
    the other conditions. `columns` are those that were searched. `written` are the same columns as
    the frame holds them, with their rounding error, and the result applies to those.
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
    """Return the bound with the roundest threshold from `low` to `high`, and a sign to suit.

    `sides` says whether `low` is a row that must stay below, and whether `high` is one that must
    stay above. If no round number fits, the threshold is `high` itself.
    """
    field = column.field
    # SQLite holds dates and times as text, which compares correctly only with >= and <.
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
    """Yield thresholds near the interval, the roundest first. Some may lie outside it.

    Dates start with the beginnings of years, months and days. Dates and durations go on with steps
    of the clock. Then come multiples of each power of ten and of half of it. For each step, the
    multiple nearest to the middle comes first.
    """
    center, steps, shift = (low + high) / 2, list[Fraction](), 0
    if field.kind == "number":
        size = max(abs(low), abs(high), Fraction(1, 10**320))
        largest = math.floor(math.log10(size.numerator) - math.log10(size.denominator)) + 1
    else:
        steps, largest = list(map(Fraction, _CLOCK_STEPS)), 0
    if field.kind == "date" and ZONED_YEARS[0] < center < ZONED_YEARS[1]:
        moment = pd.Timestamp(int(center), unit="s", tz=field.zone)
        yield from _calendar_starts(moment)
        shift = int((moment.utcoffset() or pd.Timedelta(0)).total_seconds())
    finest = -FINEST_DECIMALS[field.kind]
    for power in range(min(largest, 308), max(largest - 40, finest - 1), -1):
        steps.append(Fraction(10) ** power)
        if power > finest:
            steps.append(steps[-1] / 2)
    for step in steps:
        for near in (center, high, low):
            if abs(threshold := round((near + shift) / step) * step - shift) < 1.79e308:
                yield threshold


def _calendar_starts(moment: pd.Timestamp) -> Iterator[Fraction]:
    """Yield the starts of the years, months and days on both sides of this moment, in its zone.

    They are in seconds since 1970, and the nearer of each two comes first.
    """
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
