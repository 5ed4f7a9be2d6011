"""The part of a description that applies to new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._run import Run
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.schema import Schema, schema_of


@dataclass(frozen=True, eq=False)
class FittedSubspaces:
    """The normal rows in the chosen columns, and the geometry that they were described in."""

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
        """Which new rows would be explained, each counting itself and the normal rows."""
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
    """None without a solution."""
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
