"""Centers, spreads and samples that give the same answer in any units and any row order."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

MAD_TO_SD = 1.482602218505602
LARGEST = float(np.finfo(float).max)


def present(values: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def equal_to(values: np.ndarray, value: float) -> np.ndarray:
    """Like ==, except that missing equals missing."""
    return np.isnan(values) if np.isnan(value) else values == value


def is_constant(values: np.ndarray) -> bool:
    """Whether values without NaN differ by rounding error at most, as 0.3 and 0.1 + 0.2 do."""
    low, high = float(values.min()), float(values.max())
    return high - low <= min(2 * np.finfo(float).eps * max(-low, high), 0.5)


def middle(values: np.ndarray) -> Any:
    """The lower median: one of the values, so it neither overflows nor loses a digit."""
    rank = (len(values) - 1) // 2
    return np.partition(values, rank)[rank]


def median(values: np.ndarray) -> float:
    """Of values without NaN. Halving first keeps the mean of the middle two from overflowing."""
    lower, upper = (len(values) - 1) // 2, len(values) // 2
    ordered = np.partition(values, upper)
    low, high = float(ordered[: lower + 1].max()), float(ordered[upper])
    return low if low == high else low / 2 + high / 2


def typical_deviation(deviations: np.ndarray) -> float:
    """The median size of those that are not 0, or 0 if all are."""
    sizes = np.abs(deviations[deviations != 0])
    return median(sizes) if len(sizes) else 0.0


def difference(values: np.ndarray, center: np.ndarray | float) -> np.ndarray:
    """`values - center`, which stops at the largest float."""
    with np.errstate(over="ignore"):
        shifted = values - center
    return shifted.clip(-LARGEST, LARGEST, out=shifted)


def mean_and_sd(values: np.ndarray, ddof: int = 0) -> tuple[float, float]:
    """Of values without NaN. The spread of a constant is exactly 0."""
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
    """The MAD is scaled to match a standard deviation, which replaces it where it is 0."""
    if not len(values):
        return np.nan, np.nan
    center = median(values)
    mad = median(np.abs(difference(values, center)))
    if is_constant(np.array([abs(center), abs(center) - mad])):
        return center, mean_and_sd(values, ddof)[1]
    return center, min(mad * MAD_TO_SD, LARGEST)


def content_order(standardized: Iterable[np.ndarray]) -> np.ndarray:
    """An order of the rows that follows from their values, so that shuffling does not change it."""
    key: np.ndarray | float = 0.0
    for j, column in enumerate(standardized):
        key = key + np.abs(column) * np.sqrt(2.0 + j % 97)
    return np.argsort(key)


def spaced_sample(ordered: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Evenly spaced items from a random start: repeated rows keep their share of the sample."""
    if len(ordered) <= size:
        return ordered
    start = np.random.default_rng(seed).random()
    return ordered[((np.arange(size) + start) * (len(ordered) / size)).astype(int)]
