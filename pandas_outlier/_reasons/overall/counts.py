"""A batch with too few or too many rows for its day, or with none."""

import math
from collections.abc import Iterator

import numpy as np

from pandas_outlier._reasons.facts.comparison import Cell
from pandas_outlier._reasons.fitting.calendar import wall_seconds
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import RECENT, Batch, normal_surprise
from pandas_outlier._table.field import DAY

# A count must be off by this factor. Real periods differ by the second figure at least, as a log.
_LARGE, _LEAST_SPREAD = 1.4, 0.04
# A batch that spans less than this is judged by the hour, and otherwise by whole days.
_PART_OF_A_DAY = 6 * 3_600
_HOUR, _WEEK = 3_600, 7 * DAY


def no_rows() -> Overall:
    return Overall("count", (), 10 * math.log(RARELY), "There are no rows.", {}, key="no rows")


def counts(batch: Batch, is_sample: bool) -> Iterator[Overall]:
    """The period of the batch that is farthest off, against the same weekday if there are some."""
    time = batch.rows.time
    if time is None or time.kind != "date":
        return
    old, new = (rows[~time.missing[rows]] for rows in (batch.old, batch.new))
    if not len(old) or not len(new):
        return
    then, now = np.sort(wall_seconds(time.take(old))), wall_seconds(time.take(new))
    if is_sample and batch.rows.context:
        return  # Each context has kept its own stretch of time.
    worst: tuple[float, int, int, float] = (0, 0, 0, 0)
    periods = list(_periods(then, np.sort(now)))
    for start, count, earlier in periods:
        if len(earlier) >= 3:
            usual = float(np.median(earlier))
            logs = np.log((earlier + 1) / (usual + 1))
            spread = max(
                _LEAST_SPREAD, float(np.quantile(np.abs(logs), 0.75)) * (1 + 2 / len(logs))
            )
            sampling = 1 / (usual + 1) if earlier.var() > usual / 10 else 0
            change = math.log((count + 1) / (usual + 1))
            surprise = 1.5 * normal_surprise(
                change / max(spread, math.sqrt(_LEAST_SPREAD**2 + 1.3 * sampling))
            )
            if abs(change) > math.log(_LARGE):
                worst = max(worst, (surprise - math.log(len(periods)), start, count, usual))
    if worst[0] > math.log(RARELY):
        surprise, start, count, usual = worst
        shift = int(now[0]) - (math.floor(time.values[new[0]]) + time.field.offset)
        moment = Cell(time.field, float(start - shift - time.field.offset), 0)
        words = "{name} has {count} row" + "s" * (count != 1) + " in the period from {moment}; "
        words += "in the baseline, such periods have about {usual}."
        parts = {"name": time.field, "count": count, "moment": moment, "usual": round(usual)}
        key, columns = "many rows" if count > usual else "few rows", (len(batch.rows.columns) - 1,)
        yield Overall("count", columns, surprise, words, parts, key=key, figure=count, usual=usual)  # type: ignore[arg-type]


def _periods(then: np.ndarray, now: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each with its start, its rows, and those of like periods of the history."""
    moments, sizes = np.unique(then, return_counts=True)
    if len(moments) < 3:
        return
    if np.median(np.diff(moments)) > 1.5 * DAY:
        for start, count in zip(*np.unique(now, return_counts=True), strict=True):
            yield int(start), int(count), sizes[1:][-RECENT:]
        return
    first, last = now[len(now) // 100], now[-1 - len(now) // 100]
    # A day that was cut short opens as any other does: at midnight, or after the idle hours.
    # A job that runs each hour stays within its hour.
    opens_a_day = first % DAY < _HOUR or np.mean((first - _HOUR - then) % DAY < 3 * _HOUR) < 0.01
    is_cut = opens_a_day and first // _HOUR < last // _HOUR
    is_short = 0 < last - first < _PART_OF_A_DAY and not is_cut
    start, length = first // DAY * DAY, DAY
    if is_short:
        start = first // _HOUR * _HOUR
        length = (last - start) // _HOUR * _HOUR + _HOUR
    elif (last - first) // DAY < last // DAY - first // DAY:
        # It is the day of another time zone.
        start = (now[0] if first - now[0] < DAY / 4 else first) // _HOUR * _HOUR
    cycle = _WEEK if then[-1] - then[0] >= 4 * _WEEK - DAY else DAY
    for begin in range(start, min(last + 1, start + 400 * DAY), DAY):
        starts = np.arange(
            begin - cycle * math.ceil(max(1, begin + length - then[-1] - DAY / 2) / cycle),
            then[0] - DAY // 2,
            -cycle,
        )[:RECENT]
        count = now.searchsorted(begin + length) - now.searchsorted(begin)
        yield begin, int(count), then.searchsorted(starts + length) - then.searchsorted(starts)
