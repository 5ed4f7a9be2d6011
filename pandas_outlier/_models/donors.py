"""Propose replacement values from unflagged rows, called donors, and rate their plausibility."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pandas_outlier._table.column import Column, combined_codes

# So many neighbors show what rows like a given one have.
_NEIGHBORS = 15
# Besides its median, a number is tried at these quantiles, which cover its ordinary range.
_QUANTILES = (0.1, 0.3, 0.7, 0.9)
# A category is tried at this many of its most common levels, since each costs a model call.
_MOST_LEVELS = 8
# A residual below this share of its column's 95th percentile is as plausible as any.
_RESIDUAL_FLOOR = 0.5


class Donors:
    """Model the first `count` rows, which are the donors. The flagged rows follow them.

    Values are referred to by the position of a donor that has them. For each part, `usual` is the
    donor with the median or mode, and `spread_out` lists donors across its range. `codes` and
    `extremeness` have shape `(n_rows, n_parts)`.
    """

    def __init__(
        self, columns: Sequence[Column], parts: Sequence[Sequence[int]], count: int
    ) -> None:
        """Convert numbers to rank-based normal scores, and fit the donors' joint model."""
        from scipy.special import ndtri

        self.count = count
        self.codes = np.column_stack(
            [combined_codes([columns[j].values for j in part]) for part in parts]
        )
        self.is_number = np.array([len(p) == 1 and not columns[p[0]].is_category for p in parts])
        # Numbers as normal scores, so that no scale or tail outweighs the others.
        self.normal_scores = np.zeros(self.codes.shape)
        self.values = [columns[part[0]].values for part in parts]
        self.offsets = np.array([columns[part[0]].field.offset for part in parts], dtype=float)
        self._missing = np.column_stack([columns[part[0]].missing for part in parts])
        for slot in np.flatnonzero(self.is_number).tolist():
            values = self.values[slot]
            ordered = np.sort(values[:count][~np.isnan(values[:count])])
            ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
            self.normal_scores[:, slot] = np.where(
                np.isnan(values), 0, ndtri((ranks / 2 + 0.5) / (len(ordered) + 1))
            )
        self.usual = [self.middle(slot, np.arange(count)) for slot in range(len(parts))]
        self.spread_out = [self.spread(p, _QUANTILES, _MOST_LEVELS) for p in range(len(parts))]
        self.extremeness = np.column_stack(list(map(self._extremeness, range(len(parts)))))
        self._fit_copula()

    def middle(self, part: int, rows: np.ndarray) -> int:
        """Return the one of `rows` that has their median, or their most common level."""
        known = rows[~self._missing[rows, part]]
        if self.is_number[part] and len(known):
            return int(
                known[np.argsort(self.normal_scores[known, part], kind="stable")[len(known) // 2]]
            )
        codes = self.codes[rows, part]
        return int(rows[np.argmax(codes == np.bincount(codes).argmax())])

    def spread(self, part: int, shares: Iterable[float], levels: int) -> list[int]:
        """Return donors at the quantiles `shares` of a number, or with the most common levels."""
        rows = np.flatnonzero(~self._missing[: self.count, part])
        if self.is_number[part] and len(rows):
            rows = rows[np.argsort(self.normal_scores[rows, part], kind="stable")]
            return [int(rows[min(int(share * len(rows)), len(rows) - 1)]) for share in shares]
        _, first, counts = np.unique(
            self.codes[: self.count, part], return_index=True, return_counts=True
        )
        return first[np.argsort(-counts, kind="stable")[:levels]].tolist()

    def _extremeness(self, part: int) -> np.ndarray:
        """Return each row's distance from the donors' median, in standard deviations.

        A level or a missing value with share p gets the z-score of its indicator, `sqrt((1-p)/p)`.
        """
        codes, values = self.codes[:, part], self.values[part]
        share = np.bincount(codes[: self.count], minlength=codes.max() + 1)[codes] / self.count
        with np.errstate(all="ignore"):  # What no donor has is infinitely far.
            rarity = np.sqrt((1 - share) / share)
            if not self.is_number[part]:
                return rarity
            unit = np.ma.masked_invalid(values[: self.count]).std()
            far = np.abs(values - values[self.usual[part]]) / np.ma.filled(unit, 0)
        return np.where(np.isnan(far), rarity, far)

    def distances(self, row: int, sources: np.ndarray | None = None) -> np.ndarray:
        """Return the distance in each part from `row` to each donor, or to each changed row.

        Numbers differ by their normal scores, capped at 3. A different level, or a missing value
        against a present one, counts as 1.5.
        """
        cells: Any = slice(self.count) if sources is None else (sources, range(sources.shape[1]))
        apart = np.abs(self.normal_scores[cells] - self.normal_scores[row]).clip(max=3)
        differs = self.codes[cells] != self.codes[row]
        is_level = ~self.is_number | self._missing[row] | self._missing[cells]
        return np.where(is_level, 1.5 * differs, apart)

    def like(self, distances: np.ndarray, parts: Sequence[int]) -> np.ndarray:
        """Return the nearest donors by the other parts, weighted by their relevance to `parts`."""
        weights = self._relevance[list(parts)].max(axis=0)
        weights[list(parts)] = 0
        apart, count = distances @ weights, min(_NEIGHBORS, self.count)
        near = np.argpartition(apart, count - 1)[:count]
        return near[np.argsort(apart[near], kind="stable")]

    def _features(self, sources: np.ndarray) -> np.ndarray:
        """Return the normal scores and level indicators of the rows that `sources` describes."""
        numbers = self.normal_scores[sources, np.arange(sources.shape[1])][:, self.is_number]
        levels = self.codes[sources[:, self._level_parts], self._level_parts] == self._levels
        return np.hstack([numbers, levels])

    def _fit_copula(self) -> None:
        """Fit a Gaussian copula, which predicts each feature from all the others.

        Multiplying standardized features by their ridge-regularized precision matrix gives the
        residuals of those regressions, up to scale. A category's indicators are predicted as a
        block. Each residual's 95th percentile is kept as its unit, and the squared correlations
        between parts as their relevance to each other.
        """
        levels = [
            (p, self.codes[row, p])
            for p in np.flatnonzero(~self.is_number)
            for row in self.spread_out[p]
        ]
        self._level_parts, self._levels = np.array(levels[:400], dtype=int).reshape(-1, 2).T
        owners = np.append(np.flatnonzero(self.is_number), self._level_parts)
        features = self._features(
            np.arange(self.count)[:, None].repeat(self.codes.shape[1], axis=1)
        )
        self._centers, self._units = features.mean(axis=0), features.std(axis=0).clip(0.2)
        features = (features - self._centers) / self._units
        products = features.T @ features / self.count
        ridge = 0.002 + len(owners) / self.count**1.5
        self._slopes = np.linalg.inv(products + ridge * np.eye(len(owners)))
        # The levels of one category would only predict each other.
        for part in np.unique(self._level_parts):
            own = np.flatnonzero(owners == part)
            self._slopes[:, own] = self._slopes[:, own] @ np.linalg.inv(
                self._slopes[np.ix_(own, own)]
            )
        self._limits = np.quantile(np.abs(features @ self._slopes), 0.95, axis=0).clip(1e-6)
        self._relevance = np.full((self.codes.shape[1],) * 2, 0.05)
        np.maximum.at(self._relevance, np.ix_(owners, owners), np.square(products))

    def implausibility(self, sources: np.ndarray) -> np.ndarray:
        """Return how implausible each changed row is under the copula. Up to about 1 is usual.

        This is the 4-norm of its scaled residuals above a floor, so the worst cells dominate.
        """
        residuals = (
            np.abs((self._features(sources) - self._centers) / self._units @ self._slopes)
            / self._limits
        )
        return (np.square(np.square(residuals.clip(_RESIDUAL_FLOOR))) - _RESIDUAL_FLOOR**4).sum(
            axis=1
        ) ** 0.25
