"""Hold one instance of the subspace description problem (Kuo and Davidson's Problem 2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier._common import limits
from pandas_outlier._common.arguments import count_or_share
from pandas_outlier._common.run import Run
from pandas_outlier._geometry.repeats import repeated_readings
from pandas_outlier._geometry.scaling import fit_scaling
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.objectives import OBJECTIVES_BY_NAME, Objective
from pandas_outlier._subspace.options import SubspaceOptions, WhoCounts
from pandas_outlier._table.collinear import find_collinear
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.labels import Labels

# With fewer outliers, the budget with the best F1 fits their noise, and does worse on new rows.
MANY_OUTLIERS = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """Hold the columns, labels and options of one call, before any scaling.

    Columns are named by their positions in `columns`. Rows have two numberings: positions in the
    frame, and positions in the space, which holds the normal rows and then the outliers.
    """

    columns: tuple[Column, ...]
    context: tuple[Column, ...]
    labels: Labels
    protected: np.ndarray  # A mask of the rows that may not be contested.
    require: Columns
    never_together: tuple[tuple[int, int], ...]
    options: SubspaceOptions
    ignores_repeats: bool  # If so, normal rows that repeat a reading are not neighbors.

    @cached_property
    def rows(self) -> np.ndarray:
        """Return the position in the frame of each row of the space."""
        return np.append(np.flatnonzero(self.labels.normal), np.flatnonzero(self.labels.outlier))

    @cached_property
    def normal_count(self) -> int:
        return int(self.labels.normal.sum())

    @property
    def outlier_rows(self) -> np.ndarray:
        return self.rows[self.normal_count :]

    @property
    def objectives(self) -> tuple[Objective, ...]:
        """Return the objectives to solve in turn. Only "auto" puts a price on features."""
        options = self.options
        if options.objective != "auto":
            return OBJECTIVES_BY_NAME[options.objective]
        return tuple(
            each.priced(len(self.outlier_rows), options.k_max)
            for each in OBJECTIVES_BY_NAME["auto"]
        )

    @property
    def chooses_fallback_budget(self) -> bool:
        """Return whether the default objective picks a budget when it falls back on coverage."""
        is_default = self.options.objective == "auto" and self.options.max_contested is None
        return is_default and len(self.outlier_rows) >= MANY_OUTLIERS

    @property
    def who_counts(self) -> WhoCounts:
        """Return which rows count as neighbors. All objectives of a call share this."""
        return self.options.neighbors or self.objectives[-1].default_neighbors

    @property
    def reference(self) -> int:
        """Return how many of the space's first rows count as neighbors."""
        return len(self.rows) if self.who_counts == "all" else self.normal_count

    @cached_property
    def catalog(self) -> Catalog:
        """Return the allowed subspaces. Collinear columns may not share one."""
        apart = [list(pair) for pair in self.never_together]
        for collinear in find_collinear(self.columns, self.rows):
            # Those that the user requires together are allowed together.
            required = [j for j in collinear if j in self.require]
            apart.append([j for j in collinear if j not in required[1:]])
        return Catalog(len(self.columns), self.options.max_features, self.require, apart)

    @property
    def largest_budget(self) -> int:
        """Return the largest budget that is tried unless the user asks for more.

        It is half of the normal rows, past which sparse rows would be the majority, or fewer if
        their k-distances would take too much memory.
        """
        trackable = limits.TRACKED_DISTANCES // self.options.k_max - len(self.outlier_rows)
        return max(0, min(self.normal_count // 2, trackable))

    def budget(self, objective: Objective) -> int:
        """Return how many normal rows may be contested, which is the paper's w_max.

        Under `max_contested="auto"`, return the largest budget to choose from. Raise ValueError for
        a budget that would excuse every normal row.
        """
        given = self.options.max_contested
        if given == "auto":
            return self.largest_budget
        if given is None:
            given = objective.default_contested
        budget = count_or_share("max_contested", given, self.normal_count)
        if budget >= self.normal_count:
            raise ValueError(
                f"max_contested={given} would let all {self.normal_count:,} normal rows have few "
                "neighbors, so any columns would do. Pass a smaller count, or a share below 1."
            )
        return budget

    def fit_geometry(self, run: Run) -> Geometry:
        """Return the metric with each column's scaling, which is fitted on the normal rows."""
        normal, known, scalings = self.labels.normal, self.labels.known, []
        for column in self.columns:
            run.check()
            scalings.append(fit_scaling(column, normal, known, self.options.scale))
        return Geometry(tuple(scalings), self.options.metric)

    def space(self, geometry: Geometry, run: Run, columns: Columns | None = None) -> Space:
        """Return the scaled rows, in all columns or in the given ones renumbered from 0."""
        chosen = range(len(self.columns)) if columns is None else columns
        taken = [self.columns[j] for j in chosen]
        space = Space(geometry.select(chosen), taken, self.rows, run, context_codes(self.context))
        if self.ignores_repeats:
            # An outlier counts every row near it, so that the rule can never help to explain one.
            for j, codes in repeated_readings(taken, self.rows[: self.normal_count]).items():
                space.repeats[j] = np.append(codes, np.full(len(self.outlier_rows), -1))
        return space
