"""What a subspace must pass to be worth keeping."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import MARGIN_DECIMALS, Quality
from pandas_outlier._subspace.profile import Evidence, most_explained, rate
from pandas_outlier._subspace.scaled_problem import Attempt


class Demands(NamedTuple):
    """A subspace can pass only if, at one of these pairs of k, it explains so many outliers."""

    k_normal: np.ndarray
    k_outlier: np.ndarray
    explained: np.ndarray
    stretch: np.ndarray  # Each must reach this many times as far as the normal rows need.


class Bar(Protocol):
    def demands(self, attempt: Attempt, size: int) -> Demands:
        """What screening can test. Every subspace that passes meets one of them."""

    def passes(self, attempt: Attempt, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        """A mask of the subspaces in the evidence."""

    def after(self, attempt: Attempt, evidence: Evidence, columns: Columns) -> "Bar":
        """The bar once this subspace has passed on all rows."""


def _demands(attempt: Attempt, ways: Iterable[tuple[int, int, float]]) -> Demands:
    """Each way to pass is a gap, a number of outliers and a stretch."""
    lines = [
        (*pair, explained, stretch)
        for gap, explained, stretch in ways
        for pair in attempt.pairs(gap)
        if explained <= len(attempt.outliers)
    ]
    *whole, stretch = np.array(lines, dtype=float).reshape(-1, 4).T
    k_normal, k_outlier, explained = (part.astype(np.int64) for part in whole)
    return Demands(k_normal, k_outlier, explained, stretch)


@dataclass(frozen=True)
class MustBeat:
    """Passes a subspace that could beat the rival on its own. Full ties go to the first by name."""

    rival: Quality | None = None
    holder: Columns | None = None

    def demands(self, attempt: Attempt, size: int) -> Demands:
        rival, least = self.rival, attempt.needed_to_tie(self.rival, size).explained
        if rival is None:
            return _demands(attempt, [(0, least, 1.0)])
        ways, key, gaps = [], attempt.objective.key, range(attempt.largest_gap + 1)
        for explained in (least, least + 1):
            # With the fewest contested rows and the rival's margin, which gap would be ahead?
            ahead = (
                g for g in gaps if key(Quality(explained, size, g, 0, rival.margin)) > key(rival)
            )
            ways.append((next(ahead, len(gaps)), explained, 1.0))
        if size == rival.features:
            ways.append(
                (rival.gap, rival.explained, 1 / (1 - rival.margin + 2 * 10**-MARGIN_DECIMALS))
            )
        return _demands(
            attempt, [(gap, explained, max(1, stretch)) for gap, explained, stretch in ways]
        )

    def passes(self, attempt: Attempt, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        needed = attempt.needed_to_tie(self.rival, evidence.size)
        can_tie = most_explained(attempt, evidence, needed.gap) >= needed.explained
        if self.rival is None or not can_tie.any():
            return can_tie
        rating, key = rate(attempt, evidence), attempt.objective.key
        ahead = np.full(len(rating.works), self.holder is None or columns < self.holder)
        for mine, theirs in zip(key(rating.quality)[::-1], key(self.rival)[::-1], strict=True):
            ahead = (mine > theirs) | ((mine == theirs) & ahead)
        return rating.works & ahead

    def after(self, attempt: Attempt, evidence: Evidence, columns: Columns) -> "MustBeat":
        quality = rate(attempt, evidence).quality
        return MustBeat(Quality(*(part.item() for part in quality)), columns)


@dataclass(frozen=True)
class MustExplain:
    """Passes a subspace that could explain so many outliers with this gap."""

    outliers: int
    gap: int = 0

    def demands(self, attempt: Attempt, size: int) -> Demands:
        return _demands(attempt, [(self.gap, self.outliers, 1.0)])

    def passes(self, attempt: Attempt, evidence: Evidence, columns: Columns = ()) -> np.ndarray:
        return most_explained(attempt, evidence, self.gap) >= self.outliers

    def after(self, attempt: Attempt, evidence: Evidence, columns: Columns) -> "MustExplain":
        return self


_MOST_FLOORS = 5e6


class Floors:
    """Adding a column never shortens a distance."""

    def __init__(self, attempt: Attempt) -> None:
        width = attempt.catalog.width
        self._singles = np.zeros((width, attempt.k))
        fits = width**2 * attempt.k < _MOST_FLOORS
        self._pairs = np.zeros((width, width, attempt.k)) if fits else None

    def of(self, family: Family) -> np.ndarray:
        stem = list(family.stem)
        floors = np.maximum(self._singles[family.endings], self._singles[stem].max(0, initial=0))
        if self._pairs is not None:
            for j in stem:
                floors = np.maximum(floors, self._pairs[j, family.endings])
                floors = np.maximum(floors, self._pairs[j, stem].max(axis=0))
        return floors

    def learn(self, columns: Columns, floor: np.ndarray) -> None:
        if len(columns) == 1:
            self._singles[columns] = np.maximum(self._singles[columns], floor)
        elif len(columns) == 2 and self._pairs is not None:
            floor = np.maximum(self._pairs[columns], floor)
            self._pairs[columns] = self._pairs[columns[::-1]] = floor
