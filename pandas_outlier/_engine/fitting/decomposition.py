"""Decompose a column over time into seasonality, a local level and a residual."""

from typing import NamedTuple

import numpy as np

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.coding import UNUSUAL, Coding, Scale
from pandas_outlier._engine.fitting.calendar import is_named_for_the_calendar, part_of_the_date
from pandas_outlier._engine.fitting.timeline import Neighbors, timeline_of
from pandas_outlier._engine.group_statistics import (
    DECIMALS,
    MEAN_SIZE_TO_SD,
    NEGLIGIBLE,
    group_medians,
    group_spreads,
    robust_spread,
)
from pandas_outlier._engine.protocol import Training

# Fewer rows show no level.
_LEAST_ROWS = 10
# How many neighbors on each side are tried. Few follow a wandering level, many average out noise.
_WINDOWS = tuple(2**power for power in range(6))
# Candidate cycles are compared with this fixed window, before the best window is known.
_CYCLE_WINDOW = 4
# Local volatility needs a wider window than the level, since a scale is harder to estimate.
_VOLATILITY_WINDOW = 20
# A cycle, or time at all, is of use if it leaves at most this share of the error.
_USEFUL = 0.97
# A value that is this many spreads from the running median is treated as a spike.
_FAR = 3
# A row with fewer neighbors on one side is at an end of its series.
_END_ROWS = 3
# No spread is less than this share of what rounding may do.
_LEAST_ROUNDING_SHARE = 0.25
# A new row is predicted from other new rows only if that cuts the spread to this share.
_TIGHTER = 0.7
# A cycle gets a spread for each phase only if it has no more phases than a day has hours.
_MOST_PHASES = 24
# It also needs this many rows per phase on average, or those spreads would be noise.
_PHASE_ROWS = 20


class SeriesSpec(NamedTuple):
    """Hold what is needed to decompose one column again when a case has other new rows."""

    target: int
    coding: Coding
    masked: tuple[int, ...]  # The positions of the rows that are masked as outliers.

    @classmethod
    def of(cls, training: Training, j: int) -> "SeriesSpec":
        rows = training.raw.positions[training.masked[j]]
        return cls(j, training.raw.codings[j], tuple(rows.tolist()))

    def decomposition(self, case: Case) -> "Decomposition | None":
        """Return the column's decomposition, or None if it has none. The case caches it."""
        if case.memo.get(self.target, [None])[0] != self:
            case.memo[self.target] = self, self._decompose(case)
        return case.memo[self.target][1]

    def _decompose(self, case: Case) -> "Decomposition | None":
        """Decompose the column, with fillers treated as missing and masked rows as no neighbors.

        Return None if too few of the old rows are usable, or the column only restates the date.
        """
        timeline = timeline_of(case)
        values = case.series_values(self.target)
        values = np.where(np.isin(values, self.coding.fillers), np.nan, values)[timeline.rows]
        is_trusted = case.reference | case.is_new
        known = ~np.isnan(values)
        is_trusted[list(self.masked)] = False
        is_neighbor = is_trusted[timeline.rows] & known
        if np.count_nonzero(is_neighbor & ~timeline.is_new) < _LEAST_ROWS:
            return None
        # A few zeros among positive amounts, such as free articles, say nothing of the level.
        if np.mean(values[is_neighbor & ~timeline.is_new] <= 0) < UNUSUAL:
            is_neighbor &= values != 0
        is_named = is_named_for_the_calendar(case.rows.features[self.target])
        is_old = known & ~timeline.is_new  # New rows must not decide what is decomposed.
        if is_named or part_of_the_date(timeline.time.take(is_old), values[is_old]):
            return None
        is_training = known & case.reference[timeline.rows]
        return Decomposition(Neighbors(timeline, is_neighbor), values, is_training, self.coding)


