"""Apply fitted subspaces to a frame."""

import numpy as np
import pandas as pd

from pandas_outlier._options.shared import Effort
from pandas_outlier._subspace.model import FittedSubspaces
from pandas_outlier._table.schema import read_new_rows
from pandas_outlier._warnings import quoted, warn


def match_subspaces(fitted: FittedSubspaces, frame: pd.DataFrame, effort: Effort) -> pd.Series:
    columns = read_new_rows(frame, fitted.schema)
    features = columns[: len(fitted.features)]
    if unmeasured := [c.label for c in features if not c.is_category and c.missing.any()]:
        warn(
            f"The new rows have missing values in {quoted(unmeasured)}. They sit at the normal "
            "rows' median, a further 1 away, so such rows may go unmatched whatever the truth."
        )
    with effort.start_unlimited() as run:
        matches = fitted.match(columns, run) if len(frame) else np.zeros(0, dtype=bool)
    return pd.Series(matches, index=frame.index.copy(), name="match")
