"""Turn a column's values into coordinates that do not depend on its units."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pandas_outlier._common.statistics import (
    LARGEST,
    MAD_TO_SD,
    difference,
    is_constant,
    mean_and_sd,
    median,
    median_and_mad,
    present,
    typical_deviation,
)
from pandas_outlier._table.column import Column

Scale = Literal["standard", "robust", "log"]
# Coordinates are clipped here, so that their squares and sums cannot overflow.
_FARTHEST = 1e100
# This is the least tolerance. Below it, a float has too few digits to fit a radius between two
# distances.
_NEAREST = 1e-300
# The arcsinh transform is nearly linear up to this many robust standard deviations.
_LINEAR_RANGE = 3.0


@dataclass(frozen=True)
class Scaling:
    """Map a column to coordinates: `(x - center) / unit`, where x is the value or its log.

    If `arcsinh_sd` is set, the result z is compressed further, to `arcsinh(z) / arcsinh_sd`.
    Missing values stay NaN.
    """

    center: float = 0.0
    unit: float = 1.0
    logged: bool = False
    tolerance: float = 1e-13  # How much rounding may have changed a difference of coordinates.
    arcsinh_sd: float | None = None  # The standard deviation after the arcsinh, if that applies.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            scaled = (np.log(values.clip(0)) if self.logged else values) - self.center
            scaled /= self.unit
        scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
        return scaled if self.arcsinh_sd is None else np.arcsinh(scaled) / self.arcsinh_sd


def can_be_logged(column: Column) -> bool:
    """Return whether the column holds only positive numbers or durations, stored unshifted."""
    is_amount = column.kind in ("number", "duration") and not column.field.offset
    return is_amount and not (column.values <= 0).any()


def fit_scaling(
    column: Column, reference: np.ndarray, known: np.ndarray, scale: Scale | None
) -> Scaling:
    """Return the scaling that the option `scale` asks for, fitted on the `reference` rows.

    The center is always their median, because a missing value is placed at the center. The unit is
    their standard deviation ("standard"), their MAD ("robust"), the standard deviation of their
    logs ("log", for a positive column) or 1 (None). If the reference rows are constant or all
    missing, the standard deviation of the `known` rows is used in place of theirs.
    """
    if column.is_category:
        return Scaling()
    logged = scale == "log" and can_be_logged(column.take(known))
    values = present(column.values[reference])
    basis = values if len(values) and not is_constant(values) else present(column.values[known])
    if not len(basis):
        return Scaling()
    if logged:
        values, basis = np.log(values), np.log(basis)
    center = median(values if len(values) else basis)
    robust = scale == "robust" and len(basis) == len(values)
    spread = (median_and_mad if robust else mean_and_sd)(basis)[1] or max(abs(center), 1e-300)
    unit = 1.0 if scale is None else spread
    tolerance = _rounding_error(column, basis, center, spread, logged) / unit
    return Scaling(center, unit, logged, max(tolerance, _NEAREST))


def fit_arcsinh_scaling(column: Column, reference: np.ndarray, known: np.ndarray) -> Scaling:
    """Return a scaling that compresses long tails with an inverse hyperbolic sine.

    It computes `arcsinh((x - median) / (3 * s))` and divides that by its standard deviation among
    the `reference` rows. Here s is like the scaled MAD, but leaves out deviations of 0, so that it
    stays positive where most values are equal. The transform is linear near the median and
    logarithmic far from it, so a few huge values do not flatten the rest.
    """
    if column.is_category:
        return Scaling()
    values = present(column.values[reference])
    if not len(values) or is_constant(values):
        return replace(fit_scaling(column, reference, known, "standard"), tolerance=0.0)
    center = median(values)
    deviations = difference(values, center)
    deviations[np.abs(deviations) <= 2 * column.field.epsilon * abs(center)] = 0
    typical = typical_deviation(deviations) or float(values.max() - values.min())
    compressed = Scaling(
        center, min(_LINEAR_RANGE * MAD_TO_SD * typical, LARGEST), False, 0.0, arcsinh_sd=1.0
    )
    return replace(compressed, arcsinh_sd=float(compressed(values).std()) or 1.0)


def fit_z_scores(column: Column) -> Scaling:
    """Return the scaling to z-scores, by the mean and standard deviation of all rows."""
    mean, sd = moments(column)
    return Scaling(mean, sd or 1.0)


def moments(column: Column, ddof: int = 0) -> tuple[float, float]:
    """Return the column's mean and standard deviation, ignoring missing numbers.

    A category has mean 0. Its variance is the summed variance of its one-hot indicators, which is
    the Gini impurity `1 - sum(p ** 2)`.
    """
    if not column.is_category:
        return mean_and_sd(present(column.values), ddof)
    rows = len(column.values)
    impurity = 1 - np.square(np.bincount(column.values) / rows).sum()
    return 0.0, float(np.sqrt(impurity * rows / (rows - ddof)))


def _rounding_error(
    column: Column, values: np.ndarray, center: float, spread: float, logged: bool
) -> float:
    """Return how far floating-point error may have moved a difference of two `values`.

    The error grows with the size of the values. It is taken at the 99th percentile of the
    deviations from the center, so that one huge value does not blur all the others, and is capped
    at a thousandth of the median deviation.
    """
    sample = values[:: max(1, len(values) // 20_000)]
    deviations = np.sort(np.abs(difference(sample[sample != center], center)))
    if not len(deviations):
        deviations = np.array([spread])
    typical, large = (float(deviations[int(q * (len(deviations) - 1))]) for q in (0.5, 0.99))
    # Whole numbers are stored exactly. Others are off by epsilon, times their size.
    exact = not logged and abs(center) + large < 2 / column.field.epsilon and _all_whole(values)
    stored = 0.0 if exact else 1.5 * column.field.epsilon * (abs(center) + large + logged)
    return min(stored + 1e-13 * large, 1e-3 * typical)


def _all_whole(values: np.ndarray) -> bool:
    return not (values[:20] % 1).any() and bool((values == np.rint(values)).all())