class Decomposition:
    """Fit the additive model `scale(value) = season + level + residual` to one column.

    This is a robust form of classical seasonal decomposition. Calendar cycles are added by forward
    selection. The level is a centered moving average of the despiked, seasonally adjusted series,
    with the window that minimizes a capped absolute error. Unlike the textbook method, it leaves
    each row out of its own seasonal mean and moving average, so that an outlier does not predict
    itself. Windows count rows, not elapsed time.

    Arrays are in the order of the timeline. `deseasonalized` is the seasonally adjusted series,
    `usual_spreads` is the residual scale by context and phase, and `spreads` also allows for local
    volatility and an uncertain level. Only rows in the `is_training` mask are used to estimate
    cycles and spreads.
    """

    def __init__(
        self, neighbors: Neighbors, values: np.ndarray, is_training: np.ndarray, coding: Coding
    ) -> None:
        """Choose the scale, then fit the season, the level and the spreads, in that order."""
        self.timeline, self.neighbors, self.values, self.is_training = (
            neighbors.timeline,
            neighbors,
            values,
            is_training,
        )
        # Rows at the mode, such as dry days, say nothing of how far the others move,
        # unless those are so few that all may be errors.
        is_off_mode = is_training & (values != coding.mode)
        self._is_off_mode = (
            is_off_mode
            if is_off_mode.sum() >= max(_LEAST_ROWS, UNUSUAL * is_training.sum())
            else is_training
        )
        self.scale = min(coding.scales, key=self._roughness)
        amounts = self.scale(values)
        self._limit = (
            _FAR * _error_bound((amounts - neighbors.mean(amounts, 1))[is_training]) + NEGLIGIBLE
        )
        self.season, self.cycles = self._fit_season(amounts)
        self.deseasonalized = amounts - self.season
        cleaned = self._despiked(self.deseasonalized)
        self.window = min(
            _WINDOWS, key=lambda window: self._error(self.deseasonalized, cleaned, window)
        )
        self.level = neighbors.mean(cleaned, self.window)
        residuals = self.deseasonalized - self.level
        uncertainty = self._level_uncertainty(cleaned, self._spreads(residuals))
        self.usual_spreads = self._spreads(residuals / uncertainty)
        self.spreads = self._with_local_volatility(self.usual_spreads * uncertainty)
        if self.timeline.is_new.any():
            self._forecast_new_rows(cleaned)

    @property
    def beats_the_median(self) -> bool:
        """Return whether the model beats each context's median on capped absolute error."""
        judged = self.is_training & ~np.isnan(self.level)
        amounts = self.scale(self.values[judged])
        contexts = self.timeline.contexts[judged]
        timeless = np.abs(amounts - group_medians(amounts, contexts, self.timeline.count)[contexts])
        errors = np.abs(self.deseasonalized - self.level)[judged]
        limit = 2 * _error_bound(timeless)
        return bool(errors.clip(max=limit).sum() < _USEFUL * timeless.clip(max=limit).sum())

    def _roughness(self, scale: Scale) -> float:
        """Return how rough the series is on a scale, for choosing between linear and log.

        The mean capped second difference is converted to recording steps with the scale's Jacobian.
        The mean log of that acts as a negative log-likelihood, and is comparable between scales.
        """
        values = self.values[self.is_training]
        second_differences = np.abs(np.diff(scale(values), 2))
        steps = second_differences.clip(
            max=_error_bound(second_differences)
        ).mean() * scale.jacobian(values)
        return round(float(np.mean(np.log1p(2 * steps))), DECIMALS)

    def _despiked(self, amounts: np.ndarray) -> np.ndarray:
        """Return the series winsorized around its running median."""
        medians = self.neighbors.running_median(amounts)
        return _winsorized(
            medians, amounts, _FAR * _error_bound((amounts - medians)[self.is_training])
        )

    def _error(self, amounts: np.ndarray, cleaned: np.ndarray, window: int) -> float:
        """Return the mean capped error of predicting each row by its cleaned neighbors' mean."""
        errors = np.fmin(np.abs(amounts - self.neighbors.mean(cleaned, window)) / self._limit, 1)
        return round(float(errors[self.is_training].mean()), DECIMALS)

    def _fit_season(self, amounts: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the seasonal component, and the names of the cycles that it sums.

        Each cycle is tried once, in order. The series is detrended by a moving average over one
        period, the result is averaged by phase, and the cycle is kept if subtracting those averages
        lowers the prediction error by 3%.
        """

        def despiked(deseasonalized: np.ndarray) -> tuple[np.ndarray, float]:
            cleaned = self._despiked(deseasonalized)
            return cleaned, self._error(deseasonalized, cleaned, _CYCLE_WINDOW)

        deseasonalized, names = amounts, []
        cleaned, least = despiked(deseasonalized)
        season = np.zeros(len(amounts))
        for name, phases, period in self.timeline.cycles:
            # With the row itself, a window of one period holds every phase once.
            half = int(np.clip(period / 2 / self.timeline.step, 1, len(amounts)))
            level = (2 * half * self.neighbors.mean(cleaned, half) + cleaned) / (2 * half + 1)
            effect = self._seasonal_means(phases, np.nan_to_num(deseasonalized - level))
            trial, error = despiked(deseasonalized - effect)
            if error < _USEFUL * least:
                season = season + effect
                deseasonalized = deseasonalized - effect
                cleaned = trial
                least = error
                names.append(name)
        return season, tuple(dict.fromkeys(names))

    def _seasonal_means(self, phases: np.ndarray, detrended: np.ndarray) -> np.ndarray:
        """Return the winsorized leave-one-out mean of the detrended values at each row's phase."""
        medians = group_medians(
            detrended[self.is_training], phases[self.is_training], phases.max() + 1
        )
        own = np.where(self.is_training, _winsorized(medians[phases], detrended, self._limit), 0)
        others = np.bincount(phases, self.is_training)[phases] - self.is_training
        return (np.bincount(phases, own)[phases] - own) / others.clip(1)

    def _level_uncertainty(self, cleaned: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """Return a factor of at least 1 that widens each row's spread for an uncertain level.

        The level is uncertain at the ends of a series, where the window is one-sided, and at a
        level shift, where the means before and after the row disagree.
        """
        neighbors, contexts = self.neighbors, self.timeline.contexts
        before, after = np.divide(
            neighbors.sums(cleaned, self.window), neighbors.counts(self.window)
        )
        both = self._is_off_mode & np.isfinite(before + after)
        spreads = spreads * (robust_spread(((cleaned - self.level) / spreads)[both]) or 1.0)
        # With a one-sided window, a row is as hard to predict as others are from their past alone.
        # That goes by the context, since each may climb at its own pace.
        by_past = ((cleaned - before) / spreads)[both]
        one_sided = group_spreads(by_past, contexts[both], self.timeline.count)[contexts].clip(1)
        # Where the two sides disagree, the level has moved, and the row may belong to either.
        moved = np.fmax(np.abs(before - after) / 2 / spreads - one_sided, 0)
        is_at_an_end = np.minimum(*neighbors.counts(_END_ROWS)) < _END_ROWS
        return np.maximum(np.hypot(1, moved), np.where(is_at_an_end, one_sided, 1))

    def _spreads(self, errors: np.ndarray) -> np.ndarray:
        """Return each row's robust residual scale, estimated by context.

        It is multiplied by a factor for each phase of any cycle whose phases differ in scale more
        than twofold, and has a floor set by the column's rounding.
        """
        timeline = self.timeline
        known = self._is_off_mode & ~np.isnan(errors)
        least = max(self.scale.central_rounding * _LEAST_ROUNDING_SHARE, NEGLIGIBLE)
        spreads = group_spreads(errors[known], timeline.contexts[known], timeline.count)
        spreads = spreads[timeline.contexts].clip(least)
        for _, phases, _ in timeline.cycles:
            count = int(phases.max()) + 1
            if count <= min(_MOST_PHASES, known.sum() / _PHASE_ROWS):
                factors = group_spreads((errors / spreads)[known], phases[known], count)
                if factors.max() > 2 * factors.min():
                    spreads = (spreads * factors[phases]).clip(least)
        return spreads

    def _with_local_volatility(self, spreads: np.ndarray) -> np.ndarray:
        """Return each spread averaged with the local volatility. New rows keep their spreads.

        The local volatility is a moving mean of the capped absolute residuals, rescaled to a
        standard deviation. It lets turbulent periods have larger residuals than calm ones.
        """
        sizes = np.fmin(np.abs(self.deseasonalized - self.level) / spreads, _FAR)
        nearby = np.nan_to_num(
            MEAN_SIZE_TO_SD * self.neighbors.mean(sizes, _VOLATILITY_WINDOW), nan=1
        )
        return np.where(self.timeline.is_new, spreads, spreads * (1 + nearby) / 2)

    def _forecast_new_rows(self, cleaned: np.ndarray) -> None:
        """Set the level and spread of new rows from a flat forecast of the old ones.

        The forecast is the last trailing mean of the row's context. Its spread comes from a
        backtest at horizons of 1, 2, 4... steps, and grows linearly beyond the longest. A row keeps
        the estimate from its new neighbors if that agrees with the forecast and is clearly tighter.
        """
        timeline, neighbors = self.timeline, self.neighbors
        old = neighbors.trusted[~timeline.is_new[neighbors.trusted]]
        trailing_means = (neighbors.sums(cleaned, self.window)[0] + cleaned) / (
            neighbors.counts(self.window)[0] + 1
        )
        ends = np.full(timeline.count, -1)
        ends[timeline.contexts[old]] = old
        end = ends[timeline.contexts]
        # Backtest the trailing mean on the old rows, at each horizon.
        lags = 2 ** np.arange(max(1, int(np.log2(len(old) / timeline.count))))
        sizes = []
        for lag in lags:
            start, later = old[:-lag], old[lag:]
            errors = np.abs(cleaned[later] - trailing_means[start]) / self.usual_spreads[later]
            sizes.append(
                MEAN_SIZE_TO_SD
                * errors[timeline.contexts[start] == timeline.contexts[later]].mean()
            )
        ahead = np.abs(timeline.times - timeline.times[end]) / timeline.step
        growth = np.interp(ahead, lags, np.maximum.accumulate(np.fmax(sizes, 1)))
        spreads = growth * np.maximum(1, ahead / lags[-1]) * self.usual_spreads
        level = np.where(end >= 0, trailing_means[end], np.nan)
        agrees = (np.abs(self.level - level) < _FAR * spreads) & (self.spreads < _TIGHTER * spreads)
        is_own = timeline.is_new & ~agrees
        self.level[is_own], self.spreads[is_own] = level[is_own], spreads[is_own]


def _winsorized(centers: np.ndarray, amounts: np.ndarray, limit: float) -> np.ndarray:
    """Return the amounts clipped to within `limit` of their centers."""
    return centers + (amounts - centers).clip(-limit, limit)


def _error_bound(errors: np.ndarray) -> float:
    """Return the 95th percentile of the absolute errors, with NaN counted as 0."""
    sizes = np.append(np.nan_to_num(np.abs(errors)), 0)
    rank = int((1 - UNUSUAL) * len(sizes))
    return float(np.partition(sizes, rank)[rank])
