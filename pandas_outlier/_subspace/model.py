"""Apply a description to new rows, by the paper's test or by their likeness to the outliers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.repeats import repeated_readings
from pandas_outlier._geometry.similarity import similarity
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.schema import Schema, schema_of

# A row with this score is as near to the outliers as to the normal rows.
_EVEN = 0.5
# Scores this close count as equal, so that a cutoff between them cannot depend on the units.
_ROUNDING_ERROR = 1e-9


class Validation(NamedTuple):
    """Hold a cutoff for the score, and how many rows pass it when each is left out in turn."""

    cutoff: float
    outliers: int
    normal: int


@dataclass(frozen=True, eq=False)
class FittedSubspaces:
    """Hold the normal rows and then the outliers in the chosen columns, and how to judge a row.

    `members` has, for each subspace, the positions of the outliers that new rows are compared with
    there. It is empty if the model comes from a file that holds no outliers.
    """

    features: tuple[Column, ...]
    context: tuple[Column, ...]
    normal_count: int
    geometry: Geometry
    subspaces: tuple[Columns, ...]  # Positions in `features`.
    radii: tuple[float, ...]
    k_outlier: int
    members: tuple[np.ndarray, ...]
    saved_cutoff: float | None = None

    @property
    def schema(self) -> Schema:
        return schema_of(self.features + self.context)

    @property
    def row_count(self) -> int:
        return len(self.features[0].values)

    @property
    def cutoff(self) -> float:
        return self.validation.cutoff if self.saved_cutoff is None else self.saved_cutoff

    def are_isolated(self, new: Sequence[Column], run: Run) -> np.ndarray:
        """Return a mask of the new rows whose count is below k_outlier in some subspace.

        `new` holds the features and then the context columns. A new row counts itself and the
        normal rows, but neither the original outliers nor other new rows.
        """
        space, rows = self._with_new_rows(new, run)
        matches = np.zeros(len(rows), dtype=bool)
        for columns, radius in zip(self.subspaces, self.radii, strict=True):
            neighbors = Neighbors(space, columns, self.normal_count, self.k_outlier, run)
            matches |= 1 + neighbors.capped_counts(rows, radius) < self.k_outlier
        return matches

    def score(self, new: Sequence[Column], run: Run) -> np.ndarray:
        """Return each new row's highest `similarity` to the outliers in any of the subspaces."""
        return self._scores(*self._with_new_rows(new, run), run)

    @cached_property
    def validation(self) -> Validation:
        """Return the cutoff with the best F1 in leave-one-out cross-validation.

        That F1 holds between two adjacent scores, and the cutoff is midway between them. A single
        outlier cannot be left out, and gets a cutoff of one half.
        """
        run, rows = Run(), np.arange(self.row_count)
        space = Space(self.geometry, self.features, rows, run, context_codes(self.context))
        if self.geometry.metric != "hamming":
            space.repeats = repeated_readings(self.features, rows)
        scores = self._scores(space, rows, run)
        normal, outliers = map(np.sort, np.split(scores, [self.normal_count]))
        cutoff = _EVEN
        if len(candidates := outliers[outliers > 0]):
            found, false = (len(s) - s.searchsorted(candidates) for s in (outliers, normal))
            high = candidates[np.argmax(found / (len(outliers) + found + false))]
            cutoff = float(scores[scores < high - _ROUNDING_ERROR].max(initial=0) + high) / 2
        return Validation(cutoff, int((outliers > cutoff).sum()), int((normal > cutoff).sum()))

    def _with_new_rows(self, new: Sequence[Column], run: Run) -> tuple[Space, np.ndarray]:
        """Return a space of the known rows and then the new ones, and the new ones' positions."""
        width, both = (
            len(self.features),
            [*map(Column.followed_by, self.features + self.context, new)],
        )
        space = Space(self.geometry, both[:width], slice(None), run, context_codes(both[width:]))
        return space, np.arange(self.row_count, len(both[0].values))

    def _scores(self, space: Space, rows: np.ndarray, run: Run) -> np.ndarray:
        normal, everything = np.arange(self.normal_count), np.arange(space.values.shape[1])
        by_subspace = [
            similarity(space.excerpt(columns, everything), normal, members, rows, run)
            for columns, members in zip(self.subspaces, self.members, strict=True)
        ]
        return np.max(by_subspace, axis=0)


def fit_subspaces(problem: Problem, description: Description) -> FittedSubspaces | None:
    """Return what it takes to apply the description to new rows, or None without a solution.

    An outlier is a member of the subspaces that explain it. One that none explains may still lie
    among its likes, so it is a member of all.
    """
    if description.solution is None:
        return None
    used, chosen = description.features, description.subspaces
    unexplained = ~np.any([each.explains for each in chosen], axis=0)
    return FittedSubspaces(
        features=tuple(problem.columns[j].take(problem.rows) for j in used),
        context=tuple(column.take(problem.rows) for column in problem.context),
        normal_count=problem.normal_count,
        geometry=description.geometry.select(used),
        subspaces=tuple(tuple(map(used.index, each.columns)) for each in chosen),
        radii=tuple(each.radius for each in chosen),
        k_outlier=description.solution.k_outlier,
        members=tuple(
            problem.normal_count + np.flatnonzero(each.explains | unexplained) for each in chosen
        ),
    )
