"""How many digits a column's values are shown with, and bounds that survive being printed."""

import math

import numpy as np

from pandas_outlier._common.statistics import LARGEST, middle
from pandas_outlier._table.field import Field

# Of a second. Dates stop at microseconds, which reach the year 9999.
_FINEST = {"date": 6, "duration": 9}


def recorded_decimals(field: Field, values: np.ndarray, spread: float) -> int:
    """As many as the values were recorded with, or else three digits of their spread."""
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
        return min(max(decimals, 0), _FINEST[field.kind])
    return max(decimals, 0) if enough > -12 else decimals


def usual_decimals(field: Field, values: np.ndarray) -> int | None:
    """Those that nearly all the values have at most, or None if they are not rounded."""
    values = values[np.isfinite(values) & (np.abs(values) < 1e17)][:: 1 + len(values) // 2_000]
    for decimals in range(10):
        is_whole = np.abs(values.round(decimals) - values) <= 4 * field.epsilon * np.abs(values)
        if is_whole.sum() >= 0.93 * len(values):
            return decimals
    return None


def decimals_of(field: Field, value: float) -> int:
    """Those that one value was written with."""
    digits, _, exponent = f"{value:.{field.digits}g}".partition("e")
    return max(0, len(digits.partition(".")[2]) - int(exponent or 0))


def rounded(value: float, decimals: int) -> float:
    """Python's exact rounding, except that the largest floats stay as they are."""
    return float(value) if abs(value) > LARGEST / 10 else round(float(value), decimals) + 0.0


def round_down(field: Field, value: float, decimals: int) -> float:
    """The highest number with so many decimals that pandas finds to be at most `value`."""
    bound = rounded(value, decimals)
    if field.stored(bound) > value:
        bound = rounded(bound - 10.0**-decimals, decimals)
    return bound if field.stored(bound) <= value else float(value)


def round_up(field: Field, value: float, decimals: int) -> float:
    return -round_down(field, -value, decimals) + 0.0
