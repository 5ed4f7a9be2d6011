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
_MANY = 2 * WEEKDAYS
# A quick forecast uses this many, the fewest whose median ignores one faulty period.
_FEW = 3
# This share of a day's rows may come early or late without extending the batch.
_STRAGGLERS = 0.01
# A day with less than this share of a full day's rows holds only stragglers.
_SMALL_DAY = 0.1
# A period with less than this share of the usual rows may have been cut short.
_WHOLE = 0.9
# A batch that spans less than this may be a part of a day, as that of an hourly job is.
_PART_OF_A_DAY = 6 * HOUR


class Days(NamedTuple):
    """The day of each row, counted from 1970, and the days that the batch covers."""

    of_rows: np.ndarray
    is_counted: np.ndarray  # A mask of the history's rows that belong to a period.
    own: np.ndarray  # The batch's days.
    opening: int | None = None  # The second at which a day starts. None for folds.


def days_of(seconds: np.ndarray, is_old: np.ndarray, is_new: np.ndarray) -> Days:
    """Assign each row to a day, given its local time in seconds.

    If the batch covers only some hours, only the same hours of the history's days are counted. A
    day with only a few stragglers does not count as one of the batch's days.
    """
    opening, length = _hours_covered(seconds[is_old], seconds[is_new])
    days, into = np.divmod(seconds - opening, DAY)
    own, sizes = np.unique(days[is_new], return_counts=True)
    # Where the history's days have only a few rows, a day with one row is no straggler.
    full_day = min(sizes.max(), np.median(np.unique(days[is_old], return_counts=True)[1]))
    return Days(days, is_old & (into < length), own[sizes > _SMALL_DAY * full_day], opening)


