"""Whether two samples differ, and whether one ends at a hard edge."""

import math

import numpy as np


def are_apart(own: np.ndarray, others: np.ndarray) -> bool:
    """Kolmogorov and Smirnov's test of two sorted samples, with some slack for large ones."""
    lags = (
        others.searchsorted(own, side) / len(others) - own.searchsorted(own, side) / len(own)
        for side in ("left", "right")
    )
    return bool(max(np.abs(lag).max() for lag in lags) > 0.1 + 2.1 / math.sqrt(len(own)))


def has_an_edge(differences: np.ndarray) -> bool:
    """Whether they are thick right down to 0 and then stop. A tail thins out on its way there."""
    above, below = np.sort(differences[differences >= 0]), np.count_nonzero(differences < 0)
    if (count := max(30, 10 * int(below))) > len(above) / 2:
        return False
    width = max(float(above[count]), float(above[above > 0][:1].sum()) / 2)
    near, next_to_it = np.diff([0, *above.searchsorted([width, 2 * width], "right")])
    step = np.diff(np.unique(above[: 20 * count])).min(initial=width)
    return bool(next_to_it < 2.5 * near and above[0] <= max(width / 4, 1.01 * step))
