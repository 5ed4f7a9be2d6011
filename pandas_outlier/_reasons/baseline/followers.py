"""Columns that move on with the date, such as its month or a running total, go back with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._reasons.fitting.calendar import is_named_for_the_calendar, part_of_the_date
from pandas_outlier._statistics import spaced_sample
from pandas_outlier._table.column import Column

# A number runs with the date if their ranks agree so well, in a sample.
_AGREEMENT, _SAMPLED_ROWS, _LEAST_ROWS = 0.9, 2_000, 20
# It may then gain this share more or less than its pace so far would give.
_SLACK = 0.5
# This share of the last dates may be slips.
_SLIPS = 0.02
# Values are divided by this, so that their sums do not overflow.
_ROOM = 4
# Levels take turns if in date order they change at most this often for each, as months do.
_CHANGES_PER_LEVEL, _ROWS_PER_LEVEL = 1.5, 5


# The last valid value, by the first of these words that a label has.
_LAST = {"quarter": 4, "weekday": 7, "day": 31, "week": 53, "month": 12, "hour": 24}


def following(clocks: "Sequence[Clock]", history: Column, new: Column) -> Column:
    """The new rows' column as the checks should see it."""
    if not clocks:
        return _within_the_calendar(history, new) if is_named_for_the_calendar(history) else new
    clock = min(clocks, key=lambda each: each.changes(history))
    if (moved := clock.as_of_then(history)) is not None:
        return Column(new.field, np.where(clock.is_late & ~new.missing, moved, new.values))
    if not history.is_category:
        clock = max(clocks, key=lambda each: abs(each.agreement(history)))
        if abs(clock.agreement(history)) > _AGREEMENT:
            return Column(new.field, clock.along_its_course(history, new.values))
    return _within_the_calendar(history, new) if is_named_for_the_calendar(history) else new


def runs_with(dates: np.ndarray, values: np.ndarray) -> bool:
    """Whether a number only ever goes one way, as that of an invoice or a meter does."""
    rows = spaced_sample(np.arange(len(dates)), _SAMPLED_ROWS, seed=0)
    return abs(_agreement(dates[rows], values[rows])) > _AGREEMENT


def _agreement(dates: np.ndarray, values: np.ndarray) -> float:
    pairs = pd.DataFrame({"date": dates, "value": values})
    return float(np.nan_to_num(pairs.corr("spearman", _LEAST_ROWS).to_numpy()[0, 1]))


def _within_the_calendar(history: Column, new: Column) -> Column:
    """A month or a day that the history has not seen counts as the last one that it has."""
    if history.missing.all():
        return new
    known = history.values[~history.missing]
    if history.is_category:
        is_unseen = (new.values >= len(history.field.levels)) & ~new.missing
        return replace(new, values=np.where(is_unseen, np.bincount(known).argmax(), new.values))
    label = str(history.label).lower()
    last = next((end for word, end in _LAST.items() if word in label), 0)
    is_valid = (new.values >= 0) & (new.values <= last)
    return replace(
        new, values=np.where(is_valid, new.values.clip(known.min(), known.max()), new.values)
    )


class Clock:
    """A date of the history; that of each new row; and where the checks see it."""

    def __init__(
        self, history: Column, true: np.ndarray, judged: np.ndarray, is_late: np.ndarray
    ) -> None:
        self._order = np.argsort(history.values)[: np.count_nonzero(~history.missing)]
        self._dates = history.take(self._order)
        self._true, self._judged, self.is_late = true, judged, is_late & ~np.isnan(true)

    def changes(self, history: Column) -> int:
        """How often the column's value changes, in the order of these dates."""
        values = history.values[self._order]
        return int(np.count_nonzero(values[1:] != values[:-1]))

    def as_of_then(self, history: Column) -> np.ndarray | None:
        """For a column that only restates the date: its value where each row is seen."""
        old = history.values[self._order]
        if len(old) < _LEAST_ROWS:
            return None
        if history.is_category:
            slots = np.searchsorted(self._dates.values, self._judged).clip(max=len(old) - 1)
            return old[slots] if self._takes_turns(history) else None
        part = part_of_the_date(self._dates, old)
        if part is None or not part.cycle:
            return None
        dates = Column(self._dates.field, np.fmax(self._judged, self._dates.values[0]))
        return part.of(dates).clip(np.nanmin(old), np.nanmax(old))

    def has_seen_once(self, history: Column) -> bool:
        """Whether the column is a part of the date whose cycle is longer than the history."""
        if len(self._order) < _LEAST_ROWS or history.kind == "date" or history.field.is_year:
            return False
        if history.is_category:
            return is_named_for_the_calendar(history) and self._takes_turns(history)
        part = part_of_the_date(self._dates, history.values[self._order])
        return bool(part and np.ptp(self._dates.values) < part.cycle)

    def _takes_turns(self, history: Column) -> bool:
        most = _CHANGES_PER_LEVEL * (len(history.field.levels) - 1)
        return 0 < self.changes(history) <= most <= len(self._order) / _ROWS_PER_LEVEL

    def agreement(self, history: Column) -> float:
        return _agreement(*self._sample(history))

    def along_its_course(self, history: Column, new: np.ndarray) -> np.ndarray:
        """Each value keeps its distance from where the course leads, less the slack."""
        dates, values = self._sample(history)
        values = np.sort(values / _ROOM)[:: 1 if self.agreement(history) > 0 else -1]
        middle, end = len(dates) // 2, len(dates) - 1 - int(_SLIPS * len(dates))
        with np.errstate(all="ignore"):
            pace = (values[end] - values[middle]) / (dates[end] - dates[middle])
            gain = np.nan_to_num(pace) * (self._true - dates[end])
            off, slack = new / _ROOM - values[end] - gain, _SLACK * np.abs(gain)
            moved = _ROOM * (np.interp(self._judged, dates, values) + off - off.clip(-slack, slack))
        return np.where(np.isfinite(moved) & (self._judged != self._true), moved, new)

    def _sample(self, history: Column) -> tuple[np.ndarray, np.ndarray]:
        """Dates in order, and the column's numbers there."""
        values = history.values[self._order]
        rows = spaced_sample(np.flatnonzero(~np.isnan(values)), _SAMPLED_ROWS, seed=0)
        return self._dates.values[rows], values[rows]
