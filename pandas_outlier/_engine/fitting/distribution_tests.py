"""Test whether two samples differ, and whether a sample ends at a hard boundary."""

import math

import numpy as np

# Two samples must differ by this share of their rows, since large ones always differ a little.
_LEAST_DISTANCE = 0.1
# Kolmogorov and Smirnov's statistic passes this by chance about one time in 3,000.
_CRITICAL_VALUE = 2.1
# The band next to a boundary needs this many rows to show a density.
_BAND_ROWS = 30
# It must also hold this many times the rows beyond the boundary, so that those are exceptions.
_BAND_TO_BEYOND = 10
# In a tail, the band after it has at least so many times as many rows.
_THINNING = 2.5
# The smallest value must be within this share of the band's width from the boundary.
_NEAREST = 0.25
# For discrete values it may instead be one step away, with a little room for rounding.
_ONE_STEP = 1.01


def distributions_differ(own: np.ndarray, others: np.ndarray) -> bool:
    """Return whether two sorted samples differ, by a Kolmogorov-Smirnov test.

    The distance between the empirical distribution functions must exceed the critical value by 0.1.
    The critical value is that of the one-sample test, so `others` should be the larger.
    """
    distances = (
        others.searchsorted(own, side) / len(others) - own.searchsorted(own, side) / len(own)
        for side in ("left", "right")
    )
    return bool(
        max(np.abs(distance).max() for distance in distances)
        > _LEAST_DISTANCE + _CRITICAL_VALUE / math.sqrt(len(own))
    )


def has_hard_boundary(differences: np.ndarray) -> bool:
    """Return whether the density of the differences stays high down to 0 and then stops.

    It compares the counts in two bands of equal width just above 0. In a tail that merely thins out
    toward 0, the farther band holds many more rows than the nearer.
    """
    above = np.sort(differences[differences >= 0])
    below = np.count_nonzero(differences < 0)
    if (count := max(_BAND_ROWS, _BAND_TO_BEYOND * int(below))) > len(above) / 2:
        return False
    width = max(float(above[count]), float(above[above > 0][:1].sum()) / 2)
    near, next_to_it = np.diff([0, *above.searchsorted([width, 2 * width], "right")])
    step = np.diff(np.unique(above)).min(initial=width)
    return bool(
        next_to_it < _THINNING * near and above[0] <= max(_NEAREST * width, _ONE_STEP * step)
    )
