"""Recognize the columns of a one-hot encoded category, which must change together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

# Binary columns that never overlap are one category if independence predicts more overlaps.
_OVERLAPS = 10


def find_parts(frame: pd.DataFrame) -> list[list[int]]:
    """Return the column positions of each part: a single column, or a one-hot encoded category."""
    flags = {
        j: own for j in range(frame.shape[1]) if (own := _as_flag(frame.iloc[:, j])) is not None
    }
    parts = list(_exclusive(flags, [str(label) for label in frame.columns]))
    return sorted(parts + [[j] for j in range(frame.shape[1]) if j not in flags])


def _as_flag(series: pd.Series) -> np.ndarray | None:
    """Return where a two-valued column has its higher value, or None for any other column.

    The values need not be 0 and 1, since indicators are often scaled with the other columns.
    """
    if series.dtype.kind not in "biuf":
        return None
    values = series.to_numpy(dtype=float, na_value=np.nan)
    is_on = values > values.min()
    return is_on if (values == np.where(is_on, values.max(), values.min())).all() else None


def _exclusive(flags: dict[int, np.ndarray], labels: Sequence[str]) -> Iterator[list[int]]:
    """Yield groups of mutually exclusive binary columns that share a prefix or are adjacent.

    Every column is in exactly one group, which may hold no other.
    """
    left = list(flags)
    while left:
        first, *rest = left
        run = _never_together(
            flags, first, [j for j in rest if _share_a_stem(labels[first], labels[j])]
        )
        if len(run) == 1:
            run = _side_by_side(flags, first, rest)
        yield run
        left = [j for j in left if j not in run]


def _never_together(flags: dict[int, np.ndarray], first: int, others: list[int]) -> list[int]:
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


def _share_a_stem(first: str, second: str) -> bool:
    """Return whether two labels share a prefix, as plan_gold and plan_basic do.

    A ColumnTransformer's prefix, as in cat__plan_gold and cat__region_north, does not count.
    """
    return any(
        first[: at + 1] == second[: at + 1]
        for at in range(1, len(first))
        if first[at] in "_=.: " and first[at - 1 : at + 2].count("_") < 2
    )
