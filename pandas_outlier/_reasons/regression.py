"""Least squares on the few terms that earn their place.

One is fitted for every column, several times over, so each step is a single product of the terms
with a vector. scikit-learn's greedy regressions take no row mask, and do not reweigh a term by what
is left of it, which is what finds the last part of an exact sum.
"""

from dataclasses import dataclass

import numpy as np

from pandas_outlier._reasons.terms import LEAST_ROWS

# A term must take this share off the error, and pass an F-test that allows for the choice.
_LEAST_GAIN, _F_MARGIN = 0.004, 5.0


@dataclass(frozen=True, eq=False)
class Design:
    values: np.ndarray  # (terms, rows)
    squares: np.ndarray
    support: np.ndarray  # How many rows each term is not 0 in.

    @classmethod
    def of(cls, values: np.ndarray) -> "Design":
        return cls(values, np.square(values), np.count_nonzero(values, axis=1))


@dataclass(frozen=True, eq=False)
class Line:
    terms: np.ndarray
    means: np.ndarray
    weights: np.ndarray
    intercept: float
    inverse: np.ndarray  # Of the centered terms' products.

    def predict(self, chosen: np.ndarray) -> np.ndarray:
        """From the values of its own terms."""
        return self.intercept + self.weights @ chosen - self.weights @ self.means

    def leverage(self, chosen: np.ndarray) -> np.ndarray:
        centered = chosen - self.means[:, None]
        return (self.inverse @ centered * centered).sum(axis=0).clip(0)


def fit_line(
    design: Design, target: np.ndarray, rows: np.ndarray, allowed: np.ndarray, most: int
) -> Line:
    """On the masked `rows`, with at most `most` of the `allowed` terms."""
    count = int(rows.sum())
    bar = 2 * np.log(max(2, allowed.sum())) + _F_MARGIN
    terms = _choose(design, target, rows, allowed, min(most, count // 8), bar)
    while True:
        line = refit(design, target, rows, terms)
        if not len(terms):
            return line
        # A term that came early may have been a stand-in for later ones.
        error = np.square(target - line.predict(design.values[terms]))[rows].sum()
        gains = np.square(line.weights) / np.diag(line.inverse).clip(1e-300)
        if gains.min() > error * max(bar / count, _LEAST_GAIN) + 1e-18 * count:
            return line
        terms = np.delete(terms, gains.argmin())


def refit(design: Design, target: np.ndarray, rows: np.ndarray, terms: np.ndarray) -> Line:
    chosen, own = design.values[terms][:, rows], target[rows]
    means = chosen.mean(axis=1)
    chosen = chosen - means[:, None]
    products = chosen @ chosen.T
    sizes = np.sqrt(np.diag(products)).clip(1e-100)
    inverse = np.linalg.inv(products / np.outer(sizes, sizes) + 1e-12 * np.eye(len(terms)))
    inverse /= np.outer(sizes, sizes)
    return Line(terms, means, inverse @ (chosen @ own), float(own.mean()), inverse)


def _choose(
    design: Design, target: np.ndarray, rows: np.ndarray, allowed: np.ndarray, most: int, bar: float
) -> np.ndarray:
    """Each step takes the term that removes most of the error, given those before it."""
    values, count = design.values, int(rows.sum())
    basis = np.empty((most + 1, len(target)))
    basis[0] = rows / np.sqrt(count)
    residual = np.where(rows, target - target[rows].mean(), 0)
    whole = design.squares @ rows
    left, agreement = whole - np.square(values @ basis[0]), values @ residual
    is_open = allowed & (design.support >= LEAST_ROWS)
    terms: list[int] = []
    while len(terms) < most:
        is_open &= left > 1e-8 * whole
        error, gains = residual @ residual, is_open * np.square(agreement) / left.clip(1e-300)
        if error < 1e-18 * count:
            break
        best = int((gains / error).round(9).argmax())  # Ties go to the first, in any row order.
        freedom = count - len(terms) - 2
        if gains[best] < max(_LEAST_GAIN * error, bar * (error - gains[best]) / freedom):
            break
        direction, known = values[best] * rows, basis[: len(terms) + 1]
        is_open[best] = False
        if np.count_nonzero(direction) < LEAST_ROWS:
            continue
        direction -= known @ direction @ known
        direction /= np.linalg.norm(direction)
        overlap, step = values @ direction, direction @ residual
        residual -= step * direction
        agreement -= step * overlap
        left -= np.square(overlap)
        terms.append(best)
        basis[len(terms)] = direction
    return np.array(terms, dtype=int)
