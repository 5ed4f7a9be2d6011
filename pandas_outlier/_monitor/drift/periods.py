"""Cut the history into periods as long as the batch, and forecast each from similar periods.

Periods are made of days. Where a table has no dates, folds of consecutive rows serve as days.
"""

from typing import NamedTuple

import numpy as np

from pandas_outlier._table.field import DAY, HOUR, WEEKDAYS, YEAR

_MONTHS = 12
# A history must hold this many periods that do not overlap. They are shortened until it does.
MIN_PERIODS = 4
# The backtest uses this many of the latest periods: just over a year, to see every season.
_MOST_PERIODS = 380
# A steady forecast uses this many peers, which covers each weekday twice.
_MANY_PEERS = 2 * WEEKDAYS
# A quick forecast uses this many, the fewest whose median ignores one faulty period.
_FEW_PEERS = 3
# This share of a day's rows may come early or late without extending the batch.
_STRAGGLERS = 0.01
# A day with less than this share of a full day's rows holds only stragglers.
_SMALL_DAY = 0.1
# A period with less than this share of the usual rows may have been cut short.
_WHOLE_PERIOD = 0.9
# A batch that spans less than this may be a part of a day, as that of an hourly job is.
_PART_OF_A_DAY = 6 * HOUR


class Days(NamedTuple):
    """The day of each row, counted from 1970, and the days that the batch covers."""

    of_rows: np.ndarray
    in_a_period: np.ndarray  # A mask of the history's rows that belong to a period.
    of_batch: np.ndarray  # The batch's days.
    day_start: int | None = None  # The second at which a day starts. None for folds.


def days_of(seconds: np.ndarray, is_old: np.ndarray, is_new: np.ndarray) -> Days:
    """Assign each row to a day, given its local time in seconds.

    If the batch covers only some hours, only the same hours of the history's days are counted. A
    day with only a few stragglers does not count as one of the batch's days.

    `is_old` and `is_new` are masks of the history's rows and of the batch's.
    """
    day_start, seconds_counted = _hours_covered(seconds[is_old], seconds[is_new])
    days, since_start = np.divmod(seconds - day_start, DAY)
    batch_days, sizes = np.unique(days[is_new], return_counts=True)
    # Where the history's days have only a few rows, a day with one row is no straggler.
    full_day = min(sizes.max(), np.median(np.unique(days[is_old], return_counts=True)[1]))
    return Days(
        days,
        is_old & (since_start < seconds_counted),
        batch_days[sizes > _SMALL_DAY * full_day],
        day_start,
    )


