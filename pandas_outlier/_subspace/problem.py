"""One instance of the subspace outlier description problem (Kuo and Davidson 2016, Problem 2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier import _limits
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.neighbors import Neighbors
from pandas_outlier._subspace.options import Options
from pandas_outlier._subspace.space import (
    RELATIVE_TOLERANCE,
    Columns,
    Scaling,
    Space,
    fit_scaling,
    stretched,
)
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.twins import find_twins


@dataclass(frozen=True, eq=False)
class Question:
    """What the user asked, before any scaling."""

    columns: tuple[Column, ...]
    context: tuple[Column, ...]
    labels: Labels
    protected: np.ndarray  # A mask of the rows that may not be contested.
    options: Options
    scaled_like: "Question | None" = None

    @cached_property
    def rows(self) -> np.ndarray:
        """The frame's position of each row of the space."""
        return np.append(np.flatnonzero(self.labels.normal), np.flatnonzero(self.labels.outlier))

    @property
    def normal_count(self) -> int:
        return int(self.labels.normal.sum())

    @property
    def reference(self) -> int:
        """How many of the space's first rows count as neighbors."""
        return len(self.rows) if self.options.counted == "all" else self.normal_count

    def scaling(self, j: int) -> Scaling:
        source = self.scaled_like or self
        labels = source.labels
        return fit_scaling(source.columns[j], labels.normal, labels.known, self.options.scale)

    def space(self, columns: Columns, run: Run) -> Space:
        """A space whose columns 0, 1, ... are these."""
        scalings = []
        for j in columns:
            run.check()
            scalings.append(self.scaling(j))
        return Space(
            [self.columns[j] for j in columns],
            scalings,
            [scaling.tolerance for scaling in scalings],
            self.rows,
            self.options.metric,
            run,
            context_codes(self.context),
        )


class Problem:
    """A question, scaled, with one objective. Rows are positions in the space."""

    def __init__(self, question: Question, objective: str, space: Space, catalog: Catalog) -> None:
        options = question.options
        self.space, self.catalog, self.objective = space, catalog, objective
        self.n_subspaces, self.grid, self.seed = options.n_subspaces, options.grid, options.seed
        self.normal_count, self.reference = question.normal_count, question.reference
        self.outliers = np.arange(self.normal_count, len(question.rows))
        self.protected = np.flatnonzero(question.protected[question.rows[: self.normal_count]])
        self.budget = options.budget(objective, self.normal_count)
        self.min_gap = options.min_gap
        # Every row counts itself, so a count below 1 is impossible.
        self.k_outliers = np.arange(max(2, options.k_min), options.k_max + 1)
        if options.k_outlier is not None:
            self.k_outliers = self.k_outliers[self.k_outliers == options.k_outlier]
        self.least_k_normal = options.k_normal or options.k_min
        self.k = min(options.k_normal or options.k_max, self.reference)
        self.k_outliers = self.k_outliers[self.k_normal_for(self.k_outliers, 0) <= self.k]
        _limits.refuse_above(
            _limits.TRACKED_DISTANCES,
            self.k * (len(self.outliers) + self.budget),
            "distances to track (k_max times the outliers and contested rows)",
            "Lower k_max or max_contested, or sample the outliers.",
        )
        self._sparseness: dict[int, np.ndarray] = {}

    @property
    def largest_gap(self) -> int:
        return int(self.k - self.k_outliers[0])

    def k_normal_for(self, k_outlier: np.ndarray, gap: int) -> np.ndarray:
        """The smallest, and so the easiest, k_normal that gives at least this gap."""
        return np.maximum(self.least_k_normal, k_outlier + max(gap, self.min_gap))

    def pairs(self, gap: int) -> list[tuple[int, int]]:
        """The easiest (k_normal, k_outlier) with at least this gap; others cannot do better."""
        pairs = zip(self.k_normal_for(self.k_outliers, gap), self.k_outliers, strict=True)
        easiest = {int(k_normal): int(k) for k_normal, k in pairs if k_normal <= self.k}
        return list(easiest.items())

    def neighbors(self, columns: Columns, run: Run) -> Neighbors:
        return Neighbors(self.space, columns, self.reference, self.k, run)

    def counting_itself(self, distances: np.ndarray) -> np.ndarray:
        """Outliers' neighbor distances, with the 0 to itself where it is no reference row."""
        if self.reference > self.normal_count:
            return distances
        return np.concatenate([np.zeros_like(distances[..., :1]), distances[..., :-1]], axis=-1)

    def limit(self, reach: np.ndarray, tolerance: np.ndarray | float) -> np.ndarray:
        """How sparse an uncontested row may be, while an outlier with this reach is explained.

        An outlier's reach is its k_outlier-th neighbor distance. The radius must stay below it.
        """
        reach = np.minimum(reach, 1e300)
        if self.grid is None:
            # Two tolerances, so that a radius midway still stays one tolerance below the reach.
            return (reach - 2 * tolerance) * (1 - 2 * RELATIVE_TOLERANCE)
        slot = np.searchsorted(self.grid, (reach - tolerance) / (1 + RELATIVE_TOLERANCE)) - 1
        return np.where(slot >= 0, stretched(self.grid[slot], tolerance), -1.0)

    def suspects(self, columns: Columns, count: int) -> np.ndarray:
        """Normal rows that are likely to be sparse here, judging by one column at a time."""
        if count >= self.normal_count:
            return np.arange(self.normal_count)
        total = np.zeros(self.normal_count, dtype=np.int32)
        for j in columns:
            if j not in self._sparseness:
                self._sparseness[j] = _sparseness(self.space, j, self.normal_count)
            total += self._sparseness[j]
        cutoff = np.partition(total, -count)[-count]
        above = np.flatnonzero(total > cutoff)
        return np.append(above, np.flatnonzero(total == cutoff)[: count - len(above)])


def build_catalog(question: Question) -> Catalog:
    options = question.options
    apart: list[list[int]] = [list(pair) for pair in options.never_together]
    for twins in find_twins(question.columns, question.rows):
        # Twins that the user requires together are allowed together.
        required = [j for j in twins if j in options.require]
        apart.append([j for j in twins if j not in required[1:]])
    return Catalog(len(question.columns), options.max_features, options.require, apart)


def _sparseness(space: Space, j: int, rows: int) -> np.ndarray:
    """Minus the log density, in one byte. Edges rank higher, having neighbors on one side only."""
    values = space.values[j, :rows]
    if space.is_category[j]:
        bins, edge = values.astype(np.intp), np.zeros(1)
    else:
        bins = (values * (16 / (values.std() or 1))).clip(-255, 255).astype(np.intp) + 255
        edge = np.abs(np.arange(511) - 255) / 32
    counts = np.bincount(bins, minlength=len(edge)).clip(1)
    return (8 * (np.log(rows / counts) + edge)).astype(np.uint8)[bins]
