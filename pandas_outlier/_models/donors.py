"""Where a changed cell gets its value: from an unflagged row, and best from one like its own."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column, combined_codes

# So many neighbors show what rows like a given one have.
_NEIGHBORS = 15
_QUANTILES, _MOST_LEVELS = (0.1, 0.3, 0.7, 0.9), 8


def find_parts(frame: pd.DataFrame) -> list[list[int]]:
    """What changes as one: a column, or the columns of a category that was one-hot encoded."""
    flags = {
        j: own for j in range(frame.shape[1]) if (own := _as_flag(frame.iloc[:, j])) is not None
    }
    parts = list(_exclusive(flags, [str(label) for label in frame.columns]))
    grouped = {j for part in parts for j in part}
    return sorted(parts + [[j] for j in range(frame.shape[1]) if j not in grouped])


def _as_flag(series: pd.Series) -> np.ndarray | None:
    if (
        series.dtype.kind not in "biuf"
        or series.hasnans
        or not series.astype(float).isin([0, 1]).all()
    ):
        return None
    return series.to_numpy(dtype=bool)


def _exclusive(flags: dict[int, np.ndarray], labels: Sequence[str]) -> Iterator[list[int]]:
    """Flags that are never on together, and that share a stem, or that cover all rows."""
    left = list(flags)
    while left:
        first, *rest = left
        for needs_stem in (True, False):
            run, on = [first], flags[first].copy()
            for j in rest:
                fits = _share_a_stem(labels[first], labels[j]) if needs_stem else j == run[-1] + 1
                if fits and not on.all() and not (on & flags[j]).any():
                    run, on = [*run, j], on | flags[j]
            # Without a stem, so many rows must speak against chance where a level was dropped.
            by_chance = (on.sum() ** 2 - sum(flags[j].sum() ** 2 for j in run)) / 2 / len(on)
            if len(run) > 1 and (needs_stem or on.all() or by_chance > 10):
                yield run
                break
        else:
            run = [first]
        left = [j for j in left if j not in run]


def _share_a_stem(first: str, second: str) -> bool:
    """As plan_gold and plan_basic do, but not cat__plan_gold and cat__region_north."""
    return any(
        first[: at + 1] == second[: at + 1]
        for at in range(1, len(first))
        if first[at] in "_=.: " and first[at - 1 : at + 2].count("_") < 2
    )


class Donors:
    """Holds some rows: first the `count` unflagged ones that give values, and then the flagged."""

    def __init__(
        self, columns: Sequence[Column], parts: Sequence[Sequence[int]], count: int
    ) -> None:
        from scipy.special import ndtri

        self.count = count
        self.codes = np.column_stack(
            [combined_codes([columns[j].values for j in part]) for part in parts]
        )
        self.is_number = np.array([len(p) == 1 and not columns[p[0]].is_category for p in parts])
        # Numbers as normal scores, so that no scale or tail outweighs the others.
        self._scores = np.zeros(self.codes.shape)
        self._missing = np.column_stack([columns[part[0]].missing for part in parts])
        for slot in np.flatnonzero(self.is_number).tolist():
            values = columns[parts[slot][0]].values
            ordered = np.sort(values[:count][~np.isnan(values[:count])])
            ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
            self._scores[:, slot] = np.where(
                np.isnan(values), 0, ndtri((ranks / 2 + 0.5) / (len(ordered) + 1))
            )
        self.usual = [self.middle(slot, np.arange(count)) for slot in range(len(parts))]
        self.spread_out = [self._spread_out(slot) for slot in range(len(parts))]
        self._fit_relations()

    def middle(self, part: int, rows: np.ndarray) -> int:
        """The row with the median of these, or with their commonest level."""
        known = rows[~self._missing[rows, part]]
        if self.is_number[part] and len(known):
            return int(known[np.argsort(self._scores[known, part], kind="stable")[len(known) // 2]])
        codes = self.codes[rows, part]
        return int(rows[np.argmax(codes == np.bincount(codes).argmax())])

    def _spread_out(self, part: int) -> list[int]:
        rows = np.flatnonzero(~self._missing[: self.count, part])
        if self.is_number[part] and len(rows):
            rows = rows[np.argsort(self._scores[rows, part], kind="stable")]
            return [int(rows[int(share * len(rows))]) for share in _QUANTILES]
        _, first, counts = np.unique(
            self.codes[: self.count, part], return_index=True, return_counts=True
        )
        return first[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]].tolist()

    def distances(self, row: int) -> np.ndarray:
        """(donors, parts): how far each donor is from the row."""
        apart = np.abs(self._scores[: self.count] - self._scores[row]).clip(max=3)
        differs = self.codes[: self.count] != self.codes[row]
        is_level = ~self.is_number | self._missing[row] | self._missing[: self.count]
        return np.where(is_level, 1.5 * differs, apart)

    def like(self, distances: np.ndarray, parts: Sequence[int]) -> np.ndarray:
        """The nearest donors by the other parts, which count by how much they say of these."""
        weights = self._bearing[list(parts)].max(axis=0)
        weights[list(parts)] = 0
        apart, count = distances @ weights, min(_NEIGHBORS, self.count)
        near = np.argpartition(apart, count - 1)[:count]
        return near[np.argsort(apart[near], kind="stable")]

    def _features(self, sources: np.ndarray) -> np.ndarray:
        """`sources` says for each part of some rows which row it comes from."""
        numbers = self._scores[sources, np.arange(sources.shape[1])][:, self.is_number]
        levels = self.codes[sources[:, self._level_parts], self._level_parts] == self._levels
        return np.hstack([numbers, levels])

    def _fit_relations(self) -> None:
        """A Gaussian copula: each column as the others predict it."""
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
        self._bearing = np.full((self.codes.shape[1],) * 2, 0.05)
        np.maximum.at(self._bearing, np.ix_(owners, owners), np.square(products))

    def oddness(self, sources: np.ndarray) -> np.ndarray:
        """How badly the worst cells of each row fit its others. Up to about 1 is ordinary."""
        misses = (
            np.abs((self._features(sources) - self._centers) / self._units @ self._slopes)
            / self._limits
        )
        return (np.square(np.square(misses.clip(0.5))) - 0.5**4).sum(axis=1) ** 0.25
