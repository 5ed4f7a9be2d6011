"""Select predictors by forward stepwise regression, and solve weighted least squares.

A regression is fitted several times for every column, so all share one Gram matrix. scikit-learn's
orthogonal matching pursuit takes no row mask, and does not renormalize a candidate after projecting
out the chosen ones, which is what finds the last term of an exact sum.
"""

import numpy as np

from pandas_outlier._engine.group_statistics import NEGLIGIBLE, TINY

# A predictor that takes a smaller share off the error changes no verdict.
_LEAST_GAIN = 0.005
# Gains this close are equal but for rounding. The first then wins, in any units and row order.
_TIE = 1 - 1e-7
# Added to the diagonal, so that an exact fit can be inverted too.
_RIDGE = 1e-11


class Design:
    """Hold candidate predictors, with shape `(n_predictors, n_rows)`, and their Gram matrix."""

    def __init__(self, values: np.ndarray) -> None:
        self._by_row = np.ascontiguousarray(values.T)
        self._values = values
        self._products = values @ values.T if len(values) < len(values.T) else None
        self._sums = values.sum(axis=1)
        self._squares = np.einsum("ij,ij->i", values, values)

    def forward_select(
        self, target: np.ndarray, rows: np.ndarray, allowed: np.ndarray, most: int, least_f: float
    ) -> np.ndarray:
        """Return the positions of the predictors that forward selection takes, in that order.

        The regression has an intercept, and uses the rows in the mask `rows` and the predictors in
        the mask `allowed`. Each step adds the predictor that lowers the residual sum of squares
        most. It stops at `most` predictors, when the F statistic to enter is not above `least_f`,
        or when the gain is under 0.5%. Candidates are orthogonalized by Cholesky updates of the
        Gram matrix, so nothing is refitted.
        """
        count = int(np.count_nonzero(rows))
        # If most rows are in use, it is less work to subtract the others' products.
        products = self._products if 2 * count > len(rows) else None
        part = self._by_row[rows if products is None else ~rows]
        sums = part.sum(axis=0)
        squares = np.einsum("ij,ij->j", part, part)
        if products is not None:
            sums = self._sums - sums
            squares = self._squares - squares
        centered = np.where(rows, target - target[rows].mean(), 0)
        covariances = self._values @ centered
        error = float(centered @ centered)
        # Each predictor's sum of squares that those chosen so far do not account for.
        left = squares - sums**2 / count
        least_left = np.where(allowed, NEGLIGIBLE * self._squares, np.inf)
        least_error = _RIDGE * error
        chosen = list[int]()
        basis = np.empty((most + 1, len(left)))
        basis[0] = sums / np.sqrt(count)
        while len(chosen) < most and error > least_error:
            gains = np.where(left > least_left, covariances**2 / left, 0)
            best = int((gains > gains.max() * _TIE).argmax())
            by_chance = least_f * (error - gains[best]) / (count - len(chosen) - 2)
            if not gains[best] > max(_LEAST_GAIN * error, by_chance):
                break
            overlap = part[:, best] @ part
            known = basis[: len(chosen) + 1]
            if products is not None:
                overlap = products[best] - overlap
            overlap = (overlap - known[:, best] @ known) / np.sqrt(left[best])
            covariances -= covariances[best] / np.sqrt(left[best]) * overlap
            left = left - overlap**2
            error = error - gains[best]
            chosen.append(best)
            basis[len(chosen)] = overlap
        return np.array(chosen, dtype=int)


def solve(values: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the slopes of weighted least squares with an intercept, which is not returned.

    `values` has shape `(n_predictors, n_rows)`, and `weights` may be a mask. The normal equations
    are solved for standardized predictors, with a tiny ridge.
    """
    both = np.vstack([values, target])
    both -= (both @ weights / weights.sum())[:, None]
    products = (both * weights) @ both.T
    sizes = np.sqrt(np.diag(products)[:-1].clip(TINY))
    correlations = products[:-1, :-1] / np.outer(sizes, sizes) + _RIDGE * np.eye(len(values))
    return np.linalg.solve(correlations, products[-1, :-1] / sizes) / sizes


def demeaned(values: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Subtract each group's weighted mean from each variable (the fixed-effects transform)."""
    totals = np.bincount(codes, weights).clip(TINY)
    means = [np.bincount(codes, line * weights) / totals for line in values]
    return values - np.reshape(means, (len(values), len(totals)))[:, codes]
