"""Fit a robust, heteroscedastic regression of one column on the others.

Terms are chosen by forward selection. The fit starts from trimmed least squares, and continues by
reweighted least squares that rejects large residuals outright. The result predicts a center and a
spread for each row, so that residuals can be standardized.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import median, present
from pandas_outlier._engine.case import CONTEXT
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import MODE
from pandas_outlier._engine.fitting.least_squares import Design, demeaned, solve
from pandas_outlier._engine.fitting.predictors import (
    LEAST_FITTED_ROWS,
    LEAST_LEVEL_ROWS,
    MOST_LEVELS,
    Predictor,
    list_differences,
    list_predictors,
)
from pandas_outlier._engine.group_statistics import (
    DECIMALS,
    FAR,
    NEGLIGIBLE,
    group_medians,
    robust_spread,
)

# The center has at most this many predictors. More gain next to nothing.
_MOST_PREDICTORS = 20
# The spread has fewer, since the sizes of residuals are a noisy target.
_MOST_FOR_SPREAD = 4
# With fewer rows for each, predictors fit the noise.
_ROWS_PER_PREDICTOR = 8
# An F statistic must be this far above the best that chance gives, which it then is 1 time in 50.
_F_MARGIN = 5
# Values are winsorized at these quantiles where a few extreme ones would dominate.
_WINSOR_QUANTILES = (0.005, 0.995)
# The error of a linear fit is assumed to grow with an input's squared z-score, at this rate.
_CURVATURE = 0.008
# Errors are summed up in bins that end at these quantiles. Lines go wrong at the ends.
_BIN_ENDS = np.array([0.005, 0.02, 0.08, 0.25])
# The spread of a bin with fewer rows is too unsure.
_LEAST_BIN_ROWS = 30
# Where a spread is this many times below the usual one, its rows would outweigh all others.
_SPREAD_RANGE = 3
# Standardized residuals are capped here before taking logs, so that outliers count little.
_LARGEST_ERROR = 10
# This is added to them, so that exact fits do not give hugely negative logs.
_SMALLEST_ERROR = 0.4
# A level with fewer rows has no median of its own.
_LEAST_OFFSET_ROWS = 3
# A category gets offsets if they leave at most this share of the squared error.
_USEFUL_OFFSETS = 0.9
# Rows with a missing input are left out, provided that this share of the rows remains.
_LEAST_COMPLETE = 0.3


class LinearPredictor(NamedTuple):
    """Compute a linear combination of predictors. The intercept is left to `Calibration`."""

    predictors: tuple[Predictor, ...]
    slopes: np.ndarray

    def __call__(self, cells: Cells) -> np.ndarray:
        values = [cells.cached(each, partial(each.values, cells)) for each in self.predictors]
        return self.slopes @ np.array(values).reshape(len(values), len(cells))


class FixedEffects(NamedTuple):
    """Hold a fixed effect for each level of a context, or of a category with many levels."""

    column: int
    values: np.ndarray
    variances: np.ndarray  # Of the levels that have too few rows to tell. 0 for the others.


class Calibration(NamedTuple):
    """Calibrate a linear prediction with a piecewise linear bias and residual scale."""

    knots: np.ndarray
    shifts: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, centers: np.ndarray, errors: np.ndarray) -> "Calibration":
        """Return the curve through the median and robust scale of the residuals in each bin.

        Bins are quantiles of the predictions, finer toward the ends, and small ones are merged.
        """
        order = np.argsort(centers, kind="stable")
        count = len(centers)
        ordered = centers[order].round(DECIMALS)
        errors = errors[order]
        ranks = (count * _BIN_ENDS).astype(int)
        ranks = np.concatenate([ranks, [count // 2], count - 1 - ranks[::-1]])
        bins, start = [], 0
        for end in [*ordered.searchsorted(ordered[ranks]).tolist(), count]:  # Ties stay together.
            if min(end - start, count - end) >= _LEAST_BIN_ROWS or end == count:
                shift = median(errors[start:end])
                spread = robust_spread(errors[start:end] - shift)
                bins.append((ordered[(start + end) // 2], shift, spread))
                start = end
        return cls(*np.transpose(bins))

    def __call__(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the corrected centers and their spreads, interpolated between the bins."""
        shifts = np.interp(centers, self.knots, self.shifts)
        return centers + shifts, np.interp(centers, self.knots, self.spreads)


