"""A history in stretches of rows, which stand in for its periods where it has no dates."""

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Rows
from pandas_outlier._table.column import combined_codes

STRETCHES = 40
# A level that a sample missed gets a row all the same. That may add this share of rows.
ROOM_FOR_LEVELS = 0.1


def stretches_of(rows: Rows, order: np.ndarray, is_sample: bool) -> np.ndarray:
    """Each row's, by its time or else by the `order`. -1 where a sample lacks rows of that time."""
    times = order if rows.time is None else rows.time.values
    stretches = np.lexsort((order, times)).argsort() * STRETCHES // len(rows)
    if is_sample and rows.time is not None:
        contexts = combined_codes([np.zeros(len(rows)), *(own.values for own in rows.context)])
        # The largest contexts were cut, and the oldest rows are there only for their levels.
        groups = pd.Series(times).groupby(contexts)
        is_cut = groups.size() >= (1 - ROOM_FOR_LEVELS) * groups.size().max()
        stretches[times < groups.quantile(ROOM_FOR_LEVELS)[is_cut].max()] = -1
    return stretches
