"""Recognize the columns of a one-hot encoded category, which must change together."""

import re

import numpy as np
import pandas as pd

# Binary columns that never overlap are one category if independence predicts more overlaps.
_OVERLAPS = 10


def find_parts(frame: pd.DataFrame) -> list[list[int]]:
    """Return the column positions of each part: a single column, or a one-hot encoded category.

    A category is a group of mutually exclusive binary columns that share a prefix or are adjacent.
    """
    indicators = [_as_indicator(series) for _, series in frame.items()]
    flags = {j: own for j, own in enumerate(indicators) if own is not None}
    parts = [[j] for j in range(len(indicators)) if j not in flags]
    prefixes = {j: _prefixes(str(frame.columns[j])) for j in flags}
    while flags:
        first, *rest = flags
        part = _never_together(flags, first, [j for j in rest if prefixes[first] & prefixes[j]])
        parts.append(part if part[1:] else _side_by_side(flags, first, rest))
        flags = {j: flags[j] for j in rest if j not in parts[-1]}
    return sorted(parts)


def _as_indicator(series: pd.Series) -> np.ndarray | None:
    """Return where a two-valued column has its higher value, or None for any other column.

    The values need not be 0 and 1, since indicators are often scaled with the other columns.
    """
    if series.dtype.kind not in "biuf":
        return None
    values = series.to_numpy(dtype=float, na_value=np.nan)
    is_on = values > values.min()
    return is_on if (values == np.where(is_on, values.max(), values.min())).all() else None


def _never_together(flags: dict[int, np.ndarray], first: int, others: list[int]) -> list[int]:
    """Return `first` and those of the other indicators that are never on in the same row."""
    run, on = [first], flags[first]
    for j in others:
        if not on.all() and not (on & flags[j]).any():
            run, on = [*run, j], on | flags[j]
    return run


def _side_by_side(flags: dict[int, np.ndarray], first: int, others: list[int]) -> list[int]:
    """Return the adjacent, mutually exclusive columns from `first` on, if they form a category.

    They must cover all rows or, where a level was dropped, be too frequent to avoid each other by
    chance. Otherwise only `first` is returned.
    """
    run = [j for slot, j in enumerate(_never_together(flags, first, others)) if j == first + slot]
    counts, rows = np.array([flags[j].sum() for j in run]), len(flags[first])
    by_chance = (counts.sum() ** 2 - np.square(counts).sum()) / 2 / rows
    return run if counts.sum() == rows or by_chance > _OVERLAPS else [first]


def _prefixes(label: str) -> set[str]:
    """Return the starts of a label up to each separator, such as "plan_" for plan_gold.

    A ColumnTransformer's prefix, as in cat__plan_gold and cat__region_north, does not count.
    """
    return {label[: found.end()] for found in re.finditer("(?<=[^_])_(?!_)|(?<=.)[=.: ]", label)}
