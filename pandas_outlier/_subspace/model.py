"""Apply a description to new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.schema import Schema, schema_of


@dataclass(frozen=True, eq=False)
class FittedSubspaces:
    """Hold the normal rows in the chosen columns, with the geometry, radii and k_outlier."""

    features: tuple[Column, ...]
    context: tuple[Column, ...]
    geometry: Geometry
    subspaces: tuple[Columns, ...]  # Positions in `features`.
    radii: tuple[float, ...]
    k_outlier: int

    @property
    def schema(self) -> Schema:
        return schema_of(self.features + self.context)

    def match(self, new: Sequence[Column], run: Run) -> np.ndarray:
        """Return a mask of the new rows whose count is below k_outlier in some subspace.

        `new` holds the features and then the context columns. A new row counts itself and the
        normal rows, but neither the original outliers nor other new rows.
        """
        normal, width = len(self.features[0].values), len(self.features)
        both = list(map(Column.followed_by, self.features + self.context, new))
        space = Space(self.geometry, both[:width], slice(None), run, context_codes(both[width:]))
        rows = normal + np.arange(len(new[0].values))
        matches = np.zeros(len(rows), dtype=bool)
        for columns, radius in zip(self.subspaces, self.radii, strict=True):
            neighbors = Neighbors(space, columns, normal, self.k_outlier, run)
            matches |= 1 + neighbors.capped_counts(rows, radius) < self.k_outlier
        return matches


def fit_subspaces(problem: Problem, description: Description) -> FittedSubspaces | None:
    """Return what it takes to apply the description to new rows, or None without a solution."""
    if description.solution is None:
        return None
    used, normal = description.features, problem.labels.normal
    return FittedSubspaces(
        features=tuple(problem.columns[j].take(normal) for j in used),
        context=tuple(column.take(normal) for column in problem.context),
        geometry=description.geometry.select(used),
        subspaces=tuple(tuple(map(used.index, each.columns)) for each in description.subspaces),
        radii=tuple(each.radius for each in description.subspaces),
        k_outlier=description.solution.k_outlier,
    )
