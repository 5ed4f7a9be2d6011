"""Detect dates that are all wrong in the same way: by some hours, or by years."""

import math
from collections.abc import Iterator

import numpy as np

from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, TableFinding
from pandas_outlier._display.values import quote_value, show_column
from pandas_outlier._monitor.drift.batch import Batch, ComparedRows, Measure, local_seconds
from pandas_outlier._monitor.later_dates import is_far_off
from pandas_outlier._table.field import HOUR

_HOURS = 24
# The best shift must leave at most this share of the distance between the two distributions.
_MOST_REMAINING = 0.6


def shifted_clock(batch: Batch, j: int) -> Iterator[Measure]:
    """Yield a measure if the batch's hours of the day look like the history's, shifted.

    The two distributions over 24 hours are compared by the Hellinger distance at every circular
    shift. If one shift fits much better than none, each row is scored by how much likelier its hour
    is under that shift, and the mean score is tested like any other measure. A shift of one hour is
    ignored, because daylight saving causes it.
    """
    column = batch.columns[j]
    if column.missing.all():
        return
    hours = local_seconds(column) // HOUR % _HOURS
    weights = batch.weights * ~column.missing
    before, now = (
        np.sqrt(np.bincount(hours, weights * among, _HOURS) / (weights @ among))
        for among in (batch.is_recent, batch.is_new)
    )
    distances = [np.linalg.norm(now - np.roll(before, offset)) for offset in range(_HOURS)]
    offset = (int(np.argmin(distances)) + _HOURS // 2) % _HOURS - _HOURS // 2
    if abs(offset) > 1 and distances[offset] < _MOST_REMAINING * distances[0]:
        direction = "late" if offset > 0 else "early"

        def describe(sides: ComparedRows) -> TableFinding:
            """Return the finding, which says by how many hours the batch is early or late."""
            text = (
                f"{show_column(column.label)} looks {abs(offset)} hours {direction} in "
                f"{sides.new_rows}, compared with the hours that are busy in the baseline."
            )
            return TableFinding(
                "shift", (j,), neg_log_p=0, text=text, covers="values", key=direction, figure=offset
            )

        scores = np.where(column.missing, np.nan, (np.roll(before, offset) - before)[hours])
        yield Measure(j, scores, 0, describe)


def far_off_time(batch: Batch) -> Iterator[TableFinding]:
    """Yield a finding if the `time` of some new rows is years away from the history.

    The row checks never blame the time column, so nothing else would report dates that were reset
    to 1970. The evidence is nominal, and grows with the number of rows.
    """
    time = batch.rows.time
    if time is None or time.kind != "date":
        return
    far = np.flatnonzero(batch.is_new & is_far_off(time.take(batch.case.reference), time))
    if len(far):
        example = quote_value(time.field, time.values[far[0]], 0)
        text = (
            f"{show_column(time.label)} is years outside the baseline in {len(far):,} of the "
            f"{batch.is_new.sum():,} rows, such as {example}."
        )
        columns, neg_log_p = (len(batch.columns) - 1,), math.log(EVIDENCE_ODDS * (1 + len(far)))
        yield TableFinding(
            "shift", columns, neg_log_p, text, key="far off", figure=len(far), rows=far.tolist()
        )
