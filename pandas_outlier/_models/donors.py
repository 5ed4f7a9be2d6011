"""Propose replacement values from unflagged rows, called donors, and rate their plausibility."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pandas_outlier._common.statistics import present
from pandas_outlier._explain.departures import departures
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import Field

# So many neighbors show what rows like a given one have.
_NEIGHBORS = 15
# A number is tried at these quantiles, which cover its ordinary range. The median comes first.
_QUANTILES = (0.5, 0.1, 0.3, 0.7, 0.9)
# A category is tried at this many of its most common levels, since each costs a model call.
_MOST_LEVELS = 8


class Donors:
    """Model the first `count` rows, which are the donors. The flagged rows follow them.

    A value is referred to by the position of a donor that has it. `candidates` lists, for each
    part, donors across its range, starting with the median or mode. The arrays have the shape
    `(n_rows, n_parts)`. `numbers` and `normal_scores` are NaN for a category or a missing value,
    and `extremeness` has the cell scores that `explain` uses.
    """

    def __init__(
        self, columns: Sequence[Column], parts: Sequence[Sequence[int]], count: int
    ) -> None:
        """Convert numbers to rank-based normal scores, and fit the donors' joint model."""
        from scipy.special import ndtri

        self.count, rows = count, np.arange(len(columns[0].values))
        self.codes = np.column_stack(
            [combined_codes([columns[j].values for j in part]) for part in parts]
        )
        shape = 3, *self.codes.shape
        self.numbers, self.normal_scores, self.extremeness = np.full(shape, np.nan)
        for slot, part in enumerate(parts):
            column = columns[part[0]]
            if len(part) > 1 or column.is_category:
                column = Column(Field(None, "category"), self.codes[:, slot])
            else:
                self.numbers[:, slot] = column.values + column.field.offset
                values = np.nan_to_num(column.values, nan=np.nan)  # Infinity becomes a far number.
                ordered = np.sort(present(values[:count]))
                ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
                self.normal_scores[:, slot] = ndtri((ranks + 1) / 2 / (len(ordered) + 1))
                column = Column(column.field, values)
            self.extremeness[:, slot] = departures(column, rows < count, rows).score
        self.normal_scores[np.isnan(self.numbers)] = np.nan
        self.candidates = [
            self.typical(part, rows[:count], _QUANTILES, _MOST_LEVELS) for part in range(len(parts))
        ]
        self._fit_copula()

    def typical(
        self, part: int, rows: np.ndarray, quantiles: ArrayLike = (0.5,), levels: int = 1
    ) -> list[int]:
        """Return those of `rows` that have a number's quantiles, or the most common levels."""
        scores = self.normal_scores[rows, part]
        if known := len(present(scores)):
            ranks = np.multiply(quantiles, known).astype(int).clip(max=known - 1)
            return rows[np.argsort(scores, kind="stable")[ranks]].tolist()
        _, first, counts = np.unique(self.codes[rows, part], return_index=True, return_counts=True)
        return rows[first[np.argsort(-counts, kind="stable")[:levels]]].tolist()

    def distances(self, row: int) -> np.ndarray:
        """Return the distance in each part from `row` to each donor.

        Numbers differ by their normal scores, capped at 3. A different level, or a missing value
        against a present one, counts as 1.5.
        """
        apart = np.abs(self.normal_scores[: self.count] - self.normal_scores[row]).clip(max=3)
        return np.where(np.isnan(apart), 1.5 * (self.codes[: self.count] != self.codes[row]), apart)

    def nearest(self, distances: np.ndarray, parts: list[int]) -> np.ndarray:
        """Return the nearest donors by the other parts, weighted by their relevance to `parts`."""
        weights = self._relevance[parts].max(axis=0)
        weights[parts] = 0
        return np.argsort(distances @ weights, kind="stable")[:_NEIGHBORS]

    def _fit_copula(self) -> None:
        """Fit a Gaussian copula to the normal scores and the indicators of common levels.

        Its correlation matrix is inverted with a ridge that grows with the number of features. The
        squared correlations between two parts are also kept, as their relevance to each other.
        """
        blocks = [
            codes[:, None] == codes[common] if np.isnan(scores).all() else scores[:, None]
            for codes, scores, common in zip(
                self.codes.T, self.normal_scores.T, self.candidates, strict=True
            )
        ]
        self._owners = np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])
        features = np.nan_to_num(np.hstack(blocks))
        fitted = features[: self.count]
        # The floor keeps a rare level from weighing as much as a common one.
        self._features = (features - fitted.mean(axis=0)) / fitted.std(axis=0).clip(0.2)
        products = self._features[: self.count].T @ self._features[: self.count] / self.count
        ridge = 0.002 + len(products) / self.count**1.5
        self._precision = np.linalg.inv(products + ridge * np.eye(len(products)))
        self._relevance = np.full((len(blocks), len(blocks)), 0.05)
        np.maximum.at(self._relevance, np.ix_(self._owners, self._owners), products**2)

    def implausibility(self, sources: np.ndarray) -> np.ndarray:
        """Return each changed row's squared Mahalanobis distance under the copula."""
        features = np.take_along_axis(self._features, sources[:, self._owners], axis=0)
        return (features @ self._precision * features).sum(axis=1)