def _hours_covered(old: np.ndarray, new: np.ndarray) -> tuple[int, int]:
    """Return the second of the day at which days start, and how many seconds of each day count.

    A short batch is taken to be some hours of a day, unless it starts when the feed's days do, in
    which case it is a day that was cut short. Days start at midnight, unless the batch straddles
    one more midnight than its length requires, as a day in another time zone does.
    """
    # Stragglers are a share of one day's rows, however many days the batch has.
    share = _STRAGGLERS / max(1, np.ptp(np.quantile(new, [_STRAGGLERS, 1 - _STRAGGLERS])) // DAY)
    first, last = np.quantile(new, [share, 1 - share], method="nearest").tolist()
    opening, hours = first % DAY // HOUR * HOUR, last // HOUR - first // HOUR
    # The feed's day starts at midnight, or after hours in which the history has hardly any rows.
    # A batch that stays within one hour of the clock is an hourly job, even if it starts then.
    is_after_idle = np.mean((first - HOUR - old) % DAY < _PART_OF_A_DAY / 2) < _STRAGGLERS
    is_cut_short = hours and (is_after_idle or not opening)
    if 0 < last - first < _PART_OF_A_DAY and not is_cut_short:
        return opening, (hours + 1) * HOUR
    is_of_another_zone = (last - first) // DAY < last // DAY - first // DAY
    return opening if is_of_another_zone else 0, DAY


class Periods:
    """Overlapping windows of the history, one starting on each day, followed by the batch.

    A forecast is the median of some other periods, its peers. Each forecasting method chooses other
    peers: the last 14 periods, the last 3, those that start on the same weekday, the nearest that
    starts in the same month, or the last 14 that do not overlap. The attributes are:

    - `numbers`: the history's days, in order.
    - `length` and `lead`: the days in a period, and the forecast horizon in days.
    - `slots`: each row's position in `numbers`. The batch's rows get the next position, and rows
      that belong to no period the one after that.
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
        numbers = np.unique(days.of_rows[days.is_counted])
        if with_empty_days:
            numbers = np.arange(numbers[0], numbers[-1] + 1)
            days = days._replace(own=np.arange(days.own[0], days.own[-1] + 1))
        self.days, self.numbers, self.is_dated = days, numbers, days.opening is not None
        self.slots = np.select(
            [is_new, days.is_counted],
            [len(numbers), numbers.searchsorted(days.of_rows)],
            len(numbers) + 1,
        )
        self.length = max(1, min(len(days.own), len(numbers) // MIN_PERIODS))
        self.blocks = np.where(days.is_counted, self.slots // self.length, self.slots)
        starts = np.append(numbers[: len(numbers) - self.length + 1], days.own[0])
        self.lead = max(self.length, days.own[-self.length] - starts[-2])
        self.is_a_year_ago = np.abs(starts[-1] - starts[self.backtested] - YEAR / DAY) < WEEKDAYS
        self._peers = self._choose_peers(starts)
        self.is_recent = days.is_counted
        if self.is_dated:
            recent = self._peers[0][-1]
            recent_days = recent[recent >= 0, None] + np.arange(self.length)
            self.is_recent = np.isin(self.slots, recent_days)

    def _choose_peers(self, starts: np.ndarray) -> list[np.ndarray]:
        """Return for each forecasting method the peers of each backtested period, padded with -1.

        `starts` holds the first day of each period. To make the backtest fair, a period is forecast
        from as far back as the batch is. So the best peer starts `lead` days earlier. Peers that
        start later than that are a last resort, and those that overlap the period are never used.
        """
        ago = starts[self.backtested, None] - starts[:-1]
        remoteness = np.abs(np.abs(ago) - self.lead) + np.select(
            [np.abs(ago) < self.length, ago < self.lead], [np.inf, np.ptp(starts)]
        )
        peers = [_nearest(remoteness, _MANY), _nearest(remoteness, _FEW)]
        if self.is_dated:
            months = starts.astype("M8[D]").astype("M8[M]").astype(int) % _MONTHS
            for phases, count in ((starts % WEEKDAYS, WEEKDAYS), (months, 1)):
                is_alike = phases[self.backtested, None] == phases[:-1]
                peers.append(_nearest(np.where(is_alike, remoteness, np.inf), count))
        if self.length > 1:
            # Overlapping periods share their sampling error. Only separate ones average it out.
            is_separate = np.arange(len(starts) - 1)[::-1] % self.length == 0
            peers.append(_nearest(np.where(is_separate, remoteness, np.inf), _MANY))
        return peers

    def rests_on_a_short_period(self, method: int) -> bool:
        """Return whether this method forecasts the batch mainly from periods that were cut short.

        A forecast is the median of some peers. With many peers it ignores a short one. With only a
        few, such as the history's only Tuesday, half of them may lack rows.
        """
        rows = self.sums(np.ones(len(self.slots)))
        recent, peers = (own[own >= 0] for own in (self._peers[0][-1], self._peers[method][-1]))
        is_short = rows[peers] < _WHOLE * np.median(rows[recent])
        return bool(0 < len(peers) <= _FEW and 2 * is_short.sum() >= len(peers))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of a value for each row within each period, with the batch last."""
        *daily, own, _ = np.bincount(self.slots, values, len(self.numbers) + 2)
        return np.append(np.convolve(daily, np.ones(self.length), "valid"), own)

    def errors(self, figures: np.ndarray) -> np.ndarray:
        """Return the forecast errors of a statistic, with shape (methods, backtested periods).

        An error is the period's figure minus the median of its peers' figures, ignoring NaN.
        """
        known, errors = np.append(figures[:-1], np.nan), []
        for peers in self._peers:
            ordered = np.sort(known[peers])
            last = np.isfinite(ordered).sum(axis=1, keepdims=True) - 1
            middle = np.take_along_axis(ordered, np.hstack([last, last + 1]) // 2, axis=1)
            errors.append(figures[self.backtested] - middle.mean(axis=1))
        # A period with no peer of its weekday or month is forecast as any other.
        return np.where(np.isnan(errors), errors[0], errors)


def _nearest(remoteness: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` nearest peers of each period, padded with -1."""
    peers = np.argsort(remoteness, kind="stable")[:, :count]
    return np.where(np.isfinite(np.sort(remoteness)[:, :count]), peers, -1)
