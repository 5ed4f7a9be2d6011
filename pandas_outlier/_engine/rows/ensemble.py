"""Score whole rows with an ensemble of an isolation forest and nearest-neighbor distances.

The forest finds rows that are easy to split off, and the distances find rows in sparse regions.
Each misses some of what the other finds.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import median, spaced_sample
from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS, Rows
from pandas_outlier._engine.group_statistics import FLOATS_AT_ONCE, NEGLIGIBLE, robust_spread
from pandas_outlier._engine.model import score_chunks
from pandas_outlier._engine.tail_model import fit_tail_model
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._geometry.scaling import fit_z_scores
from pandas_outlier._table.column import context_codes

# The detectors are fitted on a sample, since the scores hardly change with more rows.
_FITTED_ROWS = 4_000
# They hardly change with more trees either.
_TREES = 200
# The neighbors are this share of the sample, so that a small cluster of outliers still stands out.
_NEIGHBOR_SHARE = 0.02
# A small table still gets this many, since a sampled row is its own first neighbor.
_LEAST_NEIGHBORS = 6
# Scores that differ by less than this share of their median do not differ.
_LEAST_SPREAD = 0.01
# The forest works in float32. Rounding settles ties alike in any units and order of rows.
_DECIMALS = 5


def ensemble_scores(rows: Rows, targets: Sequence[int], seed: int, run: Run) -> np.ndarray:
    """Return each row's anomaly score, the mean of two detectors' signed `-log p`.

    Each detector's raw scores are robustly standardized and calibrated by `fit_tail_model`, which
    puts them on one scale. A score is negative where the row is more ordinary than the median row.
    The detectors see the features `targets`, and are fitted on a sample of all rows. A sampled row
    is its own first neighbor, which lowers its mean distance by one part in k.
    """
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import NearestNeighbors

    points = _points(rows, targets, run)
    order = in_content_order(rows.features + rows.keys, np.ones(len(rows), dtype=bool), run)
    sample = points[spaced_sample(order, _FITTED_ROWS, seed)]
    forest = run.wait_for(
        lambda: IsolationForest(n_estimators=_TREES, random_state=seed).fit(sample)
    )
    k = min(len(sample), max(_LEAST_NEIGHBORS, int(_NEIGHBOR_SHARE * len(sample))))
    neighbors = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(sample)
    chunks = np.array_split(points, 1 + len(rows) * max(k, points.shape[1]) // FLOATS_AT_ONCE)
    run.stage("Seeking far rows", 2 * len(rows))
    by_forest = -score_chunks(forest.score_samples, chunks, run)
    by_distance = score_chunks(partial(_mean_distances, neighbors), chunks, run)
    return ((_calibrated(by_forest) + _calibrated(by_distance)) / 2).round(_DECIMALS)


def _mean_distances(neighbors: Any, points: np.ndarray) -> np.ndarray:
    """Return each point's mean distance to its k nearest sampled rows."""
    return neighbors.kneighbors(points.astype(float))[0].mean(axis=1)


def _calibrated(scores: np.ndarray) -> np.ndarray:
    """Return a detector's scores as `-log p`, with a minus sign for those below the median."""
    center = median(scores)
    spread = max(robust_spread(scores - center), _LEAST_SPREAD * center, NEGLIGIBLE)
    deviations = (scores - center) / spread
    return np.sign(deviations) * fit_tail_model(deviations).neg_log_p(deviations)


def _points(rows: Rows, targets: Sequence[int], run: Run) -> np.ndarray:
    """Return the matrix that the detectors see, with a row for each row of the table.

    A number becomes its z-score within its context, or 0 if missing. A category, and whether a
    number is missing, become the centered negative log of their frequency.
    """
    contexts = context_codes(rows.context)
    axes = []
    for j in targets:
        run.check()
        column = rows.features[j]
        if column.is_category or column.missing.any():
            levels = column.values if column.is_category else column.missing.astype(int)
            axes.append(_centered(-np.log(np.bincount(levels)[levels]), contexts))
        if not column.is_category:
            scores = _centered(fit_z_scores(column)(column.values), contexts, standardize=True)
            axes.append(np.nan_to_num(scores))
    return np.column_stack(axes)


def _centered(
    values: np.ndarray, contexts: np.ndarray | None, standardize: bool = False
) -> np.ndarray:
    """Return float32 values centered within each context, and scaled if `standardize` is set.

    Small contexts are only centered, on the overall mean. Without contexts, the values are only
    rounded.
    """
    if contexts is not None:
        groups = pd.Series(values).groupby(contexts)
        is_large = groups.transform("count") >= LEAST_CONTEXT_ROWS
        spread = groups.transform("std").where(lambda sd: sd > 0, 1.0) if standardize else 1.0
        values = np.where(
            is_large, (values - groups.transform("mean")) / spread, values - np.nanmean(values)
        )
    return values.round(_DECIMALS).astype(np.float32)
