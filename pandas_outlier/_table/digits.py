"""Find how many decimals a column was recorded with, and round bounds so that they still hold."""

import math

import numpy as np

from pandas_outlier._common.statistics import LARGEST, middle
from pandas_outlier._table.field import FINEST_DECIMALS, Field


def recorded_decimals(field: Field, values: np.ndarray, spread: float) -> int:
    """Return the number of decimals with which to show a column's values.

    It is the fewest that reproduce all values, if that is at most two more than it takes to show
    three significant digits of `spread`. Otherwise the values count as unrounded, and those three
    digits are shown. It never exceeds what the dtype can hold, and is negative only for huge
    numbers.
    """
    enough = 2 - math.floor(math.log10(spread))
    decimals = enough
    values = values[np.abs(values) < 1e17]  # Larger floats are all whole.
    for tried in range(0 if enough > -12 else enough, min(enough + 3, 280)):
        error = np.abs(values.round(tried) - values)
        if (error <= np.minimum(4 * field.epsilon * np.abs(values), 1e-3 * spread)).all():
            decimals = tried
            break
    # Digits beyond those that the dtype holds would be noise.
    size = (float(middle(np.abs(values))) if len(values) else 0) or spread
    decimals = min(decimals, field.digits - 1 - math.floor(math.log10(size)))
    if field.kind != "number":
        return min(max(decimals, 0), FINEST_DECIMALS[field.kind])
    return max(decimals, 0) if enough > -12 else decimals


def usual_decimals(field: Field, values: np.ndarray) -> int | None:
    """Return the fewest decimals that reproduce 93% of the values, or None if nine do not."""
    values = values[np.isfinite(values) & (np.abs(values) < 1e17)][:: 1 + len(values) // 2_000]
    for decimals in range(10):
        is_whole = np.abs(values.round(decimals) - values) <= 4 * field.epsilon * np.abs(values)
        if is_whole.sum() >= 0.93 * len(values):
            return decimals
    return None


def decimals_of(field: Field, value: float) -> int:
    """Return the number of decimals that one value has, within the precision of its dtype."""
    digits, _, exponent = f"{value:.{field.digits}g}".partition("e")
    return max(0, len(digits.partition(".")[2]) - int(exponent or 0))


def rounded(value: float, decimals: int) -> float:
    """Return Python's rounding without a negative zero. Floats that might overflow are kept."""
    return float(value) if abs(value) > LARGEST / 10 else round(float(value), decimals) + 0.0


def round_down(field: Field, value: float, decimals: int) -> float:
    """Return the highest number with so many decimals that pandas finds to be at most `value`."""
    bound = rounded(value, decimals)
    if field.stored(bound) > value:
        bound = rounded(bound - 10.0**-decimals, decimals)
    return bound if field.stored(bound) <= value else float(value)


def round_up(field: Field, value: float, decimals: int) -> float:
    return -round_down(field, -value, decimals) + 0.0
