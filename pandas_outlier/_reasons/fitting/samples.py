"""Whether two samples differ, and whether one ends at a hard edge."""

import math

import numpy as np

# Two samples must differ by this share of their rows, since large ones always differ a little.
_LEAST_LAG = 0.1
# Kolmogorov and Smirnov's statistic passes this by chance about one time in 3,000.
_CRITICAL_LAG = 2.1
# The band next to an edge holds so many rows, and so many times those beyond the edge.
_BAND_ROWS, _BAND_TO_BEYOND = 30, 10
# In a tail, the band after it has at least so many times as many rows.
_THINNING = 2.5
# The nearest row is within this share of the band from the edge, or within a step and a little.
_NEAREST, _ONE_STEP = 0.25, 1.01


def are_apart(own: np.ndarray, others: np.ndarray) -> bool:
    """Kolmogorov and Smirnov's test of two sorted samples, with some slack for large ones."""
    lags = (
        others.searchsorted(own, side) / len(others) - own.searchsorted(own, side) / len(own)
        for side in ("left", "right")
    )
    return bool(
        max(np.abs(lag).max() for lag in lags) > _LEAST_LAG + _CRITICAL_LAG / math.sqrt(len(own))
    )


def has_an_edge(differences: np.ndarray) -> bool:
    """Whether they are thick right down to 0 and then stop. A tail thins out on its way there."""
    above, below = np.sort(differences[differences >= 0]), np.count_nonzero(differences < 0)
    if (count := max(_BAND_ROWS, _BAND_TO_BEYOND * int(below))) > len(above) / 2:
        return False
    width = max(float(above[count]), float(above[above > 0][:1].sum()) / 2)
    near, next_to_it = np.diff([0, *above.searchsorted([width, 2 * width], "right")])
    step = np.diff(np.unique(above)).min(initial=width)
    return bool(
        next_to_it < _THINNING * near and above[0] <= max(_NEAREST * width, _ONE_STEP * step)
    )
