"""`all_subspaces`."""

import numpy as np
import pandas as pd

from pandas_outlier._api.describe_subspace import read_problem
from pandas_outlier._options.shared import ColumnChoice, Effort, Flagging
from pandas_outlier._options.subspace import SubspaceOptions
from pandas_outlier._render.subspaces.advice import why_empty
from pandas_outlier._render.subspaces.facts import NearMiss
from pandas_outlier._run import Run
from pandas_outlier._subspace.describe import load_libraries
from pandas_outlier._subspace.diagnostics.prospects import prospect
from pandas_outlier._subspace.enumeration import list_subspaces
from pandas_outlier._subspace.objectives import GAP
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.table import Table
from pandas_outlier._warnings import warn

# Finding out why the list is empty may take as long as the list did, or this long.
_LEAST_SECONDS = 2


def all_subspaces(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    effort: Effort,
) -> pd.DataFrame:
    if options.max_contested == "auto":
        raise ValueError(
            "all_subspaces lists the subspaces for one budget, so max_contested must be a count "
            'or a share. describe_subspace(..., max_contested="auto") chooses one.'
        )
    load_libraries(None, frame.shape, options.max_features)
    with effort.start() as run:
        problem, table = read_problem(frame, flagging, choice, options, run)
        found, cut_at = list_subspaces(problem, run)
        if not found and cut_at is None:
            warn(_why_empty(problem, table, run))
    if cut_at is not None:
        warn(
            f"The list is incomplete: time_limit ran out among the subspaces of {cut_at} "
            "features. Raise time_limit, or lower max_features."
        )
    lines = [
        (
            table.labels(solution.subspaces[0].columns),
            solution.subspaces[0].radius,
            solution.k_normal,
            solution.k_outlier,
            solution.quality.gap,
            solution.quality.margin,
        )
        for solution in found
    ]
    dtypes = {"features": object, "radius": float, "k_normal": int, "k_outlier": int}
    dtypes |= {"gap": int, "margin": float}
    result = pd.DataFrame(lines, columns=list(dtypes)).astype(dtypes)
    result.attrs["complete"] = cut_at is None
    return result


def _why_empty(problem: Problem, table: Table, run: Run) -> str:
    """By the subspace that comes nearest, with only normal rows as neighbors."""
    brief = run.within(min(run.remaining, max(_LEAST_SECONDS, run.elapsed)))
    nearest = prospect(problem, brief, thorough=True, neighbors="normal")
    if nearest is None:
        return why_empty(None)
    unexplained = np.setdiff1d(problem.outlier_rows, nearest.explained)
    is_over_budget = len(nearest.contested) > problem.budget(GAP)
    return why_empty(
        NearMiss(
            table.labels(nearest.features),
            table.index[unexplained].tolist(),
            table.index[nearest.contested].tolist() if is_over_budget else [],
            problem.who_counts,
        )
    )
