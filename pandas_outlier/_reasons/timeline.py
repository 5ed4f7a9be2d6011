"""A number that does not fit its neighbors in time, or its hour, weekday or season."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.calendar import cycles_of, is_part_of_the_date
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Expectation, Family
from pandas_outlier._reasons.coding import MODE, Coding, Scale
from pandas_outlier._reasons.grouping import group_spreads
from pandas_outlier._reasons.rows import Rows
from pandas_outlier._reasons.tails import Tails, fit_tails
from pandas_outlier._table.column import Column

_LEAST_ROWS = 10
# How many neighbors on each side are tried. Few follow a wandering level, many average out noise.
_WINDOWS = (1, 2, 3, 5, 8, 16, 48)
# Beyond this many spreads, a value is not believed when it serves as another's neighbor.
_BELIEVED = 3.0
# A cycle is kept if it leaves at most this share of the error.
_USEFUL = 0.97
_PRIOR_ROWS = 10
# With so many contexts at each moment, they show what moved them all, against a dozen steps around.
_LEAST_CONTEXTS, _SHOCK_STEPS = 5, 12
# New rows may leave the history's range by this share of it at once, and then drift this many
# times as fast as the history did.
_AT_ONCE, _FASTER = 0.25, 2.0
# A sentence names the values before and after, if they are within so many usual steps.
_NEAR_STEPS = 5
_SAME_TIME = "other groups at that time"


@dataclass(frozen=True, eq=False)
class TimeCheck:
    """Holds a forecast for each row of the table, so it serves that table alone."""

    target: int
    scale: Scale
    centers: np.ndarray
    spreads: np.ndarray
    tails: Tails
    cycles: tuple[str, ...]
    neighbors: np.ndarray  # (2, rows): the trusted rows just before and after, or -1.
    is_anchored: np.ndarray  # Whether the forecast rests on more than new rows agreeing.
    given: Columns = ()
    reach: float = 1.0
    family: Family = "time"

    def moved(self, way_back: np.ndarray) -> "TimeCheck":
        """For the same rows, with so much taken off each value."""
        centers = self.scale(self.scale.back(self.centers) - way_back)
        return replace(self, centers=np.where(way_back == 0, self.centers, centers))

    def judges(self, cells: Cells) -> np.ndarray:
        return ~np.isnan(self.centers[cells.positions]) & (cells.state(self.target) <= MODE)

    def vouches(self, cells: Cells) -> np.ndarray:
        return self.judges(cells) & self.is_anchored[cells.positions]

    def deviations(self, cells: Cells) -> np.ndarray:
        amounts, rows = self.scale(cells.columns[self.target].values), cells.positions
        return (amounts - self.centers[rows]) / self.spreads[rows]

    def surprise(self, cells: Cells) -> np.ndarray:
        return self.tails.surprise(self.deviations(cells)) * self.judges(cells)

    def expect(self, cells: Cells) -> Expectation:
        center, spread, back = (
            self.centers[cells.positions],
            self.spreads[cells.positions],
            self.scale.back,
        )
        low, high = center - spread * self.tails.reach(-1), center + spread * self.tails.reach(1)
        return Expectation(back(center), back(low), back(high))


class Timeline:
    """Rows in order of context and time. Only `trusted` ones serve as neighbors.

    A jump to another level is an oddity only in the rows that are new to a baseline.
    """

    def __init__(
        self, rows: Rows, contexts: np.ndarray, trusted: np.ndarray, is_new: np.ndarray
    ) -> None:
        assert rows.time is not None
        self._time, self._contexts, self._trusted, self._is_new = (
            rows.time,
            contexts,
            trusted,
            is_new,
        )
        # Rows of one moment come in an order that depends on neither the frame's nor any one cell.
        shuffle = np.zeros(len(rows), dtype=np.uint64)
        for column in rows.features:
            shuffle = pd.util.hash_array(shuffle ^ pd.util.hash_array(column.values))
        order = np.lexsort((shuffle, rows.time.values, contexts))
        # A context that only new rows have may be a slip, or a gap that many series share.
        self._order = order[np.bincount(contexts, ~is_new)[contexts[order]] > 0]

    def fit(self, target: int, values: np.ndarray, coding: Coding) -> TimeCheck | None:
        usable = ~np.isnan(values) & ~np.isin(values, coding.fillers) & ~np.isnan(self._time.values)
        rows = self._order[usable[self._order]]
        if self._trusted[rows].sum() < _LEAST_ROWS:
            return None
        if self._is_new.any() and is_part_of_the_date(self._time.take(rows), values[rows]):
            return None  # A new year or month would pass for a jump.
        series = _Series(
            self._time.take(rows), self._contexts[rows], self._trusted[rows], self._is_new[rows]
        )
        fits = [
            series.forecast(values[rows], scale)
            for scale in (coding.linear, coding.logged)
            if scale
        ]
        best = min(fits, key=lambda fit: round(fit.error, 6))
        deviations = (best.scale(values[rows]) - best.centers) / best.spreads
        judged = self._trusted[rows] & ~self._is_new[rows] & ~np.isnan(deviations)
        if judged.sum() < _LEAST_ROWS or not series.gains_from(best, values[rows], judged):
            return None
        centers, spreads = np.full((2, len(values)), np.nan)
        centers[rows], spreads[rows] = best.centers, best.spreads
        tails = fit_tails(deviations[judged], step=0.5)
        neighbors = np.full((2, len(values)), -1, dtype=np.int32)
        neighbors[:, rows] = np.append(rows[self._trusted[rows]], -1)[series.neighbors()]
        is_anchored = np.ones(len(values), dtype=bool)
        if self._is_new.any():
            is_anchored[rows] = series.is_within_reach(best.centers)
        return TimeCheck(
            target, best.scale, centers, spreads, tails, best.cycles, neighbors, is_anchored
        )


@dataclass(frozen=True, eq=False)
class _Forecast:
    scale: Scale
    centers: np.ndarray
    spreads: np.ndarray
    cycles: tuple[str, ...]
    error: float  # The mean log spread in steps of the column, which is fair between two scales.


class _Series:
    def __init__(
        self, time: Column, contexts: np.ndarray, trusted: np.ndarray, is_new: np.ndarray
    ) -> None:
        self._times, self._trusted, self._is_new = time.values, trusted, is_new
        self._contexts = pd.factorize(contexts)[0]
        self._count = int(self._contexts.max()) + 1
        self._cycles = cycles_of(time)
        moments, distinct = pd.factorize(self._times)
        if self._count >= _LEAST_CONTEXTS and len(moments) >= _LEAST_CONTEXTS * len(distinct):
            period = _SHOCK_STEPS * np.ptp(distinct) / len(distinct)
            self._cycles.append((_SAME_TIME, moments, period))
        # In positions among the trusted rows: where each row's neighbors and its context end.
        self._before = np.cumsum(trusted) - trusted
        self._after = self._before + trusted
        edges = np.searchsorted(self._contexts[trusted], np.arange(self._count + 1))
        self._first, self._last = edges[self._contexts], edges[self._contexts + 1]

    def forecast(self, values: np.ndarray, scale: Scale) -> _Forecast:
        amounts = scale(values)
        floor = scale.step_at(amounts) / 2
        believed = self._despiked(amounts)
        for _ in range(2):
            season, cycles = self._fit_season(believed)
            window = self._best_window(believed - season)
            centers = season + self._level(believed - season, window)[0]
            spreads = self._spreads(amounts - centers, floor)
            # A value is held near what its neighbors say, but only if its neighbors in turn agree.
            limit = _BELIEVED * spreads
            is_off = np.abs(amounts - centers) > limit
            robust = season + self._running_median(amounts - season)
            believed = np.where(is_off & (np.abs(amounts - robust) > limit), robust, amounts)
        level, doubt = self._level(believed - season, window)
        doubt = np.maximum(doubt, self._doubt_after_a_pause(believed - season, level, window))
        spreads = self._spreads((amounts - season - level) / doubt, floor) * doubt
        floor = scale.step_at(np.nan_to_num(season + level)) / 2
        spreads = np.hypot(spreads, floor)
        known = self._trusted & ~np.isnan(spreads)
        error = np.log(spreads / scale.step_at(amounts))[known].mean() if known.any() else np.inf
        return _Forecast(scale, season + level, spreads, cycles, float(error))

    def neighbors(self) -> np.ndarray:
        """In positions among the trusted rows. One beyond a long pause is none."""
        slots = np.stack([self._before - 1, self._after])
        is_own = (slots >= self._first) & (slots < self._last)
        away = np.abs(self._times[self._trusted].take(slots, mode="clip") - self._times)
        steps = away[is_own & (away > 0)]
        is_near = away <= _NEAR_STEPS * (np.median(steps) if len(steps) else 0)
        return np.where(is_own & is_near, slots, -1)

    def is_within_reach(self, centers: np.ndarray) -> np.ndarray:
        """Whether each center is where its context's history could have gone by then."""
        old = pd.DataFrame({"center": centers, "time": self._times})
        old[self._is_new] = np.nan
        by_context = old.groupby(self._contexts)
        low, start = by_context.transform("min").to_numpy().T
        high, end = by_context.transform("max").to_numpy().T
        elapsed = (self._times - end).clip(0) / np.maximum(end - start, 1e-9)
        reach = (high - low) * (_AT_ONCE + _FASTER * elapsed)
        return (centers >= low - reach) & (centers <= high + reach)

    def gains_from(self, forecast: _Forecast, values: np.ndarray, judged: np.ndarray) -> bool:
        """Whether time tells more of these values than their context does."""
        amounts = forecast.scale(values)[judged]
        medians = pd.Series(amounts).groupby(self._contexts[judged]).transform("median").to_numpy()
        timeless, errors = np.abs(amounts - medians), np.abs(amounts - forecast.centers[judged])
        limit = np.quantile(timeless, 0.98)
        return bool(errors.clip(max=limit).sum() < _USEFUL * timeless.clip(max=limit).sum())

    def _running_median(self, amounts: np.ndarray) -> np.ndarray:
        """Of the row and two trusted neighbors on each side. It follows a step, but not a spike."""
        held = amounts[self._trusted]
        slots = np.stack([self._before - 2, self._before - 1, self._after, self._after + 1])
        inside = (slots >= self._first) & (slots < self._last)
        # At the ends, neighbors on the other side stand in.
        mirrored = np.stack([self._after + 3, self._after + 2, self._before - 3, self._before - 4])
        slots = np.where(inside, slots, mirrored).clip(self._first, self._last - 1)
        neighbors = np.where(self._last > self._first, held.take(slots, mode="clip"), amounts)
        return np.median(np.vstack([neighbors, amounts]), axis=0)

    def _despiked(self, amounts: np.ndarray) -> np.ndarray:
        """For a start, before any cycle is known: only wild values are drawn in."""
        robust = self._running_median(amounts)
        limit = 3 * np.quantile(np.abs(amounts - robust)[self._trusted], 0.95)
        return robust + (amounts - robust).clip(-limit, limit)

    def _level(self, amounts: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
        """From each row's neighbors alone, and how much less sure that is than usual."""
        held, times = amounts[self._trusted], self._times[self._trusted]
        sums, moments = np.append(0, np.cumsum(held)), np.append(0, np.cumsum(times))
        sides = []
        for start, end in (
            (np.maximum(self._before - window, self._first), self._before),
            (self._after, np.minimum(self._after + window, self._last)),
        ):
            rows = np.where(end > start, end - start, np.nan)
            distance = np.abs((moments[end] - moments[start]) / rows - self._times)
            sides.append(((sums[end] - sums[start]) / rows, distance, np.nan_to_num(rows)))
        (left, to_left, on_left), (right, to_right, on_right) = sides
        usual = np.nan_to_num(np.fmin(to_left, to_right))
        usual = max(float(np.median(usual)), 1e-9)
        # A side weighs by its rows and by its nearness, so that uneven steps are interpolated.
        pull_left = np.nan_to_num(on_left / (to_left + usual / 4))
        pull_right = np.nan_to_num(on_right / (to_right + usual / 4))
        total = np.where(pull_left + pull_right > 0, pull_left + pull_right, np.nan)
        level = (pull_left * np.nan_to_num(left) + pull_right * np.nan_to_num(right)) / total
        both = self._trusted & (on_left > 0) & (on_right > 0)
        if not both.any():
            return level, np.ones(len(level))
        error = max(float(np.abs(amounts - level)[both].mean()), 1e-9)
        # With one side only, a row is as hard to foresee as the others are from their past alone.
        one_sided = max(1.0, float(np.abs(amounts - left)[both].mean()) / error)
        # Where the two sides disagree, the level has moved, and the row may belong to either.
        moved = (np.abs(left - right) / 2 / error - 1.5 * one_sided).clip(0)
        has_jumped = self._is_new & (moved > 0) & (to_left <= 2 * usual)
        level[has_jumped], moved[has_jumped] = left[has_jumped], np.nan
        far = np.sqrt((np.fmin(to_left, to_right) / usual / 2).clip(1, 9))
        return level, np.where(np.isnan(moved), one_sided, np.hypot(1, moved)) * far

    def _doubt_after_a_pause(
        self, amounts: np.ndarray, level: np.ndarray, window: int
    ) -> np.ndarray:
        """New rows may come long after the last. Then it counts how far the series used to move."""
        doubt, is_next = np.zeros(len(amounts)), np.diff(self._contexts) == 0
        steps = np.diff(self._times)[is_next & ~self._is_new[1:]]
        if not self._is_new.any() or not steps.any():
            return doubt
        # In steps of the history: the longest that lies among the rows which foretell each row.
        pauses = pd.Series(np.append(0, np.diff(self._times) * is_next) / steps.mean())
        pause = pauses.rolling(window, min_periods=1).max().to_numpy()
        error, lag = max(float(np.nan_to_num(np.abs(amounts - level)).mean()), 1e-9), 2
        while (is_after := self._is_new & (pause >= lag)).any() and lag < len(amounts):
            changes = np.abs(amounts[lag:] - amounts[:-lag])
            changes = changes[self._contexts[lag:] == self._contexts[:-lag]]
            if len(changes):
                doubt[is_after] = np.maximum(doubt[is_after], changes.mean() / error)
            lag *= 2
        return doubt

    def _error(self, amounts: np.ndarray, window: int) -> float:
        errors = np.abs(amounts - self._level(amounts, window)[0])[self._trusted]
        return float(np.nan_to_num(errors).mean())

    def _best_window(self, amounts: np.ndarray) -> int:
        return min(_WINDOWS, key=lambda window: round(self._error(amounts, window), 9))

    def _fit_season(self, amounts: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        """Each cycle's effect is the mean of the other rows at that phase, less their level."""
        season, kept = np.zeros(len(amounts)), []
        error = self._error(amounts, self._best_window(amounts))
        for name, phases, period in self._cycles:
            steps = np.diff(self._times)[np.diff(self._contexts) == 0]
            half = (
                int(np.clip(period / 2 / max(steps.mean(), 1e-9), 1, len(amounts)))
                if len(steps)
                else 1
            )
            # With the row itself, a window of one period holds every phase once.
            rest = amounts - season
            level = (2 * half * self._level(rest, half)[0] + rest) / (2 * half + 1)
            swing = np.nan_to_num(rest - level)
            effect = self._mean_of_others(swing, phases, 0.3)
            if name == _SAME_TIME:
                # A fault that hits every context at once must not pass for a common swing.
                limit = 2 * _BELIEVED * float(np.median(np.abs(effect)))
                effect = effect.clip(-limit, limit)
            candidates = [season + effect]
            if self._count > 1 and name != _SAME_TIME:
                own = self._contexts * (int(phases.max()) + 1) + phases
                candidates += [
                    season + effect + self._mean_of_others(swing - effect, own, prior)
                    for prior in (0.3, 6)
                ]
            errors = [self._error(amounts - c, self._best_window(amounts - c)) for c in candidates]
            if min(errors) < _USEFUL * error:
                season, error = candidates[int(np.argmin(errors))], min(errors)
                kept.append(name)
        return season, tuple(dict.fromkeys(kept))

    def _mean_of_others(self, values: np.ndarray, groups: np.ndarray, prior: float) -> np.ndarray:
        own = values * self._trusted
        rows = np.bincount(groups, self._trusted)[groups] - self._trusted
        return (np.bincount(groups, own)[groups] - own) / (rows + prior)

    def _spreads(self, errors: np.ndarray, floor: np.ndarray) -> np.ndarray:
        known = self._trusted & ~np.isnan(errors)
        if not known.any():
            return np.full(len(errors), np.nan)
        least = max(float(np.median(floor)) / 4, 1e-9)
        spreads = group_spreads(
            errors[known], self._contexts[known], self._count, _PRIOR_ROWS / 5, least
        )
        # Calm and rough spells differ too, so the neighbors' errors have half the say.
        usual = spreads[self._contexts]
        nearby = self._level(
            np.minimum(np.nan_to_num(np.abs(errors) / usual, nan=1), 4), 2 * _PRIOR_ROWS
        )[0]
        return 1.25 * usual * (1 + np.nan_to_num(nearby, nan=1)) / 2
