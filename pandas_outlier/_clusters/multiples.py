"""A column and its rounded multiple, such as minutes and their charge, say the same."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, present, spaced_sample
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._table.clusters import NOISE
from pandas_outlier._table.column import Column

# Ranks on a sample pick the pairs that are worth checking on all rows. No one row sways them.
_SAMPLED_ROWS, _AGREEMENT = 1_000, 0.99
# The line is only estimated, so a row may lie this many times its rounding from it.
_SLACK, _ROUNDINGS = 1.25, 64


def find_multiples(clustering: Clustering, among: Sequence[int], run: Run) -> dict[int, int]:
    """For each column that repeats another of these, that other one. It is the finer of the two."""
    columns, rows = clustering.columns, np.flatnonzero(clustering.codes >= NOISE)
    numbers = [j for j in among if not columns[j].is_category]
    if len(numbers) < 2:
        return {}
    keys = (np.nan_to_num(clustering.scalings[j](columns[j].values[rows])) for j in numbers[:3])
    sample = spaced_sample(rows[content_order(keys)], _SAMPLED_ROWS, seed=0)
    ranks = pd.DataFrame({j: columns[j].values[sample] for j in numbers}).rank()
    scaled = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()
    agrees = np.abs(scaled.T @ scaled) > _AGREEMENT * ranks.count().to_numpy()
    repeats: dict[int, int] = {}
    # With as many distinct values, the rounded column is the one with the uneven, smaller steps.
    steps = [_least_step(clustering.scalings[j](columns[j].values[sample])) for j in numbers]
    finest_first = np.lexsort((-np.round(steps, 9), -ranks.nunique().to_numpy())).tolist()
    for place, slot in enumerate(finest_first):
        run.check()
        j = numbers[slot]
        for other in (numbers[finer] for finer in finest_first[:place] if agrees[slot, finer]):
            pair = [(columns[k].take(rows), clustering.scalings[k]) for k in (other, j)]
            if other not in repeats and _are_multiples(*pair[0], *pair[1]):
                repeats[j] = other
                break
    return repeats


def _are_multiples(first: Column, scale: Scaling, second: Column, other_scale: Scaling) -> bool:
    """Every row lies on one line, but for the rounding of its two values."""
    if (first.missing != second.missing).any():
        return False
    x, y = scale(present(first.values)), other_scale(present(second.values))
    slope = float(x @ y / (x @ x)) if x.any() else 0.0
    rounding = abs(slope) * _rounding(first, scale, x) + _rounding(second, other_scale, y)
    return bool(slope and (np.abs(y - slope * x) <= _SLACK * rounding).all())


def _rounding(column: Column, scale: Scaling, scaled: np.ndarray) -> np.ndarray:
    """Half of the column's least step, and the float's own error."""
    size = np.abs(scaled) + abs(scale.center) / scale.unit
    return _least_step(scaled) / 2 + _ROUNDINGS * column.field.epsilon * size


def _least_step(values: np.ndarray) -> float:
    steps = np.diff(np.unique(present(values)))
    return float(steps.min()) if len(steps) else 0.0
