"""The course of one column over time: its cycles, its level, and its spread around those."""

from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.coding import Coding, Scale
from pandas_outlier._reasons.fitting.calendar import part_of_the_date
from pandas_outlier._reasons.fitting.timeline import SAME_TIME, Neighbors, timeline_of
from pandas_outlier._reasons.partition import group_medians, group_spreads, robust_spread
from pandas_outlier._reasons.protocol import Training

_LEAST_ROWS = 10
# How many neighbors on each side are tried. Few follow a wandering level, many average out noise.
_WINDOWS = (1, 2, 4, 8, 16, 48)
# A cycle, or time at all, is of use if it leaves at most this share of the error.
_USEFUL = 0.97
# Rows that leave a column's mode less often than this may all be errors.
_OFTEN = 0.05


class Subject(NamedTuple):
    """All that it takes to follow a column through a case, whichever new rows that holds."""

    target: int
    coding: Coding
    distrusted: tuple[int, ...]  # Rows.

    @classmethod
    def of(cls, training: Training, j: int) -> "Subject":
        rows = training.raw.positions[training.distrusted[j]]
        return cls(j, training.raw.codings[j], tuple(rows.tolist()))

    def course(self, case: Case) -> "Course | None":
        """None where there is too little to follow, or the column only restates the date."""
        if case.memo.get(self.target, [None])[0] != self:
            line, values = timeline_of(case), case.on_the_clock(self.target)
            values = np.where(np.isin(values, self.coding.fillers), np.nan, values)[line.rows]
            is_trusted = case.reference | case.is_new
            is_trusted[list(self.distrusted)] = False
            is_held, known = is_trusted[line.rows] & ~np.isnan(values), ~np.isnan(values)
            is_enough = np.count_nonzero(is_held & ~line.is_new) >= _LEAST_ROWS
            can_follow = is_enough and not part_of_the_date(line.time.take(known), values[known])
            teaches = known & case.reference[line.rows]
            course = (
                Course(Neighbors(line, is_held), values, teaches, self.coding)
                if can_follow
                else None
            )
            case.memo[self.target] = self, course
        return case.memo[self.target][1]