def _hours_covered(old: np.ndarray, new: np.ndarray) -> tuple[int, int]:
    """Return the second of the day at which days start, and how many seconds of each day count.

    The batch must be compared with the same hours of the history. `old` and `new` are their times
    in seconds, and there are three cases:

    - A batch of a few hours is compared with those hours of each day. But if it starts when the
      feed's days do, it is a whole day that was cut short, and should be found to lack rows.
    - A batch that straddles one more midnight than its length requires is a day of another time
      zone, so days start at the hour when it starts.
    - Any other batch is compared with whole days from midnight.
    """
    # Stragglers are a share of one day's rows, however many days the batch has.
    share = _STRAGGLERS / max(1, np.ptp(np.quantile(new, [_STRAGGLERS, 1 - _STRAGGLERS])) // DAY)
    first, last = np.quantile(new, [share, 1 - share], method="nearest").tolist()
    day_start, hours = first % DAY // HOUR * HOUR, last // HOUR - first // HOUR
    # The feed's day starts at midnight, or after hours in which the history has hardly any rows.
    # A batch that stays within one hour of the clock is an hourly job, even if it starts then.
    is_after_idle = np.mean((first - HOUR - old) % DAY < _PART_OF_A_DAY / 2) < _STRAGGLERS
    is_cut_short = hours and (is_after_idle or not day_start)
    is_short = last - first < _PART_OF_A_DAY if first < last else _is_one_hourly_step(old, new)
    if is_short and not is_cut_short:
        return day_start, (hours + 1) * HOUR
    is_of_another_zone = (last - first) // DAY < last // DAY - first // DAY
    return day_start if is_of_another_zone else 0, DAY


def _is_one_hourly_step(old: np.ndarray, new: np.ndarray) -> bool:
    """Return whether a batch with a single timestamp is one hour of an hourly series.

    With the rows of six hours or more, it is instead a day whose times were lost.
    """
    stamps, rows = np.unique(old, return_counts=True)
    is_hourly = len(stamps) > 1 and np.median(np.diff(stamps)) == HOUR
    return bool(is_hourly and len(new) / rows.mean() * HOUR < _PART_OF_A_DAY)


class Periods:
    """Overlapping windows of the history, one starting on each day, followed by the batch.

    A forecast is the median of some other periods, its peers. Each forecasting method chooses other
    peers: the last 14 periods, the last 3, those that start on the same weekday, the nearest that
    starts in the same month, or the last 14 that do not overlap. The attributes are:

    - `history_days`: the history's days, in order.
    - `length` and `horizon`: the days in a period, and the forecast horizon in days.
    - `day_index`: each row's position in `history_days`. The batch's rows get the next position,
      and rows that belong to no period the one after that.
    - `blocks`: the same for consecutive periods that do not overlap, instead of days.
    - `backtested`: the slice of the periods that are forecast. `is_a_year_ago` marks those of them
      that start within a week of a year before the batch.
    - `is_recent`: a mask of the rows in the last 14 periods, or without dates of all the history.
    """

    backtested = slice(-_MOST_PERIODS, None)

    def __init__(self, days: Days, is_new: np.ndarray, *, with_empty_days: bool = False) -> None:
        """Cut the history into periods, and choose the peers from which each is forecast.

        Days without rows are skipped, as weekends and holidays should be, unless
        `with_empty_days` is set.
        """
        history_days = np.unique(days.of_rows[days.in_a_period])
        if with_empty_days:
            history_days = np.arange(history_days[0], history_days[-1] + 1)
            days = days._replace(of_batch=np.arange(days.of_batch[0], days.of_batch[-1] + 1))
        self.days, self.history_days, self.is_dated = days, history_days, days.day_start is not None
        self.day_index = np.select(
            [is_new, days.in_a_period],
            [len(history_days), history_days.searchsorted(days.of_rows)],
            len(history_days) + 1,
        )
        self.length = max(1, min(len(days.of_batch), len(history_days) // MIN_PERIODS))
        self.blocks = np.where(days.in_a_period, self.day_index // self.length, self.day_index)
        starts = np.append(history_days[: len(history_days) - self.length + 1], days.of_batch[0])
        self.horizon = max(self.length, days.of_batch[-self.length] - starts[-2])
        self.is_a_year_ago = np.abs(starts[-1] - starts[self.backtested] - YEAR / DAY) < WEEKDAYS
        self._peers = self._choose_peers(starts)
        self.is_recent = days.in_a_period
        if self.is_dated:
            recent = self._peers[0][-1]
            recent_days = recent[recent >= 0, None] + np.arange(self.length)
            self.is_recent = np.isin(self.day_index, recent_days)

    def _choose_peers(self, starts: np.ndarray) -> list[np.ndarray]:
        """Return for each forecasting method the peers of each backtested period, padded with -1.

        `starts` holds the first day of each period. To make the backtest fair, a period is forecast
        from as far back as the batch is, so the best peer starts `horizon` days earlier. A peer's
        cost is how far it is from that, and each method takes the cheapest of those that it allows.
        Peers that start later are a last resort, and those that overlap the period are never used.
        """
        days_earlier = starts[self.backtested, None] - starts[:-1]
        cost = np.abs(np.abs(days_earlier) - self.horizon) + np.select(
            [np.abs(days_earlier) < self.length, days_earlier < self.horizon],
            [np.inf, np.ptp(starts)],
        )
        peers = [_nearest(cost, _MANY_PEERS), _nearest(cost, _FEW_PEERS)]
        if self.is_dated:
            months = starts.astype("M8[D]").astype("M8[M]").astype(int) % _MONTHS
            for seasons, count in ((starts % WEEKDAYS, WEEKDAYS), (months, 1)):
                is_alike = seasons[self.backtested, None] == seasons[:-1]
                peers.append(_nearest(np.where(is_alike, cost, np.inf), count))
        if self.length > 1:
            # Overlapping periods share their sampling error. Only separate ones average it out.
            is_separate = np.arange(len(starts) - 1)[::-1] % self.length == 0
            peers.append(_nearest(np.where(is_separate, cost, np.inf), _MANY_PEERS))
        return peers

    def rests_on_a_short_period(self, method: int) -> bool:
        """Return whether this method forecasts the batch mainly from periods that were cut short.

        A forecast is the median of some peers. With many peers it ignores a short one. With only a
        few, such as the history's only Tuesday, half of them may lack rows.

        `method` is the position of the forecasting method, as in the rows of `errors`.
        """
        rows = self.sums(np.ones(len(self.day_index)))
        recent, peers = (
            chosen[chosen >= 0] for chosen in (self._peers[0][-1], self._peers[method][-1])
        )
        is_short = rows[peers] < _WHOLE_PERIOD * np.median(rows[recent])
        return bool(0 < len(peers) <= _FEW_PEERS and 2 * is_short.sum() >= len(peers))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of a value for each row within each period, with the batch last."""
        *daily, of_batch, _ = np.bincount(self.day_index, values, len(self.history_days) + 2)
        return np.append(np.convolve(daily, np.ones(self.length), "valid"), of_batch)

    def errors(self, statistics: np.ndarray) -> np.ndarray:
        """Return the forecast errors of a statistic, with shape (methods, backtested periods).

        An error is the period's figure minus the median of its peers' figures, ignoring NaN.
        """
        known, errors = np.append(statistics[:-1], np.nan), []
        for peers in self._peers:
            # This is np.nanmedian, which is slow for short rows. The padding -1 picks the last NaN.
            ordered = np.sort(known[peers])
            last = np.isfinite(ordered).sum(axis=1, keepdims=True) - 1
            middle = np.take_along_axis(ordered, np.hstack([last, last + 1]) // 2, axis=1)
            errors.append(statistics[self.backtested] - middle.mean(axis=1))
        # A period with no peer of its weekday or month is forecast as any other.
        return np.where(np.isnan(errors), errors[0], errors)


def _nearest(cost: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` cheapest peers of each period, padded with -1."""
    peers = np.argsort(cost, kind="stable")[:, :count]
    return np.where(np.isfinite(np.sort(cost)[:, :count]), peers, -1)
