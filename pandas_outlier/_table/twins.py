"""Find numeric columns that are the same up to units and sign, such as x and 2 * x."""

import math
from collections.abc import Sequence

import numpy as np

from pandas_outlier._table.column import Column


def find_twins(columns: Sequence[Column], rows: np.ndarray) -> list[list[int]]:
    sample = rows[:: max(1, len(rows) // 2_000)]
    weights = np.random.default_rng(0).normal(size=(len(sample), 3))

    def projections(column: Column) -> list[float]:
        values = column.values[sample]
        known = ~np.isnan(values)
        shifted = values[known] - values[known][:1]
        return (np.abs(shifted @ weights[known]) / (np.abs(shifted).max(initial=0) or 1)).tolist()

    # Twins have the same projections, so only columns that sort close together can be twins.
    found: list[tuple[list[float], list[int]]] = []
    for at, j in sorted((projections(c), j) for j, c in enumerate(columns) if not c.is_category):
        near = (group for other, group in found[-50:] if math.dist(at, other) < 1e-2)
        group = next((g for g in near if _are_twins(columns[g[0]], columns[j], sample, rows)), None)
        if group is None:
            found.append((at, [j]))
        else:
            group.append(j)
    return [group for _, group in found if len(group) > 1]


def _are_twins(first: Column, second: Column, sample: np.ndarray, rows: np.ndarray) -> bool:
    return _on_a_line(first, second, sample, if_flat=True) and _on_a_line(
        first, second, rows, False
    )


def _on_a_line(first: Column, second: Column, rows: np.ndarray, if_flat: bool) -> bool:
    x, y = first.values[rows], second.values[rows]
    if (np.isnan(x) != np.isnan(y)).any():
        return False
    x, y = x[~np.isnan(x)], y[~np.isnan(y)]
    if not len(x) or x.min() == x.max():
        return if_flat
    low, high = x.argmin(), x.argmax()
    run, rise = x[high] - x[low], y[high] - y[low]
    if rise == 0:
        return False
    rounding = first.field.epsilon * np.abs(x).max() / run + second.field.epsilon * np.abs(
        y
    ).max() / abs(rise)
    error = np.abs((x - x[low]) / run - (y - y[low]) / rise).max()
    return bool(error <= min(64 * rounding, 1e-3))
