"""Dates that are wrong all together: by some hours, or by years."""

import math
from collections.abc import Iterator

import numpy as np

from pandas_outlier._reasons.baseline.later import is_far_off
from pandas_outlier._reasons.facts.comparison import Cell, Part
from pandas_outlier._reasons.overall.batch import Batch, Measure, local_seconds
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import HOUR

_HOURS = 24
# Moving the clock must leave at most this share of the difference between the days' courses.
_LEFT = 0.6


def shifted_clock(batch: Batch, j: int) -> Iterator[Measure]:
    """A row's score says how much busier its hour usually is, were the clock put right.

    One hour is no finding, since summer time does that.
    """
    column = batch.columns[j]
    if column.missing.all():
        return
    hours = local_seconds(column) // HOUR % _HOURS
    weights = batch.weights * ~column.missing
    before, now = (
        np.sqrt(np.bincount(hours, weights * among, _HOURS) / (weights @ among))
        for among in (batch.is_like, batch.is_new)
    )
    misfits = [np.linalg.norm(now - np.roll(before, late)) for late in range(_HOURS)]
    late = (int(np.argmin(misfits)) + _HOURS // 2) % _HOURS - _HOURS // 2
    if abs(late) > 1 and misfits[late] < _LEFT * misfits[0]:
        way = "late" if late > 0 else "early"
        words = f"{{name}} looks {abs(late)} hours {way} in the {{rows}} rows, "
        words += "by the hours that are busy in the baseline."
        finding = Overall("shift", (j,), 0, words, {}, "values", key=way, figure=late)
        scores = np.where(column.missing, np.nan, (np.roll(before, late) - before)[hours])
        yield Measure(j, scores, 0, lambda old, new: finding)


def far_off_time(batch: Batch) -> Iterator[Overall]:
    """The time is never blamed in a row, so only this can tell that it was lost to 1970."""
    time = batch.rows.time
    if time is None or time.kind != "date":
        return
    far = np.flatnonzero(batch.is_new & is_far_off(time.take(batch.case.reference), time))
    if len(far):
        words = (
            "{name} is years outside the baseline in {count} of the {rows} rows, such as {some}."
        )
        parts: dict[str, Part] = {
            "name": time.field,
            "count": len(far),
            "rows": int(batch.is_new.sum()),
            "some": Cell(time.field, time.values[far[0]], 0),
        }
        columns, surprise = (len(batch.columns) - 1,), math.log(RARELY * (1 + len(far)))
        yield Overall(
            "shift",
            columns,
            surprise,
            words,
            parts,
            key="far off",
            figure=len(far),
            rows=far.tolist(),
        )
