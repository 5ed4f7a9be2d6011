"""Least squares on the few predictors that earn their place.

One is fitted for every column, several times over, so all share one matrix of products.
scikit-learn's greedy regressions take no row mask, and do not reweigh a predictor by what is left
of it, which is what finds the last part of an exact sum.
"""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._reasons.fitting.predictors import LEAST_ROWS

# A predictor must take this share off the error, and pass an F-test that allows for the choice.
_LEAST_GAIN = 0.005


class Design:
    def __init__(self, values: np.ndarray, lines: Sequence[int] = ()) -> None:
        """Of (predictors, rows). Two of the `lines` that are much alike are also tried together."""
        self._by_row, self._values = np.ascontiguousarray(values.T), values
        self._products = values @ values.T if len(values) < len(values.T) else None
        self._sums, self._squares = values.sum(axis=1), np.einsum("ij,ij->i", values, values)
        own = np.array(lines[:200], dtype=int)
        alike = np.abs(np.corrcoef(values[own])) > 0.9 if len(own) > 1 else np.zeros((0, 0))
        self._pairs = own[np.argwhere(np.triu(alike, 1))[:100]].T

    def choose(
        self, target: np.ndarray, rows: np.ndarray, allowed: np.ndarray, most: int
    ) -> np.ndarray:
        """On the masked rows. Each step takes what removes most error, given those before it."""
        count = int(np.count_nonzero(rows))
        # If most rows are in use, it is less work to subtract the others' products.
        products = self._products if 2 * count > len(rows) else None
        part = self._by_row[rows if products is None else ~rows]
        sums, squares = part.sum(axis=0), np.einsum("ij,ij->j", part, part)
        if products is not None:
            sums, squares = self._sums - sums, self._squares - squares
        centered = np.where(rows, target - target[rows].mean(), 0)
        agreement, error = self._values @ centered, float(centered @ centered)
        left, least_left = squares - sums**2 / count, 1e-9 * self._squares
        bar, least_error = 2 * np.log(max(2, allowed.sum())) + 5, 1e-12 * error
        is_open, chosen = allowed.copy(), list[int]()
        basis = np.empty((most + 1, len(left)))
        basis[0] = sums / np.sqrt(count)
        first = self._telling_pair(rows, centered, agreement, left, allowed)
        while len(chosen) < min(most, count // 8) and error > least_error:
            gains = np.where(is_open & (left > least_left), agreement**2 / left, 0)
            best = int((gains > gains.max() * (1 - 1e-7)).argmax())  # Ties go to the first.
            by_chance = bar * (error - gains[best]) / (count - len(chosen) - 2)
            if first:
                best = first.pop()
            elif not gains[best] > max(_LEAST_GAIN * error, by_chance):
                break
            is_open[best] = False
            if np.count_nonzero(self._values[best] * rows) < LEAST_ROWS:
                continue
            overlap, known = part[:, best] @ part, basis[: len(chosen) + 1]
            overlap = overlap if products is None else products[best] - overlap
            overlap = (overlap - known[:, best] @ known) / np.sqrt(left[best])
            agreement -= agreement[best] / np.sqrt(left[best]) * overlap
            left, error = left - overlap**2, error - gains[best]
            chosen.append(best)
            basis[len(chosen)] = overlap
        return np.array(chosen, dtype=int)

    def _telling_pair(
        self,
        rows: np.ndarray,
        target: np.ndarray,
        agreement: np.ndarray,
        left: np.ndarray,
        allowed: np.ndarray,
    ) -> list[int]:
        """Two whose difference says what neither does, as length and height do of a slope."""
        a, b = self._pairs[:, allowed[self._pairs].all(axis=0)]
        error, singly = (
            target @ target,
            np.where(allowed & (left > 0), agreement**2 / left, 0).max(initial=0),
        )
        if not len(a) or singly > error / 2:
            return []
        used, slots = np.unique([a, b], return_inverse=True)
        shared = np.cov(self._values[used][:, rows], ddof=0)[*slots.reshape(2, -1)] * rows.sum()
        rest = left[b] - shared**2 / left[a]
        gains = (
            agreement[a] ** 2 / left[a]
            + (agreement[b] - agreement[a] * shared / left[a]) ** 2 / rest
        )
        gains = np.where(rest > 1e-6 * left[b], gains, 0)
        best = int((gains >= gains.max() * (1 - 1e-7)).argmax())
        return [int(a[best]), int(b[best])] if gains[best] > singly + error / 5 else []


def solve(values: np.ndarray, target: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The slopes of weighted least squares, and what error each saves, as a share of that left."""
    both = np.vstack([values, target])
    both -= (both @ weights / weights.sum())[:, None]
    products = (both * weights) @ both.T
    sizes = np.sqrt(np.diag(products)).clip(1e-100)
    inverse = np.linalg.inv(products / np.outer(sizes, sizes) + 1e-11 * np.eye(len(both)))
    own, diagonal = inverse[-1, :-1], np.diag(inverse)
    gains = own**2 / (diagonal[:-1] * diagonal[-1] - own**2).clip(1e-300)
    return -own / diagonal[-1] * sizes[-1] / sizes[:-1], gains


def prune(values: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Positions of the predictors that still earn their place. An early one may be a stand-in."""
    kept, bar = np.arange(len(values)), max(_LEAST_GAIN, 10 / np.count_nonzero(weights))
    while len(kept) and (gains := solve(values[kept], target, weights)[1]).min() < bar:
        kept = np.delete(kept, gains.argmin())
    return kept


def within(values: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each line of the values, less its weighted mean in each group."""
    totals = np.bincount(codes, weights).clip(1e-300)
    means = [np.bincount(codes, line * weights) / totals for line in values]
    return values - np.reshape(means, (len(values), len(totals)))[:, codes]