class Course:
    """Arrays are in the order of the timeline. Only rows that `teach` show cycles and spreads."""

    def __init__(
        self, near: Neighbors, values: np.ndarray, teaches: np.ndarray, coding: Coding
    ) -> None:
        self.line, self.near, self.values, self.teaches = near.line, near, values, teaches
        # Calm spells at the mode, such as dry days, say nothing of how far the others move.
        moves = teaches & (values != coding.mode)
        self.moves = moves if moves.sum() >= max(_LEAST_ROWS, _OFTEN * teaches.sum()) else teaches
        self.scale = min(coding.scales, key=self._roughness)
        amounts = self.scale(values)
        self.season, self.cycles = self._fit_season(amounts)
        self.rest = amounts - self.season
        believed = self._despiked(self.rest)
        limit = self._limit(self.rest - near.mean(believed, 2))
        self.window = min(_WINDOWS, key=lambda w: self._error(self.rest, believed, w, limit))
        self.spreads = self._spreads(self.rest - near.mean(believed, self.window))
        # A value is not believed as a neighbor if it is far from its own neighbors.
        robust = near.running_median(self.rest)
        believed = np.where(np.abs(self.rest - robust) > 3 * self.spreads, robust, believed)
        self.level, self.doubt = self._level(believed)
        self.spreads = self._spreads((self.rest - self.level) / self.doubt)
        self.usual_spreads, self.spreads = (
            self.spreads,
            self.spreads * self.doubt * self._roughness_nearby(),
        )
        if self.line.is_new.any():
            self._foretell_new_rows(believed)

    @property
    def tells_more_than_context(self) -> bool:
        judged = self.teaches & ~np.isnan(self.level)
        amounts, contexts = self.scale(self.values[judged]), self.line.contexts[judged]
        if len(amounts) < _LEAST_ROWS:
            return False
        timeless = np.abs(amounts - group_medians(amounts, contexts, self.line.count)[contexts])
        errors, limit = np.abs(self.rest - self.level)[judged], np.quantile(timeless, 0.98)
        return bool(errors.clip(max=limit).sum() < _USEFUL * timeless.clip(max=limit).sum())

    def _roughness(self, scale: Scale) -> float:
        """Of the bends from row to row, in a way that is fair between two scales."""
        values = self.values[self.teaches]
        steps = np.abs(np.diff(scale(values), 2))
        # A spread that is even across the rows is what makes a scale the right one.
        spread = float(steps.clip(max=np.quantile(steps, 0.95)).mean())
        sizes = spread * scale.stretch(values[1:-1]) + np.zeros(len(steps))
        return round(float(np.log(sizes + 0.5).mean()), 6)

    def _limit(self, errors: np.ndarray) -> float:
        """Errors count up to this when choices are compared, so that wild ones choose nothing."""
        sizes = np.nan_to_num(np.abs(errors[self.teaches]))
        return 3 * float(np.partition(sizes, rank := int(0.95 * len(sizes)))[rank]) + 1e-9

    def _despiked(self, amounts: np.ndarray) -> np.ndarray:
        robust = self.near.running_median(amounts)
        limit = self._limit(amounts - robust)
        return robust + (amounts - robust).clip(-limit, limit)

    def _error(self, amounts: np.ndarray, believed: np.ndarray, window: int, limit: float) -> float:
        errors = np.fmin(np.abs(amounts - self.near.mean(believed, window)), limit)
        return round(float(errors @ self.teaches) / limit, 6)

    def _fit_season(self, amounts: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        """Each cycle's effect is what the other rows at that phase have, less their level."""
        line, season, kept, believed = (
            self.line,
            np.zeros(len(amounts)),
            [],
            self._despiked(amounts),
        )
        limit = self._limit(amounts - self.near.mean(believed, 2))

        def error(season: np.ndarray) -> float:
            rest = believed - season.clip(
                *np.quantile(season[:: 1 + len(season) // 500], [0.05, 0.95])
            )
            return min(self._error(amounts - season, rest, window, limit) for window in (2, 16))

        least = error(season)
        for name, phases, period in line.cycles:
            # With the row itself, a window of one period holds every phase once.
            half = int(np.clip(period / 2 / line.step, 1, len(amounts)))
            level = (2 * half * self.near.mean(believed - season, half) + believed - season) / (
                2 * half + 1
            )
            swing = np.nan_to_num(amounts - season - level)
            effect = self._usual_at(swing, phases, limit, 0.3)
            if name == SAME_TIME:
                # A fault that hits every context at once must not pass for a common swing.
                effect = effect.clip(-(most := 6 * float(np.median(np.abs(effect)))), most)
            candidates = [season + effect]
            if line.count > 1 and name != SAME_TIME:
                own = line.contexts * (int(phases.max()) + 1) + phases
                rest = (swing - effect).clip(-limit, limit)
                candidates.append(season + effect + self._mean_of_others(rest, own, 2))
            errors = list(map(error, candidates))
            if min(errors) < _USEFUL * least:
                season, least = candidates[int(np.argmin(errors))], min(errors)
                believed = self._despiked(amounts - season) + season
                least = error(season)
                kept.append(name)
        return season, tuple(dict.fromkeys(kept))

    def _usual_at(
        self, values: np.ndarray, phases: np.ndarray, limit: float, prior: float
    ) -> np.ndarray:
        """The mean of the other rows at each row's phase, with far ones drawn in."""
        count, some = int(phases.max()) + 1, np.flatnonzero(self.teaches)
        some = some[:: 1 + 2 * (len(some) // (300 * count))] if count < 3 else some
        medians = np.nan_to_num(group_medians(values[some], phases[some], count))[phases]
        return self._mean_of_others(
            medians + (values - medians).clip(-limit / 2, limit / 2), phases, prior
        )

    def _mean_of_others(self, values: np.ndarray, groups: np.ndarray, prior: float) -> np.ndarray:
        own = values * self.teaches
        rows = np.bincount(groups, self.teaches)[groups] - self.teaches
        return (np.bincount(groups, own)[groups] - own) / (rows + prior)

    def _level(self, believed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each row's neighbors alone, and how much less sure that is than usual."""
        near, times, window = self.near, self.line.times - self.line.times[0], self.window
        weights = 1 / np.square(self.spreads.clip(np.median(self.spreads) / 3))
        totals, counts = np.array(near.sums(weights, window)), np.array(near.counts(window))
        sides = np.where(
            counts > 0, np.array(near.sums(believed * weights, window)) / totals, np.nan
        )
        away = np.abs(np.array(near.sums(times, window)) / counts - times)
        usual = self.line.step * (window + 1) / 2
        # A side weighs by its rows and by its nearness, so that uneven steps are interpolated.
        pulls = np.where(counts > 0, totals / (away + usual / 4), 0)
        level = (pulls * np.nan_to_num(sides)).sum(axis=0) / pulls.sum(axis=0)
        both = self.moves & (counts > 0).all(axis=0)
        error = robust_spread(((believed - level) / self.spreads)[both]) or 1.0
        # With one side only, a row is as hard to foresee as the others are from their past alone.
        # That goes by the context, since each may climb at its own pace.
        past, contexts = ((believed - sides[0]) / self.spreads)[both], self.line.contexts
        one_sided = (group_spreads(past, contexts[both], self.line.count)[contexts] / error).clip(1)
        # Where the two sides disagree, the level has moved, and the row may belong to either.
        moved = (np.abs(sides[0] - sides[1]) / 2 / (error * self.spreads) - one_sided).clip(0)
        far = (
            (np.fmin(*away) / usual / 2).clip(1, 9)
            * (1 + 1 / counts.sum(axis=0))
            / (1 + 0.5 / window)
        )
        doubt = np.fmax(np.hypot(1, moved), np.where(np.minimum(*near.counts(3)) < 3, one_sided, 1))
        return level, doubt * np.sqrt(far)

    def _spreads(self, errors: np.ndarray) -> np.ndarray:
        """By context, and by the hour or the weekday where those differ much."""
        line, known = self.line, self.moves & ~np.isnan(errors)
        errors, least = (
            errors[known],
            max(float(np.median(self.scale.rounding(np.zeros(1)))) / 4, 1e-9),
        )
        spreads = np.maximum(group_spreads(errors, line.contexts[known], line.count), least)[
            line.contexts
        ]
        for name, phases, _ in line.cycles:
            count = int(phases.max()) + 1
            if count <= 24 and name in ("hour", "weekday") and len(errors) >= 20 * count:
                factors = group_spreads(errors / spreads[known], phases[known], count)
                if factors.max() > 2 * factors.min():
                    spreads = np.maximum(spreads * factors[phases], least)
        return spreads

    def _roughness_nearby(self) -> np.ndarray:
        """Calm and rough spells differ too, so the neighbors' errors have half the say."""
        sizes = np.fmin(np.abs(self.rest - self.level) / self.doubt / self.spreads, 3)
        nearby = np.where(self.line.is_new, np.nan, self.near.mean(sizes, 20))
        return (1 + 1.25 * np.nan_to_num(nearby, nan=0.8)) / 2

    def _foretell_new_rows(self, believed: np.ndarray) -> None:
        """From the end of the history, as surely as the past foretold so far ahead.

        Other new rows tell more, but only while they agree with that.
        """
        line, near = self.line, self.near
        old = near.held[~line.is_new[near.held]]
        so_far = (near.sums(believed, self.window)[0] + believed) / (
            near.counts(self.window)[0] + 1
        )
        lags, sizes = [1], list[float]()
        while 2 * lags[-1] < len(old) / line.count:
            start, end = old[: -lags[-1]], old[lags[-1] :]
            errors = np.abs(believed[end] - so_far[start]) / self.usual_spreads[end]
            sizes.append(1.25 * float(errors[line.contexts[start] == line.contexts[end]].mean()))
            lags.append(2 * lags[-1])
        sizes = np.maximum.accumulate([1, *sizes])[len(sizes) > 0 :].tolist()
        ends = np.full(line.count, -1)
        ends[line.contexts[old]] = old
        end = ends[line.contexts]
        lag = np.abs(line.times - line.times[end]) / line.step
        spreads = np.interp(lag, lags[: len(sizes)], sizes) * np.maximum(
            1, lag / lags[len(sizes) - 1]
        )
        spreads, level = spreads * self.usual_spreads, np.where(end >= 0, so_far[end], np.nan)
        agrees = (np.abs(self.level - level) < 3 * spreads) & (self.spreads < 0.7 * spreads)
        is_own = line.is_new & ~agrees
        self.level[is_own], self.spreads[is_own] = level[is_own], spreads[is_own]
