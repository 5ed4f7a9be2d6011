"""`all_subspaces`."""

import pandas as pd

from pandas_outlier._api.describe_subspace import read_problem
from pandas_outlier._options.shared import ColumnChoice, Effort, Flagging
from pandas_outlier._options.subspace import SubspaceOptions
from pandas_outlier._subspace.describe import load_libraries
from pandas_outlier._subspace.enumeration import list_subspaces
from pandas_outlier._warnings import warn


def all_subspaces(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    effort: Effort,
) -> pd.DataFrame:
    load_libraries(None, frame.shape, options.max_features)
    with effort.start() as run:
        problem, table = read_problem(frame, flagging, choice, options, run)
        found, cut_at = list_subspaces(problem, run)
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