@dataclass(frozen=True, eq=False)
class InputUncertainty:
    """Estimate the variance that an unreliable input adds to a prediction.

    An input is unreliable if it is missing, masked or in a rare state, or if it is so far from its
    center that the regression extrapolates.
    """

    column: int
    is_unknown: np.ndarray  # By state.
    curvature: float  # For amounts instead of standard scores. 0 for a category.

    @classmethod
    def fit(cls, cells: Cells, j: int) -> "InputUncertainty":
        """Return the uncertainty of input j, from the states and the variance of its cells."""
        counts = np.bincount(cells.state(j), minlength=cells.codings[j].states)
        is_unknown = counts < LEAST_LEVEL_ROWS
        curvature = 0.0
        if not cells.columns[j].is_category:
            is_unknown[MODE + 1 :] = True
            if len(amounts := present(cells.amount(j))):
                curvature = _CURVATURE / max(1.0, _winsorized(amounts).var())
        return cls(j, is_unknown, curvature)

    def __call__(self, cells: Cells) -> np.ndarray:
        """Return each row's added variance, as a multiple of that of the input's contribution."""
        is_unknown = self.is_unknown[cells.state(self.column)]
        if not self.curvature:
            return is_unknown
        left_out = self.curvature * np.square(cells.amount(self.column))
        return np.fmax(is_unknown, np.square(left_out))


class Input(NamedTuple):
    """Describe a column that the regression uses."""

    column: int
    effect: float  # The standard deviation of what it adds to the prediction.
    uncertainty: InputUncertainty | None  # None for the category that has the offsets.


