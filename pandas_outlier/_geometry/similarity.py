"""Score how much more a row resembles the known outliers than the normal rows, in one subspace."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, spaced_sample
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.space import Space
from pandas_outlier._table.column import combined_codes

# More neighbors than this smooth a density no further, and only take longer.
_MOST_NEIGHBORS = 20
# This many normal rows are enough to tell on which side of them a row lies.
_LANDMARKS = 64
# Rows are scored in chunks of this many, to limit memory.
_ROWS_AT_ONCE = 50_000


def similarity(
    space: Space, normal: np.ndarray, outliers: np.ndarray, rows: np.ndarray, run: Run
) -> np.ndarray:
    """Return a score from 0 to 1 for each of `rows`, by all the columns of the space.

    The score is `a / (a + b) * s`. Here a and b are the mean distances to the k nearest normal rows
    and outliers, as in a k-nearest-neighbor density ratio, where k is the square root of a class's
    size. Both are reduced by the distance to the nearest row of all, or else the ratio would tend
    to one half far from the data. Where both are then 0, the ratio is the share of outliers among
    the identical rows.

    A long tail is sparse, so the ratio can be high in it even on the side opposite the outliers.
    There s is about 0: it is the share of normal rows that are no nearer than the nearest outlier.

    A row is compared with the normal rows of its own context, but with the outliers of every
    context, each taken relative to its group. A row that is itself among `normal` or `outliers` is
    left out of its own score, together with the rows that repeat one of its readings.
    """
    pooled, columns = space.centered_in_groups(normal), tuple(range(len(space.values)))
    to_normal, to_nearest_normal = _mean_distances(space, normal, rows, run)
    to_outliers, to_nearest = _mean_distances(pooled, outliers, rows, run)
    least = np.minimum(to_nearest_normal, to_nearest)
    with np.errstate(invalid="ignore"):
        a, b = (to_normal - least).clip(0), (to_outliers - least).clip(0)
        ratio = a / (a + b)
    is_tied, is_alone = a + b <= space.tolerance(columns), np.isinf(to_normal)
    # In a context without normal rows, all that is known is whether it holds outliers.
    for is_undefined, identical in [(is_tied, True), (is_alone, False)]:
        if is_undefined.any():
            ratio[is_undefined] = _outlier_share(
                space, normal, outliers, rows[is_undefined], identical
            )
    farther = np.ones(len(rows))  # Starting at 1 keeps the score above 0, so that it still ranks.
    landmarks = spaced_sample(normal[content_order(pooled.values[:, normal])], _LANDMARKS, 0)
    for landmark in landmarks:
        run.check()
        distances = pooled.root(pooled.summed(columns, rows, landmark[None]))
        farther += distances + pooled.tolerance(columns) >= to_nearest
    return ratio * farther / (1 + len(landmarks))


def _mean_distances(
    space: Space, among: np.ndarray, rows: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's mean distance to its k nearest other rows of `among`, and the least.

    With fewer than k of them in reach the mean is over those, and with none it is infinite.
    """
    k, columns = min(round(len(among) ** 0.5), _MOST_NEIGHBORS), tuple(range(len(space.values)))
    order = np.append(among, np.setdiff1d(rows, among))
    slots = np.empty(space.values.shape[1], dtype=int)
    slots[order] = np.arange(len(order))
    neighbors = Neighbors(space.excerpt(columns, order), columns, len(among), k + 1, run)
    means, least = [], []
    for chunk in np.array_split(slots[rows], 1 + len(rows) // _ROWS_AT_ONCE):
        found = neighbors.distances(chunk)
        found = np.where(chunk[:, None] < len(among), found[:, 1:], found[:, :-1])
        means.append(np.ma.masked_invalid(found).mean(axis=1).filled(np.inf))
        least.append(found[:, 0].copy())
    return np.concatenate(means), np.concatenate(least)


def _outlier_share(
    space: Space, normal: np.ndarray, outliers: np.ndarray, rows: np.ndarray, identical: bool
) -> np.ndarray:
    """Return the share of outliers among the other rows of the context, or `identical` ones."""
    keys = [np.zeros(space.values.shape[1]) if space.groups is None else space.groups]
    codes = combined_codes([*keys, *space.values, *space.missing.values()] if identical else keys)
    usual, odd = (
        np.bincount(codes[among], minlength=len(codes))[codes[rows]] - np.isin(rows, among)
        for among in (normal, outliers)
    )
    return odd / np.maximum(usual + odd, 1)
