"""Sort rows into the groups that the reference rows form, and sum up each group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


class Grouping:
    """Groups are numbered from 0. Rows in none of them get the number `count`."""

    def __init__(self, keys: Sequence[np.ndarray]) -> None:
        self._known: list[tuple[pd.Index, pd.Index]] = []
        codes = np.zeros(len(keys[0]), dtype=np.int64)
        for key in keys:
            own, values = pd.factorize(key, use_na_sentinel=False)
            codes, pairs = pd.factorize(codes * len(values) + own)
            self._known.append((pd.Index(values), pd.Index(pairs)))
        self.count = len(pairs)

    def codes(self, keys: Sequence[np.ndarray]) -> np.ndarray:
        codes = np.zeros(len(keys[0]), dtype=np.int64)
        for key, (values, pairs) in zip(keys, self._known, strict=True):
            own = values.get_indexer(pd.Index(key))
            codes = pairs.get_indexer(pd.Index(np.where(own < 0, -1, codes * len(values) + own)))
        return np.where(codes < 0, self.count, codes)


def group_medians(ordered: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`ordered` values ascend, and `sizes` counts each code's. An empty group gets 0."""
    if not len(ordered):
        return np.zeros(len(sizes))
    narrow = codes.astype(np.uint16) if len(sizes) < 2**16 else codes  # Sorts in linear time.
    grouped, starts = ordered[np.argsort(narrow, kind="stable")], np.cumsum(sizes) - sizes
    middles = (grouped.take(starts + rank, mode="clip") for rank in ((sizes - 1) // 2, sizes // 2))
    return np.where(sizes > 0, sum(middles) / 2, 0.0)


def group_spreads(
    deviations: np.ndarray, codes: np.ndarray, count: int, weight: float, least: float
) -> np.ndarray:
    """Each group's mean absolute deviation, drawn toward the common one as if by `weight` rows.

    A deviation counts only up to a few times its group's spread, so that errors do not hide.
    """
    sizes, rows = np.abs(deviations), np.bincount(codes, minlength=count)
    common = max(float(np.minimum(sizes, np.quantile(sizes, 0.9)).mean()), least)
    spreads = np.full(count, common)
    for _ in range(3):
        capped = np.minimum(sizes, 3.5 * spreads[codes])
        spreads = (np.bincount(codes, capped, count) + weight * common) / (rows + weight)
    return np.maximum(spreads, least)