@dataclass(frozen=True, eq=False)
class Regression:
    """Hold a fitted regression, which predicts a center and a spread for each row."""

    line: LinearPredictor
    offsets: FixedEffects | None
    calibration: Calibration
    inputs: tuple[Input, ...]  # The most telling first.
    log_spread: LinearPredictor | None = None  # Where the spread goes by more than the center.
    spread_ends: tuple[float, float] = (0, 0)

    def __call__(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Return `(center, spread)` for each row, on the target's standardized scale.

        The variance is the sum of the modelled residual variance and of what small groups and
        unreliable inputs add.
        """
        center = self.line(cells)
        variance = np.zeros(len(cells))
        if self.offsets is not None:
            levels = cells.levels(self.offsets.column)[0]
            center += self.offsets.values[levels]
            variance += self.offsets.variances[levels]
        center, spread = self.calibration(center)
        if self.log_spread is not None:
            spread = spread * np.exp(self.log_spread(cells).clip(*self.spread_ends))
        for _, effect, uncertainty in self.inputs:
            if uncertainty is not None:
                variance += effect**2 * cells.cached(uncertainty, partial(uncertainty, cells))
        return center, np.sqrt(np.square(spread) + variance)


class LinearFit(NamedTuple):
    """Hold an intermediate fit, with its predictions and residuals on the training rows."""

    chosen: np.ndarray  # Positions among the fitter's predictors.
    slopes: np.ndarray
    offsets: FixedEffects | None
    centers: np.ndarray
    errors: np.ndarray
    rows: np.ndarray  # A mask of those that have the target and the inputs.

    def calibration(self, least_spread: float) -> Calibration:
        """Return the calibration curve of the residuals, with a floor on its spreads."""
        calibration = Calibration.fit(self.centers[self.rows], self.errors[self.rows])
        return calibration._replace(spreads=np.maximum(calibration.spreads, least_spread))

    def weights(self, least_spread: float) -> np.ndarray:
        """Return inverse-variance weights, with 0 for residuals beyond `FAR` spreads."""
        calibration = self.calibration(least_spread)
        centers, spreads = calibration(self.centers)
        spreads = np.maximum(spreads, median(calibration.spreads) / _SPREAD_RANGE)
        is_near = np.abs(self.errors + self.centers - centers) <= FAR * spreads
        return np.where(self.rows & is_near, 1 / np.square(spreads), 0)


class RegressionFitter:
    """Fit regressions for any column from one shared matrix of candidate predictors.

    Call `initial_fit` and then `final_fit`. Both take the target's standardized values as
    `amounts`, with NaN in the rows to leave out.
    """

    def __init__(self, cells: Cells) -> None:
        """Evaluate every candidate predictor on these cells, which are the trusted rows."""
        features = range(len(cells.columns))
        contexts = cells.groups(())[0]
        self.cells = cells
        self._predictors = [each for j in features for each in list_predictors(cells, j)]
        self._predictors += list_differences(cells)

        self._values = np.array([each.values(cells) for each in self._predictors]).reshape(
            -1, len(cells)
        )
        self._columns_of = np.array([each.columns for each in self._predictors]).reshape(-1, 2)
        # Contexts that share a regression share its slopes, but each has a center of its own.
        self._context = CONTEXT if np.ptp(contexts) else None
        self._design = Design(self._centered(self._values, np.ones(len(cells)), self._context))
        self._factors = [j for j in features if cells.codings[j].states > MOST_LEVELS + 1]
        if cells.rows.context and not cells.codebook.is_within:
            self._factors.append(CONTEXT)

    def initial_fit(self, target: int, amounts: np.ndarray) -> LinearFit:
        """Return a robust initial fit.

        A few predictors are selected and fitted on the winsorized target. They are then refitted
        twice on the rows whose residuals are within two robust standard deviations.
        """
        rows = ~np.isnan(amounts)
        winsorized = _winsorized(amounts)
        chosen = self._choose(target, winsorized, rows, self._context, _MOST_PREDICTORS // 2)
        fit = self._solve(chosen, winsorized, self._complete(chosen, rows), self._context)
        for _ in range(2):
            errors = np.abs(fit.errors - median(fit.errors[fit.rows]))
            kept = fit.rows & (errors <= 2 * robust_spread(errors[fit.rows]) + NEGLIGIBLE)
            fit = self._solve(chosen, amounts, kept, self._context)
        return fit

    def final_fit(
        self, target: int, amounts: np.ndarray, fit: LinearFit, least_spread: float
    ) -> Regression:
        """Return the final regression, selecting predictors again without the outliers of `fit`.

        Fixed effects are added for the context, or else for one category if that helps. Predictors
        are then selected for the target less those effects, and two rounds of weighted least
        squares follow. `least_spread` is the floor on spreads in the weights. The calibration curve
        gets only half of it, since the caller applies the full floor after the model of the scale.
        """
        weights = fit.weights(least_spread)
        factor = self._context
        without_offsets = amounts
        if factor is None and (factor := self._best_factor(fit, weights > 0)) is not None:
            fit = self._solve(fit.chosen, amounts, weights, factor)
            weights = fit.weights(least_spread)
            without_offsets = fit.errors + fit.slopes @ self._values[fit.chosen]
        chosen = self._choose(target, without_offsets, weights > 0, self._context, _MOST_PREDICTORS)
        weights *= self._complete(chosen, ~np.isnan(amounts))
        fit = self._solve(chosen, amounts, weights, factor)
        fit = self._solve(chosen, amounts, fit.weights(least_spread), factor)
        line = self._line(chosen, fit.slopes)
        calibration = fit.calibration(least_spread / 2)
        regression = Regression(line, fit.offsets, calibration, self._inputs(fit))
        return self._with_spread(regression, target, amounts, fit)

    def _with_spread(
        self, regression: Regression, target: int, amounts: np.ndarray, fit: LinearFit
    ) -> Regression:
        """Return the regression with a model of its residual scale, if any predictor is selected.

        As in Harvey's multiplicative heteroscedasticity, the log size of the residuals is regressed
        on the predictors. The fitted logs are clipped to their training range, and the spreads are
        rescaled so that standardized residuals have a robust scale of 1.
        """
        centers, spreads = regression.calibration(fit.centers)
        sizes = np.abs(np.nan_to_num(amounts) - centers) / spreads
        logs = np.log(np.minimum(sizes, _LARGEST_ERROR) + _SMALLEST_ERROR)
        chosen = self._choose(target, logs, fit.rows, None, _MOST_FOR_SPREAD)
        if not len(chosen):
            return regression
        slopes = solve(self._values[chosen], logs, fit.rows)
        own = (slopes @ self._values[chosen])[fit.rows]
        ends = float(np.quantile(own, _WINSOR_QUANTILES[0])), float(own.max())
        unit = robust_spread(sizes[fit.rows] / np.exp(own.clip(*ends)))
        calibration = regression.calibration._replace(spreads=unit * regression.calibration.spreads)
        return replace(
            regression,
            calibration=calibration,
            log_spread=self._line(chosen, slopes),
            spread_ends=ends,
        )

    def _line(self, chosen: np.ndarray, slopes: np.ndarray) -> LinearPredictor:
        return LinearPredictor(tuple(self._predictors[slot] for slot in chosen), slopes)

    def _choose(
        self, target: int, amounts: np.ndarray, rows: np.ndarray, factor: int | None, most: int
    ) -> np.ndarray:
        """Return the positions of the predictors that forward selection takes for the target.

        `amounts` is the response, used in the mask `rows` and centered within the levels of any
        `factor`. At most `most` predictors are taken, and none that reads the target. The F
        statistic to enter is `2 log(p)` for p candidates (the risk inflation criterion), plus a
        margin.
        """
        amounts = self._centered(np.where(rows, amounts, 0)[None], rows, factor)[0]
        allowed = (self._columns_of != target).all(axis=1)
        most = min(most, rows.sum() // _ROWS_PER_PREDICTOR)
        least_f = 2 * np.log(max(2, allowed.sum())) + _F_MARGIN
        return self._design.forward_select(amounts, rows, allowed, most, least_f)

    def _centered(self, values: np.ndarray, weights: np.ndarray, factor: int | None) -> np.ndarray:
        """Return the values less their group means by the column `factor`, if there is one."""
        return values if factor is None else demeaned(values, self.cells.levels(factor)[0], weights)

    def _solve(
        self, chosen: np.ndarray, amounts: np.ndarray, weights: np.ndarray, factor: int | None
    ) -> LinearFit:
        """Return the weighted least squares fit of the chosen predictors.

        If `factor` names a category, slopes are estimated within its levels, and each level's
        effect is its median residual. Small levels get the overall median and an added variance.
        """
        is_known = ~np.isnan(amounts)
        values = self._values[chosen]
        amounts = np.where(is_known, amounts, 0)
        both = self._centered(np.vstack([values, amounts]), weights, factor)
        slopes = solve(both[:-1], both[-1], weights)
        centers = slopes @ values
        rows = self._complete(chosen, is_known)
        offsets = None
        if factor is not None:
            codes, count = self.cells.levels(factor)
            errors = (amounts - centers)[rows]
            is_large = np.bincount(codes[rows], minlength=count) >= _LEAST_OFFSET_ROWS
            medians = np.where(is_large, group_medians(errors, codes[rows], count), median(errors))
            offsets = FixedEffects(factor, medians, np.where(is_large, 0, errors.var()))
            centers += medians[codes]
        return LinearFit(chosen, slopes, offsets, centers, amounts - centers, rows)

    def _best_factor(self, fit: LinearFit, kept: np.ndarray) -> int | None:
        """Return the category whose levels best predict the residuals, or None if none helps.

        The candidates are the categories with too many levels for indicators, and the context. Only
        rows in the mask `kept` count. Each residual is predicted from the other rows of its level:
        their sum is divided by the level's full size, which shrinks the leave-one-out mean toward
        0. The squared error must fall by 10%.
        """
        own = fit.errors[kept] - fit.errors[kept].mean()
        best = None
        least = _USEFUL_OFFSETS * float(own @ own)
        for j in self._factors:
            codes = self.cells.levels(j)[0][kept]
            others = (np.bincount(codes, own)[codes] - own) / np.bincount(codes)[codes]
            if (error := float(np.square(own - others).sum())) < least:
                best, least = j, error
        return best

    def _complete(self, chosen: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the mask of `rows` with every numeric input, or `rows` if too few have them."""
        complete = rows.copy()
        for j in set(self._columns_of[chosen].ravel().tolist()):
            if not self.cells.columns[j].is_category:
                complete &= self.cells.has_number(j)
        is_enough = complete.sum() >= max(LEAST_FITTED_ROWS, _LEAST_COMPLETE * rows.sum())
        return complete if is_enough else rows

    def _inputs(self, fit: LinearFit) -> tuple[Input, ...]:
        """Return the columns used, by decreasing standard deviation of their contribution."""
        values, columns_of = self._values[fit.chosen][:, fit.rows], self._columns_of[fit.chosen]
        inputs = {}
        for j in np.unique(columns_of).tolist():
            effect = float((np.where((columns_of == j).any(axis=1), fit.slopes, 0) @ values).std())
            uncertainty = self.cells.cached(
                ("input uncertainty", j), partial(InputUncertainty.fit, self.cells, j)
            )
            inputs[j] = Input(j, effect, uncertainty)
        if fit.offsets is not None and self._context is None:
            j, offsets, _ = fit.offsets
            inputs[j] = Input(j, float(offsets[self.cells.levels(j)[0]].std()), None)
        return tuple(sorted(inputs.values(), key=lambda each: -round(each.effect, DECIMALS)))


def _winsorized(amounts: np.ndarray) -> np.ndarray:
    return amounts.clip(*np.quantile(present(amounts), _WINSOR_QUANTILES))
