"""Compute centers, spreads and samples that resist overflow, rounding and row order."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

# For normal data, the standard deviation is this many median absolute deviations.
MAD_TO_SD = 1.482602218505602
# Results that would overflow are clipped to this, the largest finite float.
LARGEST = float(np.finfo(float).max)
# This is far above the rounding error of a sort key, and far below any real difference of two.
_TIE_BREAK = 1e-10


def present(values: np.ndarray) -> np.ndarray:
    """Return the values that are not NaN. It is the same array if none is."""
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def are_whole(values: np.ndarray) -> bool:
    """Return whether all values are whole or missing. The first few settle most columns."""
    return not ((values[:20] % 1 > 0).any() or (present(values) % 1).any())


def equal_to(values: np.ndarray, value: float) -> np.ndarray:
    """Return `values == value`, except that NaN equals NaN."""
    return np.isnan(values) if np.isnan(value) else values == value


def is_constant(values: np.ndarray) -> bool:
    """Return whether values without NaN differ only by rounding, as 0.3 and 0.1 + 0.2 do."""
    low, high = float(values.min()), float(values.max())
    return high - low <= min(2 * np.finfo(float).eps * max(-low, high), 0.5)


def middle(values: np.ndarray) -> Any:
    """Return the lower median, which is one of the values and so loses no precision."""
    rank = (len(values) - 1) // 2
    return np.partition(values, rank)[rank]


def median(values: np.ndarray) -> float:
    """Return the median of values without NaN, halving before adding to avoid overflow."""
    lower, upper = (len(values) - 1) // 2, len(values) // 2
    ordered = np.partition(values, upper)
    low, high = float(ordered[: lower + 1].max()), float(ordered[upper])
    return low if low == high else low / 2 + high / 2


def typical_deviation(deviations: np.ndarray) -> float:
    """Return the median absolute value of the nonzero deviations, or 0 if there are none."""
    sizes = np.abs(deviations[deviations != 0])
    return median(sizes) if len(sizes) else 0.0


def difference(values: np.ndarray, center: np.ndarray | float) -> np.ndarray:
    """Return `values - center`, clipped to the range of finite floats."""
    with np.errstate(over="ignore"):
        shifted = values - center
    return shifted.clip(-LARGEST, LARGEST, out=shifted)


def mean_and_sd(values: np.ndarray, ddof: int = 0) -> tuple[float, float]:
    """Return the mean and standard deviation of values without NaN, without overflow.

    Values that are constant but for rounding get exactly 0, and an empty array gets NaN.
    """
    if not len(values):
        return np.nan, np.nan
    if is_constant(values):
        return float(values[0]), 0.0
    if float(values.max()) - float(values.min()) > LARGEST / 2:
        mean, sd = mean_and_sd(values / 8, ddof)
        return 8 * mean, min(8 * sd, LARGEST)
    # Shifting keeps the digits of 1e9 + small, and dividing keeps 1e200 from overflowing.
    shifted = values - values[0]
    size = max(-shifted.min(), shifted.max())
    shifted /= size
    mean = shifted.mean()
    shifted -= mean
    variance = np.square(shifted, out=shifted).sum() / (len(values) - ddof)
    return float(values[0] + mean * size), max(float(np.sqrt(variance) * size), math.ulp(0))


def median_and_mad(values: np.ndarray, ddof: int = 0) -> tuple[float, float]:
    """Return the median and the normal-consistent MAD, or the standard deviation if that is 0."""
    if not len(values):
        return np.nan, np.nan
    center = median(values)
    mad = median(np.abs(difference(values, center)))
    if is_constant(np.array([abs(center), abs(center) - mad])):
        return center, mean_and_sd(values, ddof)[1]
    return center, min(mad * MAD_TO_SD, LARGEST)


def content_order(standardized: Iterable[np.ndarray]) -> np.ndarray:
    """Return row positions sorted by a weighted sum of their absolute standardized values.

    Each weight is a little different for positive and for negative values, which breaks the ties
    between rows that differ only in signs. So shuffling the table does not change the sequence of
    rows, and negating a column changes it only among such rows.
    """
    key: np.ndarray | float = 0.0
    for j, column in enumerate(standardized):
        weight = np.sqrt(2.0 + j % 97) + _TIE_BREAK * np.sin(j + 1) * np.sign(column)
        key = key + np.abs(column) * weight
    return np.argsort(key)


def spaced_sample(ordered: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Return a systematic sample: `size` evenly spaced items from a random start."""
    if len(ordered) <= size:
        return ordered
    start = np.random.default_rng(seed).random()
    return ordered[((np.arange(size) + start) * (len(ordered) / size)).astype(int)]
