"""Tabulate how the description changes as more rows may be contested."""

import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import warn
from pandas_outlier._subspace.describe import budget_grid, describe_each
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.table import Table

# Beyond this many for each outlier, contested rows would swamp whatever more is explained.
_MOST_CONTESTED_PER_OUTLIER = 5


def tradeoff(problem: Problem, own_budget: int, table: Table, run: Run) -> pd.DataFrame:
    """Return a line for each budget of the grid and for `own_budget`, in ascending order."""
    outliers = len(problem.outlier_rows)
    top = min(_MOST_CONTESTED_PER_OUTLIER * outliers, problem.largest_budget)
    found = describe_each(problem, sorted({own_budget, *budget_grid(max(top, own_budget))}), run)
    if cut_short := sum(each.status in ("feasible", "unknown") for each in found):
        warn(
            f"time_limit ran out for {cut_short} of the {len(found)} budgets, so better "
            "descriptions may exist there: see the status column. Raise time_limit."
        )
    lines = [
        {
            "max_contested": each.budget,
            "features": table.labels(each.features),
            "radius": each.subspaces[0].radius if each.solution else None,
            "gap": each.solution.quality.gap if each.solution else None,
            "explained": len(each.explained),
            "contested": len(each.contested),
            "precision": each.precision,
            "recall": len(each.explained) / outliers,
            "status": each.status,
        }
        for each in found
    ]
    return pd.DataFrame(lines).astype({"radius": float, "gap": "Int64"})
