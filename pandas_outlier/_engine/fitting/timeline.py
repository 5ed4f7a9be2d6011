"""Sort rows into time series, and compute moving windows over the trusted rows."""

import numpy as np
import pandas as pd

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.fitting.calendar import cycles_of
from pandas_outlier._table.column import combined_codes, context_codes


class Timeline:
    """Sort the rows by context and time. A context's new rows form a series of their own.

    `rows` holds positions in the case, and the other arrays follow that order. Rows without a time,
    or in a context that only new rows have, are left out. `step` is the mean interval within a
    series, `usual_step` the median nonzero one, and `count` the number of contexts.
    """

    def __init__(self, case: Case) -> None:
        """Sort the rows of a case that has a time column, and list its calendar cycles."""
        rows, time = case.rows, case.rows.time
        assert time is not None
        contexts = context_codes(rows.context)
        contexts = np.zeros(len(rows), dtype=int) if contexts is None else contexts
        order = np.lexsort((time.values, case.is_new, contexts))
        if (np.diff(time.values[order]) == 0).any():
            # Break ties by a hash of the row, so that neither row order nor one cell decides.
            shuffle = np.zeros(len(rows), dtype=np.uint64)
            for column in rows.features:
                shuffle = pd.util.hash_array(shuffle ^ pd.util.hash_array(column.values))
            # Equal rows get different hashes. Side by side, they would seem to predict each other.
            keys = [shuffle, time.values, case.is_new, contexts]
            copies = pd.Series(shuffle).groupby(keys, dropna=False).cumcount().to_numpy(np.uint64)
            keys[0] = np.where(copies > 0, pd.util.hash_array(shuffle + copies), shuffle)
            order = np.lexsort(keys)
        # A context that only new rows have may be a typo, or a missing value of many series.
        is_known = np.bincount(contexts, ~case.is_new)[contexts] > 0
        self.rows = order[(is_known & ~time.missing)[order]]
        self.time = time.take(self.rows)
        self.is_new = case.is_new[self.rows]
        self.times = self.time.values
        self.contexts = pd.factorize(contexts[self.rows])[0]
        self.series = 2 * self.contexts + self.is_new
        self.count = self.contexts.max(initial=0) + 1
        steps = np.diff(self.times)[np.diff(self.series) == 0]
        self.step = float(steps[steps > 0].mean() * np.mean(steps > 0)) if steps.any() else 1.0
        self.usual_step = float(np.median(steps[steps > 0])) if steps.any() else 1.0
        self.cycles = cycles_of(self.time) if len(self.rows) else []
        if self.count > 1:
            # Each context may also have a cycle of its own, as a shop that closes on Mondays does.
            self.cycles += [
                (name, combined_codes([self.contexts, phases]), period)
                for name, phases, period in self.cycles
            ]


def timeline_of(case: Case) -> Timeline:
    """Return the case's timeline, which is built once."""
    if Timeline not in case.memo:
        case.memo[Timeline] = Timeline(case)
    return case.memo[Timeline]


class Neighbors:
    """Compute moving windows that leave out the row itself and stay within its series."""

    def __init__(self, timeline: Timeline, is_neighbor: np.ndarray) -> None:
        """Index the trusted rows, which are those in the mask `is_neighbor`.

        For each row, `before` counts the trusted rows ahead of it, and `after` also counts the row
        itself if it is trusted. Its series has the trusted rows from `first` up to `last`.
        """
        self.timeline = timeline
        self.trusted = np.flatnonzero(is_neighbor)
        self.before = np.cumsum(is_neighbor) - is_neighbor
        self.after = self.before + is_neighbor
        edges = np.searchsorted(timeline.series[self.trusted], np.arange(2 * timeline.count + 1))
        self.first = edges[timeline.series]
        self.last = edges[timeline.series + 1]
        self._windows: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def sums(self, values: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the sums over up to `window` neighbors before each row, and after it."""
        start, end = self._window(window)
        running = np.append(0, np.cumsum(values[self.trusted]))
        return running[self.before] - running[start], running[end] - running[self.after]

    def counts(self, window: int) -> tuple[np.ndarray, np.ndarray]:
        """Return how many neighbors, up to `window`, each row has before it and after it."""
        start, end = self._window(window)
        return self.before - start, end - self.after

    def mean(self, values: np.ndarray, window: int) -> np.ndarray:
        """Return the mean over up to `window` neighbors on each side, or NaN without any."""
        return np.add(*self.sums(values, window)) / np.add(*self.counts(window))

    def adjacent(self, steps: float) -> np.ndarray:
        """Return the previous and next neighbors, shape `(2, n_rows)`, or -1 beyond `steps`."""
        slots = np.stack([self.before - 1, self.after])
        rows = self.trusted.take(slots, mode="clip")
        is_near = (
            np.abs(self.timeline.times[rows] - self.timeline.times)
            <= steps * self.timeline.usual_step
        )
        return np.where((slots >= self.first) & (slots < self.last) & is_near, rows, -1)

    def running_median(self, values: np.ndarray) -> np.ndarray:
        """Return the running median of five, which follows a level shift but not a spike.

        It is computed by clipping each value between the middle two of its four neighbors.
        """
        trusted = values[self.trusted]
        # At the ends of a series, the nearest rows stand in.
        a, b, c, d = (
            trusted.take(np.clip(slots, self.first, self.last - 1), mode="clip")
            for slots in (self.before - 2, self.before - 1, self.after, self.after + 1)
        )
        middle = (
            np.maximum(np.minimum(a, b), np.minimum(c, d)),
            np.minimum(np.maximum(a, b), np.maximum(c, d)),
        )
        clipped = np.minimum(np.maximum(values, np.minimum(*middle)), np.maximum(*middle))
        return np.where(self.last > self.first, clipped, values)

    def _window(self, window: int) -> tuple[np.ndarray, np.ndarray]:
        """Return where each row's window starts and ends among the trusted rows."""
        if window not in self._windows:
            start = np.maximum(self.before - window, self.first)
            self._windows[window] = start, np.minimum(self.after + window, self.last)
        return self._windows[window]
