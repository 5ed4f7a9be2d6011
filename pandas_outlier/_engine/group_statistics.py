"""Assign rows to groups, and compute robust centers and scales for each group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._engine.coding import MAX_CONTAMINATION

# Amounts that agree to so many decimals differ only by the computer's rounding. Rounding them
# settles ties alike in any units and any order of rows.
DECIMALS = 9
# A difference of amounts below this is such a rounding error.
NEGLIGIBLE = 10.0**-DECIMALS
# A divisor is raised to this, so that 0 / 0 is 0.
TINY = float(np.finfo(float).tiny)
# Large arrays are worked on in pieces of about so many numbers.
FLOATS_AT_ONCE = 1_000_000
# So many standard deviations, which one normal row in 2,000 passes.
FAR = 3.5
# For normal errors, the standard deviation is about this many mean absolute deviations.
MEAN_SIZE_TO_SD = 1.25
# The 70th percentile of the absolute value of a standard normal variable.
_NORMAL_PERCENTILE = 1.04
# A group's scale is shrunk toward the pooled one, which weighs as much as this many rows.
_PRIOR_ROWS = 4
# A deviation beyond this many times its group's mean absolute deviation is left out.
_REJECTED = 5.5
# An extreme outlier masks milder ones for a pass. With fewer passes, tight groups raise alarms.
_PASSES = 4


class Partition:
    """Number the distinct combinations of some keys from 0. Unseen ones get the code `count`."""

    def __init__(self, keys: Sequence[np.ndarray]) -> None:
        """Learn the combinations, one key at a time, so that codes never overflow."""
        self._known: list[tuple[pd.Index, pd.Index]] = []
        codes = np.zeros(len(keys[0]), dtype=np.int64)
        for key in keys:
            own, values = pd.factorize(key, use_na_sentinel=False)
            codes, pairs = pd.factorize(codes * len(values) + own)
            self._known.append((pd.Index(values), pd.Index(pairs)))
        self.count = len(pairs)

    def codes(self, keys: Sequence[np.ndarray]) -> np.ndarray:
        """Return the number of each row's combination of keys, or `count` for an unseen one."""
        codes = np.zeros(len(keys[0]), dtype=np.int64)
        for key, (values, pairs) in zip(keys, self._known, strict=True):
            own = values.get_indexer(pd.Index(key))
            codes = pairs.get_indexer(pd.Index(np.where(own < 0, -1, codes * len(values) + own)))
        return np.where(codes < 0, self.count, codes)


def group_medians(
    values: np.ndarray, codes: np.ndarray, count: int, is_sorted: bool = False
) -> np.ndarray:
    """Return the median of each of `count` groups, or NaN if it is empty. No value may be NaN."""
    if not len(values):
        return np.full(count, np.nan)
    if not is_sorted:
        order = np.argsort(values)
        values, codes = values[order], codes[order]
    sizes = np.bincount(codes, minlength=count)
    narrow = codes.astype(np.min_scalar_type(count))  # Small integers sort in linear time.
    grouped = values[np.argsort(narrow, kind="stable")]
    starts = np.cumsum(sizes) - sizes
    middles = (grouped.take(starts + rank, mode="clip") for rank in ((sizes - 1) // 2, sizes // 2))
    return np.where(sizes > 0, sum(middles) / 2, np.nan)


def robust_spread(deviations: np.ndarray) -> float:
    """Return a robust standard deviation: the 70th percentile of the sizes, rescaled.

    This is like the MAD, with a breakdown point of 30% instead of 50%. The deviations must be
    centered already.
    """
    if not len(deviations):
        return 0.0
    rank = int((1 - MAX_CONTAMINATION) * len(deviations))
    return float(np.partition(np.abs(deviations), rank)[rank]) / _NORMAL_PERCENTILE


def group_spreads(deviations: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """Return a robust standard deviation for each of `count` groups of centered deviations.

    It is an iterated mean absolute deviation, in which large deviations are winsorized, extreme
    ones are dropped, and each group is shrunk toward the pooled value.
    """
    if count == 1 or not len(deviations):
        return np.full(count, robust_spread(deviations))
    sizes = np.abs(deviations)
    common = robust_spread(deviations) / MEAN_SIZE_TO_SD
    kept = np.ones(len(sizes), dtype=bool)
    capped = sizes
    for _ in range(_PASSES):
        sums = np.bincount(codes, capped, count)
        rows = np.bincount(codes, kept, count)
        means = (sums + _PRIOR_ROWS * common) / (rows + _PRIOR_ROWS)
        own = means[codes]
        kept = sizes <= _REJECTED * own
        capped = np.where(kept, np.minimum(sizes, FAR * own), 0)
        common = float(capped.sum()) / max(1, int(kept.sum()))
    return MEAN_SIZE_TO_SD * means
