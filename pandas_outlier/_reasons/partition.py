"""Sort rows into the groups that the reference rows form, and sum up each group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


class Partition:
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


def group_medians(
    values: np.ndarray, codes: np.ndarray, count: int, is_sorted: bool = False
) -> np.ndarray:
    """Of values without NaN. An empty group gets NaN."""
    if not len(values):
        return np.full(count, np.nan)
    if not is_sorted:
        order = np.argsort(values)
        values, codes = values[order], codes[order]
    sizes = np.bincount(codes, minlength=count)
    narrow = codes.astype(np.uint16) if count < 2**16 else codes  # Sorts in linear time.
    grouped, starts = values[np.argsort(narrow, kind="stable")], np.cumsum(sizes) - sizes
    middles = (grouped.take(starts + rank, mode="clip") for rank in ((sizes - 1) // 2, sizes // 2))
    return np.where(sizes > 0, sum(middles) / 2, np.nan)


def robust_spread(deviations: np.ndarray) -> float:
    """Like a standard deviation, from the 70% of the rows that no crowd of errors reaches."""
    if not len(deviations):
        return 0.0
    rank = int(0.7 * len(deviations))
    return float(np.partition(np.abs(deviations), rank)[rank]) / 1.04


def group_spreads(deviations: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """Like each group's standard deviation, where far rows count little, and wild ones not at all.

    Every group borrows the common spread, as if it had seen that in four more rows.
    """
    if count == 1 or not len(deviations):
        return np.full(count, robust_spread(deviations))
    sizes, common = np.abs(deviations), robust_spread(deviations) / 1.25
    kept, capped = np.ones(len(sizes), dtype=bool), sizes
    for _ in range(4):
        sums, rows = np.bincount(codes, capped, count), np.bincount(codes, kept, count)
        means = (sums + 4 * common) / (rows + 4)
        own = means[codes]
        kept = sizes <= 5.5 * own
        capped = np.minimum(sizes, 3.5 * own) * kept
        common = float(capped.sum()) / max(1, int(kept.sum()))
    return 1.26 * means
