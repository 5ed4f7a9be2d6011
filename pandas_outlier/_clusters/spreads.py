"""Estimate the centers and spreads that `score` measures rows by.

A cluster's plain standard deviation fails in three ways. A gross value inflates it, and so masks
itself. In a small or nearly constant cluster it may be close to 0, so that a trivial difference
looks huge. And a few extreme rows that have a cluster to themselves look ordinary in it. Where none
of this happens, the estimates here are the plain mean and standard deviation.
"""

import math
from collections.abc import Sequence

import numpy as np

from pandas_outlier._common.statistics import difference, mean_and_sd, median
from pandas_outlier._table.field import DOUBLE_EPSILON

# A cluster of fewer rows may be just a handful of outliers. In a long table the limit is higher.
_TINY_ROWS = 10
# It is only tiny if a typical cluster is this many times as large, since all may be small.
_TINY_RATIO = 5
# A value is gross beyond this many bulk radii. For 100 normal values, that is about 5 sd.
_GROSS = 3
# The other clusters' spread counts as much as this many values of the cluster's own.
_PRIOR_ROWS = 4
# However large a cluster is, a difference under this share of the others' spread is trivial.
_LEAST_BORROWED = 0.05
# The others' spread is this quantile of theirs. Unlike a mean, it ignores one very wide cluster.
_POOLED_QUANTILE = 0.75


def scored_clusters(members: Sequence[np.ndarray]) -> list[int]:
    """Return the clusters that are neither singletons nor tiny.

    As in the cluster-based local outlier factor (He, Xu and Deng, 2003), the rows of a tiny
    cluster are scored against the nearest large one. The typical size is that of the median row's
    cluster. The limit grows with its square root: it is 10 rows up to 400, and 50 at 10,000.
    """
    sizes = np.array([len(rows) for rows in members])
    typical = np.median(np.repeat(sizes, sizes))
    least = min(max(_TINY_ROWS, math.sqrt(typical) / 2), typical / _TINY_RATIO)
    return np.flatnonzero(sizes >= max(2, least)).tolist()


def resistant_moments(samples: Sequence[np.ndarray]) -> list[tuple[float, float]]:
    """Return a center and a spread for each cluster's values in one column, which have no NaN.

    They are the mean and the standard deviation after gross values are rejected. A value is gross
    if it lies more than three bulk radii from the cluster's median.

    Both the radius and the spread are at least `4 / (4 + m)` of those of the other clusters, where
    m counts the cluster's values that differ from its median. Tied values say nothing about the
    size of an ordinary difference, so a large cluster that is nearly constant borrows as much as a
    small one does.
    """
    distances = list(map(_distances_from_median, samples))
    varying = np.array(list(map(np.count_nonzero, distances)))
    radii = _with_floor([_bulk_radius(own[own > 0]) for own in distances], varying)
    means, spreads = zip(
        *(
            mean_and_sd(values[own / _GROSS <= radius], ddof=1)
            for values, own, radius in zip(samples, distances, radii, strict=True)
        ),
        strict=True,
    )
    return list(zip(means, _with_floor(spreads, varying), strict=True))


def _distances_from_median(values: np.ndarray) -> np.ndarray:
    """Return absolute deviations from the median, with 0 where they are only rounding error."""
    center = median(values) if len(values) else 0.0
    distances = np.abs(difference(values, center))
    return distances * (distances > 2 * DOUBLE_EPSILON * abs(center))


def _bulk_radius(distances: np.ndarray) -> float:
    """Return the largest of n distances but for the top `sqrt(n)`.

    So that many gross values cannot mask each other, while a large cluster keeps its natural tail.
    """
    count = len(distances)
    rank = count - 1 - min(math.isqrt(count), count // 2)
    return np.partition(distances, rank)[rank] if count else 0.0


def _with_floor(spreads: Sequence[float], varying: np.ndarray) -> list[float]:
    """Raise each spread to its share of the pooled one, in which it counts `varying` times."""
    if not varying.any():
        return list(spreads)
    pooled = np.quantile(np.repeat(spreads, varying), _POOLED_QUANTILE, method="lower")
    borrowed = (_PRIOR_ROWS / (_PRIOR_ROWS + varying)).clip(_LEAST_BORROWED)
    return np.maximum(spreads, borrowed * pooled).tolist()
